"""Looking at a network in training: its loss on held-out data, and a sample of its output."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from glotta.nn.batch import PADDING, Batch
from glotta.nn.ensemble import AnyNetwork
from glotta.nn.network import positions_of
from glotta.text.tokenizers import END
from glotta.training.hardware import Workers, shares


@dataclass(frozen=True)
class Validation:
    """The loss for each token, and the share of tokens that were not the network's first choice."""

    loss: float
    error: float
    tokens: int


def validate(network: AnyNetwork, batches: Iterable[Batch], workers: Workers) -> Validation:
    """Measure the network with the full softmax and no dropout."""
    carried = None
    loss = errors = tokens = 0.0
    for batch in batches:
        rows = shares(len(batch.inputs), workers.count)
        results = workers.map(partial(_measure, network, batch, carried), rows)
        losses, mistakes, states = zip(*results, strict=True)
        carried = torch.cat(states, 1)
        loss, errors, tokens = loss + sum(losses), errors + sum(mistakes), tokens + batch.tokens
    return Validation(loss / tokens, errors / tokens, int(tokens))


@torch.no_grad()
def _measure(
    network: AnyNetwork, batch: Batch, carried: Tensor | None, rows: slice
) -> tuple[float, int, Tensor]:
    tensor = network.members[0].tensor
    state, memory = network.start(batch, rows)
    batch.carry(state, rows, carried)
    hidden, state, _ = network.read(tensor(batch.inputs[rows]), state, memory)
    targets = tensor(batch.targets[rows].ravel())
    log_probs = network.predict(hidden.flatten(0, 1))
    chosen, real = log_probs.gather(1, targets.clamp_min(0)[:, None])[:, 0], targets != PADDING
    mistakes = (chosen < log_probs.amax(1))[real].sum()
    return -float(chosen[real].float().sum()), int(mistakes), torch.stack(state)


@torch.no_grad()
def greedy_output(network: AnyNetwork, source: list[int] | None, limit: int) -> list[int]:
    """The likeliest token at each step."""
    token = np.array([[END]], np.int64)
    encoded = (np.array([source]), np.array([len(source)])) if source else (None, None)
    state, memory = network.start(Batch(token, token, 0, *encoded), slice(None))
    last, tokens = network.members[0].tensor(token), []
    for position in positions_of(last.expand(1, limit)):
        hidden, state, _ = network.step(last, position, state, memory)
        last = network.predict(hidden).argmax(-1)
        if last == END:
            break
        tokens.append(int(last))
    return tokens
