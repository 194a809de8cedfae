"""Values that cannot do what they seem to say. Only a stored board may hold them."""

import re
import unicodedata
from collections.abc import Container

from pg_env.components.board import Board


def idle_values(board: Board, players: int) -> dict[str, str]:
    """Find the fields of a table that ask for what the board or its rules lack, each with the cause."""
    table = board.table(players)
    found = {}
    numbers = {plant.number for plant in board.plants} | {card.number for card in board.cards}
    if missing := sorted(set(table.without) - numbers):
        found["without"] = f"there is no card {missing[0]} to leave out"
    if table.areas > len(board.areas):
        found["areas"] = f"asks for {table.areas} areas, and the map has only {len(board.areas)}"
    if unknown := sorted(table.blocked.keys() - {city.spaces[0] for city in board.cities}):
        found["blocked"] = f"no city's first space costs {unknown[0]}"
    if table.blocked and board.rule_set.is_outpost:
        found["blocked"] = "Outpost's rules block no spaces"
    return found


def slips(board: Board, given: Container[str]) -> list[str]:
    """Return a text of the form `field: cause` for each slip in the sections that the user has given."""
    first_table: dict[tuple[str, str], str] = {}
    for players, table in board.players.items():
        idle = idle_values(board, int(players))
        if (table.step2_cities or 0) >= max(table.end_cities, 2):
            idle["step2_cities"] = "is not below end_cities, so the game ends before it starts Step 2"
        for fault in idle.items():
            first_table.setdefault(fault, players)
    found = [f"players.{players}.{field}: {cause}" for (field, cause), players in first_table.items()]
    found += _idle_fuels(board) + _idle_spaces(board) + _mistyped_areas(board)
    return [slip for slip in found if re.split(r"\W", slip)[0] in given]


def _idle_fuels(board: Board) -> list[str]:
    burned = {plant.fuel for plants in (board.plants, *board.area_plants.values()) for plant in plants}
    if "hybrid" in burned:
        burned.update(board.rule_set.hybrid_fuels)
    return [f"fuels.{name}: no plant burns it" for name in board.fuel_names if name not in burned]


def _idle_spaces(board: Board) -> list[str]:
    for i, city in enumerate(board.cities if board.rule_set.staged_deck else ()):
        if "spaces" in city.model_fields_set and city.opening_steps[-1] > 1:
            return [f"cities[{i}].spaces: the game never leaves Step 1, so only the first space opens"]
    return []


def _mistyped_areas(board: Board) -> list[str]:
    spellings: dict[str, str] = {}
    for i, city in enumerate(board.cities):
        letters = re.sub(r"\W", "", unicodedata.normalize("NFKD", city.area)) or city.area
        if (first := spellings.setdefault(letters, city.area)) != city.area:
            return [f"cities[{i}].area: {city.area!r} counts as another area than {first!r}"]
    return []
