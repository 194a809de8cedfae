"""The games' folder. Its records are all that the server knows of a game, so a restart loses nothing."""

import itertools
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pg_env.components.board import Board
from pg_env.components.fields import MAX_NAME_LENGTH
from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.loader import load_board
from pg_env.components.names import BUILT_IN, Variant
from pg_env.games.game import Game
from pg_env.support.files import format_json, parse_json, write_text
from pg_env.support.locks import lock_folder

_PATIENCE = 120  # seconds, in which another server on the folder may have to compile


class StaleError(ValueError):
    """A request was made for a position that the game has left."""

    def __init__(self) -> None:
        super().__init__("the game has moved on, perhaps in another tab, so nothing was played")


def version_of(game: Game, moves: int | None = None) -> str:
    """Name the moment after so many moves, by default all. The same position after an undo is another."""
    return f"{game.raw.decisions if moves is None else moves}.{sum(game.aids['undos'])}"


class Folder:
    """The records in a folder, and the boards in its `boards`. Requests pick from these lists, by name."""

    def __init__(self, path: Path, variant: str) -> None:
        """Take the board that the command names."""
        self.path = path
        self._given: dict[str, Variant] = {name: name for name in (*BUILT_IN, variant)}
        self._threads_lock = threading.Lock()
        with self._locked():  # A folder that cannot be used is refused before anybody plays.
            pass

    def boards(self) -> dict[str, Variant]:
        return self._given | {f"boards/{file.name}": file for file in sorted(self.path.glob("boards/*.json"))}

    def board(self, name: str) -> Variant:
        if name not in (boards := self.boards()):
            raise ValueError(f"there is no board {name!r:.80} here")
        return boards[name]

    def add_board(self, raw: bytes, file_name: str) -> str:
        """Keep an uploaded board, and return its name here. One with no name of its own takes its file's."""
        named = {"name": Path(file_name).stem[:MAX_NAME_LENGTH] or "board"}
        board = load_board(named | parse_json(raw, MAX_BOARD_BYTES))
        text = format_json(board.to_data())
        folder = self.path / "boards"
        folder.mkdir(exist_ok=True)
        with self._locked():
            same = [file for file in folder.glob("*.json") if file.read_bytes() == text.encode()]
            file = same[0] if same else _unused(folder, board)
            write_text(file, text)
        return f"boards/{file.name}"

    def files(self) -> dict[str, Path]:
        """Return the file of each game, by its name."""
        return {file.stem: file for file in self.path.glob("*.json") if file.is_file()}

    def add(self, game: Game) -> str:
        """Keep a new game, and return its name."""
        with self._locked():
            file = _unused(self.path, game.raw.setup.board)
            game.save(file)
        return file.stem

    def delete(self, name: str) -> None:
        """Delete a game. A file that is no record is left alone."""
        with self._locked():
            self._load(name)
            self._file(name).unlink()

    def load(self, name: str, version: str | None = None) -> Game:
        with self._locked():
            return self._load(name, version)

    @contextmanager
    def changing(self, name: str, version: str | None) -> Iterator[Game]:
        """Lend a game that stands at this version, and save it unless something is raised."""
        with self._locked():
            game = self._load(name, version)
            yield game
            game.save(self._file(name))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        refusal = f"{self.path} is in use by another process"
        with self._threads_lock, lock_folder(self.path, refusal, _PATIENCE):
            yield

    def _load(self, name: str, version: str | None = None) -> Game:
        game = Game.load(self._file(name))
        if version not in (None, version_of(game)):
            raise StaleError
        return game

    def _file(self, name: str) -> Path:
        if name not in (files := self.files()):
            raise ValueError(f"there is no game {name!r:.80} in {self.path}")
        return files[name]


def _unused(folder: Path, board: Board) -> Path:
    stem = "-".join(re.findall(r"[^\W_]+", board.name.lower()))[:40] or "board"
    files = (folder / f"{stem}-{number}.json" for number in itertools.count(1))
    return next(file for file in files if not file.exists())
