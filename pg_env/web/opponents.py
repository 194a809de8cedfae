"""The agents that the page offers, and what it calls them."""

import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from pg_env.agents.base import Agent
from pg_env.agents.names import BUILT_IN, CHAMPIONS, parse
from pg_env.agents.specs import make_agent
from pg_env.agents.turns import goes_on
from pg_env.games.game import Game

# The built-in agents, the weakest first.
_ABOUT = {
    "random": "For learning the page. It plays any legal move.",
    "greedy": "Easy. It buys just what it needs, and builds in the cheapest cities.",
    "styles": "Fair. It is Heuristic with a temper of its own, which changes from game to game.",
    "heuristic": "Fair. It values plants, stocks up on cheap fuel and times the end.",
    "search": "Good. It tries several moves, and plays each out as Heuristic would.",
    "ppo": "Good. It is a small network that knows only Germany with 4 players.",
    "champion-1": "Strong. It is the first network that learned by playing itself.",
    "champion-2": "Very strong. It learned for longer, and moves at once.",
    "champion-3": "Very strong. It has met many styles of play, and keeps count of hidden money.",
    "search:policy=champion-1": "Very strong. It plays the first network's ideas ahead before it moves.",
    "search:policy=champion-2": "Very strong. It plays Champion 2's ideas ahead before it moves.",
    "search:policy=champion-3": "The strongest. It plays Champion 3's ideas ahead before it moves.",
}


def built_in_names() -> list[str]:
    """Return the agents that need not be named in the command, by their names in records."""
    searches = [f"search:policy={name}" for name in CHAMPIONS]
    return [*dict.fromkeys([*_ABOUT, *(parse(name).text for name in (*BUILT_IN, *searches))])]


def title_of(name: str) -> str:
    """Write the name of a built-in agent for a player, such as "Champion 2". Any other stays as it is."""
    if name not in _ABOUT:
        return name
    if name == "ppo":
        return "PPO"
    return re.sub("search:policy=(.*)", r"\1 with search", name).replace("-", " ").capitalize()


class Opponents:
    """The agents that a request may pick from. Each is made once, and they think one at a time."""

    def __init__(self, named: Sequence[Agent]) -> None:
        """Take the agents that the command names."""
        self._made: dict[str, Agent] = {agent.name: agent for agent in named}
        self._names = [*dict.fromkeys([*built_in_names(), *self._made])]
        self.thinking = threading.RLock()

    def listing(self) -> list[Mapping[str, Any]]:
        return [
            {"name": name, "title": title_of(name), "about": _ABOUT.get(name, "")} for name in self._names
        ]

    def agent(self, name: str) -> Agent:
        if name not in self._names:
            raise ValueError(f"there is no agent {name!r:.200} here: name it after pg-env play --browser")
        if name not in self._made:
            self._made[name] = make_agent(name)
        return self._made[name]

    def turn_of(self, agent: Agent, game: Game) -> list[str]:
        """Return the moves of the agent's whole turn. The game stays as it is."""
        trial = game.clone()
        moves: list[str] = []
        with self.thinking:
            while not moves or goes_on(game.raw, trial.raw):
                moves.append(agent.choose(trial))
                trial.play(moves[-1])
        return moves
