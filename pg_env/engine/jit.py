"""How kernels are compiled and cached. With intrinsics.py, this holds every use of Numba's internals."""

import hashlib
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, types
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.registry import CPUDispatcher
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy has no static types for a record's fields.
State = Any
Rules = Any
Array = np.ndarray[Any, Any]

_KERNEL_MARK = re.compile(rb"^@(kernel|inlined|entry|intrinsic)", re.MULTILINE)
_LAYERS = ("components", "engine", "encoding", "agents", "envs", "training", "bench")
# Without the runtime there is no reference counting, and a kernel that allocates does not compile.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True}
_INNER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    # A call passes an array as seven arguments, which costs more than most such kernels do.
    return _inner(function, inline=Array in function.__annotations__.values())


def inlined(function: Function) -> Function:
    """A kernel on the path of every decision. Inlining them all would triple the time to compile."""
    return _inner(function, inline=True)


def _inner(function: Function, inline: bool) -> Function:
    if config.DISABLE_JIT:
        return function
    options = _INNER_OPTIONS | {"nopython": True, "forceinline": inline}
    return cast(Function, _Kernel(function, targetoptions=options))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    if config.DISABLE_JIT:
        return cast(Function, np.errstate(over="ignore")(function))
    dispatcher = _Kernel(function, targetoptions=_OPTIONS | {"nopython": True})
    with suppress(RuntimeError):  # nowhere to write: compile in every process
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def by_family(classic: Function, outpost: Function) -> Function:
    """One kernel from two: the type of the state, its first argument, chooses at compile time."""

    def either(s: State, *args: Any) -> Any:
        return (outpost if "workers" in s.dtype.names else classic)(s, *args)

    @overload(either, jit_options=_INNER_OPTIONS | {"forceinline": True}, strict=False)
    def choose(s: Any, *args: Any) -> Any:
        return cast(Any, outpost if "workers" in s.fields else classic).py_func

    return cast(Function, either)


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Each integer width, and each constant, would otherwise compile its own copy of the callee.
        widened = [
            types.int64 if isinstance(arg, types.Integer) and arg != types.uint64 else types.unliteral(arg)
            for arg in args
        ]
        return super().get_call_template(widened, kws)

    def compile(self, sig: Any) -> Any:
        if isinstance(self._cache, NullCache):  # reached only when no entry was found on disk
            _announce()
        # Numba names a record by a number that each process assigns anew, so the classic and the
        # Outpost copy of a kernel, cached by two processes, could otherwise share one symbol.
        self.py_func.__qualname__ = f"{self.py_func.__name__}_{zlib.crc32(str(sig).encode()):x}"
        try:
            return super().compile(sig)
        finally:
            self.py_func.__qualname__ = self.py_func.__name__


class _Cache(FunctionCache):
    """Numba's cache, keyed on the callees' sources too, and safe for processes that compile at once."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        key = super()._index_key(sig, codegen)
        variant = zlib.crc32(f"{sig}{codegen.magic_tuple()}{config.BOUNDSCHECK}".encode())
        layer = self._py_func.__module__.split(".")[1]
        name = f"{self._impl.filename_base}-{variant:x}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, _sources_digest(layer))
        return key

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged cache file is only a miss
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


@cache
def _announce() -> None:
    print("pg_env: compiling the rules; later runs start from the cache.", file=sys.stderr)


@cache
def _sources_digest(layer: str) -> str:
    """A digest of every source that a kernel of this layer can reach."""
    digest = hashlib.sha256()
    for folder in _LAYERS[: _LAYERS.index(layer) + 1]:
        for path in sorted((Path(__file__).parents[1] / folder).rglob("*.py")):
            source = path.read_bytes()
            if _KERNEL_MARK.search(source) or path.stem in ("limits", "state", "jit"):
                digest.update(source)
    return digest.hexdigest()
