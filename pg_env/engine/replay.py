"""Playing many moves of one game in one call: from their texts, for their texts, or for their events."""

from collections.abc import Sequence

import numpy as np

from pg_env.engine.events import (
    EVENT_COLUMNS,
    NOTES,
    packed_order,
)
from pg_env.engine.intrinsics import address_of
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.named_moves import move_named, name_of
from pg_env.engine.notation import parse_move
from pg_env.engine.play import play
from pg_env.engine.setup import Setup
from pg_env.support.intrinsics import zeros
from pg_env.support.jit import entry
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
        notes.is_forced = notes.move_number == 0
        play(s, r, move, events)
        played += 1
    s.notes = 0
    return played, notes.reported
