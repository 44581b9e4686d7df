"""The weights in training and their updates.

All weights lie in one float32 vector: the layers' matrices, then the tables, then the vectors.
Forward and backward passes use a copy in the hardware's fastest type.
"""

import copy
import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from glotta.training.committee import AnyNetwork
from glotta.training.hardware import Hardware, Workers, shares
from glotta.training.recipe import Recipe

_BETAS = 0.9, 0.98
_MOMENTUM = 0.9
_CLIP = {"muon": 1.0, "sgd": 5.0}
# Three steps orthogonalise only roughly, and train as well as the usual five.
_NEWTON_SCHULZ = [(4.0848, -6.8946, 2.9270), (3.9505, -6.3029, 2.6377), (2.8769, -3.1427, 1.2046)]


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
    """Muon for the layers' matrices and AdamW for the rest; or SGD for everything."""

    def __init__(self, network: AnyNetwork, recipe: Recipe, hardware: Hardware, workers: Workers):
        self._recipe, self._workers = recipe, workers
        self.network = copy.deepcopy(network).to(hardware.device)
        self.weights = _flatten(network, torch.float32)[0].to(hardware.device, copy=True)
        self._working, self.parameters = _flatten(self.network, hardware.dtype)
        self._gradient = torch.zeros_like(self.weights)
        moments = 0 if recipe.optimizer == "sgd" else 2
        self.moments = self.weights.new_zeros(moments, len(self.weights))

        matrices, _, vectors = _in_order(network)
        self._matrices: list[tuple[slice, torch.Size]] = []
        start, decayed = 0, len(self.weights) - sum(p.numel() for p in vectors)
        for matrix in matrices if recipe.optimizer == "muon" else ():
            self._matrices.append((slice(start, start + matrix.numel()), matrix.shape))
            start += matrix.numel()
        self._matrices.sort(key=lambda item: item[1].numel() * min(item[1]))
        parts = shares(decayed - start, workers.count)
        self._others = [slice(start + part.start, start + part.stop) for part in parts]
        self._vectors = slice(decayed, None)

    def load(self, weights: Tensor, moments: Tensor | None) -> None:
        self.weights.copy_(weights)
        self._working.copy_(weights)
        self.moments.zero_() if moments is None else self.moments.copy_(moments)

    def update(self, gradients: Sequence[Tensor], divisor: float, rate: float, step: int) -> Tensor:
        """Step along the sum of flat gradients over `divisor`. Return whether that was finite.

        One that was not counts as zero. No value is read, so a GPU is never waited for.
        """

        def gather(part: slice) -> Tensor:
            total = self._gradient[part].copy_(gradients[0][part])
            for gradient in gradients[1:]:
                total += gradient[part]
            square = total.dot(total)
            total.nan_to_num_()
            return square

        squares = self._workers.map(gather, shares(len(self.weights), self._workers.count))
        norm = torch.stack(squares).sum().sqrt()
        clipping = (
            (norm / _CLIP[self._recipe.optimizer]).clamp_min(divisor).nan_to_num(math.inf, math.inf)
        )
        self._workers.map(partial(self._work, clipping, rate, step), range(len(self._others)))
        return norm.isfinite()

    def _work(self, divisor: Tensor, rate: float, step: int, worker: int) -> None:
        for part, shape in self._matrices[worker :: len(self._others)]:
            self._muon(part, shape, divisor, rate)
        self._elementwise(self._others[worker], divisor, rate, self._recipe.weight_decay, step)
        if worker == 0:
            self._elementwise(self._vectors, divisor, rate, 0.0, step)

    def _muon(self, part: slice, shape: torch.Size, divisor: Tensor, rate: float) -> None:
        gradient, momentum = self._gradient[part].div_(divisor), self.moments[0, part]
        torch.add(gradient, momentum, alpha=_MOMENTUM, out=momentum)
        ahead = gradient.add_(momentum, alpha=_MOMENTUM)
        ahead *= (ahead.dot(ahead) + 1e-30).rsqrt()
        direction = _orthogonalise(ahead.view(shape).to(self._working.dtype))
        weights = self.weights[part].mul_(1 - rate * self._recipe.weight_decay)
        # This scale gives the step about the size of AdamW's, so one learning rate serves both.
        weights.view(shape).add_(direction, alpha=-rate * 0.15 * max(shape) ** 0.5)
        self._working[part] = weights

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


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push the singular values of a matrix of norm one toward one, by Newton-Schulz steps."""
    wide = matrix.shape[0] < matrix.shape[1]
    x = matrix.T if wide else matrix
    for linear, cubic, quintic in _NEWTON_SCHULZ:
        gram = x.T @ x
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        factor.diagonal().add_(linear)
        x = x @ factor
    return x.T if wide else x


@torch.no_grad()
def set_weights(network: AnyNetwork, weights: Tensor) -> None:
    """Give a network the weights of a flat vector."""
    nn.utils.vector_to_parameters(weights.cpu(), [p for g in _in_order(network) for p in g])
