"""Finding a board by its name or its path, or making one from a dict."""

import json
import os
from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from pg_env.components.board import BOARD_FORMAT, Board
from pg_env.components.built_in import build_board, built_in_board
from pg_env.components.fields import MAX_NAME_LENGTH
from pg_env.components.generator import generate_board
from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.names import BUILT_IN, EXPANSIONS, Variant, generated_seeds, name_key, variant_name
from pg_env.components.rule_sets import EDITION_BOARDS, RULE_SETS
from pg_env.components.slips import slips
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import check_format, json_text, parse_json, read_json

_NEVER_INHERITED = ("format", "name", "revision", "credit", "stand_in", "rule_changes")
# These describe the built-in map or deck, so a board that brings its own does not inherit them.
_INHERITED_WITH = {"required_areas": "cities", "links": "cities", "area_plants": "cities"}
_written: WeakValueDictionary[str, Board] = WeakValueDictionary()


def origin(variant: Variant) -> str:
    """Return what a message or a table calls a variant: its name, its path, or the name in its dict."""
    if isinstance(variant, Mapping):
        return str(variant.get("name", "board"))[:MAX_NAME_LENGTH]
    return variant_name(variant) or os.fspath(variant)


def load_board(variant: Variant) -> Board:
    """Return the newest revision of a built-in board, a generated one, or that in a file or a dict."""
    if name := variant_name(variant):
        return built_in_board(name)
    if seeds := generated_seeds(variant):
        if seeds.stop - seeds.start > 1:
            raise ValueError(
                f"{variant} names several boards, and one is needed here, such as generated:{seeds[0]}"
            )
        return _generated_board(seeds[0])
    if isinstance(variant, Mapping):
        read = partial(_read_dict, variant)
    elif isinstance(variant, str | os.PathLike) and os.path.exists(variant):
        named = {"name": Path(variant).stem[:MAX_NAME_LENGTH]}
        read = partial(_read_with_slips, named | read_json(variant, MAX_BOARD_BYTES))
    else:
        raise ValueError(
            f"unknown variant {str(variant)!r:.200}: choose from {', '.join(BUILT_IN)}, "
            "or give generated:SEED, the path of a board file, or a board as a dict"
        )
    with errors_prefixed(f"{origin(variant)}: "):
        board, found = read()
        if found:
            raise ValueError(found[0])
    return board


@lru_cache(maxsize=256)
def _generated_board(seed: int) -> Board:
    return parse_board(generate_board(seed))


def _read_dict(data: Mapping[str, Any]) -> tuple[Board, list[str]]:
    return _read_text(json_text(data))


def board_from_text(text: str) -> Board:
    """Return the board that a JSON text describes. It may be a stored one, so its slips are let pass."""
    return _written.get(text) or _read_text(text)[0]


def board_text(board: Board) -> str:
    """Return the JSON text by which a user's board is stored. Reading it back at once costs nothing."""
    text = json.dumps(board.to_data())
    _written[text] = board
    return text


@lru_cache(maxsize=256)
def _read_text(text: str) -> tuple[Board, list[str]]:
    return _read_with_slips({"name": "board"} | parse_json(text.encode(), MAX_BOARD_BYTES))


def _read_with_slips(data: dict[str, Any]) -> tuple[Board, list[str]]:
    board = parse_board(data)
    return board, slips(board, data)


def parse_board(data: dict[str, Any], players: int | None = None) -> Board:
    """Read a user's board, for so many players or for any.

    Sections that it leaves out are those of its rule set's built-in board.
    """
    check_format(data, BOARD_FORMAT)
    rules = name_key(data.get("rules"))
    if rules not in (*RULE_SETS, *EXPANSIONS):
        choices = ", ".join([*RULE_SETS, *EXPANSIONS])
        raise ValueError(f"rules: choose from {choices} (got {data.get('rules')!r:.60})")
    base = built_in_board(EDITION_BOARDS.get(rules, rules))
    if rules in EXPANSIONS and isinstance(changes := data.get("rule_changes", {}), dict):
        data = data | {"rule_changes": base.changed_rules() | changes}
    inherited = {
        name: section
        for name, section in base.sections().items()
        if name not in _NEVER_INHERITED and _INHERITED_WITH.get(name) not in data
    }
    if base.stand_in and not {"cards", "cities", "link_cost_tiles", "wages"} <= data.keys():
        inherited["stand_in"] = True
    return build_board(inherited | data | {"rules": base.rules if rules in EXPANSIONS else rules}, players)
