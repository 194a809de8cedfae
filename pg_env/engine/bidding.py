"""Choosing who offers next, and bidding on one card until it is sold."""

from pg_env.engine.jit import Rules, State, inlined, kernel
from pg_env.engine.state import (
    BID,
    CURRENT_MARKET,
    NO_CARD,
    NO_DECISION,
    NOBODY,
    OFFER,
    PASS,
    SELL,
    STEP_3,
    allow,
    ask,
    has,
    push,
)


@kernel
def current_market_size(s: State) -> int:
    return s.market_size if s.market_open else min(s.market_size, CURRENT_MARKET)


@kernel
def start_offers(s: State, r: Rules) -> None:
    s.in_phase = (1 << r.players) - 1
    s.trust_served = not r.trust


@kernel
def ask_for_offer(s: State, r: Rules) -> None:
    for turn in range(r.players):
        if has(s.in_phase, s.order[turn]):
            ask(s, OFFER, s.order[turn])
            return


@kernel
def leave_phase(s: State, seat: int) -> None:
    s.in_phase &= ~(1 << seat)


@kernel
def offer(s: State, slot: int, minimum: int) -> None:
    s.lot, s.lot_slot = s.market[slot], slot
    s.lowest_bid, s.bidders = minimum, s.in_phase
    if s.bidders == 1 << s.seat:
        s.high_bid, s.high_bidder = minimum, s.seat
        s.decision = NO_DECISION
        push(s, SELL)
    else:
        s.decision = BID


@inlined
def list_bids(s: State, r: Rules, funds: int) -> None:
    opening = s.high_bidder == NOBODY and s.lot < STEP_3
    allow(s, PASS, 0, not opening)
    for i in range(r.raise_count):
        allow(s, BID, r.raises[i], s.lowest_bid + r.raises[i] <= funds)


@kernel
def bid(s: State, r: Rules, above_lowest: int) -> None:
    s.high_bid, s.high_bidder = s.lowest_bid + above_lowest, s.seat
    s.lowest_bid = s.high_bid + 1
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
    seat = s.seat + 1
    while not has(rivals, seat):
        seat = seat + 1 if seat < r.players else 0
    ask(s, BID, seat)


@kernel
def close_auction(s: State) -> None:
    s.lot, s.high_bidder = NO_CARD, NOBODY
    s.lot_slot = s.lowest_bid = s.high_bid = s.bidders = 0
