"""The fastest interface: a batch of games in which the caller plays every seat."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.resources import MAX_THREADS, run_in_slices
from pg_env.components.loader import Variant
from pg_env.encoding.batches import check_actions, observe_batch, resolve_batch
from pg_env.encoding.observation import move_of_action, observe, write_mask
from pg_env.encoding.rewards import write_rewards
from pg_env.engine.chance import game_seed
from pg_env.engine.intrinsics import prefetch
from pg_env.engine.jit import Array, entry
from pg_env.engine.options import check_flag, check_int, check_seed
from pg_env.engine.play import deal, play
from pg_env.engine.setup import Setup
from pg_env.engine.state import FINISHED, PASS, TRUNCATED
from pg_env.envs.common import Settings
from pg_env.envs.learner_batch import GAMES_PER_CALL, check_batch_size
from pg_env.envs.outputs import Outputs
from pg_env.game import Game

_RESTART, _LOOK = -1, -2  # in place of an action


class Batch(NamedTuple):
    """The first three describe the next decision of each game, and the others the step just taken.

    `rewards` has a column for each absolute seat. `final_observation` has every seat's view of each
    game that ended, in the order of `np.flatnonzero(terminated | truncated)`.
    """

    observation: Array
    action_mask: Array
    seat: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    final_observation: Array


@dataclass(frozen=True)
class BatchState:
    """A copy of all the games of a SelfPlayEnv."""

    _setup: Setup
    _run_seed: int
    _states: bytes
    _indexes: Array
    _potentials: Array


class SelfPlayEnv:
    """Takes the arguments of `Game`, and `reward`, `gamma` and `strict`.

    A game that ends is replaced in the same step: slot i plays games i, i + num_envs... of the seed's
    run. With `copy=False` each step overwrites the observations and masks of the one before.
    """

    def __init__(
        self,
        variant: Variant = "germany",
        players: int = 4,
        num_envs: int = 1024,
        threads: int = 1,
        *,
        copy: bool = True,
        **options: Any,
    ) -> None:
        self._settings = settings = Settings(variant, players, **options)
        self.players, self.num_envs = settings.setup.players, check_batch_size(settings, num_envs)
        self.layout, self.metadata = settings.layout, settings.metadata()
        self.single_observation_space = settings.observation_space()
        self.single_action_space = settings.action_space()
        self._threads = check_int("threads", threads, 1, MAX_THREADS)
        overwrite = not check_flag("copy", copy)
        self._observations = Outputs((self.num_envs, self.layout.observation_size), np.float32, overwrite)
        self._masks = Outputs((self.num_envs, self.layout.action_count), np.int8, overwrite)
        self._states, self._everyone = settings.setup.new_states(self.num_envs), np.arange(self.num_envs)
        self._indexes, self._potentials = np.arange(self.num_envs), np.zeros((self.num_envs, self.players))
        self._run_seed: int | None = None

    def reset(self, seed: int | None = None) -> Batch:
        """Start a seed's run. Without a seed, go on to the next games of the current run."""
        if seed is not None or self._run_seed is None:
            self._run_seed, self._indexes[:] = check_seed(seed), self._everyone
        return self._run(np.full(self.num_envs, _RESTART))

    def step(self, actions: Any) -> Batch:
        """Play one action in each game, for its seat to move."""
        self._check_started()
        checked = check_actions(self.layout, actions, self.num_envs)
        if self._settings.strict:
            resolve_batch(self.layout, self._states, self._everyone, checked, strict=True)
        return self._run(checked)

    def game(self, index: int) -> Game:
        """A copy of one game, without the history of its moves."""
        self._check_started()
        state = self._states[check_int("index", index, 0, self.num_envs - 1)]
        return Game._from_bytes(self._settings.setup, state.tobytes())

    def get_state(self) -> BatchState:
        seed = self._check_started()
        states = self._states.view(np.uint8).tobytes()
        return BatchState(self._settings.setup, seed, states, self._indexes.copy(), self._potentials.copy())

    def set_state(self, state: BatchState) -> Batch:
        """Go back to what `get_state` returned. Returns the decisions that were then waiting."""
        if not isinstance(state, BatchState):
            raise ValueError(f"state must come from get_state(), not be {state!r:.60}")
        if (state._setup, len(state._indexes)) != (self._settings.setup, self.num_envs):
            raise ValueError(
                f"the state is of {len(state._indexes)} games of {state._setup}, "
                f"not {self.num_envs} of {self._settings.setup}"
            )
        self._states.view(np.uint8)[:] = np.frombuffer(state._states, np.uint8)
        self._run_seed, self._indexes[:], self._potentials[:] = (
            state._run_seed,
            state._indexes,
            state._potentials,
        )
        return self._run(np.full(self.num_envs, _LOOK))

    def _check_started(self) -> int:
        if self._run_seed is None:
            raise ValueError("there are no games yet: call reset() first")
        return self._run_seed

    def _run(self, actions: Array) -> Batch:
        settings, count = self._settings, self.num_envs
        observations, masks = self._observations.take(), self._masks.take()
        seats, rewards = np.empty(count, np.int64), np.zeros((count, self.players), np.float32)
        endings, illegal = np.zeros(count, np.int8), np.zeros(count, np.bool_)
        fixed = (self._states, settings.setup.rules, self.layout._codec, settings.reward, settings.gamma)
        by_game = (self._indexes, self._potentials, observations, masks, seats, rewards, endings, illegal)

        def step(games: Array, their_actions: Array) -> None:
            def work(part: slice) -> None:
                _step_games(*fixed, self._run_seed, games[part], their_actions[part], *by_game)

            run_in_slices(work, len(games), self._threads if len(games) > 64 else 1, GAMES_PER_CALL)

        step(self._everyone, actions)
        ended = np.flatnonzero(endings)
        final = np.empty((0, self.players, self.layout.observation_size), np.float32)
        if len(ended):
            every_seat = np.arange(len(ended) * self.players) % self.players
            views, _ = observe_batch(self.layout, self._states, ended.repeat(self.players), every_seat)
            final = views.reshape(len(ended), self.players, -1)
            step(ended, np.full(len(ended), _RESTART))
        if illegal.any():
            settings.warn_of_illegal_action()
        terminated, truncated = endings == FINISHED, endings == TRUNCATED
        return Batch(
            observations, masks.view(np.bool_), seats, rewards, terminated, truncated, illegal, final
        )


@entry
def _step_games(
    states: Array,
    rules: Array,
    codec: Array,
    reward: int,
    gamma: float,
    run_seed: Any,
    games: Array,
    actions: Array,
    indexes: Array,
    potentials: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    rewards: Array,
    endings: Array,
    illegal: Array,
) -> None:
    """Step and observe in one pass, while each game is in the processor's cache."""
    r, at = rules[0], codec[0]
    for i in range(len(games)):
        game, action = games[i], actions[i]
        s, move = states[game], PASS
        prefetch(states[games[min(i + 1, len(games) - 1)]])
        if action == _RESTART:
            deal(s, r, game_seed(run_seed, indexes[game]))
            indexes[game] += len(states)
            for seat in range(r.players):
                potentials[game, seat] = 0
        elif action != _LOOK:
            move, legal = move_of_action(s, at, action)
            illegal[game] = not legal
        if action != _LOOK and not s.ending:
            play(s, r, move)
        if action >= 0:
            write_rewards(s, r, reward, gamma, potentials[game], rewards[game])
            endings[game] = s.ending
        seats[game] = max(s.seat, 0)
        observe(s, r, at, seats[game], observations[game])
        write_mask(s, at, seats[game], masks[game])
