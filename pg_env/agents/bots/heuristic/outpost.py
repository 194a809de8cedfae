"""The heuristic's choices about Outpost's cards, sites and workers."""

from pg_env.agents.bots.greedy import strongest_install, workable_plants
from pg_env.agents.bots.heuristic.planning import (
    best_site,
    blend,
    choose_house,
    game_progress,
    worth_of_card,
    worth_of_output,
)
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.engine.network import most_cities
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import COMPANY_SPACES, LABORATORIES, MOON_BASE, PLANT, SHELTER, Rules, State
from pg_env.engine.rounds import income
from pg_env.engine.state import BUILD, FAR, HIRE, INSTALL, MOON, NO_CARD, PASS, PLANT_SITE, has
from pg_env.support.jit import kernel


@kernel
def _permanent(s: State, r: Rules, shelter_spaces: int) -> int:
    seat = s.seat
    beds = company.beds_in_shelters(s, r, seat, shelter_spaces) + s.robots[seat]
    return beds + r.beds[r.technology[MOON_BASE]] * company.uses(s, r, seat, MOON_BASE)


@kernel
def may_buy(s: State, r: Rules, card: int) -> bool:
    return True


@kernel
def card_worth(s: State, r: Rules, w: Weights, card: int) -> float:
    seat = s.seat
    progress = game_progress(s, r)
    wage = company.wage(s, r, s.seat) + 1
    wanted = s.cities[seat] + int(blend(w.growth, progress))
    output, _ = workable_plants(s, r, seat, NO_CARD, FAR)
    _, workers = workable_plants(s, r, seat, NO_CARD, wanted)
    permanent = _permanent(s, r, COMPANY_SPACES)
    if r.kind[card] == PLANT:
        _, new_workers = workable_plants(s, r, seat, card, wanted)
        extra_wages = wage * (max(new_workers - permanent, 0) - max(workers - permanent, 0))
        worth = worth_of_output(s, r, w, output, workable_plants(s, r, seat, card, FAR)[0])
        worth -= blend(w.replacing, progress) * s.card_counts[seat, PLANT] / COMPANY_SPACES
        return worth + worth_of_card(s, r, w, card, extra_wages)
    if r.kind[card] == SHELTER:
        beds = max(_permanent(s, r, COMPANY_SPACES - 1) + r.beds[card] - permanent, 0)
        saved = wage * min(beds, max(workers - permanent, 0))
        return blend(w.beds, progress) * beds + worth_of_card(s, r, w, card, -saved)
    worth = blend(w.spare_cash, progress) * min(s.money[seat], 200)
    for technology in range(len(r.technology)):
        if r.technology[technology] == card:
            worth += blend(w.technology[technology], progress)
    return worth


@kernel
def upkeep(s: State, r: Rules, card: int) -> int:
    _, workers = workable_plants(s, r, s.seat, card, s.cities[s.seat] + 1)
    return max(workers - _permanent(s, r, COMPANY_SPACES), 0) * company.wage(s, r, s.seat)


@kernel
def _plan(s: State, r: Rules, wanted: int, money: int) -> tuple[int, int]:
    """Return the output that its unlocked spaces would give toward a wanted one, and the wages for it."""
    seat = s.seat
    bonus = company.uses(s, r, seat, LABORATORIES)
    moon = company.uses(s, r, seat, MOON_BASE)
    spaces = s.sites[seat, PLANT]
    output = 0
    wages = 0
    workers = -_permanent(s, r, max(s.sites[seat, SHELTER] - moon, 0))
    if moon and s.sites[seat, SHELTER]:
        output = r.powers[r.technology[MOON_BASE]] + bonus
        workers += r.workers[r.technology[MOON_BASE]]
    for i in range(r.plant_count):
        card = r.plants[i]
        for _ in range(s.cards[seat, card]):
            if spaces and output < wanted:
                cost = company.wages(s, r, seat, workers + r.workers[card], FAR)
                if cost <= min(money, FAR - 1):
                    spaces -= 1
                    workers += r.workers[card]
                    wages = cost
                    output += r.powers[card] + bonus
    return output, wages


@kernel
def _structure(s: State, r: Rules, w: Weights) -> int:
    seat = s.seat
    progress = game_progress(s, r)
    money = s.money[seat]
    cities = s.cities[seat]
    output, _ = _plan(s, r, FAR, money)
    _, wages = _plan(s, r, cities + 1, money)
    weight = blend(w.neighbors, progress) if has(s.connected, seat) else w.first_neighbors
    for kind in (PLANT, SHELTER):
        cards = s.card_counts[seat, kind]
        if kind == SHELTER:
            cards += company.uses(s, r, seat, MOON_BASE)
        move, price = best_site(s, r, weight, PLANT_SITE + kind)
        if price == 0:
            return move
        if move != PASS and cards > s.sites[seat, kind]:
            useful = output <= cities + 1 if kind == PLANT else wages > 0 and most_cities(s, r) < r.end_cities
            if (useful and kind == PLANT) or (useful and price <= blend(w.site_limit, progress)):
                return move
    return choose_house(s, r, w, output, wages)


@kernel
def _hire(s: State, r: Rules, w: Weights) -> int:
    seat = s.seat
    hands = s.beds[seat] + s.robots[seat] + s.hired
    now = min(company.output_with_hired(s, r, 0), s.cities[seat])
    value = FAR if most_cities(s, r) >= r.end_cities else blend(w.city_value, game_progress(s, r))
    if hands == 0 and company.may_make_robot(s, r, seat):
        return HIRE
    for more in range(1, company.seasonal_workers_missing(s, r, seat) + 1):
        powered = min(company.output_with_hired(s, r, more), s.cities[seat])
        gain = income(s, r, seat, powered) - income(s, r, seat, now) + value * (powered - now)
        if company.wages(s, r, seat, more, FAR) < min(gain, s.money[seat] + 1, FAR):
            return HIRE
    return PASS


@kernel
def other_phases(s: State, r: Rules, w: Weights) -> int:
    if s.decision == BUILD:
        return _structure(s, r, w)
    if s.decision == HIRE:
        return _hire(s, r, w)
    if s.decision == INSTALL:
        return strongest_install(s)
    return s.moves[s.move_count - 1 if s.decision == MOON else 0]
