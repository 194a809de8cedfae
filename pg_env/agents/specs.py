"""Turning what a user names as an agent into an Agent."""

import hashlib
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, Bot
from pg_env.agents.bots import GREEDY, HEURISTIC, RANDOM
from pg_env.agents.policy import load_policy
from pg_env.agents.search import Search
from pg_env.components.files import fold

BOTS = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC}
BUILT_IN = (*BOTS, "search", "ppo")

_CHOICES = (
    f"choose from {', '.join(BUILT_IN)}, search:playouts=N, a saved policy's path, "
    "module:Class or file.py:Class"
)


def make_agent(agent: Any) -> Agent:
    """An agent from a built-in name, a saved policy's path, `module:Class` or `file.py:Class`.

    A class or an object with `choose(game)` or `act(observations, masks)` is taken as it is.
    """
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        return _adapt((agent if isinstance(agent, type) else type(agent)).__name__, agent)
    name = os.fspath(agent)
    if fold(name) in BOTS:
        return Bot(fold(name), BOTS[fold(name)])
    if fold(name) == "ppo":
        return Actor("ppo", load_policy("ppo"))
    if name.lower().endswith((".npz", ".zip")):
        return Actor(name, load_policy(name))
    head, _, tail = name.rpartition(":")
    if fold(name) == "search":
        return Search("search")
    if fold(head) == "search" and not tail.isidentifier():
        return _search(fold(name), fold(tail))
    if head and tail.isidentifier():
        return _adapt(name, _find_class(name, head, tail))
    raise ValueError(f"unknown agent {name!r}: {_CHOICES}")


def _search(name: str, setting: str) -> Search:
    count = setting.removeprefix("playouts=")
    if count == setting or not (count.isascii() and count.isdigit()) or not 1 <= int(count) <= 10**7:
        raise ValueError(f"agent {name!r}: search takes playouts=N, with N from 1 to 10000000")
    return Search(name, int(count))


def _adapt(name: str, agent: Any) -> Agent:
    if not any(callable(getattr(agent, method, None)) for method in ("choose", "act")):
        raise ValueError(f"agent {name} has neither choose(game) nor act(observations, masks); {_CHOICES}")
    if isinstance(agent, type):
        try:
            agent = agent()
        except Exception as error:
            raise ValueError(f"agent {name}: calling it with no arguments raised {error!r}") from error
    return Chooser(name, agent) if callable(getattr(agent, "choose", None)) else Actor(name, agent)


def _find_class(name: str, source: str, attribute: str) -> Any:
    if source.endswith(".py") and not os.path.isfile(source):
        raise ValueError(f"agent {name}: there is no file {source}")
    try:
        module = _import_file(Path(source).resolve()) if source.endswith(".py") else _import_module(source)
    except Exception as error:
        raise ValueError(f"agent {name}: importing {source} raised {error!r}") from error
    if not hasattr(module, attribute):
        raise ValueError(f"agent {name}: {source} has no {attribute}")
    return getattr(module, attribute)


def _import_module(name: str) -> ModuleType:
    # A console script, unlike `python`, does not look in the current folder.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    name = "pg_env_agent_" + hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
