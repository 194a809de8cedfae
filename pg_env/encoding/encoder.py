"""What every encoder does: it turns games into arrays, and actions into moves."""

import hashlib
import math
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.action_table import ActionTable, mask_games, resolve_action, resolve_games
from pg_env.encoding.intrinsics import Tables
from pg_env.encoding.kernels import Constants, Kernels, Results, Slots
from pg_env.encoding.lookups import fill_lookups
from pg_env.engine.moves import NO_MOVE, argument_of, count_of, first_move, kind_of, tokens_of
from pg_env.engine.setup import Setup, rules_of
from pg_env.engine.state import BID, BUY, BUY_NORTH, NOBODY
from pg_env.support.memory import recycled
from pg_env.support.structs import Array, joined
from pg_env.support.threads import run_in_shares

Observation = Any  # It is an array, or a dict of arrays.
Form = tuple[tuple[int, ...], type]  # It is an array's shape and the type of its elements.

ONE_BOARD = np.empty(0, np.int64)  # As `boards`, this says that every game has the first setup.

_GAMES_PER_CALL = 1 << 14  # Ctrl-C is heard only between calls of a kernel.
_FEW_GAMES = 64  # So many are stepped before a second thread would have started.


class Reading(NamedTuple):
    """Decisions as a network meets them. `moves` go with its logits, and `seats` with its values."""

    observations: Observation
    masks: Array
    moves: Array  # It has NO_MOVE for an illegal action.
    seats: Array  # It has NOBODY beyond the players.


class BaseLayout:
    """What the layouts of all observations have.

    Attributes:
        action_names: What each action means, such as "offer slot 0" or "build Essen".
        action_count: The size of the action space.
        hash: A text that is equal for games whose arrays mean the same. Saved policies carry it.
    """

    def __init__(self, encoder: "Encoder", meaning: object) -> None:
        self.encoder = encoder
        self.action_names = encoder.action_names
        self.action_count = len(self.action_names)
        self.hash = hashlib.sha256(repr(meaning).encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.encoder, "layout")


class FlatLayout(BaseLayout):
    """What the layouts of one flat array have."""

    slices: dict[str, slice]
    shapes: dict[str, tuple[int, ...]]
    columns: dict[str, tuple[str, ...]]
    observation_size: int

    def __repr__(self) -> str:
        return f"<Layout {self.hash}: {self.observation_size} floats, {self.action_count} actions>"

    def split(self, observation: Array) -> dict[str, Array]:
        """Return views of an observation, or of a batch of them, by the name of each block."""
        batch = observation.shape[:-1]
        size = observation.shape[-1]
        if size != self.observation_size:
            raise ValueError(f"an observation of this layout has {self.observation_size} floats, not {size}")
        return {
            name: observation[..., part].reshape(batch + self.shapes[name])
            for name, part in self.slices.items()
        }


class Encoder:
    """One observation for one or more setups. `encoder_of` makes it, and the package shares it.

    A subclass gives its `name` and `kernels`, and the methods `_lay_out` and `space`. Its "tables"
    are a tuple of contiguous arrays with a row for each game. In every method `boards` has, for each row
    of `states`, an index into `setups`.

    Attributes:
        layout: The public description of the arrays.
        forms: The shape and the type of each table, for one game.
        moves: The move of each action, in the first setup.
        any_action: Whether action a picks choice a modulo their number, so that none is illegal.
        jump_bids: Whether the choices offer jump bids in games with bids="all".
        counts_money: Whether it shows hidden money, as a player knows it who counts every payment.
    """

    name: ClassVar[str]
    base: ClassVar[str]  # It is the name without "+recent".
    mixes: ClassVar[bool] = False  # It says whether one batch may have several setups.
    plays_choices: ClassVar[bool] = False  # Its actions are choices, and routine decisions are played for it.
    listed_width: ClassVar[int] = 0  # Its kernels list what so many actions play, for each game.
    lookups_dtype: ClassVar[np.dtype[Any]]
    kernels: Kernels

    def __init__(
        self, setups: tuple[Setup, ...], any_action: bool, jump_bids: bool, counts_money: bool
    ) -> None:
        self.setups = setups
        self.setup = setups[0]
        self.any_action = any_action
        self.jump_bids = jump_bids
        self.counts_money = counts_money
        self.players = max(setup.players for setup in setups)
        self.rules = _with_open_money(rules_of(setups)) if counts_money else rules_of(setups)
        self.lookups = np.zeros(len(setups), self.lookups_dtype)
        self.action_names, actions = self._lay_out_actions()
        self.action_count = len(self.action_names)
        self.layout, self.forms = self._lay_out()
        for board, setup in enumerate(setups):
            fill_lookups(self.lookups[board], setup)
            self._fill(self.lookups[board], board)
        self._mixes_players = any(setup.players < self.players for setup in setups)
        self._one_games_forms = list(self.forms.values())
        self._constants = tuple(Constants(self.rules, self.lookups, actions))
        self._observe_game = partial(self.kernels.observe_game, *self._constants)
        self._observe_games = partial(self.kernels.observe_games, *self._constants)

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_encoder, (type(self), self.setups, self.any_action, self.jump_bids, self.counts_money)

    @property
    def has_jump_bids(self) -> bool:
        """Tell whether the choices of any of its games have jump bids."""
        all_bids = any(setup.options.bids == "all" for setup in self.setups)
        return self.plays_choices and self.jump_bids and all_bids

    def _lay_out_actions(self) -> tuple[tuple[str, ...], Array]:
        """Return the names of the actions, and for each setup the record in which kernels look them up."""
        self.actions = ActionTable(self.setups)
        self.moves = self.actions.moves[0]
        return self.actions.names, self.actions.records

    def _lay_out(self) -> tuple[Any, dict[str, Form]]:
        """Return the layout, and the form of each table."""
        raise NotImplementedError

    def _fill(self, lookups: Any, board: int) -> None:
        """Fill in this encoder's own fields of the lookups for one of the setups, if it has any."""

    def space(self) -> spaces.Space[Any]:
        """Return a new Gymnasium space for one observation."""
        raise NotImplementedError

    def wrap(self, tables: Tables) -> Observation:
        """Return the tables as users see them: one alone as an array, and several as a dict."""
        return tables[0] if len(tables) == 1 else dict(zip(self.forms, tables))  # noqa: B905

    @property
    def bytes_per_game(self) -> int:
        """The size of an observation and its mask."""
        sizes = (math.prod(shape) * np.dtype(scalar).itemsize for shape, scalar in self.forms.values())
        return sum(sizes) + self.action_count

    def empty(self, count: int) -> Tables:
        """Return new tables for this many games."""
        return tuple([recycled((count, *shape), scalar) for shape, scalar in self._one_games_forms])

    def new_masks(self, count: int) -> Array:
        """Return new int8 masks for this many games."""
        return recycled((count, self.action_count), np.int8)

    def check_out(self, out: object, count: int) -> Tables:
        """Return a caller's buffers as tables, or raise a ValueError that says what is wrong with them."""
        if len(self.forms) == 1:
            named = [("out", out)]
        elif isinstance(out, Mapping) and out.keys() == self.forms.keys():
            named = [(f"out[{name!r}]", out[name]) for name in self.forms]
        else:
            given = f"one of {list(out)}" if isinstance(out, Mapping) else type(out).__name__
            raise ValueError(f"out must be a dict of the arrays {list(self.forms)}, not {given}")
        return tuple(
            check_buffer(name, array, (count, *shape), scalar)
            for (name, array), (shape, scalar) in zip(named, self.forms.values(), strict=True)
        )

    def observe(
        self, states: Array, games: Array, seats: Array | None = None, boards: Array = ONE_BOARD
    ) -> tuple[Observation, Array]:
        """Return fresh observations and masks of these games, by default for the seats to move."""
        if seats is None:
            seats = np.maximum(states["seat"][games], 0, dtype=np.int64)
        tables = self.empty(len(games))
        masks = self.new_masks(len(games))
        self.observe_into(states, games, seats, tables, masks, boards)
        return self.wrap(tables), masks.view(np.bool_)

    def read(self, states: Array, games: Array, boards: Array) -> Reading:
        """Return the decisions that wait in these games."""
        observations, masks = self.observe(states, games, None, boards)
        moves = self.listed(states, games, boards)
        seats = self.seat_order(states, games, boards)
        return Reading(observations, masks, moves, seats)

    def listed(self, states: Array, games: Array, boards: Array = ONE_BOARD) -> Array:
        """Return what each action plays in each of these games, or NO_MOVE where it is illegal."""
        moves = self.actions.records["move_of"][boards[games] if len(boards) else 0, : self.action_count]
        return np.where(self.masks(states, games, boards), moves, np.int64(NO_MOVE))

    def seat_order(self, states: Array, games: Array, boards: Array) -> Array:
        """Return the seats in the order of the observation's rows: the mover, and then clockwise."""
        players = self.rules["players"][boards[games], None]
        rows = np.arange(MAX_PLAYERS)
        return np.where(rows < players, (states["seat"][games, None] + rows) % players, NOBODY)

    def observe_into(
        self,
        states: Array,
        games: Array,
        seats: Array,
        tables: Tables,
        masks: Array,
        boards: Array = ONE_BOARD,
        part: slice = slice(None),
    ) -> Array:
        """Write the view of `seats[i]` in `games[i]` to row i, and return what the kernel has listed.

        A seat that a game lacks gets zeros.
        """
        listed = np.empty((len(games), self.listed_width), np.int64)
        start, stop, _ = part.indices(len(games))
        self._observe_games(states, boards, games, seats, tables, masks, listed, start, stop)
        if self._mixes_players:
            absent = seats[part] >= self.rules["players"][boards[games[part]]]
            if absent.any():
                for table in tables:
                    table[part][absent] = 0
        return listed

    def observe_one(self, states: Array, seat: int) -> tuple[Observation, Array]:
        """Return a seat's observation and its int8 mask, in a batch of one game."""
        tables: Tables = tuple([np.empty(shape, scalar) for shape, scalar in self._one_games_forms])
        mask = np.empty(self.action_count, np.int8)
        self._observe_game(states, seat, tables, mask)
        return self.wrap(tables), mask

    def step(self, slots: Slots, games: Array, actions: Array, results: Results, threads: int) -> None:
        """Play `actions[i]`, or RESTART, in the slot `games[i]`, and write that slot's row of the results."""
        most = _GAMES_PER_CALL * threads
        while len(games) > most:
            self.step(slots, games[:most], actions[:most], results, threads)
            games = games[most:]
            actions = actions[most:]
        if threads > 1:
            threads = min(threads, 1 + len(games) // _FEW_GAMES)
        work = partial(self.kernels.step_games, (self._constants, slots[:], results[:]), games, actions)
        run_in_shares(work, len(games), threads)

    def masks(
        self, states: Array, games: Array, boards: Array = ONE_BOARD, out: Array | None = None
    ) -> Array:
        """Return the masks of the seats to move, as booleans."""
        masks = np.empty((len(games), self.action_count), np.bool_) if out is None else out
        mask_games(states, self.actions.records, boards, games, masks.view(np.int8))
        return masks

    def check_actions(self, actions: Any, count: int) -> Array:
        """Return one action for each game as the kernels take them, or raise a ValueError."""
        try:
            array = np.asarray(actions)
        except (TypeError, ValueError) as error:
            raise ValueError(f"actions must be an array of {count} integers: {error}") from None
        if array.shape != (count,):
            raise ValueError(f"actions must have shape ({count},), one for each game, not {array.shape}")
        last = self.action_count - 1
        if array.dtype.kind not in "iu":
            raise ValueError(f"actions must be integers from 0 to {last}, not {array.dtype}")
        checked = array.astype(np.int64)
        unsigned = checked.view(np.uint64)  # A negative action then counts as too high.
        if count and unsigned[unsigned.argmax()] > last:
            game = int(np.argmax(unsigned > last))
            raise ValueError(f"actions[{game}] is {array[game]}; actions run from 0 to {last}")
        return checked

    def resolve(
        self, states: Array, games: Array, actions: Any, strict: bool, boards: Array = ONE_BOARD
    ) -> tuple[Array, Array]:
        """Return the move that each action plays, and which were illegal. With `strict`, those raise."""
        actions = self.check_actions(actions, len(games))
        moves, illegal = self._resolve(states, games, actions, boards)
        if strict and illegal.any():
            i = int(illegal.argmax())
            mask = self.masks(states, games[i : i + 1], boards)[0]
            raise ValueError(f"actions[{i}]: {self.refusal(actions[i], mask)}")
        return moves, illegal

    def _resolve(self, states: Array, games: Array, actions: Array, boards: Array) -> tuple[Array, Array]:
        moves = np.empty(len(games), np.int64)
        illegal = np.empty(len(games), np.bool_)
        resolve_games(self.actions.records, states, boards, games, actions, moves, illegal)
        return moves, illegal

    def resolve_one(self, states: Array, action: int) -> tuple[int, bool]:
        """Return the move that a checked action plays in a batch of one game, and whether it is legal."""
        return resolve_action(states, self.actions.records, action)

    def actions_of(self, moves: Array, boards: Array | int = 0) -> Array:
        """Return the action of each move. Here `boards` has an entry for each move, or one for all."""
        return self.actions.records["action_of"][boards, moves].astype(np.int64)

    def refusal(self, action: int, mask: Array) -> str:
        """Say that an action is not legal, and which are."""
        names = self.action_names
        choices = ", ".join(f"{legal} ({names[legal]})" for legal in np.flatnonzero(mask))
        return f"action {action} ({names[action]}) is not legal; the legal actions are {choices}"


@lru_cache(maxsize=256)
def shared_encoder(
    kind: type[Encoder], setups: tuple[Setup, ...], any_action: bool, jump_bids: bool, counts_money: bool
) -> Encoder:
    """Return the one encoder of this kind for these arguments, which `encoder_of` has checked."""
    return kind(setups, any_action, jump_bids, counts_money)


def _with_open_money(rules: Array) -> Array:
    """Every payment is public, so a player who counts them knows just what open money would show."""
    opened = joined([rules], rules.dtype)
    opened["hidden_money"] = False
    return opened


def agreeing(listed: Any, played: Any) -> Array:
    """Mark the listed actions that play each game's move. A bid counts as the highest listed one below it."""
    same = listed == played[:, None]
    first: Any = first_move(played[:, None])
    firsts: Any = first_move(listed)
    same_kind = kind_of(firsts) == kind_of(first)
    is_purchase = np.isin(kind_of(first), (BUY, BUY_NORTH))
    fuel: Any = np.where(is_purchase, argument_of(first), 0)
    buys_it = is_purchase & same_kind & (count_of(tokens_of(listed), fuel) > 0)
    bids = np.where(same_kind & (kind_of(first) == BID) & (firsts <= first), firsts, NO_MOVE)
    similar = (firsts == first) | buys_it | (firsts == bids.max(axis=1, keepdims=True))
    return np.where(same.any(axis=1, keepdims=True), same, similar & (listed != NO_MOVE))


def check_buffer(name: str, array: object, shape: tuple[int, ...], scalar: type) -> Array:
    """Return a caller's buffer if kernels can write to it, or raise a ValueError that says why not."""
    wanted = f"{name} must be a NumPy array of {np.dtype(scalar)} with shape {shape}"
    if not isinstance(array, np.ndarray):
        raise ValueError(f"{wanted}, not {type(array).__name__}")
    if (array.shape, array.dtype) != (shape, scalar):
        raise ValueError(f"{wanted}, not of {array.dtype} with shape {array.shape}")
    if not array.flags.carray:
        raise ValueError(f"{name} must be writable, aligned and contiguous in C order")
    return np.asarray(array)


def map_arrays(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """Apply a function to an array, or to each in a tuple or in a dict such as the entities' tables."""
    if isinstance(tree, dict):
        return {name: map_arrays(function, tree[name], *(other[name] for other in others)) for name in tree}
    if isinstance(tree, tuple):
        return tuple(map_arrays(function, *parts) for parts in zip(tree, *others, strict=True))
    return None if tree is None else function(tree, *others)
