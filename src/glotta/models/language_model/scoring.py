"""The log-probability of each token of some texts."""

from collections.abc import Sequence

import numpy as np

from glotta.models.language_model.cache import WINDOW, History, NeuralCache
from glotta.models.language_model.softmax import AdaptiveSoftmax, FullSoftmax
from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.search.protocol import Floats


class TokenScorer:
    """Texts on their way through a language model, from the start of a line."""

    def __init__(
        self,
        stepper: LanguageModelStepper,
        softmax: FullSoftmax | AdaptiveSoftmax,
        cache: NeuralCache | None,
        texts: int,
    ) -> None:
        self._stepper, self._softmax, self._cache = stepper, softmax, cache
        self.contexts = stepper.start.repeat(texts, axis=0)
        self._history = History.empty(texts, self.contexts.shape[2])

    def read(self, sequences: Sequence[Sequence[int]], last: bool = False) -> list[Floats]:
        """With `last` the network reads the last tokens too, so that a single text can go on."""
        found = [[np.zeros(0, np.float32)] for _ in sequences]
        for rows, tokens, real, hidden in self._stepper.read(self.contexts, sequences, last):
            log_probs = np.zeros(tokens.shape, np.float32)
            log_probs[real] = self._softmax.log_probs(hidden[real], tokens[real])
            if self._cache:
                self._history = self._history.extended(hidden, tokens, WINDOW)
                log_probs = self._cache.mixed(log_probs, self._history)
            for row, own, count in zip(rows.tolist(), log_probs, real.sum(1).tolist(), strict=True):
                found[row].append(own[:count])
        return list(map(np.concatenate, found))
