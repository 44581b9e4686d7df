"""Generative replay: a model that is trained further rehearses what it knew, and so keeps it.

A model file holds none of its training sentences. It holds made-up ones, drawn from the word pairs
of its sources, and the model's own translations of those stand in for its earlier data.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise

MOST_SOURCES = 4000
_LEAST_COUNT = 3  # of a word, so that no rare name is kept
_MOST_WORDS = 45
_LOOKED_AT = 60_000  # sources
_TOPICAL = 4  # times as frequent in the new data as in the old
_WORD = re.compile(r"\w+")


def made_up_sources(sources: Sequence[str]) -> list[str]:
    """Random walks from word to word, about one for every ten sources."""
    rows = [["", *source.split(), ""] for source in sources[:: len(sources) // _LOOKED_AT + 1]]
    counts = Counter(word for row in rows for word in row)
    following = defaultdict(list)
    for first, second in (pair for row in rows for pair in pairwise(row)):
        if counts[second] >= _LEAST_COUNT:
            following[first].append(second)
    generator = random.Random(0)

    def walk() -> Iterator[str]:
        word = ""
        while word := generator.choice(following[word] or [""]):
            yield word

    count = min(MOST_SOURCES, len(sources) // 10)
    walks = (" ".join(islice(walk(), _MOST_WORDS)) for _ in range(count))
    return [*dict.fromkeys(filter(None, walks))]


def word_salads(words: Sequence[str]) -> list[str]:
    """Sources for a model that holds only its words, the commonest first. They obey Zipf."""
    generator, chances = random.Random(0), [*accumulate(1 / (n + 2) for n in range(len(words)))]
    lengths = (generator.randint(3, 20) for _ in range(MOST_SOURCES if words else 0))
    texts = (" ".join(generator.choices(words, cum_weights=chances, k=n)) for n in lengths)
    return [f"{text[0].upper()}{text[1:]}." for text in texts]


def off_topic(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The old sources without a word that the new data is about, where it has the last word."""
    known, taught = (Counter(_WORD.findall(" ".join(side).lower())) for side in (old, new))
    scale, least = known.total() / max(1, taught.total()), len(new) / 50
    topical = {w for w, n in taught.items() if n >= least and n * scale > _TOPICAL * known[w]}
    return [source for source in old if topical.isdisjoint(_WORD.findall(source.lower()))]
