"""The Gymnasium environment: one learner, against agents that the environment plays."""

from typing import Any

import gymnasium
import numpy as np

from pg_env.agents.base import ONLY_GAME
from pg_env.components.loader import Variant
from pg_env.engine.jit import Array
from pg_env.envs.common import METADATA, Settings, choose_board
from pg_env.envs.episodes import Episodes
from pg_env.envs.opponents import Seating
from pg_env.game import Game


class PowerGridEnv(gymnasium.Env[Array, Any]):
    """Takes the arguments of `Game`, and `reward`, `gamma`, `strict` and `render_mode`.

    Args:
        opponents: An agent, a list of agents clockwise from the learner, or an OpponentPool.
        seat: The learner's. By default it is drawn for each game; in a given position, it is the mover's.
        record_dir: Gets a record of each finished game.
    """

    metadata = METADATA

    def __init__(
        self,
        variant: Variant | None = None,
        players: int = 4,
        *,
        board: Variant | None = None,
        opponents: Any = "greedy",
        seat: int | None = None,
        record_dir: Any = None,
        **options: Any,
    ) -> None:
        settings = Settings(choose_board(variant, board), players, **options)
        self._seating = Seating(settings.setup, opponents, seat)
        self._episodes = Episodes(settings, record_dir)
        self.metadata, self.render_mode, self.layout = (
            settings.metadata(),
            settings.render_mode,
            settings.layout,
        )
        self.observation_space, self.action_space = settings.observation_space(), settings.action_space()
        self._seats, self._lineup = np.zeros(1, np.int64), np.zeros((1, settings.setup.players), np.int64)
        self._done = True

    @property
    def game(self) -> Game:
        return self._episodes.game

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return int(self._seats[0])

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, Any]:
        game = self._episodes.start(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._seating.choose_seats(game._states, ONLY_GAME, self._seats)
        if self._seating.seat is None and (options or {}).get("game") is not None:
            self._seats[0] = game._seat
        self._seating.seat_opponents(game._states, ONLY_GAME, self._seats, self._lineup)
        self._seating.roster.advance_game(game, self._lineup)
        self._episodes.rewards()
        self._done = False
        return self._show(illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._done:
            raise ValueError("there is no game in progress: call reset()")
        episodes, game = self._episodes, self.game
        # A given position may end before the learner's first turn.
        illegal = game.to_move is not None and episodes.act(action)
        self._seating.roster.advance_game(game, self._lineup)
        rewards, self._done = episodes.rewards(), game.to_move is None
        terminated, truncated = episodes.finish() if self._done else (False, False)
        observation, info = self._show(illegal)
        if terminated:
            winners = (game.result() or {})["winners"]
            info["win_share"] = (self.seat in winners) / len(winners)
        return observation, rewards[self.seat] if rewards else 0.0, terminated, truncated, info

    def action_masks(self) -> Array:
        return self.game._observe(self.seat)[1].view(np.bool_)

    def render(self) -> Any:
        return self._episodes.render()

    def _show(self, illegal: bool) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        seat = self.seat
        observation, mask = self.game._observe(seat)
        return observation, {"action_mask": mask, "illegal_action": illegal, "seat": seat, "win_share": 0.0}
