"""What a pinned tuple is to Numba: a pointer, whose attributes are loads."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from glotta.kernels.pinned import Pinned

_WORD = ir.IntType(64)


class PinnedType(types.Type):
    def __init__(self, kind: type, fields: dict[str, Any]) -> None:
        self.kind, self.fields = kind, fields
        super().__init__(f"{kind.__name__}({', '.join(map(str, fields.values()))})")

    @property
    def key(self) -> Any:
        return self.kind, self.name

    @property
    def mangling_args(self) -> Any:
        return self.kind.__name__, ()


register_model(PinnedType)(models.OpaqueModel)


@typeof_impl.register(Pinned)
def _typeof(pinned: Pinned, _context: Any) -> Any:
    if pinned.numba_type is None:
        fields = {name: numba.typeof(value) for name, value in pinned.fields._asdict().items()}
        pinned.numba_type = PinnedType(type(pinned.fields), fields)
    return pinned.numba_type


@unbox(PinnedType)  # type: ignore[untyped-decorator]
def _unbox(_kind: Any, pinned: Any, unboxer: Any) -> Any:
    """The address itself will do as well, and is quicker."""
    address, api = unboxer.pyapi.number_as_ssize_t(pinned), unboxer.pyapi
    return NativeValue(unboxer.builder.inttoptr(address, api.voidptr), api.c_api_error())


@infer_getattr
class _Fields(AttributeTemplate):
    key = PinnedType

    def generic_resolve(self, kind: PinnedType, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


@lower_getattr_generic(PinnedType)  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, kind: PinnedType, pointer: Any, name: str) -> Any:
    field, first = kind.fields[name], list(kind.fields).index(name) * Pinned.WORDS
    words = builder.bitcast(pointer, _WORD.as_pointer())

    def word(number: int, form: Any = _WORD) -> Any:
        place = builder.gep(words, [_WORD(first + number)], inbounds=True)
        value = builder.load(builder.bitcast(place, form.as_pointer()))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if field == types.boolean:
        return builder.icmp_unsigned("!=", word(0), _WORD(0))
    if not isinstance(field, types.Array):
        return word(0, context.get_value_type(field))
    array = context.make_array(field)(context, builder)
    shape = [word(1 + axis) for axis in range(field.ndim)]
    size = _WORD(context.get_abi_sizeof(context.get_data_type(field.dtype)))
    strides = [*(builder.mul(length, size) for length in shape[1:]), size]
    data = word(0, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()
