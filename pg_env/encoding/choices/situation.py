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
from pg_env.encoding.choices.prospects import SURE_HOUSES, ChoiceLookups, Prospects, houses_for, near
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
    SCRAP,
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
    out, most = row_at(Progress, p.numbers, at.PROGRESS, 0), most_cities(s, r)
    out.decision[s.decision] = out.phase[s.phase] = out.step[s.step - 1] = out.players[r.players - 2] = 1
    out.first_round, out.round = s.round_number == 1, min(s.round_number, 20) / 10
    out.round_limit = max(4 - (r.max_rounds - s.round_number), 0) / 4
    out.cities_to_end, out.end_cities = (r.end_cities - most) / 10, (r.end_cities - 16) / 3
    if s.step == 1:
        out.step_2_near, out.step_2_due = max(near(most + 4 - r.step2_cities, 4), 0), most >= r.step2_cities
    out.step3_drawn, out.step3_resolved = s.step3_card == DRAWN, s.step3_card == RESOLVED
    out.market_open, out.trust_houses = s.market_open, s.trust_houses / 10
    out.trust_waits = r.trust and not s.trust_served
    row_at(Turn, p.numbers, at.PROGRESS + at.PROGRESS_SIZE - 1, 0).waiting = p.seat != s.seat


@kernel
def _write_player(s: State, r: Rules, p: Prospects, row: int) -> None:
    out, seat, observer = row_at(Player, p.numbers, at.PLAYERS, row), p.seats[row], p.seat
    cities, money, powered = s.cities[seat], p.money[seat], p.powered[seat]
    out.order, out.money, out.cities = 1 + p.place[seat] / (r.players - 1), money / 100, cities / 8
    out.capacity, out.ready, out.bill = p.capacity[seat] / 8, p.ready[seat] / 8, p.bill[seat] / 25
    out.houses, out.powered_to_end = p.houses[seat] / 3, near(powered - r.end_cities + 3, 3)
    out.powered = near(powered - p.powered[observer], 3) if row else powered / 8
    out.money_left = near(p.left[seat] - p.left[observer], 30) if row else p.left[seat] / 40
    out.lead = near(cities - s.cities[observer], 2) if row else min(money, 40) / 20
    out.reach_to_end = near(cities + p.houses[seat] - r.end_cities + 1, 2)
    out.next_house = min(p.house_costs[seat, 1], 50) / 25
    out.next_three_houses = min(p.house_costs[seat, SURE_HOUSES], 150) / 70
    out.biggest_card, out.done = _biggest_card(s, r, seat) / 30, p.built[seat] + p.supplied[seat] / 2
    out.in_phase = has(s.in_phase, seat)
    if s.decision == BID and has(s.bidders, seat):
        capacity, _, reach = _after_buying(s, r, p, seat, s.lot, s.lowest_bid)
        out.bidding, out.lot_capacity = 1 + (seat == s.high_bidder) / 2, (capacity - p.capacity[seat]) / 3
        out.lot_powered = near(min(capacity, reach) - powered, 3)


@kernel
def _write_margins(s: State, r: Rules, p: Prospects) -> None:
    out, seat = row_at(Margins, p.numbers, at.MARGINS, 0), p.seat
    their_cities = their_reach = their_capacity = their_standing = 0
    for row in range(1, r.players):
        rival = p.seats[row]
        their_cities = max(their_cities, s.cities[rival])
        their_capacity = max(their_capacity, p.capacity[rival])
        their_reach = max(their_reach, s.cities[rival] + p.houses[rival] * (1 - p.built[rival]))
        their_standing = max(their_standing, _standing(p, rival))
    cities, capacity = s.cities[seat], p.capacity[seat]
    reach, lead = cities + p.houses[seat], _standing(p, seat) - their_standing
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
    out, back, size = row_at(Deck, p.numbers, at.DECK, 0), top_back(s, r), deck_size(s)
    first_future = s.market[min(current_market_size(s), MARKET_SLOTS - 1)]
    count = output = lower = strong = np.int16(0)  # The casts let a vector hold more cards.
    for card in range(1, WORD + 1):
        unseen, powers = s.unseen[card], r.powers[card]
        copies = unseen * (r.back[card] == np.int8(back))
        count, output = np.int16(count + copies), np.int16(output + copies * powers)
        lower = np.int16(lower + copies * (np.int8(card) < first_future))
        strong = np.int16(strong + unseen * (powers > 4))
    under = 0
    for i in range(s.under_size):
        under += r.powers[s.under[i]]
    out.plug, out.socket, out.size, out.shuffled = back == PLUG, back == SOCKET, size / 20, s.shuffled
    cards = max(int(count), 1)
    out.next_output, out.next_lower = output / cards / 4, lower / cards
    out.strong_unseen, out.output_under, out.promos = strong / 8, under / 30, unseen_promos(s, r) / 7
    out.size_up_to[0], out.size_up_to[1], out.size_up_to[2] = near(size, 2), near(size, 5), near(size, 10)


@kernel
def _write_market(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    for slot in range(min(s.market_size, at.MARKET_ROWS)):
        card, start = s.market[slot], at.MARKET + slot * at.SLOT_SIZE
        _write_card(s, r, lookups, p, card, start)
        out = row_at(Slot, p.numbers, start + at.CARD_SIZE, 0)
        out.capacity_gain = (_capacity_with(s, r, p, p.seat, card) - p.capacity[p.seat]) / 3
        if slot < current_market_size(s):
            out.on_sale = 1 + (r.number[card] - move_cost(s, r, pack(OFFER, slot))) / 15


@kernel
def _write_auction(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    write_price(p, at.LOT, False, s.lowest_bid)
    write_purchase(s, r, lookups, p, at.LOT + at.PRICE_SIZE, s.lot, s.lowest_bid, s.bidders)
    out, over, richest = row_at(Auction, p.numbers, at.AUCTION, 0), s.lowest_bid - r.number[s.lot], 0
    for seat in range(r.players):
        richest = max(richest, p.money[seat] * (has(s.bidders, seat) and seat != p.seat))
    out.premium_within[0], out.premium_within[1], out.premium = near(over, 3), near(over, 10), over / 20
    out.richest_rival = near(richest - s.lowest_bid, 20)


@kernel
def _after_buying(s: State, r: Rules, p: Prospects, seat: int, card: int, price: int) -> tuple[int, int, int]:
    """Return the seat's capacity with the card, its bill, and the cities that it could then have."""
    bill = _bill_with(s, r, p, seat, card)
    reach = s.cities[seat] + houses_for(p, seat, p.money[seat] - price - bill)
    return _capacity_with(s, r, p, seat, card), bill, reach


@kernel
def write_price(p: Prospects, start: int, passes: bool, cost: int) -> None:
    out = row_at(Price, p.numbers, start, 0)
    out.passes, out.cost, out.money_left = passes, cost / 30, min(p.money[p.seat] - cost, 100) / 40


@kernel
def write_purchase(
    s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, start: int, card: int, price: int, rivals: int
) -> None:
    _write_card(s, r, lookups, p, card, start)
    out, seat = row_at(Purchase, p.numbers, start + at.CARD_SIZE, 0), p.seat
    capacity, bill, reach = _after_buying(s, r, p, seat, card, price)
    out.capacity_gain, out.extra_bill = (capacity - p.capacity[seat]) / 3, (bill - p.bill[seat]) / 10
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
            out.rivals_gain, out.best_rival_gain = out.rivals_gain + gain / 2, max(out.best_rival_gain, gain)
