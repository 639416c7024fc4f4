"""Small sets held as the bits of an integer."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from gamenight.envs.core.jit import compiled


@compiled
def has(bits: int, member: int) -> bool:
    return bits >> member & 1 == 1


def _population_count(context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


_ctpop = intrinsic(_population_count)


@compiled
def size(bits: int) -> int:
    """How many members. For compiled code only; Python has `int.bit_count`."""
    return int(_ctpop(bits))
