"""Turns a graph, as the model file stores it, into ONNX.

A stored graph may use only the operators below, none of which can loop, name a file or choose a
size. That is what makes a stranger's model safe to open. `nn/operators.py` defines them.
"""

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np

from glotta.errors import ModelError
from glotta.models.file import ModelFile
from glotta.models.runtime.onnx_writer import ELEMENT_TYPES, OnnxWriter
from glotta.models.runtime.weights import Floats, packed, round_rows, unpack

MAX_NODES = 2000
MASKED = -1e9
_MOST_USES = 2  # of a weight, so that memory follows the size of the file
_INPUT_TYPES = {"tokens": np.int64, "lengths": np.int32}
_ELEMENTWISE = {"add", "sub", "mul", "relu", "sigmoid", "tanh"}
# ONNX's operator for each cell, and torch's gates in ONNX's order.
_CELLS = {"lstm": ("LSTM", [0, 3, 1, 2]), "gru": ("GRU", [1, 0, 2]), "rnn": ("RNN", [0])}
_DIRECTIONS = {1: "forward", 2: "bidirectional"}
_SATURATED = 20.0  # a bias that opens a gate wholly


class Graph(TypedDict):
    """A node is [operator, names of inputs and weights, constants, names of outputs]."""

    inputs: list[str]
    nodes: list[list[Any]]
    outputs: list[str]


def to_onnx(graph: Graph, file: ModelFile) -> tuple[bytes, list[str]]:
    """The ONNX model and the names of its outputs."""
    if len(graph["nodes"]) > MAX_NODES:
        raise ModelError(f"a graph has more than {MAX_NODES} nodes")
    writer = OnnxWriter()
    operators = _Operators(writer, file)
    values = {name: name for name in graph["inputs"]}
    for name in values:
        writer.input(name, _INPUT_TYPES.get(name, np.float32))
    uses_left = dict.fromkeys(file.arrays, _MOST_USES)
    for operator, inputs, constants, outputs in graph["nodes"]:
        for name in inputs:
            if name not in values:
                uses_left[name] -= 1
                if uses_left[name] < 0:
                    raise ModelError("a graph uses a weight again and again")
        arguments = [values.get(name, name) for name in inputs]
        results = operators.named(operator)(*arguments, *constants)
        values.update(zip(outputs, [results] if isinstance(results, str) else results, strict=True))
    names = [values[name] for name in graph["outputs"]]
    for name in dict.fromkeys(names):
        writer.output(name)
    return writer.model(), names


class _Operators:
    def __init__(self, writer: OnnxWriter, file: ModelFile) -> None:
        self._file = file
        self._rounded: dict[tuple[str, float], str] = {}  # several products may share an input
        self._node, self._nodes, self._constant = writer.node, writer.nodes, writer.constant

    def named(self, operator: str) -> Callable[..., str | list[str]]:
        if operator in _ELEMENTWISE:
            return lambda *values: self._node(operator.capitalize(), *values)
        if operator.startswith("_") or operator == "named":
            raise ModelError(f"{operator!r} is not an operator")
        method: Callable[..., str | list[str]] = getattr(self, operator)
        return method

    def _ints(self, *values: int) -> str:
        return self._constant(np.array(values, np.int64))

    def _float(self, value: float) -> str:
        return self._constant(np.float32(value))

    def _vector(self, name: str) -> str:
        return self._constant(self._file.array(name, np.float32, None))

    def embed(self, tokens: str, table: str, gain: float) -> str:
        matrix, scale = packed(self._file, table)
        rows = self._node("Gather", self._constant(matrix), tokens)
        scales = self._node("Gather", self._constant(scale[:, None] * np.float32(gain)), tokens)
        return self._node("Mul", self._node("Cast", rows, to=ELEMENT_TYPES["float32"]), scales)

    def add_positions(self, x: str, positions: str, frequencies: str, phases: str) -> str:
        angles = self._node("Mul", positions, self._vector(frequencies))
        waves = self._node("Sin", self._node("Add", angles, self._vector(phases)))
        return self._node("Add", x, waves)

    def linear(self, x: str, weight: str, bias: str, peak: float) -> str:
        """An int8 product. `x` is rounded on a fixed scale, so no answer depends on its batch."""
        matrix, scale = packed(self._file, weight)
        unit, zero = self._float(peak / 127), self._constant(np.uint8(128))
        if (x, peak) not in self._rounded:
            self._rounded[x, peak] = self._node("QuantizeLinear", x, unit, zero)
        factors = (
            self._rounded[x, peak],
            self._constant(matrix.T),
            unit,
            self._constant(scale),
            zero,
        )
        offset = self._constant(self._file.array(bias, np.float32, len(matrix)))
        return self._node("com.microsoft.MatMulIntegerToFloat", *factors, "", offset)

    def layer_norm(self, x: str, gain: str, bias: str) -> str:
        return self._node("LayerNormalization", x, self._vector(gain), self._vector(bias))

    def average(self, *values: str) -> str:
        return self._node("Mean", *values)

    def log_softmax(self, x: str, axis: int) -> str:
        return self._node("LogSoftmax", x, axis=axis)

    def chunk(self, x: str, count: int, axis: int) -> list[str]:
        if count > 4:
            raise ModelError("a cell has more than four gates")
        return self._nodes(count, "Split", x, axis=axis, num_outputs=count)

    def padding_mask(self, lengths: str, positions: str) -> str:
        limits = self._node("Cast", lengths, to=ELEMENT_TYPES["float32"])
        inside = self._node(
            "Less",
            self._node("Reshape", positions, self._ints(-1)),
            self._node("Reshape", limits, self._ints(-1, 1, 1, 1)),
        )
        return self._node("Where", inside, self._float(0), self._float(MASKED))

    def split_heads(self, x: str, heads: int, for_keys: bool = False) -> str:
        if heads == 1 and not for_keys:
            return self._node("Unsqueeze", x, self._ints(1))
        split = self._node("Reshape", x, self._ints(0, 0, heads, -1))
        return self._node("Transpose", split, perm=[0, 2, 3, 1] if for_keys else [0, 2, 1, 3])

    def attend(self, queries: str, keys: str, values: str, mask: str, gain: float) -> list[str]:
        scores = self._node("com.microsoft.FusedMatMul", queries, keys, alpha=float(gain))
        weights = self._node("Softmax", self._node("Add", scores, mask))
        return [self._join(self._node("MatMul", weights, values), [0, 2, 1, 3]), weights]

    def read_source(self, x: str, lengths: str, *weights_and_cell: str) -> list[str]:
        *weights, cell = weights_and_cell
        from_input, from_state, biases = _stacked(
            [unpack(self._file, name) for name in weights], _CELLS[cell][1]
        )
        outputs = self._nodes(
            3 if cell == "lstm" else 2,
            _CELLS[cell][0],
            self._node("Transpose", x, perm=[1, 0, 2]),
            *map(self._constant, (from_input, from_state, biases)),
            lengths,
            hidden_size=from_state.shape[2],
            direction=_DIRECTIONS[len(from_state)],
            **({"linear_before_reset": 1} if cell == "gru" else {}),
        )
        return self._batch_first(*outputs)

    def read_source_int8(self, x: str, lengths: str, *weights_and_peak: Any) -> list[str]:
        """An LSTM with int8 products.

        ONNX Runtime rounds each product's input on the range that it has in the batch. To make that
        range the same in every batch, two more inputs hold the ends of it, and two more cells
        always grow as fast as a cell can, one each way.
        """
        *weights, peak = weights_and_peak
        arrays = [_with_bounding_cells(unpack(self._file, n), i % 4) for i, n in enumerate(weights)]
        *matrices, biases = _stacked(arrays, _CELLS["lstm"][1])
        rounded, scales = zip(*map(round_rows, matrices), strict=True)
        zeros = self._constant(np.zeros(scales[0].shape, np.int8))
        low, high = self._float(-peak), self._float(peak)
        x = self._node("Clip", self._node("Transpose", x, perm=[1, 0, 2]), low, high)
        for bound in low, high:
            x = self._node("Pad", x, self._ints(0, 0, 0, 0, 0, 1), bound)
        outputs = self._nodes(
            3,
            "com.microsoft.DynamicQuantizeLSTM",
            x,
            *(self._constant(matrix.transpose(0, 2, 1)) for matrix in rounded),
            *(self._constant(biases), lengths, "", "", ""),
            *(name for scale in scales for name in (self._constant(scale), zeros)),
            hidden_size=rounded[1].shape[2],
            direction=_DIRECTIONS[len(biases)],
        )
        real = self._ints(0), self._ints(-2), self._ints(-1)
        return self._batch_first(*(self._node("Slice", part, *real) for part in outputs))

    def _batch_first(self, outputs: str, *state: str) -> list[str]:
        parts = [outputs, *(self._node("Unsqueeze", part, self._ints(0)) for part in state)]
        return [self._join(part, [2, 0, 1, 3]) for part in parts]

    def _join(self, x: str, order: list[int]) -> str:
        """Put four axes in order, then merge the last two."""
        return self._node("Reshape", self._node("Transpose", x, perm=order), self._ints(0, 0, -1))


def _stacked(arrays: list[Floats], order: list[int]) -> tuple[Floats, Floats, Floats]:
    """torch's four weights for each direction, as ONNX's three for all."""
    arrays = [np.concatenate([np.split(a, len(order))[i] for i in order]) for a in arrays]
    from_input, from_state, input_bias, state_bias = (np.stack(arrays[i::4]) for i in range(4))
    return from_input, from_state, np.hstack([input_bias, state_bias])


def _with_bounding_cells(weight: Floats, place: int) -> Floats:
    """One of an LSTM's four weights, with two more inputs and cells that touch no others."""
    gates = np.pad(weight.reshape(4, len(weight) // 4, -1), [(0, 0), (0, 2), (0, 2 * (place < 2))])
    if place < 2:
        return gates.reshape(-1, gates.shape[2])
    gates[:, -2:], gates[2, -1] = _SATURATED, -_SATURATED
    return gates.ravel()
