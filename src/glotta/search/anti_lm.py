"""Steers a search toward openings that its source makes likelier, and away from stock ones."""

import math

import numpy as np

from glotta.search.protocol import Decoding, Floats, Ints

_STEPS = 4  # later tokens mostly follow from earlier ones, and contrast would garble them
_WEIGHT = 0.8
_PLAUSIBLE = math.log(0.05)  # beside the likeliest token


class AntiLM:
    """A decoding whose first tokens lose a share of their log-probability under `generic`."""

    def __init__(self, decoding: Decoding, generic: Decoding) -> None:
        self._decoding, self._generic = decoding, generic
        self._steps = 0

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        log_probs = self._decoding.advance(tokens, rows)
        self._steps += 1
        if self._steps > _STEPS:
            return log_probs
        plausible = log_probs > log_probs.max(axis=1, keepdims=True) + _PLAUSIBLE
        contrasted = log_probs - _WEIGHT * self._generic.advance(tokens, rows)
        return np.where(plausible, np.minimum(contrasted, 0), log_probs)

    def select(self, texts: Ints | None, parents: Ints) -> None:
        self._decoding.select(texts, parents)
        if self._steps < _STEPS:
            self._generic.select(texts, parents)
