"""Users' agents: objects with `choose(game)`, and policies with `act(observations, masks)`."""

import copy
import hashlib
import inspect
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from pg_env.agents.base import Agent, AgentError, draws
from pg_env.agents.interface import Interface, encoded, places_among
from pg_env.agents.memory import Memory
from pg_env.encoding.encoder import BaseLayout, Encoder, Observation, map_arrays
from pg_env.encoding.encoders import ENCODERS
from pg_env.engine.loose_moves import meant_move
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.notation import parse_move
from pg_env.engine.setup import Setup
from pg_env.engine.words import VERBS
from pg_env.games.batch_like import BatchLike
from pg_env.games.game import game_of
from pg_env.games.kernels import seed_agents
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_choice, check_flag, errors_prefixed
from pg_env.support.structs import Array

_ONLY_GAME = np.zeros(1, np.int64)


class Adapter(Agent):
    """An agent that stands on a user's object.

    Attributes:
        inner: That object.
        from_class: Whether the user gave its class, so that more of them may be made.
    """

    def __init__(self, name: str, inner: Any, from_class: bool = False) -> None:
        self.name = name
        self.inner = inner
        self.from_class = from_class

    def for_one_game(self) -> Self:
        """Return the agent that plays one seat of one game, which is a new one if its class was given."""
        if not self.from_class:
            return self
        fresh = copy.copy(self)
        fresh.inner = type(self.inner)()
        return fresh

    def on_game_end(self, game: RawGame, seat: int) -> None:
        if callable(hook := getattr(self.inner, "on_game_end", None)):
            hook(game_of(game.movers_copy(seat)), seat)

    def seated(self) -> Agent:
        return _Followers(self) if self.reads_history else self.with_memory()

    def with_memory(self) -> Agent:
        """Return the agent that keeps the object's state for each seat of each game, if it has any."""
        return self


class Chooser(Adapter):
    """The user's object is handed a copy with the secrets made up, so it can neither peek nor meddle."""

    reads_history = True

    def move(self, game: RawGame) -> int:
        text = self.inner.choose(game_of(_copy_to_choose_in(game)))
        try:  # the exact notation is much quicker to read
            return parse_move(game.setup, game.states, text)
        except ValueError as error:
            refusal = error if isinstance(text, str) and text.partition(" ")[0] in VERBS else None
        try:
            return parse_move(game.setup, game.states, meant_move(game.setup, game.states, text))
        except ValueError as error:
            raise AgentError(f"agent {self.name}: {refusal or error}") from None

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        return np.array([self.move(batch.game(row)) for row in rows], np.int64)


def _copy_to_choose_in(game: RawGame) -> RawGame:
    """Return the mover's copy. Its seats have the same streams all game, so a pool in it keeps its member."""
    other = game.movers_copy(int(draws(game.states, game.all_rows)[0]))
    # The true stream could be turned back into the seed of the deck, and its digest cannot.
    digest = hashlib.blake2s(game.states["streams"][0, game.seat].tobytes(), digest_size=6).digest()
    seed_agents(other.states, ~int.from_bytes(digest), 0)
    return other


class _Step(NamedTuple):
    """What a policy with memory saw at a decision, and what it made of it."""

    seen: bytes
    choice: int
    state: Array


class Actor(Adapter):
    """A user's policy, which is handed the observations and masks of many games at once.

    The policy may have these attributes. `observation` names what it reads, "floats" by default. With
    `any_action` its action picks a choice modulo their number, and with `jump_bids = False` its choices
    never have jump bids. A `layout` of a mixed batch has it shown those games padded as they were there. A
    `layout_hash` has it refused for other layouts, with its `trained_on`. If `act` has a parameter `layout`,
    it gets that too. One that has `initial_state` has memory. One that has `on_game_end` follows single
    games, and so is asked about one at a time.
    """

    def __init__(self, name: str, inner: Any, from_class: bool = False) -> None:
        super().__init__(name, inner, from_class)
        self.reads_history = callable(getattr(inner, "on_game_end", None))
        self._takes_layout = _has_parameter(inner.act, "layout")
        with errors_prefixed(f"policy {name}: "):
            self.interface = _interface_of(inner)
        self._own_setups: tuple[Setup, ...] = ()
        layout = getattr(inner, "layout", None)
        if isinstance(layout, BaseLayout) and layout.encoder.name == self.interface.observation:
            self._own_setups = layout.encoder.setups
        self._steps: dict[int, list[_Step]] = {}  # by seat, in the last game that it recalled

    def check(self, setup: Setup) -> None:
        is_own = places_among(self._own_setups, (setup,)) is not None
        with errors_prefixed(f"policy {self.name}: "):
            found = self.interface.encoder(self._own_setups if is_own else setup).layout.hash
        wanted = getattr(self.inner, "layout_hash", None)
        if wanted not in (None, found):
            raise ValueError(
                f"policy {self.name} was trained on {getattr(self.inner, 'trained_on', 'another game')} "
                f"(layout {wanted}), and cannot play {setup} (layout {found})"
            )

    def with_memory(self) -> Agent:
        return _Remembering(self) if self.interface.has_memory else self

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        if self.interface.has_memory:
            return np.array([self._recall(batch.game(row)) for row in rows], np.int64)
        return self.decide(batch, rows, None)

    def initial_state(self, count: int) -> Array:
        """Return the state with which the policy begins so many games."""
        return self._checked_state("initial_state(count)", self.inner.initial_state(count), count)

    def decide(self, batch: BatchLike, rows: Array, state: Array | None) -> Array:
        """Return a move or a choice in each of these games, and update each one's row of `state` in place."""
        moves = np.empty(len(rows), np.int64)
        asked = np.arange(len(rows))
        if self.interface.plays_choices:
            listed = self.interface.encoder(batch.setups).listed(batch.states, rows, batch.setup_ids)
            moves[:] = listed[:, 0]
            asked = np.flatnonzero(listed[:, 1] != NO_MOVE)
        if len(asked) == 0:
            return moves
        for part in encoded(batch, rows[asked], self.interface, self._own_setups):
            encoder = part.encoder
            places = asked[part.places]
            observations, masks = encoder.observe(part.states, part.rows, None, part.boards)
            if state is None:
                actions = self._act(encoder, observations, masks)
            else:
                actions, state[places] = self._act_from(encoder, observations, masks, state[places])
            try:
                moves[places] = encoder.resolve(part.states, part.rows, actions, True, part.boards)[0]
            except ValueError as error:
                raise AgentError(f"agent {self.name}: {error}") from None
        return moves

    def _act(self, encoder: Encoder, *arguments: Any) -> Any:
        if self._takes_layout:
            return self.inner.act(*arguments, layout=encoder.layout)
        return self.inner.act(*arguments)

    def _act_from(
        self, encoder: Encoder, observations: Observation, masks: Array, state: Array
    ) -> tuple[Any, Array]:
        answer = self._act(encoder, observations, masks, state)
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise AgentError(f"agent {self.name}: it has initial_state, so act must return (actions, state)")
        new = self._checked_state("act", answer[1], len(masks))
        if new.shape != state.shape or not np.can_cast(new.dtype, state.dtype, "same_kind"):
            raise AgentError(
                f"agent {self.name}: act was given a state of {state.dtype} with shape {state.shape}, "
                f"and returned one of {new.dtype} with shape {new.shape}"
            )
        return answer[0], new

    def _checked_state(self, method: str, state: Any, count: int) -> Array:
        if not hasattr(state, "__array__") or tuple(np.shape(state))[:1] != (count,):
            raise AgentError(
                f"agent {self.name}: {method} must give one array as the state, with a row for each of "
                f"{count} games, not {state!r:.60}"
            )
        return np.asarray(state)

    def _recall(self, game: RawGame) -> int:
        """Return the choice in a game whose state nobody has kept, by going through the mover's decisions."""
        history = game.moves()
        known = self._steps.get(game.seat, [])
        steps: list[_Step] = []
        resumes_at = 0
        for number, (earlier, _) in enumerate(chain(game.replay(), [(game, NO_MOVE)])):
            if earlier.seat != game.seat or number < resumes_at:
                continue
            seen = self._seen(earlier)
            if len(steps) < len(known) and known[len(steps)].seen == seen:
                steps.append(known[len(steps)])
            else:
                known = []
                state = steps[-1].state.copy() if steps else self.initial_state(1).copy()
                steps.append(_Step(seen, int(self.decide(earlier, earlier.all_rows, state)[0]), state))
            moves = earlier.moves_of(steps[-1].choice)
            if history[number : number + len(moves)] == moves:
                resumes_at = number + len(moves)
        self._steps[game.seat] = steps
        return steps[-1].choice

    def _seen(self, game: RawGame) -> bytes:
        encoder = self.interface.encoder(game.setup)
        parts: list[Array] = []
        map_arrays(parts.append, tuple(encoder.read(game.states, game.all_rows, game.setup_ids)))
        return b"".join(part.tobytes() for part in parts)


class _Remembering(Agent):
    """A policy with memory at the games of one batch."""

    def __init__(self, actor: Actor) -> None:
        self.name = actor.name
        self.interface = actor.interface
        self._actor = actor
        self._memory = Memory()

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        return self.moves_in(batch, rows, rows)

    def moves_in(self, batch: BatchLike, rows: Array, games: Array) -> Array:
        seats = batch.states["seat"][rows]
        new = self._memory.lacks(games, seats)
        if len(new):
            self._memory.set(games[new], seats[new], self._actor.initial_state(len(new)))
        state = self._memory.get(games, seats)
        moves = self._actor.decide(batch, rows, state)
        self._memory.set(games, seats, state)
        return moves

    def forget(self, games: Array) -> None:
        self._memory.forget(games)


class _Follower(NamedTuple):
    """The user's object at one seat of one game, and the agent that asks it."""

    adapter: Adapter
    agent: Agent


class _Followers(Agent):
    """A user's object that follows single games, at those of one batch."""

    reads_history = True

    def __init__(self, adapter: Adapter) -> None:
        self.name = adapter.name
        self.interface = adapter.interface
        self._adapter = adapter
        self._followers: dict[int, dict[int, _Follower]] = {}  # by game and seat

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        return self.moves_in(batch, rows, rows)

    def moves_in(self, batch: BatchLike, rows: Array, games: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        seats = batch.states["seat"][rows].tolist()
        for i, (game, seat) in enumerate(zip(games.tolist(), seats, strict=True)):
            followers = self._followers.setdefault(game, {})
            if seat not in followers:
                adapter = self._adapter.for_one_game()
                followers[seat] = _Follower(adapter, adapter.with_memory())
            moves[i] = followers[seat].agent.moves_in(batch, rows[i : i + 1], _ONLY_GAME)[0]
        return moves

    def finish(self, batch: BatchLike, rows: Array) -> None:
        for row in rows.tolist():
            followers = self._followers.pop(row, {})
            for seat in sorted(followers):
                followers[seat].adapter.on_game_end(batch.game(row), seat)

    def forget(self, games: Array) -> None:
        for game in games.tolist():
            self._followers.pop(game, None)


def _interface_of(policy: Any) -> Interface:
    observation = getattr(policy, "observation", None)
    if not isinstance(observation, str):  # An agent may keep its last observation under that name.
        layout = getattr(policy, "layout", None)
        observation = layout.encoder.name if isinstance(layout, BaseLayout) else "floats"
    return Interface(
        observation=check_choice("observation", observation, tuple(ENCODERS)),
        jump_bids=check_flag("jump_bids", getattr(policy, "jump_bids", True)),
        any_action=check_flag("any_action", getattr(policy, "any_action", False)),
        has_memory=callable(getattr(policy, "initial_state", None)),
    )


def _has_parameter(function: Any, name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except ValueError:  # compiled code may have no signature
        return False
