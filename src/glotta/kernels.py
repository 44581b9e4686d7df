"""How the kernels are compiled, and two operations that Numba cannot spell in Python.

The operations are portable LLVM, which falls back on narrower instructions where it must.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
Array = NDArray[Any]
LANES = 16

# Casts for kernels. Numba widens every sum to 64 bits unless told otherwise.
_types: Any = numba.types
int16, int32, int64, float32 = _types.int16, _types.int32, _types.int64, _types.float32
uint32, uint64 = _types.uint32, _types.uint64

# Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


if hasattr(os, "register_at_fork"):  # or a child would wait for a compiler that it does not have
    _done = global_compiler_lock.release
    os.register_at_fork(
        before=global_compiler_lock.acquire, after_in_parent=_done, after_in_child=_done
    )


_caching: Any = caching


class _CacheFile(_caching.IndexDataCacheFile):  # type: ignore[misc]
    """Numba's cache, in which whatever is damaged, stale or cannot be written is only a miss."""

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling can raise anything
            origin, data = super().load(key)
            return data if origin == (self._source_stamp, key) else None
        return None

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # the index is written first, and may then name an old kernel
            super().save(key, ((self._source_stamp, key), data))

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


@cache
def _stamp(path: Path) -> str:
    """A hash of a module and all that it imports from glotta. Numba's covers the module alone."""
    source = path.read_text("utf-8") if path.exists() else ""
    imported = re.findall(r"^from (glotta[\w.]+) import", source, re.MULTILINE)
    paths = (Path(__file__).parents[1] / f"{name.replace('.', '/')}.py" for name in imported)
    return hashlib.sha256("".join([source, *map(_stamp, paths)]).encode()).hexdigest()


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package nor the user's cache folder can be written
        compiled.enable_caching()
        own = compiled._cache
        stamp = own._impl.locator.get_source_stamp(), _stamp(Path(function.__code__.co_filename))
        own._cache_file = _CacheFile(own.cache_path, own._impl.filename_base, stamp)
    return cast(F, compiled)


def inner(function: F, inlined: bool = False) -> F:
    """Compile a function that only kernels call. It may not allocate.

    It counts no references: threads that share a model would contend for the counters.
    """
    options: dict[str, Any] = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True}
    return cast(F, numba.njit(**options, forceinline=inlined)(function))


def inline(function: F) -> F:
    """As `inner`, but compiled into each caller. A call copies seven words for every array."""
    return inner(function, inlined=True)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, at: int, kind: Any) -> Any:
    """A pointer into the array that is argument `at`, at the index that is the next argument."""
    data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
    return builder.bitcast(builder.gep(data, [arguments[at + 1]]), kind.as_pointer())


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, 0, ir.IntType(8))
        i32 = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, i32(0), i32(3), i32(1)])

    return numba.types.void(array, index), generate


# In a kernel, `prefetch(array, i)` starts to load item i of the flattened array into the cache.
# Without it, identifying sentences runs at 0.77 of the rate (Zen 3).
prefetch = cast(Callable[[Array, Any], None], intrinsic(_prefetch))


def _copy_less(_typing: Any, source: Any, start: Any, amount: Any, target: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(32), LANES)
        origin, goal = (_address(context, builder, signature, arguments, n, vector) for n in (0, 3))
        first = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        amounts = builder.shuffle_vector(first, first, vector(None))
        builder.store(builder.sub(builder.load(origin, align=4), amounts), goal, align=4)

    return numba.types.void(source, start, numba.int32, target, place), generate


# In a kernel, `copy_less(source, i, amount, target, j)` is, for two arrays of int32,
# `target[j : j + LANES] = source[i : i + LANES] - amount` as one vector operation.
# With that loop in its place, identifying sentences runs at 0.91 of the rate (Zen 3).
copy_less = cast(Callable[[Array, Any, Any, Array, Any], None], intrinsic(_copy_less))
