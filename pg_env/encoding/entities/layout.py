"""The shapes of the entity tables, for one setup or for a padded mix of them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from pg_env.components.board import FUELS
from pg_env.components.limits import MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.action_table import OUTPOST_CARD
from pg_env.encoding.encoder import BaseLayout, Encoder, Form
from pg_env.encoding.entities.classic import write_classic
from pg_env.encoding.entities.constants import (
    CLASSIC_CONSTANTS,
    OUTPOST_CONSTANTS,
    BoardGraph,
    board_graph,
    card_rows,
    constants_of,
)
from pg_env.encoding.entities.outpost import write_outpost
from pg_env.encoding.entities.state import CLASSIC_TABLES, LARGEST_BYTE, OUTPOST_TABLES, EntityLookups
from pg_env.encoding.kernels import kernels_for
from pg_env.engine import state as kinds
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of
from pg_env.engine.notation import CITY_KINDS, VERBS
from pg_env.engine.outpost.state import MOON_BASE, OUTPOST
from pg_env.engine.setup import Setup
from pg_env.support.files import fold
from pg_env.support.structs import Array


class EntityLayout(BaseLayout):
    """An EntityLayout names the tables of the entity observation, and holds what never changes in a game.

    Attributes:
        columns: The names of each table's columns.
        shapes: The shape of each table, for one game.
        boards: A BoardGraph for each board and number of players. A game's `board` column indexes it.
        constants: Tables of what never changes. Each starts with an axis for the boards.
        constant_columns: The names of their columns.
        kinds: The kinds of move, which `action_kinds` and the `decision` column index.
        action_kinds: The kind of each action.
        action_tables: The table that each action points at. `action_rows` gives the row.
        action_names: What each action means, such as "offer slot 0" or "build Essen".
        action_count: The size of the action space.
        hash: A text that is equal for games whose arrays mean the same.
    """

    def __init__(self, encoder: Encoder) -> None:
        setups, is_outpost = encoder.setups, encoder.setup.is_outpost
        tables = OUTPOST_TABLES if is_outpost else CLASSIC_TABLES
        self.columns = {name: tuple(columns.declared) for name, columns in tables.items()}
        rows = [_rows(setup) for setup in setups]
        self.shapes = {name: (*max(one[name] for one in rows), len(self.columns[name])) for name in tables}
        self.boards: tuple[BoardGraph, ...] = tuple(map(board_graph, setups))
        constants = OUTPOST_CONSTANTS if is_outpost else CLASSIC_CONSTANTS
        self.constant_columns = {name: tuple(columns.declared) for name, columns in constants.items()}
        figures = [constants_of(setup) for setup in setups]
        self.constants = {name: _padded([one[name] for one in figures]) for name in constants}
        self.kinds = VERBS[: kinds.HIRE + 1]
        self.action_kinds = np.array([kind for kind, _ in encoder.actions.keys])
        self.action_tables = tuple(_table_of(*key) for key in encoder.actions.keys)
        self._targets = np.array([_targets(encoder, board) for board in range(len(setups))])
        names = [(list(map(fold, board.cities)), board.cards, board.players) for board in self.boards]
        hidden = encoder.setup.options.hidden_money
        super().__init__(encoder, (self.columns, self.shapes, encoder.actions.keys, names, hidden))

    def __repr__(self) -> str:
        tables = ", ".join(f"{name} {shape}" for name, shape in self.shapes.items())
        return f"<EntityLayout {self.hash}: {tables}, {self.action_count} actions>"

    @property
    def edge_index(self) -> Array:
        """Return the `edge_index` of the layout's only board."""
        return self._only_board("edge_index").edge_index

    @property
    def edge_cost(self) -> Array | None:
        """Return the `edge_cost` of the layout's only board."""
        return self._only_board("edge_cost").edge_cost

    def split(self, observation: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
        """Return views of an observation, or of a batch of them, by the names of table and column."""
        return {
            table: {name: observation[table][..., i] for i, name in enumerate(columns)}
            for table, columns in self.columns.items()
        }

    def action_rows(self, observation: Mapping[str, Array]) -> Array:
        """Return the row that each action points at in its table, for an observation or a batch of them.

        An offer points at the card in that slot, and a bid at the lot. An action with nothing to point at
        gets -1: the slot is empty, or the game's board lacks the city, the fuel or the card.
        """
        game, columns = np.asarray(observation["game"]), self.columns
        cards = [game[..., [columns["game"].index("lot")]]]
        if "plant_0" in columns["players"]:
            plants = [columns["players"].index(f"plant_{slot}") for slot in range(MAX_PLANTS)]
            cards.append(np.asarray(observation["players"])[..., 0, plants])
        else:
            cards.append(np.zeros((*game.shape[:-1], MAX_PLANTS), game.dtype))
        cards.append(np.asarray(observation["market"])[..., columns["market"].index("card")])
        named = np.concatenate(cards, axis=-1).astype(np.int64) - 1
        targets = self._targets[game[..., columns["game"].index("board")].astype(np.int64)]
        looked_up = np.take_along_axis(named, np.maximum(_LOT - targets, 0), axis=-1)
        return np.where(targets <= _LOT, looked_up, targets)

    def _only_board(self, wanted: str) -> BoardGraph:
        if len({setup.source for setup in self.encoder.setups}) > 1:
            raise AttributeError(f"this layout mixes boards, so read layout.boards[board].{wanted}")
        return self.boards[0]


class EntityEncoder(Encoder):
    """The observation that fits every board."""

    name = base = "entities"
    mixes = True
    lookups_type = EntityLookups
    kernels = kernels_for(by_family(write_classic, write_outpost))
    layout: EntityLayout

    def _lay_out(self) -> tuple[Any, dict[str, Form]]:
        for setup in self.setups:
            _check_prices(setup)
        layout = EntityLayout(self)
        self._tables = OUTPOST_TABLES if self.setup.is_outpost else CLASSIC_TABLES
        return layout, {name: (layout.shapes[name], table.scalar) for name, table in self._tables.items()}

    def _fill(self, lookups: EntityLookups, board: int) -> None:
        setup = self.setups[board]
        cards = list(card_rows(setup).values())
        lookups.board, lookups.card_rows = board, len(cards)
        lookups.is_card[: len(cards)] = lookups.is_numbered[: setup.rules[0].card_count] = 1
        lookups.card_row[cards] = range(1, len(cards) + 1)
        fuels = sorted(range(len(FUELS)), key=lambda kind: FUELS[kind] not in setup.fuel_names)
        lookups.fuel_row[:] = fuels[:MAX_FUELS]
        for observer in range(setup.players):
            lookups.seat_bits[observer, : setup.players] = np.roll(1 << np.arange(setup.players), -observer)
        lookups.seat_bits[:, MAX_PLAYERS] = (setup.players == 2) << kinds.TRUST

    def space(self) -> spaces.Dict:
        """Return a new Gymnasium space for one observation."""
        boxes = []
        for name, table in self._tables.items():
            highs = [column.high or np.iinfo(table.scalar).max for column in table.declared.values()]
            high: Array = np.broadcast_to(highs, self.layout.shapes[name]).astype(table.scalar)
            boxes.append((name, spaces.Box(0, high, dtype=table.scalar)))
        space: Any = spaces.Dict(boxes)
        if len(self.setups) > 1:  # A model is saved with its space, and can then play with this padding.
            games = [(setup.source, setup.players, setup.changed_options()) for setup in self.setups]
            space.games = json.dumps(games)
        return space


# A target is a row, or -1, or one of these: it says which column names the card.
_LOT, _FIRST_PLANT, _FIRST_SLOT = -2, -3, -3 - MAX_PLANTS


def _table_of(kind: int, label: Any) -> str:
    if kind in (kinds.PASS, kinds.HIRE):
        return "game"
    if kind in (kinds.BUY, kinds.DROP):
        return "fuels"
    return "cities" if kind in CITY_KINDS and label != OUTPOST_CARD else "cards"


def _targets(encoder: Encoder, board: int) -> list[int]:
    r, slots = encoder.rules[board], encoder.rules["market_size"].max()

    def target(kind: int, label: Any, move: int) -> int:
        if move == NO_MOVE or (kind == kinds.OFFER and label >= slots):
            return -1
        if kind == kinds.BID:
            return _LOT
        if kind == kinds.OFFER:
            return _FIRST_SLOT - label
        if kind in (kinds.SCRAP, kinds.ATTACH, kinds.RUN):
            return _FIRST_PLANT - (label[0] if kind == kinds.RUN else label)
        if kind == kinds.INSTALL:
            return argument_of(move) - 1
        if kind == kinds.MOON or (kind in CITY_KINDS and label == OUTPOST_CARD):
            return int(r.technology[MOON_BASE if kind == kinds.MOON else OUTPOST]) - 1
        return label

    return [
        target(*key, move)
        for key, move in zip(encoder.actions.keys, encoder.actions.moves[board], strict=True)
    ]


def _check_prices(setup: Setup) -> None:
    """Only the prices of far cities may saturate."""
    board = setup.board
    steps = [cost or 0 for *_, cost in board.links] + [city.district_cost or 0 for city in board.cities]
    step = max(*steps, *board.link_cost_tiles, board.rule_set.transit_cost)
    if (dearest := step + max(max(city.spaces) for city in board.cities)) > LARGEST_BYTE:
        raise ValueError(
            f"observation: the entities show prices up to {LARGEST_BYTE}, and on {board.name} a house beside "
            f'a network may cost {dearest}: use "floats", or lower the costs of its spaces and links'
        )


def _rows(setup: Setup) -> dict[str, tuple[int, ...]]:
    return {
        "game": (),
        "players": (setup.players + (setup.players == 2),),
        "market": (int(setup.rules["market_size"][0]),),
        "cards": (len(card_rows(setup)),),
        "cities": (len(setup.city_names),),
        "fuels": (len(FUELS),),
        "links": (len(setup.board.links),),
    }


def _padded(tables: list[Array]) -> Array:
    """Stack the tables, with rows of zeros after the shorter ones."""
    stacked = np.zeros((len(tables), *max(table.shape for table in tables)), tables[0].dtype)
    for board, table in enumerate(tables):
        stacked[board, : len(table)] = table
    return stacked
