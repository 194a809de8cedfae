"""The checks on money that is made up, for `Game` and `Positions`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from pg_env.engine.restoring import MAX_MONEY
from pg_env.engine.state import NOBODY
from pg_env.games import kernels
from pg_env.games.batch_like import BatchLike
from pg_env.support.structs import Array


def check_belief(games: BatchLike, money: Any) -> Array:
    """Return the `money` of a call to `determinize`, with a row for each game, or raise a ValueError."""
    if not games.rules["hidden_money"].all():
        raise ValueError("money: only games with hidden_money=True have money to make up")
    belief = _amounts(money, len(games), games.players)
    rows = np.flatnonzero(games.states["seat"] != NOBODY)
    movers = games.states["seat"][rows]
    own = games.states["money"][rows, movers]
    wrong = np.flatnonzero(belief[rows, movers] != own)
    if len(wrong):
        i = wrong[0]
        raise ValueError(
            f"money: seat {movers[i]} is to move{_where(games, rows[i])} and knows that it has {own[i]} "
            f"Elektro, not {belief[rows[i], movers[i]]}. The list goes by seat, from seat 0"
        )
    row = kernels.first_unpaid_bid(games.states, games.rules, games.setup_ids, belief)
    if row >= 0:
        s = games.states[row]
        raise ValueError(
            f"money: seat {s.high_bidder} has bid {s.high_bid}{_where(games, row)}, "
            f"so it has more than {belief[row, s.high_bidder]} Elektro"
        )
    return belief


def _amounts(money: Any, count: int, players: int) -> Array:
    amounts = np.empty(0)
    if isinstance(money, Sequence | np.ndarray) and len(money) in (players, count):
        with suppress(ValueError):  # Its rows may differ in length.
            amounts = np.asarray(money)
    if amounts.shape not in ((players,), (count, players)) or amounts.dtype.kind not in "iu":
        rows = ", or a row of them for each game" if count > 1 else ""
        raise ValueError(f"money must be {players} whole numbers, one for each seat{rows}, not {money!r:.60}")
    if amounts.size and not 0 <= amounts.min() <= amounts.max() <= MAX_MONEY:
        raise ValueError(f"money: each amount must be from 0 to {MAX_MONEY:,}")
    return np.broadcast_to(amounts, (count, players)).astype(np.int64, order="C")


def _where(games: BatchLike, row: int) -> str:
    return f" in game {row}" if len(games) > 1 else ""


def check_observer(games: BatchLike, seat: int) -> None:
    """Refuse to show a seat a guess as its own money, unless it has to move with that money."""
    states = games.states
    is_guess = states["guessed"] >> seat & 1 == 1
    if (is_guess & (states["seat"] != seat) & (states["seat"] != NOBODY)).any():
        raise ValueError(
            f"seat {seat} cannot observe here, since its money is hidden from this copy: "
            "state a belief with determinize(money=...)"
        )
