"""Small sets held as the bits of an integer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from gamenight.envs.compiler.jit import compiled, intrinsic
from gamenight.envs.support.arrays import Flags, Ints

WORD = 64  # bits


@compiled
def has(bits: int, member: int) -> bool:
    """Whether a set of bits holds that member."""
    return bits >> member & 1 == 1


def _population_count(context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


_ctpop = intrinsic(_population_count, lambda bits: (int(bits) % 2**WORD).bit_count())


@compiled
def size(bits: int) -> int:
    """How many members a set of bits has. For compiled code only; Python has `int.bit_count`."""
    return int(_ctpop(bits))


@compiled
def lowest(bits: int) -> int:
    """The least member of a set that is not empty. For compiled code only."""
    return size(~bits & bits - 1)


@compiled
def nth(bits: int, rank: int) -> int:
    """The member with `rank` others below it. For compiled code only."""
    member = 0
    for width in (32, 16, 8, 4, 2, 1):
        lower = size(bits >> member & (1 << width) - 1)
        beyond = (lower - 1 - rank) >> 63  # all ones or none: a branch on a random number is mispredicted
        member, rank = member + (width & beyond), rank - (lower & beyond)
    return member


def as_words(flags: Flags) -> Ints:
    """The last axis as sets of bits, 64 to an int64: tables for a `Rules.legal_word`."""
    padded = np.pad(flags, [(0, 0)] * (flags.ndim - 1) + [(0, -flags.shape[-1] % WORD)])
    return np.packbits(padded, -1, bitorder="little").view("<i8")


def _spread_bits(typing: Any, bits: Any, flags: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), WORD)
        data = context.make_array(flags)(context, builder, arguments[1]).data
        run = builder.zext(builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), WORD)), vector)
        builder.store(run, builder.gep(builder.bitcast(data, vector.as_pointer()), [arguments[2]]), align=1)
        return context.get_dummy_value()

    return types.none(types.int64, flags, types.int64), generate


def _spread_in_python(bits: int, flags: Ints, word: int) -> None:
    flags[WORD * word : WORD * (word + 1)] = [bits >> place & 1 for place in range(WORD)]


# as_flags(bits, flags, word) is the reverse of `as_bits`.
as_flags = intrinsic(_spread_bits, _spread_in_python)


def _compare_bytes(typing: Any, flags: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), WORD)
        data = context.make_array(flags)(context, builder, arguments[0]).data
        run = builder.load(builder.gep(builder.bitcast(data, vector.as_pointer()), [arguments[1]]), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", run, vector(None)), ir.IntType(WORD))

    return types.int64(flags, types.int64), generate


_movemask = intrinsic(
    _compare_bytes, lambda flags, word: np.packbits(flags, bitorder="little").view("<i8")[word]
)


@compiled
def as_bits(flags: Ints, word: int) -> int:
    """Which are not 0, in that run of `WORD` contiguous bytes. For compiled code only."""
    return int(_movemask(flags, word))
