"""The making of an Agent from whatever a user names."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, Bot
from pg_env.agents.bots.kernels import GREEDY, HEURISTIC, RANDOM, STYLES
from pg_env.agents.evaluators import HeuristicRivals
from pg_env.agents.loading import instance_of, load, name_of, read
from pg_env.agents.mixtures import Mixture
from pg_env.agents.names import STAND_INS, WHAT_TO_NAME, Spec, parse
from pg_env.agents.policies.files import runs_code
from pg_env.agents.policies.policy import Policy
from pg_env.agents.policies.sb3 import from_model, is_model
from pg_env.agents.predictors import PolicyAgent, Predictor
from pg_env.agents.programs import Program
from pg_env.agents.search import PolicySearch
from pg_env.engine.setup import Setup
from pg_env.support.checks import check_list, errors_prefixed, is_number
from pg_env.support.folding import fold

_KINDS_OF_BOT = {"random": RANDOM, "greedy": GREEDY, "heuristic": HEURISTIC, "styles": STYLES}


class OpponentPool(Mixture):
    """An OpponentPool is an agent that draws one of `agents` anew for each seat of each game.

    A dict from agents to their weights stands for one, wherever an agent is needed.

    Args:
        agents: What `make_agent` takes. Among a `SelfPlayEnv`'s opponents one may be "self", and among the
            trainer's also "league".
        weights: A number for each agent, in proportion to its chance. By default all are equal.
    """

    def __init__(self, agents: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        listed = check_list("agents", agents)
        given = [1.0] * len(listed) if weights is None else check_list("weights", weights)
        are_weights = len(given) == len(listed) and all(is_number(w) and w >= 0 for w in given)
        if not (are_weights and 0 < sum(given) < np.inf):
            raise ValueError("a pool needs one or more agents, and a weight of 0 or more for each, not all 0")
        super().__init__(make_opponents(listed), np.array(given, np.float64))


class StandIn(Agent):
    """Among opponents, it holds the place of "self" or "league" until the caller fills it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def check(self, setup: Setup) -> None:
        raise ValueError(STAND_INS[self.name])


def make_agent(agent: Any) -> Agent:
    """Return an agent from a built-in name, a path, `module:Class`, `file.py:Class` or `exec:COMMAND`.

    A policy, a model of Stable-Baselines3, an `OpponentPool`, and a class or an object with `choose(game)` or
    `act(observations, masks)` are taken as they are. A dict of weights becomes an `OpponentPool`. A policy's
    name may end in `:temperature=1`, to draw its moves by its priors. `search:policy=NAME` searches with it,
    and `NAME=` before any of these names the agent. A file is read once, here, so a later change of it does
    not change the agent.

    In a batch that begins in mid-game, an agent with memory starts from its `initial_state`. Through
    `choose`, it is first shown its seat's earlier decisions in that game.
    """
    return make_agents([agent])[0]


def make_agents(given: Iterable[Any]) -> list[Agent]:
    """Return an agent for each entry. Those that name one policy share it, and so share their batches."""
    made: list[Agent] = []
    shared: dict[Any, Agent] = {}
    known_files: dict[Path, bytes] = {}
    for entry in given:
        key = entry if isinstance(entry, str | os.PathLike) else id(entry)
        agent = shared.get(key) or _make(entry, known_files)
        if isinstance(agent, PolicyAgent) and isinstance(agent.policy, Policy):
            shared[key] = agent
        made.append(agent)
    return made


def make_opponents(given: Iterable[Any]) -> list[Agent]:
    """Do as `make_agents` does, with a `StandIn` for "self" and for "league"."""
    return make_agents(
        StandIn(fold(entry)) if isinstance(entry, str) and fold(entry) in STAND_INS else entry
        for entry in given
    )


def adapt(name: str, given: Any) -> Agent:
    """Make an agent of a policy, a model, or a user's class or object."""
    if is_model(given):
        given = from_model(given)
    if isinstance(given, Predictor):
        return PolicyAgent(name, given)
    if not any(callable(getattr(given, method, None)) for method in ("choose", "act")):
        raise ValueError(
            f"agent {name} has neither choose(game) nor act(observations, masks); {WHAT_TO_NAME}"
        )
    inner = instance_of(f"agent {name}", given)
    adapter = Chooser if callable(getattr(inner, "choose", None)) else Actor
    return adapter(name, inner, from_class=inner is not given)


def is_users_code(agent: Any) -> bool:
    """Tell whether a spec or an object runs anything but pg_env's own agents and frozen networks."""
    if isinstance(agent, Spec):
        if agent.kind == "policy":
            return runs_code(read(agent).files)
        return agent.kind != "bot"
    if isinstance(agent, Mixture):
        return any(map(is_users_code, agent.agents))
    if type(agent) in (PolicyAgent, PolicySearch):
        return is_users_code(agent.policy)
    if isinstance(agent, Policy):
        return agent.network.runs_code
    return type(agent) not in (Bot, HeuristicRivals)


def _make(given: Any, known_files: dict[Path, bytes]) -> Agent:
    if isinstance(given, Agent):
        return given
    if isinstance(given, Mapping):
        return OpponentPool(list(given), list(given.values()))
    if not isinstance(given, str | os.PathLike | Spec):
        return adapt(name_of(given), given)
    spec = given if isinstance(given, Spec) else parse(given)
    spec = read(spec, known_files)
    known_files |= {file.resolve(): content for file, content in spec.files.items()}
    agent = _from_spec(spec)
    agent.name = spec.name
    agent.spec = spec.text
    agent.read_spec = spec
    agent.files = {file: hashlib.sha256(content).hexdigest() for file, content in spec.files.items()}
    return agent


def _from_spec(spec: Spec) -> Agent:
    if spec.kind == "program":
        return Chooser(spec.name, Program(spec.source))
    if spec.kind == "bot" and spec.search:
        return PolicySearch(HeuristicRivals(), *spec.search)
    if spec.kind == "bot":
        return Bot(spec.name, _KINDS_OF_BOT[spec.source])
    with errors_prefixed(f"agent {spec.name}: "):
        if spec.search:
            return PolicySearch(replace(spec, search=None), *spec.search)
        loaded = load(spec)
        if spec.temperature is not None:
            if not isinstance(loaded, Predictor):
                raise ValueError("a model with memory takes no temperature")
            return PolicyAgent(spec.name, loaded, spec.temperature)
    return adapt(spec.name, loaded)
