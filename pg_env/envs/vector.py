"""The native Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pg_env.components.loader import Variant
from pg_env.encoding.encoder import map_arrays
from pg_env.engine.state import TRUNCATED
from pg_env.envs.common import (
    CUT_SHORT,
    METADATA,
    NOT_STARTED,
    EnvSettings,
    OwnGames,
    choose_board,
    is_list,
    own_seed,
    show,
)
from pg_env.envs.learner import NO_ROWS, LearnerBatch, LearnerView
from pg_env.envs.slots import Slots
from pg_env.envs.starts import batch_starts
from pg_env.games.game import Game, game_of
from pg_env.games.positions import Positions, positions_of
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_flag, check_int
from pg_env.support.guard import Guard
from pg_env.support.structs import Array

Info = dict[str, Any]


class PowerGridVectorEnv(OwnGames, VectorEnv[Any, Array, Array]):
    """This is one compiled batch of games, which behaves as `SyncVectorEnv` over single environments does.

    It takes the arguments of the single environment. With "choices" or "entities", `board` and `players`
    may be lists, whose combinations take the slots in turn.

    Args:
        threads: The threads that step and observe the batch.
        autoreset_mode: "NextStep", "SameStep" or "Disabled".
        max_episode_steps: Truncate an episode after this many of the learner's steps.
        keep_moves: Keep each game's history, so that `game(i)` can be saved. `record_dir` implies it.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        variant: Variant | Sequence[Variant] | None = None,
        players: int | Sequence[int] | None = None,
        *,
        num_envs: int = 1,
        board: Variant | Sequence[Variant] | None = None,
        opponents: Any = "greedy",
        seat: int | None = None,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        keep_moves: bool = False,
        record_dir: Any = None,
        mask_in_observation: bool | Sequence[str] = False,
        **options: Any,
    ) -> None:
        settings = EnvSettings(choose_board(variant, board), players, True, **options)
        self.autoreset_mode = _check_mode(autoreset_mode)
        self._view = LearnerView(settings, mask_in_observation)
        unlimited = max_episode_steps in (None, -1)  # as `gymnasium.make` takes it
        self._max_steps = None if unlimited else check_int("max_episode_steps", max_episode_steps, 1)
        keep = check_flag("keep_moves", keep_moves) or record_dir is not None
        self.learners = LearnerBatch(settings, num_envs, opponents, seat, threads, keep)
        self._folder = None if record_dir is None else RecordFolder(record_dir)
        self.num_envs, self.layout = len(self.learners.games), settings.layout
        self.render_mode = settings.render_mode
        self.metadata = settings.metadata() | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._view.space, settings.action_space()
        self.observation_space = _batched(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._slots, self._guard = Slots(self, self), Guard()
        self._refusal: str | None = NOT_STARTED
        self._steps = np.zeros(self.num_envs, np.int64)
        self._waiting = NO_ROWS  # the slots whose episodes have ended, and are yet to be reset

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start the next games, in the slots of `options["reset_mask"]` if that is given.

        Args:
            seed: One number starts a run that the slots share. A list gives each slot the run that a single
                environment would play, and None there leaves a slot on its run.
            options: "game" is a position for every slot, or a Positions or a list with one for each.
        """
        with self._guard.changing, self._guard.reading:
            rows, seeds = self._rows_to_reset(options), self._check_seeds(seed)
            given, positions = batch_starts(options, self.learners.games, rows, self._folder is not None)
            started, self._refusal = self._refusal != NOT_STARTED, CUT_SHORT
            self._seed(rows, seeds, started)
            self.learners.restart(rows, given, positions)
            self._steps[rows], self._waiting = 0, np.setdiff1d(self._waiting, rows)
            self._print({}, rows)
            observations, info = self._show(self._blank_info())
            self._refusal = None
            return observations, _flagged(info, np.isin(self.learners.games.all_rows, rows))

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, Info]:
        """Play each learner's action, and then the opponents' moves up to its next turn."""
        learners = self.learners
        with self._guard.changing, self._guard.reading:
            if self._refusal:
                raise ValueError(self._refusal)
            if len(stale := self._waiting) and self.autoreset_mode == AutoresetMode.DISABLED:
                raise ValueError(f"game {stale[0]} is over: reset it with options={{'reset_mask': ...}}")
            moves, illegal = learners.moves_of(actions, stale)
            self._refusal = CUT_SHORT
            rewards = learners.play(moves, illegal, stale)
            terminated, truncated, info = self._judge(stale)
            info["illegal_action"] = illegal
            ended, final, last_seen = (terminated | truncated).nonzero()[0], {}, {}
            if self.autoreset_mode != AutoresetMode.SAME_STEP:
                self._waiting = ended
            elif len(ended):
                final, stale = self._final(ended, info), ended
                info = self._blank_info()
                if self.render_mode == "human":
                    last_seen = {row: self._game(row) for row in ended.tolist()}
            if len(stale):
                learners.restart(stale)
                self._steps[stale] = 0
            self._print(last_seen, learners.games.all_rows)
            observations, info = self._show(info)
            self._refusal = None
            return observations, rewards, terminated, truncated, _flagged(info, np.ones_like(illegal)) | final

    def action_masks(self) -> Array:
        """Return which actions each learner may take, as booleans."""
        with self._guard.reading:
            self._check_started()
            games = self.learners.games
            return self.learners.settings.encoder.masks(games.states, games.all_rows, games.setup_ids)

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress."""
        with self._guard.changing, self._guard.reading:
            self.learners.seating.set_opponents(opponents)

    def game(self, index: int) -> Game:
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        with self._guard.reading:
            self._check_started()
            return self._game(check_int("index", index, 0, self.num_envs - 1))

    def positions(self) -> Positions:
        """Return a copy of all the games."""
        with self._guard.reading:
            self._check_started()
            return positions_of(self.learners.games.take(self.learners.games.all_rows))

    def render(self) -> Any:
        """Return a tuple of the games, each as `render_mode` asks for it."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return for each slot what its single environment's method would, or an attribute's value."""
        rows = range(self.num_envs)
        values = self._slots.get(name, rows)
        return tuple(self._slots.call(name, rows, *args, **kwargs) if callable(values[0]) else values)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return for each slot an attribute of its single environment, such as `game` or `seat`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give the slots an attribute: one value for all of them, or a list with one for each."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"values must be one value, or a list of {self.num_envs}, not of {len(values)}")
        self._slots.set(name, range(self.num_envs), values)

    def _agents(self) -> Sequence[object]:
        return self.learners.seating.agents

    def _game(self, row: int) -> Game:
        return game_of(self.learners.games.game(row))

    def _check_started(self) -> None:
        if self._refusal == NOT_STARTED:
            raise ValueError(NOT_STARTED)

    def _rows_to_reset(self, options: Any) -> Array:
        mask = options.get("reset_mask") if isinstance(options, Mapping) else None
        if mask is None:
            return self.learners.games.all_rows
        if np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != np.bool_:
            raise ValueError(f"options['reset_mask'] must be {self.num_envs} booleans")
        if self._refusal and not np.all(mask):
            raise ValueError(f"{self._refusal}, without a reset_mask")
        return np.flatnonzero(mask)

    def _check_seeds(self, seed: Any) -> int | list[int | None] | None:
        if not is_list(seed):
            return None if seed is None else check_int("seed", seed, 0)
        if len(seed) != self.num_envs:
            raise ValueError(f"seed must be one number, or a list of {self.num_envs}, not of {len(seed)}")
        return [None if each is None else check_int("seed", each, 0) for each in seed]

    def _seed(self, rows: Array, seeds: int | list[int | None] | None, started: bool) -> None:
        learners = self.learners
        if isinstance(seeds, list) and any(seeds[row] is not None for row in rows):
            for row in rows:
                if (seed := seeds[row]) is not None or not started:
                    learners.give_run(row, int(self.np_random.integers(1 << 63)) if seed is None else seed)
            # As in SyncVectorEnv, `np_random_seed` is now a tuple that repeats this reset.
            self._np_random = np.random.default_rng(learners.run_seeds)
            self._np_random_seed = tuple(learners.run_seeds.tolist())  # type: ignore[assignment]
        elif isinstance(seeds, int):
            super().reset(seed=seeds)
            learners.share_run(rows, seeds)
        elif (seed := own_seed(self, started)) is not None:
            learners.share_run(rows, seed)

    def _judge(self, stale: Array) -> tuple[Array, Array, Info]:
        """Record the finished games. Return which episodes terminated and truncated, and their results."""
        games = self.learners.games
        endings = games.states["ending"].copy()
        self._steps += 1
        endings[stale] = self._steps[stale] = 0
        over = endings.nonzero()[0]
        if self._folder:
            for row in over.tolist():
                self._folder.add(games.game(row))
        truncated = endings == TRUNCATED
        if self._max_steps:
            truncated |= self._steps >= self._max_steps
        return (endings != 0) & (endings != TRUNCATED), truncated, self.learners.results(over)

    def _final(self, ended: Array, info: Info) -> Info:
        """Return the last observations and the info of the episodes that ended, as Gymnasium gives them."""
        present, observations = np.zeros(self.num_envs, np.bool_), np.full(self.num_envs, None, object)
        present[ended] = True
        final = info | {"action_mask": np.zeros((self.num_envs, self.layout.action_count), np.int8)}
        seen, masks = self.learners.observe(ended)
        final["action_mask"][ended], seen = masks, self._view.show(seen, masks)
        for i, row in enumerate(ended):
            observations[row] = map_arrays(itemgetter(i), seen)
        final["seat"] = self.learners.seating.seats * present
        return _flagged({"final_obs": observations, "final_info": _flagged(final, present)}, present)

    def _blank_info(self) -> Info:
        return {"illegal_action": np.zeros(self.num_envs, np.bool_)} | self.learners.results(NO_ROWS)

    def _show(self, info: Info) -> tuple[Any, Info]:
        observations, masks = self.learners.observe(self.learners.games.all_rows)
        seats = self.learners.seating.seats.copy()
        return self._view.show(observations, masks), {"action_mask": masks, "seat": seats, **info}

    def _print(self, last_seen: dict[int, Game], rows: Array) -> None:
        """In the "human" mode, print what the single environments would, in their order."""
        for row in rows if self.render_mode == "human" else ():
            for game in (last_seen[row], self._game(row)) if row in last_seen else (self._game(row),):
                show(game, "human")


def _flagged(info: Info, present: Array) -> Info:
    """Add the flags by which Gymnasium says which slots have each key."""
    return info | dict(zip([f"_{key}" for key in info], present[None].repeat(len(info), 0), strict=True))


def _check_mode(given: Any) -> AutoresetMode:
    for mode in AutoresetMode:
        if given in (mode, mode.value, mode.name.lower()):
            return mode
    choices = ", ".join(mode.value for mode in AutoresetMode)
    raise ValueError(f"unknown autoreset_mode {given!r}: choose from {choices}")


def _batched(single: Any, count: int) -> Any:
    """As `batch_space`, but with bounds that are views: copies would outweigh the games themselves."""
    if isinstance(single, spaces.Dict):
        return spaces.Dict([(key, _batched(part, count)) for key, part in single.items()])
    box = spaces.Box(single.low[None], single.high[None], dtype=single.dtype)
    shape = (count, *single.shape)
    bounds = ("low", "high", "bounded_below", "bounded_above")
    vars(box).update({name: np.broadcast_to(getattr(box, name), shape) for name in bounds}, _shape=shape)
    return box
