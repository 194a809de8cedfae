"""The native Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pg_env.components.names import Variant
from pg_env.encoding.encoder import map_arrays
from pg_env.encoding.kernels import Results
from pg_env.envs.batch import EnvBatch
from pg_env.envs.common import (
    METADATA,
    EnvSettings,
    OwnGames,
    check_slots,
    choose_board,
    is_list,
    own_seed,
    show,
)
from pg_env.envs.learner import LearnerView, results_of
from pg_env.envs.slots import Slots
from pg_env.envs.starts import NO_ROWS
from pg_env.games.game import Game, game_of
from pg_env.games.outcomes import Outcomes
from pg_env.games.positions import Positions
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_flag, check_int
from pg_env.support.structs import Array

Info = dict[str, Any]


class PowerGridVectorEnv(OwnGames, VectorEnv[Any, Array, Array]):
    """This is one compiled batch of games, which behaves as `SyncVectorEnv` over single environments does.

    It takes the arguments of the single environment. With the choices or the entities, `board` and `players`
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
        variant = choose_board(variant, board)
        self.num_envs = check_slots(num_envs, variant, players)
        settings = EnvSettings(variant, players, True, **options)
        self.autoreset_mode = _check_mode(autoreset_mode)
        self._view = LearnerView(settings, mask_in_observation)
        self.batch = EnvBatch(
            settings,
            self.num_envs,
            self_play=False,
            threads=threads,
            keep_moves=check_flag("keep_moves", keep_moves) or record_dir is not None,
            autoreset_mode=self.autoreset_mode,
            max_steps=_check_max_steps(max_episode_steps),
        )
        self.batch.set_opponents(opponents, seat)
        self.layout = settings.layout
        self.render_mode = settings.render_mode
        self.metadata = settings.metadata() | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self._view.space
        self.single_action_space = settings.action_space()
        self.observation_space = _batched(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._slots = Slots(self, self)
        self._every_slot = np.ones(self.num_envs, np.bool_)
        if record_dir is not None:
            self.batch.folder = RecordFolder(record_dir)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start the next games, in the slots of `options["reset_mask"]` if that is given.

        Args:
            seed: One number starts a run that the slots share. A list gives each slot the run that a single
                environment would play, and None there leaves a slot on its run.
            options: "game" is a position for every slot, or a Positions or a list with one for each. One
                from an older revision of the rules is refused.
        """
        batch = self.batch
        with batch.guard.changing, batch.guard.reading:
            rows = self._rows_to_reset(options)
            seeds = self._check_seeds(seed)
            starts = batch.check_starts(options, rows)
            self._seed(rows, seeds)
            step = batch.reset(rows, starts)
            if self.render_mode == "human":
                self._print(rows)
            info = _flagged(self._first_info(step), np.isin(batch.games.all_rows, rows))
            return self._observations(step), info

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, Info]:
        """Play each learner's action, and then the opponents' moves up to its next turn."""
        batch = self.batch
        with batch.guard.changing, batch.guard.reading:
            checked = batch.check_actions(actions)
            seats = batch.learner_seats()  # A game that replaces one that ends has seats of its own.
            step = batch.step(checked)
            if self.render_mode == "human":
                self._print(batch.games.all_rows)
            rewards = step.rewards[batch.games.all_rows, seats]
            return self._observations(step), rewards, step.terminated, step.truncated, self._info(step, seats)

    def action_masks(self) -> Array:
        """Return which actions each learner may take, as booleans."""
        return self.batch.masks()

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress."""
        with self.batch.guard.changing, self.batch.guard.reading:
            self.batch.set_opponents(opponents)

    def game(self, index: int) -> Game:
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        return self.batch.game(index)

    def positions(self) -> Positions:
        """Return a copy of all the games."""
        return self.batch.positions()

    def outcomes(self) -> Outcomes:
        """Return the results and boards of the games that ended in the last step, in the order of slots."""
        return self.batch.outcomes()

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
        return self.batch.agents

    def _rows_to_reset(self, options: Any) -> Array:
        mask = options.get("reset_mask") if isinstance(options, Mapping) else None
        if mask is None:
            return self.batch.games.all_rows
        if np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != np.bool_:
            raise ValueError(f"options['reset_mask'] must be {self.num_envs} booleans")
        if self.batch.refusal and not np.all(mask):
            raise ValueError(f"{self.batch.refusal}, without a reset_mask")
        return np.flatnonzero(mask)

    def _check_seeds(self, seed: Any) -> int | list[int | None] | None:
        if not is_list(seed):
            return None if seed is None else check_int("seed", seed, 0)
        if len(seed) != self.num_envs:
            raise ValueError(f"seed must be one number, or a list of {self.num_envs}, not of {len(seed)}")
        return [None if each is None else check_int("seed", each, 0) for each in seed]

    def _seed(self, rows: Array, seeds: int | list[int | None] | None) -> None:
        runs = self.batch.runs
        started = self.batch.has_started
        if isinstance(seeds, list) and any(seeds[row] is not None for row in rows):
            for row in rows:
                if (seed := seeds[row]) is not None:
                    runs.give(row, seed)
                elif not started:
                    runs.give(row, int(self.np_random.integers(1 << 63)))
            # As in SyncVectorEnv, `np_random_seed` is now a tuple that repeats this reset.
            self._np_random = np.random.default_rng(runs.seeds)
            self._np_random_seed = tuple(runs.seeds.tolist())  # type: ignore[assignment]
        elif isinstance(seeds, int):
            super().reset(seed=seeds)
            runs.share(rows, seeds)
        elif (seed := own_seed(self, started)) is not None:
            runs.share(rows, seed)

    def _observations(self, step: Results) -> Any:
        return self._view.show(self.batch.settings.encoder.wrap(step.tables), step.masks)

    def _first_info(self, step: Results) -> Info:
        """Return the info of games that have just begun."""
        illegal = np.zeros(self.num_envs, np.bool_)
        info = {"action_mask": step.masks, "seat": step.seats, "illegal_action": illegal}
        return info | results_of(self.batch.ended, NO_ROWS, step.seats)

    def _info(self, step: Results, seats: Array) -> Info:
        """Return the info of a step, in which the learners had these seats."""
        batch = self.batch
        results = results_of(batch.ended, batch.ended_rows, seats)
        results["illegal_action"] = step.illegal
        if self.autoreset_mode == AutoresetMode.SAME_STEP and len(batch.ended_rows):
            return _flagged(self._first_info(step), self._every_slot) | self._final_info(results, seats)
        return _flagged({"action_mask": step.masks, "seat": step.seats, **results}, self._every_slot)

    def _final_info(self, results: Info, seats: Array) -> Info:
        """Return the last observations and the info of the episodes that ended, as Gymnasium gives them."""
        encoder = self.batch.settings.encoder
        ended = self.batch.ended
        rows = self.batch.ended_rows
        present = np.zeros(self.num_envs, np.bool_)
        present[rows] = True
        tables = encoder.empty(len(rows))
        last_masks = ended.observe_into(encoder, ended.all_rows, seats[rows], tables)
        last_views = self._view.show(encoder.wrap(tables), last_masks)
        observations = np.full(self.num_envs, None, object)
        for game, row in enumerate(rows):
            observations[row] = map_arrays(itemgetter(game), last_views)
        masks = np.zeros((self.num_envs, self.layout.action_count), np.int8)
        masks[rows] = last_masks
        info = results | {"action_mask": masks, "seat": np.where(present, seats, 0)}
        return _flagged({"final_obs": observations, "final_info": _flagged(info, present)}, present)

    def _print(self, rows: Array) -> None:
        """Print what the single environments would in the "human" mode, in their order."""
        batch = self.batch
        replaced = batch.ended_rows.tolist() if self.autoreset_mode == AutoresetMode.SAME_STEP else []
        for row in rows.tolist():
            if row in replaced:
                show(game_of(batch.ended.game(replaced.index(row))), "human")
            show(game_of(batch.games.game(row)), "human")


def _flagged(info: Info, present: Array) -> Info:
    """Add the flags by which Gymnasium says which slots have each key."""
    names = [f"_{key}" for key in info]
    flags = present[None].repeat(len(info), axis=0)
    return info | dict(zip(names, flags, strict=True))


def _check_max_steps(given: Any) -> int | None:
    if given in (None, -1):  # as `gymnasium.make` takes it
        return None
    return check_int("max_episode_steps", given, 1)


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
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(box, bound, np.broadcast_to(getattr(box, bound), shape))
    box._shape = shape
    return box
