"""The way back from a snapshot to a state.

Kernels check nothing, so all is checked here. `fields.py` declares the keys, and `classic.py` and
`outpost.py` read them in order. Fields that follow from the rules are left to the engine's own kernels.
"""

from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from pg_env.engine import snapshots
from pg_env.engine.play import determinize_game
from pg_env.engine.restoring import kernels
from pg_env.engine.restoring.classic import read_classic
from pg_env.engine.restoring.comparing import compare
from pg_env.engine.restoring.errors import PositionError, require
from pg_env.engine.restoring.fields import MAX_MONEY, entries
from pg_env.engine.restoring.outpost import read_outpost
from pg_env.engine.restoring.reader import ClassicReader, OutpostReader, Reader, bits_of
from pg_env.engine.restoring.table import read_recent
from pg_env.engine.setup import Setup
from pg_env.engine.state import FAR
from pg_env.support.structs import Array

__all__ = ["MAX_MONEY", "PositionError", "money_in", "start_of", "with_guessed_money"]


def money_in(snapshot: object) -> list[Any]:
    """Return a snapshot's entries for money, which say how many play and whether any is hidden."""
    if not isinstance(snapshot, Mapping):
        raise PositionError((), f"a snapshot is a dict such as game.snapshot() gives, not {snapshot!r:.60}")
    money = snapshot.get("money")
    is_list = isinstance(money, list | tuple | np.ndarray)
    listed = entries("money", money) if is_list else []
    require(2 <= len(listed) <= 6, ("money",), "enter the money of each player, for 2 to 6 players")
    return listed


def start_of(setup: Setup, snapshot: Mapping[str, Any], seed: int) -> bytes:
    """Return the state of a position, with nothing hidden in it: its deck is yet to be dealt.

    The seed only chooses the back of the top card, where the snapshot leaves it out.
    """
    known = _keys_of(setup)
    for key in snapshot:
        require(
            key in known,
            (str(key)[:40],),
            f"unknown key {key!r:.40}: on this board choose from {', '.join(known)}",
        )
    reader: Reader
    if setup.is_outpost:
        reader = OutpostReader(setup, snapshot)
        read_outpost(reader, seed)
    else:
        reader = ClassicReader(setup, snapshot)
        read_classic(reader, seed)
    read_recent(reader)
    determinize_game(reader.states, setup.rules, 0)
    if reader.s.seat >= 0 and reader.s.guessed >> reader.s.seat & 1:
        _give_mover_a_choice(setup, reader.states)
    _list_moves(setup, reader.states)
    start = reader.states.tobytes()
    compare(reader, snapshots.snapshot(setup, start))
    return start


def with_guessed_money(setup: Setup, start: bytes | bytearray, money: Mapping[int, int]) -> bytearray:
    """Return a start in which some seats have these guesses in place of their money."""
    buffer = bytearray(start)
    states = np.frombuffer(buffer, setup.dtype)
    for seat, amount in money.items():
        states[0].money[seat] = amount
    states[0].guessed |= bits_of([*money])
    _list_moves(setup, states)
    return buffer


@lru_cache(maxsize=256)
def _keys_of(setup: Setup) -> tuple[str, ...]:
    return tuple(snapshots.snapshot(setup, bytes(setup.dtype.itemsize)))


def _list_moves(setup: Setup, states: Array) -> int:
    states[0].moves[:] = 0
    kernels.list_afresh(states, setup.rules)
    return int(states[0].move_count)


def _give_mover_a_choice(setup: Setup, states: Array) -> None:
    """A seat is only asked if it has two moves, so raise the guess at its money until it has."""
    s = states[0]
    amounts = range(s.money[s.seat], FAR)

    def has_choice(amount: int) -> bool:
        s.money[s.seat] = amount
        return _list_moves(setup, states) > 1

    least = bisect_left(amounts, True, key=has_choice)
    s.money[s.seat] = amounts.start + (least if least < len(amounts) else 0)
