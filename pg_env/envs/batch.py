"""The batch of games under SelfPlayEnv and the vector environments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from pg_env.agents.opponents import LearnerSeating
from pg_env.encoding.intrinsics import Tables
from pg_env.encoding.kernels import RESTART, Results, Slots
from pg_env.encoding.rewards import SHAPED, write_rewards
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.play import seed_of_game
from pg_env.engine.state import PLAYING, TRUNCATED
from pg_env.envs.common import CUT_SHORT, NOT_STARTED, EnvSettings
from pg_env.envs.runs import Runs
from pg_env.envs.starts import NO_ROWS, NO_STARTS, Starts, batch_starts
from pg_env.games.batch import GAMES_PER_CALL, RawBatch, bytes_per_game
from pg_env.games.game import Game, game_of
from pg_env.games.outcomes import Outcomes
from pg_env.games.positions import Positions, positions_of
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_int
from pg_env.support.guard import Guard
from pg_env.support.jit import entry
from pg_env.support.memory import check_memory
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS, run_in_slices

_SMALL_ARRAYS = 128  # bytes for a game's rewards, seat and flags
_MOVES_PER_CHOICE = 256  # The log has room for so many, the routine decisions after it included.


class CheckedActions(NamedTuple):
    """An action for each slot. In a batch with opponents, also what each plays and whether it is illegal."""

    actions: Array
    moves: Array = NO_ROWS
    illegal: Array = NO_ROWS


class EnvBatch:
    """Each slot plays one game after another. Whoever changes the games holds both locks of `guard`.

    With no opponents, one kernel plays, pays and observes each game while it is in the processor's cache.
    Opponents are asked about many games at once, so with them each of those is a pass of its own.

    Args:
        self_play: Whether the caller may play several seats of a game. Otherwise it is a single learner,
            who sees each game from its own seat, and is paid from its first decision on.
        max_steps: The steps after which an episode is truncated.
        overwrite: Whether each step writes its observations and masks over those of the one before.

    Attributes:
        games: The games in play.
        runs: Which games each slot plays next.
        seating: The learner's seat in each game and its opponents, or None if there are no opponents.
        waiting: The slots whose episodes have ended, and are yet to be reset.
        ended: Copies of the games whose episodes ended in the last step.
        ended_rows: The slots that those were in.
        refusal: Why the batch cannot step, or None if it can.
    """

    def __init__(
        self,
        settings: EnvSettings,
        count: int,
        *,
        self_play: bool,
        threads: int,
        keep_moves: bool,
        autoreset_mode: AutoresetMode = AutoresetMode.SAME_STEP,
        max_steps: int | None = None,
        draw_boards: bool = False,
        overwrite: bool = False,
    ) -> None:
        self._threads = check_int("threads", threads, 1, MAX_THREADS)
        _check_memory(settings, count, keep_moves)
        self.settings = settings
        self.games = RawBatch.empty(settings.setups, count, keep_moves)
        self.players = self.games.players
        self.runs = Runs(count)
        self.seating: LearnerSeating | None = None
        self.waiting = NO_ROWS
        self.ended = self._none_ended = self.games.take(NO_ROWS)
        self.ended_rows = NO_ROWS
        self.refusal: str | None = NOT_STARTED
        self.guard = Guard()
        self.folder: RecordFolder | None = None
        self._count = count
        self._self_play = self_play
        self._resets_at_once = autoreset_mode == AutoresetMode.SAME_STEP
        self._caller_resets = autoreset_mode == AutoresetMode.DISABLED
        self._max_steps = max_steps
        self._draws_boards = draw_boards
        self._buffers = self._new_buffers() if overwrite else None
        self._reward_type = np.float32 if self_play else np.float64
        self._potentials = np.zeros((count, self.players))
        self._steps = np.zeros(count, np.int64)
        self._listed = np.empty((count, settings.encoder.listed_width), np.int64)
        self._room = 0  # the steps that the log is known to have room for

    @property
    def has_started(self) -> bool:
        return self.refusal != NOT_STARTED

    @property
    def agents(self) -> Sequence[object]:
        return self.seating.agents if self.seating else ()

    def learner_seats(self) -> Array:
        """Return each slot's seat that is the caller's whoever else is drawn. It is 0 with no opponents."""
        return self.seating.seats.copy() if self.seating else np.zeros(self._count, np.int64)

    def set_opponents(self, opponents: Any, seat: int | None = None) -> None:
        """Seat the first opponents, with the learner in `seat`, or let new ones take over the games."""
        if self.seating:
            self.seating.set_opponents(opponents)
            return
        caller = self.settings.interface
        self.seating = LearnerSeating(
            self.games, opponents, seat, self._threads, caller=caller, self_play=self._self_play
        )
        if self.has_started:
            self.seating.draw(self.games.all_rows)

    def check_starts(self, options: Any, rows: Array) -> Starts:
        """Return the positions that a reset's options give for these slots."""
        starts = batch_starts(options, self.games, rows, self.folder is not None)
        if starts.games and self._draws_boards:
            raise ValueError("options['game']: with draw_boards, no slot has a board to start a position on")
        return starts

    def check_actions(self, actions: Any) -> CheckedActions:
        """Return the actions as `step` takes them, or raise. Nothing is changed."""
        if self.refusal:
            raise ValueError(self.refusal)
        if self._caller_resets and len(self.waiting):
            raise ValueError(f"game {self.waiting[0]} is over: reset it with options={{'reset_mask': ...}}")
        encoder = self.settings.encoder
        games = self.games
        strict = self.settings.strict
        if not (self.seating or strict):
            return CheckedActions(encoder.check_actions(actions, self._count))
        moves, illegal = encoder.resolve(games.states, games.all_rows, actions, False, games.setup_ids)
        actions = np.array(actions, np.int64)
        if len(self.waiting):
            moves[self.waiting] = NO_MOVE
            illegal[self.waiting] = False
        if strict and illegal.any():
            row = illegal.argmax()
            raise ValueError(f"actions[{row}]: {encoder.refusal(actions[row], self.masks()[row])}")
        return CheckedActions(actions, moves, illegal)

    def reset(self, rows: Array, starts: Starts) -> Results:
        """Start the next game in these slots, or in its place the position that `starts` has."""
        step = self._begin()
        if self.seating or starts.games:
            self._restart(rows, starts)
            self._observe(step)
        else:
            self._room = 0
            self._restart_in_kernel(rows, step)
        if len(self.waiting):
            self.waiting = np.setdiff1d(self.waiting, rows)
        self.refusal = None
        return step

    def restore(self, games: RawBatch) -> Results:
        """Put copies of these games in the slots, and play on to the caller's decisions."""
        step = self._begin()
        rows = self.games.all_rows
        self.games.assign(games)
        self.games.setup_ids[:] = games.setup_ids
        self._note_potentials(rows)
        self._play_to_caller(rows, np.full(len(rows), NO_MOVE))
        self._observe(step)
        self.refusal = None
        return step

    def step(self, checked: CheckedActions) -> Results:
        """Play the caller's actions and any opponents' answers, and replace the games that have ended."""
        step = self._begin()
        if self.seating:
            self._play_against(self.seating, checked, step)
            self._restart(self._end_episodes(step))
            self._observe(step)
        else:
            self._make_room()
            self._step_games(self.games.all_rows, checked.actions, step)
            self._restart_in_kernel(self._end_episodes(step), step)
        self.refusal = None
        if len(self.ended_rows) and np.count_nonzero(step.illegal):
            self.settings.warn_of_illegal_action()
        return step

    def masks(self) -> Array:
        """Return which actions the seats to move may take, as booleans."""
        with self.guard.reading:
            games = self.started_games()
            return self.settings.encoder.masks(games.states, games.all_rows, games.setup_ids)

    def game(self, index: int) -> Game:
        with self.guard.reading:
            games = self.started_games()
            return game_of(games.game(check_int("index", index, 0, len(games) - 1)))

    def positions(self) -> Positions:
        with self.guard.reading:
            games = self.started_games()
            return positions_of(games.take(games.all_rows), self._threads)

    def outcomes(self) -> Outcomes:
        with self.guard.reading:
            return self.ended.outcomes()

    def started_games(self) -> RawBatch:
        """Return the games, or raise if none has been dealt."""
        if not self.has_started:
            raise ValueError(NOT_STARTED)
        return self.games

    def _begin(self) -> Results:
        """Return blank arrays for a step. The batch refuses to step from now until that is finished."""
        self.refusal = CUT_SHORT
        self.ended = self._none_ended
        self.ended_rows = NO_ROWS
        count = self._count
        tables, masks = self._buffers or self._new_buffers()
        seats = np.empty(count, np.int64)
        rewards = np.zeros((count, self.players), self._reward_type)
        terminated = np.zeros(count, np.bool_)
        truncated = np.zeros(count, np.bool_)
        illegal = np.zeros(count, np.bool_)
        return Results(tables, masks, seats, rewards, terminated, truncated, illegal)

    def _new_buffers(self) -> tuple[Tables, Array]:
        encoder = self.settings.encoder
        return encoder.empty(self._count), encoder.new_masks(self._count)

    def _play_against(self, seating: LearnerSeating, checked: CheckedActions, step: Results) -> None:
        """Play the caller's moves or forfeit, play the opponents' answers, and judge the games."""
        games = self.games
        settings = self.settings
        if len(forfeited := checked.illegal.nonzero()[0]):
            games.forfeit(forfeited)
            step.illegal[forfeited] = True
        seating.advance(games.all_rows, checked.moves)
        _judge(
            games.states,
            games.rules,
            games.setup_ids,
            settings.reward,
            settings.gamma,
            self._potentials,
            step.rewards,
            step.terminated,
            step.truncated,
        )
        if self._max_steps:
            self._steps += 1
            step.truncated[self._steps >= self._max_steps] = True
        if len(self.waiting):
            step.rewards[self.waiting] = 0
            step.terminated[self.waiting] = False
            step.truncated[self.waiting] = False

    def _end_episodes(self, step: Results) -> Array:
        """Copy and record the games whose episodes have ended. Return the slots that start anew now."""
        rows = (step.terminated | step.truncated).nonzero()[0]
        if len(rows):
            self.ended = self.games.take(rows)
            self.ended_rows = rows
        if self.folder:
            for finished in self.ended.states["ending"].nonzero()[0].tolist():
                self.folder.add(self.ended.game(finished))
        if self._resets_at_once:
            return rows
        earlier = self.waiting
        self.waiting = rows
        return earlier

    def _restart(self, rows: Array, starts: Starts = NO_STARTS) -> None:
        """Deal the next game in these slots, or start from a position, and play to the caller's decision."""
        if not len(rows):
            return
        self._draw_boards(rows)
        moves = self.games.lay_out(rows, *self.runs.take(rows))
        self._potentials[rows] = 0
        self._steps[rows] = 0
        if starts.games:
            self.games.put(starts.rows, starts.games)
            moves[np.isin(rows, starts.rows)] = NO_MOVE
            self._note_potentials(starts.rows)
        self._play_to_caller(rows, moves, None if self._self_play else starts.rows)
        if not self._self_play:
            self._note_potentials(rows)

    def _restart_in_kernel(self, rows: Array, step: Results) -> None:
        if len(rows):
            self._draw_boards(rows)
            self._step_games(rows, np.full(len(rows), RESTART), step)

    def _draw_boards(self, rows: Array) -> None:
        if self._draws_boards:
            games = self.games
            seed = ~self.runs.shared_seed
            draws = [seed_of_game(seed, index) for index in self.runs.indexes[rows]]
            games.setup_ids[rows] = [draw % len(games.setups) for draw in draws]

    def _play_to_caller(self, rows: Array, moves: Array, learner_to_move: Array | None = None) -> None:
        """Fill the seats of games that have just been put in place, and begin them with these moves."""
        self._room = 0
        if self.seating:
            self.seating.draw(rows, learner_to_move)
            self.seating.advance(rows, moves)
        else:
            self.games.play(rows, moves)

    def _note_potentials(self, rows: Array) -> None:
        """Let the shaped rewards of these games count from the positions that they are in."""
        if self.settings.reward == SHAPED:
            self.games.rewards(rows, SHAPED, self.settings.gamma, self._potentials)

    def _observe(self, step: Results) -> None:
        """Write every game's view: the single learner's, or else that of the seat to move."""
        games = self.games
        encoder = self.settings.encoder
        if self.seating and not self._self_play:
            step.seats[:] = self.seating.seats
        else:
            np.maximum(games.states["seat"], 0, out=step.seats)

        def work(part: slice) -> None:
            arrays = (step.seats, step.tables, step.masks)
            listed = encoder.observe_into(games.states, games.all_rows, *arrays, games.setup_ids, part)
            if not self.seating:
                self._listed[part] = listed[part]

        run_in_slices(work, len(games), self._threads, GAMES_PER_CALL)

    def _step_games(self, rows: Array, actions: Array, step: Results) -> None:
        """Call the kernel that plays, pays and observes. In place of an action, RESTART deals a game."""
        settings = self.settings
        games = self.games
        slots = Slots(
            games.states,
            games.setup_ids,
            games.log,
            self.runs.indexes,
            self._potentials,
            self._listed,
            self.runs.shared_seed,
            settings.reward,
            settings.gamma,
        )
        settings.encoder.step(slots, rows, actions, step, self._threads)

    def _make_room(self) -> None:
        """See that the log, if there is one, can take one more step in every game."""
        games = self.games
        if not games.keeps_moves:
            return
        if not self._room:
            longest = int(games.states["decisions"].max())
            each = _MOVES_PER_CHOICE if self.settings.encoder.plays_choices else 1
            games.make_room(longest + longest // 4 + each)
            self._room = (games.log.shape[1] - longest) // each
        self._room -= 1


def _check_memory(settings: EnvSettings, count: int, keep_moves: bool) -> None:
    state = max(bytes_per_game(setup, keep_moves) for setup in settings.setups)
    outputs = settings.encoder.bytes_per_game + _SMALL_ARRAYS
    # A caller still holds one step's arrays while the next are made.
    check_memory(f"a batch of {count:,} games", count * (state + 2 * outputs))


@entry
def _judge(
    states: Array,
    rules: Array,
    setup_ids: Array,
    kind: int,
    gamma: float,
    potentials: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> None:
    """Write the rewards and the flags of the step that each game has just taken."""
    for row in range(len(states)):
        s = states[row]
        if s.ending or kind == SHAPED:
            write_rewards(s, rules[setup_ids[row]], kind, gamma, potentials[row], rewards[row])
        truncated[row] = s.ending == TRUNCATED
        terminated[row] = s.ending != PLAYING and s.ending != TRUNCATED
