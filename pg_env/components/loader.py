"""Finding a board by variant name or by path, or making one from a dict.

A built-in board is the file `boards/NAME-REVISION.json`. A correction adds a file with the next
revision, which holds the sections that change, and leaves the old one, which old game records still name.
"""

import os
from collections.abc import Mapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, TypeGuard

from pg_env.components.board import BOARD_FORMAT, Board
from pg_env.components.checks import check_board
from pg_env.components.fields import MAX_NAME_LENGTH
from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.rule_sets import EDITION_BOARDS, RULE_SETS, VARIANTS
from pg_env.components.slips import slips
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import check_format, fold, json_text, parse_json, read_json, validate

Variant = str | os.PathLike[str] | Mapping[str, Any]

_HERE = Path(__file__).parent
EXPANSIONS = tuple(sorted({path.stem.split("-")[0] for path in _HERE.glob("boards/*.json")} - {*VARIANTS}))
BUILT_IN = VARIANTS + EXPANSIONS

_NEVER_INHERITED = ("format", "name", "revision", "credit", "stand_in", "rule_changes")
# These describe the built-in map or deck, so a board that brings its own does not inherit them.
_INHERITED_WITH = {"required_areas": "cities", "links": "cities"}


def variant_name(variant: Variant) -> str | None:
    """Return the built-in variant that this names, if any."""
    return name if (name := _key(variant)) in BUILT_IN else None


def _key(name: object) -> str:
    return fold(name).replace(" ", "_").replace("-", "_") if isinstance(name, str) else ""


def is_one_variant(value: object) -> TypeGuard[Variant]:
    """Tell a name, a path or a board's dict from a list of them."""
    return isinstance(value, str | os.PathLike | Mapping)


def origin(variant: Variant) -> str:
    """Return what a message or a table calls a variant: its name, its path, or the name in its dict."""
    if isinstance(variant, Mapping):
        return str(variant.get("name", "board"))[:MAX_NAME_LENGTH]
    return variant_name(variant) or os.fspath(variant)


def load_board(variant: Variant) -> Board:
    """Return the newest revision of a built-in board, or the new board in a file or a dict."""
    if name := variant_name(variant):
        return built_in_board(name)
    if isinstance(variant, Mapping):
        read = partial(_read_dict, variant)
    elif isinstance(variant, str | os.PathLike) and os.path.exists(variant):
        named = {"name": Path(variant).stem[:MAX_NAME_LENGTH]}
        read = partial(_read_with_slips, named | read_json(variant, MAX_BOARD_BYTES))
    else:
        raise ValueError(
            f"unknown variant {str(variant)!r:.200}: choose from {', '.join(BUILT_IN)}, "
            "or give the path of a board file, or a board as a dict"
        )
    with errors_prefixed(f"{origin(variant)}: "):
        board, found = read()
        if found:
            raise ValueError(found[0])
    return board


def _read_dict(data: Mapping[str, Any]) -> tuple[Board, list[str]]:
    return _read_text(json_text(data))


def board_from_text(text: str) -> Board:
    """Return the board that a JSON text describes. It may be a stored one, so its slips are let pass."""
    return _read_text(text)[0]


@lru_cache(maxsize=256)
def _read_text(text: str) -> tuple[Board, list[str]]:
    return _read_with_slips({"name": "board"} | parse_json(text.encode(), MAX_BOARD_BYTES))


def _read_with_slips(data: dict[str, Any]) -> tuple[Board, list[str]]:
    board = parse_board(data)
    return board, slips(board, data)


@cache
def built_in_board(name: str, revision: int | None = None) -> Board:
    revisions = sorted(int(path.stem.split("-")[1]) for path in _HERE.glob(f"boards/{name}-*.json"))
    if revision is None:
        return built_in_board(name, revisions[-1])
    if revision not in revisions:
        raise ValueError(f"this pg_env has no revision {revision} of {name}, only {revisions}; upgrade it")
    data: dict[str, Any] = {}
    for number in revisions[: revisions.index(revision) + 1]:
        data |= read_json(_HERE / f"boards/{name}-{number}.json", MAX_BOARD_BYTES)
    return _build(data)


def parse_board(data: dict[str, Any]) -> Board:
    """Read a user's board. Sections that it leaves out are those of its rule set's built-in board."""
    check_format(data, BOARD_FORMAT)
    rules = _key(data.get("rules"))
    if rules not in (*RULE_SETS, *EXPANSIONS):
        choices = ", ".join([*RULE_SETS, *EXPANSIONS])
        raise ValueError(f"rules: choose from {choices} (got {data.get('rules')!r:.60})")
    base = built_in_board(EDITION_BOARDS.get(rules, rules))
    if rules in EXPANSIONS and isinstance(changes := data.get("rule_changes", {}), dict):
        data = data | {"rule_changes": base.changed_rules() | changes}
    inherited = {
        key: value
        for key, value in base.to_data().items()
        if key not in _NEVER_INHERITED and _INHERITED_WITH.get(key) not in data
    }
    if base.stand_in and not {"cards", "cities", "link_cost_tiles", "wages"} <= data.keys():
        inherited["stand_in"] = True
    return _build(inherited | data | {"rules": base.rules if rules in EXPANSIONS else rules})


def _build(data: dict[str, Any]) -> Board:
    if isinstance(data.get("plants"), str):
        decks = {path.stem: path for path in sorted(_HERE.glob("decks/*.json"))}
        if fold(data["plants"]) not in decks:
            raise ValueError(f"plants: give a list of plants, or one of the decks {', '.join(decks)}")
        data = data | {"plants": read_json(decks[fold(data["plants"])], MAX_BOARD_BYTES)["plants"]}
    board = validate(Board, data)
    check_board(board)
    return board
