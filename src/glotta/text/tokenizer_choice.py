"""Which tokenizer suits some texts."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

_MOST_SYMBOLS = 1000
_LOOKED_AT = 50_000
_LONGEST_ENTRY = 48  # characters, on average, of a lemma with its tags


def choose_tokenizer(texts: Sequence[str]) -> str:
    """`word` for spaced symbols such as phonemes, `char` for single words, else `subword`."""
    texts = texts[:: len(texts) // _LOOKED_AT + 1]
    words = Counter(word for text in texts for word in text.split(" "))
    total, characters = words.total(), sum(map(len, texts))
    if total < 1.6 * len(texts) and characters < 24 * len(texts):
        return "char"
    short = characters < 3.6 * total
    return "word" if short and len(words) <= _MOST_SYMBOLS else "subword"


def choose_tokenizers(sources: Sequence[str], targets: Sequence[str]) -> tuple[str, str]:
    """Each side's own choice, but `char` for several words that the other side follows by letter.

    Subwords would hide the letters of a phrase beside its phonemes, or of a lemma with its tags.
    """
    sources, targets = (side[:: len(side) // _LOOKED_AT + 1] for side in (sources, targets))
    kinds = choose_tokenizer(sources), choose_tokenizer(targets)
    if kinds == ("subword", "word") and _spells(targets, sources):
        return "char", "word"
    if kinds == ("word", "subword") and _spells(sources, targets):
        return "word", "char"
    if kinds == ("subword", "char") and _respelt(sources, targets):
        return "char", "char"
    return kinds


def _spells(spaced: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether there is about a symbol for each letter, and not one for each word."""
    return sum(text.count(" ") + 1 for text in spaced) > 0.5 * sum(map(len, texts))


def _respelt(sources: Sequence[str], targets: Sequence[str]) -> bool:
    """Whether short sources hold much of their targets, letter for letter."""
    found = [a + b in s for s, t in zip(sources, targets, strict=True) for a, b in pairwise(t)]
    return sum(map(len, sources)) < _LONGEST_ENTRY * len(sources) and sum(found) > 0.35 * len(found)


def has_closed_vocabulary(texts: Sequence[str]) -> bool:
    """Whether someone has already replaced the rare words, as in the Penn Treebank.

    In natural text about half of the distinct words occur just once.
    """
    words = Counter(word for text in texts for word in text.split(" "))
    once = sum(count == 1 for count in words.values())
    return "<unk>" in words and once < 0.1 * len(words)
