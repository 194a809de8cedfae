"""Telling agents apart by their contents. Runs store these digests, so no release may change them."""

import hashlib
import inspect
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from pg_env.agents.base import Agent
from pg_env.agents.importing import find_file, is_users_path
from pg_env.agents.mixtures import Mixture
from pg_env.agents.names import SELF, parse
from pg_env.agents.opponents import Opponents
from pg_env.agents.policies.policy import Policy
from pg_env.agents.policies.sb3 import RecurrentModel
from pg_env.agents.programs import Program

_OURS = "an object of pg_env"


def digests_of(role: str, opponents: Opponents) -> dict[str, str]:
    """Return a recipe's digests for the agents in one role."""
    digests = {role: digest_of_agents(opponents)}
    code = {digest for agent in opponents.agents for digest in _code_digests(agent)}
    if code:
        digests[f"{role} code"] = _digest(sorted(code))
    return digests


def digest_of_agents(opponents: Opponents) -> str:
    """Return a digest of how agents play and where they sit, which leaves out the names of their files."""
    odds: dict[str, Any] = defaultdict(float)
    for agent, column in zip([SELF, *map(_contents, opponents.agents)], opponents.odds.T, strict=True):
        odds[repr(agent)] += column
    return _digest(sorted((agent, column.round(6).tolist()) for agent, column in odds.items()))


def holds_our_objects(opponents: Opponents) -> bool:
    """Tell whether a user's agent holds an object of pg_env, such as another agent.

    Up to format 3 its digest covered that object's attributes, so it cannot be worked out again.
    """
    return _OURS in repr([_contents(agent) for agent in opponents.agents])


def _digest(contents: object) -> str:
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:32]


def _code_digests(agent: Agent) -> list[str]:
    """Return the hash of each whole file of code that an agent's name points at."""
    if isinstance(agent, Mixture):
        return [digest for member in agent.agents for digest in _code_digests(member)]
    if agent.files:
        return [digest for file, digest in agent.files.items() if file.suffix.lower() != ".npz"]
    if not agent.spec or (spec := parse(agent.spec)).kind != "class":
        return []
    module = find_file(spec.source)
    return [hashlib.sha256(module.read_bytes()).hexdigest()] if module and is_users_path(module) else []


def _contents(agent: Any) -> list[Any]:
    """Return a policy's weights with its agent's settings, or a user's class with its object's data."""
    if isinstance(agent, Mixture):
        return [agent.weights.tolist(), *map(_contents, agent.agents)]
    name = agent.spec or agent.name
    settings = re.findall(r"^search|(?:playouts|phases)=\d+", name)
    player = getattr(agent, "policy", agent)
    if isinstance(player, Policy):
        return [player.digest, float(agent.temperature), *settings]
    if not hasattr(player, "inner"):
        return [name]
    inner = player.inner
    if isinstance(inner, Program):
        return [inner.words, *(file.read_bytes() for file in inner.files)]
    if isinstance(inner, RecurrentModel):
        return [_data(inner.policy)]
    contents = [type(inner).__qualname__, _data(inner), *settings]
    with suppress(OSError, TypeError):  # A class that was typed at a prompt has no source.
        contents.append(inspect.getsource(type(inner)))
    return contents


def _data(thing: Any, depth: int = 3) -> Any:
    """Return the numbers, texts and weights in an object. Generators of random numbers are left out."""
    if isinstance(thing, Policy):
        return thing.digest
    if isinstance(thing, str | int | float):
        return thing
    is_class = isinstance(thing, type)
    if hasattr(thing, "tolist") and not is_class:
        return hashlib.sha256(repr(thing.tolist()).encode()).hexdigest()
    if depth == 0:
        return None
    if type(thing).__module__.startswith("pg_env."):  # Its attributes may change with any release.
        return {_OURS: _contents(thing) if isinstance(thing, Agent) else None}
    if hasattr(thing, "state_dict") and not is_class:
        thing = thing.state_dict()
    if isinstance(thing, dict):
        parts = thing
    elif isinstance(thing, list | tuple):
        parts = dict(enumerate(thing))
    else:
        parts = getattr(thing, "__dict__", {})
    return {str(name): _data(part, depth - 1) for name, part in parts.items()}
