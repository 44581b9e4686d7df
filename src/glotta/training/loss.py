"""Cross-entropy over the whole vocabulary or, in training only, over a sample of it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from glotta.models.runtime.graph import MASKED
from glotta.nn.batch import PADDING
from glotta.search.protocol import Floats, Ints

_ROUND_TO = 128  # kernels are built for each new shape, so sample sizes come from a short list


@dataclass(frozen=True)
class Candidates:
    """The tokens that one step's softmax ranges over."""

    tokens: Ints
    corrections: Floats  # minus the log of each one's chance to be here
    places: Ints  # from a token to its place in `tokens`
    count: int  # the rest is filler


class Sampler:
    """Draws candidates: every target in the batch, and about `size` tokens by damped frequency."""

    def __init__(self, counts: Ints, size: int) -> None:
        self._frequency = counts / (counts.sum() + 1)
        weights = (counts + 1.0) ** 0.6
        scale = size / weights.sum()
        for _ in range(30):
            scale *= size / np.minimum(weights * scale, 1).sum()
        self._chance = np.minimum(weights * scale, 1)

    def draw(
        self, targets: Ints, generator: np.random.Generator, certain: Ints | None = None
    ) -> Candidates:
        """The `certain` tokens are candidates too: those that a network is tempted to copy."""
        real, chance = targets[targets != PADDING], self._chance.copy()
        if certain is not None:
            chance[certain] = 1
        chosen = generator.random(len(chance)) < chance
        chosen[real] = True
        tokens = np.flatnonzero(chosen)
        missed = (1 - chance[tokens]) * (1 - self._frequency[tokens]) ** len(real)
        filler = (0, -len(tokens) % _ROUND_TO)
        corrections = np.pad(-np.log1p(-missed), filler, constant_values=MASKED).astype(np.float32)
        return Candidates(np.pad(tokens, filler), corrections, chosen.cumsum() - 1, len(tokens))


@torch.no_grad()
def cross_entropy(
    logits: Tensor, targets: Tensor, weights: Tensor, smoothing: float, classes: int
) -> tuple[Tensor, Tensor]:
    """The weighted loss of logits (N, V), and the gradient of its label-smoothed form.

    Writing the gradient down takes three passes over the logits, where autograd takes many more.
    """
    gradient = logits.softmax(-1)
    # Indexing touches only these places. In bfloat16, `scatter_` converts the whole matrix twice.
    places = torch.arange(len(targets), device=targets.device), targets
    chosen = gradient[places].float()
    if smoothing:
        gradient[:, :classes] -= smoothing / classes
    remainder = chosen - (smoothing / classes + 1 - smoothing)
    gradient[places] = remainder.to(gradient.dtype)
    gradient *= weights[:, None].to(gradient.dtype)
    return -(chosen.clamp_min(1e-30).log() * weights).sum(), gradient
