"""Numba's compiler, spared the work that kernels do not need.

An index that is worked out at run time never counts from the end: a negative one is out of bounds.

Numba optimizes every function together with all that it calls, and makes machine code of it, so a kernel
is compiled once for each of its callers' callers. Here an inner kernel stays unoptimized text for
LLVM, and only the kernel that Python calls is optimized and assembled.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite.binding import parse_bitcode
from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult, compile_result
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.environment import Environment
from numba.core.ir_utils import get_definition, guard
from numba.core.itanium_mangler import mangle
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering, NoPythonSupportedFeatureValidation

from pg_env.support.fingerprints import fingerprint
from pg_env.support.structs import constant_arguments

_OUR_SYMBOLS = "_ZN6pg_env"
_VECTORIZED = (["llvm.loop.unroll.disable"],)
_AS_WRITTEN = (["llvm.loop.unroll.runtime.disable"], ["llvm.loop.isvectorized", cgutils.int32_t(1)])


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexes(FunctionPass):
    """Spares each access to an array the test for a negative index."""

    _name = "pg_env_unsigned_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            indexing = isinstance(node, ir.SetItem) or (isinstance(node, ir.Expr) and node.op == "getitem")
            if indexing and isinstance(call.args[0], types.Array):
                array, index, *value = call.args
                del state.calltypes[node]
                state.calltypes[node] = call.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


def many(count: int) -> int:
    """Return the count. A loop over `range(many(count))` is vectorized, and not unrolled."""
    return count


class _Lower(Lower):
    """Leaves a loop as it is written, unless it counts to a constant, a `len` or a `many`.

    Most others run over a few seats or fuels. LLVM would unroll and vectorize them for thousands.
    """

    def init(self) -> None:
        super().init()
        # Numba's own symbols hold numbers that each process assigns anew, so that different kernels,
        # stored by two processes, could share one.
        description = self.fndesc
        arguments = [argument.name for argument in description.argtypes]
        digest = fingerprint([self.func_ir.func_id.func, arguments, description.abi_tags])
        name = f"{description.qualname.rpartition('.')[2]}_{digest[:24]}"
        description.mangled_name = mangle(f"pg_env.{name}", [])
        description.env_name = mangle(f".NumbaEnv.pg_env.{name}", [])

    def lower_function_body(self) -> Any:
        constants = {f"arg.{name}" for name in constant_arguments(self.func_ir.func_id.func)}
        for argument in self.function.args:
            if argument.name in constants:
                argument.add_attribute("noalias")
        self._hints: dict[int, Any] = {}
        for loop in compute_cfg_from_blocks(self.blocks).loops().values():
            hints = [self.module.add_metadata(hint) for hint in self._hints_for(loop)]
            node = self.module.add_metadata([f"{self.function.name} {loop.header}", *hints])
            node.operands = (node, *hints)  # LLVM knows a loop's node by its naming itself.
            ends = (self.blocks[label].terminator for label in loop.body)
            self._hints |= {id(end): node for end in ends if loop.header in end.get_targets()}
        return super().lower_function_body()

    def lower_inst(self, inst: Any) -> None:
        super().lower_inst(inst)
        if id(inst) in self._hints:
            self.builder.block.terminator.set_metadata("llvm.loop", self._hints[id(inst)])

    def _hints_for(self, loop: Any) -> Any:
        for block in (self.blocks[label] for label in loop.body):
            for step in block.find_exprs("iternext") if {*block.terminator.get_targets()} - loop.body else ():
                counted = self._origin(self._origin(step.value).value)
                bounds = counted.args if self._callee(counted) is range else ()
                if many in map(self._callee, map(self._origin, bounds)):
                    return _VECTORIZED
                return () if all(map(self._is_fixed, bounds)) else _AS_WRITTEN
        return _AS_WRITTEN

    def _is_fixed(self, variable: Any) -> bool:
        value = self._origin(variable)
        if isinstance(value, ir.Expr) and value.op in ("binop", "getattr"):
            return all(map(self._is_fixed, value.list_vars()))
        return isinstance(value, ir.Const | ir.Global | ir.FreeVar) or self._callee(value) is len

    def _origin(self, variable: Any) -> Any:
        return guard(get_definition, self.func_ir, variable)

    def _callee(self, value: Any) -> Any:
        return self._origin(value.func).value if isinstance(value, ir.Expr) and value.op == "call" else None


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "pg_env_lowering"
    lowering_class = _Lower


class _Unassembled(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba's own helpers have symbols that mean something else in another process.
        for function in self._final_module.functions:
            if not function.is_declaration and not function.name.startswith(_OUR_SYMBOLS):
                function.linkage = "internal"
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba hands each finished function a pointer to its Python objects, which no kernel uses.
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _Optimized(_Unassembled):
    # What is promised of a kernel's arguments reaches its callees only if they are inlined first.
    _optimize_final_module = JITCodeLibrary._optimize_final_module


class _WholeProgram(JITCodeLibrary):
    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()

    def _optimize_final_module(self) -> None:
        # LLVM may drop the unused arguments and statuses of a function that nothing outside can call.
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()


class EntryCompiler(Compiler):
    """The compiler of kernels that Python calls."""

    library_type: type = _WholeProgram

    def __init__(self, typing_context: Any, target_context: Any, library: Any, *rest: Any) -> None:
        library = self.library_type(target_context.codegen(), "kernel")
        super().__init__(typing_context, target_context, library, *rest)

    def define_pipelines(self) -> list[Any]:
        """Return Numba's passes, with ours before the lowering."""
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_UnsignedIndexes, NoPythonSupportedFeatureValidation)
        passes.passes = [(_Lowering if one is NativeLowering else one, name) for one, name in passes.passes]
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

    library_type = _Unassembled

    @staticmethod
    def reduce(result: Any) -> Any:
        result.fndesc.typemap = None
        result.fndesc.calltypes = None
        return result.library._final_module.as_bitcode(), result.fndesc, result.signature

    @staticmethod
    def rebuild(target_context: Any, kept: Any) -> Any:
        bitcode, description, signature = kept
        library = _Unassembled(target_context.codegen(), "kernel")
        library._final_module = parse_bitcode(bitcode)
        library._finalized = True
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

    library_type = _Optimized

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags.noalias = True
