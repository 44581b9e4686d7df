"""A large, sparse table of weights: small in the file, and quick to look up in memory.

In memory each key has a 64-bit slot. From the low bits up it holds the low 24 bits of the key (the
slot's place tells the rest), the row's largest weight (8), its number of entries (4) and its offset
in `entries` (27). A row with many entries has the number 0, and its offset is a row of `dense`.
"""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import (
    LANES,
    Array,
    copy_less,
    inline,
    inner,
    int16,
    int32,
    int64,
    kernel,
    prefetch,
    uint64,
)
from glotta.models.file import ModelFile

MAX_COLUMNS = (1 << 15) - 1
MAX_POSTINGS = 1 << 26
LINE = 64  # bytes in a cache line; dense rows are a whole number of them
WHOLE = -1
SPARE_PER_ROW = LANES + 1

_AHEAD = 32  # look-ups between asking for a slot and reading it
_OFFSET = 256  # keeps a weight positive, even less a floor
_KEY_MASK = 0xFFFFFF
_PIECE = 1 << 15  # rows
_MOST_SPARSE = 15
_MOST_DENSE_BYTES = 1 << 32
_BUCKET = 8  # slots in a cache line, which are searched at once
_KEYS_PER_BUCKET = 5
_GZIP = 31
_PARTS = {"gaps": "<u4", "sizes": "<u2", "columns": "<u2", "weights": "i1"}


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
        """Arrays for a model file: sorted by key, split into byte planes and gzipped."""
        ordered = self.where(np.argsort(self.keys.astype(np.uint64) << 16 | self.columns))
        keys, sizes = np.unique(ordered.keys, return_counts=True)
        parts = (np.diff(keys, prepend=0), sizes, ordered.columns, ordered.weights)
        arrays = {}
        for (part, dtype), values in zip(_PARTS.items(), parts, strict=True):
            planes = values.astype(dtype)[:, None].view(np.uint8).T
            for number, plane in enumerate(planes):
                packer = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_RLE)
                packed = packer.compress(plane.tobytes()) + packer.flush()
                arrays[f"{name}.{part}.{number}"] = np.frombuffer(packed, np.uint8)
        return arrays

    @classmethod
    def unpack(cls, file: ModelFile, name: str) -> Self:
        pieces = [cls(np.repeat(keys, sizes), *rest) for keys, sizes, *rest in _pieces(file, name)]
        return cls.join(pieces)


class Rows(NamedTuple):
    """The table as kernels read it. An entry is a column above 16 bits of weight + _OFFSET."""

    slots: Array
    entries: Array
    dense: Array


def read_rows(file: ModelFile, name: str, column_count: int) -> Rows:
    """Check a packed table and lay it out for look-up."""
    width = -(-column_count // LINE) * LINE
    key_count = entry_count = height = 0
    part = _Part(file, name, "sizes")
    while len(sizes := part.read(_PIECE)):
        key_count += len(sizes)
        entry_count += int(sizes[sizes <= _MOST_SPARSE].sum())
        height += int((sizes > _MOST_SPARSE).sum())
        if max(key_count, entry_count) > MAX_POSTINGS or height * width > _MOST_DENSE_BYTES:
            raise ModelError(f"its table {name!r} is too large")
    rows = Rows(
        _aligned((key_count // _KEYS_PER_BUCKET + 1) * LINE).view(np.int64),
        np.zeros(entry_count + SPARE_PER_ROW, np.int32),
        _aligned(height * width).reshape(height, width),
    )
    used = (0, 0)
    for keys, sizes, columns, weights in _pieces(file, name):
        if columns.max() >= min(column_count, MAX_COLUMNS):
            raise ModelError(f"its table {name!r} names a column that does not exist")
        used = _fill(rows, keys, sizes, columns, weights, *used)
    return rows


def _aligned(size: int) -> Array:
    block = np.zeros(size + LINE, np.int8)
    return block[-block.ctypes.data % LINE :][:size]


class _Reader(io.RawIOBase):
    """An array as a file. BytesIO would copy it."""

    def __init__(self, array: Array) -> None:
        self._rest = array

    def read(self, size: int = -1) -> bytes:
        size = len(self._rest) if size < 0 else size
        start, self._rest = self._rest[:size], self._rest[size:]
        return start.tobytes()


class _Part:
    """One packed array, inflated a piece at a time so that loading needs little spare memory."""

    def __init__(self, file: ModelFile, table: str, part: str) -> None:
        self._dtype = np.dtype(_PARTS[part])
        names = [f"{table}.{part}.{number}" for number in range(self._dtype.itemsize)]
        self._planes = [
            gzip.GzipFile(fileobj=_Reader(file.array(n, np.uint8, None))) for n in names
        ]

    def read(self, count: int) -> Array:
        try:
            planes = [np.frombuffer(plane.read(count), np.uint8) for plane in self._planes]
        except (EOFError, OSError, zlib.error) as error:
            raise ModelError("a table of its weights cannot be unpacked") from error
        return np.stack(planes, axis=1).view(self._dtype).ravel()


def _pieces(file: ModelFile, name: str) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Runs of rows: their keys and sizes, and their entries' columns and weights."""
    parts = {part: _Part(file, name, part) for part in _PARTS}
    last_key = np.uint32(0)
    while len(sizes := parts["sizes"].read(_PIECE)):
        keys = parts["gaps"].read(len(sizes)).cumsum(dtype=np.uint32) + last_key
        total = int(sizes.sum())
        columns, weights = (
            parts[part].read(min(total, MAX_POSTINGS)) for part in ("columns", "weights")
        )
        if len(keys) != len(sizes) or not total == len(columns) == len(weights) or 0 in sizes:
            raise ModelError(f"the parts of its table {name!r} do not fit together")
        yield keys, sizes, columns, weights
        last_key = keys[-1]


@kernel
def _fill(
    rows: Rows,
    keys: Array,
    sizes: Array,
    columns: Array,
    weights: Array,
    entry_count: int,
    dense_count: int,
) -> tuple[int, int]:
    slots, entries, dense = rows
    start = 0
    for number in range(len(keys)):
        size = int64(sizes[number])
        largest = 0
        for at in range(start, start + size):
            largest = max(largest, weights[at])
            if size > _MOST_SPARSE:
                dense[dense_count, columns[at]] = weights[at]
            else:
                entries[entry_count + at - start] = int64(columns[at]) << 16 | weights[at] + _OFFSET
        start += size
        if size > _MOST_SPARSE:
            dense_count += 1
            place = dense_count << 4  # counted from 1, so that no slot in use is 0
        else:
            place = entry_count << 4 | size
            entry_count += size
        at = _bucket_of(slots, keys[number])
        while slots[at]:
            at = at + 1 if at + 1 < len(slots) else 0
        slots[at] = place << 32 | largest << 24 | keys[number] & _KEY_MASK
    return entry_count, dense_count


@inner
def home(slots: Array, key: Any) -> int:
    """Where the search for a key starts."""
    return int(int64(uint64(key) * uint64(len(slots)) >> uint64(32)))


@inner
def _bucket_of(slots: Array, key: Any) -> int:
    return home(slots, key) & -_BUCKET


@inner
def _match(slots: Array, bucket: int, key: Any) -> int:
    """The key's slot in a bucket, or 0. It takes no branch."""
    match = 0
    for at in range(_BUCKET):
        slot = slots[uint64(bucket + at)]
        match = max(match, slot if (slot ^ key) & _KEY_MASK == 0 else 0)
    return match


@inner
def find_rows(rows: Rows, keys: Array, found: Array) -> None:
    """Write each key's slot, or 0, to `found`."""
    slots = rows.slots
    for number in range(min(_AHEAD, len(keys))):
        prefetch(slots, home(slots, keys[number]))
    for number in range(len(keys)):
        prefetch(slots, home(slots, keys[uint64(min(number + _AHEAD, len(keys) - 1))]))
        key, bucket = keys[number], _bucket_of(slots, keys[number])
        slot = _match(slots, bucket, key)
        while (slot == 0) & (slots[uint64(bucket + _BUCKET - 1)] != 0):
            bucket = bucket + _BUCKET if bucket + _BUCKET < len(slots) else 0
            slot = _match(slots, bucket, key)
        found[number] = slot


@inner
def fetch_rows(rows: Rows, found: Array) -> None:
    """Start to load rows that will soon be read."""
    width = rows.dense.shape[1]
    for number in range(len(found)):
        place, sparse = found[number] >> 36, size_of(found[number])
        prefetch(rows.entries, place if sparse else 0)
        for line in range(4):
            prefetch(rows.dense, (0 if sparse else (place - 1) * width) + line * LINE)


@inner
def weight_of(rows: Rows, slot: int, column: int) -> int:
    """One column's weight in a row, or 0."""
    if slot and not size_of(slot):
        return int(rows.dense[(slot >> 36) - 1, column])
    weight = 0
    for at in range(slot >> 36, (slot >> 36) + size_of(slot)):
        entry = rows.entries[uint64(at)]
        weight = (entry & 0xFFFF) - _OFFSET if entry >> 16 == column else weight
    return weight


@inner
def size_of(slot: int) -> int:
    return slot >> 32 & 0xF


@inner
def largest_of(slot: int) -> int:
    return slot >> 24 & 0xFF


@inner
def add_rows(rows: Rows, found: Array, reach: int, least: int, spare: Array, totals: Array) -> None:
    """Add what each row has above its floor to 16-bit totals.

    A row's floor is `reach` below its largest weight, and at least `least`. WHOLE as the reach adds
    the rows as they are. Rows are first gathered by kind, since their kinds and sizes follow no
    pattern that the processor could predict. `spare` needs SPARE_PER_ROW items for each.
    """
    entries, dense = rows.entries, rows.dense
    gathered, dense_rows = spare[len(found) :], spare[: len(found)]
    entry_count = dense_count = uint64(0)
    for slot in found:
        floor = 0 if reach == WHOLE else max(largest_of(slot) - reach, least)
        start = uint64(slot >> 36 if size_of(slot) else 0)
        copy_less(entries, start, int32(floor), gathered, entry_count)
        entry_count += uint64(size_of(slot))
        dense_rows[dense_count] = (slot >> 36) - 1 << 8 | floor
        dense_count += uint64((slot != 0) & (size_of(slot) == 0))
    lowest = int16(-128 if reach == WHOLE else 0)
    for number in range(entry_count):
        entry = gathered[number]
        totals[uint64(entry >> 16)] += max(int16(entry) - _OFFSET, lowest)
    fours = int64(dense_count) & -4  # rows are added four at a time, which spares stores
    for number in range(0, fours, 4):
        a, b, c, d = (
            dense_rows[number],
            dense_rows[number + 1],
            dense_rows[number + 2],
            dense_rows[number + 3],
        )
        for column in range(dense.shape[1]):
            pair = int16(_above(dense, a, column, lowest) + _above(dense, b, column, lowest))
            other = int16(_above(dense, c, column, lowest) + _above(dense, d, column, lowest))
            totals[column] += int16(pair + other)
    for row in dense_rows[fours : int64(dense_count)]:
        for column in range(dense.shape[1]):
            totals[column] += _above(dense, row, column, lowest)


@inline
def _above(dense: Array, row: Any, column: int, lowest: Any) -> Any:
    """What a weight has above its row's floor, which `row` holds in its low byte."""
    return max(int16(dense[uint64(row >> 8), column] - int16(row & 0xFF)), lowest)
