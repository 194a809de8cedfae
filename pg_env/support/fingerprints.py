"""Digests of kernels, which change whenever their machine code could.

They are taken from the objects that Numba compiles and not from their files, which may have been replaced
since they were imported.
"""

import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pg_env.support.structs import constant_arguments


def fingerprint(value: object) -> str:
    """Return a digest of a kernel, and of every kernel and constant that it reaches."""
    digest, functions = _summary(value)
    parts = [digest]
    numbers: dict[FunctionType, int] = {}
    for function in functions:  # The list grows as it is read.
        if function not in numbers:
            numbers[function] = len(numbers)
            digest, callees = _summary_of_function(function)
            parts.append(digest)
            functions += callees
        parts.append(str(numbers[function]))
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _summary(value: object) -> tuple[str, list[FunctionType]]:
    """Return a digest of all but the insides of the functions in a value, and those functions."""
    functions: list[FunctionType] = []
    text = "\0".join(_describe(value, functions))
    return hashlib.sha256(text.encode()).hexdigest(), functions


@cache
def _summary_of_function(function: FunctionType) -> tuple[str, list[FunctionType]]:
    # A docstring is a constant of the code, but rewording it need not cost a compilation.
    constants = tuple(None if item is function.__doc__ else item for item in function.__code__.co_consts)
    code = function.__code__.replace(co_consts=constants)
    return _summary([code, function.__defaults__, constant_arguments(function), _reached_by(function)])


def _reached_by(function: FunctionType) -> list[Any]:
    """Return the values of a function's closure, and the globals that it names."""
    names = _names_in(function.__code__)
    reached = [cell.cell_contents for cell in function.__closure__ or ()]
    reached += [function.__globals__[name] for name in names if name in function.__globals__]
    modules = set()
    for item in reached:  # The list grows as it is read, for `package.module.kernel`.
        if isinstance(item, ModuleType) and item not in modules and not _is_compilers(item.__name__):
            modules.add(item)
            reached += [vars(item)[name] for name in names if name in vars(item)]
    return reached


def _describe(value: Any, functions: list[FunctionType]) -> Iterator[str]:
    if isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, tuple | list):
        yield f"{len(value)} {getattr(value, '_fields', ())}"
        for item in value:
            yield from _describe(item, functions)
    elif isinstance(value, frozenset):
        yield str(sorted(map(repr, value)))
    elif isinstance(value, np.ndarray | np.generic):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()}{value.co_names}{value.co_varnames[: value.co_argcount]}"
        yield from _describe(value.co_consts, functions)
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__name__}"
        if not _is_compilers(value.__module__):
            functions.append(value)
    elif isinstance(wrapped := getattr(value, "__wrapped__", None), FunctionType):
        yield f"{getattr(value, 'targetoptions', '')}{getattr(value, 'compiler', '')}"
        yield from _describe(wrapped, functions)
    else:
        yield repr(value)


def _is_compilers(module: str) -> bool:
    package = module.partition(".")[0]
    return package in ("numba", "llvmlite", "numpy") or package in sys.stdlib_module_names


def _names_in(code: CodeType) -> list[str]:
    inner = (name for const in code.co_consts if isinstance(const, CodeType) for name in _names_in(const))
    return [*code.co_names, *inner]
