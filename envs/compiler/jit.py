"""The decorators behind all compiled code."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba.extending
from numba.core.registry import CPUDispatcher

from gamenight.envs.compiler import plain
from gamenight.envs.compiler.kernel_cache import KernelCache
from gamenight.envs.compiler.pipeline import DisjointPipeline, Pipeline
from gamenight.envs.support.interrupts import ctrl_c_deferred, deliver_ctrl_c

F = TypeVar("F", bound=Callable[..., Any])

IS_PLAIN = bool(numba.config.DISABLE_JIT)

_CALLEE = {"nopython": True, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_KERNEL = {"nopython": True, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


_compiling: set[object] = set()


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        _compiling.add(call := object())
        try:
            with ctrl_c_deferred():
                return super().compile(signature)
        finally:
            _compiling.remove(call)


def is_compiling() -> bool:
    """Whether any thread is compiling a kernel, or loading one from the cache."""
    return bool(_compiling)


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        deliver_ctrl_c()
        return super().compile(signature)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile a copy for every integer width and every literal that a caller passes.
        template, signature, args, kws = super().get_call_template(
            [_widen(kind) for kind in args], {name: _widen(kind) for name, kind in kws.items()}
        )
        # It would also weigh the copies made for other records, and warn of any that begins like this one.
        template.cases = [case for case in template.cases if case.args == tuple(args)] or template.cases
        return template, signature, args, kws


class _Disjoint(_Callee):
    """Apart, so that a kernel's fingerprint can tell."""


def _widen(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind != numba.uint64 else kind


def compiled(function: F) -> F:
    """A function for compiled code to call. Its integer arguments arrive as int64.

    Called from Python it runs uncompiled, where a record's small integers keep their width and can overflow.
    """
    if IS_PLAIN:
        return cast(F, plain.Callee(function))
    return cast(F, _Callee(function, targetoptions=dict(_CALLEE), pipeline_class=Pipeline))


def disjoint(function: F) -> F:
    """As `compiled`, with a promise that no two arguments overlap, so values can stay in registers."""
    if IS_PLAIN:
        return cast(F, plain.Callee(function))
    return cast(F, _Disjoint(function, targetoptions=dict(_CALLEE), pipeline_class=DisjointPipeline))


def kernel(function: F) -> F:
    """A compiled function for Python to call. It releases the GIL, and is cached on disk."""
    if IS_PLAIN:
        return cast(F, plain.Kernel(function))
    dispatcher = _Kernel(function, targetoptions=dict(_KERNEL), pipeline_class=Pipeline)
    dispatcher._cache = KernelCache(cast(FunctionType, function))
    return cast(F, dispatcher)


def unchecked(compiled_kernel: F, *like: object) -> F:
    """A kernel's machine code for arguments of just those types, which it no longer checks.

    Working out the types takes several times as long as a move.
    """
    if IS_PLAIN:
        return compiled_kernel
    return cast(F, cast(CPUDispatcher, compiled_kernel).compile(tuple(map(numba.typeof, like))))


def intrinsic(generate: Callable[..., Any], in_python: Callable[..., Any]) -> Any:
    """Hand-made machine code, and what does its job under `NUMBA_DISABLE_JIT=1`."""
    return in_python if IS_PLAIN else numba.extending.intrinsic(generate)
