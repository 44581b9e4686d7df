"""The one network: a recurrent decoder, with or without an encoder and attention.

The decoder has no input feeding, so each of its layers reads a whole target in one fused call.

Axes: B texts, S source tokens, T target tokens, K hypotheses, W width, V target vocabulary.
State is a flat list of (B, K, W), layer by layer. Memory is the padding mask, then each layer's
keys and values, then the copier's; it is empty without attention.

Dropout comes after each norm, never before: a norm would undo its scaling, and leave the network
overconfident once dropout is off.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import linear

from glotta.models.architecture import Architecture
from glotta.nn import operators
from glotta.nn.batch import Batch
from glotta.nn.dropout import NO_DROPOUT, Dropout
from glotta.nn.layers import (
    CopyAttention,
    FeedForward,
    MultiHeadAttention,
    Norm,
    Positions,
    Recurrent,
)
from glotta.search.protocol import Ints

Recur = Callable[[Recurrent, Tensor, Sequence[Tensor]], tuple[Tensor, list[Tensor]]]
_ALL = slice(None)


class _Layer(nn.Module):
    def __init__(self, shape: Architecture, directions: int, attention: bool, inner: int) -> None:
        super().__init__()
        self.plain = shape.plain
        self.norm = nn.Identity() if shape.plain else Norm(shape.width)
        self.cells = Recurrent(shape.cell, shape.width, directions)
        self.attention = MultiHeadAttention(shape.width) if attention else None
        self.feed_forward = FeedForward(shape.width, inner) if inner else None

    def join(self, x: Tensor, outputs: Tensor) -> Tensor:
        return outputs if self.plain else x + outputs

    def finish(self, x: Tensor, dropout: Dropout) -> Tensor:
        return x + self.feed_forward(x, dropout) if self.feed_forward else x


class Network(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        width, directions = shape.width, 1 + shape.bidirectional

        def table(size: int) -> nn.Parameter:
            return nn.Parameter(torch.randn(size, width) * width**-0.5 * 0.5)

        self.target_table = table(shape.target_vocabulary)
        self.source_table = table(shape.source_vocabulary) if shape.source_vocabulary else None
        self.output_table = table(shape.target_vocabulary) if shape.plain else None
        self.output_bias = nn.Parameter(torch.zeros(shape.target_vocabulary))
        self.positions = Positions(width) if shape.attention and not shape.plain else None
        self.encoder: Sequence[_Layer] = nn.ModuleList(  # type: ignore[assignment]
            _Layer(shape, directions, False, 0) for _ in range(shape.encoder_depth)
        )
        self.decoder: Sequence[_Layer] = nn.ModuleList(  # type: ignore[assignment]
            _Layer(shape, 1, shape.attention, shape.feed_forward) for _ in range(shape.depth)
        )
        self.encoder_norm = Norm(width) if self.positions else nn.Identity()
        self.decoder_norm = nn.Identity() if shape.plain else Norm(width)
        self.projection = nn.Identity() if shape.plain else nn.Linear(width, width)
        self.copier = CopyAttention(width) if shape.copies else None

    @torch.no_grad()
    def initialise(self, target_counts: Ints) -> None:
        """Start as the paper does if plain, else by predicting each token's frequency."""
        if self.shape.plain:
            for parameter in self.parameters():
                parameter.uniform_(-0.08, 0.08)
        else:
            log_counts = torch.from_numpy(target_counts + 0.1).log()
            self.output_bias.copy_(log_counts - log_counts.median())

    @property
    def members(self) -> Sequence[Network]:
        """The networks that learn, as in an ensemble."""
        return [self]

    @property
    def output_weight(self) -> Tensor:
        return self.target_table if self.output_table is None else self.output_table

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """An array on this network's device."""
        return torch.from_numpy(array).to(self.output_bias.device, non_blocking=True)

    def blank_state(self, rows: int) -> list[Tensor]:
        parts = self.shape.depth * (1 + (self.shape.cell == "lstm"))
        return [self.output_bias.new_zeros(rows, 1, self.shape.width) for _ in range(parts)]

    def encode(
        self, source: Tensor, lengths: Tensor, positions: Tensor, dropout: Dropout = NO_DROPOUT
    ) -> tuple[list[Tensor], list[Tensor]]:
        """From padded sources (B, S) to the decoder's first state and its memory."""
        table = self.target_table if self.source_table is None else self.source_table
        embeddings, x = self._embed(source, table, positions)
        last_states = []
        for layer in self.encoder:
            outputs, state = layer.cells.read(dropout.units(layer.norm(x)), lengths)
            x = layer.finish(layer.join(x, outputs), dropout)
            last_states.append(state)
        state = [
            part for i in range(-self.shape.depth, 0) for part in last_states[i % len(last_states)]
        ]
        if not self.shape.attention:
            return state, []
        x = dropout.units(self.encoder_norm(x))
        remembered = [p for d in self.decoder if d.attention for p in d.attention.remember(x)]
        remembered += self.copier.remember(x, embeddings) if self.copier else []
        return state, [operators.padding_mask(lengths, positions), *remembered]

    def start(
        self, batch: Batch, rows: slice | Ints = _ALL, dropout: Dropout = NO_DROPOUT
    ) -> tuple[list[Tensor], list[Tensor]]:
        """The first state and the memory for some rows of a batch."""
        if batch.sources is None or batch.source_lengths is None:
            return self.blank_state(len(batch.inputs[rows])), []
        source = self.tensor(batch.sources[rows])
        lengths = torch.from_numpy(batch.source_lengths[rows])
        return self.encode(source, lengths, positions_of(source), dropout)

    def read(
        self,
        tokens: Tensor,
        state: list[Tensor],
        memory: list[Tensor],
        dropout: Dropout = NO_DROPOUT,
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Read whole targets (B, T). Return hidden vectors, the last state and all attention."""
        positions = positions_of(tokens)
        return self._decode(
            tokens,
            positions,
            state,
            memory,
            lambda cells, x, old: cells.run(x, old, dropout),
            dropout,
        )

    def step(
        self, tokens: Tensor, position: Tensor, state: list[Tensor], memory: list[Tensor]
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Read one token (B, K). Return hidden vectors, state and the last attention, if any."""
        hidden, state, seen = self._decode(
            tokens, position, state, memory, Recurrent.step, NO_DROPOUT
        )
        return hidden, state, seen[-1:]

    def logits(self, hidden: Tensor) -> Tensor:
        return linear(hidden, self.output_weight, self.output_bias)

    def predict(self, hidden: Tensor) -> Tensor:
        """From hidden vectors (..., W) to the next token's log-probabilities (..., V)."""
        return self.logits(hidden).log_softmax(-1)

    def _embed(self, tokens: Tensor, table: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings, without and with their positions."""
        x = operators.embed(tokens, table, 1.0 if self.shape.plain else self.shape.width**0.5)
        return x, self.positions(x, positions) if self.positions else x

    def _decode(
        self,
        tokens: Tensor,
        positions: Tensor,
        state: list[Tensor],
        memory: list[Tensor],
        recur: Recur,
        dropout: Dropout,
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        _, x = self._embed(tokens, self.target_table, positions)
        parts = len(state) // self.shape.depth
        new_state: list[Tensor] = []
        attention = []
        for i, layer in enumerate(self.decoder):
            outputs, last = recur(
                layer.cells, dropout.units(layer.norm(x)), state[i * parts : (i + 1) * parts]
            )
            new_state += last
            # A path around the first cells would make the network echo its input token.
            x = layer.join(x, outputs) if i else outputs
            if layer.attention:
                context, weights = layer.attention(
                    x, *memory[2 * i + 1 : 2 * i + 3], memory[0], dropout
                )
                x = x + context
                attention.append(weights)
            x = layer.finish(x, dropout)
        x = dropout.units(self.decoder_norm(x))
        hidden = self.projection(x)
        if self.copier:
            hidden = hidden + self.copier(x, *memory[-2:], memory[0])
        return hidden, new_state, attention


def positions_of(tokens: Tensor) -> Tensor:
    """The positions (T, 1) of tokens (B, T)."""
    return torch.arange(tokens.shape[1], dtype=torch.float32, device=tokens.device)[:, None]
