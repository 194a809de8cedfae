"""The promo cards that never enter the market: two events, and four cards auctioned at once."""

from pg_env.engine.bidding import ask_next_bidder, close_auction, pay_for_lot
from pg_env.engine.classic.fuel import restock
from pg_env.engine.classic.state import NO_FUEL, Rules, State
from pg_env.engine.events import PROMO_DRAWN, UNSOLD, note, note_order
from pg_env.engine.moves import so_many
from pg_env.engine.state import (
    ATTACH,
    BUILDING,
    NOBODY,
    SHORTAGE,
    SURPLUS,
    THEME_PARK,
    TRANSFORMER,
    WAREHOUSE,
    ask,
    has,
)
from pg_env.support.jit import kernel

LOWEST_BID = 10


@kernel
def reveal_promo(s: State, r: Rules, card: int) -> None:
    if card == SHORTAGE:
        note(s, PROMO_DRAWN, card, -_shortage(s, r))
    elif card == SURPLUS:
        note(s, PROMO_DRAWN, card, _surplus(s, r))
    else:
        note(s, PROMO_DRAWN, card, 0)
        s.lot = card
        s.lowest_bid = LOWEST_BID
        for seat in range(r.players):
            if card != TRANSFORMER or s.plant_count[seat]:
                s.bidders |= 1 << seat
        s.seat = s.order[0] - 1  # The first player is then next.
        ask_next_bidder(s, r)


@kernel
def _event_tokens(r: Rules, fuel: int) -> int:
    return 1 if fuel == r.uranium else 3


@kernel
def _price(s: State, r: Rules, fuel: int) -> int:
    """A fuel that has run out counts at its dearest space."""
    return r.prices[fuel, max(s.fuel_market[fuel], 1)]


@kernel
def _shortage(s: State, r: Rules) -> int:
    """Return the tokens that leave the market."""
    cheapest = NO_FUEL
    for fuel in range(r.fuel_count):
        if s.fuel_market[fuel] and (cheapest == NO_FUEL or _price(s, r, fuel) < _price(s, r, cheapest)):
            cheapest = fuel
    if cheapest == NO_FUEL:
        return 0
    count = min(_event_tokens(r, cheapest), s.fuel_market[cheapest])
    s.fuel_market[cheapest] -= count
    s.supply[cheapest] += count
    return so_many(cheapest, count)


@kernel
def _surplus(s: State, r: Rules) -> int:
    """Return the tokens that come to the market."""
    dearest = 0
    for fuel in range(r.fuel_count):
        if _price(s, r, fuel) > _price(s, r, dearest):
            dearest = fuel
    return so_many(dearest, restock(s, r, dearest, _event_tokens(r, dearest)))


@kernel
def sell_promo(s: State, r: Rules) -> None:
    card = s.lot
    seat = s.high_bidder
    if seat == NOBODY:
        note(s, UNSOLD, card, 0)
        close_auction(s)
        return
    pay_for_lot(s, s.high_bid)
    close_auction(s)
    if card == TRANSFORMER:
        ask(s, ATTACH, seat)
    elif card == WAREHOUSE:
        s.warehouse = 1 << seat
    elif card == THEME_PARK:
        s.theme_park = 1 << seat
        s.cities[seat] += 1
    else:
        s.supply_contract = 1 << seat
        # A new order in the middle of Phase 4 would give one player two turns, and another none.
        s.contract_due = s.phase == BUILDING and not r.contract_acts_in_phase_4
        if not s.contract_due:
            apply_supply_contract(s, r)


@kernel
def apply_supply_contract(s: State, r: Rules) -> None:
    """Move the contract's owner back one place. Every change of the order ends here, and so is noted here."""
    for turn in range(r.players - 1):
        if has(s.supply_contract, s.order[turn]):
            s.order[turn], s.order[turn + 1] = s.order[turn + 1], s.order[turn]
            break
    note_order(s, r)
