"""Turning what a user names as an agent into an Agent."""

import os
import re
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, Bot
from pg_env.agents.bots.kernels import GREEDY, HEURISTIC, RANDOM
from pg_env.agents.importing import Scope, Scoped, import_class
from pg_env.agents.policies.base import PolicyAgent, ValuedPolicy
from pg_env.agents.policy import SHIPPED, load_policy, policy_file
from pg_env.agents.policy_search import MAX_PHASES, MAX_PLAYOUTS, PolicySearch
from pg_env.agents.sb3_policy import statistics_file
from pg_env.agents.search import Search
from pg_env.support.files import fold

BOTS = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC}
BUILT_IN = (*BOTS, "search", "ppo", "champion")

_CHOICES = (
    f"choose from {', '.join(BUILT_IN)}, search:playouts=N, search:policy=champion, a saved policy's path, "
    "module:Class or file.py:Class"
)
_LIMITS = {"playouts": (1, MAX_PLAYOUTS), "phases": (0, MAX_PHASES)}
_SEARCH = re.compile(r"\s*search\s*:(\s*\w+\s*=.*|\s*\d*\s*)", re.IGNORECASE | re.DOTALL)
_TEMPERATURE = re.compile(r"(.+):\s*temperature\s*=([^:]*)", re.IGNORECASE | re.DOTALL)
_NEXT_SETTING = re.compile(r"[,:](?=\s*\w+\s*=)")


def make_agent(agent: Any) -> Agent:
    """Return an agent from a built-in name, a saved policy's path, `module:Class` or `file.py:Class`.

    A class or an object with `choose(game)` or `act(observations, masks)` is taken as it is. A policy's name
    may end in `:temperature=1`, to draw its moves by its priors. `search:policy=NAME` searches with it.
    """
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        return adapt((agent if isinstance(agent, type) else type(agent)).__name__, agent)
    name = os.fspath(agent)
    if fold(name) in BOTS:
        return Bot(fold(name), BOTS[fold(name)])
    if fold(name) == "search":
        return Search("search")
    if _SEARCH.fullmatch(name):
        return _search(name)
    if sampled := _TEMPERATURE.fullmatch(name):
        return _sampling(name, *sampled.groups())
    if _is_policy(name):
        return adapt(fold(name) if fold(name) in SHIPPED else name, load_policy(name))
    head, _, tail = name.rpartition(":")
    if head and tail.isidentifier():
        try:
            found, scope = import_class(name)
        except ValueError as error:
            raise ValueError(f"agent {name}: {error}") from error.__cause__
        return adapt(name, found, scope)
    raise ValueError(f"unknown agent {name!r}: {_CHOICES}")


def _source_of(name: str) -> str:
    """Return what a search or a sampling agent is built on, or else the name itself."""
    if _SEARCH.fullmatch(name):
        return _settings(name).get("policy", name)
    sampled = _TEMPERATURE.fullmatch(name)
    return sampled[1] if sampled else name


def weight_files(name: str) -> list[Path]:
    """Return the files of weights, shipped or not, that the agent of this name plays by. None is read."""
    name = _source_of(name)
    if name.lower().endswith(".zip") and (statistics := statistics_file(Path(name))):
        return [Path(name), statistics]
    return [policy_file(name)] if _is_policy(name) else []


def split_names(names: str) -> list[str]:
    """Split a list of agents at its commas, but for those between the settings of a search."""
    return [name.strip() for name in re.split(r",(?!\s*\w+\s*=)", names) if name.strip()]


def _is_policy(name: str) -> bool:
    return fold(name) in SHIPPED or name.lower().endswith((".npz", ".zip"))


def _settings(name: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in _NEXT_SETTING.split(name.partition(":")[2])]
    settings = {fold(key.strip()): value.strip() for key, _, value in pairs}
    known = {"policy", *_LIMITS} if "policy" in settings else {"playouts"}
    if len(settings) < len(pairs) or settings.keys() - known:
        raise ValueError(
            f"agent {name!r}: search takes playouts=N, and with policy=NAME also phases=N, each once"
        )
    return settings


def _search(name: str) -> Agent:
    settings = _settings(name)
    policy = settings.pop("policy", None)
    for key, count in settings.items():
        least, most = _LIMITS[key]
        if not (count.isascii() and count.isdigit() and len(count) < 10 and least <= int(count) <= most):
            raise ValueError(f"agent {name!r}: search takes {key}=N, with N from {least} to {most}")
    if policy is None:
        return Search(fold(name), int(settings["playouts"]))
    try:
        search = PolicySearch(policy, **{key: int(count) for key, count in settings.items()})
    except ValueError as error:
        raise ValueError(f"agent {name}: {error}") from error.__cause__
    search.name = name
    return search


def _sampling(name: str, source: str, temperature: str) -> Agent:
    policy = load_policy(source) if _is_policy(source) else None
    if not isinstance(policy, ValuedPolicy):
        raise ValueError(f"agent {name}: only champion and policies of format 2 take a temperature")
    try:
        return PolicyAgent(name, policy, float(temperature))
    except ValueError:
        raise ValueError(f"agent {name}: temperature must be a number of 0 or more") from None


def adapt(name: str, agent: Any, scope: Scope | None = None) -> Agent:
    """Make an agent of a user's class or object, whose code runs in `scope` if there is one."""
    if isinstance(agent, ValuedPolicy):
        return PolicyAgent(name, agent)
    if not any(callable(getattr(agent, method, None)) for method in ("choose", "act")):
        raise ValueError(f"agent {name} has neither choose(game) nor act(observations, masks); {_CHOICES}")
    if isinstance(agent, type):
        try:
            with scope or nullcontext():
                agent = agent()
        except Exception as error:
            raise ValueError(f"agent {name}: calling it with no arguments raised {error!r}") from error
    if scope is not None:
        agent = Scoped(agent, scope)
    return Chooser(name, agent) if callable(getattr(agent, "choose", None)) else Actor(name, agent)
