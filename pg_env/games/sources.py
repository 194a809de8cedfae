"""The ways in which a user hands over many games with their histories."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pg_env.games.game import Game
from pg_env.support.checks import errors_prefixed

_KINDS = "a Game, a batch that kept its moves, a record, a folder of records, or a list of these"


class GameSource:
    """Some games, which are counted at once, and made or loaded only one at a time.

    Args:
        games: A `Game`; a batch that kept its moves, such as `Positions` or what `simulate` returns; the path
            of a record, or of a folder of them; or a list of any of these.
    """

    def __init__(self, games: Any) -> None:
        self._parts: list[Any] = []
        is_list = isinstance(games, Iterable) and not isinstance(games, str | bytes | dict)
        for part in games if is_list and not _is_batch(games) else [games]:
            if isinstance(part, str | os.PathLike):
                self._parts += _records_at(Path(part))
            elif isinstance(part, Game) or _is_batch(part):
                self._parts.append(part)
            else:
                raise ValueError(f"games must be {_KINDS}, not {part!r:.60}")

    def __len__(self) -> int:
        return sum(map(_size_of, self._parts))

    def files(self) -> list[str | None]:
        """Return the path of each game's record, or None for a game that was given otherwise."""
        files: list[str | None] = []
        for part in self._parts:
            files += [str(part)] if isinstance(part, Path) else [None] * _size_of(part)
        return files

    def __iter__(self) -> Iterator[Game]:
        """Yield the games, and refuse the first that has no history."""
        for number, game in enumerate(self._games()):
            if not game.raw.has_history:
                with errors_prefixed(f"game {number}: "):
                    game.raw.moves()
            yield game

    def _games(self) -> Iterator[Game]:
        for part in self._parts:
            if isinstance(part, Path):
                yield Game.load(part)
            elif isinstance(part, Game):
                yield part
            else:
                yield from map(part.game, range(len(part)))


def _size_of(part: Any) -> int:
    return len(part) if _is_batch(part) else 1


def _is_batch(games: object) -> bool:
    return callable(getattr(games, "game", None)) and hasattr(games, "__len__")


def _records_at(path: Path) -> list[Path]:
    """Return the records in the order of their numbers. A tournament has a folder of its own for them."""
    if not path.is_dir():
        if not path.exists():
            raise ValueError(f"{path}: there is no such record or folder")
        return [path]
    folder = path / "records" if (path / "settings.json").exists() else path
    records = [file for file in folder.glob("*") if file.suffix.lower() == ".json" and file.name[0] != "."]
    if not records:
        raise ValueError(f"{path} holds no records: write them with record_dir, or with --records")
    return sorted(records, key=_in_natural_order)


def _in_natural_order(file: Path) -> list[Any]:
    parts = re.split(r"([0-9]+)", file.stem)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]
