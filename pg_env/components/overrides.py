"""Changing a few values of a board, and keeping the rest."""

import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pg_env.components.board import Board, Table
from pg_env.components.limits import MAX_BOARD_BYTES
from pg_env.components.loader import parse_board
from pg_env.components.rule_sets import RuleSet
from pg_env.components.slips import idle_values, slips
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import json_text, parse_json

NO_OVERRIDES = "{}"

_SECTIONS = [name for name in Board.model_fields if name not in ("format", "rules", "stand_in")]
_NAMES = [*_SECTIONS, *Table.model_fields, "refill", *RuleSet.model_fields]
_MERGED = ("players", "fuels", "north_fuels", "rule_changes")


def overrides_text(overrides: object) -> str:
    """Return a caller's overrides as JSON text, which is equal for equal overrides."""
    if overrides is None:
        return NO_OVERRIDES
    if not isinstance(overrides, Mapping):
        raise ValueError(f"overrides must be a dict such as {{'money': 80}}, not {overrides!r:.60}")
    with errors_prefixed("overrides: "):
        folded = parse_json(json_text(overrides).encode(), MAX_BOARD_BYTES)
        return json.dumps(folded, sort_keys=True)


def overridden(board: Board, players: int, text: str) -> Board:
    """Return the board as this number of players finds it under the overrides."""
    try:
        data = _changed_data(board, str(players), json.loads(text))
        changed = parse_board(data, players)
        for field, cause in idle_values(changed, players).items():
            if getattr(changed.table(players), field) != getattr(board.table(players), field):
                raise ValueError(f"{field}: {cause}")
    except ValueError as error:
        cause = str(error).removeprefix("rule_changes.").removeprefix(f"players.{players}.")
        raise ValueError(f"overrides: {cause}") from None
    return changed


def check_effect(changed: Board, text: str, counts: Sequence[int]) -> None:
    """Refuse new overrides that cannot take effect with these numbers of players. Stored ones may not."""
    overrides = json.loads(text)
    played = [str(count) for count in counts]
    faults = slips(changed, overrides.keys() & {"cities"})
    for place, table in _by_players(overrides):
        if table and table.keys().isdisjoint(played):
            faults.append(f"{place}.{min(table)}: has no effect with {' or '.join(played)} players")
    rules = overrides.get("rule_changes", {})
    tables = {f"players.{count}": overrides.get("players", {}).get(count) for count in played}
    for place, section in (tables | {"rule_changes": rules}).items():
        for name in (overrides.keys() & (section or ())) - {"refill"}:
            if section[name] != overrides[name]:
                faults.append(f"{name}: is contradicted by {place}.{name}")
    for fuel in overrides.get("refill", {}):
        if "refill" in overrides.get("fuels", {}).get(fuel, ()):
            faults.append(f"refill.{fuel}: is also given as fuels.{fuel}.refill")
    for name in sorted({*overrides, *rules} if "2" not in played else ()):
        if name.startswith("trust_"):
            faults.append(f"{name}: has no effect, since only 2 players play against the Trust")
    if faults:
        raise ValueError(f"overrides: {faults[0]}")


def _by_players(overrides: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the place of each table that has its entries by the number of players, and the table."""
    tables = {"players": overrides.get("players")}
    tables |= {f"refill.{fuel}": row for fuel, row in overrides.get("refill", {}).items()}
    for section in ("fuels", "north_fuels"):
        for name, fuel in overrides.get(section, {}).items():
            tables[f"{section}.{name}.refill"] = fuel.get("refill")
    yield from ((place, table) for place, table in tables.items() if isinstance(table, dict))


def _changed_data(board: Board, players: str, overrides: dict[str, Any]) -> dict[str, Any]:
    data = board.sections() | board.model_dump(mode="json", include=set(_MERGED))
    data["rule_changes"] = board.changed_rules()
    for name, value in overrides.items():
        if name in RuleSet.model_fields:
            data["rule_changes"][name] = value
        elif name in Table.model_fields:
            data["players"][players][name] = value
        elif name in (*_MERGED, "refill") and not isinstance(value, dict):
            raise ValueError(f"{name}: must be a dict of the entries to change")
        elif name == "refill":
            for fuel, row in value.items():
                if fuel not in data["fuels"]:
                    raise ValueError(f"refill: {fuel!r:.60} is not among the board's fuels")
                _merge(data["fuels"][fuel], {"refill": row}, players)
        elif name in _MERGED:
            _merge(data[name], value, players)
        elif name in _SECTIONS:
            data[name] = value
        else:
            near = "".join(f"; did you mean {match!r}?" for match in get_close_matches(name[:60], _NAMES, 1))
            raise ValueError(f"{name!r:.60} is not a value or a rule that can be changed{near}")
    return data


def _merge(section: dict[str, Any], changes: dict[str, Any], players: str) -> None:
    for key, value in changes.items():
        if key == "refill" and isinstance(value, list):
            value = {players: value}
        if isinstance(value, dict) and isinstance(section.get(key), dict):
            _merge(section[key], value, players)
        else:
            section[key] = value
