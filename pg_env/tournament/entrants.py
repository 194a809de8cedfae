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

from pg_env.agents.adapters import Adapter
from pg_env.agents.base import Agent, Bot
from pg_env.agents.importing import agent_folders, find_file, is_users_path, users_file
from pg_env.agents.interface import SINGLE_MOVES, Interface
from pg_env.agents.loading import name_of, read
from pg_env.agents.mixtures import Mixture
from pg_env.agents.names import Spec, parse
from pg_env.agents.policies.policy import Policy
from pg_env.agents.predictors import PolicyAgent
from pg_env.agents.programs import Program
from pg_env.agents.search import PolicySearch
from pg_env.agents.specs import is_users_code, make_agent
from pg_env.support.checks import check_list, errors_prefixed
from pg_env.tournament.schedule import MAX_ENTRANTS, check_league_size

MAX_NAME = 500  # what a game record holds


class Source(NamedTuple):
    """A file that an entrant's code uses, by its path from the entrant's folder, so that the two can move."""

    agent: str
    path: str
    digest: str


@dataclass(eq=False)
class Entrant:
    """A built-in agent or a frozen policy is its `agent`. A user's code is a `spec`, or is `pickled`.

    Attributes:
        digest: That of what the user supplied.
        folder: Where the user's files are.
        search_path: The user's folders from which its code imports.
        files: The contents of the files that `spec` names, by their resolved paths. They are read only once.
        module_file: The one of them that is run again for each shard, if there is one.
        watched: The files that a program's command names.
        sources: The digest of each other file that it has used so far, by the path from `folder`.
        plays_batches: Whether it takes many games at once. This and the rest are known once it has loaded.
        chooses: Whether it answers in text, and so can be asked again.
        hears_end: Whether it wants each finished game.
        interface: What it reads and plays. If a policy in it counts hidden money, its process is sent the
            true money, and hides that from the user's code as `simulate` does.
    """

    name: str
    digest: str
    agent: Agent | None = None
    spec: Spec | None = None
    pickled: bytes = b""
    folder: Path = field(default_factory=Path.cwd)
    search_path: Sequence[str] = ()
    files: dict[Path, bytes] = field(default_factory=dict)
    module_file: Path | None = None
    watched: Sequence[Path] = ()
    sources: dict[str, str] = field(default_factory=dict)
    plays_batches: bool = True
    chooses: bool = False
    hears_end: bool = False
    interface: Interface = SINGLE_MOVES

    def source_of(self, file: Path) -> tuple[str, str]:
        """Return the path from its folder and the digest of one of its files."""
        content = self.files[file] if file in self.files else file.read_bytes()
        return Path(os.path.relpath(file, self.folder)).as_posix(), digest_of(content)

    def note_source(self, path: str, digest: str) -> None:
        """Take note of a file that it has used. One that has been found in two states is a ValueError."""
        if self.sources.setdefault(path, digest) != digest:
            raise ValueError(f"the agent {self.name} has changed, in {path}, during the games")

    def check_sources(self) -> None:
        """Raise a ValueError if a file that it has used is no longer as it was."""
        for path, digest in list(self.sources.items()):
            file = Path(os.path.normpath(self.folder / path))
            if file in self.files or file.is_file():
                has_changed = self.source_of(file)[1] != digest
            else:  # Libraries import code from temporary folders, so a folder that is gone is no edit.
                has_changed = file.parent.is_dir()
            if has_changed:
                raise ValueError(f"the agent {self.name} has changed, in {file}")

    def carry_on(self, stored: Iterable[Source]) -> None:
        """Take up the files that it used in an earlier run, and raise a ValueError if one has changed."""
        own = {source.path: source.digest for source in stored if source.agent == self.name}
        # A file that was not there when the program was first entered is its own output.
        self.watched = [file for file in self.watched if self.source_of(file)[0] in own]
        for path, digest in own.items():
            self.note_source(path, digest)
        self.check_sources()


def enter(agents: Any, cross_play: bool = False) -> list[Entrant]:
    """Return the entrant that each of `agents` is. One that is repeated is the same object each time."""
    entries = _entries(agents)
    distinct = {entry.key: entry for entry in entries}
    if cross_play:
        check_league_size(len(distinct))
    entrants: dict[object, Entrant] = {}
    known_files: dict[Path, bytes] = {}
    for key, (label, given) in distinct.items():
        taken = {other.name for other in entrants.values()}
        if label in taken:
            raise ValueError(f"two different agents are named {label}")
        entrant = _from_spec(given, known_files) if isinstance(given, Spec) else _from_object(given)
        entrant.name = free_name(label or entrant.name, taken)
        known_files |= entrant.files
        entrants[key] = entrant
    return [entrants[entry.key] for entry in entries]


class _Entry(NamedTuple):
    """An agent as the caller lists it: a `Spec` or an object, with any name that it was given."""

    label: str
    given: Any

    @property
    def key(self) -> tuple[str, str | int]:
        return self.label, self.given.text if isinstance(self.given, Spec) else id(self.given)


def _entries(agents: Any) -> list[_Entry]:
    """Check the list of agents, without opening a file."""
    is_named = isinstance(agents, Mapping)
    listed = check_list("agents", agents.items() if is_named else agents, MAX_ENTRANTS)
    if not listed:
        raise ValueError(f"agents must name 1 to {MAX_ENTRANTS} agents, not 0")
    entries = []
    for item in listed:
        label, given = item if is_named else ("", item)
        if is_named and not (isinstance(label, str) and label):
            raise ValueError(f"an agent's name must be text, not {label!r:.60}")
        if isinstance(given, str | os.PathLike):
            given = parse(given)
            if label and given.label:
                raise ValueError(f"the agent {label} has a second name, {given.label}")
            label = label or given.label
        entries.append(_Entry(label, given))
    return entries


def members_of(agent: Any) -> list[Any]:
    """Return the agents that a pool draws from, or else the agent itself."""
    if not isinstance(agent, Mixture):
        return [agent]
    return [member for inner in agent.agents for member in members_of(inner)]


def searches(agent: Agent | None) -> bool:
    """Tell whether an agent searches, and so takes long over each move."""
    return any(isinstance(member, PolicySearch) for member in members_of(agent))


def digest_of(*parts: bytes) -> str:
    """Return a short digest of these parts, in their order."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


def free_name(name: str, taken: set[str]) -> str:
    """Return the name as a file can hold it, with a number after it if it is taken."""
    name = name.encode(errors="replace").decode()[-(MAX_NAME - 5) :]
    choices = (name, *(f"{name} #{number}" for number in range(2, len(taken) + 2)))
    return next(choice for choice in choices if choice not in taken)


def _from_spec(spec: Spec, known_files: Mapping[Path, bytes]) -> Entrant:
    """Folders store these digests, so no release may change them."""
    with errors_prefixed(f"agent {spec.name} cannot be entered: "):
        spec = read(spec, known_files)
    named = spec.text.encode(errors="replace")
    entrant = Entrant(spec.text, digest_of(named), spec=spec, search_path=[*_search_path(), os.getcwd()])
    entrant.files = {file.resolve(): content for file, content in spec.files.items()}
    if spec.kind == "class" and not spec.search:
        _pin_module(entrant, spec, known_files)
    elif spec.kind == "program":
        entrant.watched = Program(spec.source).files
    elif spec.kind == "policy" and is_users_path(spec.policy_file.resolve()):
        entrant.folder = spec.policy_file.resolve().parent
        # A policy that is given a name may move. The settings of a search are part of its spec.
        is_plain = Path(spec.text) == spec.policy_file
        entrant.digest = digest_of(b"" if is_plain else named, *spec.files.values())
    if not is_users_code(spec):
        entrant.agent = make_agent(spec)
    return entrant


def _pin_module(entrant: Entrant, spec: Spec, known_files: Mapping[Path, bytes]) -> None:
    """Let the entrant of a class be known by the contents of its file, and play by them."""
    if spec.class_name.is_file:
        ((file, content),) = entrant.files.items()
        entrant.digest = digest_of(content, spec.attribute.encode(errors="replace"))
        entrant.search_path = [str(file.parent), *_search_path()]
        entrant.folder = file.parent
        entrant.module_file = file
        return
    found = find_file(spec.source)
    if found is None:
        return
    content = known_files.get(found) or found.read_bytes()
    entrant.digest = digest_of(spec.text.encode(errors="replace"), content)
    entrant.folder = found.parent
    if found.suffix == ".py" and is_users_path(found):
        entrant.files = {found: content}
        entrant.module_file = found


def _from_object(agent: Any) -> Entrant:
    if isinstance(agent, Bot):
        return Entrant(agent.name, digest_of(agent.name.encode(errors="replace")), agent)
    if isinstance(agent, Mapping):
        agent = make_agent(agent)
    name = agent.name if isinstance(agent, Agent) else name_of(agent)
    modules = [sys.modules.get(_class_of(member).__module__) for member in members_of(agent)]
    files = {module: file for module in modules if module and (file := users_file(module))}
    outline = io.BytesIO()
    try:
        _Outliner(outline).dump(agent)
        pickled = _pickled(agent, list(files)) if is_users_code(agent) else b""
    except Exception as error:
        raise ValueError(
            f"agent {name} cannot be sent to a worker process ({error!r}): "
            "enter its class, or name it as file.py:Class"
        ) from error
    entrant = Entrant(name, digest_of(outline.getvalue()), pickled=pickled)
    if not pickled:
        entrant.agent = make_agent(agent)
    folders = [str(folder) for file in files.values() for folder in file.parents]
    entrant.search_path = [*(folder for folder in folders if folder in agent_folders), *_search_path()]
    if files:
        entrant.folder = next(iter(files.values())).parent
    return entrant


def _class_of(agent: Any) -> type:
    """Return the class of the user's object that an agent stands on, or else its own."""
    inner = getattr(agent, "inner", agent) if isinstance(agent, Agent) else agent
    return inner if isinstance(inner, type) else type(inner)


def _search_path() -> list[str]:
    places = map(os.path.abspath, sys.path)
    return [place for place in places if is_users_path(place) and place not in agent_folders]


def _pickled(agent: Any, modules: list[ModuleType]) -> bytes:
    """Pickle with the code of the user's modules if that can be done, since a process may not find them."""
    by_name = cloudpickle.list_registry_pickle_by_value()
    added = [module for module in modules if module.__name__ not in by_name]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        with suppress(Exception):
            return cloudpickle.dumps(agent)
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return cloudpickle.dumps(agent)


class _Outliner(cloudpickle.Pickler):
    """Writes an object's code and state in a form that is the same in every process."""

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, type | FunctionType):
            return part.__qualname__, _code_of(part)
        if isinstance(part, Policy) and not part.network.runs_code:
            return part.digest
        # Of our own agents, only what the user gave counts: not what they keep, or where their files were.
        if isinstance(part, Adapter):
            return part.inner, part.from_class
        if type(part) is PolicyAgent:
            return part.policy, part.temperature
        if isinstance(part, Program):
            return part.words, [file.read_bytes() for file in part.files]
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
    outlines = []
    for code in (member.__code__ for member in members if isinstance(member, FunctionType)):
        constants = [constant for constant in code.co_consts if isinstance(constant, str | int | float)]
        outlines.append((code.co_code, code.co_names, constants))
    return repr(outlines).encode()
