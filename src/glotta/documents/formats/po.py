"""gettext's PO and POT. A new translation is marked fuzzy, and every other line stays as it is."""

import gettext
import re
from functools import partial
from itertools import accumulate

import polib

from glotta.data.declared import LINE
from glotta.data.gettext import Message, header_fields, read_po
from glotta.data.report import place
from glotta.documents.formats.inline import message
from glotta.documents.formats.languages import new_target, notes_on
from glotta.documents.formats.pieces import Entry, Original, Parsed, Piece, spliced
from glotta.documents.formats.plurals import plural_forms
from glotta.documents.protect import arguments
from glotta.errors import DataError

_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_UNREAD_ESCAPE = re.compile(r"\\\\(?:a|[0-7]{1,3}|x[\da-fA-F]+)")  # as polib writes it back
_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")
_COUNTS = range(200)


def parse(original: Original) -> Parsed:
    lines = LINE.findall(original.text)
    ends = [0, *accumulate(map(len, lines))]
    newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    messages = read_po(lines, original.name)
    header = next((each for each in messages if each.is_header), None)
    done = [each.entry for each in messages if each is not header and _has_text(each.entry)]
    memory = dict(pair for each in done if not each.fuzzy for pair in _pairs(each))
    waiting = [each for each in messages if _waits(each)]
    fields = header_fields(header.entry.msgstr if header else "")
    named = fields.get("Language", "")
    language = new_target(original, "", named, len(done)) if waiting else None
    changed = _header_changes(fields, language, bool(waiting))
    line = header.strings[0] + 1 if header else 1
    forms = _forms((fields | changed).get("Plural-Forms", ""), place(original.name, line))

    changes: list[tuple[int, int, list[Piece]]] = []
    for each in waiting:
        entry, start, end = each.entry, ends[each.comments.start], ends[each.translations.stop]
        sources = [entry.msgid]
        if entry.msgid_plural:
            # The singular may spell its count out, so it cannot stand for 21 as it does in Russian.
            counts = arguments(entry.msgid) == arguments(entry.msgid_plural)
            singular = [1 in own and len(forms) > 1 and (counts or own[-1] == 1) for own in forms]
            sources = [entry.msgid if one else entry.msgid_plural for one in singular]
        own = {source: message(source, each.strings[0] + 1) for source in sources}
        write = partial(_write, each, lines, newline, [[*own].index(key) for key in sources])
        changes.append((start, end, [Entry(original.text[start:end], [*own.values()], write)]))
    if changed:
        changes.append(_new_header(header, changed, ends, newline))
    pieces = spliced(original.text, sorted(changes, key=lambda change: change[:2]))
    return Parsed(pieces, memory, len(done), notes_on(named, language))


def _has_text(entry: polib.POEntry) -> bool:
    return bool(entry.msgstr or any(entry.msgstr_plural.values()))


def _pairs(entry: polib.POEntry) -> list[tuple[str, str]]:
    """Forms other than the two of English serve no other message, so their keys match none."""
    forms = list(entry.msgstr_plural.values())
    if len(forms) == 2:
        return [(entry.msgid, forms[0]), (entry.msgid_plural, forms[1])]
    return [(f"{entry.msgid}\0", "\0".join(forms)) if forms else (entry.msgid, entry.msgstr)]


def _waits(message: Message) -> bool:
    return bool(message.entry.msgid) and not (
        _has_text(message.entry) or message.entry.msgid in _CREDITS
    )


def _header_changes(fields: dict[str, str], language: str | None, adds: bool) -> dict[str, str]:
    """What the header must say, now that the file is in UTF-8 and may get new translations."""
    changes = {}
    kind = fields.get("Content-Type", "")
    if "utf-8" not in kind.lower() and (adds or ("charset" in kind and "CHARSET" not in kind)):
        changes["Content-Type"] = "text/plain; charset=UTF-8"
    if language:
        changes["Language"] = language.replace("-", "_")
    replaces = language and fields.get("Language")
    if adds and (replaces or not _PLURAL_FORMS.search(fields.get("Plural-Forms", ""))):
        changes["Plural-Forms"] = plural_forms(language or fields.get("Language", ""))
    return changes


def _forms(rule: str, where: str) -> list[list[int]]:
    """For each plural form, the counts that take it."""
    found = _PLURAL_FORMS.search(rule)
    if not found:
        return []
    try:
        forms = [*map(gettext.c2py(found[2].strip()), _COUNTS)]
    except ValueError, ArithmeticError:
        raise DataError(f"{where}: the header's Plural-Forms is not a valid rule.") from None
    return [[n for n in _COUNTS if forms[n] == form] for form in range(int(found[1]))]


def _new_header(
    header: Message | None, changes: dict[str, str], ends: list[int], newline: str
) -> tuple[int, int, list[Piece]]:
    old = header.entry.msgstr.removesuffix("\n").split("\n") if header else []
    left = {key: f"{key}: {value}" for key, value in changes.items()}
    fields = [left.pop(line.partition(":")[0].strip(), line) for line in old if line]
    text = _field("msgstr", "".join(f"{line}\n" for line in [*fields, *left.values()]), newline)
    if header is None:
        return 0, 0, [f'msgid ""{newline}{text}{newline}']
    return ends[header.translations.start], ends[header.translations.stop], [text]


def _write(
    message: Message, lines: list[str], newline: str, forms: list[int], texts: list[str]
) -> str:
    comments = lines[message.comments.start : message.comments.stop]
    strings = "".join(lines[message.strings.start : message.strings.stop])
    own = [i for i, line in enumerate(comments) if line.lstrip().startswith("#~")]
    first = own[-1] + 1 if own else 0  # an obsolete entry may come before its own comments
    flags = [i for i in range(first, len(comments)) if comments[i].lstrip().startswith("#,")]
    if not flags:
        previous = (i for i in range(first, len(comments)) if comments[i].startswith("#|"))
        comments.insert(next(previous, len(comments)), f"#, fuzzy{newline}")
    elif not message.entry.fuzzy:
        comments[flags[-1]] = comments[flags[-1]].replace("#,", "#, fuzzy,", 1)
    keys = [f"msgstr[{i}]" for i in range(len(forms))] if message.entry.msgid_plural else ["msgstr"]
    fields = "".join(_field(k, texts[form], newline) for k, form in zip(keys, forms, strict=True))
    for escape in {*_UNREAD_ESCAPE.findall(fields)}:
        fields = fields if escape in strings else fields.replace(escape, escape[1:])
    return "".join(comments) + strings + fields


def _field(keyword: str, text: str, newline: str) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    strings = [f'"{polib.escape(line)}"{newline}' for line in [""] * (len(lines) != 1) + lines]
    return f"{keyword} {''.join(strings)}"
