"""Entrants: agents in a form that travels to other processes, with no user's code run on the way."""

import hashlib
import inspect
import io
import os
import pickle
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from pg_env.agents.base import Agent, Bot
from pg_env.agents.importing import Scoped, find_file, is_users, is_users_path, pickle_with_code, scope_of
from pg_env.agents.specs import BOTS, BUILT_IN, make_agent, weight_files
from pg_env.support.checks import check_list
from pg_env.support.files import fold

MAX_ENTRANTS = 256
MAX_NAME = 500  # what a game record holds
SEARCH_WITH = r"(?i:\s*search\s*:.*?policy\s*=\s*)"  # A spec goes on from here with the policy's name.


@dataclass(frozen=True)
class Entrant:
    """Exactly one of `bot`, `spec` and `pickled` says what it is.

    The files that `spec` names are kept as they were at the start, so that a later edit changes nothing.
    """

    name: str
    digest: str  # of what the user supplied
    bot: Bot | None = None
    spec: str | None = None
    pickled: bytes | None = None
    folder: str = ""  # where the user's files are
    path: str | None = None  # of file.py
    content: bytes = b""  # of file.py or the module
    weights: tuple[tuple[Path, bytes], ...] = ()


def enter(agents: Any) -> tuple[list[Entrant], list[int]]:
    """Return the distinct entrants, and which of them each of `agents` is."""
    named = isinstance(agents, Mapping)
    given = list(agents.items()) if named else [(None, agent) for agent in check_list("agents", agents)]
    if not 1 <= len(given) <= MAX_ENTRANTS:
        raise ValueError(f"agents must name 1 to {MAX_ENTRANTS} agents, not {len(given)}")
    entrants: dict[object, Entrant] = {}
    entries = []
    for label, agent in given:
        if isinstance(agent, str | os.PathLike):
            agent = os.fspath(agent)
            agent = fold(agent) if re.sub(r":playouts=\d+$", "", fold(agent)) in BUILT_IN else agent
        if named and not (isinstance(label, str) and label):
            raise ValueError(f"an agent's name must be text, not {label!r:.60}")
        key = label or (agent if isinstance(agent, str) else id(agent))
        if key not in entrants:
            entrant = _from_spec(agent) if isinstance(agent, str) else _from_object(agent)
            taken = {other.name for other in entrants.values()}
            entrants[key] = replace(entrant, name=free_name(label or entrant.name, taken))
        entries.append(list(entrants).index(key))
    return list(entrants.values()), entries


def digest_of(*parts: bytes) -> str:
    """Return a short digest of these parts, in their order."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def free_name(name: str, taken: set[str]) -> str:
    """Return the name as a file can hold it, with a number after it if it is taken."""
    name = name.encode(errors="replace").decode()[-(MAX_NAME - 5) :]
    choices = (name, *(f"{name} #{number}" for number in range(2, len(taken) + 2)))
    return next(choice for choice in choices if choice not in taken)


def _from_spec(spec: str) -> Entrant:
    if spec in BOTS:
        return _from_object(make_agent(spec))
    named = spec.encode(errors="replace")
    source, _, attribute = spec.rpartition(":")
    if source.endswith(".py") and os.path.isfile(source):
        file = Path(source).resolve()
        content = file.read_bytes()
        digest = digest_of(content, attribute.encode(errors="replace"))
        return Entrant(spec, digest, spec=spec, folder=str(file.parent), path=str(file), content=content)
    if files := [file for file in weight_files(spec) if file.is_file() and is_users_path(file.resolve())]:
        weights = tuple((file, file.read_bytes()) for file in files)
        # A policy that is given a name may move. The settings of a search are part of its spec.
        digest = digest_of(b"" if Path(spec) == files[0] else named, *(content for _, content in weights))
        return Entrant(spec, digest, spec=spec, folder=str(files[0].resolve().parent), weights=weights)
    if re.match(SEARCH_WITH, spec):
        # The policy may be a user's evaluator, whose files are watched as they are imported.
        return Entrant(spec, digest_of(named), spec=spec, folder=os.getcwd())
    if not source or source.endswith(".py") or not attribute.isidentifier():
        return Entrant(spec, digest_of(named), spec=spec)
    folder, module = scope_of(source).folder, find_file(source)
    content = module.read_bytes() if module and module.is_file() else b""
    return Entrant(spec, digest_of(named, content), spec=spec, folder=str(folder), content=content)


def _from_object(agent: Any) -> Entrant:
    if isinstance(agent, Bot):
        return Entrant(agent.name, digest_of(agent.name.encode(errors="replace")), bot=agent)
    inner = getattr(agent, "inner", agent) if isinstance(agent, Agent) else agent
    inner = inner.inner if isinstance(inner, Scoped) else inner
    kind = inner if isinstance(inner, type) else type(inner)
    name = agent.name if isinstance(agent, Agent) else kind.__name__
    module = sys.modules.get(kind.__module__)
    try:
        pickled, outline = pickle_with_code(agent, module), _outline(agent)
    except Exception as error:
        raise ValueError(
            f"agent {name} cannot be sent to a worker process ({error!r}): "
            "enter its class, or name it as file.py:Class"
        ) from error
    file = getattr(module, "__file__", None) if is_users(module) else None
    folder = Path(file).resolve().parent if file else Path.cwd()
    return Entrant(name, digest_of(outline), pickled=pickled, folder=str(folder))


def _outline(thing: Any) -> bytes:
    outline = io.BytesIO()
    _Outliner(outline).dump(thing)
    return outline.getvalue()


class _Outliner(cloudpickle.Pickler):
    """Writes an object's code and state in a form that is the same in every process."""

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, type | FunctionType):
            return part.__qualname__, _code_of(part)
        if isinstance(part, Scoped):
            with part.scope:
                return _outline(part.inner)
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
