"""The weights in training and their updates.

All weights lie in one float32 vector: the layers' matrices, then the tables, then the vectors.
Forward and backward passes use a copy in the hardware's fastest type.

An update of a small network takes 14 ms, against 245 with torch's Muon and AdamW (Zen 3). torch's
Muon always works in bfloat16, which that processor lacks.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from glotta.nn.ensemble import AnyNetwork
from glotta.training.hardware import Hardware, Workers
from glotta.training.optim.muon import orthogonalised, shared_out
from glotta.training.recipe import Recipe

_BETAS = 0.9, 0.98
_MOMENTUM = 0.9


@dataclass(frozen=True)
class _Share:
    """What one worker updates."""

    matrices: slice
    groups: list[tuple[list[Tensor], list[Tensor]]]  # of one shape: weights, and their copies
    decayed: slice
    undecayed: slice


def _in_order(network: AnyNetwork) -> tuple[list[nn.Parameter], ...]:
    named = list(network.named_parameters())
    tables = [p for name, p in named if name.endswith("table")]
    matrices = [p for name, p in named if p.ndim == 2 and not name.endswith("table")]
    return matrices, tables, [p for _, p in named if p.ndim == 1]


def _flatten(network: AnyNetwork, dtype: torch.dtype) -> tuple[Tensor, list[nn.Parameter]]:
    """Make the network's parameters views of one vector."""
    parameters = [p for group in _in_order(network) for p in group]
    flat = nn.utils.parameters_to_vector(parameters).detach().to(dtype)
    nn.utils.vector_to_parameters(flat, parameters)
    return flat, parameters


class Optimizer:
    """Muon for the layers' matrices and AdamW for the rest; or AdamW or SGD for everything."""

    def __init__(self, network: AnyNetwork, recipe: Recipe, hardware: Hardware, workers: Workers):
        self._recipe, self._workers = recipe, workers
        self.network = copy.deepcopy(network).to(hardware.device)
        self.weights = _flatten(network, torch.float32)[0].to(hardware.device, copy=True)
        self._working, self.parameters = _flatten(self.network, hardware.dtype)
        self._gradient = torch.zeros_like(self.weights)
        moments = 0 if recipe.optimizer == "sgd" else 2
        self.moments = self.weights.new_zeros(moments, len(self.weights))

        matrices, _, vectors = _in_order(network)
        shapes = [matrix.shape for matrix in matrices] if recipe.optimizer == "muon" else []
        runs = list(shared_out(shapes, workers.count))
        start, end = runs[-1].part.stop, len(self.weights)
        middle = end - sum(p.numel() for p in vectors)
        cuts = np.linspace(start, middle, workers.count + 1, dtype=int).tolist()
        self._shares = [
            _Share(
                run.part,
                [*zip(run.views(self.weights), run.views(self._working), strict=True)],
                slice(*cut),
                slice(middle if run is runs[0] else end, end),
            )
            for run, cut in zip(runs, pairwise(cuts), strict=True)
        ]

    def load(self, weights: Tensor, moments: Tensor | None) -> None:
        self.weights.copy_(weights)
        self._working.copy_(weights)
        self.moments.zero_() if moments is None else self.moments.copy_(moments)

    def update(self, gradients: Sequence[Tensor], divisor: float, rate: float, step: int) -> Tensor:
        """Step along the sum of flat gradients over `divisor`. Return whether that was finite.

        One that was not counts as zero. No value is read, so a GPU is never waited for.
        """
        squares = self._workers.map(partial(self._gather, gradients), self._shares)
        norm = torch.stack(squares).sum().sqrt()
        clipping = (norm / self._recipe.clip_norm).clamp_min(divisor).nan_to_num(math.inf, math.inf)
        self._workers.map(partial(self._work, clipping, rate, step), self._shares)
        return norm.isfinite()

    def _gather(self, gradients: Sequence[Tensor], share: _Share) -> Tensor:
        """Sum a share of the gradients, and return its squared norm."""
        squares = []
        for part in share.matrices, share.decayed, share.undecayed:
            total = self._gradient[part].copy_(reduce(torch.add, [g[part] for g in gradients]))
            squares.append(total.dot(total))
            total.nan_to_num_()
        return torch.stack(squares).sum()

    def _work(self, divisor: Tensor, rate: float, step: int, share: _Share) -> None:
        if share.groups:
            self._muon(share, divisor, rate)
        self._elementwise(share.decayed, divisor, rate, self._recipe.weight_decay, step)
        self._elementwise(share.undecayed, divisor, rate, 0.0, step)

    def _muon(self, share: _Share, divisor: Tensor, rate: float) -> None:
        part = share.matrices
        gradient, momentum = self._gradient[part].div_(divisor), self.moments[0, part]
        torch.add(gradient, momentum, alpha=_MOMENTUM, out=momentum)
        # The working copy is free during an update, so it holds the momentum in its fast type.
        self._working[part] = gradient.add_(momentum, alpha=_MOMENTUM)
        self.weights[part].mul_(1 - rate * self._recipe.weight_decay)
        for matrices, ahead in share.groups:
            # This scale gives the step about the size of AdamW's, so one learning rate serves both.
            scale = -rate * 0.15 * max(matrices[0].shape) ** 0.5
            directions = orthogonalised(torch.stack(ahead)).float().unbind()
            torch._foreach_add_(matrices, directions, alpha=scale)
        self._working[part] = self.weights[part]

    def _elementwise(
        self, part: slice, divisor: Tensor, rate: float, decay: float, step: int
    ) -> None:
        weights, gradient = self.weights[part], self._gradient[part]
        if self._recipe.optimizer == "sgd":
            weights.addcdiv_(gradient, divisor, value=-rate)
        else:
            # The functional form, because building a torch optimizer imports the compiler (2 s).
            adamw(
                [weights],
                [gradient],
                [self.moments[0, part]],
                [self.moments[1, part]],
                [],
                [weights.new_full((), step)],
                fused=True,
                grad_scale=divisor,
                amsgrad=False,
                beta1=_BETAS[0],
                beta2=_BETAS[1],
                lr=rate,
                weight_decay=decay,
                eps=1e-9,
                maximize=False,
            )
        self._working[part] = weights


@torch.no_grad()
def set_weights(network: AnyNetwork, weights: Tensor) -> None:
    """Give a network the weights of a flat vector."""
    nn.utils.vector_to_parameters(weights.cpu(), [p for g in _in_order(network) for p in g])
