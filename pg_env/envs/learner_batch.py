"""A batch of games with one learner in each: the core of both vector environments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.agents.resources import MAX_THREADS, check_memory, run_in_slices
from pg_env.encoding.batches import observe_games, resolve_batch, reward_games
from pg_env.encoding.rewards import SHAPED, WIN
from pg_env.engine.jit import Array
from pg_env.engine.options import check_int, check_seed
from pg_env.engine.state import FINISHED
from pg_env.envs.common import Settings
from pg_env.envs.opponents import Seating
from pg_env.envs.outputs import Outputs
from pg_env.game import Game

GAMES_PER_CALL = 1 << 16


def check_batch_size(settings: Settings, num_envs: object) -> int:
    count, layout = check_int("num_envs", num_envs, 1), settings.layout
    # A caller still holds one step's arrays while the next are made.
    outputs = 2 * (4 * layout.observation_size + layout.action_count + 128)
    check_memory(f"a batch of {count:,} games", count * (settings.setup.dtype.itemsize + outputs))
    return count


class LearnerBatch:
    """With one seed, slot i plays games i, i + count, i + 2 * count... of that seed's run."""

    def __init__(
        self, settings: Settings, num_envs: int, opponents: Any, seat: int | None, threads: int
    ) -> None:
        self.settings, self.count = settings, check_batch_size(settings, num_envs)
        self._threads = check_int("threads", threads, 1, MAX_THREADS)
        self._seating = Seating(settings.setup, opponents, seat)
        self.states, self.everyone = settings.setup.new_states(self.count), np.arange(self.count)
        self.seats = np.zeros(self.count, np.int64)
        self._lineups = np.zeros((self.count, settings.setup.players), np.int64)
        self._potentials = np.zeros((self.count, settings.setup.players))
        self._run_seeds, self._indexes = np.zeros(self.count, np.int64), np.arange(self.count)
        self._observations = Outputs((self.count, settings.layout.observation_size), np.float32)
        self._stride, self._started = self.count, False

    def seed(self, seed: int | Sequence[int | None] | None) -> None:
        """A list gives each slot a run of its own, as a single environment with that seed would play."""
        if isinstance(seed, Sequence | np.ndarray) and not isinstance(seed, str):
            if len(seed) != self.count:
                raise ValueError(f"seed must be one number, or a list of {self.count}, not of {len(seed)}")
            self._run_seeds[:] = [check_seed(each) for each in seed]
            self._indexes[:], self._stride = 0, 1
        elif seed is not None or not self._started:
            self._run_seeds[:] = check_seed(seed)
            self._indexes[:], self._stride = self.everyone, self.count

    def restart(self, games: Array) -> None:
        """Deal the next game in these slots, and play it up to the learner's first decision."""
        roster = self._seating.roster
        moves = roster.deal(self.states, games, self._run_seeds[games], self._indexes[games])
        self._indexes[games] += self._stride
        self._seating.choose_seats(self.states, games, self.seats)
        self._seating.seat_opponents(self.states, games, self.seats, self._lineups)
        roster.advance(self.states, self._lineups, games, moves, self._threads)
        if self.settings.reward == SHAPED:
            self._rewards(games, SHAPED)  # to note where the potentials start
        self._started = True

    def set_opponents(self, opponents: Any) -> None:
        """The new opponents take over the games in progress."""
        self._seating = Seating(self.settings.setup, opponents, self._seating.seat)
        self._seating.seat_opponents(self.states, self.everyone, self.seats, self._lineups)

    def step(self, actions: Any) -> tuple[Array, Array]:
        """Returns the learners' rewards, and which actions were illegal. Games that are over stay so."""
        settings = self.settings
        self.check_started()
        moves, illegal = resolve_batch(settings.layout, self.states, self.everyone, actions, settings.strict)
        if illegal.any():
            settings.warn_of_illegal_action()
        self._seating.roster.advance(self.states, self._lineups, self.everyone, moves, self._threads)
        if settings.reward == SHAPED:
            return self._rewards(self.everyone, SHAPED), illegal
        rewards, ended = np.zeros(self.count), np.flatnonzero(self.states["ending"])
        rewards[ended] = self._rewards(ended, settings.reward)
        return rewards, illegal

    def observe(self, games: Array) -> tuple[Array, Array]:
        layout, seats = self.settings.layout, self.seats[games]
        shape = (len(games), layout.observation_size)
        out = self._observations.take() if games is self.everyone else np.empty(shape, np.float32)
        masks = np.empty((len(games), layout.action_count), np.int8)

        def work(part: slice) -> None:
            rules = self.settings.setup.rules
            observe_games(self.states, rules, layout._codec, games[part], seats[part], out[part], masks[part])

        run_in_slices(work, len(games), self._threads, GAMES_PER_CALL)
        return out, masks

    def win_shares(self, games: Array) -> Array:
        """The learner's share of the win in each of these games; 0 in those that did not finish."""
        players = self.settings.setup.players
        shares = (self._rewards(games, WIN) * (players - 1) + 1) / players
        return np.where(self.states["ending"][games] == FINISHED, shares.round(12), 0.0)

    def game(self, index: int) -> Game:
        self.check_started()
        return Game._from_bytes(
            self.settings.setup, self.states[check_int("index", index, 0, self.count - 1)].tobytes()
        )

    def check_started(self) -> None:
        if not self._started:
            raise ValueError("there are no games yet: call reset() first")

    def _rewards(self, games: Array, kind: int) -> Array:
        """The learner's, in each of these games."""
        setup, states, potentials = self.settings.setup, self.states, self._potentials
        if games is not self.everyone:  # as bytes, since NumPy copies a record field by field
            states = states.view(np.uint8).reshape(self.count, -1)[games].reshape(-1).view(setup.dtype)
            potentials = potentials[games]
        out = np.empty(potentials.shape)
        reward_games(states, setup.rules, kind, self.settings.gamma, potentials, out)
        self._potentials[games] = potentials
        return out[self.everyone[: len(games)], self.seats[games]]
