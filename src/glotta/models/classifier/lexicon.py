"""A hash table from the keys of features to their numbers."""

import numpy as np

from glotta.kernels import Array, inner, int64, kernel, lazy_kernel, uint64
from glotta.kernels.operations import prefetch
from glotta.models.classifier.rows import home

UNKNOWN = -1

_AHEAD = 16  # look-ups between asking for a slot and reading it
_WINDOW = 4


def index(keys: Array) -> Array:
    """A slot holds a key above its first place plus 1, or else 0."""
    slots, entries = np.zeros(3 * len(keys) + _WINDOW, np.int64), _entries(keys)
    # Homes rise with the keys, so each entry lies at its home or just after the entry before it.
    order = np.arange(len(entries))
    homes = ((entries >> 31).astype(np.uint64) * np.uint64(len(slots)) >> 32).astype(np.int64)
    places = np.maximum.accumulate(homes - order) + order
    fitting = places.searchsorted(len(slots))
    slots[places[:fitting]] = entries[:fitting]
    if wrapped := len(entries) - fitting:
        slots[np.flatnonzero(slots == 0)[:wrapped]] = entries[fitting:]
    return slots


def places_in(keys: Array, wanted: Array) -> Array:
    """What `numbers_of(index(keys), wanted)` gives, with no kernel to wait for."""
    entries = np.append(_entries(keys), 0)
    found: Array = entries[entries[:-1].searchsorted(wanted.astype(np.int64) << 31)]
    return np.where(found >> 31 == wanted, (found & 0x7FFFFFFF) - 1, UNKNOWN)


def _entries(keys: Array) -> Array:
    entries = np.sort(keys.astype(np.int64) << 31 | np.arange(1, len(keys) + 1))
    return np.compress(np.diff(entries >> 31, prepend=-1) != 0, entries)


@lazy_kernel(lambda _slots, keys: 2e-5 * len(keys))
def numbers_of(slots: Array, keys: Array) -> Array:
    """The number of each key, or UNKNOWN."""
    numbers = np.empty(len(keys), np.int32)
    find_all(slots, keys, numbers)
    return numbers


@kernel
def distinct(keys: Array) -> tuple[Array, Array]:
    """Number keys as they are met. Gives each key's number, and where each number is first."""
    slots = np.zeros(len(keys) * 5 // 4 + 1, np.int64)
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    count = 0
    for at in range(len(keys)):
        prefetch(slots, home(slots, keys[min(at + _AHEAD, len(keys) - 1)]))
        place = _place(slots, keys[at])
        if not slots[place]:
            firsts[count] = at
            count += 1
            slots[place] = int64(keys[at]) << 31 | count
        numbers[at] = (slots[place] & 0x7FFFFFFF) - 1
    return numbers, firsts[:count]


@inner
def find_all(slots: Array, keys: Array, numbers: Array) -> None:
    for at in range(min(_AHEAD, len(keys))):
        prefetch(slots, home(slots, keys[at]))
    for at in range(len(keys)):
        prefetch(slots, home(slots, keys[uint64(min(at + _AHEAD, len(keys) - 1))]))
        # A few slots at once and with no branch, since whether a key is known cannot be predicted.
        key, found = keys[at], 0
        start = uint64(min(home(slots, key), len(slots) - _WINDOW))
        for place in range(_WINDOW):
            slot = slots[start + uint64(place)]
            found |= slot & -int64(slot >> 31 == key)
        crowded = (slots[uint64(home(slots, key))] != 0) & (slots[start + uint64(_WINDOW - 1)] != 0)
        if crowded & (found == 0):
            found = slots[_place(slots, key)]
        numbers[at] = (found & 0x7FFFFFFF) - 1


@inner
def _place(slots: Array, key: int) -> int:
    """The slot that holds a key, or else the empty one that would."""
    at = home(slots, key)
    while slots[uint64(at)] != 0 and slots[uint64(at)] >> 31 != key:
        at = at + 1 if at + 1 < len(slots) else 0
    return uint64(at)  # type: ignore[no-any-return]


def frozen(array: Array) -> Array:
    """A read-only view, so that loaded and newly trained models share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
