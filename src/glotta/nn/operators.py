"""The steps that networks are made of, beside torch's elementwise ones.

Export records a call to one of these as a single node, and `models/runtime/graph.py` has the ONNX
form of each. Tensors come first among the arguments, then constants.

Axes: B texts, T or S tokens, W width, H heads, D = W / H.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import wrap_torch_function

from glotta.models.runtime.graph import MASKED


def _operator[F: Callable[..., Any]](function: F) -> F:
    return cast(F, wrap_torch_function(lambda first, *_: (first,))(function))


@_operator
def embed(tokens: Tensor, table: Tensor, gain: float) -> Tensor:
    return functional.embedding(tokens, table) * gain


@_operator
def add_positions(x: Tensor, positions: Tensor, frequencies: Tensor, phases: Tensor) -> Tensor:
    """Add sinusoids of `positions` (T, 1) to `x` (B, T, W)."""
    return x + torch.sin(positions * frequencies + phases).to(x.dtype)


@_operator
def layer_norm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(x, gain.shape, gain, bias)


@_operator
def average(*tensors: Tensor) -> Tensor:
    return torch.stack(tensors).mean(0)


@_operator
def padding_mask(lengths: Tensor, positions: Tensor) -> Tensor:
    """What to add to attention scores (B, 1, 1, S): zero at real tokens, very low at padding."""
    inside = positions.flatten() < lengths.to(positions.device, non_blocking=True).view(-1, 1, 1, 1)
    return torch.where(inside, 0.0, MASKED)


@_operator
def split_heads(x: Tensor, heads: int, for_keys: bool = False) -> Tensor:
    """(B, T, W) to (B, H, T, D), or to (B, H, D, T) for keys."""
    return x.reshape(*x.shape[:2], heads, -1).permute((0, 2, 3, 1) if for_keys else (0, 2, 1, 3))


@_operator
def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, gain: float
) -> tuple[Tensor, Tensor]:
    """The attended values (B, T, W) and the attention weights (B, H, T, S)."""
    # On a CPU, bfloat16 would build a new kernel for nearly every batch, which costs more.
    dtype = queries.dtype if queries.is_cuda else torch.float32
    weights = torch.add(mask, queries.to(dtype) @ keys.to(dtype), alpha=gain).softmax(-1)
    attended = weights.to(dtype) @ values.to(dtype)
    return attended.transpose(1, 2).to(queries.dtype).flatten(2), weights


@_operator
def read_source(x: Tensor, lengths: Tensor, *weights_and_cell: Any) -> tuple[Tensor, ...]:
    """Run cells over padded rows (B, S, W). Return their outputs, then each part of the last state.

    The fused kernels take no lengths, so each run of equally long rows is one call.
    """
    *weights, cell = weights_and_cell
    run_lengths, counts = lengths.unique_consecutive(return_counts=True)
    runs = []
    for rows, length in zip(x.split(counts.tolist()), run_lengths.tolist(), strict=True):
        outputs, state = run_cells(cell, rows[:, :length], None, weights)
        runs.append((functional.pad(outputs, (0, 0, 0, x.shape[1] - length)), *state))
    return runs[0] if len(runs) == 1 else tuple(map(torch.cat, zip(*runs, strict=True)))


def run_cells(
    cell: str, x: Tensor, state: Sequence[Tensor] | None, weights: list[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """One fused call over (B, T, W), with four weights a direction. State parts are (B, 1, W)."""
    directions = len(weights) // 4
    if state is None:
        start = [x.new_zeros(directions, len(x), weights[1].shape[1])] * (1 + (cell == "lstm"))
    else:
        start = [part.transpose(0, 1).contiguous() for part in state]
    kernel: Any = {"lstm": torch.lstm, "gru": torch.gru, "rnn": torch.rnn_tanh}[cell]
    first = start if cell == "lstm" else start[0]
    training = torch.is_grad_enabled()
    outputs, *last = kernel(x, first, weights, True, 1, 0.0, training, directions == 2, True)
    return outputs, [part.transpose(0, 1).flatten(1).unsqueeze(1) for part in last]
