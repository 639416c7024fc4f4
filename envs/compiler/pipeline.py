"""Numba's compiler, changed to optimise each kernel once, as a whole.

By itself Numba optimises every callee and makes machine code of it, then does both again in each caller.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler, compiler_machinery, config, environment, typed_passes

from gamenight.envs.compiler.borrowing import BorrowingLower, Counts


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A callee, which is only ever linked into kernels."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Numba asks for it to call `set_env`, which has to wait for the kernel's machine code."""
        return self

    def set_env(self, name: str, value: Any) -> None:
        pass


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel, with all its callees."""

    def _optimize_final_module(self) -> None:
        # LLVM may then inline or specialise a callee without keeping a copy for other modules.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = Linkage.internal
        # Encoders write runs of neighbouring floats. Numba's compiler lock keeps the switch from other code.
        usual, config.SLP_VECTORIZE = config.SLP_VECTORIZE, 1
        try:
            super()._optimize_final_module()
        finally:
            config.SLP_VECTORIZE = usual

    def _finalize_specific(self) -> None:
        super()._finalize_specific()
        for variable in self._final_module.global_variables:
            if (value := environment.lookup_environment(variable.name)) is not None:
                self._codegen.set_env(variable.name, value)


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "gamenight_lowering"
    lowering_class = BorrowingLower

    def run_pass(self, state: Any) -> Any:
        context = state.targetctx
        state.targetctx = context.subtarget(nrt=Counts(context, context.enable_nrt))
        library = _Part if state.flags.no_cpython_wrapper else _Whole
        state.library = library(context.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().run_pass(state)


compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(_Lowering)


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, text)
            for step, text in manager.passes
        ]
        manager.finalize()
        return [manager]


class DisjointPipeline(Pipeline):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()
