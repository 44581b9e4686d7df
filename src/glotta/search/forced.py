"""The probability of given tokens, through the same steps as the search takes."""

from collections.abc import Sequence

import numpy as np

from glotta.search.protocol import Decoding, Floats, pad
from glotta.text.tokenizers import END


def total_log_probs(decoding: Decoding, targets: Sequence[Sequence[int]]) -> list[float]:
    """The log-probability of each whole target."""
    return [float(row.sum(dtype=np.float64)) for row in token_log_probs(decoding, targets)]


def token_log_probs(decoding: Decoding, targets: Sequence[Sequence[int]]) -> list[Floats]:
    """The log-probability of each token of each target. No target is empty."""
    padded, lengths = pad(targets)
    found = np.zeros(padded.shape, np.float32)
    texts = rows = np.arange(len(targets))
    previous = np.full(len(targets), END)
    for position in range(padded.shape[1]):
        going = np.flatnonzero(lengths[texts] > position)
        if len(going) < len(texts):
            decoding.select(going, going[:, None])
            texts, previous, rows = texts[going], previous[going], rows[: len(going)]
        log_probs = decoding.advance(previous[:, None], rows)
        previous = padded[texts, position]
        found[texts, position] = log_probs[rows, previous]
    return [row[:length] for row, length in zip(found, lengths, strict=True)]
