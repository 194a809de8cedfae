"""A native Stable-Baselines3 `VecEnv`. Needs the `train` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.components.loader import Variant
from pg_env.engine.jit import Array
from pg_env.engine.state import TRUNCATED
from pg_env.envs.common import Settings
from pg_env.envs.learner_batch import LearnerBatch
from pg_env.extras import require
from pg_env.game import Game

require("train", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["make_vec_env"]


def make_vec_env(
    variant: Variant = "germany",
    players: int = 4,
    num_envs: int = 256,
    *,
    opponents: Any = "greedy",
    seat: int | None = None,
    seed: int | None = None,
    threads: int = 1,
    **options: Any,
) -> "PowerGridVecEnv":
    """Takes the arguments of the Gymnasium vector environment, and the seed of the first reset."""
    env = PowerGridVecEnv(
        LearnerBatch(Settings(variant, players, **options), num_envs, opponents, seat, threads)
    )
    if seed is not None:
        env.seed(seed)
    return env


class PowerGridVecEnv(VecEnv):
    """The info of a game that ends has `terminal_observation`, `episode`, `win_share` and `is_success`."""

    def __init__(self, batch: LearnerBatch) -> None:
        settings = batch.settings
        self._batch, self.layout, self.render_mode = batch, settings.layout, settings.render_mode
        super().__init__(batch.count, settings.observation_space(), settings.action_space())
        self.metadata = settings.metadata()
        self._actions: Any = None
        self._masks = np.empty((0, 0), np.int8)
        self._returns, self._lengths = np.zeros(batch.count), np.zeros(batch.count, np.int64)

    def reset(self) -> Array:
        self._batch.seed(self._seeds[0])  # SB3 numbers the others on from it, so runs would overlap
        self._reset_seeds()
        self._reset_options()
        self._batch.restart(self._batch.everyone)
        self._returns[:] = self._lengths[:] = 0
        return self._observe()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        batch = self._batch
        rewards, illegal = batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{"illegal_action": flag} for flag in illegal.tolist()]
        dones = batch.states["ending"] != 0
        if len(ended := np.flatnonzero(dones)):
            for game, final, share in zip(
                ended, batch.observe(ended)[0], batch.win_shares(ended), strict=True
            ):
                infos[game] |= {
                    "terminal_observation": final,
                    "TimeLimit.truncated": bool(batch.states["ending"][game] == TRUNCATED),
                    "episode": {"r": float(self._returns[game]), "l": int(self._lengths[game])},
                    "win_share": float(share),
                    "is_success": bool(share > 0),
                }
            self._returns[ended] = self._lengths[ended] = 0
            batch.restart(ended)
        return self._observe(), rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        self._batch.check_started()
        return self._masks.astype(np.bool_)

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress."""
        self._batch.set_opponents(opponents)

    def game(self, index: int) -> Game:
        """A copy of one game, without the history of its moves."""
        return self._batch.game(index)

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("the games of this environment share their attributes: set one for all of them")
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            return (
                self.action_masks()
                if indices is None
                else self.action_masks()[list(self._get_indices(indices))]
            )
        return [getattr(self, method_name)(*args, **kwargs)] * len(list(self._get_indices(indices)))

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array]:
        from pg_env.render import render

        return [render(self.game(index), "rgb_array") for index in range(self.num_envs)]

    def _observe(self) -> Array:
        observations, self._masks = self._batch.observe(self._batch.everyone)
        return observations
