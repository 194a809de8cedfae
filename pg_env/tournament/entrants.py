"""Entrants: agents in a form that travels to other processes, with no user's code run on the way."""

import hashlib
import inspect
import io
import os
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from pg_env.agents.base import Agent, Bot
from pg_env.agents.policy import SHIPPED
from pg_env.agents.specs import BOTS, BUILT_IN, make_agent
from pg_env.components.files import fold
from pg_env.engine.options import check_list

MAX_ENTRANTS = 256
MAX_NAME = 500  # what a game record holds


@dataclass(frozen=True)
class Entrant:
    """Exactly one of `bot`, `spec` and `pickled` says what it is."""

    name: str
    digest: str = ""
    bot: Bot | None = None
    spec: str | None = None
    pickled: bytes | None = None
    # The file that `spec` names, as it was at the start: a later edit changes nothing.
    path: str | None = None
    content: bytes = b""


def enter(agents: Any) -> tuple[list[Entrant], list[int]]:
    """The distinct entrants, and which of them each of `agents` is."""
    named = isinstance(agents, Mapping)
    given = list(agents.items()) if named else [(None, agent) for agent in check_list("agents", agents)]
    if not 1 <= len(given) <= MAX_ENTRANTS:
        raise ValueError(f"agents must name 1 to {MAX_ENTRANTS} agents, not {len(given)}")
    entrants: dict[object, Entrant] = {}
    entries = []
    for label, agent in given:
        if isinstance(agent, str | os.PathLike):
            agent = os.fspath(agent)
            agent = fold(agent) if fold(agent).partition(":playouts=")[0] in BUILT_IN else agent
        if named and not (isinstance(label, str) and label):
            raise ValueError(f"an agent's name must be text, not {label!r:.60}")
        key = label or (agent if isinstance(agent, str) else id(agent))
        if key not in entrants:
            entrant = _from_spec(agent) if isinstance(agent, str) else _from_object(agent)
            taken = {other.name for other in entrants.values()}
            entrants[key] = replace(entrant, name=_free_name(label or entrant.name, taken))
        entries.append(list(entrants).index(key))
    return list(entrants.values()), entries


def digest_of(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def is_users(module: Any) -> bool:
    """Whether a module is the user's own, as opposed to Python's, ours or an installed package's."""
    package = getattr(module, "__name__", "").partition(".")[0]
    if package in ("", "pg_env") or package in sys.stdlib_module_names:
        return False
    return not {"site-packages", "dist-packages"} & set(Path(vars(module).get("__file__") or "").parts)


def _free_name(name: str, taken: set[str]) -> str:
    name = name.encode(errors="replace").decode()[-(MAX_NAME - 5) :]
    choices = (name, *(f"{name} #{number}" for number in range(2, len(taken) + 2)))
    return next(choice for choice in choices if choice not in taken)


def _from_spec(spec: str) -> Entrant:
    if spec in BOTS:
        return _from_object(make_agent(spec))
    source = spec.rpartition(":")[0]
    path = source if source.endswith(".py") else spec
    if spec == "ppo" and SHIPPED.is_file():
        return Entrant(spec, digest_of(SHIPPED.read_bytes()), spec=spec)
    if spec in BUILT_IN or not os.path.isfile(path):
        return Entrant(spec, digest_of(spec.encode(errors="replace")), spec=spec)
    content = Path(path).read_bytes()
    digest = digest_of(content, spec.removeprefix(path).encode(errors="replace"))
    return Entrant(spec, digest, spec=spec, path=os.path.abspath(path), content=content)


def _from_object(agent: Any) -> Entrant:
    if isinstance(agent, Bot):
        return Entrant(agent.name, bot=agent)
    inner = (
        getattr(agent, "_chooser", getattr(agent, "_policy", agent)) if isinstance(agent, Agent) else agent
    )
    kind = inner if isinstance(inner, type) else type(inner)
    name = agent.name if isinstance(agent, Agent) else kind.__name__
    try:
        pickled = _pickle(agent, sys.modules.get(kind.__module__))
        outline = io.BytesIO()
        _Outliner(outline).dump(agent)
    except Exception as error:
        raise ValueError(
            f"agent {name} cannot be sent to a worker process ({error!r}): "
            "enter its class, or name it as file.py:Class"
        ) from error
    return Entrant(name, digest_of(outline.getvalue()), pickled=pickled)


def _pickle(agent: Any, module: Any) -> bytes:
    """With its code where that is the user's, since a worker may not be able to import it."""
    if is_users(module) and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
        cloudpickle.register_pickle_by_value(module)
        try:
            with suppress(Exception):
                return cloudpickle.dumps(agent)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
    return cloudpickle.dumps(agent)


class _Outliner(cloudpickle.Pickler):
    """Writes an object's code and state in a form that is the same in every process."""

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, type | FunctionType):
            return part.__qualname__, _code_of(part)
        if isinstance(part, set | frozenset):
            return ascii(sorted(map(repr, part))).encode()
        if type(part).__module__.startswith("torch") and hasattr(part, "detach"):
            return pickle.dumps(part.detach().cpu().tolist())
        return None


def _code_of(part: Any) -> bytes:
    module = sys.modules.get(part.__module__)
    if module is not None and not is_users(module):
        return b""
    with suppress(OSError, TypeError):
        # The rest of a script is the tournament's call, which may change freely.
        return inspect.getsource(part if part.__module__ == "__main__" or not module else module).encode()
    members = vars(part).values() if isinstance(part, type) else [part]
    codes = [member.__code__ for member in members if isinstance(member, FunctionType)]
    return repr(
        [(c.co_code, c.co_names, [k for k in c.co_consts if isinstance(k, str | int | float)]) for c in codes]
    ).encode()
