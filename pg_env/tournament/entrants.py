"""Entrants: agents in a form that travels to other processes, with no user's code run on the way."""

import hashlib
import inspect
import io
import os
import pickle
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from pg_env.agents.base import Agent, Bot
from pg_env.agents.importing import agent_folders, find_file, is_users_path, users_file
from pg_env.agents.policies.policy import Policy
from pg_env.agents.programs import Program
from pg_env.agents.specs import Spec, is_users_code, make_agent, parse
from pg_env.support.checks import check_list
from pg_env.tournament.schedule import MAX_ENTRANTS

MAX_NAME = 500  # what a game record holds


class Source(NamedTuple):
    """A file that an entrant's code uses, by its path from the entrant's folder, so that the two can move."""

    agent: str
    path: str
    digest: str


@dataclass
class Entrant:
    """A built-in agent or a frozen policy is its `agent`. A user's code is a `spec`, or is `pickled`.

    Attributes:
        digest: That of what the user supplied.
        folder: Where the user's files are.
        search_path: The user's folders from which its code imports.
        files: The files that `spec` names, as they were at the start, so that a later edit changes nothing.
        watched: The files that a program's command names.
        plays_batches: Whether it takes many games at once. This and the next are known once it has loaded.
        settles_routine: As for an `Agent`.
    """

    name: str
    digest: str
    agent: Agent | None = None
    spec: Spec | None = None
    pickled: bytes | None = None
    folder: Path = field(default_factory=Path.cwd)
    search_path: Sequence[str] = ()
    files: dict[Path, bytes] = field(default_factory=dict)
    watched: Sequence[Path] = ()
    plays_batches: bool = True
    settles_routine: bool = False

    def source(self, file: Path) -> Source:
        """Return one of its files as it is now."""
        return Source(
            self.name, Path(os.path.relpath(file, self.folder)).as_posix(), digest_of(file.read_bytes())
        )

    def check_sources(self, sources: Iterable[Source]) -> None:
        """Raise a ValueError if one of these files is its own, and is no longer as it was."""
        for source in sources:
            file = Path(os.path.normpath(self.folder / source.path))
            # Libraries write code to temporary folders and import it. A folder that is gone is no edit.
            if source.agent == self.name and (
                digest_of(file.read_bytes()) != source.digest if file.is_file() else file.parent.is_dir()
            ):
                raise ValueError(f"the agent {self.name} has changed, in {file}")


def enter(agents: Any) -> list[Entrant]:
    """Return the entrant that each of `agents` is. One that is repeated is the same object each time."""
    named = isinstance(agents, Mapping)
    given = list(agents.items()) if named else [(None, agent) for agent in check_list("agents", agents)]
    if not 1 <= len(given) <= MAX_ENTRANTS:
        raise ValueError(f"agents must name 1 to {MAX_ENTRANTS} agents, not {len(given)}")
    entrants: dict[object, Entrant] = {}
    listed = []
    for label, agent in given:
        if named and not (isinstance(label, str) and label):
            raise ValueError(f"an agent's name must be text, not {label!r:.60}")
        spec = parse(os.fspath(agent)) if isinstance(agent, str | os.PathLike) else None
        if label and spec and spec.label:
            raise ValueError(f"the agent {label} has a second name, {spec.label}")
        label = label or (spec and spec.label)
        if (key := (label, spec.text if spec else id(agent))) not in entrants:
            taken = {other.name for other in entrants.values()}
            if label in taken:
                raise ValueError(f"two different agents are named {label}")
            entrants[key] = entrant = _from_spec(spec) if spec else _from_object(agent)
            entrant.name = free_name(label or entrant.name, taken)
        listed.append(entrants[key])
    return listed


def digest_of(*parts: bytes) -> str:
    """Return a short digest of these parts, in their order."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def free_name(name: str, taken: set[str]) -> str:
    """Return the name as a file can hold it, with a number after it if it is taken."""
    name = name.encode(errors="replace").decode()[-(MAX_NAME - 5) :]
    choices = (name, *(f"{name} #{number}" for number in range(2, len(taken) + 2)))
    return next(choice for choice in choices if choice not in taken)


def _from_spec(spec: Spec) -> Entrant:
    """Folders store these digests, so no release may change them."""
    named = spec.text.encode(errors="replace")
    entrant = Entrant(spec.text, digest_of(named), spec=spec, search_path=[*_search_path(), os.getcwd()])
    if spec.kind == "class" and not spec.searches:
        source, _, attribute = spec.text.rpartition(":")
        if (file := find_file(source)) is not None:
            content, entrant.folder = file.read_bytes(), file.parent
            entrant.digest = digest_of(named, content)
            if source.endswith(".py"):
                entrant.digest = digest_of(content, attribute.encode(errors="replace"))
                entrant.search_path = [str(file.parent), *_search_path()]
            if file.suffix == ".py" and (source.endswith(".py") or is_users_path(file)):
                entrant.files = {file: content}
    elif spec.kind == "program":
        entrant.watched = Program(spec.source).files
    elif files := [file for file in spec.weight_files if file.is_file() and is_users_path(file.resolve())]:
        weights, entrant.folder = {file: file.read_bytes() for file in files}, files[0].resolve().parent
        # A policy that is given a name may move. The settings of a search are part of its spec.
        entrant.digest = digest_of(b"" if Path(spec.text) == files[0] else named, *weights.values())
        entrant.files = weights if is_users_code(spec) else {}
    if not is_users_code(spec):
        entrant.agent = make_agent(spec.text)
    return entrant


def _from_object(agent: Any) -> Entrant:
    if isinstance(agent, Bot):
        return Entrant(agent.name, digest_of(agent.name.encode(errors="replace")), agent)
    inner = getattr(agent, "inner", agent) if isinstance(agent, Agent) else agent
    kind = inner if isinstance(inner, type) else type(inner)
    name, module = agent.name if isinstance(agent, Agent) else kind.__name__, sys.modules.get(kind.__module__)
    try:
        _Outliner(outline := io.BytesIO()).dump(agent)
        pickled = _pickled(agent, module) if is_users_code(agent) else None
    except Exception as error:
        raise ValueError(
            f"agent {name} cannot be sent to a worker process ({error!r}): "
            "enter its class, or name it as file.py:Class"
        ) from error
    entrant = Entrant(name, digest_of(outline.getvalue()), pickled=pickled, search_path=_search_path())
    if pickled is None:
        entrant.agent = make_agent(agent)
    elif file := users_file(module):
        entrant.folder = file.parent
        entrant.search_path = [*(str(f) for f in file.parents if str(f) in agent_folders), *_search_path()]
    return entrant


def _search_path() -> list[str]:
    return [p for p in map(os.path.abspath, sys.path) if is_users_path(p) and p not in agent_folders]


def _pickled(agent: Any, module: ModuleType | None) -> bytes:
    """Pickle with the code of `module` if that is the user's, since another process may not find it."""
    if module and users_file(module) and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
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
        if isinstance(part, Policy) and not part.network.runs_code:
            return part.digest
        if isinstance(part, set | frozenset):
            return ascii(sorted(map(repr, part))).encode()
        if type(part).__module__.startswith("torch") and hasattr(part, "detach"):
            return pickle.dumps(part.detach().cpu().tolist())
        return None


def _code_of(part: Any) -> bytes:
    module = sys.modules.get(part.__module__)
    if module is not None and part.__module__ != "__main__" and not users_file(module):
        return b""
    with suppress(OSError, TypeError):
        # The rest of a script is the tournament's call, which may change freely.
        return inspect.getsource(part if part.__module__ == "__main__" or not module else module).encode()
    members = vars(part).values() if isinstance(part, type) else [part]
    codes = [member.__code__ for member in members if isinstance(member, FunctionType)]
    return repr(
        [(c.co_code, c.co_names, [k for k in c.co_consts if isinstance(k, str | int | float)]) for c in codes]
    ).encode()
