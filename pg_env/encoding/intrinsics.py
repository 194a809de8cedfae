"""What encoders need that Numba does not offer, each with a plain Python twin."""

import operator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic, typeof_impl

from pg_env.components.limits import MAX_CITIES
from pg_env.encoding.columns import Columns, ColumnsType
from pg_env.engine.state import WORD, State
from pg_env.support.intrinsics import on_stack
from pg_env.support.structs import CACHE_LINE, Array

Row = TypeVar("Row", bound=Columns)
Tables = tuple[Array, ...]

SHEET_ROWS = MAX_CITIES


def row_at(columns: type[Row], array: Array, start: int, row: int) -> Row:
    """Return a row of the table that begins at this element of a contiguous array."""
    first = int(start) + int(row) * len(columns.declared)
    return array.reshape(-1)[first : first + len(columns.declared)].view(columns.dtype)[0]


def one_game(tables: Tables, index: int) -> Tables:
    """Return one game's part of each table."""
    return tuple(table[index] for table in tables)


def sheet(columns: type[Row]) -> Row:
    """Return room on the stack for each column of a table of bytes, with no values yet.

    Loops over a sheet's columns vectorize, and loops over the rows of a table do not.
    """
    return np.full(1, 0xFF, _sheet_dtype(columns.dtype)).view((_Sheet, _sheet_dtype(columns.dtype)))[0]


def write_rows(columns: Columns, table: Array, first: int) -> None:
    """Copy a word of rows, or as many as the table has, from a sheet of 8 or 16 columns."""
    rows = np.array(columns.tolist()).T  # type: ignore[attr-defined]
    table[first : first + WORD] = rows[first : min(first + WORD, len(table))]


def clear_array(array: Array) -> None:
    """Fill a contiguous array with zeros."""
    array[...] = 0


def prefetch_line(s: State, offset: int) -> None:
    """Start loading the part of a state at this offset into the processor's cache."""


def prefetch_tables(tables: Tables) -> None:
    """Start loading tables that will soon be written."""


class _Sheet(np.record):  # type: ignore[misc]
    @property
    def real(self) -> Any:
        """Return the column of this name, which NumPy's own attribute would hide."""
        return self["real"]


@cache
def _sheet_dtype(row: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, np.uint8, SHEET_ROWS) for name in row.names or ()]))


@typeof_impl.register(ColumnsType)
def _type_of_columns(columns: ColumnsType, context: Any) -> Any:
    return types.DType(from_dtype(columns.dtype))


@intrinsic
def _row_at(typing_context: Any, columns: Any, array: Any, start: Any, row: Any) -> Any:
    record = columns.dtype
    width = columns.dtype.size * 8 // array.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = context.make_array(array)(context, builder, args[1])
        first = builder.add(args[2], builder.mul(args[3], cgutils.intp_t(width)))
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(first, first.type(width - 1)), table.nitems)
        return builder.bitcast(builder.gep(table.data, [first]), context.get_value_type(record))

    return record(columns, array, types.intp, types.intp), generate


@intrinsic
def _one_game(typing_context: Any, tables: Any, index: Any) -> Any:
    parts = types.BaseTuple.from_types([table.copy(ndim=table.ndim - 1) for table in tables])

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        views = [
            context.get_function(operator.getitem, part(table, types.uintp))(builder, (array, args[1]))
            for part, table, array in zip(parts, tables, cgutils.unpack_tuple(builder, args[0]), strict=True)
        ]
        return context.make_tuple(builder, parts, views)

    return parts(tables, types.uintp), generate


@intrinsic
def _sheet(typing_context: Any, columns: Any) -> Any:
    record = from_dtype(_sheet_dtype(columns.dtype.dtype))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return on_stack(context, builder, record)

    return record(columns), generate


@intrinsic
def _write_rows(typing_context: Any, columns: Any, table: Any, first: Any) -> Any:
    width = len(columns.fields)
    vector = ir.VectorType(cgutils.int8_t, WORD)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def vector_at(start: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())

        array = context.make_array(table)(context, builder, args[1])
        size = cgutils.intp_t
        source = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [args[2]])
        skipped = builder.mul(args[2], size(width))
        target = builder.gep(array.data, [skipped])
        room = builder.sub(array.nitems, skipped)
        vectors = [builder.load(vector_at(source, size(i * SHEET_ROWS)), align=1) for i in range(width)]
        done = builder.append_basic_block()
        for i, rows in enumerate(_transposed(builder, vectors)):
            with builder.if_then(builder.icmp_signed("<", room, size((i + 1) * WORD))):
                _store_first_rows(builder, rows, width, builder.gep(target, [size(i * WORD)]), room, i * WORD)
                builder.branch(done)
            builder.store(rows, vector_at(target, size(i * WORD)), align=1)
        builder.branch(done)
        builder.position_at_end(done)

    return types.none(columns, table, types.intp), generate


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Turn a vector for each column into vectors of whole rows, by zipping ever longer runs of bytes."""

    def zipped(left: Any, right: Any, run: int, half: int) -> Any:
        starts = range(half * WORD // 2, (half + 1) * WORD // 2, run)
        lanes = [start + side + i for start in starts for side in (0, WORD) for i in range(run)]
        return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(cgutils.int32_t, WORD), lanes))

    if len(vectors) == 1:
        return vectors
    run = len(vectors) // 2
    pairs = zip(_transposed(builder, vectors[:run]), _transposed(builder, vectors[run:]), strict=True)
    return [zipped(left, right, run, half) for left, right in pairs for half in (0, 1)]


def _store_first_rows(builder: Any, rows: Any, width: int, target: Any, room: Any, used: int) -> None:
    """Store the rows of a vector that fit in the `room` that is left after `used` bytes."""
    for start in range(0, WORD - width, width):
        with builder.if_then(builder.icmp_signed(">", room, room.type(used + start))):
            lanes = ir.Constant(ir.VectorType(cgutils.int32_t, width), list(range(start, start + width)))
            row = builder.shuffle_vector(rows, rows, lanes)
            builder.store(
                row, builder.bitcast(builder.gep(target, [room.type(start)]), row.type.as_pointer()), 1
            )


@intrinsic
def _clear_array(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        view = context.make_array(array)(context, builder, args[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)

    return types.none(array), generate


@intrinsic
def _prefetch_line(typing_context: Any, struct: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _hint(builder, *args)

    return types.none(struct, types.intp), generate


@intrinsic
def _prefetch_tables(typing_context: Any, tables: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for kind, table in zip(tables, cgutils.unpack_tuple(builder, args[0]), strict=True):
            array = context.make_array(kind)(context, builder, table)
            size = cgutils.intp_t
            stop = builder.mul(array.nitems, array.itemsize)
            with cgutils.for_range_slice(builder, size(0), stop, size(CACHE_LINE)) as (offset, _):
                _hint(builder, array.data, offset)

    return types.none(tables), generate


def _hint(builder: Any, start: Any, offset: Any) -> None:
    byte = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [offset])
    int32 = cgutils.int32_t
    prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
    builder.call(hint, [byte, int32(0), int32(3), int32(1)])


if not TYPE_CHECKING and not config.DISABLE_JIT:
    row_at = _row_at
    one_game = _one_game
    sheet = _sheet
    write_rows = _write_rows
    clear_array = _clear_array
    prefetch_line = _prefetch_line
    prefetch_tables = _prefetch_tables
