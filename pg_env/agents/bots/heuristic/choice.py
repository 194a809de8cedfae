"""The heuristic's auctions, and its move at any decision."""

from pg_env.agents.bots.greedy import random_move
from pg_env.agents.bots.heuristic import classic, outpost
from pg_env.agents.bots.heuristic.planning import best_site, blend, game_progress
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.encoding.routine import lists_all_bids
from pg_env.engine.bidding import current_market_size
from pg_env.engine.costs import move_cost
from pg_env.engine.families import by_family
from pg_env.engine.moves import pack
from pg_env.engine.state import (
    BID,
    FAR,
    MARK,
    MAX_RAISE,
    NO_CARD,
    OFFER,
    PASS,
    PLACE_TRUST,
    STEP_3,
    Rules,
    State,
)
from pg_env.support.jit import kernel

_card_worth = by_family(classic.card_worth, outpost.card_worth)
_may_buy = by_family(classic.may_buy, outpost.may_buy)
_upkeep = by_family(classic.upkeep, outpost.upkeep)
_other_phases = by_family(classic.other_phases, outpost.other_phases)


@kernel
def _spendable(s: State, r: Rules, w: Weights, card: int) -> float:
    return s.money[s.seat] - _upkeep(s, r, card) - blend(w.auction_reserve, game_progress(s, r))


@kernel
def _best_offer(s: State, r: Rules, w: Weights, other_than: int) -> tuple[int, float]:
    """Return the slot whose card is worth the most above its minimum bid, and by how much."""
    best, most = 0, float(-FAR)
    for slot in range(current_market_size(s)):
        card = s.market[slot]
        price = move_cost(s, r, pack(OFFER, slot))
        if card != other_than and price <= s.money[s.seat] and _may_buy(s, r, card):
            surplus = _card_worth(s, r, w, card) - price
            if surplus > most:
                surplus -= 2 * max(price - _spendable(s, r, w, card), 0)
            if surplus > most:
                best, most = slot, surplus
    return best, most


@kernel
def _bid(s: State, r: Rules, w: Weights) -> int:
    if s.moves[0] != PASS:
        return BID
    limit = _card_worth(s, r, w, s.lot)
    if s.lowest_bid > limit or s.lowest_bid > _spendable(s, r, w, s.lot):
        return PASS
    if s.lot < STEP_3:
        limit -= blend(w.alternative, game_progress(s, r)) * max(_best_offer(s, r, w, s.lot)[1], 0)
    if s.lowest_bid > limit:
        return PASS
    if w.jump_share and lists_all_bids(r):
        room = min(limit, _spendable(s, r, w, s.lot), s.money[s.seat]) - s.lowest_bid
        return pack(BID, min(int(w.jump_share * max(room, 0)), MAX_RAISE))
    return BID


@kernel
def heuristic_move(s: State, r: Rules, w: Weights) -> int:
    if s.decision == BID:
        return _bid(s, r, w)
    if s.decision == OFFER:
        slot, surplus = _best_offer(s, r, w, NO_CARD)
        return pack(OFFER, slot) if surplus > (0 if s.moves[0] == PASS else -FAR) else s.moves[0]
    if s.decision == PLACE_TRUST:
        return random_move(s)
    if s.decision == MARK:
        return best_site(s, r, 1.0, MARK)[0]
    return _other_phases(s, r, w)
