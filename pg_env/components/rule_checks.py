"""Checks that a board's rules work with its cards and its map."""

from collections.abc import Sequence

from pg_env.components.board import Board
from pg_env.support.checks import errors_prefixed

_PLACING_LISTS = ("market_cards", "top_cards", "step2_cards", "opening_plugs")
_CARD_LISTS = (*_PLACING_LISTS, "never_boxed", "boxed_when_barred")
_FUEL_NEEDED = {
    "phase_out_plant": "uranium",
    "uranium_areas": "uranium",
    "storage_coal_price": "coal",
    "oil_glut": "oil",
}


def check_rules(board: Board) -> None:
    """Raise a ValueError of the form `rule_changes.field: cause` for rules that cannot work."""
    with errors_prefixed("rule_changes."):
        _check_values(board)
        _check_components(board)
        _check_card_lists(board)


def _check_values(board: Board) -> None:
    rules = board.rule_set
    if rules.current_market > rules.market_size:
        raise ValueError(f"current_market: is more than market_size ({rules.market_size})")
    if len(rules.market_cards) > rules.market_size:
        raise ValueError(f"market_cards: are more than market_size ({rules.market_size})")
    if rules.trust_setup_houses > rules.trust_houses:
        raise ValueError(f"trust_setup_houses: is more than trust_houses ({rules.trust_houses})")
    if rules.hybrid_fuels[0] == rules.hybrid_fuels[1]:
        raise ValueError("hybrid_fuels: must be two different fuels")
    if rules.price_limits and list(rules.price_limits) != sorted(rules.price_limits):
        raise ValueError("price_limits: must not fall from one Step to the next")
    if rules.planned_market and rules.planned_market.with_step3_to < rules.planned_market.in_order_to:
        raise ValueError("planned_market.with_step3_to: is less than in_order_to")
    if rules.jump and len(rules.first_cities) < 2:
        raise ValueError("jump: needs at least two first_cities")


def _check_components(board: Board) -> None:
    """A rule of the base edition may go unused, but one that the board asks for must not."""
    rules = board.rule_set
    changed = board.changed_rules()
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
        _check_city_names(board, "cheaper_fuel", [name])
    for fuel in rules.step1_barred_fuels:
        if fuel not in board.fuels:
            raise ValueError(f"step1_barred_fuels: {fuel} is not among the board's fuels")
    for plant in board.plants:
        if plant.number in rules.boxed_when_barred and plant.fuel not in rules.step1_barred_fuels:
            raise ValueError(f"boxed_when_barred: plant {plant.number} burns none of the step1_barred_fuels")
    _check_city_names(board, "foreign_cities", rules.foreign_cities)
    _check_city_names(board, "first_cities", rules.first_cities)


def _check_city_names(board: Board, field: str, names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        city = board.city_index(name)
        if city is None:
            raise ValueError(f"{field}: unknown city {name!r}")
        if city in seen:
            raise ValueError(f"{field}: {name!r} appears twice")
        seen.add(city)


def _check_card_lists(board: Board) -> None:
    rules = board.rule_set
    numbers = {plant.number for plant in board.plants}
    named_by: dict[int, str] = {}
    for name in _CARD_LISTS:
        cards = getattr(rules, name)
        for number in cards:
            if number not in numbers:
                raise ValueError(f"{name}: there is no plant {number}")
            if cards.count(number) > 1:
                raise ValueError(f"{name}: {number} appears twice")
            if name in _PLACING_LISTS and named_by.setdefault(number, name) != name:
                raise ValueError(f"{name}: {number} is also among the {named_by[number]}")
    if rules.opening_plugs and rules.opening_plugs[-1] > board.largest_plug:
        raise ValueError(f"opening_plugs: {rules.opening_plugs[-1]} is above largest_plug")


def check_deck(board: Board, players: int) -> None:
    """Check that set-up finds the cards that it places, draws and boxes for this number of players."""
    table = board.table(players)
    rules = board.rule_set
    field = f"players.{players}"
    for number in set(table.without).intersection(rules.placed_cards):
        raise ValueError(f"{field}.without: the rules give plant {number} a place at set-up")
    if table.boxed and (table.boxed_plugs or table.boxed_sockets):
        raise ValueError(f"{field}.boxed: cannot be combined with boxed_plugs or boxed_sockets")
    if rules.planned_market:
        _check_planned_deck(board, players, rules.planned_market.in_order_to)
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
    left = len(loose) - rules.random_plugs - table.boxed - table.boxed_plugs - table.boxed_sockets
    if rules.cards_under_step3 > left:
        raise ValueError(f"rule_changes.cards_under_step3: set-up leaves only {left} cards to shuffle")


def _check_planned_deck(board: Board, players: int, in_order_to: int) -> None:
    table = board.table(players)
    if table.boxed or table.boxed_plugs or table.boxed_sockets:
        raise ValueError(f"players.{players}: planned_market boxes no card at random; name them in `without`")
    if sum(number <= in_order_to for number in board.copies(players)) < players:
        raise ValueError("rule_changes.planned_market.in_order_to: must leave a plant for each player")
