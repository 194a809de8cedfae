"""The names of cards, and the ids by which kernels know them."""

from pg_env.components.board import Board
from pg_env.engine import state

CardName = int | str

FLUX_NUMBER = 33  # It ranks just above the plant with this number.

_FIXED_IDS = {
    "step3": state.STEP_3,
    "transformer": state.TRANSFORMER,
    "warehouse": state.WAREHOUSE,
    "theme_park": state.THEME_PARK,
    "supply_contract": state.SUPPLY_CONTRACT,
    "shortage": state.SHORTAGE,
    "surplus": state.SURPLUS,
}


def card_ids(board: Board, players: int, promos: tuple[str, ...]) -> dict[CardName, int]:
    """Number every card that a game may meet. Those that enter the market come first, ascending."""
    numbers = list(board.copies(players))
    ranked: list[CardName] = list(numbers)
    if "flux" in promos:
        ranked.insert(sum(number <= FLUX_NUMBER for number in numbers), "flux")
    others = [*promos] if board.rule_set.staged_deck else [*promos, "step3"]
    ids: dict[CardName, int] = {name: rank for rank, name in enumerate(ranked, 1)}
    return ids | {name: card for name, card in _FIXED_IDS.items() if name in others}
