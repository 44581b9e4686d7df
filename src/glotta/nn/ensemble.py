"""An ensemble in one model. Each network learns on its own, and their logits are averaged.

A small data set is soon learnt, and more epochs then gain nothing. More networks do, most of
all if some read from right to left: see `search/right_to_left.py`.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace

from torch import Tensor, nn

from glotta.models.architecture import Architecture
from glotta.nn import operators
from glotta.nn.batch import Batch
from glotta.nn.network import Network
from glotta.search.protocol import Ints

Tensors = list[Tensor]


class JointEnsemble(nn.Module):
    """Steps as a Network does. Its state and memory are its voters', one after another.

    The voters are the members that read from left to right.
    """

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.members: Sequence[Network] = nn.ModuleList(  # type: ignore[assignment]
            Network(replace(shape, members=1, mirrored=0)) for _ in range(shape.members)
        )
        self.voters = [m for i, m in enumerate(self.members) if i not in shape.right_to_left]

    def initialise(self, target_counts: Ints) -> None:
        for member in self.members:
            member.initialise(target_counts)

    def blank_state(self, rows: int) -> Tensors:
        return [part for member in self.voters for part in member.blank_state(rows)]

    def encode(self, source: Tensor, lengths: Tensor, positions: Tensor) -> tuple[Tensors, Tensors]:
        return _joined([member.encode(source, lengths, positions) for member in self.voters])

    def start(self, batch: Batch, rows: slice) -> tuple[Tensors, Tensors]:
        return _joined([member.start(batch, rows) for member in self.voters])

    def read(
        self, tokens: Tensor, state: Tensors, memory: Tensors
    ) -> tuple[Tensor, Tensors, Tensors]:
        return self._voted([m.read(tokens, *own) for m, own in self._shares(state, memory)])

    def step(
        self, tokens: Tensor, position: Tensor, state: Tensors, memory: Tensors
    ) -> tuple[Tensor, Tensors, Tensors]:
        return self._voted(
            [m.step(tokens, position, *own) for m, own in self._shares(state, memory)]
        )

    def predict(self, logits: Tensor) -> Tensor:
        return logits.log_softmax(-1)

    def _shares(
        self, state: Tensors, memory: Tensors
    ) -> Iterator[tuple[Network, tuple[Tensors, Tensors]]]:
        a, b = (len(parts) // len(self.voters) for parts in (state, memory))
        for i, member in enumerate(self.voters):
            yield member, (state[i * a : (i + 1) * a], memory[i * b : (i + 1) * b])

    def _voted(
        self, results: list[tuple[Tensor, Tensors, Tensors]]
    ) -> tuple[Tensor, Tensors, Tensors]:
        """The mean logits stand in for a hidden vector, which suits a small vocabulary."""
        logits = [m.logits(own[0]) for m, own in zip(self.voters, results, strict=True)]
        state = [part for own in results for part in own[1]]
        return operators.average(*logits), state, results[0][2]


AnyNetwork = Network | JointEnsemble


def build(shape: Architecture) -> AnyNetwork:
    return JointEnsemble(shape) if shape.members > 1 else Network(shape)


def right_to_left_of(network: AnyNetwork) -> JointEnsemble | None:
    """The same ensemble with its right-to-left members as the voters, if it has any."""
    if not (isinstance(network, JointEnsemble) and network.shape.right_to_left):
        return None
    backward = copy.copy(network)
    backward.voters = [network.members[index] for index in network.shape.right_to_left]
    return backward


def _joined(starts: list[tuple[Tensors, Tensors]]) -> tuple[Tensors, Tensors]:
    state, memory = ([part for own in side for part in own] for side in zip(*starts, strict=True))
    return state, memory
