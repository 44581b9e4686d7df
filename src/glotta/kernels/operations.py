"""Operations that Numba cannot spell in Python.

They are portable LLVM, which falls back on narrower instructions where it must.
"""

from typing import Any

from glotta.kernels import Array, intrinsic

LANES = 16  # items of int32 in a cache line,
WORDS = 8  # and of int64
RUN = 32


def _address(context: Any, builder: Any, signature: Any, arguments: Any, at: int, kind: Any) -> Any:
    """A pointer into the array that is argument `at`, at the index that is the next argument."""
    data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
    return builder.bitcast(builder.gep(data, [arguments[at + 1]]), kind.as_pointer())


def _spread(builder: Any, vector: Any, value: Any) -> Any:
    """A vector with the value in every lane."""
    from llvmlite import ir

    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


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
        amounts = _spread(builder, vector, arguments[2])
        builder.store(builder.sub(builder.load(origin, align=4), amounts), goal, align=4)

    return types.void(source, start, types.int32, target, place), generate


@intrinsic(_copy_less)
def copy_less(source: Array, start: Any, amount: Any, target: Array, place: Any) -> None:
    """One vector operation, for arrays of int32.

    With a loop in its place, identifying sentences runs at 0.91 of the rate (Zen 3).
    """
    target[place : place + LANES] = source[start : start + LANES] - amount


def _first_alike(_typing: Any, array: Any, start: Any, value: Any, mask: Any) -> Any:
    from llvmlite import ir
    from numba.core import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(64), WORDS)
        items = builder.load(_address(context, builder, signature, arguments, 0, vector), align=8)
        values, masks = (_spread(builder, vector, argument) for argument in arguments[2:])
        differences = builder.and_(builder.xor(items, values), masks)
        alike = builder.bitcast(
            builder.icmp_signed("==", differences, vector(None)), ir.IntType(WORDS)
        )
        return builder.zext(builder.cttz(alike, ir.IntType(1)(0)), ir.IntType(64))

    return types.int64(array, start, types.int64, types.int64), generate


@intrinsic(_first_alike)
def first_alike(array: Array, start: Any, value: Any, mask: Any) -> int:
    """Which of WORDS items of int64 is the first to equal `value` under a mask; or else WORDS."""
    return [*((array[start : start + WORDS] ^ value) & mask).tolist(), 0].index(0)


def _skip_below(_typing: Any, values: Any, start: Any, stop: Any, bar: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils, types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first, end, least = arguments
        vector, flags = ir.VectorType(ir.FloatType(), RUN), ir.IntType(RUN)
        last, step = builder.sub(end, end.type(RUN - 1)), end.type(RUN)
        place = cgutils.alloca_once_value(builder, first)
        with cgutils.for_range_slice(builder, first, last, step) as (at, _):
            items = builder.load(
                _address(context, builder, signature, (array, at), 0, vector), align=4
            )
            hits = builder.fcmp_ordered(">=", items, _spread(builder, vector, least))
            found = builder.icmp_unsigned("!=", builder.bitcast(hits, flags), flags(0))
            done = builder.append_basic_block()
            with builder.if_then(found, likely=False):
                builder.branch(done)
            builder.store(builder.add(at, step), place)
        builder.branch(done)
        builder.position_at_end(done)
        return builder.load(place)

    if (values.dtype, values.layout) != (types.float32, "C"):
        return None
    return types.int64(values, types.int64, types.int64, types.float32), generate


@intrinsic(_skip_below)
def skip_below(values: Array, start: int, stop: int, bar: Any) -> int:
    """The place after the whole runs of RUN contiguous float32 that are all below a bar."""
    reaching = values[start:stop] >= bar
    first = int(reaching.argmax()) if reaching.any() else len(reaching)
    return start + first // RUN * RUN
