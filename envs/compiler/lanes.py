"""Sixteen float32 that compiled code holds in vector registers, which Numba has no type for.

Its own vectoriser keeps no block of sums in registers, which is what makes a matrix product quick.
A matrix here is contiguous, and nothing checks its bounds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from gamenight.envs.compiler.jit import intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType("Lanes")


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    held = context.make_array(kind)(context, builder, matrix)
    index = builder.add(builder.mul(row, builder.extract_value(held.shape, 1)), column)
    return builder.bitcast(builder.gep(held.data, [index]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, returns: Any, arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **flags)


def _load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *arguments), align=4)

    return _LANES(matrix, types.int64, types.int64), generate


def _store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, matrix, *arguments[:3]), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, types.int64, _LANES), generate


def _filled(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float32), generate


def _plus(typing: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, arguments: builder.fadd(*arguments)


def _times_plus(typing: Any, first: Any, second: Any, added: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, arguments)

    return _LANES(_LANES, _LANES, _LANES), generate


def _where_positive(typing: Any, test: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(
            builder.fcmp_ordered("<=", arguments[0], _VECTOR(None)), _VECTOR(None), arguments[1]
        )

    return _LANES(_LANES, _LANES), generate


def _total(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, start = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(-0.0)
        return _call(builder, name, ir.FloatType(), [start, *arguments], fastmath=("reassoc",))

    return types.float32(_LANES), generate


def _nonzero(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_unordered("!=", arguments[0], _VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_LANES), generate


def _store_in_python(matrix: Any, row: int, column: int, lanes: Any) -> None:
    matrix[row, column : column + LANES] = lanes


load = intrinsic(_load, lambda matrix, row, column: matrix[row, column : column + LANES].copy())
store = intrinsic(_store, _store_in_python)
filled = intrinsic(_filled, lambda value: np.full(LANES, value, np.float32))
plus = intrinsic(_plus, lambda first, second: first + second)
times_plus = intrinsic(_times_plus, lambda first, second, added: first * second + added)
# where_positive(test, lanes) is 0 where the test is at most 0. Like torch's ReLU, it keeps NaN.
where_positive = intrinsic(_where_positive, lambda test, lanes: np.where(test <= 0, np.float32(0), lanes))
total = intrinsic(_total, lambda lanes: float(np.sum(lanes)))
nonzero = intrinsic(_nonzero, lambda lanes: sum(1 << int(lane) for lane in np.flatnonzero(lanes)))  # as bits
