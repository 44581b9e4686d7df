"""Putting inline tags and emoji into a translation, beside the words that they stood by.

A place in a text is the count of UTF-8 bytes before it, not counting spaces, so that it is the same
in the text and in its tokens.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from glotta.documents.protect import ACCELERATORS
from glotta.documents.tags import partners

Floats = NDArray[np.float32]

_UNIT = re.compile(r"[^\W\u2e80-\ud7ff]+(?:-[^\W\u2e80-\ud7ff]+)*['’]?|\S")
_WORD = re.compile(r"\w")
_KEY = re.compile(r"[A-Za-z]|[^\W\0-\u024f]")
_INSIDE = 0.45  # of a word's attention, which puts it inside a pair of tags


class InlineTag(NamedTuple):
    """`before` and `after` are the spaces that set it off in the source."""

    text: str
    place: int
    before: str = ""
    after: str = ""


def _bytes(text: str) -> bytes:
    return text.replace(" ", "").replace("\ufffd", "?").encode()


def size(text: str) -> int:
    return len(_bytes(text))


class Alignment(NamedTuple):
    """For each byte of a target, how its attention spreads over the bytes of the source."""

    weights: Floats

    @classmethod
    def of_tokens(cls, source: list[str], target: list[str], weights: Floats) -> Self:
        columns, rows = (np.array([*map(size, side)]) for side in (source, target))
        return cls((weights / np.maximum(columns, 1)).repeat(columns, 1).repeat(rows, 0))

    @classmethod
    def in_order(cls, source: str, target: str) -> Self:
        columns, rows = (np.linspace(0, 1, size(side)) for side in (source, target))
        return cls(np.exp(-30 * np.abs(rows[:, None] - columns)).astype(np.float32))

    def shares_before(self, units: Sequence[str]) -> Floats:
        """For each unit of the target, the share of its attention before each source place."""
        starts = np.cumsum([0, *map(size, units[:-1])]).clip(max=len(self.weights) - 1)
        sums = np.pad(np.add.reduceat(self.weights, starts).cumsum(1), ((0, 0), (1, 0)))
        shares: Floats = np.divide(sums, np.maximum(sums[:, -1:], 1e-9))
        return shares


def insertions(
    source: str, target: str, tags: list[InlineTag], alignment: Alignment
) -> list[tuple[int, int, str]]:
    """What to insert where in the target, in order. Pairs of tags stay properly nested."""
    units = list(_UNIT.finditer(target))
    before = alignment.shares_before([unit[0] for unit in units])
    shares = before[:, [min(tag.place, before.shape[1] - 1) for tag in tags]].T
    signs = np.array([not _WORD.match(unit[0]) for unit in units])
    pairs = partners([tag.text for tag in tags])
    placed: list[tuple[int, int, int, str]] = []  # character, then the order among equals
    spans: dict[int, tuple[int, int]] = {}
    for opening, closing in pairs.items():
        around = [span for other, span in spans.items() if pairs[other] > closing]
        beside = [span for other, span in spans.items() if pairs[other] < opening]
        gains = shares[closing] - shares[opening] - _INSIDE
        first, stop = _best_span(gains, around[-1:], beside)
        enclosed = _bytes(source)[tags[opening].place : tags[closing].place].decode(errors="ignore")
        if _WORD.search(enclosed) and signs[first:stop].all():  # a link on a full stop is lost
            first, stop = _best_span(gains - 2 * signs, around[-1:], beside)
        spans[opening] = first, stop
        if first == stop or tags[opening].place == tags[closing].place:
            both = tags[opening].text + tags[closing].text
            placed.append((units[min(first, len(units) - 1)].start(), 3, opening, both))
        else:
            placed.append((units[first].start(), 2, opening, tags[opening].text))
            placed.append((units[stop - 1].end(), 0, closing, tags[closing].text))
    paired, earliest = {*pairs, *pairs.values()}, 0
    for index, tag in enumerate(tags):
        if index not in paired:
            gains = np.cumsum([0, *(shares[index] - 0.5)])
            earliest += int(gains[earliest:].argmax())
            if tag.text in ACCELERATORS:
                placed.append((_letter_near(units, earliest), 4, index, tag.text))
            elif earliest == 0 or (tag.before and not tag.after and _word_at(units, earliest)):
                placed.append((units[earliest].start(), 1, index, tag.text + tag.after))
            else:
                placed.append((units[earliest - 1].end(), 1, index, tag.before + tag.text))
    return [(place, place, text) for place, _, _, text in sorted(placed)]


def _letter_near(units: list[re.Match[str]], place: int) -> int:
    """The start of the word nearest to a unit, for an accelerator, which takes no accent."""
    letters = [
        (abs(index - place), unit.start() + found.start())
        for index, unit in enumerate(units)
        if (found := _KEY.search(unit[0]))
    ]
    return min(letters, default=(0, 0))[1]


def _word_at(units: list[re.Match[str]], place: int) -> bool:
    return place < len(units) and units[place][0][0] not in ".,;:!?)…"


def _best_span(
    gains: Floats, around: list[tuple[int, int]], beside: list[tuple[int, int]]
) -> tuple[int, int]:
    """The run of units with the largest gain, within one span and clear of the others."""
    low, high = around[0] if around else (0, len(gains))
    taken = {unit for span in beside for unit in range(*span)}
    best, span, total, first = -np.inf, (low, low), 0.0, low
    for unit in range(low, high):
        if unit in taken:
            total, first = 0.0, unit + 1
            continue
        if total <= 0:
            total, first = 0.0, unit
        total += gains[unit]
        if total > best:
            best, span = total, (first, unit + 1)
    return span
