"""The shapes of the entity tables, for one setup or for a padded mix of them."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from pg_env.components.board import FUELS
from pg_env.components.limits import MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.action_table import OUTPOST_CARD
from pg_env.encoding.columns import Columns
from pg_env.encoding.encoder import BaseLayout, Encoder, Form
from pg_env.encoding.entities.constants import (
    BoardGraph,
    board_graph,
    card_rows,
    constants_of,
    declared_constants,
)
from pg_env.encoding.entities.extra import EXTRA_TABLES, needs_extra_tables
from pg_env.encoding.entities.kernels import entity_kernels
from pg_env.encoding.entities.state import CLASSIC_TABLES, LARGEST_BYTE, OUTPOST_TABLES, EntityLookups
from pg_env.encoding.lookups import market_slots
from pg_env.encoding.recent import Recent
from pg_env.engine import state as kinds
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.moves import NO_MOVE, argument_of
from pg_env.engine.outpost.state import MOON_BASE, OUTPOST
from pg_env.engine.setup import Setup
from pg_env.engine.words import CITY_KINDS, VERBS
from pg_env.support.folding import fold
from pg_env.support.structs import Array, dtype_of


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

    def __init__(self, encoder: Encoder, tables: dict[str, type[Columns]], has_extra: bool) -> None:
        setups = encoder.setups
        self.columns = {name: tuple(columns.declared) for name, columns in tables.items()}
        rows = [_rows(setup) for setup in setups]
        self.shapes = {name: (*max(one[name] for one in rows), len(self.columns[name])) for name in tables}
        self.boards: tuple[BoardGraph, ...] = tuple(map(board_graph, setups))
        constants = declared_constants(encoder.setup.is_outpost, has_extra)
        self.constant_columns = {name: tuple(columns.declared) for name, columns in constants.items()}
        figures = [constants_of(setup, has_extra) for setup in setups]
        self.constants = {name: _padded([one[name] for one in figures]) for name in constants}
        self.kinds = VERBS if has_extra else VERBS[: kinds.HIRE + 1]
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

    def split(self, observation: Mapping[str, Array]) -> dict[str, Any]:
        """Return views of an observation, or of a batch of them, by the names of table and column.

        The table `recent` stays one array, as it is among the choices.
        """
        views: dict[str, Any] = {
            table: {name: observation[table][..., i] for i, name in enumerate(columns)}
            for table, columns in self.columns.items()
        }
        if "recent" in views:
            views["recent"] = observation["recent"]
        return views

    def action_rows(self, observation: Mapping[str, Array]) -> Array:
        """Return the row that each action points at in its table, for an observation or a batch of them.

        An offer points at the card in that slot, and a bid at the lot. An action with nothing to point at
        gets -1: the slot is empty, or the game's board lacks the city, the fuel or the card.
        """
        game = np.asarray(observation["game"])
        columns = self.columns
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
    lookups_dtype = dtype_of(EntityLookups)
    has_recent: ClassVar[bool] = False
    layout: EntityLayout

    def _lay_out(self) -> tuple[Any, dict[str, Form]]:
        for setup in self.setups:
            _check_prices(setup)
        has_extra = any(map(needs_extra_tables, self.setups))
        self._tables = dict(OUTPOST_TABLES if self.setup.is_outpost else CLASSIC_TABLES)
        if has_extra:
            self._tables |= EXTRA_TABLES
        if self.has_recent:
            self._tables["recent"] = Recent
        self.kernels = entity_kernels(has_extra, self.has_recent)
        layout = EntityLayout(self, self._tables, has_extra)
        return layout, {name: (layout.shapes[name], table.scalar) for name, table in self._tables.items()}

    def _fill(self, lookups: EntityLookups, board: int) -> None:
        setup = self.setups[board]
        cards = list(card_rows(setup))
        lookups.board = board
        lookups.card_rows = len(cards)
        lookups.is_card[: len(cards)] = 1
        lookups.is_numbered[: setup.rules[0].card_count] = 1
        lookups.card_row[cards] = range(1, len(cards) + 1)
        fuels = sorted(range(len(FUELS)), key=lambda kind: FUELS[kind] not in setup.fuel_names)
        lookups.fuel_row[:] = fuels[:MAX_FUELS]
        for observer in range(setup.players):
            lookups.seat_bits[observer, : setup.players] = np.roll(1 << np.arange(setup.players), -observer)
        if setup.players == 2:
            lookups.seat_bits[:, MAX_PLAYERS] = 1 << kinds.TRUST

    def space(self) -> spaces.Dict:
        """Return a new Gymnasium space for one observation."""
        boxes = []
        for name, table in self._tables.items():
            highs = [column.high or np.iinfo(table.scalar).max for column in table.declared.values()]
            if name == "game":
                highs[self.layout.columns[name].index("decision")] = len(self.layout.kinds) - 1
            high: Array = np.broadcast_to(highs, self.layout.shapes[name]).astype(table.scalar)
            boxes.append((name, spaces.Box(0, high, dtype=table.scalar)))
        space: Any = spaces.Dict(boxes)
        if len(self.setups) > 1:  # A model is saved with its space, and can then play with this padding.
            games = [(setup.source, setup.players, setup.changed_options()) for setup in self.setups]
            space.games = json.dumps(games)
        return space


class RecentEntityEncoder(EntityEncoder):
    """The entities, with a table of what each player has just paid, earned and bid."""

    name = "entities+recent"
    has_recent = True


# A target is a row, or -1, or one of these: it says which column names the card.
_LOT = -2
_FIRST_PLANT = -3
_FIRST_SLOT = _FIRST_PLANT - MAX_PLANTS


def _table_of(kind: int, label: Any) -> str:
    if kind in (kinds.PASS, kinds.HIRE):
        return "game"
    if kind in (kinds.BUY, kinds.BUY_NORTH, kinds.DROP):
        return "fuels"
    return "cities" if kind in CITY_KINDS and label != OUTPOST_CARD else "cards"


def _targets(encoder: Encoder, board: int) -> list[int]:
    r = encoder.rules[board]
    slots = max(map(market_slots, encoder.setups))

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
        if kind == kinds.SELL_URANIUM:
            return int(r.mines[argument_of(move)]) - 1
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
    step = max(*steps, *board.link_cost_tiles, board.rule_set.transit_cost, board.rule_set.crossing_cost)
    if (dearest := step + max(max(city.spaces) for city in board.cities)) > LARGEST_BYTE:
        raise ValueError(
            f"observation: the entities show prices up to {LARGEST_BYTE}, and on {board.name} a house beside "
            f'a network may cost {dearest}: use "floats", or lower the costs of its spaces and links'
        )


def _rows(setup: Setup) -> dict[str, tuple[int, ...]]:
    companies = setup.players + 1 if setup.players == 2 else setup.players
    rows: dict[str, tuple[int, ...]] = {
        "game": (),
        "players": (companies,),
        "market": (market_slots(setup),),
        "cards": (len(card_rows(setup)),),
        "cities": (len(setup.city_names),),
        "fuels": (len(FUELS),),
        "links": (len(setup.board.links),),
        "recent": (companies,),
    }
    return rows | {name: rows[name.removeprefix("extra_")] for name in EXTRA_TABLES}


def _padded(tables: list[Array]) -> Array:
    """Stack the tables, with rows of zeros after the shorter ones."""
    stacked = np.zeros((len(tables), *max(table.shape for table in tables)), tables[0].dtype)
    for board, table in enumerate(tables):
        stacked[board, : len(table)] = table
    return stacked
