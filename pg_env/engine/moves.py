"""A move as one integer, which holds its kind and its argument. These work in kernels and in Python.

A choice is a move, or several purchases: the first of them, and above it how many tokens or workers to take.
"""

from typing import TypeVar

from pg_env.support.jit import anywhere
from pg_env.support.structs import Array

Packed = TypeVar("Packed", int, Array)

NO_MOVE = -1

_MOVE_BITS = 30  # A bid may raise by all the money that a game can hold.
_KIND_BITS = 5
_SLOT_BITS = 2


@anywhere
def pack(kind: int, argument: int) -> int:
    """Return the move of this kind whose argument is a market slot, a city, a fuel and so on."""
    return kind | argument << _KIND_BITS


@anywhere
def kind_of(move: int) -> int:
    return move & (1 << _KIND_BITS) - 1


@anywhere
def argument_of(move: int) -> int:
    return move >> _KIND_BITS


@anywhere
def run_argument(slot: int, mix: int) -> int:
    """Return the argument of a run: one of the seat's plants, and one of the mixes of fuel that it burns."""
    return slot | mix << _SLOT_BITS


@anywhere
def slot_and_mix(argument: int) -> tuple[int, int]:
    """Unpack the argument of a run."""
    return argument & (1 << _SLOT_BITS) - 1, argument >> _SLOT_BITS


@anywhere
def first_move(choice: Packed) -> Packed:
    return choice & (1 << _MOVE_BITS) - 1


@anywhere
def purchases(first: int, tokens: int) -> int:
    """Return the choice that begins with a move, and takes all these tokens."""
    return first | tokens << _MOVE_BITS


@anywhere
def tokens_of(choice: int) -> int:
    return choice >> _MOVE_BITS


@anywhere
def so_many(kind: int, count: int) -> int:
    """Return tokens of one kind of fuel, as a byte of a number. Workers count as the first kind."""
    return count << 8 * kind


@anywhere
def count_of(tokens: int, kind: int) -> int:
    return tokens >> 8 * kind & 255
