"""Checks across a board's fields: everything that the kernels take for granted."""

from collections import Counter
from contextlib import suppress
from difflib import get_close_matches

from pg_env.components import limits
from pg_env.components.board import Board, Plant, TokensByStep
from pg_env.components.rule_checks import check_deck, check_rules
from pg_env.components.rule_conflicts import check_conflicts, check_two_players
from pg_env.components.zones import islands, zones
from pg_env.support.folding import fold


def check_board(board: Board, players: int | None = None) -> None:
    """Raise a ValueError of the form `field: cause` unless so many players, or some, can use the board."""
    check_conflicts(board)
    check_rules(board)
    _check_cities(board)
    _check_links(board)
    _check_areas(board)
    if board.rule_set.is_outpost:
        _check_cards(board)
    else:
        _check_plants(board)
        _check_area_plants(board)
        _check_fuels(board)
    *others, last = [players] if players else map(int, board.players)
    for count in others:
        with suppress(ValueError):
            check_table(board, count)
            return
    check_table(board, last)


def check_table(board: Board, players: int) -> None:
    """Check what depends on the number of players."""
    table = board.table(players)
    field = f"players.{players}"
    if players == 2:
        check_two_players(board)
    _check_step2_cities(board, players)
    if (table.workers_per_wage is None) == board.rule_set.is_outpost:
        raise ValueError(f"{field}.workers_per_wage: Outpost's rules need it, and no others take it")
    if table.end_cities > board.rule_set.houses:
        raise ValueError(f"{field}.end_cities: a player has only {board.rule_set.houses} houses")
    for place, rows in _tokens_by_players(board).items():
        if str(players) not in rows:
            raise ValueError(f"{place}: has no row for {players} players")
    check_deck(board, players)
    if table.blocked and board.rule_set.first_cities:
        raise ValueError(f"{field}.blocked: cannot be combined with first_cities")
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
            f"area(s), which must leave room for {table.end_cities} houses, and for everybody's first "
            f"(see {field})"
        )


def _tokens_by_players(board: Board) -> dict[str, TokensByStep]:
    """Return each table that has a row of tokens for each number of players, by its place in the file."""
    tables = {f"fuels.{name}.refill": fuel.refill for name, fuel in board.fuels.items()}
    for name, north in board.north_fuels.items():
        tables[f"north_fuels.{name}.refill"] = north.refill
    if board.uranium_market:
        tables["uranium_market.removed"] = board.uranium_market.removed
    return tables


def _check_step2_cities(board: Board, players: int) -> None:
    rules = board.rule_set
    field = f"players.{players}.step2_cities"
    is_given = board.table(players).step2_cities is not None
    if rules.staged_deck and is_given:
        raise ValueError(f"{field}: these rules have no Step 2")
    if rules.step3_card_starts_step2 and is_given:
        raise ValueError(f"{field}: cannot be combined with step3_card_starts_step2")
    if not (is_given or rules.staged_deck or rules.step3_card_starts_step2):
        raise ValueError(f"{field}: is required")


def _check_cities(board: Board) -> None:
    rules = board.rule_set
    seen = set()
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
    seen = set()
    for i, (a, b, cost) in enumerate(board.links):
        ends = frozenset(board.linked_cities()[i])
        if None in ends:
            raise ValueError(f"links[{i}]: {_unknown_city(board, a if board.city_index(a) is None else b)}")
        if len(ends) == 1:
            raise ValueError(f"links[{i}]: joins {a!r} to itself")
        if ends in seen:
            raise ValueError(f"links[{i}]: {a!r} and {b!r} are already linked")
        seen.add(ends)
        if (cost is None) == priced:
            raise ValueError(f"links[{i}]: the {board.rules} rules take {'a' if priced else 'no'} link cost")


def _unknown_city(board: Board, name: str) -> str:
    names = {fold(city.name): city.name for city in board.cities}
    near = "".join(f"; did you mean {names[match]!r}?" for match in get_close_matches(fold(name), names, 1))
    return f"unknown city {name!r}{near}"


def _check_areas(board: Board) -> None:
    if len(board.areas) > limits.MAX_AREAS:
        raise ValueError(f"cities: {len(board.areas)} areas are more than the limit of {limits.MAX_AREAS}")
    for area in board.required_areas:
        if area not in board.areas:
            raise ValueError(f"required_areas: unknown area {area!r}; the areas are {board.areas}")
    _check_islands(board)


def _check_islands(board: Board) -> None:
    rules = board.rule_set
    mainland, *others = islands(board)
    if rules.crossing_cost and not 0 < len(others) < limits.MAX_ISLANDS:
        raise ValueError(
            f"rule_changes.crossing_cost: needs a map of 2 to {limits.MAX_ISLANDS} islands, "
            f"and the links make {len(others) + 1}"
        )
    if others and not (rules.crossing_cost or rules.link_cost_limit):
        city = board.cities[min(others[0])]
        where = f"{city.name!r} is cut off from the rest of the map"
        if all(board.cities[other].area != city.area for other in mainland):
            where = f"area {city.area!r} is cut off from the other areas"
        raise ValueError(
            f"links: {where}; links must join every city, unless crossing_cost or link_cost_limit is set"
        )


def _check_numbers(field: str, numbers: list[int]) -> None:
    for i, number in enumerate(numbers):
        if numbers.index(number) < i:
            raise ValueError(f"{field}[{i}].number: {number} appears twice")


def _check_plants(board: Board) -> None:
    for field in ("cards", "wages", "link_cost_tiles"):
        if getattr(board, field):
            raise ValueError(f"{field}: only Outpost's rules take it")
    _check_numbers("plants", [plant.number for plant in board.plants])
    if not board.fuels:
        raise ValueError("fuels: at least one fuel is required")
    for i, plant in enumerate(board.plants):
        is_in_play = any(plant.number not in table.without for table in board.players.values())
        _check_plant(board, f"plants[{i}]", plant, is_in_play)


def _check_plant(board: Board, field: str, plant: Plant, is_in_play: bool) -> None:
    if (plant.burns == 0) != (plant.fuel == "none"):
        raise ValueError(f"{field}.burns: must be 0 exactly when the fuel is 'none'")
    if plant.stores and not 0 < plant.burns <= plant.stores:
        raise ValueError(
            f"{field}.stores: only a plant that burns fuel stores any, and at least what it burns"
        )
    if not is_in_play or plant.fuel == "none" or (plant.fuel == "uranium" and board.uranium_market):
        return
    for name in board.rule_set.hybrid_fuels if plant.fuel == "hybrid" else [plant.fuel]:
        if name not in board.fuels:
            raise ValueError(f"{field}.fuel: {name} is not among the board's fuels")


def _check_area_plants(board: Board) -> None:
    numbers = {plant.number for plant in board.plants}
    rules = board.rule_set
    named = {rules.phase_out_plant, *rules.step2_cards, *rules.boxed_when_barred}
    replaced_by: dict[int, str] = {}
    for area, plants in board.area_plants.items():
        if area not in board.areas:
            raise ValueError(f"area_plants: unknown area {area!r}; the areas are {board.areas}")
        for i, plant in enumerate(plants):
            field = f"area_plants.{area}[{i}]"
            if plant.number not in numbers:
                raise ValueError(f"{field}.number: there is no plant {plant.number} to replace")
            if plant.number in replaced_by:
                raise ValueError(f"{field}.number: {replaced_by[plant.number]} already replaces that plant")
            if plant.number in named:
                raise ValueError(
                    f"{field}.number: a rule names plant {plant.number}, so it cannot be replaced"
                )
            replaced_by[plant.number] = area
            _check_plant(board, field, plant, is_in_play=True)
    if len(numbers) + len(replaced_by) > limits.MAX_CARD_NUMBERS:
        raise ValueError(
            f"area_plants: with the plants, they are more than the limit of {limits.MAX_CARD_NUMBERS}"
        )


def _check_fuels(board: Board) -> None:
    for name, fuel in board.fuels.items():
        if fuel.start > min(fuel.tokens, len(fuel.prices)):
            raise ValueError(f"fuels.{name}.start: is more than the tokens, or than the market's slots")
        _check_ascending(f"fuels.{name}.prices", fuel.prices)
    for name, north in board.north_fuels.items():
        if name not in board.fuels:
            raise ValueError(f"north_fuels: {name} is not among the board's fuels")
        if north.start > min(board.fuels[name].tokens - board.fuels[name].start, len(north.prices)):
            raise ValueError(f"north_fuels.{name}.start: is more than the tokens left, or than the slots")
        _check_ascending(f"north_fuels.{name}.prices", north.prices)
    if market := board.uranium_market:
        if "uranium" in board.fuels:
            raise ValueError("uranium_market: makes mines of the uranium plants, so uranium cannot be a fuel")
        if not 0 < len(board.mines) <= limits.MAX_MINES:
            raise ValueError(f"uranium_market: needs 1 to {limits.MAX_MINES} uranium plants to be its mines")
        if market.start > len(market.prices):
            raise ValueError("uranium_market.start: is more than the market's slots")
        _check_ascending("uranium_market.prices", market.prices)


def _check_ascending(field: str, prices: list[int]) -> None:
    if prices != sorted(prices):
        raise ValueError(f"{field}: must run from cheapest to dearest")


def _check_cards(board: Board) -> None:
    for field in ("plants", "fuels", "area_plants", "north_fuels", "uranium_market"):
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
