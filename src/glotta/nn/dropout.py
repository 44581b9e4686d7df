"""Dropout that follows from the seed and the step alone, however a batch is shared out."""

import torch
from torch import Tensor


class Dropout:
    """The masks for `rows` of a batch of `batch_size`. They are drawn for the whole batch."""

    def __init__(
        self, units: float, weights: float, seed: int, rows: slice, batch_size: int, device: str
    ) -> None:
        self._units, self._weights = units, weights
        self._rows, self._batch_size = rows, batch_size
        self._generator = torch.Generator(device if units or weights else "cpu").manual_seed(seed)

    def _kept(self, rate: float, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, device=self._generator.device) >= rate

    def units(self, x: Tensor) -> Tensor:
        """Drop the same units at every position of a row of (B, T, W)."""
        if not (rate := self._units):
            return x
        kept = self._kept(rate, self._batch_size, 1, x.shape[2])[self._rows]
        return x * (kept / (1 - rate)).to(x.dtype)

    def weights(self, matrix: Tensor) -> Tensor:
        """Drop single weights. Blocks of rows share a mask, which is much cheaper to draw."""
        if not (rate := self._weights):
            return matrix
        width = matrix.shape[1]
        mask = (self._kept(rate, width, width) / (1 - rate)).to(matrix.dtype)
        return (matrix.view(-1, width, width) * mask).view_as(matrix)


NO_DROPOUT = Dropout(0.0, 0.0, 0, slice(None), 0, "cpu")
