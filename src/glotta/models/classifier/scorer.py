"""What a classifier asks of each kind of model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glotta.kernels import Array
from glotta.text.features import UNFOLDED, encode
from glotta.text.folding import Folding


class Scorer:
    """Reads a model's arrays and runs its kernel on them."""

    no_answer = ""
    folding: Folding
    _kernel: Callable[..., int]
    _arguments: tuple[Any, ...]  # plain arrays, since Numba is slow to find the type of a tuple

    def predict(self, codes: Array, lengths: Array, bias: Array, *answers: Array) -> None:
        """Write each text's best labels and their probabilities, as `write_best` does."""
        given = self.folding.table, codes, lengths, bias, *answers, *self._arguments
        while self._kernel(*given) == UNFOLDED:
            self.folding.learn(codes)

    def predict_one(self, text: str, bias: Array) -> tuple[int, float]:
        found, probability = np.empty((1, 1), np.int32), np.empty((1, 1), np.float32)
        self.predict(encode(text), np.array((len(text),), np.int64), bias, found, probability)
        return found.item(), probability.item()

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        """What each word adds to the label's lead over its rival."""
        raise NotImplementedError
