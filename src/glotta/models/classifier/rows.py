"""A large, sparse table of weights, laid out for quick look-up.

Each key has a 64-bit slot. From the low bits up it holds the low 24 bits of the key (the slot's
place tells the rest), the row's largest weight (8), its number of entries (4) and its offset in
`entries` (27). A row with many entries has the number 0, and its offset is a row of `dense`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from glotta.kernels import (
    Array,
    each,
    inline,
    inner,
    int16,
    int32,
    int64,
    intrinsic,
    lean_kernel,
    uint64,
)
from glotta.kernels.operations import LANES, WORDS, copy_less, first_alike, prefetch

LINE = 64  # bytes in a cache line; dense rows are a whole number of them
WHOLE = -1
MOST_SPARSE = 15
SPARE_PER_ROW = LANES + 1

_AHEAD = 32  # look-ups between asking for a slot and reading it
_OFFSET = 256  # keeps a weight positive, even less a floor
_KEY_MASK = 0xFFFFFF
_BUCKET = WORDS  # slots in a cache line, which are searched at once


class Rows(NamedTuple):
    """The table as kernels read it. An entry is a column above 16 bits of weight + _OFFSET."""

    slots: Array
    entries: Array
    dense: Array


class FillingRows(NamedTuple):
    """Rows that hold only the keys that `unpack` has been given."""

    slots: Array
    entries: Array
    dense: Array
    unpack: Callable[[list[int]], None]


@lean_kernel
def fill(
    rows: Rows,
    keys: Array,
    sizes: Array,
    columns: Array,
    weights: Array,
    entry_count: int,
    dense_count: int,
) -> tuple[int, int]:
    """Add rows to a table that has so many entries and dense rows. Gives the new numbers."""
    slots, entries, dense = rows.slots, rows.entries, rows.dense
    start = 0
    for number in range(len(keys)):
        size = int64(sizes[number])
        largest = 0
        for at in range(start, start + size):
            largest = max(largest, weights[at])
        if size > MOST_SPARSE:
            for at in each(size):
                dense[dense_count, columns[start + at]] = weights[start + at]
            dense_count += 1
            place = dense_count << 4  # counted from 1, so that no slot in use is 0
        else:
            for at in range(start, start + size):
                entries[entry_count + at - start] = int64(columns[at]) << 16 | weights[at] + _OFFSET
            place = entry_count << 4 | size
            entry_count += size
        start += size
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


def _nothing(_typing: Any, rows: Any, keys: Any) -> Any:
    from numba.core import types

    return types.void(rows, keys), lambda *_: None


@intrinsic(_nothing)
def _unpack(rows: Any, keys: Array) -> None:
    """Only uncompiled kernels are given a table that fills as it is read."""
    if isinstance(rows, FillingRows):
        rows.unpack(keys.tolist())


@inner
def fetch_slots(rows: Rows, keys: Array) -> None:
    """Start to load the first slots that `find_rows` will read. It asks for the rest itself."""
    for number in range(min(_AHEAD, len(keys))):
        prefetch(rows.slots, home(rows.slots, keys[number]))


@inner
def find_rows(rows: Rows, keys: Array, found: Array) -> None:
    """Write each key's slot, or 0, to `found`."""
    slots = rows.slots
    _unpack(rows, keys)
    for number in range(len(keys)):
        if number + _AHEAD < len(keys):
            prefetch(slots, home(slots, keys[uint64(number + _AHEAD)]))
        key, bucket = keys[number], _bucket_of(slots, keys[number])
        while True:
            at = first_alike(slots, bucket, key, _KEY_MASK)
            slot = slots[uint64(bucket + (at & _BUCKET - 1))] & -int64(at < _BUCKET)
            if (slot != 0) | (slots[uint64(bucket + _BUCKET - 1)] == 0):
                break
            bucket = bucket + _BUCKET if bucket + _BUCKET < len(slots) else 0
        found[number] = slot


@inner
def fetch_rows(rows: Rows, found: Array) -> None:
    """Start to load rows that will soon be read."""
    width = rows.dense.shape[1]
    for number in range(len(found)):
        place, sparse = found[number] >> 36, size_of(found[number])
        prefetch(rows.entries, place if sparse else 0)
        prefetch(rows.entries, place + LANES - 1 if sparse else 0)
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
        for column in each(dense.shape[1]):
            pair = int16(_above(dense, a, column, lowest) + _above(dense, b, column, lowest))
            other = int16(_above(dense, c, column, lowest) + _above(dense, d, column, lowest))
            totals[column] += int16(pair + other)
    for row in dense_rows[fours : int64(dense_count)]:
        for column in each(dense.shape[1]):
            totals[column] += _above(dense, row, column, lowest)


@inline
def _above(dense: Array, row: Any, column: int, lowest: Any) -> Any:
    """What a weight has above its row's floor, which `row` holds in its low byte."""
    return max(int16(dense[uint64(row >> 8), column] - int16(row & 0xFF)), lowest)
