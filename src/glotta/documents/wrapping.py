"""Line breaks within a sentence: taking them out, and putting them into its translation."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from glotta.documents.protect import find_spans

_SPACE = re.compile(r"(?<=\S) (?=[^\W\d_]|[<{]g\d|[(\"“«¿¡%])")  # no list or heading starts so
_ANY_GAP = re.compile(
    r"(?<=\S) (?=[^\s:;!?»])|(?<=[\u0e00-\u0eff\u3000-\u9fff])(?=[\u0e00-\u9fff])"
)
_LINE_BREAK = re.compile(r"(?<![ \t])[ \t]*+\r?\n[ \t]*+")
_COLUMNS = re.compile(r"[^\s.!?](?:  |\t)")
_PAUSES = ".,;:!?…。，、"
_PULL = 20  # characters that a break after a pause moves, to stay after one
_FULL_LINE, _SHORT_LINE = 60, 25


class Wrap(NamedTuple):
    """A break that stood `share` of the way along its line, once that was joined."""

    line: int
    share: float
    after_pause: bool
    markup: str
    needed: bool  # it is more than layout, as a <br> is, or the start of the next cue


def wraps_at(text: str, breaks: Sequence[tuple[int, str, bool]]) -> list[Wrap]:
    """The wraps for the spaces at these places of a text, each with its markup and its need."""
    ends = [-1, *(found.start() for found in re.finditer("\n", text)), len(text)]
    wraps = []
    for place, markup, needed in breaks:
        line = bisect(ends, place) - 1
        share = (place - ends[line]) / (ends[line + 1] - ends[line])
        wraps.append(Wrap(line, share, text[place - 1] in _PAUSES, markup, needed))
    return wraps


def rewrapped(text: str, wraps: Sequence[Wrap]) -> list[tuple[str, str]] | None:
    """A translation in stretches, each with the break after it. None if a needed one won't fit."""
    if not wraps:
        return [(text, "")]
    by_line = {line: list(own) for line, own in groupby(wraps, lambda wrap: wrap.line)}
    stretches = []
    for number, line in enumerate(text.split("\n")):
        own, done, low = by_line.get(number, []), 0, 0
        needed = sum(wrap.needed for wrap in own)
        gaps = _gaps(line, _ANY_GAP if needed else _SPACE) if own else []
        if len(gaps) < needed:
            return None
        for wrap in own:
            needed -= wrap.needed
            aim, high = wrap.share * len(line), len(gaps) - needed
            middle = bisect(gaps, (aim,), low, high)
            near = range(max(low, middle - _PULL // 2), min(high, middle + _PULL // 2))
            costs = [
                abs(gaps[i][0] - aim)
                - _PULL * (wrap.after_pause and line[gaps[i][0] - 1] in _PAUSES)
                for i in near
            ]
            if costs:
                low = near[costs.index(min(costs))] + 1
                stretches.append((line[done : gaps[low - 1][0]], wrap.markup))
                done = gaps[low - 1][1]
        stretches.append((line[done:] + "\n", ""))
    return [*stretches[:-1], (stretches[-1][0][:-1], "")]


def _gaps(line: str, gap: re.Pattern[str]) -> list[tuple[int, int]]:
    inside = {at for span in find_spans(line) for at in range(span.start + 1, span.end)}
    return [found.span() for found in gap.finditer(line) if found.start() not in inside]


def breaks_in_sentences(message: str) -> Iterator[re.Match[str]]:
    """The line breaks of a message that are there only because a line was full."""
    if "\n" not in message.strip():
        return
    inside = {at for span in find_spans(message) for at in range(span.start, span.end)}
    breaks = list(_LINE_BREAK.finditer(message))
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(message)]
    for index, found in enumerate(breaks):
        before, after = (message[starts[i] : ends[i]] for i in (index, index + 1))
        if not (before and after) or found.start() in inside or _COLUMNS.search(after):
            continue
        full = len(before) >= _FULL_LINE and (after[0].isalpha() or after[0] in "%{('\"`‘“")
        if before[-1] not in ".!?:;]>" and (
            full or (after[0].islower() and len(before) >= _SHORT_LINE)
        ):
            yield found
