"""The fastest interface: a batch of games in which the caller plays every seat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from pg_env.components.loader import Variant
from pg_env.encoding.intrinsics import Tables
from pg_env.encoding.kernels import ENDED, ILLEGAL, LOOK, RESTART
from pg_env.encoding.outputs import Outputs
from pg_env.encoding.rewards import SHAPED
from pg_env.engine.state import FINISHED, TRUNCATED
from pg_env.envs.common import CUT_SHORT, NOT_STARTED, OwnGames, Settings, show
from pg_env.envs.starts import NO_HISTORY, batch_starts
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game, game_of
from pg_env.games.positions import unlike
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_flag, check_int, check_seed
from pg_env.support.guard import Guard
from pg_env.support.resources import MAX_THREADS, run_in_slices
from pg_env.support.structs import Array

GAMES_PER_CALL = 1 << 16
_FEW_GAMES = 64  # no more than these are stepped before a second thread would have started
_HEAD_START = 256  # About so many are stepped while another thread wakes and then reports back.


class Batch(NamedTuple):
    """A Batch is what a SelfPlayEnv returns from a reset or a step.

    The first three fields describe the next decision of each game, and the others the step just taken.
    `rewards` has a column for each absolute seat. `final_observation` has every seat's view of each
    game that ended, in the order of `np.flatnonzero(terminated | truncated)`.
    """

    observation: Any
    action_mask: Array
    seat: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    final_observation: Any


@dataclass(frozen=True, repr=False)
class BatchState:
    """A BatchState is a copy of all the games of a SelfPlayEnv, and of their places in its run."""

    games: RawBatch
    run_seed: int
    indexes: Array


class SelfPlayEnv(OwnGames):
    """A SelfPlayEnv is a batch of games in which the caller plays every seat.

    A game that ends is replaced in the same step: slot i plays games i, i + num_envs... of the seed's run.
    It takes the options of `Game`, and `observation`, `reward`, `gamma`, `strict` and `render_mode`. With
    `observation="entities"`, `variant` and `players` may be lists, whose combinations take the slots in turn.

    Args:
        threads: The threads that step the batch.
        copy: With False, each step overwrites the observations and masks of the one before.
        keep_moves: Keep each game's history, so that `game(i)` can be saved.
        record_dir: A folder that gets a record of each finished game. It implies `keep_moves`.
    """

    def __init__(
        self,
        variant: Variant | Sequence[Variant] = "germany",
        players: int | Sequence[int] = 4,
        num_envs: int = 1024,
        threads: int = 1,
        *,
        copy: bool = True,
        keep_moves: bool = False,
        record_dir: Any = None,
        **options: Any,
    ) -> None:
        self._settings = settings = Settings(variant, players, True, **options)
        keep = check_flag("keep_moves", keep_moves) or record_dir is not None
        self.num_envs = count = settings.check_batch_size(num_envs, keep)
        self._threads, overwrite = check_int("threads", threads, 1, MAX_THREADS), not check_flag("copy", copy)
        self._games, self._guard = RawBatch.empty(settings.setups, count, keep), Guard()
        self._folder = None if record_dir is None else RecordFolder(record_dir)
        self.players, self.layout, self.metadata = self._games.players, settings.layout, settings.metadata()
        self.render_mode = settings.render_mode
        self.single_observation_space = settings.observation_space()
        self.single_action_space = settings.action_space()
        self._observations = settings.encoder.outputs(count, overwrite)
        self._masks = Outputs([((count, self.layout.action_count), np.int8)], overwrite)
        self._no_finals = _by_seat(settings.encoder.empty(0), self.players)
        self._room = 0  # the steps that the log is known to have room for
        self._run_seed, self._indexes = 0, np.arange(count)
        self._potentials = np.zeros((count, self.players))
        self._refusal: str | None = NOT_STARTED

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Batch:
        """Start a seed's run. Without a seed, go on to the next games of the current run.

        `options["game"]` is a position for every slot to start from, or a Positions or a list with one for
        each. The games that follow those are dealt as usual.
        """
        games = self._games
        with self._guard:
            given, positions = batch_starts(options, games, games.all_rows, self._folder is not None)
            if seed is not None or self._refusal == NOT_STARTED:
                self._run_seed, self._indexes[:] = check_seed(seed), games.all_rows
            if not len(given):
                return self._run(np.full(self.num_envs, RESTART))
            self._refusal = CUT_SHORT
            games.deal(games.all_rows, np.full(self.num_envs, self._run_seed), self._indexes)
            self._indexes += self.num_envs
            games.put(given, positions)
            return self._look()

    def step(self, actions: Any) -> Batch:
        """Play one action in each game, for its seat to move."""
        settings, games = self._settings, self._games
        with self._guard:
            if self._refusal:
                raise ValueError(self._refusal)
            checked = settings.encoder.check_actions(actions, self.num_envs)
            if settings.strict:
                settings.encoder.resolve(games.states, games.all_rows, checked, True, games.setup_ids)
            if games.keeps_moves:
                self._make_room()
            return self._run(checked)

    def game(self, index: int) -> Game:
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        with self._guard.reading:
            if self._refusal == NOT_STARTED:
                raise ValueError(NOT_STARTED)
            return game_of(self._games.game(check_int("index", index, 0, self.num_envs - 1)))

    def render(self) -> tuple[Any, ...]:
        """Return a tuple of the games, each as `render_mode` asks for it."""
        return tuple(show(self.game(index), self.render_mode) for index in range(self.num_envs))

    def get_state(self) -> BatchState:
        """Return a copy of all the games, for `set_state`."""
        with self._guard.reading:
            if self._refusal:
                raise ValueError(self._refusal)
            return BatchState(self._games.take(self._games.all_rows), self._run_seed, self._indexes.copy())

    def set_state(self, state: BatchState) -> Batch:
        """Go back to what `get_state` returned, here or in an environment of the same games.

        Returns the decisions that were then waiting.
        """
        with self._guard:
            self._check_state(state)
            self._refusal = CUT_SHORT
            self._games.assign(state.games)
            self._run_seed, self._indexes[:] = state.run_seed, state.indexes
            return self._look()

    def _check_state(self, state: object) -> None:
        if not isinstance(state, BatchState):
            raise ValueError(f"state must come from get_state(), not be {state!r:.60}")
        theirs, ours = state.games, self._games
        if (len(theirs), len(theirs.setups)) != (len(ours), len(ours.setups)):
            raise ValueError(f"the state is of {_describe(theirs)}, not {_describe(ours)}")
        for given, wanted in zip(theirs.setups, ours.setups, strict=True):
            if given.digest != wanted.digest:
                difference = unlike(given, wanted, "this environment plays")
                raise ValueError(f"the state is of {len(theirs)} games of {difference}")
        if self._folder and not theirs.has_history:
            raise ValueError(f"the state {NO_HISTORY}")

    def _look(self) -> Batch:
        """Return the waiting decisions, in games that have just been put in place."""
        self._room = 0
        if self._settings.reward == SHAPED:  # to note where the potentials start
            self._games.rewards(self._games.all_rows, SHAPED, self._settings.gamma, self._potentials)
        return self._run(np.full(self.num_envs, LOOK))

    def _run(self, actions: Array) -> Batch:
        """Take an action, RESTART or LOOK in each slot, and replace the games that end."""
        count, self._refusal = self.num_envs, CUT_SHORT
        tables, (masks,) = self._observations.take(), self._masks.take()
        seats, rewards = np.empty(count, np.int64), np.zeros((count, self.players), np.float32)
        endings, illegal = np.zeros(count, np.int8), np.zeros(count, np.bool_)
        outputs = (self._indexes, self._potentials, tables, masks, seats, rewards, endings, illegal)
        happened, final = self._step(self._games.all_rows, actions, outputs), self._no_finals
        if happened & ENDED:
            ended = endings.nonzero()[0]
            final = self._finish(ended)
            self._step(ended, np.full(len(ended), RESTART), outputs)
        if happened & ILLEGAL:
            self._settings.warn_of_illegal_action()
        if self.render_mode == "human":
            self.render()
        self._refusal = None
        return Batch(
            self._settings.encoder.wrap(tables),
            masks.view(np.bool_),
            seats,
            rewards,
            endings == FINISHED,
            endings == TRUNCATED,
            illegal,
            self._settings.encoder.wrap(final),
        )

    def _step(self, rows: Array, actions: Array, outputs: tuple[Any, ...]) -> int:
        """Call the kernel that steps and observes. Return its ENDED and ILLEGAL bits."""
        settings, games, step_games = self._settings, self._games, self._settings.encoder.step_games
        fixed = (games.states, games.setup_ids, games.log, settings.reward, settings.gamma, self._run_seed)
        if len(rows) <= (GAMES_PER_CALL if self._threads == 1 else _FEW_GAMES):
            return step_games(*fixed, rows, actions, *outputs)
        happened = []

        def work(part: slice) -> None:
            happened.append(step_games(*fixed, rows[part], actions[part], *outputs))

        run_in_slices(work, len(rows), self._threads, GAMES_PER_CALL, min(_HEAD_START, len(rows) // 8))
        return reduce(or_, happened)

    def _finish(self, ended: Array) -> Tables:
        """Record the games that ended, and return every seat's last view of them."""
        games, encoder, players = self._games, self._settings.encoder, self.players
        if self._folder:
            for row in ended:
                self._folder.add(games.game(row))
        tables = encoder.empty(len(ended) * players)
        games.observe_into(encoder, ended.repeat(players), np.arange(len(ended) * players) % players, tables)
        return _by_seat(tables, players)

    def _make_room(self) -> None:
        """See that the log can take one more move in every game. Each look covers many steps."""
        if not self._room:
            longest = int(self._games.states["decisions"].max())
            self._games.make_room(longest + longest // 4 + 1)
            self._room = self._games.log.shape[1] - longest
        self._room -= 1


def _by_seat(tables: Tables, players: int) -> Tables:
    return tuple([table.reshape(len(table) // players, players, *table.shape[1:]) for table in tables])


def _describe(games: RawBatch) -> str:
    others = f" and {len(games.setups) - 1} other combinations" * (len(games.setups) > 1)
    return f"{len(games)} games of {games.setup}{others}"
