"""The action table: which move each action of the `Discrete` space stands for, on each board of a batch."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from pg_env.components.board import FUELS
from pg_env.components.limits import MAX_CITIES
from pg_env.engine import state as kinds
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.moves import NO_MOVE, argument_of, kind_of, pack, run_argument, slot_and_mix
from pg_env.engine.notation import fixed_move_text
from pg_env.engine.outpost.state import PLANT, SHELTER
from pg_env.engine.play import is_listed
from pg_env.engine.setup import Setup
from pg_env.engine.state import PASS, State
from pg_env.engine.words import CITY_KINDS, VERBS
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array, Int16s, Struct, UInt16s, dtype_of

Arguments = dict[int, dict[Any, int]]

PASS_ACTION = 0
OUTPOST_CARD = MAX_CITIES  # As a label, this comes after every city.
_USUAL_MOVES = 6  # No processor predicts how many moves there are, so this many are handled with no branch.


class Actions(Struct):
    """One board's actions, as kernels read them."""

    action_of: Annotated[UInt16s, pack(0, 256)]
    move_of: Annotated[Int16s, 1024]


ACTIONS = dtype_of(Actions)


class ActionTable:
    """The actions of several setups together: cities share an action by row, and fuels by kind.

    Attributes:
        keys: The kind of move and the label of each action, which mean the same on every board.
        moves: For each setup, the move of each action. One that only other boards have plays NO_MOVE.
        names: What each action means.
        records: An `Actions` record for each setup.
    """

    def __init__(self, setups: Sequence[Setup]) -> None:
        boards = [_arguments(setup) for setup in setups]
        self.keys = [
            (kind, label)
            for kind in boards[0]
            for label in sorted({label for board in boards for label in board[kind]})
        ]
        self.moves = [
            [pack(kind, board[kind][label]) if label in board[kind] else NO_MOVE for kind, label in self.keys]
            for board in boards
        ]
        self.records = np.zeros(len(setups), ACTIONS)
        for record, moves in zip(self.records, np.array(self.moves), strict=True):
            record.move_of[: len(moves)] = moves
            record.action_of[moves[moves != NO_MOVE]] = np.flatnonzero(moves != NO_MOVE)
        same_cities = all(setup.city_names == setups[0].city_names for setup in setups)
        self.names = tuple(self._name(setups, action, same_cities) for action in range(len(self.keys)))

    def _name(self, setups: Sequence[Setup], action: int, same_cities: bool) -> str:
        kind, label = self.keys[action]
        setup, move = next((s, m[action]) for s, m in zip(setups, self.moves, strict=True) if m[action] >= 0)
        if kind in (kinds.OFFER, kinds.SCRAP, kinds.ATTACH):
            return f"{VERBS[kind]} slot {label}"
        if kind == kinds.BID:
            return f"bid +{label}"
        if kind == kinds.RUN:
            return "run slot {} mix {}".format(*slot_and_mix(argument_of(move)))
        if kind in CITY_KINDS and label != OUTPOST_CARD and not same_cities:
            return f"{VERBS[kind_of(move)]} city {label}"
        return fixed_move_text(setup, move)


def _arguments(setup: Setup) -> Arguments:
    """For each kind of move in the table's order, the arguments that it takes here, by their labels."""
    r = setup.rules[0]
    cities = _numbered(len(setup.city_names))
    return {
        kinds.PASS: {0: 0},
        kinds.OFFER: _numbered(setup.board.rule_set.offer_slots),
        kinds.BID: {step: step for step in r.raises[: r.raise_count].tolist()},
        **(_outpost_arguments(setup) if setup.is_outpost else _classic_arguments(setup)),
        kinds.PLACE_TRUST: cities if setup.players == 2 else {},
        kinds.MARK: cities if setup.options.starting_cities else {},
        kinds.ATTACH: _numbered(MAX_PLANTS) if "transformer" in setup.options.promos else {},
        **({} if setup.is_outpost else _extra_arguments(setup)),
    }


def _outpost_arguments(setup: Setup) -> Arguments:
    r = setup.rules[0]
    cities = _numbered(len(setup.city_names))
    outpost = {OUTPOST_CARD: len(cities)}
    return {
        kinds.BUILD: cities | outpost,
        kinds.PLANT_SITE: {city: city for city in cities if r.site[city] == PLANT} | outpost,
        kinds.SHELTER_SITE: {city: city for city in cities if r.site[city] == SHELTER} | outpost,
        kinds.MOON: {PLANT: PLANT, SHELTER: SHELTER},
        kinds.INSTALL: {int(r.number[card]): card for card in r.plants[: r.plant_count].tolist()},
        kinds.HIRE: {0: 0},
    }


def _classic_arguments(setup: Setup) -> Arguments:
    mixes = range(setup.rules[0].mix_count.max())
    return {
        kinds.SCRAP: _numbered(MAX_PLANTS),
        kinds.DROP: _fuels(setup),
        kinds.BUY: _fuels(setup),
        kinds.BUILD: _numbered(len(setup.city_names)),
        kinds.RUN: {(slot, mix): run_argument(slot, mix) for slot in range(MAX_PLANTS) for mix in mixes},
    }


def _extra_arguments(setup: Setup) -> Arguments:
    """Return the arguments of the moves that only some boards have."""
    r = setup.rules[0]
    return {
        kinds.JUMP: {city: city for city in np.flatnonzero(r.first_city).tolist()} if r.jump else {},
        kinds.BUY_NORTH: {label: fuel for label, fuel in _fuels(setup).items() if r.north_slots[fuel]},
        kinds.SELL_URANIUM: {int(r.number[r.mines[mine]]): mine for mine in range(r.mine_count)},
    }


def _fuels(setup: Setup) -> dict[int, int]:
    return {FUELS.index(name): fuel for fuel, name in enumerate(setup.fuel_names)}


def _numbered(count: int) -> dict[int, int]:
    return {i: i for i in range(count)}


@kernel
def board_of(boards: Array, game: int) -> int:
    """Return a game's index into its batch's setups. A batch with one setup need not list them."""
    return boards[game] if len(boards) else 0


@kernel
def mark_moves(s: State, actions: Actions, seat: int, out: Array) -> None:
    """Mark the legal actions. A seat that is not to move may pass, since learners fail on an empty mask."""
    for i in range(len(out)):
        out[i] = 0
    if seat != s.seat or s.ending:
        out[PASS_ACTION] = 1
        return
    for i in range(_USUAL_MOVES):
        out[actions.action_of[s.moves[min(i, s.move_count - 1)]]] = 1
    for i in range(_USUAL_MOVES, s.move_count):
        out[actions.action_of[s.moves[i]]] = 1


@kernel
def move_of_action(s: State, actions: Actions, action: int) -> tuple[int, bool]:
    """Return the move, and whether it is legal. With an illegal one comes the first legal move."""
    move = actions.move_of[action]
    if s.ending:
        return PASS, True
    listed = False
    for i in range(_USUAL_MOVES):
        listed |= (s.moves[i] == move) & (i < s.move_count)
    return (move, True) if listed or is_listed(s, move) else (s.moves[0], False)


@entry
def resolve_action(states: Array, records: Array, action: int) -> tuple[int, bool]:
    """Do what `move_of_action` does, for a batch of one game."""
    return move_of_action(states[0], records[0], action)


@entry
def resolve_games(
    records: Array,
    states: Array,
    boards: Array,
    games: Array,
    actions: Array,
    moves: Array,
    illegal: Array,
) -> None:
    """Write the move that each action plays, and whether the action was illegal."""
    for i in range(len(games)):
        moves[i], legal = move_of_action(states[games[i]], records[board_of(boards, games[i])], actions[i])
        illegal[i] = not legal


@entry
def mask_games(states: Array, records: Array, boards: Array, games: Array, masks: Array) -> None:
    """Write the mask of the seat to move in each of these games."""
    for i in range(len(games)):
        s = states[games[i]]
        mark_moves(s, records[board_of(boards, games[i])], s.seat, masks[i])
