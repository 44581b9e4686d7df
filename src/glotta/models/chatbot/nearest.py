"""Finds which of a few thousand texts is most like a new one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_WORD = re.compile(r"[^\s.,;:!?¿¡\"“”«»()。、，？！]+")
_GRAM_SIZES = 2, 3, 4, 5


def _grams(text: str) -> Counter[str]:
    words = [f" {word} " for word in _WORD.findall(text.casefold())]
    return Counter(
        word[start : start + size]
        for word in words
        for size in _GRAM_SIZES
        for start in range(len(word) - size + 1)
    )


class Nearest:
    """Cosine similarity of character n-grams, weighted by TF-IDF."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._known = set(texts)
        counted = [_grams(text) for text in texts]
        spread = Counter(gram for grams in counted for gram in grams)
        self._idf = {gram: 1 + math.log(len(texts) / count) for gram, count in spread.items()}
        self._holders: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, grams in enumerate(counted):
            weights = self._weights(grams)
            norm = math.hypot(*weights.values())
            for gram, weight in weights.items():
                self._holders[gram].append((index, weight / norm))

    def _weights(self, grams: Counter[str]) -> dict[str, float]:
        known = (gram for gram in grams if gram in self._idf)
        return {gram: (1 + math.log(grams[gram])) * self._idf[gram] for gram in known}

    def find(self, text: str) -> str:
        """The most similar text. If none shares anything with it, the first."""
        if text in self._known:
            return text
        similarity = [0.0] * len(self._texts)
        for gram, weight in self._weights(_grams(text)).items():
            for index, held in self._holders[gram]:
                similarity[index] += weight * held
        return self._texts[similarity.index(max(similarity))]
