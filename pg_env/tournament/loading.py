"""Making agents from entrants, afresh, so that no game depends on which worker played what before."""

import importlib.util
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from pg_env.agents.base import Agent
from pg_env.agents.specs import make_agent
from pg_env.tournament.entrants import Entrant, digest_of, is_users


class Loader:
    """`agent` is one to look at. `fresh` makes one to play, from a module that `forget` runs anew."""

    def __init__(self, entrant: Entrant, scratch: Path | None) -> None:
        self._entrant, self.digest = entrant, entrant.digest
        self._code: Any = None
        self._class: Any = None
        try:
            self.agent = self._load(scratch)
        except BaseException as error:
            if isinstance(error, ValueError) and entrant.name in str(error):
                raise
            raise ValueError(f"agent {entrant.name}: loading it raised {error!r}") from error
        if entrant.bot is None:
            self.agent.name = entrant.name

    def forget(self) -> None:
        self._class = None

    def fresh(self) -> Agent:
        if self._entrant.pickled is not None:
            return make_agent(pickle.loads(self._entrant.pickled))
        if self._code is None:
            return self.agent
        if self._class is None:
            self._class = self._run_module()
        return make_agent(self._class)

    def _load(self, scratch: Path | None) -> Agent:
        entrant = self._entrant
        if entrant.spec is None:
            return entrant.bot or self.fresh()
        source, _, self._attribute = entrant.spec.rpartition(":")
        if entrant.path is not None and not source.endswith(".py"):
            return make_agent(self._policy_file(Path(entrant.path), scratch))
        if entrant.path is not None:
            self._spec = importlib.util.spec_from_file_location(f"pg_env_agent_{self.digest}", entrant.path)
            self._code = compile(entrant.content, entrant.path, "exec", dont_inherit=True)
            sys.path.append(str(Path(entrant.path).parent))
            agent = self.fresh()
        else:
            agent = make_agent(entrant.spec)
            if not self._attribute.isidentifier() or source not in sys.modules:
                return agent
            self._spec = sys.modules[source].__spec__
            with suppress(AttributeError):  # not written in Python
                self._code = self._spec.loader.get_code(source)  # type: ignore[union-attr]
        self.digest = digest_of(self.digest.encode(), *self._sources())
        return agent

    def _run_module(self) -> Any:
        assert self._spec is not None
        module = sys.modules[self._spec.name] = importlib.util.module_from_spec(self._spec)
        exec(self._code, vars(module))
        if not hasattr(module, self._attribute):
            raise ValueError(f"agent {self._entrant.name}: {self._spec.origin} has no {self._attribute}")
        return getattr(module, self._attribute)

    def _sources(self) -> list[bytes]:
        """The agent's module, and the user's modules that it has imported from its folder."""
        if self._spec is None or not self._spec.has_location:
            return []
        own = Path(self._spec.origin or "")
        paths = {
            Path(vars(module).get("__file__") or "")
            for name, module in list(sys.modules.items())
            if isinstance(module, ModuleType) and not name.startswith("pg_env_agent_") and is_users(module)
        }
        paths = {path for path in paths if own.parent in path.parents} - {own}
        return [self._entrant.content or own.read_bytes(), *(path.read_bytes() for path in sorted(paths))]

    def _policy_file(self, path: Path, scratch: Path | None) -> str:
        if scratch is not None and not (path.is_file() and path.read_bytes() == self._entrant.content):
            path = scratch / f"{self.digest}{path.suffix}"
            path.write_bytes(self._entrant.content)
        return str(path)
