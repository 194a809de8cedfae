"""The native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pg_env.components.loader import Variant
from pg_env.engine.jit import Array
from pg_env.engine.state import FINISHED, TRUNCATED
from pg_env.envs.common import METADATA, Settings, choose_board
from pg_env.envs.learner_batch import LearnerBatch
from pg_env.game import Game


class PowerGridVectorEnv(VectorEnv[Array, Array, Array]):
    """Takes the arguments of the single environment but `record_dir`, and `threads` and `autoreset_mode`."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        variant: Variant | None = None,
        players: int = 4,
        *,
        num_envs: int = 1,
        board: Variant | None = None,
        opponents: Any = "greedy",
        seat: int | None = None,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        settings = Settings(choose_board(variant, board), players, **options)
        modes = {key: mode for mode in AutoresetMode for key in (mode, mode.value, mode.name.lower())}
        if autoreset_mode not in modes:
            choices = ", ".join(mode.value for mode in AutoresetMode)
            raise ValueError(f"unknown autoreset_mode {autoreset_mode!r}: choose from {choices}")
        self.autoreset_mode = modes[autoreset_mode]
        self._batch = LearnerBatch(settings, num_envs, opponents, seat, threads)
        self.num_envs, self.render_mode, self.layout = (
            self._batch.count,
            settings.render_mode,
            settings.layout,
        )
        self.metadata = settings.metadata() | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = settings.observation_space()
        self.single_action_space = settings.action_space()
        self.observation_space = _batched_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.empty(0, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        batch, games = self._batch, self._batch.everyone
        if (mask := (options or {}).get("reset_mask")) is not None:
            batch.check_started()
            if np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != np.bool_:
                raise ValueError(f"options['reset_mask'] must be {self.num_envs} booleans")
            games = np.flatnonzero(mask)
        batch.seed(seed)
        if isinstance(seed, int):
            super().reset(seed=seed)
        batch.restart(games)
        self._ended = np.setdiff1d(self._ended, games)
        return self._show(np.zeros(self.num_envs, np.bool_), np.zeros(self.num_envs))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch, stale = self._batch, self._ended
        if len(stale) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ValueError(f"game {stale[0]} is over: reset it with options={{'reset_mask': ...}}")
        rewards, illegal = batch.step(actions)
        endings = batch.states["ending"].copy()
        if len(stale):
            rewards[stale] = endings[stale] = 0
            batch.restart(stale)
        ended, shares, final = np.flatnonzero(endings), np.zeros(self.num_envs), {}
        if len(ended):
            shares[ended] = batch.win_shares(ended)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                final = self._final(ended, illegal, shares)
                batch.restart(ended)
                ended = ended[:0]
        self._ended = ended
        observations, info = self._show(illegal, shares)
        return observations, rewards, endings == FINISHED, endings == TRUNCATED, info | final

    def action_masks(self) -> Array:
        self._batch.check_started()
        return self._batch.observe(self._batch.everyone)[1].view(np.bool_)

    def set_opponents(self, opponents: Any) -> None:
        """Change the opponents, also in the games in progress."""
        self._batch.set_opponents(opponents)

    def game(self, index: int) -> Game:
        """A copy of one game, without the history of its moves."""
        return self._batch.game(index)

    def render(self) -> Any:
        from pg_env.render import render

        return tuple(render(self.game(index), self.render_mode) for index in range(self.num_envs))

    def _show(self, illegal: Array, shares: Array) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._batch.observe(self._batch.everyone)
        return observations, self._info(masks, illegal, shares, np.ones(self.num_envs, np.bool_))

    def _info(self, masks: Array, illegal: Array, shares: Array, present: Array) -> dict[str, Any]:
        info = {
            "action_mask": masks,
            "illegal_action": illegal,
            "seat": self._batch.seats.copy(),
            "win_share": shares,
        }
        return info | {f"_{key}": present.copy() for key in info}

    def _final(self, ended: Array, illegal: Array, shares: Array) -> dict[str, Any]:
        present, observations = np.zeros(self.num_envs, np.bool_), np.full(self.num_envs, None, object)
        masks = np.zeros((self.num_envs, self.layout.action_count), np.int8)
        rows, masks[ended] = self._batch.observe(ended)
        for game, row in zip(ended, rows, strict=True):
            present[game], observations[game] = True, row
        info = self._info(masks, illegal.copy(), shares.copy(), present)
        return {
            "final_obs": observations,
            "_final_obs": present,
            "final_info": info,
            "_final_info": present.copy(),
        }


def _batched_box(single: spaces.Box, count: int) -> spaces.Box:
    """As `batch_space`, but with bounds that are views: copies would outweigh the games themselves."""
    box = spaces.Box(single.low[None], single.high[None], dtype=np.float32)
    box._shape = (count, *single.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(box, name, np.broadcast_to(getattr(box, name), box._shape))
    return box
