"""The games' folder. Its records are all that the server knows of a game, so a restart loses nothing."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.loader import BUILT_IN, Variant, load_board
from pg_env.games.game import Game
from pg_env.support.files import format_json, parse_json, write_text

YOU = "you"
PERSON = " (person)"  # It ends a person's name in a record, so that nobody is taken for an agent.


class StaleError(ValueError):
    """A request was made for a position that the game has left."""


def people_in(game: Game) -> list[int]:
    """Return the seats that people play."""
    names = game.names or [YOU] * game.players
    return [seat for seat, name in enumerate(names) if name == YOU or name.endswith(PERSON)]


def names_in(game: Game) -> list[str]:
    """Return what the page calls each seat."""
    return [name.removesuffix(PERSON) for name in game.names or [""] * game.players]


def version_of(game: Game) -> str:
    """Return a text that no other moment of this game has, not even the same position after an undo."""
    return f"{len(game.raw.moves())}.{sum(game.aids['undos'])}"


class Folder:
    """The records in a folder, and the boards in its `boards`. Requests pick from these lists, by name."""

    def __init__(self, path: Path, variant: str) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path, self._lock = path, FileLock(path / ".lock")
        self._given: dict[str, Variant] = {name: name for name in (*BUILT_IN, variant)}

    def boards(self) -> dict[str, Variant]:
        return self._given | {f"boards/{file.name}": file for file in sorted(self.path.glob("boards/*.json"))}

    def board(self, name: str) -> Variant:
        if name not in (boards := self.boards()):
            raise ValueError(f"there is no board {name!r:.80} here")
        return boards[name]

    def add_board(self, raw: bytes) -> str:
        """Keep an uploaded board, and return its name."""
        board = load_board(parse_json(raw, MAX_BOARD_BYTES))
        (self.path / "boards").mkdir(exist_ok=True)
        with self._lock:
            file = _unused(self.path / "boards", board.name)
            write_text(file, format_json(board.to_data()))
        return f"boards/{file.name}"

    def add(self, game: Game) -> str:
        """Keep a new game, and return its name."""
        with self._lock:
            game.save(file := _unused(self.path, game.raw.setup.board.name))
        return file.stem

    def load(self, name: str, version: str | None = None) -> Game:
        with self._lock:
            game = Game.load(self._file(name))
        if version not in (None, version_of(game)):
            raise StaleError("the game has moved on, perhaps in another tab, so nothing was played")
        return game

    @contextmanager
    def changing(self, name: str, version: str) -> Iterator[Game]:
        """Lend a game that stands at this version, and save it unless something is raised."""
        with self._lock:
            yield (game := self.load(name, version))
            game.save(self._file(name))

    def listing(self) -> dict[str, Any]:
        """Describe the games, the latest first, and each person's results against each agent."""
        stamps = {file: file.stat() for file in self._files().values()}
        latest = sorted(stamps, key=lambda file: -stamps[file].st_mtime_ns)
        games = [_summary(file, stamps[file].st_mtime_ns, stamps[file].st_size) for file in latest]
        tally: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for person, agent, counts in (meeting for game in games for meeting in game.get("meetings", ())):
            tally[person, agent].update(counts)
        results = [
            {"person": person, "agent": agent, **tally[person, agent]} for person, agent in sorted(tally)
        ]
        return {"folder": str(self.path), "games": games, "results": results}

    def _files(self) -> dict[str, Path]:
        return {file.stem: file for file in self.path.glob("*.json") if file.is_file()}

    def _file(self, name: str) -> Path:
        if name not in (files := self._files()):
            raise ValueError(f"there is no game {name!r:.80} in {self.path}")
        return files[name]


def _unused(folder: Path, title: str) -> Path:
    stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:40] or "board"
    return next(file for n in itertools.count(1) if not (file := folder / f"{stem}-{n}.json").exists())


@lru_cache(maxsize=4096)
def _summary(file: Path, modified: int, size: int) -> dict[str, Any]:
    try:
        game = Game.load(file)
    except ValueError as error:
        return {"game": file.stem, "problem": str(error)}
    return {
        "game": file.stem,
        "saved": modified // 10**6,
        "names": names_in(game),
        "round": game.snapshot()["round"],
        "winners": (game.result() or {}).get("winners"),
        "meetings": [*_meetings(game)],
    }


def _meetings(game: Game) -> Iterator[tuple[str, str, dict[str, int]]]:
    """Yield how each person did against each agent of a game that was played from start to finish."""
    result, people, names = game.result(), people_in(game), names_in(game)
    if result is None or result["truncated"] or game.raw.start:
        return
    # On a shared screen, one person's hint or undo is seen by all.
    kind = "aided" if any(map(any, game.aids.values())) else "unaided"
    ranks, agents = result["ranks"], [seat for seat in range(game.players) if seat not in people]
    for seat, agent in itertools.product(people, {names[other] for other in agents}):
        ahead = all(ranks[seat] < ranks[other] for other in agents if names[other] == agent)
        yield names[seat], agent, {kind: 1, f"{kind}Won": seat in result["winners"], f"{kind}Ahead": ahead}
