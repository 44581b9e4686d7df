"""Paragraphs of plain text that are wrapped over several lines, as in an e-mail."""

import re
from collections.abc import Iterator
from itertools import pairwise

from glotta.documents.protect import replaced
from glotta.documents.wrapping import breaks_in_sentences, rewrapped, wraps_at

_LINES = re.compile(r"^[ \t]*+\S.*+(?:\n[ \t]*+\S.*+)++", re.MULTILINE)
_STOP = re.compile(r"[.!?:…][\"'”’»)]*$")
_LINE_END = re.compile(r"\r\n?|\n")
_NARROWEST, _WIDEST = 40, 100  # columns that text is wrapped at


def _wrapped(text: str) -> Iterator[tuple[re.Match[str], list[re.Match[str]]]]:
    """Each wrapped paragraph, and the breaks within its sentences.

    A corpus or a list must not pass for one, so most lines have to go on in the next, some of
    those in lower case, between a start and an end that are a sentence's.
    """
    if "\n" not in text or "</" in text:  # HTML has its own rule
        return
    for paragraph in _LINES.finditer(text):
        lines = [line.strip() for line in paragraph[0].split("\n")]
        if (
            _NARROWEST <= max(map(len, lines)) <= _WIDEST
            and not lines[0][0].islower()
            and _STOP.search(lines[-1])
            and any(line[0].islower() for line in lines)
        ):
            breaks = list(breaks_in_sentences(paragraph[0]))
            if 2 * len(breaks) >= len(lines) - 1:
                yield paragraph, breaks


def lines_and_ends(text: str, paragraphs: bool) -> list[str]:
    """A text's lines and line ends by turns. With `paragraphs`, a wrapped one is one line."""
    found = _wrapped(text) if paragraphs else ()
    inner = {at for each, _ in found for at in range(each.start(), each.end() - 1)}
    ends = (end.span() for end in _LINE_END.finditer(text) if end.start() not in inner)
    edges = [0, *(edge for end in ends for edge in end), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


class Unwrapped:
    """A `text` whose sentences no longer run over lines."""

    def __init__(self, text: str) -> None:
        changes, breaks, saved = [], [], 0
        for paragraph, own in _wrapped(text):
            for found in own:
                start, end = (paragraph.start() + edge for edge in found.span())
                changes.append((start, end, " "))
                breaks.append((start - saved, found[0], True))
                saved += end - start - 1
        self.text = replaced(text, changes) if changes else text
        self.wraps = wraps_at(self.text, breaks) if breaks else []

    def wrapped(self, translation: str) -> str:
        """A translation of the text, in as many lines as the text had."""
        if not self.wraps or translation.count("\n") > self.text.count("\n"):  # as a memory's may
            return translation
        stretches = rewrapped(translation, self.wraps)
        if stretches is None:
            stretches = [(translation, "".join(wrap.markup for wrap in self.wraps))]
        return "".join(map("".join, stretches))
