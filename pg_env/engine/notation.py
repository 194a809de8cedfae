"""Moves as text."""

from typing import cast

import numpy as np

from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.moves import NO_MOVE, argument_of, kind_of, pack
from pg_env.engine.named_moves import classic_name, find_named_move, name_legal_moves, shared_name
from pg_env.engine.refusals import why_not
from pg_env.engine.setup import Setup
from pg_env.engine.state import BID, MAX_MOVES, SELL_URANIUM, State
from pg_env.support.folding import fold
from pg_env.support.structs import Array

_LONGEST_MOVE = 2000  # characters, extra spaces included
_LONGEST_AMOUNT = 9  # digits
_USUAL_BIDS = [f"bid {amount}" for amount in range(1000)]


def move_text(setup: Setup, s: State, move: int) -> str:
    if setup.is_outpost:
        return setup.move_texts[shared_name(s, setup.r, int(move))]
    return setup.move_texts[classic_name(cast(ClassicState, s), setup.r, int(move))]


def fixed_move_text(setup: Setup, move: int) -> str:
    """Return the text of a move that means the same in every position."""
    if kind_of(move) == SELL_URANIUM:
        move = pack(SELL_URANIUM, int(setup.r.mines[argument_of(move)]))
    return setup.move_texts[int(move)]


def listed_moves(s: State) -> list[int]:
    return s.moves[: s.move_count].tolist()


def legal_moves(setup: Setup, states: Array) -> list[str]:
    """Return the text of each legal move, with `pass` last."""
    names = np.empty(MAX_MOVES, np.int64)
    count, lowest_bid, bid_stop = name_legal_moves(states, setup.rules, names)
    if bid_stop <= len(_USUAL_BIDS):
        moves = _USUAL_BIDS[lowest_bid:bid_stop]
    else:
        moves = [f"bid {amount}" for amount in range(lowest_bid, bid_stop)]
    moves += map(setup.move_texts.__getitem__, names[:count].tolist())
    return moves


def parse_move(setup: Setup, states: Array, text: object) -> int:
    """Return the legal move that a text names. Case, Unicode form and extra spaces do not matter."""
    if not isinstance(text, str):
        raise ValueError(f"a move is text such as 'offer 4', not {text!r:.60}; {_choices(setup, states)}")
    move = find_named_move(states, setup.rules, setup.move_texts.names.get(text, NO_MOVE))
    if move != NO_MOVE:
        return move
    if states[0].ending:
        raise ValueError(f"cannot play {text!r:.80}: the game is over")
    if len(text) > _LONGEST_MOVE:
        raise ValueError(f"cannot play {text!r:.80}: a move has at most {_LONGEST_MOVE:,} characters")
    wanted = fold(text)
    name = _name_meant(setup, states, wanted)
    move = find_named_move(states, setup.rules, name)
    if move == NO_MOVE:
        reason = why_not(setup, states, wanted)
        raise ValueError(f"cannot play {text!r:.80}: {reason}; {_choices(setup, states)}")
    setup.move_texts.remember(name)
    return move


def _name_meant(setup: Setup, states: Array, wanted: str) -> int:
    """Return the named move that a folded text spells, if it is a bid or legal here, or else NO_MOVE."""
    verb, _, word = wanted.partition(" ")
    if verb == "bid":
        is_amount = word.isascii() and word.isdigit() and len(word) <= _LONGEST_AMOUNT
        return pack(BID, int(word)) if is_amount else NO_MOVE
    names = np.empty(MAX_MOVES, np.int64)
    count, _, _ = name_legal_moves(states, setup.rules, names)
    for name in names[:count].tolist():
        if fold(setup.move_texts[name]) == wanted:
            return name
    return NO_MOVE


def _choices(setup: Setup, states: Array) -> str:
    moves = legal_moves(setup, states)
    bids = [move for move in moves if move.startswith("bid ")]
    if len(bids) > 2:
        moves = [f"{bids[0]} to {bids[-1]}", *moves[len(bids) :]]
    return f"the legal moves are: {', '.join(moves) or 'none'}"
