"""Telling `re_place`, a menu's item with its key marked, from `file_name`, an identifier."""

import re
from collections.abc import Container

from glotta.documents.protect import ProtectedSpan

_WITH_UNDERSCORE = re.compile(r"(?<!\w)([^\W\d_]*+)_([^\W\d_]++)(?!\w)")
_LONGEST_LABEL = 80  # characters
_SHORTEST_WORD = 3


def with_accelerators(
    text: str, spans: list[ProtectedSpan], known: Container[str]
) -> list[ProtectedSpan]:
    """The spans, corrected by the words that are `known` in lower case and the length of lines."""
    by_start = {span.start: span for span in spans}
    for found in _WITH_UNDERSCORE.finditer(text):
        start, end, sign = *found.span(), found.end(1)
        word = ProtectedSpan(start, end, "placeholder", found[0])
        key = ProtectedSpan(sign, sign + 1, "tag", "_")
        before, after = (
            text[max(start - _LONGEST_LABEL, 0) : start],
            text[start : start + _LONGEST_LABEL],
        )
        is_label = len(before.rpartition("\n")[2] + after.partition("\n")[0]) < _LONGEST_LABEL
        halves = [half.lower() for half in found.groups()]
        are_words = all(len(half) >= _SHORTEST_WORD and half in known for half in halves)
        is_word = "".join(halves) in known
        if by_start.get(start) == word and is_label and is_word and not are_words:
            del by_start[start]
            by_start[sign] = key
        elif by_start.get(sign) == key and (not is_label or (are_words and not is_word)):
            del by_start[sign]
            by_start[start] = word
    return sorted(by_start.values())
