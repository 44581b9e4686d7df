"""The checks that need no model but the one of languages.

A check takes a list of texts for each side, and says which entries to drop. One that compares
entries with the usual entry learns what is usual from its first batch.
"""

import re
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glotta.models.classifier.identify import identifier
from glotta.models.classifier.main_language import main_language

Sides = list[list[str]]
Flags = NDArray[np.bool_]

_CONTENT = re.compile(r"\w")
_MISREAD = re.compile("\ufffd|[ÃÂ][\x80-\xbf]|â€|[ÐÑ][\x80-\xbf][ÐÑ]")
_JUDGED_CHARACTERS = 1000
_LEAST_TO_LEARN = 20  # entries
_LEAST_RATIO, _SPREADS = 1.5, 3
_UNLIKELY = 0.002  # a language's probability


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

    def __call__(self, sides: Sides) -> Flags:
        texts = ("\n".join(side) for side in sides)
        if not any(sign in text for text in texts for sign in "\ufffdÃÂ€Ð"):
            return np.zeros(len(sides[0]), bool)
        return np.array(_matches(_MISREAD, sides).any(0))


def _keys(texts: list[str]) -> list[str]:
    """Equal for texts that differ only by case and spacing."""
    return [(" ".join(t.split()) if "  " in t or not t.isprintable() else t).lower() for t in texts]


class Copied:
    reason = "copied"

    def __call__(self, sides: Sides) -> Flags:
        return np.fromiter(map(str.__eq__, *map(_keys, sides)), bool, len(sides[0]))


class Duplicate:
    """Remembers eight bytes for each entry, in sorted runs that merge as they grow."""

    reason = "duplicate"

    def __init__(self) -> None:
        self._runs: list[NDArray[np.int64]] = []

    def __call__(self, sides: Sides) -> Flags:
        hashes = np.fromiter(map(hash, zip(*map(_keys, sides), strict=True)), np.int64)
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

    def __init__(self, expected: list[list[str]] | None, threads: int | None) -> None:
        self._threads = threads
        self.expected = expected and [[self._label(code) for code in side] for side in expected]

    def _label(self, code: str) -> str:
        return identifier(self._threads).classify("a", labels=[code]).label

    def _usual(self, texts: list[str]) -> list[str]:
        sentences = np.median([len(text.encode()) for text in texts]) >= 20  # a lexicon has loans
        return [found] if sentences and (found := main_language(texts, self._threads)) else []

    def __call__(self, sides: Sides) -> Flags:
        flags = np.zeros(len(sides[0]), bool)
        if self.expected and not any(self.expected):
            return flags
        model = identifier(self._threads)
        sides = [[text[:_JUDGED_CHARACTERS] for text in side] for side in sides]
        labels = [model.classify(side).labels for side in sides]
        if self.expected is None:
            self.expected = [*map(self._usual, sides)]
        for side, found, expected in zip(sides, labels, self.expected, strict=True):
            fine = {*expected, "und"}
            doubtful = [i for i, label in enumerate(found) if expected and label not in fine]
            chances = model.probabilities([side[index] for index in doubtful])
            chance = chances[:, [*map(model.labels.index, expected)]].sum(1)
            flags[doubtful] |= chance < _UNLIKELY
        return flags


class LengthRatio:
    """Far from the usual ratio, both in itself and by the measure of its usual spread."""

    reason = "length ratio"

    def __init__(self) -> None:
        self._usual: float | None = None
        self._spread = 1.0

    def __call__(self, sides: Sides) -> Flags:
        source, target = (np.fromiter(map(len, side), float, len(side)) for side in sides)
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
