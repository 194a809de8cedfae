"""How kernels are compiled. This, the modules that it imports and the intrinsics use Numba's internals."""

import gc
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, types
from numba.core.registry import CPUDispatcher
from numba.extending import overload, register_jitable

from pg_env.support.cache import Cache
from pg_env.support.compiler import EntryCompiler, InnerCompiler, UnaliasedCompiler
from pg_env.support.lowering import many
from pg_env.support.notice import announce_compiling
from pg_env.support.structs import Array

Function = TypeVar("Function", bound=Callable[..., Any])


# Without the runtime there is no reference counting, and a kernel that allocates does not compile.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True}
_INNER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True}
_OVERLOAD_OPTIONS = _INNER_OPTIONS | {"forceinline": True, "pipeline_class": InnerCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    # A call passes an array as seven arguments, which costs more than most such kernels do.
    return _inner(function, inline=Array in function.__annotations__.values())


def inlined(function: Function) -> Function:
    """Compile a kernel into its callers. Inlining every kernel would triple the time to compile."""
    return _inner(function, inline=True)


def unaliased(function: Function) -> Function:
    """Inline a kernel, and promise that what it writes through one argument it reads through no other."""
    return _inner(function, inline=True, compiler=UnaliasedCompiler)


def scaling(function: Function) -> Function:
    """Compile a kernel that, with all that it calls, may divide by multiplying with the reciprocal."""
    return _inner(function, inline=False, fastmath={"arcp"})


def anywhere(function: Function) -> Function:
    """Let kernels call a small function that stays plain Python for everyone else."""
    register_jitable(**_OVERLOAD_OPTIONS)(function)
    return function


anywhere(many)


def _inner(function: Function, inline: bool, compiler: type = InnerCompiler, **options: Any) -> Function:
    if config.DISABLE_JIT:
        return function
    options |= _INNER_OPTIONS | {"forceinline": inline}
    return cast(Function, _Kernel(function, options, compiler))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, on first use."""
    if config.DISABLE_JIT:
        return cast(Function, np.errstate(over="ignore")(function))
    return cast(Function, _Kernel(function, _OPTIONS, EntryCompiler))


def by_dtype(choose: Callable[[Collection[str]], Any]) -> Any:
    """Make a kernel that becomes, at compile time, the one that suits the fields of its first argument."""

    def chosen(struct: Any, *args: Any) -> Any:
        return choose(struct.dtype.names)(struct, *args)

    @overload(chosen, jit_options=_OVERLOAD_OPTIONS, strict=False)
    def implementation(struct: Any, *args: Any) -> Any:
        return choose(struct.fields).py_func

    return chosen


class _Kernel(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], options: dict[str, Any], compiler: type) -> None:
        super().__init__(function, targetoptions=options | {"nopython": True}, pipeline_class=compiler)
        self.compiler = compiler
        self._cache = Cache(self)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        announce_compiling()  # Only a caller that is being compiled asks for this.
        # Each integer width, and each constant, would otherwise compile its own copy of the callee.
        widened = [
            types.int64 if isinstance(arg, types.Integer) and arg != types.uint64 else types.unliteral(arg)
            for arg in args
        ]
        return super().get_call_template(widened, kws)

    def compile(self, sig: Any) -> Any:
        if not gc.isenabled():
            return super().compile(sig)
        gc.disable()  # Searching the compiler's many objects for garbage takes an eighth of the time.
        try:
            return super().compile(sig)
        finally:
            gc.enable()
