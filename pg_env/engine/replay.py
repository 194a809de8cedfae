"""Playing many moves of one game in one call: from their texts, for their texts, or for their events."""

from collections.abc import Sequence

import numpy as np

from pg_env.engine.events import (
    CARD_LEAVES,
    CASH,
    DISCOUNT_TILES,
    EVENT_COLUMNS,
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
    packed_order,
)
from pg_env.engine.intrinsics import address_of
from pg_env.engine.move_events import note_move
from pg_env.engine.moves import NO_MOVE, argument_of, kind_of
from pg_env.engine.named_moves import move_named, name_of
from pg_env.engine.notation import parse_move
from pg_env.engine.play import apply_move, list_moves, run_task
from pg_env.engine.setup import Setup
from pg_env.engine.state import AUCTIONS, CARD_IDS, NO_DECISION, PASS, Rules, State
from pg_env.support.intrinsics import zeros
from pg_env.support.jit import entry, inlined, kernel
from pg_env.support.structs import Array

# These are the rows of a log, which has a column for each decision.
_MOVES, _NAMES, _SEATS = range(3)
_TEXTS_AT_ONCE = 512  # A text that is not yet in the table stops the kernel, and those after it are wasted.
_NO_EVENTS = np.zeros((0, EVENT_COLUMNS), np.int32)


def play_texts(setup: Setup, states: Array, texts: Sequence[str]) -> tuple[list[int], str | None]:
    """Play moves as far as they are legal. Return those that were played, and why the next is not legal."""
    known = setup.move_texts.names
    moves: list[int] = []
    while len(moves) < len(texts):
        ahead = texts[len(moves) : len(moves) + _TEXTS_AT_ONCE]
        log = np.full((3, len(ahead)), NO_MOVE)
        log[_NAMES] = [known.get(text, NO_MOVE) for text in ahead]
        try:
            log[_MOVES, 0] = parse_move(setup, states, ahead[0])
        except ValueError as error:
            return moves, str(error)
        played, _ = _replay(states, setup.rules, log, 1, _NO_EVENTS)
        moves += log[_MOVES, :played].tolist()
    return moves, None


def seats_and_texts(setup: Setup, states: Array, moves: Sequence[int]) -> list[tuple[int, str]]:
    """Play legal moves, and return the seat and the text of each."""
    log = _log_of(moves)
    _replay(states, setup.rules, log, 1, _NO_EVENTS)
    texts = map(setup.move_texts.__getitem__, log[_NAMES].tolist())
    return list(zip(log[_SEATS].tolist(), texts, strict=True))


def event_rows(setup: Setup, states: Array, moves: Sequence[int], first_number: int) -> Array:
    """Play legal moves, and return a row for each event, with the columns that events.py names.

    Move number 0 is the forced one that takes a game to its first decision.
    """
    before = states.tobytes()
    rows = np.empty((4 * len(moves) + 64, EVENT_COLUMNS), np.int32)
    _, count = _replay(states, setup.rules, _log_of(moves), first_number, rows)
    if count > len(rows):
        states[:] = np.frombuffer(before, states.dtype)
        rows = np.empty((count, EVENT_COLUMNS), np.int32)
        _replay(states, setup.rules, _log_of(moves), first_number, rows)
    return rows[:count]


def _log_of(moves: Sequence[int]) -> Array:
    log = np.empty((3, len(moves)), np.int64)
    log[_MOVES] = moves
    return log


@entry
def _replay(states: Array, rules: Array, log: Array, first_number: int, events: Array) -> tuple[int, int]:
    """Play the log's moves, or where it has none its names, until one is not legal. Fill in the log.

    Return how many were played, and how many events they had. With no room for events, none is noted.
    """
    s = states[0]
    r = rules[0]
    notes = zeros(NOTES)
    notes.order = packed_order(s, r)
    notes.round_number = s.round_number
    if len(events):
        s.notes = address_of(notes)
    played = 0
    while played < log.shape[1]:
        move = log[_MOVES, played]
        if move == NO_MOVE:
            move = move_named(s, r, log[_NAMES, played])
        if move == NO_MOVE:
            break
        log[_MOVES, played] = move
        log[_NAMES, played] = name_of(s, r, move)
        log[_SEATS, played] = s.seat
        notes.move_number = first_number + played
        _play_and_report(s, r, move, notes, events)
        played += 1
    s.notes = 0
    return played, notes.reported


@inlined
def _play_and_report(s: State, r: Rules, move: int, notes: Notes, events: Array) -> None:
    """Do as `play` does, and report the notes of each move and each task before the next begins."""
    is_forced = notes.move_number == 0
    if s.decision != NO_DECISION:
        s.decisions += 1
    while True:
        if s.notes and s.decision != NO_DECISION:
            note_move(s, r, move)
        apply_move(s, r, kind_of(move), argument_of(move))
        _report(s, notes, int(is_forced), events)
        s.move_count = 0
        while s.decision == NO_DECISION:
            if s.ending:
                return
            s.task_count -= 1
            run_task(s, r, s.tasks[s.task_count])
            _report(s, notes, NO_MOVE_BEHIND, events)
        list_moves(s, r)
        if s.move_count > 1:
            return
        move = s.moves[0] if s.move_count else PASS
        is_forced = True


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
