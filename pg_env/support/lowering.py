"""The passes that turn a typed kernel into LLVM's code.

An index that is worked out at run time never counts from the end: a negative one is out of bounds.
"""

from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import get_definition, guard
from numba.core.itanium_mangler import mangle
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from pg_env.support.fingerprints import fingerprint
from pg_env.support.structs import constant_arguments

OUR_SYMBOLS = "_ZN6pg_env"
_VECTORIZED = (["llvm.loop.unroll.disable"],)
_AS_WRITTEN = (["llvm.loop.unroll.runtime.disable"], ["llvm.loop.isvectorized", cgutils.int32_t(1)])


@register_pass(mutates_CFG=False, analysis_only=False)
class UnsignedIndexes(FunctionPass):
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
        self.library.symbol = description.mangled_name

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
class Lowering(NativeLowering):
    _name = "pg_env_lowering"
    lowering_class = _Lower
