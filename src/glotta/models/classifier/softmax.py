"""From logits to probabilities and the best labels."""

from typing import Any

import numpy as np

from glotta.kernels import Array, each, float32, inner, int32

NO_LABEL = -1
EXCLUDED = np.float32(-1e30)  # the logit of a label that may not be the answer

_NEGLIGIBLE = np.float32(-60)
_LOG2_E, _LN_2 = np.float32(1.4426950409), np.float32(0.6931471806)
_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))


@inner
def largest(values: Array) -> np.float32:
    """The maximum of float32 values, found on their bits, since integer maxima vectorise."""
    best = int32(-(2**31))
    for at in range(len(values)):
        bits = np.float32(values[at]).view(np.int32)
        best = max(best, int32(bits ^ (bits >> 31 & 0x7FFFFFFF)))
    return np.int32(best ^ (best >> 31 & 0x7FFFFFFF)).view(np.float32)


@inner
def position_of(values: Array, value: np.float32) -> int:
    """The first place that holds the value, or else the last place."""
    place = int32(len(values) - 1)
    for at in range(len(values)):
        place = min(place, int32(at) if values[at] == value else int32(len(values)))
    return int(place)


@inner
def softmax(logits: Array, probabilities: Array) -> None:
    share = float32(1) / _exponentiate(logits, probabilities)
    for at in each(len(logits)):
        probabilities[at] *= share


@inner
def _exponentiate(logits: Array, powers: Array) -> Any:
    """Write each logit's power, where the largest is 1, and give their sum.

    It is written out so that it vectorises. With `np.exp`, identifying sentences ran at 0.75 of the
    rate (Zen 3).
    """
    top = largest(logits)
    total = float32(0)
    for at in range(len(logits)):
        gap = logits[at] - top
        gap = gap if gap > _NEGLIGIBLE else _NEGLIGIBLE
        twos = int32(gap * _LOG2_E - float32(0.5))
        rest = gap - float32(twos) * _LN_2
        power = float32(0)
        for coefficient in _TAYLOR:
            power = power * rest + coefficient
        power *= np.int32(twos + 127 << 23).view(np.float32)
        powers[at] = power
        total += power
    return total


@inner
def write_best(logits: Array, scratch: Array, labels: Array, probabilities: Array) -> None:
    """Fill `labels` and `probabilities`, best first. This overwrites `logits`.

    With no room for labels, `probabilities` takes those of all labels, in the model's order.
    """
    share = float32(1) / _exponentiate(logits, scratch)
    if len(labels) == 0:
        for label in each(len(probabilities)):
            probabilities[label] = scratch[label] * share
    for rank in range(len(labels)):
        label = position_of(logits, largest(logits))
        labels[rank], probabilities[rank] = label, min(scratch[label] * share, float32(1))
        logits[label] = EXCLUDED


@inner
def write_no_answer(labels: Array, probabilities: Array) -> None:
    labels[:] = NO_LABEL
    probabilities[:] = 0
