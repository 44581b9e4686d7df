"""A dot product of small integers for kernels, in portable LLVM."""

from typing import Any

import numpy as np

from glotta.kernels import Array, intrinsic

BLOCK = 32


def _dot(_typing: Any, first: Any, second: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils, types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        i32, half = ir.IntType(32), BLOCK // 2
        sums = ir.VectorType(i32, half)
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        total, count = cgutils.alloca_once_value(builder, sums(None)), arrays[0].nitems

        def block(array: Any, bits: int, index: Any) -> Any:
            blocks = builder.bitcast(
                array.data, ir.VectorType(ir.IntType(bits), BLOCK).as_pointer()
            )
            items = builder.load(builder.gep(blocks, [index]), align=1)
            return builder.sext(items, ir.VectorType(i32, BLOCK))

        with cgutils.for_range(builder, builder.udiv(count, count.type(BLOCK))) as loop:
            products = builder.mul(
                block(arrays[0], 16, loop.index), block(arrays[1], 8, loop.index)
            )
            even, odd = (
                builder.shuffle_vector(products, products, sums([*range(start, BLOCK, 2)]))
                for start in (0, 1)
            )
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        name, shape = f"llvm.vector.reduce.add.v{half}i32", ir.FunctionType(i32, [sums])
        add_up = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(add_up, [builder.load(total)])

    return types.int32(first, second), generate


@intrinsic(_dot)
def dot(first: Array, second: Array) -> int:
    """For contiguous int16 and int8 whose length is a multiple of BLOCK.

    A plain loop gets half of each register, and its logits take 1.5 times as long (Zen 3).
    """
    return int(np.asarray(first, np.int32) @ np.asarray(second))
