"""Importing users' classes from files and modules."""

import copyreg
import hashlib
import importlib
import importlib.util
import os
import pkgutil
import re
import sys
import sysconfig
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from pg_env.agents.names import ClassName

_NOT_USERS = (Path(__file__).parents[1], Path(sysconfig.get_path("stdlib")))

# The folders that are on `sys.path` only because an agent's file lies in them.
agent_folders: set[str] = set()


class _File(NamedTuple):
    path: Path
    content: bytes

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return import_file, tuple(self)


def _reduce_instance(file: _File, instance: Any) -> tuple[Any, ...]:
    """Pickle an instance after its file, which another process could not find by the module's name."""
    make, arguments, *state = instance.__reduce_ex__(4)
    return _remake, (file, make, arguments), *state


def _remake(_: ModuleType, make: Any, arguments: tuple[Any, ...]) -> Any:
    return make(*arguments)


def import_class(name: ClassName, content: bytes | None = None) -> Any:
    """Import a user's class. A file is run again once it has been edited. Any fault is a ValueError.

    Args:
        name: The class's file or module, and its name there.
        content: That of the file, if it has been read already.
    """
    source, attribute = name
    if name.is_file and content is None and not os.path.isfile(source):
        raise ValueError(f"there is no file {source}")
    try:
        if name.is_file:
            file = _File(Path(source).resolve(), Path(source).read_bytes() if content is None else content)
            module = import_file(*file)
        else:
            module = _import_module(source)
    except Exception as error:
        raise ValueError(f"importing {source} raised {error!r}") from error
    if not hasattr(module, attribute):
        raise ValueError(f"{source} has no {attribute}")
    found = getattr(module, attribute)
    if name.is_file and isinstance(found, type) and found.__module__ == module.__name__:
        copyreg.pickle(found, partial(_reduce_instance, file))
    return found


def _import_module(name: str) -> ModuleType:
    if os.getcwd() not in sys.path:  # A console script, unlike `python`, does not look there.
        agent_folders.add(os.getcwd())
    sys.path[:] = _places()
    return importlib.import_module(name)


def _places() -> list[str]:
    """Return where a module is looked for. The working folder comes before those of earlier agents."""
    others = [place for place in sys.path if place in agent_folders]
    own = [place for place in sys.path if place not in agent_folders]
    return list(dict.fromkeys([*own, os.getcwd(), *others]))


def find_file(source: str) -> Path | None:
    """Return the file of `file.py` or of a module's name, if there is one. None of its code is run."""
    if source.endswith(".py"):
        return Path(source).resolve() if os.path.isfile(source) else None
    spec = None
    places = _places()
    for part in source.split("."):
        spec = PathFinder.find_spec(part, places)
        places = [os.path.join(place, part) for place in places]
        if spec and spec.origin:
            places = list(spec.submodule_search_locations or [])
    if spec and spec.origin and os.path.isfile(spec.origin):
        return Path(spec.origin).resolve()
    return None


def import_file(path: Path, content: bytes) -> ModuleType:
    """Return the module of a file with this content, which may import the files beside it."""
    name = "pg_env_agent_" + hashlib.sha256(bytes(path) + content).hexdigest()[:12]
    if name not in sys.modules:
        _check_neighbours(path, content)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
            agent_folders.add(str(path.parent))
        run_module(name, path, content)
    return sys.modules[name]


def run_module(name: str, path: Path, content: bytes) -> ModuleType:
    """Run `content` as a new module of this name and file."""
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(content, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def is_users_path(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file or folder is the user's own, and not Python's, ours or an installed package's."""
    path = Path(path)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (installed or any(map(path.is_relative_to, _NOT_USERS)))


def users_file(module: Any) -> Path | None:
    """Return the file of a module, if it is the user's own."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    if isinstance(file, str) and is_users_path(file) and os.path.isfile(file):
        return Path(file).resolve()
    return None


def _check_neighbours(path: Path, content: bytes) -> None:
    """A process has one module of each name, so a file would silently get another folder's `helper.py`."""
    imported = {name.decode() for name in re.findall(rb"(?:import|from)\s+(\w+)", content)}
    for _, name, _ in pkgutil.iter_modules([str(path.parent)]):
        if name in (path.stem, "__main__"):
            continue
        other = users_file(sys.modules.get(name))
        if other is None and name in imported:
            found = PathFinder.find_spec(name)
            other = Path(found.origin).resolve() if found and found.origin else None
        if other and is_users_path(other) and path.parent not in other.parents[:2]:
            raise ImportError(f"{name} would be {other}, not the one beside it: rename one of them")
