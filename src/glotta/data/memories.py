"""Pairs from the files of localisers: TMX, PO, MO and XLIFF."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from glotta.data import declared
from glotta.data.headers import Row
from glotta.data.lines import MEMORIES, XLIFF_SUFFIXES, FilePath, file_name, read_blocks
from glotta.data.report import Layout, Log
from glotta.data.xliff import xliff_segments
from glotta.data.xml import Element, elements
from glotta.errors import DataError
from glotta.text.language_tags import base_language, closest_tag, read_tag

if TYPE_CHECKING:
    from polib import MOEntry, POEntry

_LOOKED_AT = 1000  # units, for the languages
_FORMATTING = ("bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em", "cp")
_PLACEHOLDERS = ("ph", "x")
# What --columns may call the two sides. They also stand for a language that a file does not name.
_SIDES = {"msgid": 0, "msgstr": 1, "source": 0, "target": 1, "1": 0, "2": 1}
_FUZZY, _EMPTY = "fuzzy, or marked for review", "not translated"

Unit = tuple[int, dict[str, str]]  # a line, and a text for each language tag, the source's first


def rows(path: FilePath, columns: Sequence[object], log: Log, encoding: str) -> Iterator[Row]:
    """(source, target) rows. `columns` chooses two languages, or their order."""
    names = file_name(path).lower().split(".")
    suffix = next(f".{name}" for name in reversed(names) if f".{name}" in MEMORIES)
    if suffix == ".tmx":
        kind, units = "TMX", _tmx(path, log, encoding)
    elif suffix in XLIFF_SUFFIXES:
        kind, units = "XLIFF", _xliff(path, log, encoding)
    else:
        kind, units = "gettext", _gettext(path, suffix.endswith("mo"), log, encoding)
    first = list(islice(units, _LOOKED_AT))
    wanted = [str(column) for column in columns]
    if first and wanted and all(column in _SIDES for column in wanted):
        own = _languages([tuple(texts) for _, texts in first], [], log)
        wanted = [own[_SIDES[column]] for column in wanted]
    source, target = _languages([tuple(texts) for _, texts in first], wanted, log)
    log.describe(Layout(kind, {"source": source, "target": target} if first else {}))
    choose = cache(lambda tags: _choose(source, target, tags))
    for line, texts in chain(first, units):
        if chosen := choose(tuple(texts)):
            yield line, (texts[chosen[0]], texts[chosen[1]])
        else:
            log.skip(line, f"not in both {source} and {target}")


def declared_languages(layout: Layout) -> tuple[str, ...]:
    """The tags of the two sides that were read, if the file is a memory that names both."""
    tags = tuple(layout.origins.values()) if layout.format in ("TMX", "XLIFF", "gettext") else ()
    return () if set(tags) & set(_SIDES) else tuple(str(read_tag(tag)) for tag in tags)


def _choose(source: str, target: str, tags: tuple[str, ...]) -> tuple[str, str] | None:
    """A unit's two tags that serve for these languages."""
    first, second = closest_tag(source, tags), closest_tag(target, tags)
    unnamed = [tag for tag in tags if tag in _SIDES and tag not in (first, second)]
    first = first or (unnamed.pop(0) if unnamed else None)
    second = second or (unnamed.pop(0) if unnamed else None)
    return (first, second) if first and second and first != second else None


def _languages(units: list[tuple[str, ...]], wanted: list[str], log: Log) -> tuple[str, str]:
    tags = [tag for tag, _ in Counter(chain.from_iterable(units)).most_common()]
    if wanted and (not units or any(_choose(wanted[0], wanted[1], unit) for unit in {*units})):
        return wanted[0], wanted[1]
    if not units:
        return "", ""
    # Memories that were merged often spell one language in two ways, but never in one unit.
    same: Callable[[str], str] = base_language
    if any(len({*map(same, unit)}) < len(unit) for unit in {*units}):
        same = str.lower
    distinct = {same(tag): tag for tag in reversed(tags)}
    if len(distinct) == 2 and not wanted:
        source = same(Counter(unit[0] for unit in units if unit).most_common(1)[0][0])
        return distinct.pop(source), distinct.popitem()[1]
    found = f"{log.name} has text in {', '.join(tags[:30]) or 'no language'}"
    others = [tag for tag in tags if base_language(tag) != base_language(tags[0])]
    if len(distinct) < 2:
        raise DataError(f"{found} only. Give a file with translations.")
    example = f"{tags[0]},{(others or tags[1:])[0]}"
    raise DataError(f"{found}. Choose the source and target, as with --columns {example}.")


def _tmx(path: FilePath, log: Log, encoding: str) -> Iterator[Unit]:
    texts, _ = declared.read_declared(path, declared.XML, encoding)
    usual = ""
    for unit in elements(texts, log.name, "tmx", ("header", "tu")):
        if unit.name == "header":
            usual = unit.attributes.get("srclang", "")
            continue
        source = base_language(unit.attributes.get("srclang", usual))
        found, numbers = {}, dict[str, int]()
        for variant in unit.all("tuv"):
            tag = variant.attributes.get("xml:lang") or variant.attributes.get("lang")
            if tag and (segment := variant.first("seg")):
                found[tag] = _plain(segment, numbers)
        if found and base_language(next(iter(found))) != source:
            found = dict(sorted(found.items(), key=lambda item: base_language(item[0]) != source))
        yield unit.line, found


def _xliff(path: FilePath, log: Log, encoding: str) -> Iterator[Unit]:
    texts, _ = declared.read_declared(path, declared.XML, encoding)
    for segment in xliff_segments(texts, log.name):
        line, (source, target), numbers = segment.source.line, segment.languages, dict[str, int]()
        if segment.is_locked:
            log.skip(line, "not for translation")
        elif not (segment.target and segment.is_translated):
            log.skip(line, _EMPTY)
        elif segment.needs_review:
            log.skip(line, _FUZZY)
        else:
            tags = source or "source", target if target not in ("", source) else "target"
            pair = _plain(segment.source, numbers), _plain(segment.target, numbers)
            yield line, dict(zip(tags, pair, strict=True))


def _gettext(path: FilePath, compiled: bool, log: Log, encoding: str) -> Iterator[Unit]:
    from glotta.data.gettext import header_fields, read_mo, read_po

    entries: Iterable[tuple[int, POEntry | MOEntry]]
    if compiled:
        catalogue = read_mo(b"".join(read_blocks(path)), log.name)
        entries, fields = enumerate(catalogue, 1), catalogue.metadata
    else:
        text = "".join(declared.read_declared(path, declared.PO, encoding)[0])
        messages = read_po(declared.LINE.findall(text), log.name)
        entries = [(each.strings[0] + 1, each.entry) for each in messages if not each.is_header]
        fields = header_fields(next((m.entry.msgstr for m in messages if m.is_header), ""))
    target = fields.get("Language") or "msgstr"
    for line, entry in entries:
        forms = entry.msgstr_plural or {0: entry.msgstr}
        if not any(forms.values()):
            log.skip(line, _EMPTY)
        elif "fuzzy" in getattr(entry, "flags", ()):
            log.skip(line, _FUZZY)
        else:
            sources = [entry.msgid, entry.msgid_plural][
                len(forms) == 1 and bool(entry.msgid_plural) :
            ]
            for source, form in zip(sources, forms.values(), strict=False):
                if source:
                    yield line, {"msgid": source, target: form}


def _plain(element: Element, numbers: dict[str, int]) -> str:
    """Its text without formatting codes. A placeholder has the same number in each language."""
    pieces, count = [], 0
    for child in element.children:
        if isinstance(child, str):
            pieces.append(child)
        elif child.name in _PLACEHOLDERS:
            count += 1
            key = child.attributes.get("id") or child.attributes.get("x") or child.text()
            pieces.append(f"{{{numbers.setdefault(key or str(count), len(numbers))}}}")
        elif child.name not in _FORMATTING:
            pieces.append(_plain(child, numbers))
    return "".join(pieces)
