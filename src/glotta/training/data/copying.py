"""Extra pairs that teach a translator to copy names that it has never seen, and placeholders."""

import random
import re
import zlib
from collections.abc import Sequence

from glotta.documents.protect import PLACEHOLDERS
from glotta.training.data.statistics import Record

_SHARE = 0.07  # of the pairs, which are tried as a pattern
_MOST_NAMES = 3
_WORD = re.compile(r"(?<![\w-])[^\W\d_]{4,}(?![\w-])")
_NUMBER = re.compile(rf"([{PLACEHOLDERS}])\d+(?:[.,]\d+)*")


def choose_patterns(records: Sequence[Record]) -> list[Record]:
    """A few of the records. Each choice follows from its record alone, so that a run repeats."""
    return [record for record in records if _seed(record[0]) < _SHARE * 2**32]


def copying_pairs(patterns: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A variant of each masked pair that has something to copy."""
    variants = [_vary(*pair, random.Random(_seed(pair[0]))) for pair in patterns]
    return [new for new, old in zip(variants, patterns, strict=True) if new != old]


def _seed(text: str) -> int:
    return zlib.crc32(text.encode(), 1)


def _vary(source: str, target: str, generator: random.Random) -> tuple[str, str]:
    """Words that both sides share, names above all, become invented names or free placeholders."""
    words, others = _WORD.findall(source), _WORD.findall(target)
    shared = [word for word in words if words.count(word) == others.count(word) == 1]
    generator.shuffle(shared)
    chosen = [word for word in shared if word[0].isupper()][:_MOST_NAMES] or shared[:1]
    free = [placeholder for placeholder in PLACEHOLDERS if placeholder not in source]
    new = {}
    for word in chosen:
        if free and generator.random() < 0.3:
            new[word] = free.pop(min(int(generator.expovariate(0.7)), len(free) - 1))
        else:
            names = range(1 + (generator.random() < 0.3))
            new[word] = " ".join(_invent(words + others, generator) for _ in names)
    if new and generator.random() < 0.05:
        return new[chosen[0]], new[chosen[0]]
    # Without its digits, a number is like any other placeholder for a count.
    source = _NUMBER.sub(r"\1", source)
    source, target = (_WORD.sub(lambda m: new.get(m[0], m[0]), text) for text in (source, target))
    return source, target


def _invent(words: list[str], generator: random.Random) -> str:
    """A name from scraps of words, with letters that are rare in them mixed in."""
    scraps = []
    for word in generator.choices(words, k=generator.randint(2, 4)):
        start = generator.randrange(len(word) - 1)
        scraps.append(word[start : start + generator.randint(1, 3)][:: generator.choice((1, -1))])
        if word.isascii() and generator.random() < 0.5:
            scraps.append(generator.choice("aaaeiioouybghjkkwzz"))
    name = "".join(scraps)
    return name[:4].upper() if generator.random() < 0.08 else name.capitalize()
