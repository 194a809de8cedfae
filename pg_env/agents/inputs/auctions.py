"""The inputs about the market and the deck, and the options of offering and bidding."""

from pg_env.agents.inputs import classic, outpost
from pg_env.agents.inputs.ledger import add_option, houses_for, near
from pg_env.agents.inputs.state import CARD_SIZE, MARKET_ROWS, OPTION_SIZE, Atlas, Inputs, Ledger
from pg_env.engine.bidding import current_market_size
from pg_env.engine.costs import move_cost
from pg_env.engine.deck import deck_size, top_back
from pg_env.engine.moves import argument_of, pack
from pg_env.engine.state import BID, MARKET_SLOTS, OFFER, PASS, PLUG, SCRAP, SOCKET, Rules, State, has
from pg_env.support.jit import by_family, kernel

capacity_with = by_family(classic.capacity_with, outpost.capacity_with)
_bill_with = by_family(classic.bill_with, outpost.bill_with)
biggest_card = by_family(classic.biggest_card, outpost.biggest_card)
_write_card = by_family(classic.write_card, outpost.write_card)


@kernel
def write_market(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    for slot in range(min(s.market_size, MARKET_ROWS)):
        card, out = s.market[slot], inputs.market[slot]
        _write_card(s, r, atlas, ledger, card, out)
        out[CARD_SIZE] = (capacity_with(s, r, ledger, s.seat, card) - ledger.capacity[s.seat]) / 3
        if slot < current_market_size(s):
            out[CARD_SIZE + 1] = 1 + (r.number[card] - move_cost(s, r, pack(OFFER, slot))) / 15
    if s.decision == SCRAP:
        _write_card(s, r, atlas, ledger, s.lot, inputs.lot[3:])


@kernel
def write_deck(s: State, r: Rules, inputs: Inputs) -> None:
    back, out, first_future = (
        top_back(s, r),
        inputs.deck,
        s.market[min(current_market_size(s), MARKET_SLOTS - 1)],
    )
    count = output = lower = strong = 0
    for card in range(1, r.card_count + 1):
        copies = s.unseen[card] * (r.back[card] == back)
        count, output = count + copies, output + copies * r.powers[card]
        lower, strong = lower + copies * (card < first_future), strong + s.unseen[card] * (r.powers[card] > 4)
    out[0], out[1], out[2], out[3] = back == PLUG, back == SOCKET, deck_size(s) / 20, s.shuffled
    out[4], out[5], out[6] = output / max(count, 1) / 4, lower / max(count, 1), strong / 8
    for i in range(s.under_size):
        out[7] += r.powers[s.under[i]] / 30
    out[8], out[9], out[10] = min(deck_size(s), 2) / 2, min(deck_size(s), 5) / 5, min(deck_size(s), 10) / 10


@kernel
def powered_with(
    s: State, r: Rules, ledger: Ledger, seat: int, card: int, price: int
) -> tuple[int, int, int]:
    """If the seat bought the card: its capacity, its bill, and the cities that it could then have."""
    bill = _bill_with(s, r, ledger, seat, card)
    reach = s.cities[seat] + houses_for(ledger, seat, ledger.money[seat] - price - bill)
    return capacity_with(s, r, ledger, seat, card), bill, reach


@kernel
def list_purchases(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    """Any card on offer, or the lowest bid: a higher one only gives away what might have been saved."""
    if s.decision == BID:
        _write_purchase(s, r, atlas, ledger, inputs, BID, s.lot, s.bidders)
        for column in range(OPTION_SIZE):
            inputs.lot[column] = inputs.options[ledger.option_count - 1, column]
        over, richest = s.lowest_bid - r.number[s.lot], 0
        for seat in range(r.players):
            richest = max(richest, ledger.money[seat] * (has(s.bidders, seat) and seat != s.seat))
        out = inputs.auction
        out[0], out[1], out[2], out[3] = (
            near(over, 3),
            near(over, 10),
            over / 20,
            near(richest - s.lowest_bid, 20),
        )
        return
    for i in range(s.move_count):
        if s.moves[i] != PASS:
            _write_purchase(
                s, r, atlas, ledger, inputs, s.moves[i], s.market[argument_of(s.moves[i])], s.in_phase
            )


@kernel
def _write_purchase(
    s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs, move: int, card: int, rivals: int
) -> None:
    seat, price = s.seat, move_cost(s, r, move)
    option = inputs.options[add_option(ledger, inputs, move, price)]
    _write_card(s, r, atlas, ledger, card, option[3:])
    capacity, bill, reach = powered_with(s, r, ledger, seat, card, price)
    option[14], option[15] = (capacity - ledger.capacity[seat]) / 3, (bill - ledger.bill[seat]) / 10
    option[16] = near(min(capacity, reach) - ledger.powered[seat], 3)
    option[17], option[18] = near(capacity - reach, 5), near(capacity - r.end_cities, 4)
    option[19] = near(reach - s.cities[seat] - ledger.houses[seat], 3)
    option[20] = near(ledger.money[seat] - price - bill, 25)
    for rival in range(r.players):
        if rival != seat:
            level = s.cities[rival] == s.cities[seat]
            option[21] += level and biggest_card(s, r, seat) < biggest_card(s, r, rival) < r.number[card]
            if has(rivals, rival) and ledger.money[rival] > price:
                gain = max(capacity_with(s, r, ledger, rival, card) - ledger.capacity[rival], 0) / 3
                option[22], option[23] = option[22] + gain / 2, max(option[23], gain)
