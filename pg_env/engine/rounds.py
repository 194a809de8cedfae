"""What every edition does between its phases: set-up, the Steps, income and the end."""

from pg_env.engine.chance import below, seed_streams, shuffle
from pg_env.engine.dealing import deal_deck
from pg_env.engine.events import INCOME, STEP_BEGINS, note, note_order, note_seat
from pg_env.engine.money import close_accounts, earn
from pg_env.engine.network import most_cities, open_spaces
from pg_env.engine.state import DEAL_STREAM, NO_DECISION, NOBODY, RESOLVED, SET_UP, Rules, State, ask, push
from pg_env.support.intrinsics import clear
from pg_env.support.jit import kernel


@kernel
def deal_shared(s: State, r: Rules, seed: int) -> None:
    clear(s)
    seed_streams(s, seed)
    for seat in range(r.players):
        s.first_order[seat] = seat
    shuffle(s, DEAL_STREAM, s.first_order, 0, r.players)
    s.areas = r.zones[below(s, DEAL_STREAM, r.zone_count)]
    deal_deck(s, r)
    push(s, SET_UP)


@kernel
def set_up_shared(s: State, r: Rules) -> None:
    s.round_number = 1
    s.high_bidder = NOBODY
    s.trust_houses = r.trust_houses
    s.sale_slots = r.current_market
    for seat in range(r.players):
        s.order[seat] = s.first_order[seat]
        s.money[seat] = r.money
    note_order(s, r)
    begin_step(s, r, 1)


@kernel
def begin_round(s: State) -> None:
    s.round_number += 1
    close_accounts(s)


@kernel
def begin_step(s: State, r: Rules, step: int) -> None:
    s.step = step
    if step == 3:
        s.market_open = True
    open_spaces(s, r)
    note(s, STEP_BEGINS, step, 0)


@kernel
def step_2_is_due(s: State, r: Rules) -> bool:
    return s.step == 1 and most_cities(s, r) >= r.step2_cities


@kernel
def step_3_is_due(s: State) -> bool:
    return s.step3_card == RESOLVED and s.step < 3


@kernel
def income(s: State, r: Rules, seat: int, output: int) -> int:
    """Return what the seat earns in this round if its plants power so many cities."""
    cities = s.cities[seat]
    return max(r.payments[min(output, cities)] - s.outage * cities, 0)


@kernel
def pay_income(s: State, r: Rules, seat: int, output: int) -> None:
    amount = income(s, r, seat, output)
    note_seat(s, INCOME, seat, min(output, s.cities[seat]), 0, amount)
    earn(s, seat, amount)


@kernel
def end_game(s: State, ending: int) -> None:
    s.ending = ending
    ask(s, NO_DECISION, NOBODY)


@kernel
def standing(s: State, r: Rules, seat: int) -> int:
    """Rank a seat by cities powered, then by money, and under some rules then by cities connected.

    In a game that is over, the greater standing ranks higher, and equal ones share a rank.
    """
    cities = int(s.cities[seat]) if r.cities_break_ties else 0
    return int(s.powered[seat]) * (1 << 48) + int(s.money[seat]) * (1 << 16) + cities
