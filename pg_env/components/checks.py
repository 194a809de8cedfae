"""Checks across a board's fields: everything that the kernels take for granted."""

from collections import Counter
from difflib import get_close_matches

from pg_env.components import limits
from pg_env.components.board import Board
from pg_env.components.rule_checks import check_deck, check_rules
from pg_env.components.zones import parts, zones
from pg_env.support.files import fold


def check_board(board: Board) -> None:
    """Raise a ValueError of the form `field: cause` unless some number of players can use the board."""
    check_rules(board)
    _check_cities(board)
    _check_links(board)
    _check_areas(board)
    if board.rule_set.is_outpost:
        _check_cards(board)
    else:
        _check_plants(board)
    faults = []
    for players in board.players:
        try:
            check_table(board, int(players))
        except ValueError as fault:
            faults.append(fault)
    if len(faults) == len(board.players):
        raise faults[-1]


def check_table(board: Board, players: int) -> None:
    """Check what depends on the number of players."""
    table, field = board.table(players), f"players.{players}"
    if (table.step2_cities is None) != board.rule_set.staged_deck:
        need = "these rules have no Step 2" if board.rule_set.staged_deck else "is required"
        raise ValueError(f"{field}.step2_cities: {need}")
    if (table.workers_per_wage is None) == board.rule_set.is_outpost:
        raise ValueError(f"{field}.workers_per_wage: Outpost's rules need it, and no others take it")
    if table.end_cities > board.rule_set.houses:
        raise ValueError(f"{field}.end_cities: a player has only {board.rule_set.houses} houses")
    for name, fuel in board.fuels.items():
        if str(players) not in fuel.refill:
            raise ValueError(f"fuels.{name}.refill: has no row for {players} players")
    check_deck(board, players)
    if table.blocked and table.areas < len(board.areas):
        raise ValueError(f"{field}.blocked: spaces can be blocked only when every area is in play")
    costs = Counter(city.spaces[0] for city in board.cities)
    for cost, count in table.blocked.items():
        if count > costs[cost]:
            raise ValueError(f"{field}.blocked: blocks {count} spaces of cost {cost}, of {costs[cost]}")
    if len(set(board.required_areas)) > table.areas:
        raise ValueError(f"{field}.areas: is less than the number of required_areas")
    if not zones(board, players):
        raise ValueError(
            f"cities: too few cities to end the game: {players} players play on {table.areas} connected "
            f"area(s), which must leave room for {table.end_cities} houses (see {field})"
        )


def _check_cities(board: Board) -> None:
    rules, seen = board.rule_set, set()
    for i, city in enumerate(board.cities):
        if fold(city.name) in seen:
            raise ValueError(f"cities[{i}].name: {city.name!r} appears twice")
        seen.add(fold(city.name))
        if rules.is_outpost and fold(city.name) == "outpost":
            raise ValueError(f"cities[{i}].name: moves use the word 'outpost' for the Outpost card")
        if (city.district_cost is None) == rules.district_costs:
            raise ValueError(f"cities[{i}].district_cost: district_costs needs it, and nothing else does")
        if (city.site is None) == rules.is_outpost:
            raise ValueError(f"cities[{i}].site: Outpost's rules need it, and no others take it")
        if city.opens is not None and (
            len(city.opens) != len(city.spaces) or city.opens != sorted(city.opens)
        ):
            raise ValueError(f"cities[{i}].opens: must give a Step for each space, from the earliest on")
        if city.opens and rules.staged_deck and city.opens[-1] > 1:
            raise ValueError(f"cities[{i}].opens: with staged_deck the game never leaves Step 1")
        if (city.at is None) != (board.cities[0].at is None):
            raise ValueError(f"cities[{i}].at: give a position for every city, or for none")


def _check_links(board: Board) -> None:
    rules = board.rule_set
    priced = not (rules.is_outpost or rules.district_costs or rules.transit_cost)
    names, seen = {fold(city.name): city.name for city in board.cities}, set()
    for i, (a, b, cost) in enumerate(board.links):
        for name in (a, b):
            if fold(name) not in names:
                near = "".join(
                    f"; did you mean {names[n]!r}?" for n in get_close_matches(fold(name), names, 1)
                )
                raise ValueError(f"links[{i}]: unknown city {name!r}{near}")
        ends = frozenset((fold(a), fold(b)))
        if len(ends) == 1:
            raise ValueError(f"links[{i}]: joins {a!r} to itself")
        if ends in seen:
            raise ValueError(f"links[{i}]: {a!r} and {b!r} are already linked")
        seen.add(ends)
        if (cost is None) == priced:
            raise ValueError(f"links[{i}]: the {board.rules} rules take {'a' if priced else 'no'} link cost")


def _check_areas(board: Board) -> None:
    if len(board.areas) > limits.MAX_AREAS:
        raise ValueError(f"cities: {len(board.areas)} areas are more than the limit of {limits.MAX_AREAS}")
    for area in board.required_areas:
        if area not in board.areas:
            raise ValueError(f"required_areas: unknown area {area!r}; the areas are {board.areas}")
    islands = sorted(parts(range(len(board.cities)), board.linked_cities()), key=len, reverse=True)
    if len(islands) > 1:
        city = board.cities[min(islands[1])]
        is_whole_area = all(board.cities[other].area != city.area for other in islands[0])
        where = f"area {city.area!r} is cut off from the other areas"
        raise ValueError(
            f"links: {where if is_whole_area else f'{city.name!r} is cut off from the rest of the map'}; "
            "a map of separate islands cannot be played, so links must join every city"
        )


def _check_numbers(field: str, numbers: list[int]) -> None:
    for i, number in enumerate(numbers):
        if number in numbers[:i]:
            raise ValueError(f"{field}[{i}].number: {number} appears twice")


def _check_plants(board: Board) -> None:
    for field in ("cards", "wages", "link_cost_tiles"):
        if getattr(board, field):
            raise ValueError(f"{field}: only Outpost's rules take it")
    _check_numbers("plants", [plant.number for plant in board.plants])
    if not board.fuels:
        raise ValueError("fuels: at least one fuel is required")
    for i, plant in enumerate(board.plants):
        if (plant.burns == 0) != (plant.fuel == "none"):
            raise ValueError(f"plants[{i}].burns: must be 0 exactly when the fuel is 'none'")
        if all(plant.number in table.without for table in board.players.values()):
            continue
        for name in board.rule_set.hybrid_fuels if plant.fuel == "hybrid" else [plant.fuel]:
            if name != "none" and name not in board.fuels:
                raise ValueError(f"plants[{i}].fuel: {name} is not among the board's fuels")
    for name, fuel in board.fuels.items():
        if fuel.start > min(fuel.tokens, len(fuel.prices)):
            raise ValueError(f"fuels.{name}.start: is more than the tokens, or than the market's slots")
        if fuel.prices != sorted(fuel.prices):
            raise ValueError(f"fuels.{name}.prices: must run from cheapest to dearest")


def _check_cards(board: Board) -> None:
    for field in ("plants", "fuels"):
        if getattr(board, field):
            raise ValueError(f"{field}: Outpost's rules take cards and wages instead")
    _check_numbers("cards", [card.number for card in board.cards])
    if (total := sum(card.copies for card in board.cards)) > limits.MAX_CARDS:
        raise ValueError(f"cards: {total} cards are more than the limit of {limits.MAX_CARDS}")
    for i, card in enumerate(board.cards):
        if (card.name is None) == (card.kind == "technology"):
            raise ValueError(f"cards[{i}].name: a technology needs one, and no other card takes one")
        if card.name and any(other.name == card.name for other in board.cards[:i]):
            raise ValueError(f"cards[{i}].name: {card.name} appears twice")
        if card.name not in (None, "outpost") and card.copies > 1:
            raise ValueError(f"cards[{i}].copies: there is only one {card.name}")
        moon_base = card.name == "moon_base"
        if (card.powers > 0) != (card.kind == "plant" or moon_base) or (card.workers and not card.powers):
            raise ValueError(f"cards[{i}].powers: plants and the Moon Base, and only they, power cities")
        if (card.beds > 0) != (card.kind == "shelter" or moon_base):
            raise ValueError(f"cards[{i}].beds: shelters and the Moon Base, and only they, have beds")
    if not board.wages or board.wages != sorted(board.wages):
        raise ValueError("wages: must run from cheapest to dearest")
    if len(board.link_cost_tiles) < len(board.links):
        raise ValueError(f"link_cost_tiles: {len(board.links)} links need as many tiles")
