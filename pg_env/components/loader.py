"""Finding a board by variant name or by path.

A built-in board is the file `boards/NAME-REVISION.json`. A correction adds a file with the next
revision and leaves the old one, which old game records still name.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

from pg_env.components.board import BOARD_FORMAT, MAX_NAME_LENGTH, Board
from pg_env.components.checks import check_board
from pg_env.components.files import check_format, fold, read_json, validate
from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.rule_sets import VARIANTS

Variant = str | os.PathLike[str]

_HERE = Path(__file__).parent
_NEVER_INHERITED = ("format", "name", "revision", "credit", "stand_in")
# These describe the built-in map or deck, so a board that brings its own does not inherit them.
_INHERITED_WITH = {"required_areas": "cities", "links": "cities"}


def variant_name(variant: Variant) -> str | None:
    """The built-in variant that this names, if any."""
    name = fold(variant).replace(" ", "_").replace("-", "_") if isinstance(variant, str) else None
    return name if name in VARIANTS else None


def load_board(variant: Variant) -> Board:
    """The newest revision of a built-in board, or the board in a file."""
    if name := variant_name(variant):
        return built_in_board(name)
    if not isinstance(variant, str | os.PathLike) or not os.path.exists(variant):
        raise ValueError(
            f"unknown variant {str(variant)!r}: choose from {', '.join(VARIANTS)}, "
            "or give the path of a board file"
        )
    data = read_json(variant, MAX_BOARD_BYTES)
    try:
        return parse_board({"name": Path(variant).stem[:MAX_NAME_LENGTH]} | data)
    except ValueError as error:
        raise ValueError(f"{variant}: {error}") from None


@cache
def built_in_board(name: str, revision: int | None = None) -> Board:
    revisions = sorted(int(path.stem.split("-")[1]) for path in _HERE.glob(f"boards/{name}-*.json"))
    if revision is None:
        return built_in_board(name, revisions[-1])
    if revision not in revisions:
        raise ValueError(f"this pg_env has no revision {revision} of {name}, only {revisions}; upgrade it")
    return _build(read_json(_HERE / f"boards/{name}-{revision}.json", MAX_BOARD_BYTES))


def parse_board(data: dict[str, Any]) -> Board:
    """A user's board. Sections that it leaves out are those of its rule set's built-in board."""
    check_format(data, BOARD_FORMAT)
    rules = variant_name(data.get("rules", ""))
    if rules is None:
        raise ValueError(f"rules: choose from {', '.join(VARIANTS)} (got {data.get('rules')!r:.60})")
    base = built_in_board(rules)
    inherited = {
        key: value
        for key, value in base.to_data().items()
        if key not in _NEVER_INHERITED and _INHERITED_WITH.get(key) not in data
    }
    if base.stand_in and not {"cards", "cities", "link_cost_tiles", "wages"} <= data.keys():
        inherited["stand_in"] = True
    return _build(inherited | data | {"rules": rules})


def _build(data: dict[str, Any]) -> Board:
    if isinstance(data.get("plants"), str):
        decks = {path.stem: path for path in sorted(_HERE.glob("decks/*.json"))}
        if fold(data["plants"]) not in decks:
            raise ValueError(f"plants: give a list of plants, or one of the decks {', '.join(decks)}")
        data = data | {"plants": read_json(decks[fold(data["plants"])], MAX_BOARD_BYTES)["plants"]}
    board = validate(Board, data)
    check_board(board)
    return board
