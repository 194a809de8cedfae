"""What the rules make of a position, for Python code that shows it. `states` is an array of one state."""

from pg_env.engine.classic import bills, fuel, mines, north_market, outages, plants, prices
from pg_env.engine.classic.state import NORTH, SOUTH
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.families import by_family
from pg_env.engine.notation import move_text
from pg_env.engine.outpost import auctions, company
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.play import play_move
from pg_env.engine.rounds import income as income_of
from pg_env.engine.setup import Setup
from pg_env.engine.state import INSTALL, PASS, RUN, SCRAP
from pg_env.support.intrinsics import copy_of
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array

# One entry answers all these questions, since each entry costs time to compile and to load.
_CAPACITY, _BEST_OUTPUT, _INCOME, _SAVING, _WITH_HIRED, _BEST_RUN = range(6)
_EXCESS, _REFILL, _PRICE, _NORTH_PRICE, _HOUSES_BEFORE_OUTAGE, _URANIUM_PRICE = range(6, 12)


def capacity(setup: Setup, states: Array, seat: int) -> int:
    """Return the cities that a seat's or the Trust's plants could power, with fuel or workers enough.

    While the seat scraps a plant or installs its plants, its best ones count.
    """
    return _ask(states, setup.rules, _CAPACITY, seat, 0)


def best_output(setup: Setup, states: Array, seat: int) -> int:
    """Return the most cities that a seat's plants can power with the fuel or the workers that it has."""
    return _ask(states, setup.rules, _BEST_OUTPUT, seat, 0)


def income(setup: Setup, states: Array, seat: int, powered: int) -> int:
    """Return what a seat earns in this round if its plants power so many cities."""
    return _ask(states, setup.rules, _INCOME, seat, powered)


def card_saving(setup: Setup, states: Array, seat: int) -> int:
    """Return how much less than its bid a seat pays for a card."""
    return _ask(states, setup.rules, _SAVING, seat, 0) if setup.is_outpost else 0


def powered_with_hired(setup: Setup, states: Array, more: int) -> int:
    """Return the cities that the seat which is hiring powers, if it hires so many more workers."""
    s = states[0]
    return min(_ask(states, setup.rules, _WITH_HIRED, more, 0), int(s.cities[s.seat]))


def may_buy_uranium(setup: Setup, states: Array, seat: int) -> bool:
    """Tell whether a seat may offer, or bid on, a plant that burns uranium."""
    return not setup.board.rule_set.uranium_areas or bool(states[0].uranium_buyers >> seat & 1)


def fuel_discounts(setup: Setup, states: Array, seat: int) -> list[str]:
    """Return the fuels of which a token costs a seat 1 less."""
    return [name for i, name in enumerate(setup.fuel_names) if states[0].cheaper_fuels[seat] >> i & 1]


def powered_so_far(setup: Setup, states: Array) -> int:
    """Return the cities that the mover's runs of this turn power."""
    s = states[0]
    return int(min(s.output, s.cities[s.seat]))


def best_run(setup: Setup, states: Array) -> list[str]:
    """Return the texts of the runs that the mover has yet to choose, to earn the most after their fuel."""
    trial = states.copy()
    s = trial[0]
    turn = (s.round_number, s.seat)
    texts = []
    while s.decision == RUN and (s.round_number, s.seat) == turn:
        move = _ask(trial, setup.rules, _BEST_RUN, 0, 0)
        if move == PASS:
            break
        texts.append(move_text(setup, s, move))
        play_move(trial, setup.rules, move)
    return texts


def tokens_to_drop(setup: Setup, states: Array) -> int:
    """Return how many of the mover's tokens have no room on its plants."""
    return _ask(states, setup.rules, _EXCESS, 0, 0)


def refill(setup: Setup, states: Array, north: bool = False) -> list[int]:
    """Return the tokens of each fuel that are due to a market at this round's end."""
    market = NORTH if north else SOUTH
    return [_ask(states, setup.rules, _REFILL, market, i) for i in range(len(setup.fuel_names))]


def fuel_prices(setup: Setup, states: Array, north: bool = False) -> list[list[int]]:
    """Return for each fuel the prices of a market's slots, cheapest first. Its tokens lie on the last."""
    question = _NORTH_PRICE if north else _PRICE
    slots = setup.r.north_slots if north else setup.r.slots
    return [
        [_ask(states, setup.rules, question, i, tokens) for tokens in range(slots[i], 0, -1)]
        for i in range(len(setup.fuel_names))
    ]


def price_limit(setup: Setup, states: Array) -> int | None:
    """Return the most for which a token is sold in this Step, where there is a limit."""
    limits = setup.board.rule_set.price_limits
    return limits[states[0].step - 1] if limits else None


def outage(setup: Setup, states: Array) -> int:
    """Return what this round's outage takes off an income for each city, or 0 if there is none."""
    return int(states[0].outage)


def houses_before_outage(setup: Setup, states: Array) -> int | None:
    """Return how many more houses this round can take without an outage, where there are outages."""
    if not setup.board.rule_set.outage_penalty:
        return None
    return max(_ask(states, setup.rules, _HOUSES_BEFORE_OUTAGE, 0, 0), 0)


def uranium_price(setup: Setup, states: Array) -> int | None:
    """Return what a mine gets for each unit of its output, or None where nobody can sell."""
    if not setup.board.uranium_market:
        return None
    return _ask(states, setup.rules, _URANIUM_PRICE, 0, 0) or None


@kernel
def _classic_capacity(s: ClassicState, r: ClassicRules, seat: int) -> int:
    total = plants.capacity(s, r, seat)
    if s.decision == SCRAP and s.seat == seat:
        weakest = plants.plant_output(s, r, bills.replaced_plant(s, r, seat))
        total += max(r.powers[s.lot] - weakest, 0)
    return total


@kernel
def _classic_answer(s: ClassicState, r: ClassicRules, question: int, first: int, second: int) -> int:
    if question == _CAPACITY:
        return _classic_capacity(s, r, first)
    if question == _BEST_OUTPUT:
        return plants.best_output(s, r, first)
    if question == _BEST_RUN:
        return bills.best_run(s, r)
    if question == _EXCESS:
        return max(-fuel.shared_room(s, r, s.seat)[1], 0)
    if question == _REFILL and first == NORTH:
        return north_market.refill_of(s, r, second, s.step)
    if question == _REFILL:
        return fuel.refill_of(s, r, second, s.step)
    if question == _PRICE:
        return prices.slot_price(s, r, SOUTH, first, second)
    if question == _NORTH_PRICE:
        return prices.slot_price(s, r, NORTH, first, second)
    if question == _HOUSES_BEFORE_OUTAGE:
        return outages.houses_before_outage(s, r)
    return mines.uranium_price(s, r)


@kernel
def _outpost_capacity(s: OutpostState, r: OutpostRules, seat: int) -> int:
    trial = copy_of(s)
    if s.decision == INSTALL and s.seat == seat:
        company.install_best_plants(trial, r, seat)
    return company.capacity(trial, r, seat)


@kernel
def _outpost_answer(s: OutpostState, r: OutpostRules, question: int, first: int, second: int) -> int:
    if question == _CAPACITY:
        return _outpost_capacity(s, r, first)
    if question == _BEST_OUTPUT:
        return company.best_output(s, r, first)
    if question == _SAVING:
        return auctions.saving(s, r, first)
    return company.output_with_hired(s, r, first)


_answer = by_family(_classic_answer, _outpost_answer)


@entry
def _ask(states: Array, rules: Array, question: int, first: int, second: int) -> int:
    if question == _INCOME:
        return income_of(states[0], rules[0], first, second)
    return _answer(states[0], rules[0], question, first, second)
