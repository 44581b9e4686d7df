"""Running a kernel's source as it stands, with numbers that behave as Numba's do.

NumPy keeps a sum of narrow integers narrow, where Numba widens it. So here an item of an array of
integers is a Python int. Floats stay NumPy's, and may differ from compiled ones in the last digit.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from glotta.kernels import Cast, Intrinsic, Kernel, each, rebound
from glotta.kernels.pinned import Pinned

_get, _set = np.ndarray.__getitem__, np.ndarray.__setitem__


class _Integers(np.ndarray[Any, Any]):
    """A view of an array, whose items widen as they are read and wrap as they are written."""

    def __getitem__(self, index: Any) -> Any:
        found = _get(self, index)
        if type(found) is not _Integers:
            return int(found)
        is_copy = type(index[-1] if type(index) is tuple else index) is np.ndarray
        return np.array(found, np.int64) if is_copy else found

    def __setitem__(self, index: Any, value: Any) -> None:
        _set(self, index, _cast(self.dtype)(value))


def interpreted(kernel: Kernel) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _outward(_source(kernel)(*map(_inward, arguments)))

    return run


@cache
def _source(kernel: Kernel) -> Any:
    builtins = {"min": _extreme(min, np.minimum), "max": _extreme(max, np.maximum)}
    return rebound(kernel.function, _meaning, builtins)


def _meaning(value: Any) -> Any:
    if isinstance(value, Kernel):
        return _source(value)
    if isinstance(value, Intrinsic):
        return value.function
    if isinstance(value, Cast):
        return _cast(np.dtype(value.name))
    if value is each:
        return lru_cache(64)(lambda count: [np.arange(count)])
    return _numpy() if value is np else _inward(value)


@cache
def _numpy() -> SimpleNamespace:
    def widening(make: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments: _inward(make(*arguments))

    makers = "arange", "empty", "empty_like", "full", "ones", "zeros", "zeros_like"
    return SimpleNamespace(**vars(np) | {name: widening(getattr(np, name)) for name in makers})


@cache
def _cast(kind: np.dtype[Any]) -> Callable[[Any], Any]:
    if kind.kind == "f":
        return kind.type
    least, mask = int(np.iinfo(kind).min), (1 << 8 * kind.itemsize) - 1

    def wrap(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.asarray(value).astype(kind).astype(np.int64)
        return (int(value) - least & mask) + least

    return wrap


def _extreme(of_numbers: Any, of_arrays: Any) -> Callable[..., Any]:
    def extreme(first: Any, second: Any, *rest: Any) -> Any:
        are_arrays = type(first) is np.ndarray or type(second) is np.ndarray
        found = (of_arrays if are_arrays else of_numbers)(first, second)
        return extreme(found, *rest) if rest else found

    return extreme


def _inward(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Integers) if value.dtype.kind in "iu" else value
    if isinstance(value, Pinned):
        return _inward(value.fields)
    return int(value) if isinstance(value, np.integer) else _through_tuple(_inward, value)


def _outward(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, np.ndarray) else _through_tuple(_outward, value)


def _through_tuple(convert: Callable[[Any], Any], value: Any) -> Any:
    return tuple.__new__(type(value), map(convert, value)) if isinstance(value, tuple) else value
