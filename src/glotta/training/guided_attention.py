"""A pull of attention toward the diagonal, for symbols that keep their order, as sounds do.

It is a penalty in training only, and on half of the heads, so other orders can still be learnt.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from glotta.nn.batch import PADDING, Batch
from glotta.nn.layers import HEADS

_SPREAD = 0.08  # a squared distance, in shares of the two lengths


def guide(attention: Sequence[Tensor], batch: Batch, rows: slice, strength: float) -> None:
    """The penalty is linear in the weights (B, H, T, S), so a constant joins their gradient."""
    if not (strength and attention) or batch.source_lengths is None:
        return
    real = batch.targets[rows] != PADDING
    source = np.arange(attention[0].shape[3]) / batch.source_lengths[rows, None]
    target = np.arange(real.shape[1]) / np.maximum(real.sum(1, keepdims=True), 1)
    distance = (source[:, None] - target[..., None]).astype(np.float32) ** 2
    penalty = (1 - np.exp(-distance / _SPREAD)) * real[..., None]
    heads = np.float32(strength) * (np.arange(HEADS) < HEADS // 2)
    added = torch.from_numpy(penalty[:, None] * heads[:, None, None])
    added = added.to(attention[0].device, non_blocking=True)
    for weights in attention:
        weights.register_hook(lambda gradient: gradient + added.to(gradient.dtype))
