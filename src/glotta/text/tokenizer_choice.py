"""Which tokenizer suits some texts."""

from collections import Counter
from collections.abc import Sequence

_MOST_SYMBOLS = 1000
_LOOKED_AT = 50_000


def choose_tokenizer(texts: Sequence[str]) -> str:
    """`word` for spaced symbols such as phonemes, `char` for single words, else `subword`."""
    texts = texts[:: len(texts) // _LOOKED_AT + 1]
    words = Counter(word for text in texts for word in text.split(" "))
    total, characters = words.total(), sum(map(len, texts))
    if total < 1.6 * len(texts) and characters < 24 * len(texts):
        return "char"
    short = characters < 3.6 * total
    return "word" if short and len(words) <= _MOST_SYMBOLS else "subword"


def has_closed_vocabulary(texts: Sequence[str]) -> bool:
    """Whether someone has already replaced the rare words, as in the Penn Treebank.

    In natural text about half of the distinct words occur just once.
    """
    words = Counter(word for text in texts for word in text.split(" "))
    once = sum(count == 1 for count in words.values())
    return "<unk>" in words and once < 0.1 * len(words)
