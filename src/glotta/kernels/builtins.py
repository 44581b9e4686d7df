"""Python's built-in functions of numbers, as single instructions.

Numba compiles a function of its own for each of these and each mix of types, at 25 ms apiece.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic


def _extreme(comparison: str) -> Callable[..., Any]:
    def lowering(typing: Any, *values: Any) -> Any:
        kind = typing.unify_types(*map(types.unliteral, values))
        if not isinstance(kind, types.Boolean | types.Integer | types.Float):
            return None

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if isinstance(kind, types.Float):
                compare = builder.fcmp_ordered
            else:
                signed = kind in types.signed_domain
                compare = builder.icmp_signed if signed else builder.icmp_unsigned
            items = cgutils.unpack_tuple(builder, arguments[0])
            return reduce(
                lambda kept, new: builder.select(compare(comparison, new, kept), new, kept),
                (
                    context.cast(builder, value, own, kind)
                    for value, own in zip(items, values, strict=True)
                ),
            )

        return kind(types.StarArgTuple.from_types(values)), generate

    return lowering


def _int(_typing: Any, value: Any) -> Any:
    own = types.unliteral(value)
    kind = own if isinstance(own, types.Integer) else types.int64
    return kind(own), lambda context, builder, _, given: context.cast(builder, given[0], own, kind)


def _ord(_typing: Any, letter: Any) -> Any:
    if not isinstance(letter, types.StringLiteral):
        return None
    code = ord(letter.literal_value)
    return types.int64(letter), lambda context, *_: context.get_constant(types.int64, code)


BUILTINS = {
    "int": intrinsic(_int),
    "max": intrinsic(_extreme(">")),
    "min": intrinsic(_extreme("<")),
    "ord": intrinsic(prefer_literal=True)(_ord),
}
