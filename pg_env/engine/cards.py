"""The names of cards, and the ids by which kernels know them."""

from typing import NamedTuple

from pg_env.components.board import Board, Plant
from pg_env.engine import state

CardName = int | str

FLUX_NUMBER = 33  # It ranks just above the plant with this number.
FLUX_BURNS = 3
FLUX_POWERS = 6

_FIXED_IDS = {
    "step3": state.STEP_3,
    "transformer": state.TRANSFORMER,
    "warehouse": state.WAREHOUSE,
    "theme_park": state.THEME_PARK,
    "supply_contract": state.SUPPLY_CONTRACT,
    "shortage": state.SHORTAGE,
    "surplus": state.SURPLUS,
}


class AreaCard(NamedTuple):
    """A plant that takes the place of the usual one with its number while its area is in play."""

    card: int
    area: int
    plant: Plant


def card_ids(board: Board, players: int, promos: tuple[str, ...]) -> dict[CardName, int]:
    """Number every usual card that a game may meet. Those that enter the market come first, ascending.

    The id after that of a plant which an area replaces is left for the area's own plant.
    """
    numbers = list(board.copies(players))
    ranked: list[CardName] = list(numbers)
    if "flux" in promos:
        ranked.insert(sum(number <= FLUX_NUMBER for number in numbers), "flux")
    replaced = {plant.number for plants in board.area_plants.values() for plant in plants}
    ids: dict[CardName, int] = {}
    card = 1
    for name in ranked:
        ids[name] = card
        card += 2 if name in replaced else 1
    others = [*promos] if board.rule_set.staged_deck else [*promos, "step3"]
    return ids | {name: card for name, card in _FIXED_IDS.items() if name in others}


def area_cards(board: Board, ids: dict[CardName, int]) -> list[AreaCard]:
    return [
        AreaCard(ids[plant.number] + 1, board.areas.index(area), plant)
        for area, plants in board.area_plants.items()
        for plant in plants
        if plant.number in ids
    ]


def plants_by_id(board: Board, ids: dict[CardName, int]) -> dict[int, Plant]:
    """Return the plant that is printed on each card, the areas' own included."""
    usual = {ids[plant.number]: plant for plant in board.plants if plant.number in ids}
    return usual | {own.card: own.plant for own in area_cards(board, ids)}
