"""A language model's reading of text, with its state in the open.

A context is all that the network remembers of a text: the rows of one (parts + 1, W) array, which
are its hidden vector and then its state. Contexts are values, so any of them can be continued.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glotta.models.runtime.network import NetworkDecoding, OnnxNetwork
from glotta.search.protocol import Floats, Ints, pad
from glotta.text.tokenizers import END, Tokenizer

_STRETCH = 64  # tokens


class Stretch(NamedTuple):
    """The next T tokens of the N sequences that have not ended, the longest first."""

    rows: Ints  # (N,): which sequences they are
    tokens: Ints  # (N, T)
    real: NDArray[np.bool_]  # (N, T): false in the padding
    hidden: Floats  # (N, T, W): the vector that predicts each token


class LanguageModelStepper:
    def __init__(
        self, network: OnnxNetwork, tokenizer: Tokenizer, fold: Callable[[str], str]
    ) -> None:
        self._network, self.tokenizer, self._fold = network, tokenizer, fold
        blank = np.zeros((1, network.state_parts + 1, network.width), np.float32)
        self.start = self.feed(blank, np.array([END]))  # (1, parts + 1, W): a line's beginning

    def _decoding(self, contexts: Floats) -> NetworkDecoding:
        state = [contexts[:, part : part + 1] for part in range(1, contexts.shape[1])]
        return NetworkDecoding(self._network, state, [])

    def feed(self, contexts: Floats, tokens: Ints) -> Floats:
        """Each of N contexts after one more token."""
        decoding = self._decoding(contexts)
        return np.concatenate([decoding.step(tokens[:, None]), *decoding.state], axis=1)

    def log_probs(self, contexts: Floats) -> Floats:
        """The next token's log-probabilities (N, V). Only each context's first row is needed."""
        return self._network.predict(contexts[:, 0])[0]

    def read(
        self, contexts: Floats, sequences: Sequence[Sequence[int]], last: bool = True
    ) -> Iterator[Stretch]:
        """Move each context, in place, past its sequence; without `last`, up to its last token."""
        order = np.argsort([-len(sequence) for sequence in sequences], kind="stable")
        lengths = np.array([len(sequences[row]) for row in order])
        for start in range(0, lengths.max(initial=0), _STRETCH):
            rows = order[lengths > start]
            tokens, counts = pad([sequences[row][start : start + _STRETCH] for row in rows])
            places = np.arange(tokens.shape[1])
            fed = (lengths[:, None] > start + places + (not last)).sum(0)
            hidden = np.zeros((*tokens.shape, self._network.width), np.float32)
            own = contexts[rows]
            for place, count in enumerate(fed.tolist()):
                hidden[:, place] = own[:, 0]
                if count:
                    own[:count] = self.feed(own[:count], tokens[:count, place])
            contexts[rows] = own
            yield Stretch(rows, tokens, places < counts[:, None], hidden)

    def extend(self, contexts: Floats, texts: list[str]) -> tuple[Floats, Floats]:
        """Each of N contexts after a short text, and that text's log-probability."""
        texts, contexts = list(map(self._fold, texts)), contexts.copy()
        totals = np.array([self.tokenizer.spelling_log_prob(text) for text in texts], np.float32)
        for rows, tokens, real, hidden in self.read(contexts, self.tokenizer.encode(texts)):
            log_probs = self.log_probs(hidden[real][:, None])
            chosen = log_probs[np.arange(len(log_probs)), tokens[real]]
            np.add.at(totals, rows[real.nonzero()[0]], chosen)
        return contexts, totals
