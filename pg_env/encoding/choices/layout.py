"""Where each block of the choices lies, and the encoder that writes them."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from pg_env.components.limits import MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.choices.classic import fill_plants
from pg_env.encoding.choices.columns import BLOCKS, CHOICES, LIMIT, SIZE, UNUSED, Block, Switches, slices_of
from pg_env.encoding.choices.kernels import (
    choice_of_action,
    list_games,
    mask_of_choices,
    order_games,
    routine_choice,
    write_choices,
)
from pg_env.encoding.choices.listing import NEAR
from pg_env.encoding.choices.state import CLOSED, ChoiceLookups
from pg_env.encoding.encoder import ONE_BOARD, Encoder, FlatLayout, Form, Reading
from pg_env.encoding.kernels import loops_for
from pg_env.encoding.lookups import edge_starts
from pg_env.encoding.recent import RECENT_SCALES, Recent
from pg_env.engine.distances import cheapest_paths
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.setup import Setup
from pg_env.support.folding import fold
from pg_env.support.structs import Array, dtype_of

_ONE_GAME = np.zeros(1, np.int64)
_ONE_SEAT = [np.array([seat]) for seat in range(MAX_PLAYERS)]


class ChoiceLayout(FlatLayout):
    """A ChoiceLayout names the parts of the choices. It is the same for every game.

    Attributes:
        slices: Where each named block lies in the observation.
        shapes: The shape of each block.
        columns: The names along each block's last axis. A column whose meaning depends on the kind of
            choice, or on whether the game is Outpost, has all its names, joined by "/".
        cases: For each block and each such case, the plain names. An unused column has None.
        observation_size: The number of floats.
        action_names: "choice 0" and so on. `game.choices()` says what they play.
        action_count: The size of the action space.
        hash: A text that stands for this layout.
    """

    def __init__(self, encoder: Encoder, blocks: dict[str, Block]) -> None:
        self.slices = slices_of(blocks)
        self.observation_size = max(part.stop for part in self.slices.values())
        self.shapes = {name: block.shape for name, block in blocks.items()}
        self.cases = {
            name: {case: _names(parts) for case, parts in block.cases.items()}
            for name, block in blocks.items()
        }
        self.columns = {name: _joined_names(cases) for name, cases in self.cases.items()}
        super().__init__(encoder, ("choices", self.shapes))


def _names(parts: Any) -> tuple[str | None, ...]:
    """Name the columns of a row. A part that it has more than once, such as a fuel, is numbered."""
    names = []
    for i, part in enumerate(parts):
        prefix = f"{part.__name__.lower()}_{parts[:i].count(part)}_" if parts.count(part) > 1 else ""
        for name, column in part.declared.items():
            names.append(None if column.meaning == UNUSED else prefix + name)
    return tuple(names)


def _joined_names(cases: dict[str, tuple[str | None, ...]]) -> tuple[str, ...]:
    """Give each column all the names that it has in any case."""
    columns = zip(*cases.values(), strict=True)
    return tuple("/".join(dict.fromkeys(filter(None, names))) for names in columns)


class ChoiceEncoder(Encoder):
    """The observation that is the same on every board. An action picks one of the choices that it shows."""

    name = base = "choices"
    mixes = True
    plays_choices = True
    lookups_dtype = dtype_of(ChoiceLookups)
    kernels = loops_for(write_choices, mask_of_choices, choice_of_action, routine_choice)
    listed_width = CHOICES
    blocks: ClassVar[dict[str, Block]] = BLOCKS

    def _lay_out_actions(self) -> tuple[tuple[str, ...], Array]:
        return tuple(f"choice {i}" for i in range(CHOICES)), self.lookups

    def _lay_out(self) -> tuple[Any, dict[str, Form]]:
        layout = ChoiceLayout(self, self.blocks)
        return layout, {self.name: ((layout.observation_size,), np.float32)}

    def _fill(self, lookups: ChoiceLookups, board: int) -> None:
        setup = self.setups[board]
        lookups.any_action = self.any_action
        lookups.jump_bids = self.jump_bids
        cities = len(setup.city_names)
        by_name = sorted(range(cities), key=lambda city: fold(setup.city_names[city]))
        lookups.city_of_rank[:cities] = by_name
        lookups.rank[by_name] = range(cities)
        lookups.most_credit = _most_credit(setup)
        lookups.distance[:] = CLOSED
        lookups.distance[:cities, :cities] = _distances(setup)
        lookups.fuel_row[: len(setup.fuel_names)] = _fuel_rows(setup)
        lookups.switches[:] = _switches(setup, self.counts_money)
        if not setup.is_outpost:
            fill_plants(setup.rules, self.lookups[board:])

    def space(self) -> spaces.Box:
        """Return a new Gymnasium space for one observation."""
        space: Any = self._box()
        if self.has_jump_bids:  # A model is saved with its space, and then knows what it was trained with.
            space.jump_bids = True
        return space

    def _box(self) -> spaces.Box:
        return spaces.Box(-LIMIT, LIMIT, (SIZE,), np.float32)

    def read(self, states: Array, games: Array, boards: Array) -> Reading:
        seats = self.seat_order(states, games, boards)
        tables = self.empty(len(games))
        masks = self.new_masks(len(games))
        listed = self.observe_into(states, games, seats[:, 0].copy(), tables, masks, boards)
        return Reading(tables[0], masks.view(np.bool_), listed, seats)

    def observe_one(self, states: Array, seat: int) -> tuple[Array, Array]:
        """Do as the base does, through the kernel for many games: one of its own takes seconds to compile."""
        floats = np.empty((1, self.layout.observation_size), np.float32)
        masks = np.empty((1, CHOICES), np.int8)
        listed = np.empty((1, CHOICES), np.int64)
        self._observe_games(states, ONE_BOARD, _ONE_GAME, _ONE_SEAT[seat], (floats,), masks, listed, 0, 1)
        return floats[0], masks[0]

    def listed(self, states: Array, games: Array, boards: Array = ONE_BOARD) -> Array:
        choices = np.empty((len(games), CHOICES), np.int64)
        list_games(self.rules, self.lookups, states, boards, games, choices)
        return choices

    def seat_order(self, states: Array, games: Array, boards: Array) -> Array:
        """Return the seats in the order of the observation's rows: the mover, and then in player order."""
        seats = np.empty((len(games), MAX_PLAYERS), np.int64)
        order_games(self.rules, states, boards, games, seats)
        return seats

    def masks(
        self, states: Array, games: Array, boards: Array = ONE_BOARD, out: Array | None = None
    ) -> Array:
        return np.not_equal(self.listed(states, games, boards), NO_MOVE, out=out)

    def _resolve(self, states: Array, games: Array, actions: Array, boards: Array) -> tuple[Array, Array]:
        listed = self.listed(states, games, boards)
        if self.any_action:
            actions = actions % np.count_nonzero(listed != NO_MOVE, axis=1)
        chosen = listed[np.arange(len(games)), actions]
        lacking = chosen == NO_MOVE
        return np.where(lacking, listed[:, 0], chosen), lacking & (states["ending"][games] == 0)

    def resolve_one(self, states: Array, action: int) -> tuple[int, bool]:
        listed = self.listed(states, _ONE_GAME)[0].tolist()
        if self.any_action:
            action %= CHOICES - listed.count(NO_MOVE)
        return (listed[0], False) if listed[action] == NO_MOVE else (listed[action], True)


class RecentChoiceEncoder(ChoiceEncoder):
    """The choices, followed by what each player has just paid, earned and bid."""

    name = "choices+recent"
    blocks = BLOCKS | {
        "recent": Block("What the same players have just done", (MAX_PLAYERS,), {"all": (Recent,)})
    }

    def _box(self) -> spaces.Box:
        """A count must be exact, so the recent amounts are not cut off."""
        choices = super()._box()
        high = np.tile(RECENT_SCALES * 2**31, MAX_PLAYERS).astype(np.float32)
        return spaces.Box(np.append(choices.low, 0 * high), np.append(choices.high, high), dtype=np.float32)


def _switches(setup: Setup, counts_money: bool) -> list[float]:
    rules = setup.board.rule_set
    r = setup.rules[0]
    figures = {
        "hidden_money": setup.options.hidden_money and not counts_money,
        "starting_cities": setup.options.starting_cities,
        "replace_two_if_unsold": rules.replace_lowest_if_unsold == 2,
        "outpost": setup.is_outpost,
        "market_size": (r.market_size - 8) / 2,
        "current_market": (rules.current_market - 4) / 2,
        "houses": (rules.houses - 20) / 5,
        "step2_cities": (min(r.step2_cities, 20) - 7) / 3,
    }
    return [figures[name] if name in figures else bool(getattr(rules, name)) for name in Switches.declared]


def _fuel_rows(setup: Setup) -> list[int]:
    """Return each fuel's row: the hybrids' fuels come first, and uranium has the last row."""
    hybrid = setup.board.rule_set.hybrid_fuels
    ordered = sorted(setup.fuel_names, key=lambda name: name not in hybrid)
    rows = {name: row for row, name in enumerate(ordered)}
    if ordered[-1:] == ["uranium"]:
        rows["uranium"] = MAX_FUELS - 1
    return [rows[name] for name in setup.fuel_names]


def _most_credit(setup: Setup) -> int:
    r = setup.rules[0]
    starts = edge_starts(setup)
    costs = np.zeros(len(starts)) if setup.is_outpost else r.edge_cost[: len(starts)] - r.transit_cost
    savings = np.bincount(starts, np.maximum(NEAR - costs, 0), minlength=1)
    return int(savings.max()) // 8


@lru_cache(maxsize=256)
def _distances(setup: Setup) -> Array:
    """Return the cost of connecting any two cities over the whole map. Dealt links count at their mean."""
    r = setup.rules[0]
    cities = len(setup.city_names)
    starts = edge_starts(setup)
    edges = np.stack([starts, r.edge_to[: len(starts)]], axis=1)
    costs = np.full(len(edges), round(np.mean(r.tiles[: r.tile_count]))) if setup.is_outpost else r.edge_cost
    distances = cheapest_paths(cities, edges, costs[: len(edges)]) - r.transit_cost
    np.fill_diagonal(distances, CLOSED)  # A city is no neighbor of its own.
    return np.minimum(distances, CLOSED)
