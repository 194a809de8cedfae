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
    best_run,
    fuel_bill,
    replaced_plant,
    token_price,
    weakest_slot,
)
from pg_env.engine.classic.fuel import burns_fuel, price_for
from pg_env.engine.classic.market import is_barred
from pg_env.engine.classic.plants import burned_by_slots
from pg_env.engine.classic.state import ECOLOGICAL, HYBRID, MAX_PLANTS, Rules, State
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
    STEP_3,
    THEME_PARK,
    TRANSFORMER,
)
from pg_env.support.jit import kernel

SOLD_OUT = 12  # It reckons this price for a token that is not on the market.


@kernel
def _fuels_to_try(r: Rules, card: int) -> tuple[int, int]:
    """Return a range that holds every fuel that the plant burns."""
    kind = r.fuel_of[card]
    return (kind, kind + 1) if kind < HYBRID else (0, r.fuel_count * (kind != ECOLOGICAL))


@kernel
def _running_cost(s: State, r: Rules, card: int) -> int:
    cheapest, (first, stop) = FAR, _fuels_to_try(r, card)
    for fuel in range(first, stop):
        if burns_fuel(r, card, fuel):
            scarce = SOLD_OUT * (1 + (s.phased_out and fuel == r.uranium))
            cheapest = min(cheapest, token_price(s, r, s.seat, fuel, r.burns[card], FAR), scarce)
    return cheapest * r.burns[card]


@kernel
def may_buy(s: State, r: Rules, card: int) -> bool:
    return not is_barred(s, r, s.seat, card)


@kernel
def card_worth(s: State, r: Rules, w: Weights, card: int) -> float:
    seat, progress = s.seat, game_progress(s, r)
    capacity = plants.capacity(s, r, seat)
    if card > STEP_3:
        worth = blend(w.promo, progress)
        return worth if card == TRANSFORMER or card == THEME_PARK else worth / 2
    old = replaced_plant(s, r, seat)
    worth = worth_of_output(s, r, w, capacity, capacity + r.powers[card] - plants.plant_output(s, r, old))
    worth += worth_of_card(s, r, w, card, _running_cost(s, r, card) - _running_cost(s, r, old))
    return worth - blend(w.replacing, progress) * (old != NO_CARD)


@kernel
def upkeep(s: State, r: Rules, card: int) -> int:
    """Estimate the cost of this round's fuel if it buys the card."""
    total = _running_cost(s, r, card)
    scrapped = 1 if s.plant_count[s.seat] == MAX_PLANTS else 0
    for slot in range(scrapped, s.plant_count[s.seat]):
        total += _running_cost(s, r, s.plants[s.seat, slot])
    return total


@kernel
def _buy(s: State, r: Rules, w: Weights) -> int:
    seat, progress = s.seat, game_progress(s, r)
    money, cities, every_plant = s.money[seat], s.cities[seat], (1 << s.plant_count[seat]) - 1
    full_bill, for_all = fuel_bill(s, r, seat, burned_by_slots(s, r, seat, every_plant), FAR)
    bill = min(full_bill, money)
    more, left = affordable(s, r, seat, money - bill, plants.capacity(s, r, seat) - cities)
    if bill:
        planned, best = 0, 0.0
        for slots in range(every_plant, 0, -1):
            powered = min(plants.output_of(s, r, seat, slots), cities + more + (slots != every_plant))
            gain = (
                r.payments[min(powered, r.houses)] - r.payments[0] + blend(w.city_value, progress) * powered
            )
            if gain > best:
                cost, tokens = full_bill, for_all
                if slots != every_plant:
                    cost, tokens = fuel_bill(s, r, seat, burned_by_slots(s, r, seat, slots), FAR)
                if cost <= money and gain - cost > best:
                    planned, best = tokens, gain - cost
        for i in range(1, s.move_count):
            if count_of(planned, argument_of(s.moves[i])):
                return s.moves[i]
    if most_cities(s, r) + 3 >= r.end_cities and cities + more >= r.end_cities:
        return PASS
    best_move, limit = PASS, min(blend(w.stock_price, progress), left - blend(w.stock_reserve, progress))
    for i in range(1, s.move_count):
        price = price_for(s, r, seat, argument_of(s.moves[i]))
        if price < limit and _burns(s, r, argument_of(s.moves[i])):
            best_move, limit = s.moves[i], price
    return best_move


@kernel
def _burns(s: State, r: Rules, fuel: int) -> bool:
    for slot in range(s.plant_count[s.seat]):
        if burns_fuel(r, s.plants[s.seat, slot], fuel):
            return True
    return False


@kernel
def _scrap(s: State, r: Rules, w: Weights) -> int:
    seat, weakest = s.seat, weakest_slot(s, r, s.seat)
    best, lowest = weakest, float(FAR)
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
    return s.moves[s.move_count - 1 if s.decision == ATTACH else 0]
