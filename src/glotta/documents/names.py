"""Mending a rare name that a network set out to copy, and misspelt."""

import re
from collections.abc import Container
from difflib import get_close_matches

_WORD = re.compile(r"[^\W\d_]{3,}")
_ALIKE = 0.5


def with_names_mended(source: str, output: str, known: Container[str]) -> str:
    """A name is a word with a capital that is not `known`, in lower case, from training.

    The first word has a capital anyway, so it counts only if the next word has one too.
    """
    if source[1:].islower():
        return output
    given, words = _WORD.findall(source), _WORD.findall(output)
    start = 0 if len(given) > 1 and given[1][0].isupper() else 1
    for name in given[start:]:
        if name[0].isupper() and name.lower() not in known and name not in words:
            strays = [word for word in words if word[0].isupper() and word not in given]
            strays = [word for word in strays if word.lower() not in known]
            for stray in get_close_matches(name, strays, 1, _ALIKE):
                output = re.sub(rf"\b{stray}\b", name, output, count=1)
                words.remove(stray)
    return output
