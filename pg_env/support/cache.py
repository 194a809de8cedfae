"""The machine code of kernels on disk, which loads only for the very code that it was made from."""

import hashlib
import os
import pickle
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from pg_env.support.files import replacing

_NOTICE_VARIABLE = "PG_ENV_COMPILING_NOTICE"
# Everything that shapes machine code and is not reached from a kernel.
_COMPILER = [numba.__version__, llvmlite.__version__, np.__version__, sys.version]
_COMPILER += [
    hashlib.sha256(Path(__file__).with_name(name).read_bytes()).hexdigest()
    for name in ("jit.py", "compiler.py")
]


class Cache(FunctionCache):
    """Numba's cache, with one file for each signature and a key that covers the callees."""

    def _index_key(self, sig: Any, codegen: Any) -> str:
        function = self._py_func
        target = f"{sig}{codegen.magic_tuple()}{numba.config.BOUNDSCHECK}{sys.implementation.cache_tag}"
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        variant = zlib.crc32(f"{target}{fingerprint(captured)}".encode())
        name = f"{function.__module__}.{function.__name__}-{variant:x}.nbc"
        self._cache_file = _SealedFile(Path(self._cache_path, name))
        return f"{_COMPILER}{target}{fingerprint(function)}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _SealedFile:
    """A file that starts with a digest of its key and its contents, so a stale or damaged one is a miss."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, key: str) -> Any:
        stored = self.path.read_bytes()
        seal, contents = stored[:32], stored[32:]
        return pickle.loads(contents) if seal == _seal(key, contents) else None

    def save(self, key: str, data: Any) -> None:
        contents = dumps(data)
        with replacing(self.path) as file:
            file.write(_seal(key, contents) + contents)


def _seal(key: str, contents: bytes) -> bytes:
    return hashlib.sha256(key.encode() + contents).digest()


def fingerprint(value: object) -> str:
    """Return a digest of a kernel, and of every kernel and constant that it reaches.

    It is taken from the objects that Numba compiles and not from their files, which may have been
    replaced since they were imported.
    """
    return hashlib.sha256("\0".join(_describe(value, {})).encode()).hexdigest()


def _describe(value: Any, seen: dict[FunctionType, int]) -> Iterator[str]:
    if isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, tuple | list):
        yield f"{len(value)} {getattr(value, '_fields', ())}"
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, frozenset):
        yield str(sorted(map(repr, value)))
    elif isinstance(value, np.ndarray | np.generic):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()}{value.co_names}{value.co_varnames[: value.co_argcount]}"
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, FunctionType):
        yield from _describe_function(value, seen)
    elif isinstance(wrapped := getattr(value, "__wrapped__", None), FunctionType):
        yield str(getattr(value, "targetoptions", ""))
        yield from _describe_function(wrapped, seen)
    else:
        yield repr(value)


def _describe_function(function: FunctionType, seen: dict[FunctionType, int]) -> Iterator[str]:
    yield f"{function.__module__}.{function.__name__} {seen.get(function)}"
    if function in seen or _is_compilers(function.__module__):
        return
    seen[function] = len(seen)
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    names = _names_in(function.__code__)
    reached = [*captured, *(function.__globals__[name] for name in names if name in function.__globals__)]
    modules = set()
    for item in reached:  # The list grows as it is read, for `package.module.kernel`.
        if isinstance(item, ModuleType) and item not in modules and not _is_compilers(item.__name__):
            modules.add(item)
            reached += [vars(item)[name] for name in names if name in vars(item)]
    # A docstring is a constant of the code, but rewording it need not cost a compilation.
    constants = tuple(None if item is function.__doc__ else item for item in function.__code__.co_consts)
    yield from _describe(
        [function.__code__.replace(co_consts=constants), function.__defaults__, reached], seen
    )


def _is_compilers(module: str) -> bool:
    return module.partition(".")[0] in {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}


def _names_in(code: CodeType) -> list[str]:
    inner = (name for const in code.co_consts if isinstance(const, CodeType) for name in _names_in(const))
    return [*code.co_names, *inner]


@cache
def announce_compiling() -> None:
    """Tell the user why nothing seems to happen, unless another process of this command has."""
    if notice := os.environ.get(_NOTICE_VARIABLE):
        try:
            Path(notice).touch(exist_ok=False)
        except OSError:
            return
    print("pg_env: compiling the rules; later runs start from the cache.", file=sys.stderr)


@contextmanager
def one_compiling_notice() -> Iterator[None]:
    """Let this process, and those that it starts meanwhile, say "compiling" once between them."""
    if _NOTICE_VARIABLE in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="pg_env-") as folder:
        notice = Path(folder, "compiling")
        if announce_compiling.cache_info().currsize:
            notice.touch()
        os.environ[_NOTICE_VARIABLE] = str(notice)
        try:
            yield
        finally:
            del os.environ[_NOTICE_VARIABLE]
