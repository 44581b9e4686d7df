"""The checks that need no model but the one of languages.

A check takes a list of texts for each side, and says which entries to drop. One that compares
entries with the usual entry learns what is usual from its first batch.
"""

import re
from functools import cached_property
from itertools import compress
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glotta.documents.patterns import DIGITS
from glotta.models.classifier.identifier import Identifier
from glotta.models.classifier.identify import identifier
from glotta.models.classifier.main_language import main_language

Flags = NDArray[np.bool_]

_CONTENT = re.compile(r"\w")
_LETTER = re.compile(r"[^\W\d_]")
_LAST_CAPITAL = re.compile("(?<=[A-Z])[Ã-Þ](?=[»”’… \xa0](?![a-z]))")  # as in «AMANHÃ»
_DIGIT = re.compile(r"\d")
_NUMBER, _GROUP = re.compile(DIGITS), re.compile(r"\d+")
# A Han character says as much as three letters, and one of kana or Hangul as much as two.
_HAN, _SYLLABLES = re.compile("[\u3400-\u9fff]+"), re.compile("[\u3040-\u30ff\uac00-\ud7af]+")
_SPELT_AGAIN = re.compile("[(（] ?[A-Z][ -'*-ɏ]{0,80}[)）]")  # a name, after its transcription
_CODE_PAGES = "latin-1", "cp1252", "cp1251", "cp1250", "cp1253", "mac-roman", "cp437"
_LEAST_TO_LEARN = 20  # entries
_LEAST_RATIO, _SPREADS = 1.5, 3
_UNLIKELY = 0.002  # a language's probability


class Sides(list[list[str]]):
    """The texts of each side."""

    @cached_property
    def keys(self) -> list[list[str]]:
        """Equal for texts that differ only by case and spacing."""
        return [
            [(" ".join(t.split()) if "  " in t or not t.isprintable() else t).lower() for t in side]
            for side in self
        ]

    def where(self, chosen: list[bool]) -> Sides:
        some = Sides([*compress(side, chosen)] for side in self)
        if "keys" in vars(self):
            some.keys = [[*compress(side, chosen)] for side in self.keys]
        return some


class Check(Protocol):
    reason: str

    def __call__(self, sides: Sides) -> Flags: ...


def _matches(pattern: re.Pattern[str], sides: Sides) -> Flags:
    return np.array([np.fromiter(map(pattern.search, s), bool, len(s)) for s in sides])


class Empty:
    reason = "empty"

    def __call__(self, sides: Sides) -> Flags:
        return np.logical_not(_matches(_CONTENT, sides).all(0))


class Misread:
    """UTF-8 that was once read in another encoding."""

    reason = "broken encoding"

    def __init__(self) -> None:
        # ftfy is slow, so it sees only texts where two characters could be the start of one.
        leads, followers = (
            "".join(bytes(range(*span)).decode(page, "ignore") for page in _CODE_PAGES)
            for span in ((0xC2, 0xF1), (0x80, 0xC0))
        )
        self._suspect = re.compile(f"[{leads}](?:[{followers}]|(?<=[ÃÂ]) )").search

    def _is_misread(self, text: str) -> bool:
        if "\ufffd" in text:
            return True
        if not self._suspect(text):
            return False
        from ftfy import fix_encoding

        text = _LAST_CAPITAL.sub("A", text)
        return fix_encoding(text) != text

    def __call__(self, sides: Sides) -> Flags:
        found = [[not text.isascii() and self._is_misread(text) for text in side] for side in sides]
        return np.array(np.any(found, 0))


class Copied:
    reason = "copied"

    def __call__(self, sides: Sides) -> Flags:
        return np.fromiter(map(str.__eq__, *sides.keys, strict=True), bool, len(sides[0]))


class Duplicate:
    """Remembers eight bytes for each entry, in sorted runs that merge as they grow."""

    reason = "duplicate"

    def __init__(self) -> None:
        self._runs: list[NDArray[np.int64]] = []

    def __call__(self, sides: Sides) -> Flags:
        hashes = np.fromiter(map(hash, zip(*sides.keys, strict=True)), np.int64)
        new, firsts = np.unique(hashes, return_index=True)
        for run in self._runs:
            unseen = run.take(run.searchsorted(new), mode="clip") != new
            new, firsts = new[unseen], firsts[unseen]
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.concatenate([self._runs.pop(), new])
            new.sort(kind="stable")
        self._runs += [new] if len(new) else []
        flags = np.ones(len(hashes), bool)
        flags[firsts] = False
        return flags


class WrongLanguage:
    """`expected` holds the languages that each side may be in; none means any."""

    reason = "wrong language"

    def __init__(
        self,
        expected: list[list[str]] | None,
        threads: int | None,
        taught: Identifier | None = None,
    ) -> None:
        self._threads, self._taught = threads, taught
        self.expected = expected and [[*map(self._model.label_for, side)] for side in expected]

    @property
    def _model(self) -> Identifier:
        return self._taught or identifier(self._threads)

    def _usual(self, texts: list[str]) -> list[str]:
        sentences = np.median([len(text.encode()) for text in texts]) >= 20  # a lexicon has loans
        return [found] if sentences and (found := main_language(texts, model=self._model)) else []

    def __call__(self, sides: Sides) -> Flags:
        if self.expected is None:
            self.expected = [*map(self._usual, sides)]
        flags = np.zeros(len(sides[0]), bool)
        for side, expected in zip(sides, self.expected, strict=True):
            if expected:
                found = self._model.classify(side).labels
                others = (index for index, label in enumerate(found) if label not in expected)
                doubtful = [index for index in others if _LETTER.search(side[index])]
                chances = self._model.probabilities([side[index] for index in doubtful])
                chance = chances[:, [*map(self._model.labels.index, expected)]].sum(1)
                flags[doubtful] |= chance < _UNLIKELY
        return flags


def _lengths(texts: list[str]) -> NDArray[np.float64]:
    """In letters, so that a name in Latin letters does not swell a Chinese sentence."""
    dense = any(_HAN.search(text) or _SYLLABLES.search(text) for text in texts[::20])
    return np.fromiter(map(_dense_length if dense else len, texts), float, len(texts))


def _dense_length(text: str) -> int:
    han, syllables = (len("".join(pattern.findall(text))) for pattern in (_HAN, _SYLLABLES))
    return len(_SPELT_AGAIN.sub("", text) if han or syllables else text) + 2 * han + syllables


class LengthRatio:
    """Far from the usual ratio, both in itself and by the measure of its usual spread."""

    reason = "length ratio"

    def __init__(self) -> None:
        self._usual: float | None = None
        self._spread = 1.0

    def __call__(self, sides: Sides) -> Flags:
        source, target = map(_lengths, sides)
        learning = self._usual is None
        if self._usual is None:
            self._usual = float(np.median(target / source))
        gap = np.abs(np.log(target / source / self._usual))
        # As Gale and Church found, the spread of a length grows with its square root.
        deviation = np.abs(target / self._usual - source) / np.sqrt(source + target / self._usual)
        if learning and len(gap) >= _LEAST_TO_LEARN:
            self._spread = max(0.3, 1.48 * float(np.median(deviation)))
        flags: Flags = (gap > np.log(_LEAST_RATIO)) & (deviation > _SPREADS * self._spread)
        return flags


class DifferentNumbers:
    """Both sides have digits, and no number of one is a way to write a number of the other."""

    reason = "different numbers"

    def __call__(self, sides: Sides) -> Flags:
        found = [
            bool(_DIGIT.search(source)) and _differ(_numbers(source), _numbers(target))
            for source, target in zip(*sides, strict=True)
        ]
        return np.array(found)


def _numbers(text: str) -> list[str]:
    """Each number with its groups joined, and each group."""
    groups = [_GROUP.findall(number) for number in _NUMBER.findall(text)[:50]]
    return [str(int(each[:30])) for parts in groups for each in {"".join(parts), *parts[:5]}]


def _differ(first: list[str], second: list[str]) -> bool:
    """Grouping and scale may change (1,500; 1500; 1.5 thousand), hours, centuries and eras."""
    return (
        bool(second)
        and not any(
            a.rstrip("0") == b.rstrip("0")
            or (abs(int(a) - int(b)) == 12 and max(int(a), int(b)) <= 24)
            or abs(int(a) - int(b)) == 543  # a Thai year
            or ({len(a), len(b)} == {2, 4} and a[-2:] == b[-2:])
            for a in first
            for b in second
        )
    )
