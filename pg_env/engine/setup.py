"""A board, a number of players and the options: all that a set of games has in common."""

import json
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np

from pg_env.components.board import Board
from pg_env.components.checks import check_table
from pg_env.components.files import fold
from pg_env.components.loader import Variant, built_in_board, load_board, parse_board, variant_name
from pg_env.engine.cards import card_ids
from pg_env.engine.classic import state as classic
from pg_env.engine.constants import build_rules
from pg_env.engine.jit import Array
from pg_env.engine.options import Options, check_int, check_options
from pg_env.engine.outpost import state as outpost

# A built-in board's name and revision, or a user's board as JSON text.
BoardSource = tuple[str, int] | str


class Setup:
    """Shared between games, and never changed."""

    def __init__(self, source: BoardSource, players: int, options: Options) -> None:
        self.source, self.players, self.options = source, players, options
        self.board = board = _board(source)
        self.labor = board.rule_set.labor
        self.dtype = outpost.STATE if self.labor else classic.STATE
        self.card_ids = card_ids(board, players, options.promos)
        self.card_names = {card: name for name, card in self.card_ids.items()}
        self.city_names = [city.name for city in board.cities]
        self.city_ids = {fold(name): city for city, name in enumerate(self.city_names)}
        self.fuel_names = board.fuel_names
        self.rules = build_rules(board, players, options, self.card_ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_setup, (self.source, self.players, self.options)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Setup) and self.__reduce__() == other.__reduce__())

    def __hash__(self) -> int:
        return hash((self.source, self.players, self.options))

    def __str__(self) -> str:
        changed = "".join(f", {name}={value!r}" for name, value in self.changed_options().items())
        return f"{self.board.name}, {self.players} players{changed}"

    def changed_options(self) -> dict[str, Any]:
        """The options that are not at their defaults, as plain data."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self.options).items()
            if value != getattr(Options, name)
        }

    def new_states(self, count: int) -> Array:
        return np.zeros(count, self.dtype)


def make_setup(variant: Variant, players: object, options: dict[str, Any]) -> Setup:
    board, name = load_board(variant), variant_name(variant)
    if name:
        return setup_from_source((name, board.revision), players, options)
    try:
        _check_players(board, players)
    except ValueError as error:
        raise ValueError(f"{variant}: {error}") from None
    return setup_from_source(json.dumps(board.to_data()), players, options)


def setup_from_source(source: BoardSource, players: object, options: dict[str, Any]) -> Setup:
    count = check_int("players", players, 2, 6)
    return _shared_setup(source, count, check_options(_checked_board(source, count), count, options))


def _check_players(board: Board, players: object) -> None:
    count = check_int("players", players, 2, 6)
    if str(count) not in board.players:
        raise ValueError(
            f"players: this board is for {', '.join(sorted(board.players))} players, not {count}"
        )
    check_table(board, count)


@lru_cache(maxsize=256)
def _checked_board(source: BoardSource, players: int) -> Board:
    _check_players(_board(source), players)
    return _board(source)


@lru_cache(maxsize=32)
def _board(source: BoardSource) -> Board:
    return parse_board(json.loads(source)) if isinstance(source, str) else built_in_board(*source)


@lru_cache(maxsize=256)
def _shared_setup(source: BoardSource, players: int, options: Options) -> Setup:
    return Setup(source, players, options)
