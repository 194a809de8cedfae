"""The PettingZoo environments, in which the caller plays every seat."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from pg_env.components.names import Variant
from pg_env.engine.state import NOBODY
from pg_env.envs.common import METADATA, NO_GAME, EnvSettings, OwnGames, every_seat, show
from pg_env.envs.episodes import Episodes
from pg_env.games.game import Game
from pg_env.support.checks import check_int
from pg_env.support.structs import Array


class _Played(NamedTuple):
    """What came of one action. `rewards` is by seat, and None when they are all certain to be zero."""

    illegal: bool
    rewards: list[float] | None
    terminated: bool
    truncated: bool


_UNEVENTFUL = _Played(illegal=False, rewards=None, terminated=False, truncated=False)


class _Seats(OwnGames):
    """What the turn-based and the parallel form have in common."""

    metadata: dict[str, Any] = METADATA | {"is_parallelizable": False}

    def __init__(
        self,
        variant: Variant = "germany",
        players: int | None = None,
        *,
        record_dir: Any = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        settings = EnvSettings(variant, players, **options)
        self._max_steps = None if max_cycles is None else check_int("max_cycles", max_cycles, 1)
        self._episodes = Episodes(settings, record_dir)
        self._encoder = settings.encoder
        self._mover = 0
        self._steps = 0
        self.metadata = self.metadata | settings.metadata()
        self.render_mode = settings.render_mode
        self.layout = settings.layout
        self.possible_agents = [f"player_{seat}" for seat in range(settings.setup.players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces: dict[str, Any] = {}
        self.observation_spaces: dict[str, Any] = {}
        for agent in self.possible_agents:
            self.action_spaces[agent] = settings.action_space()
            self.observation_spaces[agent] = _observation_space(settings)
        self.state_space = _state_space(settings)

    @property
    def game(self) -> Game:
        """Give the game in play, which is for reading: try moves on a clone."""
        return self._episodes.game

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return a Dict of "observation" and "action_mask"."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return the actions that `layout.action_names` names."""
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        """Return a seat's observation and mask. A seat that is not to move may only pass."""
        observation, mask = self._encoder.observe_one(self._episodes.game.raw.states, self._seats[agent])
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """Return every seat's observation, flattened and joined in the order of the seats."""
        space = self.observation_spaces[self.possible_agents[0]]["observation"]
        return np.concatenate(
            [spaces.flatten(space, self.observe(agent)["observation"]) for agent in self._seats]
        )

    def render(self, *ignored: Any) -> Any:  # RLlib's wrapper passes a mode
        """Return the game, as `render_mode` asks for it."""
        return show(self.game, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _start(self, seed: int | None, options: dict[str, Any] | None) -> None:
        """Begin an episode. The caller clears the refusal, once all of the episode is in place."""
        episodes = self._episodes
        episodes.start(seed, episodes.check_position(options))
        self._mover = episodes.raw.seat
        self._steps = 0
        self.agents = self.possible_agents[:]
        if self.render_mode == "human":
            self.render()

    def _play(self, action: Any) -> _Played:
        episodes = self._episodes
        illegal = episodes.play(action, self._mover)
        self._mover = episodes.raw.seat
        self._steps += 1
        if self.render_mode == "human":
            self.render()
        if self._mover == NOBODY:
            return _Played(illegal, episodes.rewards(), *episodes.finish())
        out_of_steps = self._steps == self._max_steps
        if episodes.shaped or out_of_steps:
            return _Played(False, episodes.rewards(), False, out_of_steps)
        return _UNEVENTFUL


def _observation_space(settings: EnvSettings) -> spaces.Dict:
    return spaces.Dict(
        [("observation", settings.observation_space()), ("action_mask", settings.mask_space())]
    )


def _state_space(settings: EnvSettings) -> spaces.Box:
    one: Any = spaces.flatten_space(settings.observation_space())
    players = settings.setup.players
    return spaces.Box(np.tile(one.low, players), np.tile(one.high, players), dtype=one.dtype)


class PowerGridAEC(_Seats, AECEnv[str, Any, Any]):
    """The seats act turn by turn, as `player_0` and up.

    It takes the options of `Game`, and `observation`, `reward`, `gamma`, `any_action`, `strict` and
    `render_mode`. `record_dir` gets a record of each finished game, and `max_cycles` truncates an episode
    after so many decisions.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal the next game, or start from a copy of `options["game"]`."""
        self._episodes.claim(to_step=False)
        try:
            self._start(seed, options)
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
            self.terminations = dict.fromkeys(self.agents, False)
            self.truncations = dict.fromkeys(self.agents, False)
            self.infos = {agent: {"illegal_action": False} for agent in self.agents}
            self.agent_selection = self.agents[self._mover]
            self._episodes.refusal = None
        finally:
            self._episodes.busy = False

    def step(self, action: Any) -> None:
        """Play the action of `agent_selection`, which must be None once its episode has ended."""
        episodes = self._episodes
        episodes.claim(to_step=True)
        try:
            if not self.agents:
                raise ValueError(NO_GAME)
            agent = self.agent_selection
            if self.terminations[agent] or self.truncations[agent]:
                self._was_dead_step(action)
                return
            illegal, rewards, terminated, truncated = self._play(action)
            self.infos[agent] = {"illegal_action": illegal}
            self._cumulative_rewards[agent] = 0.0
            if rewards is not None:
                self.rewards = dict(zip(self.agents, rewards, strict=True))
                self._accumulate_rewards()
            if terminated or truncated:
                self.terminations = dict.fromkeys(self.agents, terminated)
                self.truncations = dict.fromkeys(self.agents, truncated)
                self.agent_selection = self.agents[0]
            else:
                self.agent_selection = self.agents[self._mover]
            episodes.refusal = None
        finally:
            episodes.busy = False


class PowerGridParallel(_Seats, ParallelEnv[str, Any, Any]):
    """Every seat acts at each step. Waiting seats may only pass, and their actions are ignored.

    It takes the arguments of `pg_env.env`.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Deal the next game, or start from a copy of `options["game"]`."""
        self._episodes.claim(to_step=False)
        try:
            self._start(seed, options)
            self._episodes.refusal = None
            return self._observations(), self._infos(None)
        finally:
            self._episodes.busy = False

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """Play the action of the seat whose info has `to_move` set."""
        episodes = self._episodes
        episodes.claim(to_step=True)
        try:
            mover = self.agents[self._mover]
            self._check_actions(actions, mover)
            illegal, by_seat, terminated, truncated = self._play(actions[mover])
            agents = self.agents
            if by_seat is None:
                rewards = dict.fromkeys(agents, 0.0)
            else:
                rewards = dict(zip(agents, by_seat, strict=True))
            terminations = dict.fromkeys(agents, terminated)
            truncations = dict.fromkeys(agents, truncated)
            infos = self._infos(mover if illegal else None)
            if terminated or truncated:
                self.agents = []
                episodes.refusal = NO_GAME
            else:
                episodes.refusal = None
            return self._observations(), rewards, terminations, truncations, infos
        finally:
            episodes.busy = False

    def _check_actions(self, actions: Any, mover: str) -> None:
        if not isinstance(actions, dict) or mover not in actions:
            raise ValueError(f"actions must be a dict with an action for {mover}, who is to move")
        count = self._encoder.action_count
        for agent, action in actions.items():
            if agent not in self._seats:
                raise ValueError(f"unknown agent {agent!r}: choose from {', '.join(self.agents)}")
            is_plain = type(action) in (int, np.int64) and 0 <= action < count
            if not is_plain and action is not None:
                self._episodes.raw.resolve(self._encoder, action, strict=False)

    def _observations(self) -> dict[str, Any]:
        """Return what `observe` gives each seat, from one call of the kernel."""
        encoder = self._encoder
        count = len(self.possible_agents)
        tables = encoder.empty(count)
        masks = encoder.new_masks(count)
        encoder.observe_into(self._episodes.raw.states, *every_seat(1, count), tables, masks)
        by_seat = tables[0] if len(tables) == 1 else map(encoder.wrap, zip(*tables, strict=True))
        return {
            agent: {"observation": observation, "action_mask": mask}
            for agent, observation, mask in zip(self.possible_agents, by_seat, masks)  # noqa: B905
        }

    def _infos(self, offender: str | None) -> dict[str, Any]:
        return {
            agent: {"illegal_action": agent == offender, "to_move": seat == self._mover}
            for agent, seat in self._seats.items()
        }
