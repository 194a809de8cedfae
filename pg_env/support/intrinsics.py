"""What kernels need from the processor that Numba does not offer, each with a plain Python twin."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from pg_env.support.jit import kernel
from pg_env.support.structs import CACHE_LINE, Array, Struct

SCRATCH_SIZE = 128
_ADDING = threading.Lock()


@intrinsic
def _clear(typing_context: Any, struct: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, args[0], context.get_constant(types.intp, struct.size), 0)

    return types.none(struct), generate


@intrinsic
def _scratch(typing_context: Any) -> Any:
    array_type = types.Array(types.int16, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(types.int16), size=SCRATCH_SIZE)
        size, stride = (context.get_constant(types.intp, n) for n in (SCRATCH_SIZE, 2))
        cgutils.memset(builder, data, builder.mul(size, stride), 0)
        array = context.make_array(array_type)(context, builder)
        context.populate_array(
            array, data=data, shape=[size], strides=[stride], itemsize=stride, meminfo=None
        )
        return array._getvalue()

    return array_type(), generate


@intrinsic
def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def _prefetch(typing_context: Any, struct: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(args[0], cgutils.voidptr_t)
        int32 = cgutils.int32_t
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        for offset in range(0, struct.size, CACHE_LINE):
            builder.call(hint, [builder.gep(start, [int32(offset)]), int32(0), int32(2), int32(1)])

    return types.none(struct), generate


@intrinsic
def _copy_into(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, of = (
            context.make_array(kind)(context, builder, arg)
            for kind, arg in zip(signature.args, args, strict=True)
        )
        cgutils.raw_memcpy(builder, to.data, of.data, of.nitems, of.itemsize)

    return types.none(target, source), generate


@intrinsic
def _viewed_as(typing_context: Any, struct: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(dtype.dtype))

    return dtype.dtype(struct, dtype), generate


@intrinsic
def _zeros(typing_context: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = on_stack(context, builder, dtype.dtype)
        # The C library's memset is slower over a few kilobytes.
        given = builder.bitcast(room, cgutils.voidptr_t), cgutils.int8_t(0), cgutils.intp_t(dtype.dtype.size)
        prototype = ir.FunctionType(ir.VoidType(), [*(value.type for value in given), cgutils.bool_t])
        memset = cgutils.get_or_insert_function(builder.module, prototype, "llvm.memset.inline.p0.i64")
        builder.call(memset, [*given, cgutils.false_bit])
        return room

    return dtype.dtype(dtype), generate


@intrinsic
def _copy_of(typing_context: Any, struct: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = on_stack(context, builder, struct)
        cgutils.raw_memcpy(builder, room, args[0], cgutils.intp_t(struct.size), 1)
        return room

    return struct(struct), generate


@intrinsic
def _fetch_add(typing_context: Any, counters: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = context.make_array(counters)(context, builder, args[0]).data
        return builder.atomic_rmw("add", first, args[1], "seq_cst")

    return types.int64(counters, types.int64), generate


@intrinsic
def _atomic_load(typing_context: Any, counters: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = context.make_array(counters)(context, builder, args[0]).data
        return builder.load_atomic(first, "acquire", 8)

    return types.int64(counters), generate


def on_stack(context: Any, builder: Any, struct: Any) -> Any:
    """Generate room for a struct, with no values yet: Numba's own `alloca_once` would fill it with zeros."""
    with builder.goto_entry_block():
        room = builder.alloca(context.get_data_type(struct))
    room.align = CACHE_LINE
    return room


def _clear_in_python(s: Any) -> None:
    for field in s.dtype.names:
        s[field] = 0


def _fetch_add_in_python(counters: Array, amount: int) -> int:
    with _ADDING:
        counters[0] += amount
        return counters[0] - amount


@kernel
def _copy_in_a_loop(target: Array, source: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


def _either(compiled: Any, plain: Any) -> Any:
    return plain if config.DISABLE_JIT else compiled


# Zero a struct.
clear: Callable[[Struct], None] = _either(_clear, _clear_in_python)
# Copy a contiguous array to the start of another, in whole vectors. Bounds checks need the plain twin.
copy_into: Callable[[Array, Array], None] = (
    _copy_in_a_loop if config.BOUNDSCHECK else _either(_copy_into, _copy_in_a_loop)
)
# Return 128 int16 zeros on the stack, which are valid until the caller returns.
scratch: Callable[[], Array] = _either(_scratch, lambda: np.zeros(SCRATCH_SIZE, np.int64))
# Return a struct of zeros, or a copy of a struct, on the stack. Its caller must not return it.
zeros: Callable[[np.dtype[Any]], Any] = _either(_zeros, lambda dtype: np.zeros(1, dtype)[0])
copy_of: Callable[[Any], Any] = _either(_copy_of, lambda s: np.frombuffer(bytearray(s.tobytes()), s.dtype)[0])
# Return the same memory as a struct of another dtype, which is no wider.
viewed_as: Callable[[Struct, np.dtype[Any]], Any] = _either(
    _viewed_as, lambda s, dtype: np.asarray(s).getfield(dtype)[()]
)
# Return the index of the lowest bit that is set.
lowest_bit: Callable[[int], int] = _either(
    _lowest_bit, lambda bits: (int(bits) & -int(bits)).bit_length() - 1
)
# Add to the first of some int64, as one step that no other thread can come between. Return what it was.
fetch_add: Callable[[Array, int], int] = _either(_fetch_add, _fetch_add_in_python)
# Read the first of some int64, as other threads have left it.
atomic_load: Callable[[Array], int] = _either(_atomic_load, lambda counters: counters[0])
# Start loading a struct into the processor's cache.
prefetch: Callable[[Struct], None] = _either(_prefetch, lambda s: None)
