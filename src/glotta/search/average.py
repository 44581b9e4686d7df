"""Several networks with one vocabulary, searched as one."""

from collections.abc import Sequence

import numpy as np

from glotta.search.protocol import Decoding, Floats, Ints


class Average:
    """A decoding whose probabilities are the mean of its members'."""

    def __init__(self, members: Sequence[Decoding]) -> None:
        self._members = members

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        log_probs = np.stack([member.advance(tokens, rows) for member in self._members])
        peak = log_probs.max(axis=0)
        log_probs -= peak
        mean: Floats = peak + np.log(np.exp(log_probs, out=log_probs).mean(axis=0))
        return mean

    def select(self, texts: Ints | None, parents: Ints) -> None:
        for member in self._members:
            member.select(texts, parents)
