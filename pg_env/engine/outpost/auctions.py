"""Phases 1 and 2: the player order, and buying cards."""

from pg_env.engine.bidding import close_auction, current_market_size, leave_phase, pay_for_lot
from pg_env.engine.events import note_order
from pg_env.engine.outpost.company import gain_card, uses
from pg_env.engine.outpost.market import minimum_bid, take_top_card
from pg_env.engine.outpost.state import DATA_LIBRARY, REFILL, TRUST_TAKES_CARD, Rules, State
from pg_env.engine.state import OFFER, PASS, allow, push
from pg_env.support.jit import inlined, kernel

DATA_LIBRARY_SAVING = 5


@kernel
def _is_ahead(s: State, r: Rules, seat: int, other: int) -> bool:
    """Fully tied players count as ahead of each other, so that sorting reverses them."""
    if s.cities[seat] != s.cities[other]:
        return s.cities[seat] > s.cities[other]
    for card in range(r.card_count, 0, -1):
        if s.cards[seat, card] != s.cards[other, card]:
            return s.cards[seat, card] > s.cards[other, card]
    return True


@kernel
def determine_order(s: State, r: Rules) -> None:
    for turn in range(1, r.players):
        while turn > 0 and _is_ahead(s, r, s.order[turn], s.order[turn - 1]):
            s.order[turn], s.order[turn - 1] = s.order[turn - 1], s.order[turn]
            turn -= 1
    note_order(s, r)


@kernel
def saving(s: State, r: Rules, seat: int) -> int:
    return DATA_LIBRARY_SAVING if uses(s, r, seat, DATA_LIBRARY) else 0


@kernel
def bid_limit(s: State, r: Rules, seat: int) -> int:
    return s.money[seat] + saving(s, r, seat)


@inlined
def list_offers(s: State, r: Rules) -> None:
    allow(s, PASS, 0, s.round_number > 1 or s.second_auction > 0)
    for slot in range(current_market_size(s)):
        allow(s, OFFER, slot, minimum_bid(s, r, slot) <= bid_limit(s, r, s.seat))


@kernel
def opt_out(s: State) -> None:
    leave_phase(s, s.seat)
    push(s, TRUST_TAKES_CARD)


@kernel
def sell_card(s: State, r: Rules) -> None:
    seat = s.high_bidder
    pay_for_lot(s, max(s.high_bid - saving(s, r, seat), 0))
    gain_card(s, r, seat, take_top_card(s, s.lot_slot))
    leave_phase(s, seat)
    close_auction(s)
    push(s, TRUST_TAKES_CARD)
    push(s, REFILL)
