"""The heuristic's choices about plants and fuel."""

from pg_env.agents.bots.heuristic.planning import (
    affordable,
    blend,
    choose_house,
    game_progress,
    worth_of_card,
    worth_of_output,
)
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.engine.classic import plants
from pg_env.engine.classic.bills import (
    ALL_PLANTS,
    best_run,
    best_sale,
    cheaper_market,
    fuel_bill,
    replaced_plant,
    token_price,
    weakest_slot,
)
from pg_env.engine.classic.fuel import burns_fuel
from pg_env.engine.classic.market import is_barred
from pg_env.engine.classic.mines import uranium_price
from pg_env.engine.classic.plants import burned_by_slots
from pg_env.engine.classic.prices import buy_move
from pg_env.engine.classic.state import ECOLOGICAL, HYBRID, MAX_PLANTS, SOUTH, Rules, State
from pg_env.engine.costs import move_cost
from pg_env.engine.moves import argument_of, count_of, pack
from pg_env.engine.network import most_cities
from pg_env.engine.state import (
    ATTACH,
    BUILD,
    BUY,
    FAR,
    NO_CARD,
    PASS,
    RUN,
    SCRAP,
    SELL_URANIUM,
    STEP_3,
    THEME_PARK,
    TRANSFORMER,
)
from pg_env.support.jit import inlined, kernel

SOLD_OUT = 12  # It reckons this price for a token that is not on the market.
MINE_ROUNDS = 4  # At the start of a game, it pays for a mine what so many sales earn.


@kernel
def _fuels_to_try(r: Rules, card: int) -> tuple[int, int]:
    """Return a range that holds every fuel that the plant burns."""
    kind = r.fuel_of[card]
    if kind < HYBRID:
        return kind, kind + 1
    return 0, 0 if kind == ECOLOGICAL else r.fuel_count


@kernel
def _running_cost(s: State, r: Rules, card: int) -> int:
    cheapest = FAR
    first, stop = _fuels_to_try(r, card)
    for fuel in range(first, stop):
        if burns_fuel(r, card, fuel):
            scarce = 2 * SOLD_OUT if s.phased_out and fuel == r.uranium else SOLD_OUT
            cheapest = min(cheapest, token_price(s, r, s.seat, fuel, r.burns[card], FAR), scarce)
    return cheapest * r.burns[card]


@kernel
def may_buy(s: State, r: Rules, card: int) -> bool:
    return not is_barred(s, r, s.seat, card)


@kernel
def _mine_worth(s: State, r: Rules, card: int) -> float:
    """Reckon a mine's sales over the rounds that are left. A player needs a plant first."""
    if s.plant_count[s.seat] == 0:
        return 0.0
    rounds_left = MINE_ROUNDS * (1 - game_progress(s, r))
    price = (uranium_price(s, r) + r.uranium_prices[r.uranium_slots // 2]) / 2
    return r.mine_output[card] * price * rounds_left


@kernel
def card_worth(s: State, r: Rules, w: Weights, card: int) -> float:
    progress = game_progress(s, r)
    if card > STEP_3:
        worth = blend(w.promo, progress)
        return worth if card == TRANSFORMER or card == THEME_PARK else worth / 2
    if r.mine_output[card]:
        return _mine_worth(s, r, card)
    capacity = plants.capacity(s, r, s.seat)
    old = replaced_plant(s, r, s.seat)
    worth = worth_of_output(s, r, w, capacity, capacity + r.powers[card] - plants.plant_output(s, r, old))
    worth += worth_of_card(s, r, w, card, _running_cost(s, r, card) - _running_cost(s, r, old))
    if old != NO_CARD:
        worth -= blend(w.replacing, progress)
    return worth


@kernel
def upkeep(s: State, r: Rules, card: int) -> int:
    """Estimate the cost of this round's fuel if it buys the card."""
    total = _running_cost(s, r, card)
    scrapped = 1 if s.plant_count[s.seat] == MAX_PLANTS and not r.mine_output[card] else 0
    for slot in range(scrapped, s.plant_count[s.seat]):
        total += _running_cost(s, r, s.plants[s.seat, slot])
    return total


@inlined
def _fuel_to_burn(s: State, r: Rules, w: Weights, cities: int, full_bill: int, for_all: int) -> int:
    """Buy toward the plants that earn the most after their fuel, with so many cities to power, or pass.

    Running them all takes the tokens `for_all`, which cost `full_bill`.
    """
    seat = s.seat
    every_plant = (1 << s.plant_count[seat]) - 1
    city_value = blend(w.city_value, game_progress(s, r))
    planned = 0
    running = 0
    best = 0.0
    for slots in range(every_plant, 0, -1):
        # The money that an idle plant saves may buy one more house.
        powered = min(plants.output_of(s, r, seat, slots), cities if slots == every_plant else cities + 1)
        gain = r.payments[min(powered, r.houses)] - r.payments[0] + city_value * powered
        if gain > best:
            cost, tokens = full_bill, for_all
            if slots != every_plant:
                cost, tokens = fuel_bill(s, r, seat, burned_by_slots(s, r, seat, slots), FAR)
            if cost <= s.money[seat] and gain - cost > best:
                planned = tokens
                running = slots
                best = gain - cost
    market = cheaper_market(s, r, seat, burned_by_slots(s, r, seat, running)) if r.has_north_market else SOUTH
    for i in range(1, s.move_count):
        fuel = argument_of(s.moves[i])
        if count_of(planned, fuel) and s.moves[i] == buy_move(market, fuel):
            return s.moves[i]
    return PASS


@inlined
def _fuel_to_store(s: State, r: Rules, w: Weights, spare_cash: int) -> int:
    progress = game_progress(s, r)
    best = PASS
    limit = min(blend(w.stock_price, progress), spare_cash - blend(w.stock_reserve, progress))
    for i in range(1, s.move_count):
        price = move_cost(s, r, s.moves[i])
        if price < limit and _burns(s, r, argument_of(s.moves[i])):
            best, limit = s.moves[i], price
    return best


@kernel
def _buy(s: State, r: Rules, w: Weights) -> int:
    seat = s.seat
    full_bill, for_all = fuel_bill(s, r, seat, burned_by_slots(s, r, seat, ALL_PLANTS), FAR)
    bill = min(full_bill, s.money[seat])
    more, left = affordable(s, r, seat, s.money[seat] - bill, plants.capacity(s, r, seat) - s.cities[seat])
    cities = s.cities[seat] + more
    if bill:
        move = _fuel_to_burn(s, r, w, cities, full_bill, for_all)
        if move != PASS:
            return move
    if most_cities(s, r) + 3 >= r.end_cities and cities >= r.end_cities:
        return PASS
    return _fuel_to_store(s, r, w, left)


@kernel
def _burns(s: State, r: Rules, fuel: int) -> bool:
    for slot in range(s.plant_count[s.seat]):
        if burns_fuel(r, s.plants[s.seat, slot], fuel):
            return True
    return False


@kernel
def _scrap(s: State, r: Rules, w: Weights) -> int:
    seat = s.seat
    best, lowest = weakest_slot(s, r, seat), float(FAR)
    for slot in range(s.plant_count[seat]):
        card = s.plants[seat, slot]
        keep = plants.plant_output(s, r, card) - w.scrap_cost * _running_cost(s, r, card)
        if keep < lowest:
            best, lowest = slot, keep
    return pack(SCRAP, best)


@kernel
def other_phases(s: State, r: Rules, w: Weights) -> int:
    if s.decision == BUY:
        return _buy(s, r, w)
    if s.decision == BUILD:
        return choose_house(s, r, w, plants.best_output(s, r, s.seat), 0)
    if s.decision == RUN:
        return best_run(s, r)
    if s.decision == SCRAP:
        return _scrap(s, r, w)
    if s.decision == SELL_URANIUM:
        return best_sale(s, r)
    return s.moves[s.move_count - 1 if s.decision == ATTACH else 0]
