"""Compiled kernels on disk, each of which loads only for the very code that it was made from."""

import hashlib
import pickle
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.serialize import dumps
from numba.core.targetconfig import ConfigStack
from numba.misc.appdirs import user_cache_dir

from pg_env.support.fingerprints import fingerprint

_PACKAGE = Path(__file__).parents[1]
# Everything that shapes machine code and is not reached from a kernel.
_COMPILER = [numba.__version__, llvmlite.__version__, np.__version__, sys.version]
_COMPILER += [
    hashlib.sha256(Path(__file__).with_name(name).read_bytes()).hexdigest()
    for name in ("jit.py", "compiler.py", "lowering.py", "linking.py")
]


class Cache(NullCache):
    """One kernel's files, one for each signature. A file starts with a digest of its key and its contents,
    so a stale, damaged or half-written one is a miss."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        name, key = self._name_and_key(sig, target_context)
        for folder in cache_folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                seal, contents = stored[:32], stored[32:]
                if seal == _seal(key, contents):
                    return self.kernel.compiler.rebuild(target_context, pickle.loads(contents))
        return None

    def save_overload(self, sig: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # They are addresses in this process.
            return
        name, key = self._name_and_key(sig, result.target_context)
        contents = dumps(self.kernel.compiler.reduce(result))
        with suppress(OSError):
            (cache_folders()[-1] / name).write_bytes(_seal(key, contents) + contents)

    def _name_and_key(self, sig: Any, target_context: Any) -> tuple[str, str]:
        function = self.kernel.py_func
        processor = target_context.codegen().magic_tuple()
        settings = [processor, numba.config.BOUNDSCHECK, sys.implementation.cache_tag, _callers_fastmath()]
        target = f"{[argument.name for argument in sig]}{settings}"
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        variant = zlib.crc32(f"{target}{fingerprint(captured)}".encode())
        name = f"{function.__module__}.{function.__name__}-{variant:x}.nbc"
        return name, f"{_COMPILER}{target}{fingerprint(self.kernel)}"


def _callers_fastmath() -> list[str]:
    """Return the liberties with floats that a kernel inherits from the one that is being compiled."""
    caller = ConfigStack.top_or_none()
    return sorted(caller.fastmath.flags) if caller and caller.fastmath else []


def _seal(key: str, contents: bytes) -> bytes:
    return hashlib.sha256(key.encode() + contents).digest()


@cache
def cache_folders() -> list[Path]:
    """Return where kernels are read from. New ones go into the last of these folders.

    The first is in NUMBA_CACHE_DIR, or else in the package. If it is read-only, the user's cache follows.
    """
    installation = f"pg_env-{zlib.crc32(bytes(_PACKAGE)):x}"
    first = _PACKAGE / "__pycache__" / "kernels"
    if numba.config.CACHE_DIR:
        first = Path(numba.config.CACHE_DIR, installation)
    if is_writable(first):
        return [first]
    second = Path(user_cache_dir("numba", appauthor=False), installation)
    return [first, second] if is_writable(second) else [first]


def is_writable(folder: Path) -> bool:
    """Make a folder if it is missing, and tell whether files can be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
