"""Named tuples that kernels take by address.

A tuple of arrays costs Numba seven words for each array, in every call and in the code that it
compiles for every call. A pinned one costs one word in all.
"""

import mmap
import struct
from typing import Any, cast

import numpy as np

from glotta.kernels import Array


class Pinned:
    """A named tuple of contiguous arrays, numbers and other pinned tuples, laid out in memory.

    Each field has `WORDS` words: a number, or an address and then any shape.
    """

    WORDS = 3

    def __init__(self, fields: Any) -> None:
        self.fields = fields
        self.numba_type: Any = None  # once it is known
        self._address = 0
        vars(self).update(fields._asdict())

    def __index__(self) -> int:
        """The address. The fields are laid out on first use, since uncompiled kernels need none."""
        if not self._address:
            block = np.array([_words(value) for value in self.fields], np.uint64)
            self._address = vars(self).setdefault("_block", block).ctypes.data
        return self._address


def pin[T: tuple[Any, ...]](fields: T) -> T:
    """The same fields, which can then be reached only by name."""
    return cast(T, Pinned(fields))


def untouched(size: int, dtype: type) -> Array:
    """Zeros that take memory only where they are written, unlike NumPy's huge pages."""
    zeros = mmap.mmap(-1, size * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(zeros, dtype)


def _words(value: Any) -> list[int]:
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous and value.ndim < Pinned.WORDS
        words = [value.ctypes.data, *value.shape]
    elif isinstance(value, Pinned):
        words = [value.__index__()]
    else:
        words = [*struct.unpack("Q", struct.pack("d" if isinstance(value, float) else "q", value))]
    return words + [0] * (Pinned.WORDS - len(words))
