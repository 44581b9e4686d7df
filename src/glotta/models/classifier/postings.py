"""A sparse table of weights as a model file holds it: sorted by key, in gzipped byte planes.

The streams start afresh at each block of rows, and `blocks` says where. So a small job inflates
only the blocks of the keys that it asks for.
"""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, uncompiled
from glotta.kernels.pinned import pin
from glotta.models.classifier.rows import LINE, MOST_SPARSE, SPARE_PER_ROW, FillingRows, Rows, fill
from glotta.models.file import ModelFile

MAX_COLUMNS = (1 << 15) - 1
MAX_POSTINGS = 1 << 26

_PIECE = 1 << 15  # rows that are inflated at a time
_BLOCK = 1 << 11  # rows
_MOST_DENSE_BYTES = 1 << 32
_KEYS_PER_BUCKET = 4
_LEAST_KEYS = 1 << 15  # in a filling table, so that a slot's place tells the high bits of its key
_GZIP, _RAW = 31, -15
_PARTS = {"gaps": "<u4", "sizes": "<u2", "columns": "<u2", "weights": "i1"}
_PLANES = [(part, n) for part, dtype in _PARTS.items() for n in range(np.dtype(dtype).itemsize)]

_Piece = tuple[Array, Array, Array, Array]  # rows' keys and sizes; their columns and weights


class Postings(NamedTuple):
    """The table as a list: key i adds weights[i] to columns[i]."""

    keys: Array
    columns: Array
    weights: Array

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: Array) -> Self:
        return type(self)(*(array[chosen] for array in self))

    def pack(self, name: str) -> dict[str, Array]:
        """Arrays for a model file."""
        ordered = self.where(np.argsort(self.keys.astype(np.uint64) << 16 | self.columns))
        keys, sizes = np.unique(ordered.keys, return_counts=True)
        rows = np.append(np.arange(0, len(keys), _BLOCK), len(keys))
        entries = np.append(0, sizes.cumsum())[rows]
        values = np.diff(keys, prepend=0), sizes, ordered.columns, ordered.weights
        arrays, blocks = {}, [np.append(0, keys)[rows]]
        for part, items, cuts in zip(_PARTS, values, (rows, rows, entries, entries), strict=True):
            for number, plane in enumerate(items.astype(_PARTS[part])[:, None].view(np.uint8).T):
                arrays[f"{name}.{part}.{number}"], offsets = _deflate(plane, cuts)
                blocks.append(offsets)
        return arrays | {f"{name}.blocks": np.stack(blocks, axis=1).astype(np.uint32)}

    @classmethod
    def unpack(cls, file: ModelFile, name: str) -> Self:
        pieces = PackedTable(file, name, MAX_COLUMNS).pieces()
        return cls.join([cls(np.repeat(keys, sizes), *rest) for keys, sizes, *rest in pieces])


def _deflate(plane: Array, cuts: Array) -> tuple[Array, Array]:
    """A gzip stream that can also be entered at each cut, and where those are in it."""
    packer = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_RLE)
    runs = [
        packer.compress(plane[start:end].tobytes()) + packer.flush(zlib.Z_FULL_FLUSH)
        for start, end in pairwise([0, *cuts.tolist()])
    ]
    stream = np.frombuffer(b"".join(runs) + packer.flush(), np.uint8)
    return stream, np.cumsum([len(run) for run in runs])


class PackedTable:
    """Checks a table as it unpacks it."""

    def __init__(self, file: ModelFile, name: str, column_count: int) -> None:
        self._name, self._column_count = name, column_count
        self.width = -(-column_count // LINE) * LINE
        self._planes = {
            (part, n): file.array(f"{name}.{part}.{n}", np.uint8, None) for part, n in _PLANES
        }
        # For each block, and for the end: the last key before it, then its place in each plane.
        self.has_blocks = f"{name}.blocks" in file.arrays
        if self.has_blocks:
            self._blocks = file.array(f"{name}.blocks", np.uint32, None, 1 + len(_PLANES))

    def whole(self) -> Rows:
        """All the rows, laid out for look-up."""
        key_count = entry_count = height = 0
        read_sizes = self._reader("sizes", self._stream)
        while len(sizes := read_sizes(_PIECE)):
            key_count += len(sizes)
            entry_count += int(sizes[sizes <= MOST_SPARSE].sum())
            height += int((sizes > MOST_SPARSE).sum())
            too_many = max(key_count, entry_count) > MAX_POSTINGS
            if too_many or height * self.width > _MOST_DENSE_BYTES:
                raise ModelError(f"its table {self._name!r} is too large")
        rows, used = pin(self._empty(key_count, entry_count, height)), (0, 0)
        for piece in self.pieces():
            used = fill(rows, *piece, *used)
        return rows

    def filling(self, most_keys: int) -> Any:
        """Rows for an uncompiled kernel, which will ask for no more keys than this."""
        rows = self._empty(max(most_keys, _LEAST_KEYS), most_keys * MOST_SPARSE, most_keys)
        met: set[int] = set()
        used = (0, 0)

        def unpack(keys: list[int]) -> None:
            nonlocal used
            for key in set(keys) - met:
                met.add(key)
                if row := self._row(key):
                    used = uncompiled(fill)(rows, *row, *used)

        return FillingRows(*rows, unpack)

    def pieces(self) -> Iterator[_Piece]:
        """The whole table, a little at a time, so that loading needs little spare memory."""
        return self._pieces(self._stream, np.uint32(0))

    def _row(self, key: int) -> _Piece | None:
        block = max(int(self._blocks[:, 0].searchsorted(np.uint32(key))) - 1, 0)
        if block + 1 >= len(self._blocks):
            return None
        spans = dict(zip(_PLANES, self._blocks[block : block + 2, 1:].T.tolist(), strict=True))

        def stream(plane: tuple[str, int]) -> io.BytesIO:
            packed = self._planes[plane][slice(*spans[plane])]
            return io.BytesIO(zlib.decompressobj(_RAW).decompress(packed.data, MAX_POSTINGS))

        for keys, sizes, columns, weights in self._pieces(stream, self._blocks[block, 0]):
            for at in np.flatnonzero(keys == key).tolist():
                own = slice(start := int(sizes[:at].sum()), start + int(sizes[at]))
                return keys[at : at + 1], sizes[at : at + 1], columns[own], weights[own]
        return None

    def _pieces(self, stream: Callable[..., Any], last_key: np.uint32) -> Iterator[_Piece]:
        read = {part: self._reader(part, stream) for part in _PARTS}
        while len(sizes := read["sizes"](_PIECE)):
            keys = read["gaps"](len(sizes)).cumsum(dtype=np.uint32) + last_key
            total = int(sizes.sum())
            columns, weights = (
                read[part](min(total, MAX_POSTINGS)) for part in ("columns", "weights")
            )
            if len(keys) != len(sizes) or not total == len(columns) == len(weights) or 0 in sizes:
                raise ModelError(f"the parts of its table {self._name!r} do not fit together")
            if columns.max() >= min(self._column_count, MAX_COLUMNS):
                raise ModelError(f"its table {self._name!r} names a column that does not exist")
            yield keys, sizes, columns, weights
            last_key = keys[-1]

    def _stream(self, plane: tuple[str, int]) -> gzip.GzipFile:
        return gzip.GzipFile(fileobj=_ArrayFile(self._planes[plane]))

    def _reader(self, part: str, stream: Callable[..., Any]) -> Callable[[int], Array]:
        """A function that gives so many more of a part's items."""
        streams: list[Any] = []

        def read(count: int) -> Array:
            try:
                streams[:] = streams or [stream(plane) for plane in _PLANES if plane[0] == part]
                planes = [np.frombuffer(each.read(count), np.uint8) for each in streams]
                return np.stack(planes, axis=1).view(_PARTS[part]).ravel()
            except (EOFError, OSError, ValueError, zlib.error) as error:
                raise ModelError("a table of its weights cannot be unpacked") from error

        return read

    def _empty(self, key_count: int, entry_count: int, height: int) -> Rows:
        return Rows(
            _aligned((key_count // _KEYS_PER_BUCKET + 1) * LINE).view(np.int64),
            np.zeros(entry_count + SPARE_PER_ROW, np.int32),
            _aligned(height * self.width).reshape(height, self.width),
        )


def _aligned(size: int) -> Array:
    block = np.zeros(size + LINE, np.int8)
    return block[-block.ctypes.data % LINE :][:size]


class _ArrayFile(io.RawIOBase):
    """An array as a file. BytesIO would copy it."""

    def __init__(self, array: Array) -> None:
        self._rest = array

    def read(self, size: int = -1) -> bytes:
        size = len(self._rest) if size < 0 else size
        start, self._rest = self._rest[:size], self._rest[size:]
        return start.tobytes()
