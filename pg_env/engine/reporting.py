"""Turning the notes of a move or a task into rows of events, before the next one begins."""

from pg_env.engine.events import (
    CARD_LEAVES,
    CASH,
    DISCOUNT_TILES,
    FIRST,
    FORCED,
    KIND,
    MOVE,
    NO_MOVE_BEHIND,
    NOTES,
    OVER,
    PHASE,
    RANKS,
    ROUND,
    Notes,
)
from pg_env.engine.intrinsics import struct_at
from pg_env.engine.state import AUCTIONS, CARD_IDS, State
from pg_env.support.jit import kernel
from pg_env.support.structs import Array


@kernel
def report_move(s: State, events: Array) -> None:
    """Report a move that has been applied. Any that follows it before the next decision is forced."""
    if s.notes:
        notes = struct_at(s.notes, NOTES)
        _report(s, notes, int(notes.is_forced), events)
        notes.is_forced = True


@kernel
def report_task(s: State, events: Array) -> None:
    if s.notes:
        _report(s, struct_at(s.notes, NOTES), NO_MOVE_BEHIND, events)


@kernel
def _report(s: State, notes: Notes, forced: int, events: Array) -> None:
    """Move the notes to `events`, in their order. After a move, `forced` describes the first of them."""
    phase = OVER if s.ending else s.phase
    if 0 < notes.round_number < s.round_number:
        phase = AUCTIONS  # The task between two rounds belongs to the later one.
    notes.round_number = s.round_number
    for i in range(notes.count):
        at = notes.reported + _notes_before(notes, i)
        if at < len(events):
            for column in range(CASH + 1):
                events[at, column] = notes.rows[i, column]
            events[at, FORCED] = forced if i == 0 else NO_MOVE_BEHIND
            events[at, MOVE] = notes.move_number
            events[at, ROUND] = s.round_number
            events[at, PHASE] = phase
    notes.reported += notes.count
    notes.count = 0


@kernel
def _notes_before(notes: Notes, i: int) -> int:
    """Count the notes that are reported before this one. Those of one rank keep their order."""
    count = 0
    for other in range(notes.count):
        if (_rank(notes, other), other) < (_rank(notes, i), i):
            count += 1
    return count


@kernel
def _rank(notes: Notes, i: int) -> int:
    """Cards that leave the market together, or are discounted together, are reported in ascending order."""
    kind = notes.rows[i, KIND]
    card = notes.rows[i, FIRST] if kind == CARD_LEAVES or kind == DISCOUNT_TILES else 0
    return RANKS[kind] * CARD_IDS + card
