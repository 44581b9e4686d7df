"""Output that repeats itself where its source does not."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from operator import eq

from glotta.documents.protect import PLACEHOLDERS

_WORD = re.compile(rf"[^\W_]+(?:[-'’][^\W_]+)*|[{PLACEHOLDERS}]")
_STUTTERS = (  # of letters, and of signs
    re.compile(r"([^\W\d_]{1,6}?-?)\1{3,}", re.IGNORECASE),
    re.compile(r"((?:[^\w\s]\s?){1,3}?)\1{3,}"),
)
_LONGEST_PHRASE = 16  # words
_FEW_WORDS = 3
_SHORT_WORD = 4  # letters; such a word may come twice, as in the French "nous nous"


def seems_to_loop(source: str, output: str) -> bool:
    """Whether another output would be safer. A language has "little by little", so it may err."""
    if _stutters(source, output):
        return True
    words = _words(output)
    if len(set(words)) == len(words):
        return False
    pairs = [*pairwise(words)]
    if len(set(pairs)) < len(pairs) or any(map(eq, words, words[1:], strict=False)):
        given, refrain = _words(source), _most_often([*pairwise(pairs)])
        if _false_echo(given, words) or refrain > max(2, _most_often(given)):
            return True
    few = source.count(" ") < _FEW_WORDS and _most_often(_words(source)) <= 1
    return few and _most_often([word for word in words if len(word) > _SHORT_WORD]) > 1


def without_loops(source: str, output: str) -> str:
    """The output, with whatever it repeats straight after itself said once."""
    for pattern in _STUTTERS:
        if not pattern.search(source):
            output = pattern.sub(r"\1", output)
    while stretch := _false_echo(_words(source), _words(output)):
        start, end = ([word.end() for word in _WORD.finditer(output)][i - 1] for i in stretch)
        output = output[:start] + output[end:]
    return output


def _words(text: str) -> list[str]:
    return [*map(str.lower, _WORD.findall(text))]


def _most_often(items: Sequence[Hashable]) -> int:
    return max(Counter(items).values(), default=0)


def _stutters(source: str, output: str) -> bool:
    return any(pattern.search(output) and not pattern.search(source) for pattern in _STUTTERS)


def _false_echo(given: list[str], words: list[str]) -> tuple[int, int] | None:
    stretch = _echo(words, lenient=len(words) > 2)
    return stretch if stretch and not _echo(given, lenient=False) else None


def _echo(words: list[str], lenient: bool) -> tuple[int, int] | None:
    """The first stretch of words that repeats the word or phrase just before it."""
    for start, word in enumerate(words):
        if word in words[start + 1 : start + 1 + _LONGEST_PHRASE]:
            for size in range(1, _LONGEST_PHRASE + 1):
                times = 3 if lenient and size == 1 and len(word) <= _SHORT_WORD else 2
                if words[start : start + times * size] == words[start : start + size] * times:
                    return start + size, start + times * size
    return None
