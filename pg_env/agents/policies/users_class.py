"""The class of a user's network, which was given as itself or by its name."""

import hashlib
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pg_env.agents.importing import find_file, import_class
from pg_env.agents.names import ClassName


class UsersClass(NamedTuple):
    """Finding one runs none of its code.

    Attributes:
        name: Where it is defined. A file has its whole path, so that the name holds in any folder.
        content: What its file held when it was named, if it has a file.
        given: The class itself, if that was given.
    """

    name: ClassName
    content: bytes | None
    given: type | None = None

    @staticmethod
    def of(network: object) -> "UsersClass":
        """Take a class, `file.py:Class` or `module:Class`."""
        if isinstance(network, UsersClass):
            return network
        if isinstance(network, type):
            name = _name_of(network)
            return UsersClass(name, _content_of(name), network)
        if not isinstance(network, str):
            raise ValueError(
                f"network must be a class, 'file.py:Class' or 'module:Class', not {network!r:.60}"
            )
        name = ClassName.parse(network)
        if name.is_file:
            name = ClassName(str(Path(name.source).resolve()), name.attribute)
        return UsersClass(name, _content_of(name))

    @property
    def source_digest(self) -> str | None:
        """Give the hash of its file, if it has one."""
        return None if self.content is None else hashlib.sha256(self.content).hexdigest()

    def load(self) -> Any:
        """Return the class, and import it if only its name was given."""
        if self.given is not None:
            return self.given
        return import_class(self.name, self.content if self.name.is_file else None)


def _name_of(network: type) -> ClassName:
    source = network.__module__
    if source != "__main__" and find_file(source) is None:
        source = getattr(sys.modules.get(source), "__file__", None) or source
    return ClassName(source, network.__qualname__)


def _content_of(name: ClassName) -> bytes | None:
    file = None if name.source == "__main__" else find_file(name.source)
    return None if file is None else file.read_bytes()
