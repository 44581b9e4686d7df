"""What the search needs from a network.

Axes: B texts, K hypotheses for each, V vocabulary. A row is a place in the flattened (B, K) grid.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, Self, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Ending = Literal["limit", "end", "memory"]  # a whole has the first that any of its parts has


class Pass(NamedTuple):
    """The tokens that a network read, with their end mark, and those that it wrote, without."""

    source: list[int]
    target: list[int]
    masked: Sequence[tuple[str, str, str]] = ()  # each placeholder, and its text on either side
    lowered: bool = False  # the capital that opens the text was taken off for the network


class _Scored(NamedTuple):
    text: str
    log_prob: float
    score: float


class Hypothesis(_Scored):
    """An output, its natural-log probability, and the score that ranks it: that for each token.

    `ended` tells how it came to its end: by the network's end mark, cut off at the limit on its
    length, or as a memory's or lexicon's entry, which counts as certain. `passes` has one for each
    sentence that a network wrote.
    """

    ended: Ending = "end"
    passes: Sequence[Pass] = ()

    def ended_by(self, ending: Ending) -> Self:
        self.ended = ending
        return self

    @classmethod
    def of(cls, text: str, parts: Sequence[Hypothesis]) -> Self:
        """The hypothesis for a text that is made from the texts of `parts`."""
        _, log_probs, scores = zip(*parts, strict=True)
        endings = {part.ended for part in parts}
        ending = next(each for each in get_args(Ending) if each in endings)
        whole = cls(text, sum(log_probs), sum(scores) / len(parts)).ended_by(ending)
        whole.passes = [each for part in parts for each in part.passes]
        return whole


class Decoding(Protocol):
    """A batch of texts that grow token by token. It starts with one hypothesis for each text."""

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        """Feed tokens (B, K). Return the next token's log-probabilities (len(rows), V)."""

    def select(self, texts: Ints | None, parents: Ints) -> None:
        """Keep these texts (None: all), whose new hypotheses continue the rows `parents` (B, K)."""


class Stepper(Protocol):
    """A language model whose state after a text, its context, is a row of an array."""

    start: Floats  # one row: the beginning of a line

    def feed(self, contexts: Floats, tokens: Ints) -> Floats:
        """Each context after one more token."""

    def extend(self, contexts: Floats, texts: list[str]) -> tuple[Floats, Floats]:
        """Each context after a short text, and that text's log-probability."""

    def log_probs(self, contexts: Floats) -> Floats:
        """The next token's log-probabilities, a row for each context."""


def pad(sequences: Sequence[Sequence[int]], multiple: int = 1) -> tuple[Ints, Ints]:
    """Sequences as the rows of one array, filled up with zeros, and their lengths."""
    lengths = [len(sequence) for sequence in sequences]
    padded = np.zeros((len(lengths), -(-max(lengths) // multiple) * multiple), np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded, np.array(lengths, np.int64)
