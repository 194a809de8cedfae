"""The positions from which `reset(options={"game": ...})` starts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY
from pg_env.envs.common import is_list
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.positions import Positions, unlike
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array

NO_HISTORY = "has no history, which record_dir needs: take it from a batch made with keep_moves=True"
NO_ROWS = np.empty(0, np.int64)
_KEY = "options['game']"


class Starts(NamedTuple):
    """The slots of a batch that start from a given position, and those positions."""

    rows: Array
    games: Sequence[RawGame]


NO_STARTS = Starts(NO_ROWS, ())


def given_position(options: Any) -> Any:
    """Return what the options give to start from, or None. The libraries ask us to ignore other options."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise ValueError(f"options must be a dict, such as {{'game': game}}, not {options!r:.60}")
    for key, value in options.items():
        if key != "game" and isinstance(value, Positions):
            raise ValueError(f"options[{key!r}] holds positions: to start from them, give them as {_KEY}")
    return options.get("game")


def check_start(game: object, setup: Setup, recorded: bool, name: str = _KEY) -> Game:
    """Refuse now a position that could not be played to its end, and recorded there if need be."""
    if not isinstance(game, Game):
        raise ValueError(f"{name} must be a pg_env.Game, not {game!r:.60}")
    if game.raw.setup.digest != setup.digest:
        raise ValueError(f"{name} is {unlike(game.raw.setup, setup, 'this environment plays')}")
    if game.raw.seat == NOBODY:
        raise ValueError(f"{name} is already over")
    if recorded and (game.raw.guesses or not game.raw.has_history):
        raise ValueError(f"{name} {NO_HISTORY}")
    return game


def batch_starts(options: Any, batch: RawBatch, rows: Array, recorded: bool) -> Starts:
    """Return the positions that a reset's options give for these rows.

    One game serves every row. Positions or a list have one for each row of the batch, where None deals anew.
    """
    given = given_position(options)
    if given is None:
        return NO_STARTS
    if isinstance(given, Game):
        for setup_id in np.unique(batch.setup_ids[rows]):
            check_start(given, batch.setups[setup_id], recorded)
        return Starts(rows, [given.raw] * len(rows))
    if not (isinstance(given, Positions) or is_list(given)):
        raise ValueError(f"{_KEY} must be a pg_env.Game, a list of them or a Positions, not {given!r:.60}")
    if len(given) != len(batch):
        raise ValueError(f"{_KEY} must hold a position for each of {len(batch)} slots, not {len(given)}")
    chosen = []
    games = []
    for row in rows.tolist():
        game = given.game(row) if isinstance(given, Positions) else given[row]
        if game is not None:
            setup = batch.setups[batch.setup_ids[row]]
            games.append(check_start(game, setup, recorded, f"{_KEY}[{row}]").raw)
            chosen.append(row)
    return Starts(np.array(chosen, np.int64), games)
