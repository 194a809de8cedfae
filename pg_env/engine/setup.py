"""A board, a number of players and the options: all that a set of games has in common."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from pg_env.components.board import Board
from pg_env.components.built_in import built_in_board
from pg_env.components.checks import check_table
from pg_env.components.loader import (
    board_from_text,
    board_text,
    load_board,
    origin,
)
from pg_env.components.names import Variant, variant_name
from pg_env.components.overrides import NO_OVERRIDES, check_effect, overridden, overrides_text
from pg_env.components.rule_conflicts import check_two_players
from pg_env.components.zones import zones
from pg_env.engine.cards import CardName, area_cards, card_ids, plants_by_id
from pg_env.engine.classic import state as classic
from pg_env.engine.constants import build_rules
from pg_env.engine.families import MIXED_RULES
from pg_env.engine.options import Options, Zone, check_options
from pg_env.engine.outpost import state as outpost
from pg_env.engine.words import MoveTexts
from pg_env.support.checks import check_int, errors_prefixed
from pg_env.support.folding import fold
from pg_env.support.structs import Array, joined

# A source is a built-in board's name and revision, or a user's board as JSON text.
BoardSource = tuple[str, int] | str

# A correction that changes how a recorded game plays takes the next number, and keeps the old rule
# behind a field of `Rules`, so that older records still replay.
RULES_REVISION = 3


class Setup:
    """What a set of games has in common. It is shared between them, and never changed.

    Attributes:
        card_ids: The id of the usual card of each name. An area in play may replace it: see `cards_in_zone`.
        card_names: The name of every card.
        plants: The plant that is printed on each card.
        rules: The constants, as an array of one struct, which is how Python hands them to a kernel.
        r: That struct.
    """

    def __init__(self, source: BoardSource, players: int, options: Options, rules_revision: int) -> None:
        board = _checked_board(source, players, options.overrides)
        self.source = source
        self.players = players
        self.options = options
        self.rules_revision = rules_revision
        self._hash = hash((source, players, options))
        self.board = board
        self.is_outpost = board.rule_set.is_outpost
        self.dtype = outpost.STATE if self.is_outpost else classic.STATE
        self.card_ids = card_ids(board, players, options.promos)
        self._area_cards = area_cards(board, self.card_ids)
        self.plants = plants_by_id(board, self.card_ids)
        self.card_names = {card: name for name, card in self.card_ids.items()}
        self.card_names |= {own.card: own.plant.number for own in self._area_cards}
        self.city_names = [city.name for city in board.cities]
        self.city_ids = {fold(name): city for city, name in enumerate(self.city_names)}
        self.fuel_names = board.fuel_names
        self.rules = build_rules(board, players, options, self.card_ids, rules_revision)
        self.r = self.rules[0]
        self.move_texts = MoveTexts(self.card_names, self.city_names, self.fuel_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_setup, (self.source, self.players, self.options, self.rules_revision)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Setup) and self.__reduce__() == other.__reduce__())

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        changed = "".join(f", {name}={value!r}" for name, value in self.changed_options().items())
        if self.rules_revision != RULES_REVISION:
            changed += f", rules revision {self.rules_revision}"
        return f"{self.board.name}, {self.players} players{changed}"

    @cached_property
    def zones(self) -> list[Zone]:
        """Every set of areas that so many players can play on, whatever the options choose."""
        return zones(self.board, self.players)

    @cached_property
    def digest(self) -> str:
        """The digest by which set-ups count as the same game. Files store it, so no release may change it.

        It covers the board as overridden, the number of players, the options and the revision of the
        rules. It leaves out what cannot affect play: the board's origin, name, credit and drawing.
        """
        board = self.board.to_data()
        for key in ("format", "name", "revision", "credit", "stand_in"):
            board.pop(key, None)
        for city in board["cities"]:
            city.pop("at", None)
        if self.rules_revision > 2:  # Earlier digests also covered which options the board allowed.
            changes = board.get("rule_changes", {})
            board["rule_changes"] = {name: changes[name] for name in changes if not name.startswith("has_")}
        options = {name: value for name, value in self.changed_options().items() if name != "overrides"}
        game = [board, self.players, options, self.rules_revision]
        return hashlib.sha256(json.dumps(game, sort_keys=True).encode()).hexdigest()[:32]

    def cards_in_zone(self, areas: int) -> dict[CardName, int]:
        """Return the id of the card in play for each name, where `areas` has a bit for each area in play."""
        in_play = {own.plant.number: own.card for own in self._area_cards if areas >> own.area & 1}
        return self.card_ids | in_play if in_play else self.card_ids

    def changed_options(self) -> dict[str, Any]:
        """Return the options that are not at their defaults, as plain data."""
        return self.options.changed()

    def new_states(self, count: int) -> Array:
        return np.zeros(count, self.dtype)


def is_mixed(setups: Sequence[Setup]) -> bool:
    """Tell whether Outpost stands beside other boards."""
    return any(setup.is_outpost != setups[0].is_outpost for setup in setups)


@lru_cache(maxsize=16)
def rules_of(setups: tuple[Setup, ...]) -> Array:
    """Return the rules of each setup, as one array."""
    if len(setups) == 1:
        return setups[0].rules
    return joined(
        [setup.rules for setup in setups], MIXED_RULES if is_mixed(setups) else setups[0].rules.dtype
    )


def make_setup(
    variant: Variant, players: object, options: dict[str, Any], counts: Sequence[Any] = ()
) -> Setup:
    """Check a user's new game. `counts` are all the numbers of players that share these options."""
    board = load_board(variant)
    name = variant_name(variant)
    if name:
        source: BoardSource = (name, board.revision)
    else:
        source = board_text(board)
        with errors_prefixed(f"{origin(variant)}: "):
            count = check_int("players", players, 2, 6)
            _check_players(board, count)
            if not options.get("overrides"):
                _checked_board(source, count, NO_OVERRIDES)
    setup = setup_from_source(source, players, options)
    if setup.options.overrides != NO_OVERRIDES:
        check_effect(setup.board, setup.options.overrides, counts or [setup.players])
    return setup


def setup_from_source(
    source: BoardSource, players: object, options: dict[str, Any], rules_revision: int = RULES_REVISION
) -> Setup:
    count = check_int("players", players, 2, 6)
    board = _checked_board(source, count, overrides_text(options.get("overrides")))
    checked = check_options(board, count, options)
    return _shared_setup(source, count, checked, rules_revision)


def _check_players(board: Board, count: int) -> None:
    if count == 2:
        check_two_players(board)
    if str(count) not in board.players:
        raise ValueError(
            f"players: this board is for {', '.join(sorted(board.players))} players, not {count}"
        )


@lru_cache(maxsize=256)
def _checked_board(source: BoardSource, players: int, overrides: str) -> Board:
    board = board_from_text(source) if isinstance(source, str) else built_in_board(*source)
    _check_players(board, players)
    if overrides != NO_OVERRIDES:
        return overridden(board, players, overrides)
    check_table(board, players)
    return board


@lru_cache(maxsize=256)
def _shared_setup(source: BoardSource, players: int, options: Options, rules_revision: int) -> Setup:
    return Setup(source, players, options, rules_revision)
