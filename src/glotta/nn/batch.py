"""What a network reads in one pass: padded rows of tokens."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glotta.search.protocol import Ints
from glotta.text.tokenizers import END

if TYPE_CHECKING:
    from torch import Tensor

PADDING = -1


@dataclass(frozen=True)
class Batch:
    """Rows of examples. The first `carried` rows go on from where the last batch ended."""

    inputs: Ints  # (B, T)
    targets: Ints  # (B, T), with PADDING after the end mark
    share: float  # of an epoch
    sources: Ints | None = None  # (B, S)
    source_lengths: Ints | None = None
    carried: int = 0
    replayed: NDArray[np.bool_] | None = None  # (B,): rows that rehearse what a base model knew

    @property
    def tokens(self) -> int:
        return int(np.count_nonzero(self.targets != PADDING))

    def carry(self, state: list[Tensor], rows: slice, earlier: Tensor | None) -> None:
        """Let the rows of running text that go on from the last batch start where it ended."""
        count = max(0, min(self.carried, rows.stop) - rows.start)
        for part, old in zip(state, earlier if count and earlier is not None else (), strict=False):
            part[:count] = old[rows.start : rows.start + count]

    def right_to_left(self) -> Batch:
        """The same pairs with both sides backward, and their end marks still at the end."""
        assert self.sources is not None and self.source_lengths is not None
        targets = _backward(self.targets, np.count_nonzero(self.targets != PADDING, 1))
        sources = _backward(self.sources, self.source_lengths)
        return replace(self, inputs=decoder_inputs(targets), targets=targets, sources=sources)


def _backward(rows: Ints, lengths: Ints) -> Ints:
    places, last = np.arange(rows.shape[1]), lengths[:, None] - 2
    return np.take_along_axis(rows, np.where(places <= last, last - places, places), 1)


def decoder_inputs(targets: Ints) -> Ints:
    """What the decoder reads before each target token."""
    inputs = np.full_like(targets, END)
    inputs[:, 1:] = np.maximum(targets[:, :-1], END)
    return inputs
