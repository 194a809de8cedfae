"""The fastest interface: a batch of games in which the caller plays every seat."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.opponents import LearnerSeating
from pg_env.components.loader import Variant
from pg_env.encoding.intrinsics import Tables
from pg_env.encoding.kernels import LOOK, PLAYED, RESTART
from pg_env.encoding.rewards import SHAPED
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.envs.common import CUT_SHORT, NOT_STARTED, EnvSettings, OwnGames, show
from pg_env.envs.starts import NO_HISTORY, batch_starts
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game, game_of
from pg_env.games.outcomes import Outcomes
from pg_env.games.positions import Positions, positions_of, unlike
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_flag, check_int, check_seed
from pg_env.support.guard import Guard
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS, Helper, Job, run_in_shares

GAMES_PER_CALL = 1 << 14
_MOVES_PER_CHOICE = 256  # The log has room for so many, the routine decisions after it included.
_FEW_GAMES = 64  # no more than these are stepped before a second thread would have started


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
    "choices" or "entities", `variant` and `players` may be lists, whose combinations take the slots in turn.
    `variant` may also be a list of games, each of which brings its own players and options.

    Args:
        threads: The threads that step the batch.
        opponents: Agents that play some of the seats, as in the Gymnasium environment. One seat of each game
            is always the caller's, and "self" among the opponents stands for another such seat.
        draw_boards: Draw the board and the players anew for each game, so that no slot keeps its own.
        final_observations: With False, `final_observation` is None, which saves its time.
        copy: With False, each step overwrites the observations and masks of the one before.
        keep_moves: Keep each game's history, so that `game(i)` can be saved.
        record_dir: A folder that gets a record of each finished game. It implies `keep_moves`.
    """

    def __init__(
        self,
        variant: Variant | Sequence[Variant | Game | Setup] = "germany",
        players: int | Sequence[int] | None = None,
        num_envs: int = 1024,
        threads: int = 1,
        *,
        opponents: Any = None,
        draw_boards: bool = False,
        final_observations: bool = True,
        copy: bool = True,
        keep_moves: bool = False,
        record_dir: Any = None,
        **options: Any,
    ) -> None:
        self._settings = settings = EnvSettings(variant, players, True, **options)
        keep = check_flag("keep_moves", keep_moves) or record_dir is not None
        self._draws_boards = check_flag("draw_boards", draw_boards)
        self.num_envs = count = settings.check_batch_size(num_envs, keep, not draw_boards)
        self._threads, overwrite = check_int("threads", threads, 1, MAX_THREADS), not check_flag("copy", copy)
        self._games, self._guard = RawBatch.empty(settings.setups, count, keep), Guard()
        self._folder = None if record_dir is None else RecordFolder(record_dir)
        self.players, self.layout, self.metadata = self._games.players, settings.layout, settings.metadata()
        self.render_mode = settings.render_mode
        self.single_observation_space = settings.observation_space()
        self.single_action_space = settings.action_space()
        self._seating = None if opponents is None else self._seat(opponents)
        self._buffers = self._new_buffers() if overwrite else None
        self._shows_finals = check_flag("final_observations", final_observations)
        self._none_ended = self._ended = self._games.take(self._games.all_rows[:0])
        self._no_finals = self._last_views(self._none_ended)
        self._listed = np.empty((count, settings.encoder.listed_width), np.int64)
        self._helper = Helper()
        self._pending: Job | None = None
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
        self.close()
        with self._guard.changing, self._guard.reading:
            given, positions = batch_starts(options, games, games.all_rows, self._folder is not None)
            if len(given) and self._draws_boards:
                raise ValueError(
                    "options['game']: with draw_boards, no slot has a board to start a position on"
                )
            if seed is not None or self._refusal == NOT_STARTED:
                self._run_seed, self._indexes[:] = check_seed(seed), games.all_rows
            if not len(given):
                self._refusal = CUT_SHORT
                return self._run(self._restart(games.all_rows))
            self._refusal = CUT_SHORT
            games.deal(games.all_rows, np.full(self.num_envs, self._run_seed), self._indexes)
            self._indexes += self.num_envs
            games.put(given, positions)
            return self._look()

    def step(self, actions: Any) -> Batch:
        """Play one action in each game, for its seat to move."""
        with self._guard.changing, self._guard.reading:
            return self._play(*self._checked(actions))

    def step_async(self, actions: Any) -> None:
        """Begin a step on another thread, and return at once. `step_wait` returns what `step` would."""
        with self._guard.changing, self._guard.reading:
            checked = self._checked(actions)

            def play() -> Batch:
                with self._guard.reading:
                    return self._play(*checked)

            job = Job(play)
            try:
                self._pending = job
                self._helper.give(job)
            except BaseException:  # Otherwise `step_wait` could wait for a step that never begins.
                self._pending = None if job.cancel() else job
                raise

    def step_wait(self) -> Batch:
        """Wait for the step that `step_async` began. After Ctrl-C it can be called again."""
        if (pending := self._pending) is None:
            raise ValueError("no step is under way: call step_async(actions) first")
        self._wait()
        self._pending = None
        return pending.result()

    def close(self) -> None:
        """Let a step that is under way end, and drop its result. There is nothing else to release."""
        self._wait()
        self._pending = None

    def __getstate__(self) -> dict[str, Any]:
        self._check_idle()
        return vars(self)

    def _wait(self) -> None:
        if self._pending and not self._pending.is_finished:
            if self._pending.process != os.getpid():
                raise ValueError("this process was forked in the middle of a step: fork after step_wait()")
            self._pending.wait()

    def _reading(self) -> Any:
        """Return the lock for a look at the games, once a step that is under way has ended."""
        self._wait()
        return self._guard.reading

    def _check_idle(self) -> None:
        if self._pending:
            raise ValueError("a step is under way: call step_wait() first")

    def _checked(self, actions: Any) -> tuple[Array, Array | None]:
        """Return the actions, or with opponents their moves and which are illegal. Nothing is changed."""
        self._check_idle()
        if self._refusal:
            raise ValueError(self._refusal)
        settings, games = self._settings, self._games
        if settings.strict or self._seating:
            resolved = settings.encoder.resolve(
                games.states, games.all_rows, actions, settings.strict, games.setup_ids
            )
        return resolved if self._seating else (settings.encoder.check_actions(actions, self.num_envs), None)

    def _play(self, checked: Array, illegal: Array | None) -> Batch:
        games = self._games
        if self._seating and illegal is not None:
            self._refusal = CUT_SHORT
            games.forfeit(illegal.nonzero()[0])
            self._seating.advance(games.all_rows, checked)
            return self._run(np.full(self.num_envs, PLAYED), illegal)
        if games.keeps_moves:
            self._make_room()
        return self._run(checked)

    def game(self, index: int) -> Game:
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        with self._reading():
            return game_of(self._started().game(check_int("index", index, 0, self.num_envs - 1)))

    def positions(self) -> Positions:
        """Return a copy of all the games."""
        with self._reading():
            return positions_of(self._started().take(self._games.all_rows), self._threads)

    def outcomes(self) -> Outcomes:
        """Return how the games came out that ended in the last step, in the order of their slots."""
        with self._reading():
            return self._ended.outcomes()

    def seat_order(self) -> Array:
        """Return each slot's seats in the order of the observation's rows, and -1 beyond its players."""
        with self._reading():
            games = self._started()
            return self._settings.encoder.seat_order(games.states, games.all_rows, games.setup_ids)

    @property
    def learner_seats(self) -> Array:
        """Give each slot's seat that is the caller's whoever else is drawn. It is 0 with no opponents."""
        return self._seating.seats.copy() if self._seating else np.zeros(self.num_envs, np.int64)

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress. The waiting decisions stay the caller's."""
        self._check_idle()
        with self._guard.changing, self._guard.reading:
            self._seating = self._seat(opponents)
            self._seating.draw(self._games.all_rows)

    def render(self) -> tuple[Any, ...]:
        """Return a tuple of the games, each as `render_mode` asks for it."""
        return tuple(show(self.game(index), self.render_mode) for index in range(self.num_envs))

    def get_state(self) -> BatchState:
        """Return a copy of all the games, for `set_state`."""
        with self._reading():
            if self._refusal:
                raise ValueError(self._refusal)
            return BatchState(self._games.take(self._games.all_rows), self._run_seed, self._indexes.copy())

    def set_state(self, state: BatchState) -> Batch:
        """Go back to what `get_state` returned, here or in an environment of the same games.

        Returns the decisions that were then waiting.
        """
        self._check_idle()
        with self._guard.changing, self._guard.reading:
            self._check_state(state)
            self._refusal = CUT_SHORT
            self._games.assign(state.games)
            self._games.setup_ids[:] = state.games.setup_ids
            self._run_seed, self._indexes[:] = state.run_seed, state.indexes
            return self._look()

    def _agents(self) -> Sequence[object]:
        return self._seating.agents if self._seating else ()

    def _seat(self, opponents: Any) -> LearnerSeating:
        settle = self._settings.encoder.settles_routine
        return LearnerSeating(self._games, opponents, None, self._threads, settle, self_play=True)

    def _started(self) -> RawBatch:
        if self._refusal == NOT_STARTED:
            raise ValueError(NOT_STARTED)
        return self._games

    def _new_buffers(self) -> tuple[Tables, Array]:
        encoder, count = self._settings.encoder, self.num_envs
        return encoder.empty(count), encoder.new_masks(count)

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
        if self._seating:
            self._seating.draw(self._games.all_rows)
            self._seating.advance(self._games.all_rows)
        return self._run(np.full(self.num_envs, LOOK))

    def _restart(self, rows: Array) -> Array:
        """Begin to deal the next game in these slots, and return what the kernel has yet to do in each."""
        games, indexes = self._games, self._indexes[rows]
        if self._draws_boards:
            games.setup_ids[rows] = [seed_of_game(~self._run_seed, i) % len(games.setups) for i in indexes]
        if not self._seating:
            return np.full(len(rows), RESTART)
        self._seating.deal(rows, np.full(len(rows), self._run_seed), indexes)
        self._indexes[rows], self._potentials[rows] = indexes + self.num_envs, 0
        return np.full(len(rows), LOOK)

    def _run(self, actions: Array, illegal: Array | None = None) -> Batch:
        """Take an action, RESTART, LOOK or PLAYED in each slot, and replace the games that end."""
        count, self._refusal, self._ended = self.num_envs, CUT_SHORT, self._none_ended
        tables, masks = self._buffers or self._new_buffers()
        seats, rewards = np.empty(count, np.int64), np.zeros((count, self.players), np.float32)
        illegal = np.zeros(count, np.bool_) if illegal is None else illegal
        flags = terminated, truncated, _ = np.zeros(count, np.bool_), np.zeros(count, np.bool_), illegal
        outputs = (self._indexes, self._potentials, tables, masks, self._listed, seats, rewards, *flags)
        self._step(self._games.all_rows, actions, outputs)
        final = self._no_finals
        if len(ended := (terminated | truncated).nonzero()[0]):
            self._ended = self._games.take(ended)
            final = self._last_views(self._ended)
            for row in range(len(ended) if self._folder else 0):
                self._folder.add(self._ended.game(row))  # type: ignore[union-attr]
            self._step(ended, self._restart(ended), outputs)
            if np.count_nonzero(illegal):
                self._settings.warn_of_illegal_action()
        for row in range(count if self.render_mode == "human" else 0):
            show(game_of(self._games.game(row)), "human")
        self._refusal = None
        wrap = self._settings.encoder.wrap
        return Batch(wrap(tables), masks.view(np.bool_), seats, rewards, *flags, final and wrap(final))

    def _step(self, rows: Array, actions: Array, outputs: tuple[Any, ...]) -> None:
        """Call the kernel that steps and observes."""
        settings, games, most = self._settings, self._games, GAMES_PER_CALL * self._threads
        while len(rows) > most:
            self._step(rows[:most], actions[:most], outputs)
            rows, actions = rows[most:], actions[most:]
        fixed = (games.states, games.setup_ids, games.log, settings.reward, settings.gamma, self._run_seed)
        work = partial(settings.encoder.step_games, *fixed, rows, actions, *outputs)
        run_in_shares(work, len(rows), min(self._threads, 1 + len(rows) // _FEW_GAMES))

    def _last_views(self, ended: RawBatch) -> Tables | None:
        """Return every seat's view of the games that ended."""
        if not self._shows_finals:
            return None
        encoder, players, count = self._settings.encoder, self.players, len(ended)
        tables = encoder.empty(count * players)
        if count:
            masks = encoder.new_masks(count * players)
            encoder.observe_into(ended.states, *_every_seat(count, players), tables, masks, ended.setup_ids)
        return tuple([table.reshape(count, players, *table.shape[1:]) for table in tables])

    def _make_room(self) -> None:
        """See that the log can take one more step in every game. Each look covers several steps."""
        if not self._room:
            longest = int(self._games.states["decisions"].max())
            each = _MOVES_PER_CHOICE if self._settings.encoder.settles_routine else 1
            self._games.make_room(longest + longest // 4 + each)
            self._room = (self._games.log.shape[1] - longest) // each
        self._room -= 1


@lru_cache(maxsize=64)
def _every_seat(games: int, players: int) -> tuple[Array, Array]:
    return np.divmod(np.arange(games * players), players)


def _describe(games: RawBatch) -> str:
    others = f" and {len(games.setups) - 1} other combinations" * (len(games.setups) > 1)
    return f"{len(games)} games of {games.setup}{others}"
