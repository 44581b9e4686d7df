"""The branches of ICU's plural and select: `{n, plural, one {# book} other {# books}}`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CHOICE = re.compile(r"\{\s*+[\w.]++\s*+,\s*+(plural|selectordinal|select)\s*+,")
_BRACE = re.compile("[{}]")
# Before these, an apostrophe would start a quotation, and Java takes any for one.
_ELISION = re.compile(r"(?<=[^\W\d_])'(?=[\w{#<])")


class Branch(NamedTuple):
    """Where its text is. In the branch of a plural, `#` stands for the count."""

    start: int
    end: int
    counts: bool


def branches(message: str) -> Iterator[Branch]:
    """The outermost branches, in order."""
    place = 0
    while choice := _CHOICE.search(message, place):
        depth = start = 0
        place = len(message)
        for brace in _BRACE.finditer(message, choice.end()):
            depth += 1 if brace[0] == "{" else -1
            if depth < 0:
                place = brace.end()
                break
            if depth == 0:
                yield Branch(start, brace.start(), choice[1] != "select")
            elif depth == 1 and brace[0] == "{":
                start = brace.end()


def with_safe_apostrophes(message: str) -> str:
    return _ELISION.sub("’", message)
