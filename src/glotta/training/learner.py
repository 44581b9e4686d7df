"""One step of learning, and one look at the validation data, shared out among the workers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, linear

from glotta.nn.batch import PADDING, Batch
from glotta.nn.dropout import Dropout
from glotta.nn.network import Network, positions_of
from glotta.search.protocol import Ints
from glotta.text.tokenizers import END
from glotta.training.cluster import Cluster
from glotta.training.guided_attention import guide
from glotta.training.hardware import Workers, shares
from glotta.training.loss import Candidates, Sampler, cross_entropy
from glotta.training.optim.optimizer import Optimizer
from glotta.training.recipe import Recipe


@dataclass(frozen=True)
class Validation:
    """The loss for each token, and the share of tokens that were not the network's first choice."""

    loss: float
    error: float
    tokens: int


class Learner:
    def __init__(
        self,
        optimizer: Optimizer,
        recipe: Recipe,
        counts: Ints,
        workers: Workers,
        cluster: Cluster,
    ) -> None:
        self.optimizer = optimizer
        self.state: Tensor | None = None  # (parts, B, 1, W), where running text left off
        self._network, self._device = optimizer.network, str(optimizer.weights.device)
        self._recipe, self._workers, self._cluster = recipe, workers, cluster
        self._differentiate = cluster.differentiator(optimizer.network, optimizer.parameters)
        self._sampler = Sampler(counts, recipe.sampled_tokens) if recipe.sampled_tokens else None

    def learn(self, batch: Batch, rate: float, seed: int, step: int) -> Tensor:
        """Take a step. Return the batch's loss for each token, or NaN if the step failed."""
        generator = np.random.default_rng([seed, 1, step])
        dropout_seed = int(generator.integers(2**31))
        certain = batch.sources if self._recipe.architecture.copies else None
        candidates = (
            self._sampler.draw(batch.targets, generator, certain) if self._sampler else None
        )
        cluster, rows = self._cluster, len(batch.inputs)
        # Whole members are shared out first: a call on fewer rows takes longer for each.
        members = range(self._recipe.architecture.members)
        count = math.gcd(len(members), self._workers.count)
        teams = [members[first::count] for first in range(count)]
        parts = shares(rows, self._workers.count // count * cluster.size)
        parts = parts[cluster.rank :: cluster.size]
        # A process that is left without rows still takes part, with one that counts for nothing.
        own = batch if parts else replace(batch, targets=np.full_like(batch.targets, PADDING))
        work = partial(self._gradient, own, candidates, dropout_seed)
        jobs = list(product(teams, parts or [slice(0, 1)]))
        losses, gradients, states = zip(*self._workers.map(work, jobs), strict=True)
        # Sutskever et al. average over sequences, and everyone since over tokens.
        divisor = rows if self._recipe.optimizer == "sgd" else batch.tokens
        updated = self.optimizer.update(gradients, divisor, rate, step)
        if batch.sources is None:
            state = torch.stack(self._network.blank_state(rows))
            for part, last in zip(parts, states, strict=False):
                state[:, part] = last
            self.state = cluster.total(state).nan_to_num()
        loss = cluster.total(torch.stack(losses).sum()) / len(members)
        return torch.where(updated, loss / batch.tokens, torch.nan)

    @torch.no_grad()
    def validate(self, batches: Iterable[Batch]) -> Validation:
        """Measure the network with the full softmax and no dropout."""
        state = None
        loss = errors = tokens = 0.0
        for batch in batches:
            rows = shares(len(batch.inputs), self._workers.count)
            results = self._workers.map(partial(self._measure, batch, state), rows)
            losses, mistakes, states = zip(*results, strict=True)
            state = torch.cat(states, 1)
            loss, errors, tokens = loss + sum(losses), errors + sum(mistakes), tokens + batch.tokens
        return Validation(loss / tokens, errors / tokens, int(tokens))

    @torch.no_grad()
    def continuation(self, source: list[int] | None, limit: int) -> list[int]:
        """The likeliest token at each step, as a sample for the progress display."""
        network = self._network
        state: list[Tensor] = network.blank_state(1)
        memory: list[Tensor] = []
        if source:
            sources = self._tensor(np.array([source]))
            lengths = torch.tensor([len(source)])
            state, memory = network.encode(sources, lengths, positions_of(sources))
        token, tokens = self._tensor(np.array([[END]])), []
        for position in positions_of(token.expand(1, limit)):
            hidden, state, _ = network.step(token, position, state, memory)
            token = network.predict(hidden).argmax(-1)
            if token == END:
                break
            tokens.append(int(token))
        return tokens

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device, non_blocking=True)

    @torch.enable_grad()
    def _gradient(
        self, batch: Batch, candidates: Candidates | None, seed: int, job: tuple[range, slice]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The summed loss, the gradient and the last state of some members on some rows."""
        (team, rows), shape, rates = job, self._recipe.architecture, self._recipe.dropout
        losses: list[Tensor] = []
        states: list[Tensor] = []

        def forward() -> tuple[list[Tensor], list[Tensor]]:
            all_logits, slopes = [], []
            for index in team:
                member = self._network.members[index]
                own = batch.right_to_left() if index >= shape.members - shape.mirrored else batch
                dropout = Dropout(
                    rates.units, rates.weights, seed + index, rows, len(own.inputs), self._device
                )
                state, memory = member.start(own, rows, dropout)
                _carry(state, own, rows, self.state)
                inputs, targets = self._tensor(own.inputs[rows]), own.targets[rows].ravel()
                hidden, state, attention = member.read(inputs, state, memory, dropout)
                guide(attention, own, rows, self._recipe.guidance)
                logits, loss, slope = self._loss(member, hidden.flatten(0, 1), targets, candidates)
                all_logits.append(logits)
                slopes.append(slope)
                losses.append(loss)
                states.extend(state)
            return all_logits, slopes

        gradient = self._differentiate(forward)
        return torch.stack(losses).sum(), gradient, torch.stack(states).detach()

    def _loss(
        self, network: Network, hidden: Tensor, targets: Ints, candidates: Candidates | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, their summed loss, and its slope."""
        weight: Tensor = network.output_weight
        bias: Tensor = network.output_bias
        real, classes = self._tensor(targets != PADDING), len(bias)
        if candidates:
            tokens, classes = self._tensor(candidates.tokens), candidates.count
            targets, weight = candidates.places[targets], embedding(tokens, weight)
            bias = (bias[tokens] + self._tensor(candidates.corrections)).to(bias.dtype)
        logits, chosen = linear(hidden, weight).add_(bias), self._tensor(np.maximum(targets, 0))
        return logits, *cross_entropy(logits, chosen, real, self._recipe.label_smoothing, classes)

    @torch.no_grad()
    def _measure(
        self, batch: Batch, earlier: Tensor | None, rows: slice
    ) -> tuple[float, int, Tensor]:
        state, memory = self._network.start(batch, rows)
        _carry(state, batch, rows, earlier)
        hidden, state, _ = self._network.read(self._tensor(batch.inputs[rows]), state, memory)
        targets = self._tensor(batch.targets[rows].ravel())
        log_probs = self._network.predict(hidden.flatten(0, 1))
        chosen = log_probs.gather(1, targets.clamp_min(0)[:, None])[:, 0]
        real = targets != PADDING
        mistakes = (chosen < log_probs.amax(1))[real].sum()
        return -float(chosen[real].float().sum()), int(mistakes), torch.stack(state)


def _carry(state: list[Tensor], batch: Batch, rows: slice, earlier: Tensor | None) -> None:
    """Let the rows of running text that go on from the last batch start where it ended."""
    carried = max(0, min(batch.carried, rows.stop) - rows.start)
    for part, old in zip(state, earlier if carried and earlier is not None else (), strict=False):
        part[:carried] = old[rows.start : rows.start + carried]
