"""Users' own terms: finding them in a source, showing them to a network, checking its output."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from glotta.documents.memory import Pairs, pairs_of
from glotta.text.language_tags import base_language
from glotta.text.tokenizers import normalise, straight_quotes, visible

TERM, HINT, HINT_END = "\x11", "\x12", "\x13"  # `visible` takes them out of users' text

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff"  # scripts
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"
_UNIT = re.compile(rf"{_LETTER}+|\S")
_PLURALS = ("s", ""), ("es", ""), ("ies", "y"), ("x", "")  # the ending, and the singular's
_SHORTEST_STEM = 3
_CHANGING_ENDING = re.compile(r"(?<=\w{4})(?:[rxf]|re|en)$")  # annuler, heureux, actif
_CAPITALISED_NOUNS = "de", "lb"  # languages


class Term(NamedTuple):
    """A term's place in a text, and the translation that it must get."""

    start: int
    end: int
    target: str
    plural: bool


class _TermEntry(NamedTuple):
    units: list[str]
    target: str
    cased: bool  # a name or an acronym, which other letter cases do not match


class Glossary:
    """Terms with their translations: a table's file, a mapping, or pairs.

    `languages` are the translator's. A glossary is read-only, and safe to share among threads.
    """

    def __init__(
        self, data: Pairs, *, languages: tuple[str, str] | None = None, encoding: str = "utf-8"
    ) -> None:
        self._capitalised_nouns = bool(
            languages and base_language(languages[1]) in _CAPITALISED_NOUNS
        )
        self._entries: dict[tuple[str, ...], list[_TermEntry]] = {}  # by their units in lower case
        self._beginnings: set[tuple[str, ...]] = set()
        for pair in pairs_of(data, languages, encoding):
            source, target = (visible(normalise(text)) for text in pair)
            units = _UNIT.findall(straight_quotes(source))
            named = source == target or any(unit[1:].isupper() for unit in units)
            key = tuple(map(str.lower, units))
            if key and target:
                entry = _TermEntry(units, target, named and not source.islower())
                self._entries.setdefault(key, []).append(entry)
                self._beginnings.update(key[:size] for size in range(1, len(key) + 1))

    def find(self, text: str) -> list[Term]:
        """The terms of a text, singular or plural. Of overlapping ones, the first and longest."""
        units, terms = [*_UNIT.finditer(straight_quotes(text))], list[Term]()
        forms = [_singulars(unit[0].lower()) for unit in units]
        for first, own in enumerate(forms):
            keys: list[tuple[str, ...]] = [(f,) for f in own if (f,) in self._beginnings]
            if keys and not (terms and units[first].start() < terms[-1].end):
                matches = [*self._matches(keys, units[first:], forms[first + 1 :], text.isupper())]
                terms += [max(matches, key=lambda t: (t.end, not t.plural))] if matches else []
        return terms

    def _matches(
        self,
        keys: list[tuple[str, ...]],
        units: list[re.Match[str]],
        following: list[list[str]],
        shouted: bool,
    ) -> Iterator[Term]:
        """The terms that start with one of `keys`, those in the text's own case first."""
        for size, forms in enumerate([*following, []], 1):
            written = [unit[0] for unit in units[:size]]
            for key in keys:
                entries = self._entries.get(key, ())
                for entry in sorted(entries, key=lambda entry: not _as_written(entry, written)):
                    if shouted or not entry.cased or _as_written(entry, written):
                        plural = key != tuple(map(str.lower, written))
                        target = self._in_case(entry, written[0])
                        yield Term(units[0].start(), units[size - 1].end(), target, plural)
            keys = [(*k, form) for k in keys for form in forms if (*k, form) in self._beginnings]
            if not keys:
                return

    def _in_case(self, entry: _TermEntry, written: str) -> str:
        """Spreadsheets capitalise both cells of a row, where a text has neither."""
        if written.islower() and entry.units[0].istitle() and not self._capitalised_nouns:
            first, *rest = entry.target.partition(" ")
            return "".join([first.lower() if first.istitle() else first, *rest])
        return entry.target


def _as_written(entry: _TermEntry, written: list[str]) -> bool:
    return all(map(str.startswith, written, entry.units, strict=False))


@lru_cache(50_000)
def _singulars(word: str) -> list[str]:
    """The word, and what it may be the plural of."""
    stems = [word[: -len(ending)] + own for ending, own in _PLURALS if word.endswith(ending)]
    return [word, *(stem for stem in stems if len(stem) >= _SHORTEST_STEM)]


def hinted(text: str, terms: Iterable[tuple[int, int, str]]) -> str:
    """A source with each stretch (start, end) marked, and followed by its translation."""
    pieces, done = list[str](), 0
    for start, end, translation in terms:
        term = f"{TERM} {text[start:end]}{HINT} {translation}{HINT_END}"
        pieces += text[done:start].rstrip(), term
        done = end
    return "".join(pieces) + text[done:]


def missing_terms(terms: list[Term], output: str) -> list[Term]:
    """The terms whose translations an output lacks, in any inflection."""
    output, missing = straight_quotes(output), []
    for term in sorted(terms, key=lambda term: -len(term.target)):
        output, found = _inflections(term.target, term.plural).subn("", output, 1)
        missing += [] if found else [term]
    return sorted(missing)


@lru_cache(10_000)
def _inflections(target: str, plural: bool) -> re.Pattern[str]:
    def forms(unit: str) -> str:
        if len(unit) < _SHORTEST_STEM or not unit.isalpha():
            return re.escape(unit)
        stem = _CHANGING_ENDING.sub("", unit[:-1] + "x" if plural and len(unit) > 4 else unit)
        return rf"{re.escape(stem)}\w{{0,{2 + (stem != unit)}}}"

    units = _UNIT.findall(straight_quotes(target))
    before, after = (re.match(_LETTER, unit) for unit in (units[0], units[-1]))
    edges = f"(?<!{_LETTER})" if before else "", f"(?!{_LETTER})" if after else ""
    return re.compile(r"\s?".join(map(forms, units)).join(edges), re.IGNORECASE)
