"""The PettingZoo environments, in which the caller plays every seat."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from pg_env.components.loader import Variant
from pg_env.engine.jit import Array
from pg_env.engine.options import check_int
from pg_env.envs.common import METADATA, Settings
from pg_env.envs.episodes import Episodes
from pg_env.game import Game


class _Seats:
    """What the turn-based and the parallel form have in common."""

    metadata: dict[str, Any] = METADATA | {"is_parallelizable": False}

    def __init__(
        self,
        variant: Variant = "germany",
        players: int = 4,
        *,
        record_dir: Any = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        settings = Settings(variant, players, **options)
        self._max_steps = None if max_cycles is None else check_int("max_cycles", max_cycles, 1)
        self._episodes, self._steps = Episodes(settings, record_dir), 0
        self.metadata = self.metadata | settings.metadata()
        self.render_mode, self.layout = settings.render_mode, settings.layout
        self.possible_agents = [f"player_{seat}" for seat in range(settings.setup.players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces: dict[str, Any] = {
            agent: settings.action_space() for agent in self.possible_agents
        }
        self.observation_spaces: dict[str, Any] = {
            agent: _observation_space(settings) for agent in self._seats
        }
        high = np.tile(settings.observation_space().high, settings.setup.players)
        self.state_space = spaces.Box(np.float32(0), high, dtype=np.float32)

    @property
    def game(self) -> Game:
        return self._episodes.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Array]:
        observation, mask = self._episodes.game._observe(self._seats[agent])
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """Every seat's observation, joined in the order of the seats."""
        return np.concatenate([self.game.observe(seat) for seat in self._seats.values()])

    def render(self, *ignored: Any) -> Any:  # RLlib's wrapper passes a mode
        return self._episodes.render()

    def close(self) -> None:
        """There is nothing to release."""

    def _start(self, seed: int | None, options: dict[str, Any] | None) -> None:
        self._episodes.start(seed, options)
        self._episodes.rewards()
        self.agents, self._steps = self.possible_agents[:], 0
        if self.render_mode == "human":
            self.render()

    def _play(self, action: Any) -> tuple[bool, list[float] | None, tuple[bool, bool] | None]:
        """Returns whether the action was illegal, any rewards, and how the episode ended, if it did."""
        episodes = self._episodes
        illegal = episodes.act(action)
        self._steps += 1
        if self.render_mode == "human":
            self.render()
        if episodes.game.to_move is None:
            return illegal, episodes.rewards(), episodes.finish()
        return illegal, episodes.rewards(), (False, True) if self._steps == self._max_steps else None


def _observation_space(settings: Settings) -> spaces.Dict:
    mask = spaces.Box(0, 1, (settings.layout.action_count,), np.int8)
    return spaces.Dict([("observation", settings.observation_space()), ("action_mask", mask)])


class PowerGridAEC(_Seats, AECEnv[str, Any, Any]):
    """Turn by turn. Takes the arguments of `Game`, and `reward`, `gamma`, `strict` and `render_mode`.

    `record_dir` gets a record of each finished game, and `max_cycles` truncates after so many decisions.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed, options)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_action": False} for agent in self.agents}
        self.agent_selection = self.agents[self.game.to_move or 0]

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ValueError("there is no game in progress: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        illegal, rewards, ending = self._play(action)
        self.infos[agent] = {"illegal_action": illegal}
        self._cumulative_rewards[agent] = 0.0
        if rewards is not None:
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._accumulate_rewards()
        if ending is None:
            self.agent_selection = self.agents[self._episodes.game._seat]
        else:
            self.terminations, self.truncations = (dict.fromkeys(self.agents, flag) for flag in ending)
            self.agent_selection = self.agents[0]


class PowerGridParallel(_Seats, ParallelEnv[str, Any, Any]):
    """Every seat acts at each step. Waiting seats may only pass, and their actions are ignored."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._start(seed, options)
        return self._observations(), self._infos(None)

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        if not self.agents:
            raise ValueError("there is no game in progress: call reset()")
        mover = self.agents[self.game.to_move or 0]
        if not isinstance(actions, dict) or mover not in actions:
            raise ValueError(f"actions must be a dict with an action for {mover}, who is to move")
        for agent, action in actions.items():
            if agent not in self._seats:
                raise ValueError(f"unknown agent {agent!r}: choose from {', '.join(self.agents)}")
            if agent != mover and action is not None:
                self.game._resolve(action)
        illegal, rewards, ending = self._play(actions[mover])
        terminations, truncations = (dict.fromkeys(self.agents, flag) for flag in ending or (False, False))
        by_agent = dict(zip(self.agents, rewards or [0.0] * len(self.agents), strict=True))
        if ending:
            self.agents = []
        return (
            self._observations(),
            by_agent,
            terminations,
            truncations,
            self._infos(mover if illegal else None),
        )

    def _observations(self) -> dict[str, Any]:
        return {agent: self.observe(agent) for agent in self.possible_agents}

    def _infos(self, offender: str | None) -> dict[str, Any]:
        mover = self.game.to_move
        return {
            agent: {"illegal_action": agent == offender, "to_move": seat == mover}
            for agent, seat in self._seats.items()
        }
