"""Importing users' classes, so that each sees the modules of its own folder and no other's.

Python keeps one table of modules for a process, and two folders may each have a `helper.py`. So a folder's
modules are in that table only while its code runs. Every way of importing then works, `pickle` included.
"""

import hashlib
import importlib
import importlib.util
import os
import pickle
import sys
import sysconfig
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_OURS = Path(__file__).parents[1]
_PYTHONS = Path(sysconfig.get_path("stdlib"))


def import_class(spec: str) -> tuple[Any, "Scope"]:
    """Import what `file.py:Class` or `module:Class` names, and return it with the scope to use it in.

    Any fault is a ValueError that says what went wrong. A file is run again once it has been edited.
    """
    source, _, attribute = spec.rpartition(":")
    if not source or not attribute.isidentifier():
        raise ValueError(f"{spec!r:.200} is neither file.py:Class nor module:Class")
    if source.endswith(".py") and not os.path.isfile(source):
        raise ValueError(f"there is no file {source}")
    try:
        with (scope := scope_of(source)):
            module = _import_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    except Exception as error:
        raise ValueError(f"importing {source} raised {error!r}") from error
    if not hasattr(module, attribute):
        raise ValueError(f"{source} has no {attribute}")
    return getattr(module, attribute), scope


def scope_of(source: str) -> "Scope":
    """Return the scope of `file.py` or of a module's name. None of its code is run."""
    if source.endswith(".py"):
        return _scope(Path(source).resolve().parent, True)
    # A console script, unlike `python`, does not look in the current folder.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    file = find_file(source)
    return _scope(file.parent if file else Path.cwd(), False)


def find_file(module: str) -> Path | None:
    """Return the file that a module would be imported from, without importing the packages above it."""
    spec, places = None, sys.path
    for part in module.split("."):
        spec = PathFinder.find_spec(part, places)
        places = [os.path.join(place, part) for place in places]
        if spec and spec.origin:
            places = list(spec.submodule_search_locations or [])
    return Path(spec.origin).resolve() if spec and spec.origin else None


def run_file(path: Path, content: bytes) -> ModuleType:
    """Run `content` as a new module of the file at `path`. Call it inside the file's scope."""
    spec = importlib.util.spec_from_file_location(_module_name(path, content), path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        exec(_compiled(content, str(path)), vars(module))
    except BaseException:
        del sys.modules[spec.name]
        raise
    return module


def is_users_path(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file or folder is the user's own, and not Python's, ours or an installed package's."""
    path = Path(path)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (installed or path.is_relative_to(_OURS) or path.is_relative_to(_PYTHONS))


def is_users(module: Any) -> bool:
    """Tell whether a module is the user's own."""
    package = getattr(module, "__name__", "").partition(".")[0]
    if package in ("", "pg_env") or package in sys.stdlib_module_names:
        return False
    return is_users_path(vars(module).get("__file__") or "")


def pickle_with_code(thing: Any, module: ModuleType | None) -> bytes:
    """Pickle with the code of `module` if that is the user's, since another process may not find it."""
    import cloudpickle

    if module and is_users(module) and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
        cloudpickle.register_pickle_by_value(module)
        try:
            with suppress(Exception):
                return cloudpickle.dumps(thing)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
    return cloudpickle.dumps(thing)


class Scope:
    """The modules of one folder, and of the folders that its code adds to `sys.path`.

    Inside `with scope:` they come before the program's own modules, and after Python's and the installed
    ones. A module that the program would import from the same file is shared with it. Scopes nest. Threads
    may be in the same scope at once, and wait their turn for different ones.
    """

    def __init__(self, folder: Path, searched: bool) -> None:
        self.folder, self._searched = folder, searched
        self._added: list[str] = []
        self._modules: dict[str, ModuleType] = {}
        self._owned: set[str] = set()
        self._names = _module_names(self._places())

    def __reduce__(self) -> tuple[Any, ...]:
        return _scope, (self.folder, self._searched), {"_added": self._added}

    def __enter__(self) -> "Scope":
        _turns.enter(self)
        return self

    def __exit__(self, *_: object) -> None:
        _turns.leave()

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """Find a module of this scope, as a finder on `sys.meta_path`."""
        if path is not None:
            if name.partition(".")[0] in self._owned:
                self._owned.add(name)
            return None
        spec = self._own_spec(name)
        if spec is not None:
            self._owned.add(name)
            self._names.add(name)
        return spec

    def _own_spec(self, name: str) -> ModuleSpec | None:
        if name in sys.stdlib_module_names or name in ("pg_env", "__main__"):
            return None
        spec = PathFinder.find_spec(name, [*self._additions(), *self._places()])
        if spec is None:
            return None
        rival = PathFinder.find_spec(name, self._outer_path)
        if rival and rival.origin:
            same = spec.origin and os.path.realpath(rival.origin) == os.path.realpath(spec.origin)
            if same or not is_users_path(rival.origin):
                return None
        if spec.origin is None:
            # A folder with no `__init__.py`. Left alone, its search path would follow `sys.path`.
            folders = [Path(place, name) for place in (*self._additions(), *self._places())]
            if rival and (
                all(str(folder.parent) in self._outer_path for folder in folders)
                or not any(next(folder.rglob("*.py"), None) for folder in folders)
            ):
                return None
            spec.submodule_search_locations = [str(folder) for folder in folders if folder.is_dir()]
        return spec

    def _places(self) -> list[str]:
        return [str(self.folder)] if self._searched else []

    def _additions(self) -> list[str]:
        known = {*self._outer_path, *self._places()}
        return [place for place in dict.fromkeys(sys.path) if place not in known and is_users_path(place)]

    def _swap_in(self) -> None:
        self._outer_path = sys.path[:]
        sys.path += [*self._added, *self._places()]
        clashes = {name for name in self._names & sys.modules.keys() if self._displaces(name)}
        hidden = [name for name in sys.modules if name.partition(".")[0] in clashes] if clashes else []
        self._hidden = {name: sys.modules.pop(name) for name in hidden}
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)

    def _displaces(self, name: str) -> bool:
        if name in self._owned:
            return True
        spec, module = self._own_spec(name), sys.modules[name]
        file = getattr(module, "__file__", None)
        same = spec and spec.origin and file and os.path.realpath(file) == os.path.realpath(spec.origin)
        return spec is not None and is_users(module) and not same

    def _swap_out(self) -> None:
        sys.meta_path.remove(self)
        self._modules = {name: sys.modules.pop(name) for name in self._owned if name in sys.modules}
        sys.modules.update(self._hidden)
        if sys.path[len(self._outer_path) :] == [*self._added, *self._places()]:
            del sys.path[len(self._outer_path) :]
            return
        self._added = self._additions()
        self._names |= _module_names([*self._added, *self._places()])
        # A library that was imported meanwhile keeps the entries that it added.
        libraries = [
            place for place in sys.path if place not in self._outer_path and not is_users_path(place)
        ]
        sys.path[:] = [*self._outer_path, *libraries]


class Scoped:
    """Stands for an object of a user's class, and calls its methods inside its scope."""

    def __init__(self, inner: Any, scope: Scope) -> None:
        self.inner, self.scope = inner, scope

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        with self.scope:
            member = getattr(self.inner, name)
        if not callable(member):
            return member

        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.scope:
                return member(*arguments, **keywords)

        call.__wrapped__ = member  # type: ignore[attr-defined]  # This keeps its signature readable.
        return call

    def __reduce__(self) -> tuple[Any, ...]:
        with self.scope:
            pickled = pickle_with_code(self.inner, sys.modules.get(type(self.inner).__module__))
        return _unpickle, (pickled, self.scope)


class _Turns:
    """Keeps in `sys.modules` the one scope that threads are in."""

    def __init__(self) -> None:
        self._changed, self._threads = threading.Condition(), threading.local()
        self._current: Scope | None = None
        self._inside = 0

    def enter(self, scope: Scope) -> None:
        stack = vars(self._threads).setdefault("stack", [None])
        self._move(stack[-1], scope)
        stack.append(scope)

    def leave(self) -> None:
        stack = self._threads.stack
        self._move(stack.pop(), stack[-1])

    def _move(self, old: Scope | None, new: Scope | None) -> None:
        if old is new:
            return
        with self._changed:
            if old is not None:
                self._inside -= 1
                if not self._inside:
                    self._current = None
                    old._swap_out()
                    self._changed.notify_all()
            if new is not None:
                self._changed.wait_for(lambda: self._current in (None, new))
                if not self._inside:
                    new._swap_in()
                self._current, self._inside = new, self._inside + 1


_turns = _Turns()


@cache
def _scope(folder: Path, searched: bool) -> Scope:
    return Scope(folder, searched)


@cache
def _compiled(content: bytes, path: str) -> Any:
    return compile(content, path, "exec", dont_inherit=True)


def _unpickle(pickled: bytes, scope: Scope) -> Scoped:
    with scope:
        return Scoped(pickle.loads(pickled), scope)


def _module_names(places: Sequence[str]) -> set[str]:
    entries = [entry for place in places if os.path.isdir(place) for entry in os.listdir(place)]
    return {entry.partition(".")[0] for entry in entries} - sys.stdlib_module_names


def _module_name(path: Path, content: bytes) -> str:
    return "pg_env_agent_" + hashlib.sha256(bytes(path) + content).hexdigest()[:12]


def _import_file(path: Path) -> ModuleType:
    path = path.resolve()
    content = path.read_bytes()
    return sys.modules.get(_module_name(path, content)) or run_file(path, content)
