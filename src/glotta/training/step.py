"""One step of training: forward, loss, backward and update."""

import copy
import math
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, linear

from glotta.nn.batch import PADDING, Batch
from glotta.nn.dropout import Dropout
from glotta.nn.network import Network
from glotta.search.protocol import Ints
from glotta.training.cluster import Cluster
from glotta.training.guided_attention import guide
from glotta.training.hardware import Workers, shares
from glotta.training.loss import Candidates, Sampler, cross_entropy
from glotta.training.optim.optimizer import Optimizer
from glotta.training.recipe import Recipe

Job = tuple[range, slice]  # some members of an ensemble, on some rows of a batch


class Trainer:
    def __init__(
        self, optimizer: Optimizer, recipe: Recipe, counts: Ints, workers: Workers, cluster: Cluster
    ) -> None:
        self.optimizer, self.network, self.workers = optimizer, optimizer.network, workers
        self.carried: Tensor | None = (
            None  # (parts, B, 1, W): the state where running text left off
        )
        self._recipe, self._cluster = recipe, cluster
        self._base = copy.deepcopy(self.network) if recipe.replay else None
        self._sampler = Sampler(counts, recipe.sampled_tokens) if recipe.sampled_tokens else None

    def step(self, batch: Batch, rate: float, seed: int, step: int) -> Tensor:
        """Return the batch's loss for each token, or NaN if the step failed."""
        recipe, cluster = self._recipe, self._cluster
        generator = np.random.default_rng([seed, 1, step])
        dropout_seed = int(generator.integers(2**31))
        copyable = batch.sources if recipe.architecture.copies else None
        candidates = (
            self._sampler.draw(batch.targets, generator, copyable) if self._sampler else None
        )

        own, jobs = self._share_out(batch)
        work = partial(self._forward_and_backward, own, candidates, dropout_seed)
        losses, gradients, states = zip(*self.workers.map(work, jobs), strict=True)
        if cluster.size > 1:
            gradients = (cluster.total(torch.stack(gradients).sum(0, dtype=torch.float32)),)
        divisor = len(batch.inputs) if recipe.loss_per == "sequence" else batch.tokens
        updated = self.optimizer.update(gradients, divisor, rate, step)

        if batch.sources is None:
            carried = torch.stack(self.network.blank_state(len(batch.inputs)))
            for (_, rows), last in zip(jobs if own is batch else (), states, strict=False):
                carried[:, rows] = last
            self.carried = cluster.total(carried).nan_to_num()
        loss = cluster.total(torch.stack(losses).sum()) / recipe.architecture.members
        return torch.where(updated, loss / batch.tokens, torch.nan)

    @torch.enable_grad()
    def _forward_and_backward(
        self, batch: Batch, candidates: Candidates | None, seed: int, job: Job
    ) -> tuple[Tensor, Tensor, Tensor]:
        """A job's summed loss, its flat gradient and its last state."""
        (members, rows), recipe = job, self._recipe
        all_logits, logit_gradients, losses, states = [], [], [], list[Tensor]()
        for index in members:
            network = self.network.members[index]
            own = batch.right_to_left() if index in recipe.architecture.right_to_left else batch
            rates, device = recipe.dropout, str(network.output_bias.device)
            dropout = Dropout(
                rates.units, rates.weights, seed + index, rows, len(own.inputs), device
            )

            state, memory = network.start(own, rows, dropout)
            own.carry(state, rows, self.carried)
            inputs, targets = network.tensor(own.inputs[rows]), own.targets[rows].ravel()
            hidden, state, attention = network.read(inputs, state, memory, dropout)
            guide(attention, own, rows, recipe.guided_attention)

            logits, classes, chosen = _logits(network, hidden.flatten(0, 1), targets, candidates)
            real = network.tensor(targets != PADDING)
            loss, gradient = cross_entropy(logits, chosen, real, recipe.label_smoothing, classes)
            if self._base and own.replayed is not None and own.replayed[rows].any():
                _distil(self._base.members[index], own, rows, candidates, logits, gradient)
            all_logits.append(logits)
            logit_gradients.append(gradient)
            losses.append(loss)
            states += state
        parameters = self.optimizer.parameters
        parts = torch.autograd.grad(all_logits, parameters, logit_gradients, materialize_grads=True)
        flat = torch.cat([part.flatten() for part in parts])
        return torch.stack(losses).sum(), flat, torch.stack(states).detach()

    def _share_out(self, batch: Batch) -> tuple[Batch, list[Job]]:
        """This process's jobs. Whole members go first: a call on few rows is slow for each."""
        members, cluster = range(self._recipe.architecture.members), self._cluster
        count = math.gcd(len(members), self.workers.count)
        rows = shares(len(batch.inputs), self.workers.count // count * cluster.size)
        rows = rows[cluster.rank :: cluster.size]
        if not rows:  # it still takes part, with a row that counts for nothing
            batch, rows = (
                replace(batch, targets=np.full_like(batch.targets, PADDING)),
                [slice(0, 1)],
            )
        return batch, [*product((members[first::count] for first in range(count)), rows)]


@torch.no_grad()
def _distil(
    base: Network,
    batch: Batch,
    rows: slice,
    candidates: Candidates | None,
    logits: Tensor,
    gradient: Tensor,
) -> None:
    """In replayed rows, aim at the base model's whole distribution rather than at one token.

    The gradient there is zero until the network drifts, and then leads straight back.
    """
    assert batch.replayed is not None
    own = np.flatnonzero(batch.replayed[rows])
    chosen, places = own + rows.start, base.tensor(own)
    hidden = base.read(base.tensor(batch.inputs[chosen]), *base.start(batch, chosen))[0]
    theirs = _logits(base, hidden, batch.targets[chosen], candidates)[0]
    logits, gradient = (each.view(-1, *theirs.shape[1:]) for each in (logits, gradient))
    real = base.tensor(batch.targets[chosen] != PADDING)[..., None]
    gradient[places] = (logits[places].softmax(-1) - theirs.softmax(-1)) * real


def _logits(
    network: Network, hidden: Tensor, targets: Ints, candidates: Candidates | None
) -> tuple[Tensor, int, Tensor]:
    """The logits of all tokens or of the candidates, their count, and the targets' places."""
    weight: Tensor = network.output_weight
    bias: Tensor = network.output_bias
    classes = len(bias)
    if candidates:
        tokens, classes = network.tensor(candidates.tokens), candidates.count
        targets, weight = candidates.places[targets], embedding(tokens, weight)
        bias = (bias[tokens] + network.tensor(candidates.corrections)).to(bias.dtype)
    return linear(hidden, weight).add_(bias), classes, network.tensor(np.maximum(targets, 0))
