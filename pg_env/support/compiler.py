"""Numba's compiler, spared the work that kernels do not need."""

from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.compiler import Compiler, CompileResult, Flags, compile_result
from numba.core.compiler_machinery import PassManager
from numba.core.environment import Environment

from pg_env.support.linking import Optimized, Unassembled, WholeProgram
from pg_env.support.lowering import Lowering, UnsignedIndexes

# Numba's other passes are for what no kernel has: inner functions, `with`, `raise` and array arithmetic.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    UnsignedIndexes,
    typed_passes.IRLegalization,
    Lowering,
    typed_passes.NoPythonBackend,
)


class _QuietPasses(PassManager):
    """Numba's own manager announces each pass, and for that writes out every field of the arguments."""

    def _runPass(self, index: int, one: Any, state: Any) -> None:
        one.analysis = self._analysis
        one.run_pass(state)


class _Flags(Flags):
    """The flags are part of a key for every operator. Numba's own work out all their defaults each time."""

    def __hash__(self) -> int:
        return len(self._values)

    def __eq__(self, other: Any) -> bool:
        return self._values == other._values


class EntryCompiler(Compiler):
    """The compiler of kernels that Python calls."""

    library_type: type = WholeProgram

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        library = self.library_type(target_context.codegen())
        super().__init__(typing_context, target_context, library, *rest)
        self.state.flags = _Flags(self.state.flags)

    def define_pipelines(self) -> list[Any]:
        """Return the passes that a kernel needs."""
        passes = _QuietPasses("nopython")
        for one in _PASSES:
            passes.add_pass(one)
        passes.finalize()
        return [passes]

    @staticmethod
    def reduce(result: Any) -> Any:
        """Return what the cache keeps of a compiled kernel."""
        return result._reduce()

    @staticmethod
    def rebuild(target_context: Any, kept: Any) -> Any:
        """Return the compiled kernel that the cache has kept."""
        return CompileResult._rebuild(target_context, *kept)


class InnerCompiler(EntryCompiler):
    """The compiler of kernels that only other kernels call."""

    library_type = Unassembled

    @staticmethod
    def reduce(result: Any) -> Any:
        result.fndesc.typemap = None
        result.fndesc.calltypes = None
        return result.library.bitcodes, result.fndesc, result.signature

    @staticmethod
    def rebuild(target_context: Any, kept: Any) -> Any:
        bitcodes, description, signature = kept
        library = Unassembled.of(target_context.codegen(), bitcodes)
        environment = Environment.from_fndesc(description)
        return compile_result(
            typing_context=target_context.typing_context,
            target_context=target_context,
            entry_point=target_context.get_executable(library, description, environment),
            library=library,
            signature=signature,
            objectmode=False,
            fndesc=description,
            environment=environment,
        )


class UnaliasedCompiler(InnerCompiler):
    """The compiler of inner kernels whose arguments share no memory."""

    library_type = Optimized

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags.noalias = True
