"""The columns about the game's progress, the players, the deck and the market."""

import numpy as np

from pg_env.encoding.choices import classic, outpost
from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.columns import (
    Auction,
    Deck,
    Margins,
    Player,
    Price,
    Progress,
    Purchase,
    Slot,
    Turn,
)
from pg_env.encoding.choices.houses import SURE_HOUSES, houses_for
from pg_env.encoding.choices.prospects import reach_of
from pg_env.encoding.choices.state import ChoiceLookups, Prospects, near
from pg_env.encoding.intrinsics import row_at
from pg_env.engine.bidding import current_market_size
from pg_env.engine.costs import move_cost
from pg_env.engine.deck import deck_size, top_back, unseen_promos
from pg_env.engine.families import by_family
from pg_env.engine.moves import pack
from pg_env.engine.network import most_cities
from pg_env.engine.state import (
    BID,
    DRAWN,
    MARKET_SLOTS,
    OFFER,
    PLUG,
    RESOLVED,
    RUN,
    SCRAP,
    SELL_URANIUM,
    SOCKET,
    WORD,
    Rules,
    State,
    has,
)
from pg_env.support.intrinsics import copy_into
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

_LEADS = np.tri(6, 5, -1, np.float32)  # It has a row of flags for each lead from -2.
_CITY = 4096  # In a standing, a powered city counts so much.

_capacity_with = by_family(classic.capacity_with, outpost.capacity_with)
_bill_with = by_family(classic.bill_with, outpost.bill_with)
_biggest_card = by_family(classic.biggest_card, outpost.biggest_card)
_write_card = by_family(classic.write_card, outpost.write_card)
_write_company = by_family(classic.write_company, outpost.write_company)
_write_supply = by_family(classic.write_supply, outpost.write_supply)


@kernel
def write_situation(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    """Write every block but the choices themselves."""
    _write_progress(s, r, p)
    for switch in range(len(lookups.switches)):
        p.numbers[at.RULES + switch] = lookups.switches[switch]
    _write_margins(s, r, p)
    for row in range(r.players):
        _write_player(s, r, p, row)
        _write_company(s, r, lookups, p, row)
    _write_supply(s, r, lookups, p)
    _write_deck(s, r, p)
    _write_market(s, r, lookups, p)
    if s.decision == BID:
        _write_auction(s, r, lookups, p)
    elif s.decision == SCRAP:
        _write_card(s, r, lookups, p, s.lot, at.LOT + at.PRICE_SIZE)


@kernel
def _write_progress(s: State, r: Rules, p: Prospects) -> None:
    out = row_at(Progress, p.numbers, at.PROGRESS, 0)
    most = most_cities(s, r)
    out.decision[RUN if s.decision == SELL_URANIUM else s.decision] = 1
    out.phase[s.phase] = 1
    out.step[s.step - 1] = 1
    out.players[r.players - 2] = 1
    out.first_round = s.round_number == 1
    out.round = min(s.round_number, 20) / 10
    out.round_limit = max(4 - (r.max_rounds - s.round_number), 0) / 4
    out.cities_to_end = (r.end_cities - most) / 10
    out.end_cities = (r.end_cities - 16) / 3
    if s.step == 1:
        out.step_2_near = max(near(most + 4 - r.step2_cities, 4), 0)
        out.step_2_due = most >= r.step2_cities
    out.step3_drawn = s.step3_card == DRAWN
    out.step3_resolved = s.step3_card == RESOLVED
    out.market_open = s.market_open
    out.trust_houses = s.trust_houses / 10
    out.trust_waits = r.trust and not s.trust_served
    row_at(Turn, p.numbers, at.PROGRESS + at.PROGRESS_SIZE - 1, 0).waiting = p.seat != s.seat


@kernel
def _write_player(s: State, r: Rules, p: Prospects, row: int) -> None:
    out = row_at(Player, p.numbers, at.PLAYERS, row)
    seat = p.seats[row]
    observer = p.seat
    cities = s.cities[seat]
    powered = p.powered[seat]
    out.order = 1 + p.place[seat] / (r.players - 1)
    out.money = p.money[seat] / 100
    out.cities = cities / 8
    out.capacity = p.capacity[seat] / 8
    out.ready = p.ready[seat] / 8
    out.bill = p.bill[seat] / 25
    out.houses = p.houses[seat] / 3
    out.powered_to_end = near(powered - r.end_cities + 3, 3)
    if seat == observer:
        out.powered = powered / 8
        out.money_left = p.left[seat] / 40
        out.lead = min(p.money[seat], 40) / 20
    else:
        out.powered = near(powered - p.powered[observer], 3)
        out.money_left = near(p.left[seat] - p.left[observer], 30)
        out.lead = near(cities - s.cities[observer], 2)
    out.reach_to_end = near(cities + p.houses[seat] - r.end_cities + 1, 2)
    out.next_house = min(p.house_costs[seat, 1], 50) / 25
    out.next_three_houses = min(p.house_costs[seat, SURE_HOUSES], 150) / 70
    out.biggest_card = _biggest_card(s, r, seat) / 30
    out.done = p.built[seat] + p.supplied[seat] / 2
    out.in_phase = has(s.in_phase, seat)
    if s.decision == BID and has(s.bidders, seat):
        capacity, _, reach = _after_buying(s, r, p, seat, s.lot, s.lowest_bid)
        out.bidding = 1.5 if seat == s.high_bidder else 1
        out.lot_capacity = (capacity - p.capacity[seat]) / 3
        out.lot_powered = near(min(capacity, reach) - powered, 3)


@kernel
def _write_margins(s: State, r: Rules, p: Prospects) -> None:
    out = row_at(Margins, p.numbers, at.MARGINS, 0)
    their_cities = their_reach = their_capacity = their_standing = 0
    for row in range(1, r.players):
        rival = p.seats[row]
        their_cities = max(their_cities, s.cities[rival])
        their_capacity = max(their_capacity, p.capacity[rival])
        their_reach = max(their_reach, reach_of(s, p, rival))
        their_standing = max(their_standing, _standing(p, rival))
    seat = p.seat
    cities = s.cities[seat]
    capacity = p.capacity[seat]
    reach = cities + p.houses[seat]
    lead = _standing(p, seat) - their_standing
    _write_lead(out.capacity_over_next_city, capacity - cities - 1)
    _write_lead(out.ready_over_cities, p.ready[seat] - cities)
    _write_lead(out.capacity_over_reach, capacity - reach)
    _write_lead(out.capacity_over_end, capacity - r.end_cities)
    _write_lead(out.reach_to_end, reach - r.end_cities + 1)
    _write_lead(out.rival_reach_to_end, their_reach - r.end_cities + 1)
    _write_lead(out.leader_to_end, max(cities, their_cities) - r.end_cities + 2)
    _write_lead(out.capacity_lead, capacity - their_capacity)
    _write_lead(out.standing_lead, 2 * ((lead + _CITY // 2) // _CITY) + (lead > 0))


@kernel
def _write_lead(flags: Array, lead: int) -> None:
    copy_into(flags, _LEADS[min(max(lead + 2, 0), len(flags))])


@kernel
def _standing(p: Prospects, seat: int) -> int:
    """Count cities powered and then money, so spaced that a lead in money alone counts as half a city."""
    return p.powered[seat] * _CITY + min(max(p.left[seat], 0), _CITY // 2 - 1)


@kernel
def _write_deck(s: State, r: Rules, p: Prospects) -> None:
    out = row_at(Deck, p.numbers, at.DECK, 0)
    back = top_back(s, r)
    size = deck_size(s)
    first_future = s.market[min(current_market_size(s), MARKET_SLOTS - 1)]
    last = np.int8(_highest_next_card(s, r))
    count = output = lower = strong = np.int16(0)  # The casts and the products let the loop vectorize.
    for card in range(1, WORD + 1):
        powers = r.powers[card]
        copies = s.unseen[card] * ((r.back[card] == np.int8(back)) & (np.int8(card) <= last))
        count = np.int16(count + copies)
        output = np.int16(output + copies * powers)
        lower = np.int16(lower + copies * (np.int8(card) < first_future))
        strong = np.int16(strong + s.unseen[card] * (powers > 4))
    output_under = 0
    for i in range(s.under_size):
        output_under += r.powers[s.under[i]]
    cards = max(int(count), 1)
    out.plug = back == PLUG
    out.socket = back == SOCKET
    out.size = size / 20
    out.shuffled = s.shuffled
    out.next_output = output / cards / 4
    out.next_lower = lower / cards
    out.strong_unseen = strong / 8
    out.output_under = output_under / 30
    out.size_up_to[0] = near(size, 2)
    out.size_up_to[1] = near(size, 5)
    out.size_up_to[2] = near(size, 10)
    out.promos = unseen_promos(s, r) / 7


@kernel
def _highest_next_card(s: State, r: Rules) -> int:
    """Return the highest card that the players could draw next, which only a planned market limits."""
    if r.planned_market:
        for card in range(1, r.with_step3_to + 1):
            if s.unseen[card]:
                return card if card <= r.in_order_to else r.with_step3_to
    return WORD


@kernel
def _write_market(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    for slot in range(min(s.market_size, at.MARKET_ROWS)):
        card = s.market[slot]
        start = at.MARKET + slot * at.SLOT_SIZE
        _write_card(s, r, lookups, p, card, start)
        out = row_at(Slot, p.numbers, start + at.CARD_SIZE, 0)
        out.capacity_gain = (_capacity_with(s, r, p, p.seat, card) - p.capacity[p.seat]) / 3
        if slot < current_market_size(s):
            out.on_sale = 1 + (r.number[card] - move_cost(s, r, pack(OFFER, slot))) / 15


@kernel
def _write_auction(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    write_price(p, at.LOT, False, s.lowest_bid)
    write_purchase(s, r, lookups, p, at.LOT + at.PRICE_SIZE, s.lot, s.lowest_bid, s.bidders)
    out = row_at(Auction, p.numbers, at.AUCTION, 0)
    richest = 0
    for row in range(1, r.players):
        rival = p.seats[row]
        if has(s.bidders, rival):
            richest = max(richest, p.money[rival])
    premium = s.lowest_bid - r.number[s.lot]
    out.premium_within[0] = near(premium, 3)
    out.premium_within[1] = near(premium, 10)
    out.premium = premium / 20
    out.richest_rival = near(richest - s.lowest_bid, 20)


@kernel
def _after_buying(s: State, r: Rules, p: Prospects, seat: int, card: int, price: int) -> tuple[int, int, int]:
    """Return the seat's capacity with the card, its bill, and the cities that it could then have."""
    bill = _bill_with(s, r, p, seat, card)
    reach = s.cities[seat] + houses_for(p, seat, p.money[seat] - price - bill)
    return _capacity_with(s, r, p, seat, card), bill, reach


@kernel
def write_price(p: Prospects, start: int, passes: bool, cost: int) -> None:
    """Write the columns that every choice begins with."""
    out = row_at(Price, p.numbers, start, 0)
    out.passes = passes
    out.cost = cost / 30
    out.money_left = min(p.money[p.seat] - cost, 100) / 40


@kernel
def write_purchase(
    s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, start: int, card: int, price: int, rivals: int
) -> None:
    """Describe a card, and what buying it at this price would change. `rivals` is the set that may bid."""
    _write_card(s, r, lookups, p, card, start)
    out = row_at(Purchase, p.numbers, start + at.CARD_SIZE, 0)
    seat = p.seat
    capacity, bill, reach = _after_buying(s, r, p, seat, card, price)
    out.capacity_gain = (capacity - p.capacity[seat]) / 3
    out.extra_bill = (bill - p.bill[seat]) / 10
    out.powered_gain = near(min(capacity, reach) - p.powered[seat], 3)
    out.capacity_over_reach = near(capacity - reach, 5)
    out.capacity_over_end = near(capacity - r.end_cities, 4)
    out.houses_gain = near(reach - s.cities[seat] - p.houses[seat], 3)
    out.money_after_bill = near(p.money[seat] - price - bill, 25)
    for row in range(1, r.players):
        rival = p.seats[row]
        if s.cities[rival] == s.cities[seat]:
            out.rivals_passed += _biggest_card(s, r, seat) < _biggest_card(s, r, rival) < r.number[card]
        if has(rivals, rival) and p.money[rival] > price:
            gain = max(_capacity_with(s, r, p, rival, card) - p.capacity[rival], 0) / 3
            out.rivals_gain += gain / 2
            out.best_rival_gain = max(out.best_rival_gain, gain)
