"""Asking the processor for a game's memory while the game before it is still being worked on."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gamenight.envs.compiler.jit import intrinsic

_LINE = 64  # bytes
_TO_WRITE, _KEEP_NEAR, _AS_DATA = 1, 3, 1


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held, whole = context.make_array(array)(context, builder, arguments[0]), ir.IntType(32)
        stride = builder.extract_value(held.strides, 0)
        first = cgutils.pointer_add(builder, held.data, builder.mul(arguments[1], stride), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        manner = [whole(value) for value in (_TO_WRITE, _KEEP_NEAR, _AS_DATA)]
        with cgutils.for_range_slice(builder, stride.type(0), stride, stride.type(_LINE)) as (offset, _):
            builder.call(hint, [builder.gep(first, [offset]), *manner])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


# prefetch(array, index) is only a hint, so the index may lie beyond the array.
prefetch = intrinsic(_prefetch, lambda array, index: None)
