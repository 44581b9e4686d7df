"""A language model's reading of text, with its state in the open.

A context is all that the network remembers of a text: the rows of one (parts + 1, W) array, which
are its hidden vector and then its state. Contexts are values, so any of them can be continued.
"""

from collections.abc import Sequence

import numpy as np

from glotta.models.runtime.network import NetworkDecoding, OnnxNetwork
from glotta.search.protocol import Floats, Ints, pad
from glotta.text.tokenizers import END, Tokenizer

_PREDICTED_TOGETHER = 64


class LanguageModelStepper:
    def __init__(self, network: OnnxNetwork, tokenizer: Tokenizer) -> None:
        self._network, self.tokenizer = network, tokenizer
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
        """The next token's log-probabilities (N, V)."""
        return self._network.predict(contexts[:, 0])[0]

    def read(self, context: Floats, tokens: Sequence[int]) -> Floats:
        """One context (1, parts + 1, W) after some more tokens."""
        for token in tokens:
            context = self.feed(context, np.array([token]))
        return context

    def read_and_score(self, context: Floats, tokens: Sequence[int]) -> tuple[Floats, Floats]:
        """One context after some more tokens, and the log-probability of each of them."""
        decoding, hidden = self._decoding(context), context[:, :1]
        steps = np.array(tokens, np.int64).reshape(-1, 1, 1)
        scores = np.zeros(len(tokens), np.float32)
        for start in range(0, len(tokens), _PREDICTED_TOGETHER):
            chunk = steps[start : start + _PREDICTED_TOGETHER]
            *before, hidden = hidden, *map(decoding.step, chunk)
            log_probs = self.log_probs(np.concatenate(before))
            scores[start : start + len(chunk)] = log_probs[np.arange(len(chunk)), chunk.ravel()]
        return np.concatenate([hidden, *decoding.state], axis=1), scores

    def extend(self, contexts: Floats, texts: list[str]) -> tuple[Floats, Floats]:
        """Each of N contexts after a short text, and that text's log-probability."""
        tokens, lengths = pad(self.tokenizer.encode(texts))
        contexts = contexts.copy()
        totals = np.array([self.tokenizer.spelling_log_prob(text) for text in texts], np.float32)
        for position, column in enumerate(tokens.T):
            rows = np.flatnonzero(lengths > position)
            totals[rows] += self.log_probs(contexts[rows])[np.arange(len(rows)), column[rows]]
            contexts[rows] = self.feed(contexts[rows], column[rows])
        return contexts, totals
