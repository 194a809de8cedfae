"""The files that a run names: its agents, the policy that it starts from, and its network's source."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pg_env.agents.base import Agent
from pg_env.agents.loading import read
from pg_env.agents.mixtures import Mixture
from pg_env.agents.names import SHIPPED, ClassName, Spec, parse
from pg_env.agents.policies.sb3 import statistics_file
from pg_env.agents.policies.users_class import UsersClass
from pg_env.agents.specs import OpponentPool, make_agent
from pg_env.support.files import replacing


class Inputs:
    """Reads each file once, and keeps a copy in a folder. The copy stands in for a file that is gone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._specs: dict[str, Spec] = {}
        self._contents: dict[Path, bytes] = {}  # by the file's resolved path
        self._copies: dict[Path, bytes] = {}  # by the path of its copy

    def spec(self, name: str | os.PathLike[str]) -> Spec:
        """Return the spec of an agent's name, with the contents of its files."""
        name = os.fspath(name)
        if name not in self._specs:
            self._specs[name] = self._read(parse(name))
        return self._specs[name]

    def agent(self, given: Any) -> Agent:
        """Return the agent of a name, or of an object."""
        return make_agent(self.with_files(given))

    def with_files(self, given: Any) -> Any:
        """Return what `make_agent` takes, with its files read, and have a copy kept of each of them."""
        if isinstance(given, str | os.PathLike):
            return self.spec(given)
        if isinstance(given, Mapping):
            return OpponentPool(list(map(self.with_files, given)), list(given.values()))
        if isinstance(given, Mixture):
            for member in given.agents:
                self.with_files(member)
        elif isinstance(given, Agent) and given.read_spec and _names_a_file(given.read_spec):
            self._note_files(given.read_spec)
        return given

    def has(self, spec: Spec) -> bool:
        """Tell whether the file that a spec names is still there, or else its copy."""
        file = Path(spec.source)
        return not _names_a_file(spec) or file.exists() or self._copy_of(file).exists()

    def users_class(self, network: Any) -> UsersClass:
        """Return the class of a user's network, which may be given by its name."""
        found = UsersClass.of(network)
        if not (isinstance(network, str) and found.name.is_file):
            return found
        named = ClassName.parse(network)
        spec = Spec("class", named.source, named.attribute)
        if not self.has(spec):
            return found  # Loading it will say so.
        (content,) = self._read(spec).files.values()
        return found._replace(content=content)

    def note(self, users_class: UsersClass) -> None:
        """Have a copy kept of the file of a class that was found elsewhere."""
        if users_class.name.is_file and users_class.content is not None:
            self._copies[self._copy_of(Path(users_class.name.source))] = users_class.content

    def keep(self, is_new_run: bool) -> None:
        """Write the copies. Those that a run has made earlier stay as they are."""
        for copy, content in self._copies.items():
            if is_new_run or not copy.exists():
                self._folder.mkdir(exist_ok=True)
                with replacing(copy) as file:
                    file.write(content)

    def _read(self, spec: Spec) -> Spec:
        if not _names_a_file(spec):
            return read(spec, self._contents)
        file = Path(spec.source)
        copy = self._copy_of(file)
        if copy.exists() and not file.exists():
            return read(replace(spec, source=str(copy)))
        spec = read(spec, self._contents)
        self._note_files(spec)
        return spec

    def _note_files(self, spec: Spec) -> None:
        file = Path(spec.source)
        copy = self._copy_of(file)
        for path, content in spec.files.items():
            self._contents[path.resolve()] = content
            self._copies[copy if path == file else statistics_file(copy)] = content

    def _copy_of(self, file: Path) -> Path:
        return self._folder / f"{hashlib.sha256(bytes(file)).hexdigest()[:8]}_{file.name}"


def _names_a_file(spec: Spec) -> bool:
    if spec.kind == "class":
        return spec.class_name.is_file
    return spec.kind == "policy" and spec.source not in SHIPPED
