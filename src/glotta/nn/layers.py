"""The layers of the network. Axes: B texts, T or S tokens, K hypotheses, W width."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from glotta.nn import operators
from glotta.nn.dropout import Dropout

HEADS = 4
_GATES = {"lstm": 4, "gru": 3, "rnn": 1}


class Norm(nn.LayerNorm):
    def forward(self, x: Tensor) -> Tensor:
        return operators.layer_norm(x, self.weight, self.bias)


class Positions(nn.Module):
    """Sinusoids that tell attention where a token stands."""

    frequencies: Tensor
    phases: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        index = torch.arange(width)
        self.register_buffer("frequencies", 1000.0 ** (-(index // 2) * 2 / width))
        self.register_buffer("phases", index % 2 * (math.pi / 2))

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        return operators.add_positions(x, positions, self.frequencies, self.phases)


class Recurrent(nn.Module):
    """One layer of cells. Two directions have half the width each.

    Gates are in torch's order: input, forget, candidate, output; or reset, update, candidate.
    """

    def __init__(self, cell: str, width: int, directions: int = 1) -> None:
        super().__init__()
        self.cell = cell
        size = width // directions
        gates = _GATES[cell] * size
        shapes = [(gates, width), (gates, size), (gates,), (gates,)] * directions
        self.weights = nn.ParameterList(
            torch.empty(shape).uniform_(-(size**-0.5), size**-0.5) for shape in shapes
        )

    def read(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Read padded rows (B, S, W) from a blank state."""
        outputs, *state = operators.read_source(x, lengths, *self.weights, self.cell)
        return outputs, state

    def run(
        self, x: Tensor, state: Sequence[Tensor], dropout: Dropout
    ) -> tuple[Tensor, list[Tensor]]:
        """Continue from `state` over whole sequences (B, T, W)."""
        from_input, from_state, *biases = self.weights
        weights = [from_input, dropout.weights(from_state), *biases]
        return operators.run_cells(self.cell, x, state, weights)

    def step(self, x: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Take one step for each hypothesis (B, K, W)."""
        from_input, from_state, input_bias, state_bias = self.weights
        new, old = linear(x, from_input, input_bias), linear(state[0], from_state, state_bias)
        if self.cell == "lstm":
            enter, forget, candidate, leave = (new + old).chunk(4, -1)
            memory = forget.sigmoid() * state[1] + enter.sigmoid() * candidate.tanh()
            hidden = leave.sigmoid() * memory.tanh()
            return hidden, [hidden, memory]
        if self.cell == "gru":
            (new_reset, new_update, new), (reset, update, old) = new.chunk(3, -1), old.chunk(3, -1)
            candidate = (new + (new_reset + reset).sigmoid() * old).tanh()
            hidden = candidate + (new_update + update).sigmoid() * (state[0] - candidate)
        else:
            hidden = (new + old).tanh()
        return hidden, [hidden]


class MultiHeadAttention(nn.Module):
    """Several heads that look from the decoder at the source."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = Norm(width)
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.gain = (width // HEADS) ** -0.5

    def remember(self, source: Tensor) -> list[Tensor]:
        """The keys and values of an encoded source (B, S, W)."""
        keys = operators.split_heads(self.key(source), HEADS, True)
        return [keys, operators.split_heads(self.value(source), HEADS)]

    def forward(
        self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor, dropout: Dropout
    ) -> tuple[Tensor, Tensor]:
        queries = operators.split_heads(self.query(dropout.units(self.norm(x))), HEADS)
        context, weights = operators.attend(queries, keys, values, mask, self.gain)
        return self.output(dropout.units(context)), weights


class CopyAttention(nn.Module):
    """One head that fetches a source token's embedding, which makes that token likelier next."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = (nn.Linear(width, width // HEADS) for _ in range(2))
        self.gate = nn.Linear(width, 1)
        self.gain = (width // HEADS) ** -0.5

    def remember(self, source: Tensor, embeddings: Tensor) -> list[Tensor]:
        keys = operators.split_heads(self.key(source), 1, True)
        return [keys, operators.split_heads(embeddings, 1)]

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        queries = operators.split_heads(self.query(x), 1)
        fetched, _ = operators.attend(queries, keys, values, mask, self.gain)
        gate: Tensor = self.gate(x)
        return gate.sigmoid() * fetched


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = Norm(width)
        self.input, self.output = nn.Linear(width, inner), nn.Linear(inner, width)

    def forward(self, x: Tensor, dropout: Dropout) -> Tensor:
        output: Tensor = self.output(self.input(dropout.units(self.norm(x))).relu())
        return output
