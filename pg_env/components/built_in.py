"""The boards and decks that the package ships.

A built-in board is the file `boards/NAME-REVISION.json`. A correction adds a file with the next
revision, which holds the sections that change, and leaves the old one, which old game records still name.
"""

from functools import cache
from pathlib import Path
from typing import Any

from pg_env.components.board import Board
from pg_env.components.checks import check_board
from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.names import BOARDS_FOLDER
from pg_env.support.files import read_json, validate
from pg_env.support.folding import fold

_DECKS_FOLDER = Path(__file__).with_name("decks")


@cache
def built_in_board(name: str, revision: int | None = None) -> Board:
    """Return this revision of a built-in board, or its newest."""
    revisions = sorted(int(path.stem.split("-")[1]) for path in BOARDS_FOLDER.glob(f"{name}-*.json"))
    if revision is None:
        return built_in_board(name, revisions[-1])
    if revision not in revisions:
        raise ValueError(f"this pg_env has no revision {revision} of {name}, only {revisions}; upgrade it")
    data: dict[str, Any] = {}
    for number in revisions[: revisions.index(revision) + 1]:
        data |= read_json(BOARDS_FOLDER / f"{name}-{number}.json", MAX_BOARD_BYTES)
    return build_board(data)


def build_board(data: dict[str, Any], players: int | None = None) -> Board:
    """Make and check a board from data that has every section. Its plants may be the name of a deck."""
    if isinstance(data.get("plants"), str):
        data = data | {"plants": _deck(fold(data["plants"]))}
    board = validate(Board, data)
    check_board(board, players)
    return board


@cache
def _deck(name: str) -> list[dict[str, Any]]:
    decks = {path.stem: path for path in sorted(_DECKS_FOLDER.glob("*.json"))}
    if name not in decks:
        raise ValueError(f"plants: give a list of plants, or one of the decks {', '.join(decks)}")
    return read_json(decks[name], MAX_BOARD_BYTES)["plants"]
