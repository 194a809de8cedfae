"""Checks that a board's rules work together, and with its cards and its map."""

from pg_env.components.board import Board
from pg_env.components.rule_sets import OUTPOST_RULES
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import fold

_CARD_LISTS = ("market_cards", "top_cards", "step2_cards", "opening_plugs", "never_boxed")
# A rule that is switched on needs the other one, or cannot stand beside it.
_NEEDS = {"undercutting_plant_stays": "discount", "second_purchase": "discount"}
_EXCLUDES = [
    ("staged_deck", "step2_cards"),
    ("staged_deck", "step2_shrinks_market"),
    ("district_costs", "transit_cost"),
]
_FUEL_NEEDED = {"phase_out_plant": "uranium", "uranium_areas": "uranium", "storage_coal_price": "coal"}


def check_rules(board: Board) -> None:
    """Raise a ValueError of the form `rule_changes.field: cause` for rules that cannot work."""
    with errors_prefixed("rule_changes."):
        _check_together(board)
        _check_components(board)
        _check_card_lists(board)


def _check_together(board: Board) -> None:
    rules, changed = board.rule_set, board.changed_rules()
    for name in changed:
        if rules.is_outpost and name not in OUTPOST_RULES:
            raise ValueError(f"{name}: of Outpost's rules only {', '.join(OUTPOST_RULES)} can be changed")
        if changed[name] and name in _NEEDS and not getattr(rules, _NEEDS[name]):
            raise ValueError(f"{name}: does nothing without {_NEEDS[name]}")
    for one, other in _EXCLUDES:
        if getattr(rules, one) and getattr(rules, other):
            raise ValueError(f"{other}: cannot be combined with {one}")
    if rules.current_market > rules.market_size:
        raise ValueError(f"current_market: is more than market_size ({rules.market_size})")
    if len(rules.market_cards) > rules.market_size:
        raise ValueError(f"market_cards: are more than market_size ({rules.market_size})")
    if rules.trust_setup_houses > rules.trust_houses:
        raise ValueError(f"trust_setup_houses: is more than trust_houses ({rules.trust_houses})")
    if rules.hybrid_fuels[0] == rules.hybrid_fuels[1]:
        raise ValueError("hybrid_fuels: must be two different fuels")


def _check_components(board: Board) -> None:
    """A rule of the base edition may go unused, but one that the board asks for must not."""
    rules, changed = board.rule_set, board.changed_rules()
    for name, fuel in _FUEL_NEEDED.items():
        if changed.get(name) and fuel not in board.fuels:
            raise ValueError(f"{name}: {fuel} is not among the board's fuels")
    if changed.get("phase_out_plant") and all(p.number != rules.phase_out_plant for p in board.plants):
        raise ValueError(f"phase_out_plant: there is no plant {rules.phase_out_plant}")
    for area in rules.uranium_areas:
        if area not in board.areas:
            raise ValueError(f"uranium_areas: unknown area {area!r}; the areas are {board.areas}")
    for fuel, name in rules.cheaper_fuel.items():
        if fuel not in board.fuels:
            raise ValueError(f"cheaper_fuel: {fuel} is not among the board's fuels")
        if all(fold(city.name) != fold(name) for city in board.cities):
            raise ValueError(f"cheaper_fuel: unknown city {name!r}")


def _check_card_lists(board: Board) -> None:
    rules, numbers = board.rule_set, {plant.number for plant in board.plants}
    named_by: dict[int, str] = {}
    for name in _CARD_LISTS:
        cards = getattr(rules, name)
        for number in cards:
            if number not in numbers:
                raise ValueError(f"{name}: there is no plant {number}")
            if cards.count(number) > 1:
                raise ValueError(f"{name}: {number} appears twice")
            if name != "never_boxed" and named_by.setdefault(number, name) != name:
                raise ValueError(f"{name}: {number} is also among the {named_by[number]}")
    if rules.opening_plugs and rules.opening_plugs[-1] > board.largest_plug:
        raise ValueError(f"opening_plugs: {rules.opening_plugs[-1]} is above largest_plug")


def check_deck(board: Board, players: int) -> None:
    """Check that set-up finds the cards that it places, draws and boxes for this number of players."""
    table, rules, field = board.table(players), board.rule_set, f"players.{players}"
    for number in set(table.without).intersection(rules.placed_cards):
        raise ValueError(f"{field}.without: the rules give plant {number} a place at set-up")
    if table.boxed and (table.boxed_plugs or table.boxed_sockets):
        raise ValueError(f"{field}.boxed: cannot be combined with boxed_plugs or boxed_sockets")
    loose = [
        number
        for number, copies in board.copies(players).items()
        for _ in range(copies)
        if number not in rules.placed_cards
    ]
    plugs = [number for number in loose if number <= board.largest_plug]
    opening = [number for number in plugs if number in (rules.opening_plugs or plugs)]
    if rules.opening_plugs and len(opening) < rules.random_plugs:
        raise ValueError(f"rule_changes.opening_plugs: set-up draws {rules.random_plugs}, of {len(opening)}")

    def boxable(numbers: list[int]) -> int:
        return sum(number not in rules.never_boxed for number in numbers)

    spare_plugs = boxable(plugs) - min(boxable(opening), rules.random_plugs)
    if len(opening) < rules.random_plugs or spare_plugs < table.boxed_plugs:
        raise ValueError(
            f"{field}.boxed_plugs: set-up draws {rules.random_plugs} and boxes {table.boxed_plugs} of the "
            f"cards numbered up to largest_plug ({board.largest_plug}), and too few are left for that"
        )
    sockets = boxable(loose) - boxable(plugs)
    if sockets < table.boxed_sockets:
        raise ValueError(f"{field}.boxed_sockets: there are only {sockets} such cards")
    if spare_plugs + sockets < table.boxed:
        raise ValueError(f"{field}.boxed: there are only {spare_plugs + sockets} cards to box")
