"""Making agents from entrants, afresh, so that no game depends on which worker played what before."""

import importlib.util
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from pg_env.agents.base import Agent
from pg_env.agents.importing import Scope, Scoped, is_users_path, run_file, scope_of
from pg_env.agents.specs import adapt, make_agent, weight_files
from pg_env.tournament.entrants import SEARCH_WITH, Entrant, digest_of


class Loader:
    """`agent` is one to look at. `fresh` makes one to play, from a module that `forget` runs anew.

    Attributes:
        digest: That of the entrant, and of the weights that pg_env ships for it.
        scope: Where the entrant's code runs, if it came from a file or a module.
    """

    def __init__(self, entrant: Entrant, scratch: Path | None) -> None:
        self._entrant, self.digest = entrant, entrant.digest
        self.scope: Scope | None = None
        self._run_module: Callable[[], ModuleType] | None = None
        self._class: Any = None
        try:
            self.agent = self._load(scratch)
        except BaseException as error:
            if isinstance(error, ValueError) and entrant.name in str(error):
                raise
            raise ValueError(f"agent {entrant.name}: loading it raised {error!r}") from error
        if isinstance(inner := getattr(self.agent, "inner", None), Scoped):
            self.scope = inner.scope
        if entrant.bot is None:
            self.agent.name = entrant.name

    def forget(self) -> None:
        """Drop the module, and whatever state it holds."""
        self._class = None

    def fresh(self) -> Agent:
        """Return a new instance or copy of a user's agent, and any other as it is."""
        entrant = self._entrant
        if entrant.pickled is not None:
            return make_agent(pickle.loads(entrant.pickled))
        if self._run_module is None:
            return self.agent
        assert self.scope is not None and entrant.spec is not None
        source, _, attribute = entrant.spec.rpartition(":")
        if self._class is None:
            with self.scope:
                module = self._run_module()
            if not hasattr(module, attribute):
                raise ValueError(f"agent {entrant.name}: {source} has no {attribute}")
            self._class = getattr(module, attribute)
        return self._class if isinstance(self._class, Agent) else adapt(attribute, self._class, self.scope)

    def _load(self, scratch: Path | None) -> Agent:
        entrant = self._entrant
        if entrant.spec is None:
            return entrant.bot or self.fresh()
        if entrant.path is not None:
            self.scope = scope_of(entrant.path)
            self._run_module = partial(run_file, Path(entrant.path), entrant.content)
            return self.fresh()
        agent = make_agent(self._spec_as_entered(entrant.spec, scratch))
        shipped = [file for file in weight_files(entrant.spec) if not is_users_path(file.resolve())]
        self.digest = digest_of(self.digest.encode(), *(file.read_bytes() for file in shipped))
        if isinstance(inner := getattr(agent, "inner", None), Scoped):
            with inner.scope, suppress(AttributeError, TypeError):  # Not every module is written in Python.
                spec: Any = sys.modules[entrant.spec.rpartition(":")[0]].__spec__
                code = spec.loader.get_code(spec.name)
                self._run_module = code and partial(_run_again, spec, code)
        return agent

    def _spec_as_entered(self, spec: str, scratch: Path | None) -> str:
        """The spec, naming copies of its weights if their files are missing here or have changed."""
        weights = self._entrant.weights
        if scratch is None or all(file.is_file() and file.read_bytes() == kept for file, kept in weights):
            return spec
        first, folder = weights[0][0], scratch / self.digest
        for file, content in weights:
            inside = Path(os.path.relpath(file, first.parent))
            if ".." not in inside.parts:
                (folder / inside).parent.mkdir(parents=True, exist_ok=True)
                (folder / inside).write_bytes(content)
        path = rf"^({SEARCH_WITH})?.*{re.escape(first.name)}"
        return re.sub(path, lambda found: f"{found[1] or ''}{folder / first.name}", spec)


def _run_again(spec: Any, code: Any) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(code, vars(module))
    return module
