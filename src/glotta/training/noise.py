"""Dropout that follows from the seed and the step alone, however a batch is shared out."""

import torch
from torch import Tensor

from glotta.training.recipe import Rates


class Noise:
    """The noise for `rows` of a batch of `batch_size`. Masks are drawn for the whole batch."""

    def __init__(self, rates: Rates, seed: int, rows: slice, batch_size: int, device: str) -> None:
        self._rates, self._rows, self._batch_size = rates, rows, batch_size
        self._generator = torch.Generator(device if rates != Rates() else "cpu").manual_seed(seed)

    def _kept(self, rate: float, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self._generator.device) >= rate

    def units(self, x: Tensor) -> Tensor:
        """Drop the same units at every position of a row of (B, T, W)."""
        if not (rate := self._rates.units):
            return x
        kept = self._kept(rate, self._batch_size, 1, x.shape[2])[self._rows]
        return x * (kept / (1 - rate)).to(x.dtype)

    def weights(self, matrix: Tensor) -> Tensor:
        """Drop single weights. Blocks of rows share a mask, which is much cheaper to draw."""
        if not (rate := self._rates.weights):
            return matrix
        width = matrix.shape[1]
        mask = (self._kept(rate, width, width) / (1 - rate)).to(matrix.dtype)
        return (matrix.view(-1, width, width) * mask).view_as(matrix)


SILENCE = Noise(Rates(), 0, slice(None), 0, "cpu")
