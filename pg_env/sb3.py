"""A native Stable-Baselines3 `VecEnv`. Needs the `train` extra."""

import time
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.components.names import Variant
from pg_env.envs.common import OwnGames, is_list
from pg_env.envs.slots import Slots
from pg_env.envs.starts import given_position
from pg_env.envs.vector import PowerGridVectorEnv
from pg_env.games.game import Game
from pg_env.games.outcomes import Outcomes
from pg_env.games.positions import Positions
from pg_env.support.checks import check_int
from pg_env.support.extras import require
from pg_env.support.guard import Guard
from pg_env.support.structs import Array

require("train", "stable_baselines3")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["make_vec_env"]


def make_vec_env(
    variant: Variant | Sequence[Variant] = "germany",
    players: int | Sequence[int] | None = None,
    num_envs: int = 256,
    *,
    seed: int | Sequence[int] | None = None,
    **options: Any,
) -> "PowerGridVecEnv":
    """Make a VecEnv from the arguments of the Gymnasium vector environment, and the first reset's seed."""
    if "autoreset_mode" in options:
        raise ValueError("autoreset_mode cannot be chosen: Stable-Baselines3 always resets in the same step")
    envs = PowerGridVectorEnv(variant, players, num_envs=num_envs, autoreset_mode="SameStep", **options)
    env = PowerGridVecEnv(envs)
    if seed is not None:
        env.seed(seed)
    return env


class PowerGridVecEnv(OwnGames, VecEnv):
    """This is one compiled batch, which behaves as a `DummyVecEnv` of monitored environments does.

    The info of an episode that ends also has `is_success`, for the win rate in SB3's logs.
    """

    def __init__(self, envs: PowerGridVectorEnv) -> None:
        self._envs = envs
        self._slots = Slots(self, envs)
        self._guard = Guard()
        self.layout = envs.layout
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata = envs.batch.settings.metadata()
        self._actions: Any = None
        self._shared_seeds: Sequence[int | None] = []
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, np.int64)
        self._made = time.time()

    @property
    def render_mode(self) -> str | None:  # type: ignore[override]
        """Give how `render()` shows the games."""
        return self._envs.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._envs.render_mode = mode

    def seed(self, seed: int | Sequence[int] | None = None) -> Sequence[int | None]:
        """Seed the next reset. One number starts a run that the slots share, and a list gives each its own.

        SB3's own numbering of the slots from one seed would make the runs of seeds 0 and 1 overlap.
        """
        if is_list(seed):
            seeds = [check_int("seed", each, 0) for each in seed]  # type: ignore[union-attr]
            if len(seeds) != self.num_envs:
                raise ValueError(
                    f"seed must be one number, or a list of {self.num_envs}, not of {len(seeds)}"
                )
            self._seeds = list(seeds)
        else:
            self._shared_seeds = super().seed(None if seed is None else check_int("seed", seed, 0))
        return self._seeds

    def set_options(self, options: Any = None) -> None:
        """Give the next reset its options: one dict for every slot, or a list with one for each."""
        if is_list(options) and len(options) != self.num_envs:
            raise ValueError(f"options must be one dict, or a list of {self.num_envs}, not of {len(options)}")
        for each in options if is_list(options) else [options]:
            given_position(each)
        super().set_options(options)

    def reset(self) -> Any:
        """Start the next games, with any seed and options that were set since the last reset."""
        with self._guard.changing, self._guard.reading:
            observations, info = self._envs.reset(
                seed=self._next_seed(), options={"game": self._next_games()}
            )
            self.reset_infos = _by_slot(info, slice(None))
            self._reset_seeds()
            self._reset_options()
            self._returns[:] = 0
            self._lengths[:] = 0
            return observations

    def step_async(self, actions: Array) -> None:
        """Note the actions that `step_wait` will play."""
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        """Play the actions. A slot whose episode ends starts its next game in the same step."""
        with self._guard.changing, self._guard.reading:
            observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
            self._returns += rewards
            self._lengths += 1
            dones = terminated | truncated
            cut_off = {"TimeLimit.truncated": truncated & ~terminated}
            infos = _by_slot(info | cut_off, slice(None))
            if len(ended := dones.nonzero()[0]):
                finals = _by_slot(info["final_info"] | cut_off, ended)
                for row, first, final in zip(ended.tolist(), _by_slot(info, ended), finals, strict=True):
                    self.reset_infos[row] = first
                    infos[row] = final | self._close_episode(row, final, info["final_obs"][row])
            return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """Return which actions each learner may take, as booleans."""
        return self._envs.action_masks()

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress."""
        self._envs.set_opponents(opponents)

    def game(self, index: int) -> Game:
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        return self._envs.game(index)

    def positions(self) -> Positions:
        """Return a copy of all the games."""
        return self._envs.positions()

    def outcomes(self) -> Outcomes:
        """Return the results and boards of the games that ended in the last step, in the order of slots."""
        return self._envs.outcomes()

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return for these slots an attribute of a single environment, such as `game` or `seat`."""
        return self._slots.get(attr_name, self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Give these slots an attribute."""
        rows = self._rows(indices)
        self._slots.set(attr_name, rows, [value] * len(rows))

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Return for these slots what a method of a single environment would return."""
        if method_name == "action_masks":  # MaskablePPO asks at every step
            return self.action_masks()[slice(None) if indices is None else self._rows(indices)]
        return self._slots.call(method_name, self._rows(indices), *args, **kwargs)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        """Claim `Monitor`, whose `episode` the infos have, so that SB3 reports the game's own rewards."""
        return [wrapper_class is Monitor] * len(self._rows(indices))

    def get_images(self) -> Sequence[Array | None]:
        """Return a picture of each game, if `render_mode` is "rgb_array"."""
        if self.render_mode != "rgb_array":
            warnings.warn(f"Images need render_mode='rgb_array', not {self.render_mode!r}.", stacklevel=2)
            return [None] * self.num_envs
        return list(self._envs.render())

    def _agents(self) -> Sequence[object]:
        return self._envs.batch.agents

    def _next_seed(self) -> Any:
        """Return the one seed that the slots share at the next reset, or a list with each one's."""
        return self._seeds[0] if self._seeds is self._shared_seeds else self._seeds

    def _next_games(self) -> Any:
        """Return the one position that the next reset's options give, or a list with each slot's."""
        given = [given_position(options) for options in self._options]
        return given[0] if all(game is given[0] for game in given) else given

    def _rows(self, indices: Any) -> Sequence[int]:
        slots = range(self._envs.num_envs)
        if indices is None:
            return slots
        listed = [indices] if isinstance(indices, int | np.integer) else indices
        return [slots[check_int("index", index, -len(slots), len(slots) - 1)] for index in listed]

    def _close_episode(self, row: int, final: dict[str, Any], observation: Any) -> dict[str, Any]:
        seconds = round(time.time() - self._made, 6)
        episode = {"r": round(float(self._returns[row]), 6), "l": int(self._lengths[row]), "t": seconds}
        self._returns[row] = 0
        self._lengths[row] = 0
        return {"episode": episode, "terminal_observation": observation, "is_success": final["win_share"] > 0}


def _by_slot(info: dict[str, Any], rows: Any) -> list[dict[str, Any]]:
    """Turn Gymnasium's dict of arrays into a dict for each of these slots."""
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = [info[key][rows] if info[key].ndim > 1 else info[key][rows].tolist() for key in keys]
    return [dict(zip(keys, values, strict=False)) for values in zip(*columns, strict=True)]
