"""One sentence on its way through a translator: masked for the network, then restored."""

import re
from collections.abc import Callable
from itertools import pairwise

from glotta.documents.loops import seems_to_loop, without_loops
from glotta.documents.names import with_names_mended
from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import (
    PLACEHOLDERS,
    ProtectedSpan,
    arguments,
    find_spans,
    is_unnumbered,
    replaced,
)
from glotta.documents.restore import Alignment, InlineTag, insertions, size
from glotta.text.capitals import in_usual_case
from glotta.text.tokenizers import normalise

# In an outline, these stand for a part that takes a word's place and for a mark.
WORD, MARK = "\x01", "\x02"
_STAND_IN = re.compile(f"([{WORD}{MARK}])")
_SLOT = re.compile(rf" ?([{PLACEHOLDERS}])\d*")
_CONTENT = re.compile(rf"[\w{PLACEHOLDERS}]")
_Place = tuple[int, int, ProtectedSpan | None]  # a stretch of an output, and what belongs there


class Sentence:
    """`source` is what the network reads."""

    def __init__(self, outline: str, parts: list[ProtectedSpan], profile: DocumentProfile) -> None:
        self._outline, self._parts, self._profile = outline, parts, profile
        self._ordered = [part for part in parts if any(map(is_unnumbered, arguments(part.text)))]
        self._looping: dict[str, bool] = {}  # for each output that has been looked at
        self._marks: list[InlineTag] = []
        self._slotted: list[
            tuple[str, ProtectedSpan, InlineTag]
        ] = []  # with the mark to use if it is lost
        pieces = _STAND_IN.split(outline.translate(profile.plain))
        source = pieces[0]
        for part, stand_in, rest in zip(parts, pieces[1::2], pieces[2::2], strict=True):
            before = " " * source[-1:].isspace()
            if stand_in == MARK:
                self._marks.append(
                    InlineTag(part.text, size(source), before, " " * rest[:1].isspace())
                )
                if part.kind != "tag" and _CONTENT.match(rest):
                    source += " "
                elif not _CONTENT.match(rest) and not rest[:1].isspace() and rest:
                    source = source.rstrip()
            else:
                slot = profile.slots and profile.slots[len(self._slotted) % len(profile.slots)]
                self._slotted.append((slot, part, InlineTag(part.text, size(source), " ", " ")))
                source += slot + part.shown
            source += rest
        self.source = normalise(source if source.isprintable() else " ".join(source.split()))
        self._shouted = False
        if profile.keeps_case and self.source.isupper():
            usual = in_usual_case(self.source, profile.forms)
            self.source, self._shouted = usual, usual != self.source

    def flaws(self, output: str) -> int:
        """A count of what is wrong with an output, on the face of it."""
        lost = len(self._fill(output)[1]) if self._slotted else 0
        empty = not _CONTENT.search(output)
        return lost + self._loops(output) + 2 * (empty or not self.keeps_order(output))

    def keeps_order(self, output: str) -> bool:
        """Whether the arguments that get their values by their order, such as `%s`, are in it."""
        if len(self._ordered) < 2:
            return True
        return [
            part for *_, part in self._places(output)[0] if part in self._ordered
        ] == self._ordered

    def in_pieces(self) -> list[tuple[str, "Sentence"]]:
        """Pieces with one such argument each, to translate apart, and the space before each."""
        places = [found.start() for found in _STAND_IN.finditer(self._outline)]
        cuts = [self._parts.index(part) for part in self._ordered[1:]]
        pieces, space = [], ""
        for first, stop in pairwise([0, *cuts, len(places)]):
            start, end = places[first] if first else 0, [*places, len(self._outline)][stop]
            outline = self._outline[start:end].rstrip()
            pieces.append((space, Sentence(outline, self._parts[first:stop], self._profile)))
            space = self._outline[start + len(outline) : end]
        return pieces

    def _loops(self, output: str) -> bool:
        if output not in self._looping:
            self._looping[output] = not self._profile.repeats and seems_to_loop(self.source, output)
        return self._looping[output]

    def restore(self, output: str, align: Callable[[str, str], Alignment]) -> str:
        """An output as finished text, with every part of the source in it once."""
        if self._loops(output):
            output = without_loops(self.source, output)
        if self._profile.words:
            output = with_names_mended(self.source, output, self._profile.forms)
        text = output.upper() if self._shouted else output
        changes, lost = self._fill(text)
        if marks := sorted(self._marks + lost, key=lambda mark: mark.place):
            changes += insertions(text, marks, align(self.source, output))
            changes.sort(key=lambda change: change[:2])
        return replaced(text, changes).strip() or self.source

    def _fill(self, output: str) -> tuple[list[tuple[int, int, str]], list[InlineTag]]:
        """The changes that put each part where the output has room for it, and the parts left."""
        places, lost = self._places(output)
        return [(start, end, part.text if part else "") for start, end, part in places], lost

    def _places(self, output: str) -> tuple[list[_Place], list[InlineTag]]:
        waiting, changes = list(self._slotted), list[_Place]()

        def put(start: int, end: int, fits: Callable[[str, ProtectedSpan], bool]) -> bool:
            for entry in waiting:
                if fits(*entry[:2]):
                    waiting.remove(entry)
                    changes.append((start, end, entry[1]))
                    return True
            return False

        for found in _SLOT.finditer(output):
            if not put(found.start(1), found.end(), lambda slot, _: slot == found[1]):  # noqa: B023
                changes.append((*found.span(), None))
        if waiting:
            # The network may have written a number out, rightly or wrongly, in place of its slot.
            numbers = find_spans(_SLOT.sub(lambda m: "_" * len(m[0]), output), ["number"])
            wrong = [n for n in numbers if not put(*n[:2], lambda _, p: p.identity == n.identity)]  # noqa: B023
            for number in wrong:
                put(*number[:2], lambda _, part: part.kind == "number")
        return sorted(changes, key=lambda place: place[:2]), [mark for _, _, mark in waiting]
