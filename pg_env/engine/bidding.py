"""Choosing who offers next, and bidding on one card until it is sold."""

from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.events import PURCHASE, note_seat
from pg_env.engine.money import count_bid, pay
from pg_env.engine.moves import pack
from pg_env.engine.state import (
    BID,
    NO_CARD,
    NO_DECISION,
    NOBODY,
    OFFER,
    PASS,
    SELL,
    STEP_3,
    Rules,
    State,
    allow,
    ask,
    has,
    push,
)
from pg_env.support.intrinsics import lowest_bit
from pg_env.support.jit import inlined, kernel
from pg_env.support.lowering import many


@kernel
def current_market_size(s: State) -> int:
    return s.market_size if s.market_open else min(s.market_size, s.sale_slots)


@kernel
def start_offers(s: State, r: Rules) -> None:
    s.in_phase = (1 << r.players) - 1
    s.trust_served = not r.trust


@kernel
def ask_for_offer(s: State, r: Rules) -> None:
    """Ask the first player who is still in the phase."""
    if s.in_phase:
        turns = 0
        for turn in range(MAX_PLAYERS):
            turns |= has(s.in_phase, s.order[turn]) << turn
        ask(s, OFFER, s.order[lowest_bit(turns)])


@kernel
def leave_phase(s: State, seat: int) -> None:
    s.in_phase &= ~(1 << seat)


@kernel
def offer(s: State, slot: int, minimum: int) -> None:
    s.lot = s.market[slot]
    s.lot_slot = slot
    s.lowest_bid = minimum
    s.bidders = s.in_phase
    if s.bidders == 1 << s.seat:
        s.high_bid = minimum
        s.high_bidder = s.seat
        s.decision = NO_DECISION
        push(s, SELL)
    else:
        s.decision = BID


@inlined
def list_bids(s: State, r: Rules, funds: int) -> None:
    opening = s.high_bidder == NOBODY and s.lot < STEP_3
    allow(s, PASS, 0, not opening)
    listed = s.move_count
    spare = funds - s.lowest_bid
    bids = s.moves[listed:]
    for i in range(many(r.raise_count)):  # The raises ascend, so the legal ones come first.
        bids[i] = pack(BID, r.raises[i])
        listed += r.raises[i] <= spare
    s.move_count = listed


@kernel
def bid(s: State, r: Rules, above_lowest: int) -> None:
    s.high_bid = s.lowest_bid + above_lowest
    s.high_bidder = s.seat
    s.lowest_bid = s.high_bid + 1
    count_bid(s, s.seat, s.high_bid, above_lowest)
    ask_next_bidder(s, r)


@kernel
def leave_auction(s: State, r: Rules) -> None:
    s.bidders &= ~(1 << s.seat)
    ask_next_bidder(s, r)


@kernel
def ask_next_bidder(s: State, r: Rules) -> None:
    rivals = s.bidders if s.high_bidder == NOBODY else s.bidders & ~(1 << s.high_bidder)
    if rivals == 0:
        s.decision = NO_DECISION
        push(s, SELL)
        return
    later = rivals & -1 << s.seat + 1  # The turn goes clockwise, and then round to seat 0.
    ask(s, BID, lowest_bit(later if later else rivals))


@kernel
def pay_for_lot(s: State, amount: int) -> None:
    note_seat(s, PURCHASE, s.high_bidder, s.lot, s.high_bid, -amount)
    pay(s, s.high_bidder, amount)


@kernel
def close_auction(s: State) -> None:
    s.lot = NO_CARD
    s.lot_slot = 0
    s.high_bidder = NOBODY
    s.high_bid = 0
    s.lowest_bid = 0
    s.bidders = 0
