"""Operations that Numba cannot spell in Python.

They are portable LLVM, which falls back on narrower instructions where it must.
"""

from typing import Any

from glotta.kernels import Array, intrinsic

LANES = 16


def _address(context: Any, builder: Any, signature: Any, arguments: Any, at: int, kind: Any) -> Any:
    """A pointer into the array that is argument `at`, at the index that is the next argument."""
    data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
    return builder.bitcast(builder.gep(data, [arguments[at + 1]]), kind.as_pointer())


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils, types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, 0, ir.IntType(8))
        i32 = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, i32(0), i32(3), i32(1)])

    return types.void(array, index), generate


@intrinsic(_prefetch)
def prefetch(array: Array, index: Any) -> None:
    """Start to load an item of the flattened array into the cache.

    Without it, identifying sentences runs at 0.77 of the rate (Zen 3).
    """


def _copy_less(_typing: Any, source: Any, start: Any, amount: Any, target: Any, place: Any) -> Any:
    from llvmlite import ir
    from numba.core import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(32), LANES)
        origin, goal = (_address(context, builder, signature, arguments, n, vector) for n in (0, 3))
        first = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        amounts = builder.shuffle_vector(first, first, vector(None))
        builder.store(builder.sub(builder.load(origin, align=4), amounts), goal, align=4)

    return types.void(source, start, types.int32, target, place), generate


@intrinsic(_copy_less)
def copy_less(source: Array, start: Any, amount: Any, target: Array, place: Any) -> None:
    """One vector operation, for arrays of int32.

    With a loop in its place, identifying sentences runs at 0.91 of the rate (Zen 3).
    """
    target[place : place + LANES] = source[start : start + LANES] - amount
