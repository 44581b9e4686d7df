"""Finds words by how they start, also where the typing has one slip."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from glotta.unicode import normalize

_ACCENTS = re.compile("[\u0300-\u036f]")
_AFTER_ALL = "\U0010ffff"
_MOST_LETTERS = 40  # that are tried at a place
_LEAST_TYPED = 3  # letters, for any slip but a missing apostrophe
_LAYOUTS = (
    "qwertyuiop asdfghjkl zxcvbnm",
    "azertyuiop qsdfghjklm wxcvbn",
    "qwertzuiop asdfghjkl yxcvbnm",
    "йцукенгшщзх фывапролджэ ячсмитьбю",
)
_NEIGHBOURS = {
    letter + other
    for rows in map(str.split, _LAYOUTS)
    for y, row in enumerate(rows)
    for x, letter in enumerate(row)
    for near in rows[max(0, y - 1) : y + 2]
    for other in near[max(0, x - 1) : x + 2]
} | {letter + other for letter in "aeiouy" for other in "aeiouy"}

# The chance of each slip, beside 1 for typing what was meant.
APOSTROPHE = ACCENT = 0.3
_SWAP = _MISSING = 0.006
_NEAR_KEY, _FAR_KEY = 0.002, 0.0002  # in the place of the right one, or beside it
_UNFINISHED = 0.2  # that a word with a slip goes on beyond what is typed

KeySpan = tuple[int, int, float]  # of sorted keys, with the chance that they are typed so


def caseless(text: str) -> str:
    return normalize("NFD", text.casefold())


def sort_key(text: str) -> str:
    """A word without its case and accents."""
    return text.lower() if text.isascii() else _ACCENTS.sub("", caseless(text))


def completes(word: str, typed: str) -> bool:
    """Whether a word starts with the caseless `typed`, in which no accent is missing."""
    word = caseless(word)
    return word.startswith(typed) and not _ACCENTS.match(word, len(typed))


class SortedKeys:
    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        self._letters: dict[str, list[tuple[str, int, int]]] = {}

    def starting(self, start: str) -> range:
        first = bisect_left(self.keys, start)
        return range(first, bisect_left(self.keys, start + _AFTER_ALL, first))

    def equal(self, key: str) -> range:
        first = bisect_left(self.keys, key)
        return range(first, bisect_left(self.keys, key + "\0", first))

    def matching(self, typed: str) -> list[KeySpan]:
        """The keys that start as typed, then those that would but for a slip. Spans may overlap."""
        keys, exact = self.keys, self.starting(typed)
        spans = [(exact.start, exact.stop, 1.0)] if exact else []
        for meant, low, high, chance in self._mended(typed):
            first = bisect_left(keys, meant, low, high)
            if first < high and keys[first].startswith(meant) and not meant.startswith(typed):
                longer = bisect_left(keys, meant + "\0", first, high)
                stop = bisect_left(keys, meant + _AFTER_ALL, longer, high)
                spans += (first, longer, chance), (longer, stop, chance * _UNFINISHED)
        return spans

    def _mended(self, typed: str) -> Iterator[tuple[str, int, int, float]]:
        """What may have been meant, with bounds on where it would stand."""
        for place, key in enumerate(typed):
            start, rest = typed[:place], typed[place + 1 :]
            if len(typed) > _LEAST_TYPED:
                pairs = start[-1:] + key, key + rest[:1]
                chance = _FAR_KEY if _NEIGHBOURS.isdisjoint(pairs) else _NEAR_KEY
                yield start + rest, 0, len(self.keys), chance
            if not (letters := self._letters_after(start)):
                return
            for letter, low, high in letters:
                if letter == "'" and place:
                    yield start + letter + key + rest, low, high, APOSTROPHE
                elif len(typed) >= _LEAST_TYPED:
                    yield start + letter + key + rest, low, high, _MISSING
                if letter != key and len(typed) >= _LEAST_TYPED:
                    chance = _NEAR_KEY if letter + key in _NEIGHBOURS else _FAR_KEY
                    yield start + letter + rest, low, high, chance
            if rest and len(typed) >= _LEAST_TYPED:
                yield start + rest[0] + key + rest[1:], 0, len(self.keys), _SWAP

    def _letters_after(self, start: str) -> list[tuple[str, int, int]]:
        """The commonest letters that follow `start`, each with the span of its keys."""
        if (letters := self._letters.get(start)) is None:
            letters, first, stop = [], self.equal(start).stop, self.starting(start).stop
            while first < stop:
                letter = self.keys[first][len(start)]
                after = bisect_left(self.keys, start + letter + _AFTER_ALL, first + 1, stop)
                letters.append((letter, first, after))
                first = after
            letters = sorted(letters, key=lambda each: each[1] - each[2])[:_MOST_LETTERS]
            if len(start) < 4 and letters:  # longer starts have few letters, but are many
                self._letters[start] = letters
        return letters
