"""Reaching a struct through its address, which is how a state leads to the notes of its events."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic

from pg_env.support.structs import Struct


@intrinsic
def _address_of(typing_context: Any, struct: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(args[0], context.get_value_type(types.int64))

    return types.int64(struct), generate


@intrinsic
def _struct_at(typing_context: Any, address: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(dtype.dtype))

    return dtype.dtype(types.int64, dtype), generate


def _address_in_python(struct: Struct) -> int:
    return np.asarray(struct).ctypes.data


def _struct_in_python(address: int, dtype: np.dtype[Any]) -> Any:
    memory = (ctypes.c_char * dtype.itemsize).from_address(int(address))
    return np.frombuffer(memoryview(memory), dtype)[0]


address_of: Callable[[Struct], int] = _address_in_python if config.DISABLE_JIT else _address_of
struct_at: Callable[[int, np.dtype[Any]], Any] = _struct_in_python if config.DISABLE_JIT else _struct_at
