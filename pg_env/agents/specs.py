"""The one parser of agents' names, and the making of an Agent from whatever a user names."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, Bot
from pg_env.agents.bots.kernels import GREEDY, HEURISTIC, RANDOM
from pg_env.agents.importing import import_class
from pg_env.agents.policies.files import SHIPPED, load_policy, policy_file, runs_code
from pg_env.agents.policies.policy import Policy
from pg_env.agents.policies.sb3 import from_model, is_model, statistics_file
from pg_env.agents.predictors import PolicyAgent, Predictor, UsersPredictor
from pg_env.agents.programs import Program
from pg_env.agents.search import HEURISTIC_PLAYOUTS, MAX_PHASES, MAX_PLAYOUTS, HeuristicPlayouts, PolicySearch
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import fold

BOTS = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC}
BUILT_IN = (*BOTS, "search", *SHIPPED)

_CHOICES = (
    f"choose from {', '.join(BUILT_IN)}, search:playouts=N, search:policy=champion, a saved policy's path, "
    "module:Class, file.py:Class or exec:COMMAND"
)
_LIMITS = {"playouts": (1, MAX_PLAYOUTS), "phases": (0, MAX_PHASES)}
_SEARCH = re.compile(r"\s*search\s*:(\s*\w+\s*=.*|\s*\d*\s*)", re.IGNORECASE | re.DOTALL)
_TEMPERATURE = re.compile(r"(.+):\s*temperature\s*=([^:]*)", re.IGNORECASE | re.DOTALL)
_NEXT_SETTING = re.compile(r"[,:](?=\s*\w+\s*=)")
_LABEL = re.compile(r"([^=:/\\]*[^=:/\\\s])\s*=\s*(.+)", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    """What an agent's name says.

    Attributes:
        kind: What the source is. That of a search with no policy is the heuristic.
        source: A built-in name, a policy's path, `file.py:Class`, `module:Class` or a command.
        searches: Whether the agent searches with the source, in place of playing by it.
        settings: The search's `playouts` and `phases`, or the policy's `temperature`.
        text: The name as it was given, but without its label, and with `champion` as the numbered one.
        label: What stands before `=`, if anything.
    """

    kind: Literal["bot", "policy", "class", "program"]
    source: str
    searches: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    label: str = ""

    @property
    def weight_files(self) -> list[Path]:
        """Give the files of weights, shipped or not, that the agent plays by. None is read."""
        if self.kind != "policy":
            return []
        file = policy_file(self.source)
        statistics = statistics_file(file)
        return [file, statistics] if file.suffix.lower() == ".zip" and statistics.is_file() else [file]


def parse(name: str) -> Spec:
    """Read an agent's name, which may start with `LABEL=`. This opens no file and runs no code."""
    label, labelled = "", _LABEL.fullmatch(name)
    if labelled and not os.path.exists(name.partition(":")[0]):  # A run's folder may be called lr=0.1.
        label, name = labelled[1].strip(), labelled[2]
    spec = _parse(name)
    if spec.kind in ("bot", "policy") and spec.source in BUILT_IN:
        name = fold(name)
        if spec.source == "champion":
            newest = SHIPPED["champion"].stem
            spec, name = replace(spec, source=newest), name.replace("champion", newest)
    return replace(spec, text=name, label=label)


def _parse(name: str) -> Spec:
    if fold(name[:5]) == "exec:":
        return Spec("program", name[5:])
    if fold(name) == "search" or _SEARCH.fullmatch(name):
        return _parse_search(name)
    if sampled := _TEMPERATURE.fullmatch(name):
        spec = _parse(sampled[1])
        if spec.kind != "policy" or spec.searches or spec.settings:
            raise ValueError(f"agent {name}: only a policy takes a temperature")
        try:
            return Spec("policy", spec.source, settings={"temperature": float(sampled[2])})
        except ValueError:
            raise ValueError(f"agent {name}: temperature must be a number of 0 or more") from None
    if fold(name) in BOTS or fold(name) in SHIPPED:
        return Spec("bot" if fold(name) in BOTS else "policy", fold(name))
    if name.lower().endswith((".npz", ".zip")):
        return Spec("policy", name)
    source, _, attribute = name.rpartition(":")
    if source and attribute.isidentifier():
        return Spec("class", name)
    raise ValueError(f"unknown agent {name!r}: {_CHOICES}")


def _parse_search(name: str) -> Spec:
    pairs = [part.partition("=") for part in _NEXT_SETTING.split(name.partition(":")[2]) if ":" in name]
    given = {fold(key): value.strip() for key, _, value in pairs}
    if len(given) < len(pairs) or given.keys() - (
        {"policy", *_LIMITS} if "policy" in given else {"playouts"}
    ):
        raise ValueError(
            f"agent {name!r}: search takes playouts=N, and with policy=NAME also phases=N, each once"
        )
    policy = given.pop("policy", None)
    for key, count in given.items():
        least, most = _LIMITS[key]
        if not (count.isascii() and count.isdigit() and len(count) < 10 and least <= int(count) <= most):
            raise ValueError(f"agent {name!r}: search takes {key}=N, with N from {least} to {most}")
    guide = Spec("bot", "heuristic") if policy is None else _parse(policy)
    if policy is not None and (guide.kind in ("bot", "program") or guide.searches):
        raise ValueError(f"agent {name}: {_no_chances(policy)}")
    return Spec(guide.kind, guide.source, True, {key: int(count) for key, count in given.items()})


def split_names(names: str) -> list[str]:
    """Split a list of agents at its commas, but for those between the settings of a search."""
    return [
        name.strip()
        for name in re.split(r"(?i),(?!\s*(?:policy|playouts|phases)\s*=)", names)
        if name.strip()
    ]


def is_users_code(agent: Any) -> bool:
    """Tell whether a spec or an object runs anything but pg_env's own agents and frozen networks."""
    if isinstance(agent, Spec):
        return agent.kind in ("class", "program") or any(map(runs_code, agent.weight_files[:1]))
    policy: Any = agent.policy if type(agent) in (PolicyAgent, PolicySearch) else agent
    return (
        policy.network.runs_code if type(policy) is Policy else type(policy) not in (Bot, HeuristicPlayouts)
    )


def make_agent(agent: Any) -> Agent:
    """Return an agent from a built-in name, a path, `module:Class`, `file.py:Class` or `exec:COMMAND`.

    A policy, a MaskablePPO model, and a class or an object with `choose(game)` or `act(observations, masks)`
    are taken as they are. A policy's name may end in `:temperature=1`, to draw its moves by its priors.
    `search:policy=NAME` searches with it, and `NAME=` before any of these names the agent.
    """
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | os.PathLike):
        return adapt(_name_of(agent), agent)
    spec = parse(os.fspath(agent))
    made = _from_spec(spec.label or spec.text, spec)
    made.spec = spec.text
    return made


def make_agents(given: Iterable[Any]) -> list[Agent]:
    """Return an agent for each entry. Those that name one policy share it, and so share their batches."""
    made: list[Agent] = []
    shared: dict[Any, Agent] = {}
    for entry in given:
        key = entry if isinstance(entry, str | os.PathLike) else id(entry)
        made.append(agent := shared.get(key) or make_agent(entry))
        if isinstance(agent, PolicyAgent) and isinstance(agent.policy, Policy):
            shared[key] = agent
    return made


def _from_spec(name: str, spec: Spec) -> Agent:
    with errors_prefixed(f"agent {name}: "):
        if spec.searches:
            guide = HeuristicPlayouts() if spec.kind == "bot" else spec.source
            defaults = {"playouts": HEURISTIC_PLAYOUTS} if spec.kind == "bot" else {}
            search = PolicySearch(guide, **defaults | spec.settings)
            search.name = name
            return search
        if spec.kind == "class":
            found = import_class(spec.source)
        elif spec.settings:
            return PolicyAgent(name, load_policy(spec.source), **spec.settings)
    if spec.kind == "class":
        return adapt(name, found)
    if spec.kind == "program":
        return Chooser(name, Program(spec.source))
    if spec.kind == "bot":
        return Bot(name, BOTS[spec.source])
    return PolicyAgent(name, load_policy(spec.source))


def adapt(name: str, agent: Any) -> Agent:
    """Make an agent of a user's class or object."""
    agent = from_model(agent) if is_model(agent) else agent
    if isinstance(agent, Predictor):
        return PolicyAgent(name, agent)
    if not any(callable(getattr(agent, method, None)) for method in ("choose", "act")):
        raise ValueError(f"agent {name} has neither choose(game) nor act(observations, masks); {_CHOICES}")
    inner = _instance(f"agent {name}", agent)
    made = Chooser(name, inner) if callable(getattr(inner, "choose", None)) else Actor(name, inner)
    made.from_class = inner is not agent
    return made


def make_predictor(given: Any) -> tuple[str, Predictor]:
    """Return what guides a search, and its name."""
    name = _name_of(given)
    if isinstance(given, str | os.PathLike):
        name = os.fspath(given)
        given = import_class(name) if _parse(name).kind == "class" else load_policy(name)
    if not callable(getattr(given, "evaluate", None)) or (
        isinstance(given, Predictor) and not given.gives_chances
    ):
        raise ValueError(_no_chances(name))
    return name, given if isinstance(given, Predictor) else UsersPredictor(name, _instance(name, given))


def _no_chances(name: str) -> str:
    return (
        f"{name} gives no chances of winning: search needs a champion, a policy of the trainer's network, "
        "a network that returns `wins`, or an object with evaluate(positions)"
    )


def _name_of(given: Any) -> str:
    return (given if isinstance(given, type) else type(given)).__name__


def _instance(name: str, given: Any) -> Any:
    try:
        return given() if isinstance(given, type) else given
    except Exception as error:
        raise ValueError(f"{name}: calling it with no arguments raised {error!r}") from error
