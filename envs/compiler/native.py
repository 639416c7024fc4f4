"""What Numba lacks for sharing work between threads: atomic counters, pointers, and calls to kernels."""

import ctypes
from typing import Any

from numba import extending, typeof, types
from numba.core import cgutils

from gamenight.envs.compiler import plain
from gamenight.envs.compiler.jit import IS_PLAIN, intrinsic

_ORDER = "seq_cst"


def _cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _load(typing: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_cell(context, builder, signature, arguments), _ORDER, 8)

    return types.int64(counters, types.int64), generate


def _add(typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", _cell(context, builder, signature, arguments), arguments[2], _ORDER)

    return types.int64(counters, types.int64, types.int64), generate


def _replace(typing: Any, counters: Any, index: Any, old: Any, new: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _cell(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(cell, *arguments[2:], _ORDER), 1)

    return types.boolean(counters, types.int64, types.int64, types.int64), generate


# Each takes a flat array of int64 and an index. `add` returns the count before, and `replace` whether it did.
# They are for compiled code alone: plain Python shares no work between threads.
load, add, replace = map(extending.intrinsic, (_load, _add, _replace))


def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.voidptr_t)

    return types.voidptr(types.int64), generate


# pointer(address) is for `numba.carray`.
pointer = intrinsic(_pointer, ctypes.c_void_p)


def address_of(kernel: Any, *arguments: Any) -> Any:
    """Where this process holds the machine code of a kernel for such arguments. It must return nothing."""
    if IS_PLAIN:
        return kernel
    kinds = tuple(typeof(argument) for argument in arguments)
    kernel.compile(kinds)
    code = kernel.overloads[kinds]
    return int(code.library.get_pointer_to_function(code.fndesc.llvm_func_name))


def _call(typing: Any, address: Any, first: Any, rest: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        calls, kinds = context.call_conv, (first, *rest)
        function = builder.inttoptr(given[0], calls.get_function_type(types.none, kinds).as_pointer())
        values = [given[1], *cgutils.unpack_tuple(builder, given[2])]
        status, _ = calls.call_function(builder, function, types.none, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            calls.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, first, rest), generate


# call(address, first argument, a tuple of the rest), whose types must be those given to `address_of`.
# A call by name would compile the callee into each caller, and so a game's rules again for every encoder.
call = intrinsic(_call, lambda body, first, rest: body(first, *plain.widen(rest)))
