"""Where the sentences of a line end."""

import re
from collections.abc import Iterator

from sentencex import get_sentence_boundaries

from glotta.text.language_tags import base_language

_INNER_STOP = re.compile(r"[^\w\s,'\"()-][\s,'\"()-]*+\w")  # with none, a line is one sentence
# Where to cut a sentence that is too long, from the best place to the worst.
_PAUSES = [
    re.compile(pattern)
    for pattern in (r"[.!?…。！？]\W{0,3}\s", r"[;:；：]\s?", r"[,，、]\s?", r"\s")
]


def sentence_ends(line: str, language: str) -> list[int]:
    if not _INNER_STOP.search(line):
        return [len(line)]
    boundaries = get_sentence_boundaries(base_language(language), line)
    ends = [found["end_index"] for found in boundaries]
    return [*ends[:-1], len(line)]


def cut_short(line: str, start: int, end: int, longest: int) -> Iterator[int]:
    """The ends of pieces of a sentence, each within `longest` characters."""
    while end - start > longest:
        aim = start + min((end - start) // 2, 3 * longest // 4)
        for pause in _PAUSES:
            found = [m.end() for m in pause.finditer(line, start + longest // 4, start + longest)]
            if found:
                break
        start = min(found, key=lambda place: abs(place - aim), default=aim)
        yield start
    yield end
