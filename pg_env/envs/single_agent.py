"""The Gymnasium environment: one learner, against agents that the environment plays."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from pg_env.agents.opponents import LearnerSeating
from pg_env.components.names import Variant
from pg_env.engine.state import NOBODY
from pg_env.envs.common import METADATA, NO_GAME, EnvSettings, OwnGames, choose_board, own_seed, show
from pg_env.envs.episodes import Episodes
from pg_env.envs.learner import NO_RESULT, LearnerView, results_of
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.support.checks import check_int
from pg_env.support.structs import Array


class PowerGridEnv(OwnGames, gymnasium.Env[Any, Any]):
    """One learner plays one game after another, and the environment plays the other seats.

    It takes the options of `Game`, and `observation`, `reward`, `gamma`, `any_action`, `strict` and
    `render_mode`.

    Args:
        opponents: An agent, a list of agents clockwise from the learner, or an OpponentPool.
        seat: The learner's seat. By default it is drawn for each game, or is a given position's mover.
        record_dir: A folder that gets a record of each finished game.
        mask_in_observation: Observe a dict of "obs" and "mask". A pair of names gives it other keys.
    """

    metadata = METADATA

    def __init__(
        self,
        variant: Variant | None = None,
        players: int | None = None,
        *,
        board: Variant | None = None,
        opponents: Any = "greedy",
        seat: int | None = None,
        record_dir: Any = None,
        mask_in_observation: bool | Sequence[str] = False,
        **options: Any,
    ) -> None:
        settings = EnvSettings(choose_board(variant, board), players, **options)
        undealt = RawBatch.empty(settings.setups, 1)
        self._seating = LearnerSeating(undealt, opponents, seat, caller=settings.interface)
        self._view = LearnerView(settings, mask_in_observation)
        self._encoder = settings.encoder
        self._episodes = Episodes(settings, record_dir, self._seating)
        self._seat = 0
        self.metadata = settings.metadata()
        self.layout = settings.layout
        self.render_mode = settings.render_mode
        self.observation_space = self._view.space
        self.action_space = settings.action_space()

    @property
    def game(self) -> Game:
        """Give the game in play, which is for reading: try moves on a clone."""
        return self._episodes.game

    @property
    def seat(self) -> int:
        """Give the learner's seat in this game."""
        return self._seat

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Deal the next game, or start from a copy of `options["game"]`, and play to the learner's turn.

        A seed starts that seed's run. If a generator has been assigned to `np_random`, a reset without a seed
        draws one from it.
        """
        episodes = self._episodes
        episodes.claim(to_step=False)
        try:
            position = episodes.check_position(options)
            super().reset(seed=None if seed is None else check_int("seed", seed, 0))
            episodes.start(own_seed(self, episodes.has_run) if seed is None else seed, position)
            self._seat = self._seating.seats.item()
            episodes.refusal = None
            return self._show(illegal=False, over=False)
        finally:
            episodes.busy = False

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the opponents' moves up to its next turn."""
        episodes = self._episodes
        episodes.claim(to_step=True)
        try:
            illegal = False
            if episodes.raw.seat != NOBODY:  # A given position may end before the learner's first turn.
                illegal = episodes.play(action, self._seat)
            rewards = episodes.rewards()
            reward = rewards[self._seat] if rewards else 0.0
            over = episodes.raw.seat == NOBODY
            terminated, truncated = episodes.finish() if over else (False, False)
            observation, info = self._show(illegal, over)
            episodes.refusal = NO_GAME if over else None
            return observation, reward, terminated, truncated, info
        finally:
            episodes.busy = False

    def action_masks(self) -> Array:
        """Return which actions the learner may take, as booleans."""
        return self._encoder.observe_one(self.game.raw.states, self._seat)[1].view(np.bool_)

    def render(self) -> Any:
        """Return the game, as `render_mode` asks for it."""
        return show(self.game, self.render_mode)

    def _agents(self) -> Sequence[object]:
        return self._seating.agents

    def _show(self, illegal: bool, over: bool) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        raw = self._episodes.raw
        observation, mask = self._encoder.observe_one(raw.states, self._seat)
        info = {"action_mask": mask, "illegal_action": illegal, "seat": self._seat, **NO_RESULT}
        if over:
            results = results_of(raw, raw.all_rows, self._seating.seats)
            info |= {key: values.item() for key, values in results.items()}
        if self._view.keys:  # TorchRL, which reads the mask there, takes only NumPy values in an info.
            info = {key: np.asarray(value)[()] for key, value in info.items()}
            info["illegal_action"] = np.asarray(illegal)  # SyncVectorEnv would batch an np.bool_ as objects
        return self._view.show(observation, mask), info
