"""A neural cache (Grave, Joulin and Usunier 2017): earlier tokens of a text vote for themselves.

The network's distribution has a weight of one, and each earlier token a weight that follows from
its features. The probability of a token is its share of all the weight, so it stays normalised.

Axes: B texts, K earlier tokens, Q places to predict, W width, H heads, F features.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from glotta.errors import ModelError
from glotta.models.file import ModelFile
from glotta.search.protocol import Floats, Ints
from glotta.text.tokenizers import END

WINDOW = 2000  # tokens
FEATURES = "constant", "similarity", "distance", "adjacent", "same_before", "rarity"
MOST_LOGIT = 10.0


class History(NamedTuple):
    """Tokens that were read, each with the hidden vector that predicted it, at length one."""

    keys: Floats  # (B, K, W)
    tokens: Ints  # (B, K)

    @classmethod
    def empty(cls, texts: int, width: int) -> Self:
        return cls(np.zeros((texts, 0, width), np.float32), np.zeros((texts, 0), np.int64))

    def extended(self, hidden: Floats, tokens: Ints, kept: int) -> History:
        """The last `kept` tokens of the first texts, and then some more (N, T)."""
        lengths = np.sqrt(np.einsum("btw,btw->bt", hidden, hidden))
        old = slice(len(tokens)), slice(max(0, self.tokens.shape[1] - kept), None)
        keys = np.concatenate([self.keys[old], hidden / (lengths[..., None] + 1e-9)], axis=1)
        return History(keys, np.concatenate([self.tokens[old], tokens], axis=1))


@dataclass(frozen=True)
class NeuralCache:
    coefficients: Floats  # (H, F)
    rarity: Floats  # of each token in the training data: its negative log frequency

    def arrays(self) -> dict[str, Floats]:
        return {f"cache.{name}": array for name, array in vars(self).items()}

    @classmethod
    def read(cls, file: ModelFile, size: int) -> Self | None:
        if "cache.coefficients" not in file.arrays:
            return None
        coefficients = file.array("cache.coefficients", np.float32, None, len(FEATURES))
        rarity = file.array("cache.rarity", np.float32, size)
        if not (
            0 < len(coefficients) < 9 and all((abs(a) < 1e3).all() for a in (coefficients, rarity))
        ):
            raise ModelError("its cache is unsound")
        return cls(coefficients, rarity)

    def features(self, history: History, places: Ints) -> tuple[list[Floats], Floats]:
        """Each feature of every token (B, Q, K), and 1 for those that these places can see."""
        keys, tokens = history
        distance = (places[:, None] - np.arange(tokens.shape[1])).astype(np.float32)
        before = np.concatenate([np.full((len(tokens), 1), END), tokens[:, :-1]], axis=1)
        found = [
            np.ones(1, np.float32),
            keys[:, places] @ keys.transpose(0, 2, 1),
            np.log(np.maximum(distance, 1)),
            (distance < 3).astype(np.float32),
            (before[:, places, None] == before[:, None]).astype(np.float32),
            self.rarity[tokens][:, None],
        ]
        return found, ((distance > 0) & (distance <= WINDOW)).astype(np.float32)

    def weights(self, history: History, count: int) -> Floats:
        """For each of the last `count` places, the weight of every token (B, Q, K)."""
        size = history.tokens.shape[1]
        features, seen = self.features(history, np.arange(size - count, size))
        weights = np.zeros((len(history.tokens), count, size), np.float32)
        for head in self.coefficients:
            logits = sum(map(np.multiply, head, features, strict=True))
            weights += np.exp(np.minimum(logits, MOST_LOGIT))
        return weights * seen

    def mixed(self, log_probs: Floats, history: History) -> Floats:
        """The log-probabilities (B, Q) of the history's last tokens, given the network's."""
        count = log_probs.shape[1]
        weights = self.weights(history, count)
        same = history.tokens[:, -count:, None] == history.tokens[:, None]
        with np.errstate(divide="ignore"):
            votes = np.log((weights * same).sum(2))
        found: Floats = np.logaddexp(log_probs, votes) - np.log1p(weights.sum(2))
        return found
