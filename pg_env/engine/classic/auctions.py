"""Phases 1 and 2: the player order, and buying power plants."""

from pg_env.engine.bidding import (
    close_auction,
    current_market_size,
    leave_phase,
    offer,
    pay_for_lot,
    start_offers,
)
from pg_env.engine.classic.market import (
    allowed_buyers,
    is_barred,
    is_planned,
    minimum_bid,
    replace_lowest,
    take_from_market,
)
from pg_env.engine.classic.mines import add_mine
from pg_env.engine.classic.plants import add_plant, biggest_plant, scrap_plant
from pg_env.engine.classic.promos import apply_supply_contract
from pg_env.engine.classic.state import (
    DRAW,
    DROP_FUEL,
    MAX_PLANTS,
    RESOLVE_STEP_3,
    START_RESOURCES,
    TRUST_TAKES_PLANT,
    Rules,
    State,
)
from pg_env.engine.events import DISCOUNT_TOKEN, PHASE_OUT, note
from pg_env.engine.state import (
    AUCTIONS,
    CARD_IDS,
    NEXT_OFFER,
    NO_CARD,
    NO_DECISION,
    OFFER,
    PASS,
    SCRAP,
    allow,
    ask,
    push,
)
from pg_env.support.jit import inlined, kernel


@kernel
def _precedence(s: State, seat: int) -> int:
    return s.cities[seat] * CARD_IDS + biggest_plant(s, seat)


@kernel
def determine_order(s: State, r: Rules) -> None:
    for turn in range(1, r.players):
        while turn > 0 and _precedence(s, s.order[turn]) > _precedence(s, s.order[turn - 1]):
            s.order[turn], s.order[turn - 1] = s.order[turn - 1], s.order[turn]
            turn -= 1
    apply_supply_contract(s, r)


@kernel
def start_auctions(s: State, r: Rules) -> None:
    s.phase = AUCTIONS
    s.sold = False
    s.opted_out = False
    start_offers(s, r)
    if r.discount and s.market_size:
        s.discounted = s.market[0]
        note(s, DISCOUNT_TOKEN, s.discounted, 0)
    push(s, NEXT_OFFER)


@inlined
def list_offers(s: State, r: Rules) -> None:
    seat = s.seat
    funds = s.money[seat]
    must_buy = s.round_number == 1 and s.plant_count[seat] == 0
    allow(s, PASS, 0, not must_buy)  # A player who can afford nothing has no move, and so passes.
    for slot in range(current_market_size(s)):
        if not (r.bars_uranium and is_barred(s, r, seat, s.market[slot])):
            allow(s, OFFER, slot, minimum_bid(s, r, slot) <= funds)


@kernel
def offer_plant(s: State, r: Rules, slot: int) -> None:
    """Barred players sit the auction out, but while one is in the phase the offerer must still bid."""
    offer(s, slot, minimum_bid(s, r, slot))
    s.bidders &= allowed_buyers(s, r, s.lot)


@kernel
def opt_out(s: State, r: Rules) -> None:
    leave_phase(s, s.seat)
    push(s, TRUST_TAKES_PLANT)
    if r.first_pass_replaces_lowest and not s.opted_out:
        replace_lowest(s, r)
    s.opted_out = True


@kernel
def sell_plant(s: State, r: Rules) -> None:
    card = s.lot
    seat = s.high_bidder
    pay_for_lot(s, s.high_bid)
    s.sold = True
    if card == r.phase_out_card:
        s.phased_out = True
        note(s, PHASE_OUT, 0, 0)
    if not (r.second_purchase and card == s.discounted):
        leave_phase(s, seat)
    take_from_market(s, r, s.lot_slot)
    close_auction(s)
    push(s, TRUST_TAKES_PLANT)
    if not is_planned(s, r):
        push(s, DRAW)
    if r.mine_bit[card]:
        add_mine(s, r, seat, card)
    elif s.plant_count[seat] < MAX_PLANTS:
        add_plant(s, r, seat, card)
    else:
        s.lot = card  # It waits here, since the new plant may not be scrapped.
        ask(s, SCRAP, seat)


@kernel
def scrap(s: State, r: Rules, slot: int) -> None:
    s.scrapped = s.plants[s.seat, slot]
    s.drops_left = r.stores[s.scrapped]
    scrap_plant(s, r, s.seat, slot)
    add_plant(s, r, s.seat, s.lot)
    s.lot = NO_CARD
    s.decision = NO_DECISION
    push(s, DROP_FUEL)


@kernel
def end_auctions(s: State, r: Rules) -> None:
    push(s, START_RESOURCES)
    push(s, RESOLVE_STEP_3)
    s.discount_expired = s.discounted != NO_CARD
    replaced = 1 if s.discount_expired else 0
    if not s.sold:
        replaced = max(replaced, r.replace_lowest_if_unsold)
    for _ in range(replaced):
        replace_lowest(s, r)
