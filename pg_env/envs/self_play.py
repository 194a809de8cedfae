"""The fastest interface: a batch of games in which the caller plays every seat."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pg_env.components.names import Variant
from pg_env.encoding.intrinsics import Tables
from pg_env.encoding.kernels import Results
from pg_env.engine.setup import Setup
from pg_env.envs.batch import EnvBatch
from pg_env.envs.common import EnvSettings, OwnGames, check_slots, every_seat, show
from pg_env.envs.starts import NO_HISTORY, given_position
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game, game_of
from pg_env.games.outcomes import Outcomes
from pg_env.games.positions import Positions, unlike
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_flag
from pg_env.support.structs import Array
from pg_env.support.threads import Helper, Job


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
    It takes the options of `Game`, and `observation`, `reward`, `gamma`, `any_action`, `strict` and
    `render_mode`. With the choices or the entities, `variant` and `players` may be lists, whose combinations
    take the slots in turn. `variant` may also be a list of games, each with its own players and options.

    Args:
        threads: The threads that step the batch.
        opponents: Agents that play some of the seats, as in the Gymnasium environment. One seat of each game
            is always the caller's, and "self" among the opponents stands for another such seat.
        draw_boards: Draw the board and the players anew for each game, so that no slot keeps its own.
        final_observations: With False, `final_observation` is None, which saves its time.
        copy: With False, each step overwrites the observations and masks of the one before, which
            corrupts a trainer that stores them.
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
        draw_boards = check_flag("draw_boards", draw_boards)
        self.num_envs = check_slots(num_envs, variant, players, draw_boards)
        settings = EnvSettings(variant, players, True, **options)
        self._batch = EnvBatch(
            settings,
            self.num_envs,
            self_play=True,
            threads=threads,
            keep_moves=check_flag("keep_moves", keep_moves) or record_dir is not None,
            draw_boards=draw_boards,
            overwrite=not check_flag("copy", copy),
        )
        if opponents is not None:
            self._batch.set_opponents(opponents)
        self.players = self._batch.players
        self.layout = settings.layout
        self.metadata = settings.metadata()
        self.render_mode = settings.render_mode
        self.single_observation_space = settings.observation_space()
        self.single_action_space = settings.action_space()
        self._shows_finals = check_flag("final_observations", final_observations)
        self._no_last_views = self._last_views()
        self._helper = Helper()
        self._pending: Job | None = None
        if record_dir is not None:
            self._batch.folder = RecordFolder(record_dir)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Batch:
        """Start a seed's run. Without a seed, go on to the next games of the current run.

        `options["game"]` is a position for every slot to start from, or a Positions or a list with one for
        each. One from an older revision of the rules is refused. The games that follow are dealt as usual.
        """
        batch = self._batch
        _check_options(options)
        self.close()
        with batch.guard.changing, batch.guard.reading:
            rows = batch.games.all_rows
            starts = batch.check_starts(options, rows)
            if seed is not None or not batch.has_started:
                batch.runs.share(rows, seed)
            return self._show(batch.reset(rows, starts))

    def step(self, actions: Any) -> Batch:
        """Play one action in each game, for its seat to move."""
        batch = self._batch
        with batch.guard.changing, batch.guard.reading:
            self._check_idle()
            return self._show(batch.step(batch.check_actions(actions)))

    def step_async(self, actions: Any) -> None:
        """Begin a step on another thread, and return at once. `step_wait` returns what `step` would."""
        batch = self._batch
        with batch.guard.changing, batch.guard.reading:
            self._check_idle()
            checked = batch.check_actions(actions)

            def play() -> Batch:
                with batch.guard.reading:
                    return self._show(batch.step(checked))

            job = Job(play)
            try:
                self._pending = job
                self._helper.give(job)
            except BaseException:  # Otherwise `step_wait` could wait for a step that never begins.
                self._pending = None if job.cancel() else job
                raise

    def step_wait(self) -> Batch:
        """Wait for the step that `step_async` began. After Ctrl-C it can be called again."""
        pending = self._pending
        if pending is None:
            raise ValueError("no step is under way: call step_async(actions) first")
        self._wait()
        self._pending = None
        return pending.result()

    def close(self) -> None:
        """Let a step that is under way end, and drop its result. There is nothing else to release."""
        self._wait()
        self._pending = None

    def game(self, index: int) -> Game:
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        self._wait()
        return self._batch.game(index)

    def positions(self) -> Positions:
        """Return a copy of all the games."""
        self._wait()
        return self._batch.positions()

    def outcomes(self) -> Outcomes:
        """Return the results and boards of the games that ended in the last step, in the order of slots."""
        self._wait()
        return self._batch.outcomes()

    def seat_order(self) -> Array:
        """Return each slot's seats in the order of the observation's rows, and -1 beyond its players."""
        batch = self._batch
        self._wait()
        with batch.guard.reading:
            games = batch.started_games()
            return batch.settings.encoder.seat_order(games.states, games.all_rows, games.setup_ids)

    @property
    def learner_seats(self) -> Array:
        """Give each slot's seat that is the caller's whoever else is drawn. It is 0 with no opponents."""
        return self._batch.learner_seats()

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress. The waiting decisions stay the caller's."""
        batch = self._batch
        self._check_idle()
        with batch.guard.changing, batch.guard.reading:
            batch.set_opponents(opponents)

    def render(self) -> tuple[Any, ...]:
        """Return a tuple of the games, each as `render_mode` asks for it."""
        return tuple(show(self.game(index), self.render_mode) for index in range(self.num_envs))

    def get_state(self) -> BatchState:
        """Return a copy of all the games, for `set_state`."""
        batch = self._batch
        self._wait()
        with batch.guard.reading:
            if batch.refusal:
                raise ValueError(batch.refusal)
            games = batch.games.take(batch.games.all_rows)
            return BatchState(games, batch.runs.shared_seed, batch.runs.indexes.copy())

    def set_state(self, state: BatchState) -> Batch:
        """Go back to what `get_state` returned, here or in an environment of the same games.

        Returns the decisions that were then waiting. Opponents that have a memory begin with a fresh one.
        """
        batch = self._batch
        self._check_idle()
        with batch.guard.changing, batch.guard.reading:
            self._check_state(state)
            batch.runs.share(batch.games.all_rows, state.run_seed)
            batch.runs.indexes[:] = state.indexes
            return self._show(batch.restore(state.games))

    def __getstate__(self) -> dict[str, Any]:
        self._check_idle()
        return vars(self)

    def _agents(self) -> Sequence[object]:
        return self._batch.agents

    def _wait(self) -> None:
        """Wait until no step is under way on the other thread."""
        if self._pending and not self._pending.is_finished:
            if self._pending.process != os.getpid():
                raise ValueError("this process was forked in the middle of a step: fork after step_wait()")
            self._pending.wait()

    def _check_idle(self) -> None:
        if self._pending:
            raise ValueError("a step is under way: call step_wait() first")

    def _check_state(self, state: object) -> None:
        if not isinstance(state, BatchState):
            raise ValueError(f"state must come from get_state(), not be {state!r:.60}")
        theirs, ours = state.games, self._batch.games
        if len(theirs) != len(ours) or len(theirs.setups) != len(ours.setups):
            raise ValueError(f"the state is of {_describe(theirs)}, not {_describe(ours)}")
        for given, wanted in zip(theirs.setups, ours.setups, strict=True):
            if given.digest != wanted.digest:
                difference = unlike(given, wanted, "this environment plays")
                raise ValueError(f"the state is of {len(theirs)} games of {difference}")
        if self._batch.folder and not theirs.has_history:
            raise ValueError(f"the state {NO_HISTORY}")

    def _show(self, step: Results) -> Batch:
        batch = self._batch
        if self.render_mode == "human":
            for row in range(self.num_envs):
                show(game_of(batch.games.game(row)), "human")
        return Batch(
            batch.settings.encoder.wrap(step.tables),
            step.masks.view(np.bool_),
            step.seats,
            step.rewards,
            step.terminated,
            step.truncated,
            step.illegal,
            self._final_observation(),
        )

    def _final_observation(self) -> Any:
        if not self._shows_finals:
            return None
        tables = self._last_views() if len(self._batch.ended_rows) else self._no_last_views
        return self._batch.settings.encoder.wrap(tables)

    def _last_views(self) -> Tables:
        """Return every seat's view of the games that have just ended."""
        encoder = self._batch.settings.encoder
        ended = self._batch.ended
        shape = len(ended), self.players
        views = shape[0] * shape[1]
        tables = encoder.empty(views)
        if views:
            games, seats = every_seat(*shape)
            masks = encoder.new_masks(views)
            encoder.observe_into(ended.states, games, seats, tables, masks, ended.setup_ids)
        return tuple([table.reshape(shape + table.shape[1:]) for table in tables])


def _check_options(options: Any) -> None:
    given_position(options)
    if isinstance(options, Mapping) and (unknown := [key for key in options if key != "game"]):
        raise ValueError(f"unknown option {unknown[0]!r:.60}: a SelfPlayEnv's reset takes only 'game'")


def _describe(games: RawBatch) -> str:
    words = f"{len(games)} games of {games.setup}"
    if len(games.setups) > 1:
        words += f" and {len(games.setups) - 1} other combinations"
    return words
