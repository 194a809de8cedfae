"""The files that users' agents import, whenever and however they do, so that an edit is noticed."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pg_env.agents.importing import is_users_path
from pg_env.tournament.entrants import Entrant, digest_of


class Source(NamedTuple):
    """A file, by its path from an entrant's folder, so that the two can move together."""

    agent: str
    path: str
    digest: str


def watch_imports(entrants: Sequence[Entrant], report: Callable[[Source], object]) -> None:
    """From now until this process ends, report each of the users' files just before its code first runs."""
    owners = [entrant for entrant in entrants if entrant.folder]
    seen, process = {entrant.path for entrant in entrants}, os.getpid()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("exec", "import"):
            return
        # Only a compiled extension has its file in the event of its import.
        file = getattr(arguments[0], "co_filename", None) if event == "exec" else arguments[1]
        if file and file not in seen and os.getpid() == process:
            seen.add(file)
            with suppress(OSError, ValueError):  # Not all code comes from a file.
                if is_users_path(file) and is_users_path(path := Path(file).resolve()):
                    report(_source(owners, path))

    if owners:
        sys.addaudithook(audit)


def _source(owners: Sequence[Entrant], file: Path) -> Source:
    paths = [(owner.name, Path(os.path.relpath(file, owner.folder))) for owner in owners]
    name, path = min(paths, key=lambda pair: (pair[1].parts.count(".."), len(pair[1].parts)))
    return Source(name, path.as_posix(), digest_of(file.read_bytes()))


class Sources:
    """The files that a tournament's agents have imported so far, in the order first heard of."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._folders = {entrant.name: entrant.folder for entrant in entrants}
        self.known: dict[tuple[str, str], Source] = {}

    def add(self, sources: Iterable[Source]) -> None:
        """Take note of these files. One that workers found in two states is a ValueError."""
        for source in sources:
            if self.known.setdefault(source[:2], source) != source:
                raise ValueError(f"{self._change(source)}, while the tournament was running")

    def edit_among(self, sources: Iterable[Source]) -> str | None:
        """Describe the first of these files that is no longer as it was, if there is one."""
        for source in sources:
            file = self.file_of(source)
            # Libraries write code to temporary folders and import it. A folder that is gone is no edit.
            if digest_of(file.read_bytes()) != source.digest if file.is_file() else file.parent.is_dir():
                return self._change(source)
        return None

    def file_of(self, source: Source) -> Path:
        """Return where a file lies now."""
        return Path(os.path.normpath(Path(self._folders.get(source.agent, ""), source.path)))

    def _change(self, source: Source) -> str:
        here = self._folders.get(source.agent)
        names = " or ".join(name for name, folder in self._folders.items() if folder == here)
        return f"the agent {names} has changed, in {self.file_of(source)}"
