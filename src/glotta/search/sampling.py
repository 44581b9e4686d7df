"""Drawing the next token."""

import numpy as np
from numpy.typing import NDArray

from glotta.search.protocol import Floats


def draw(
    log_probs: Floats,
    allowed: NDArray[np.bool_],
    temperature: float,
    top_p: float,
    generator: np.random.Generator,
) -> int:
    """One of the likeliest allowed tokens that together hold `top_p` of the probability.

    A temperature of zero always gives the likeliest.
    """
    scores = np.where(allowed, log_probs, -np.inf).astype(np.float64)
    if temperature == 0:
        return int(scores.argmax())
    weights = np.exp((scores - scores.max()) / max(temperature, 1e-6))
    falling = np.sort(weights)[::-1]
    totals = falling.cumsum()
    weights[weights < falling[totals.searchsorted(top_p * totals[-1])]] = 0
    totals = weights.cumsum()
    return int(totals.searchsorted(generator.random() * totals[-1], side="right"))
