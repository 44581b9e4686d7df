"""Writes an ONNX model in memory. The numbers are the field numbers of onnx.proto.

Inference would otherwise need the `onnx` package for this alone.
"""

import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Attribute = int | float | str | list[int]

ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_IR_VERSION = 8
_OPERATOR_SETS = {"": 18, "com.microsoft": 1}


class OnnxWriter:
    """Collects a graph's parts. Methods return the names of the values that they define."""

    def __init__(self) -> None:
        self._parts = [_field(2, "glotta")]

    def input(self, name: str, dtype: DTypeLike) -> None:
        self._parts.append(_field(11, _typed(name, dtype)))

    def output(self, name: str) -> None:
        self._parts.append(_field(12, _typed(name, np.float32)))

    def constant(self, array: NDArray[Any] | np.generic) -> str:
        name = f"_{len(self._parts)}"
        dims = b"".join(_field(1, size) for size in array.shape)
        kind = _field(2, ELEMENT_TYPES[array.dtype.name])
        self._parts.append(_field(5, dims + kind + _field(8, name) + _field(9, array.tobytes())))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Attribute) -> str:
        return self.nodes(1, operator, *inputs, **attributes)[0]

    def nodes(self, count: int, operator: str, *inputs: str, **attributes: Attribute) -> list[str]:
        """Add an operator with `count` outputs."""
        domain, _, kind = operator.rpartition(".")
        outputs = [f"_{len(self._parts)}_{index}" for index in range(count)]
        fields = [_field(1, name) for name in inputs] + [_field(2, name) for name in outputs]
        fields += [_field(4, kind), _field(7, domain)]
        fields += [_field(5, _attribute(name, value)) for name, value in attributes.items()]
        self._parts.append(_field(1, b"".join(fields)))
        return outputs

    def model(self) -> bytes:
        sets = [_field(8, _field(1, name) + _field(2, n)) for name, n in _OPERATOR_SETS.items()]
        return b"".join([_field(1, _IR_VERSION), *sets, _field(7, b"".join(self._parts))])


def _typed(name: str, dtype: DTypeLike) -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, ELEMENT_TYPES[np.dtype(dtype).name])))


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + b"".join(_field(8, item) for item in value) + _field(20, 7)
    if isinstance(value, float):
        return _field(1, name) + _varint(2 << 3 | 5) + struct.pack("<f", value) + _field(20, 1)
    number, kind = (3, 2) if isinstance(value, int) else (4, 3)
    return _field(1, name) + _field(number, value) + _field(20, kind)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
