"""What every edition's position has: the phase, the houses, the money, the Step and the turn."""

from collections import Counter
from collections.abc import Sequence

from pg_env.engine import state
from pg_env.engine.restoring import kernels
from pg_env.engine.restoring.errors import PositionError, require
from pg_env.engine.restoring.reader import Reader, bits_of
from pg_env.engine.state import AUCTIONS, BUILDING, BUREAUCRACY, NOBODY, SETTING_UP, TRUST
from pg_env.engine.words import VERBS


def read_zone(reader: Reader) -> None:
    """Read the areas in play, which on some boards decide what the cards are."""
    r = reader.r
    only_zone = [area for i, area in enumerate(reader.setup.board.areas) if r.zones[0] >> i & 1]
    reader.write("areas", reader.table.areas, only_zone if r.zone_count == 1 else None)
    reader.card_ids = reader.setup.cards_in_zone(int(reader.s.areas))


def read_phase(reader: Reader, decision: str | None) -> None:
    """Read the round, the phase and the decision, of which the other keys may already tell."""
    table = reader.table
    r = reader.r
    reader.s.round_number = reader.number("round", 1, r.max_rounds)
    phases = [*reader.decisions, "over"]
    require(table.phase in phases, ("phase",), f"choose the phase from {', '.join(phases)}")
    if table.phase == "over":
        reader.phase = BUREAUCRACY if table.truncated else BUILDING
        reader.decision = state.NO_DECISION
        return
    verbs = reader.decisions[table.phase]
    verb = table.decision or decision or verbs[0]
    if table.phase == "setup" and not r.trust:
        verb = table.decision or "mark"
    field = ("decision",) if table.decision else ("phase",)
    advice = f"change the phase, or choose from {', '.join(verbs)}"
    require(verb in verbs, field, f"the {table.phase} phase has no decision to {verb:.40}: {advice}")
    require(r.trust or verb != "trust", ("decision",), "only two players play against the Trust")
    reader.phase = state.PHASES.index(table.phase)
    reader.decision = VERBS.index(verb)


def read_houses(reader: Reader, trust_houses: int) -> None:
    """Read the Step, and build every house. The Trust has so many houses for the map."""
    s, r = reader.s, reader.r
    houses = [
        reader.cities(reader.field_of(seat, "houses"), company.houses)
        for seat, company in enumerate(reader.companies)
    ]
    for seat in reader.seats:
        on_outposts = s.cities[seat] if r.is_outpost else 0
        cause = f"a player has only {r.houses} houses: take some from seat {seat}"
        require(len(houses[seat]) + on_outposts <= r.houses, ("houses", seat), cause)
    reader.most = max(len(houses[seat]) + int(s.cities[seat]) for seat in reader.seats)
    s.step = reader.number("step", 1, 3, _usual_step(reader))
    _check_room(reader, houses)
    kernels.open_map(reader.states, reader.setup.rules)
    s.trust_houses = trust_houses
    for seat, cities in enumerate(houses):
        for city in cities:
            is_marked = seat in reader.seats and s.owners[city] & state.MARKED
            name = reader.setup.city_names[city]
            require(not is_marked, ("marked",), f"{name} has a player's house, so take its mark away")
            kernels.put_house(reader.states, reader.setup.rules, seat, city)
    require(s.trust_houses >= 0, ("trust", "houses"), f"the Trust has only {r.trust_houses} houses")
    s.phase = reader.phase
    s.high_bidder = NOBODY


def _usual_step(reader: Reader) -> int | None:
    if reader.most < reader.r.step2_cities:
        return 1
    # Amid the building phase, enough cities for Step 2 do not say whether it has begun.
    return None if reader.phase == BUILDING else 2


def _check_room(reader: Reader, houses: list[list[int]]) -> None:
    s, r = reader.s, reader.r
    is_open = (r.opens <= s.step) & (r.spaces < state.FAR)
    for city, built in Counter(city for cities in houses for city in cities).items():
        room = is_open[city].sum()
        if room and r.trust and city in houses[TRUST]:  # It takes a second space before that opens.
            room = max(room, min(r.space_count[city], 2))
        if built > room:
            owner = max(seat for seat, cities in enumerate(houses) if city in cities)
            raise PositionError(
                reader.field_of(owner, "houses"),
                f"{reader.setup.city_names[city]} has {built}, and room for {room} in Step {s.step}: "
                "take a house away, or change the Step",
            )


def read_money(reader: Reader) -> None:
    """A seat whose money is left out is taken to have the most that any other has."""
    s = reader.s
    money = reader.for_each_seat("money", "the money", reader.table.money)
    guess = max((amount for amount in money if amount is not None), default=reader.r.money)
    for seat, amount in enumerate(money):
        s.money[seat] = guess if amount is None else amount
        if amount is None:
            is_hidden = reader.r.hidden_money and reader.table.phase != "over"
            require(is_hidden, ("money", seat), f"enter the money of seat {seat}, since it is not hidden")
            s.guessed |= 1 << seat


def read_recent(reader: Reader) -> None:
    recent = reader.table.recent
    for row, key in ((state.THIS_ROUND, "this_round"), (state.LAST_ROUND, "last_round")):
        rows = getattr(recent, key)
        if rows is not None:
            require(
                [len(numbers) for numbers in rows] == [state.RECENT_WIDTH] * reader.players,
                ("recent", key),
                f"{recent.title(key)} need {state.RECENT_WIDTH} numbers for each player",
            )
            reader.s.recent[row, : reader.players] = rows


def read_step_3_card(reader: Reader) -> None:
    """Read whether the Step 3 card has come up, and so what the market is like."""
    s, r = reader.s, reader.r
    drawn = s.step == 3 if reader.table.step3_drawn is None else reader.table.step3_drawn
    require(r.has_step3_card or not (drawn or s.step == 3), ("step",), "this board has no Step 3")
    require(drawn or s.step < 3, ("step3_drawn",), "Step 3 begins only after its card has come up")
    if drawn:
        s.step3_card = state.DRAWN if s.step < 3 and s.phase == AUCTIONS else state.RESOLVED
        waits = s.phase == AUCTIONS or s.phase >= (BUREAUCRACY if r.is_outpost else BUILDING)
        require(waits or s.step == 3, ("step",), "the Step 3 card has come up, so choose Step 3")
    reader.past_step_1 = s.step > 1 or s.step3_card == state.RESOLVED
    s.market_open = s.step == 3
    s.sale_slots = r.current_market
    # The Step 3 card takes a space of the market, and later leaves with the lowest card.
    reader.market_spaces = int(r.market_size - s.step3_card)


def check_step(reader: Reader, built: int, starts_step_2: bool = False) -> None:
    """Check the Step and the phase against the most cities that a seat had when building last ended.

    With `starts_step_2`, something other than a seat's cities can have started Step 2.
    """
    s, r = reader.s, reader.r
    most = reader.most
    if s.step == 2 and not starts_step_2:
        require(r.step2_cities < state.NEVER, ("step",), "this board has no Step 2")
        cause = f"Step 2 begins with {r.step2_cities} cities: add houses, or choose Step 1"
        require(most >= r.step2_cities, ("step",), cause)
    if s.phase != BUILDING:
        require(s.step > 1 or built < r.step2_cities, ("step",), f"with {most} cities, Step 2 has begun")
        cause = f"with {most} cities, the game ended after building: take houses away, or change the phase"
        require(built < r.end_cities, ("phase",), cause)
    if reader.table.phase == "over" and reader.table.truncated:
        cause = f"the game stops at its round limit only in round {r.max_rounds}"
        require(s.round_number == r.max_rounds, ("truncated",), cause)
    elif reader.table.phase == "over":
        cause = f"the game is over only once a seat has {r.end_cities} cities"
        require(most >= r.end_cities, ("phase",), cause)
    if s.phase == SETTING_UP:
        cause = "set-up comes in round 1, before any player builds: change the phase"
        require(s.round_number == 1 and not s.connected, ("phase",), cause)


def read_turn(reader: Reader, cards: Sequence[list[int]], buyer: int | None = None) -> None:
    """Read who is to move, unless an auction decides that.

    Each seat has these cards. The other keys may already tell which seat has just bought one.
    """
    s, r = reader.s, reader.r
    precedence = [(s.cities[seat], sorted(cards[seat], reverse=True)) for seat in reader.seats]
    reader.write("order", reader.table.order, sorted(reader.seats, key=precedence.__getitem__, reverse=True))
    s.order[:] = s.first_order
    order = s.order[: reader.players].tolist()
    s.decision = reader.decision
    if s.phase == AUCTIONS:
        _read_buyers(reader, order, buyer)
    elif s.phase == SETTING_UP:
        _read_turn_of_set_up(reader, order)
    elif s.decision not in (state.BID, state.ATTACH, state.NO_DECISION):
        first = order[0] if s.decision == state.RUN else order[-1]
        s.seat = reader.seat(("to_move",), reader.table, first)
        s.turn = order.index(s.seat)
    reader.is_untouched = s.round_number == 1 and not any(cards)
    have_left = 0 if s.phase == SETTING_UP else reader.players - int(s.in_phase).bit_count()
    reader.has_begun = have_left > 0
    if not r.trust:
        s.trust_served = s.phase != SETTING_UP
    elif reader.trust.served is not None:
        s.trust_served = reader.trust.served
    else:  # It is served after a purchase is complete.
        s.trust_served = have_left > (1 if s.decision in (state.SCRAP, state.DROP) else 0)


def _read_buyers(reader: Reader, order: list[int], buyer: int | None) -> None:
    s = reader.s
    table = reader.table
    waiting = order
    if s.decision in (state.SCRAP, state.DROP):
        buyer = reader.seat(("to_move",), table, buyer)
        waiting = [seat for seat in order if seat != buyer]
    else:
        buyer = None
        if s.decision == state.OFFER:
            waiting = order[order.index(reader.seat(("to_move",), table, order[0])) :]
    if table.may_buy is not None:
        waiting = reader.seats_in(("may_buy",), table.may_buy)
    cause = "nobody is left to offer a card: let a player buy, or change the phase"
    require(waiting or s.decision != state.OFFER, ("may_buy",), cause)
    buys_again = buyer in waiting and not reader.setup.board.rule_set.second_purchase
    require(not buys_again, ("may_buy",), f"seat {buyer} has just bought a plant, and so may buy no other")
    s.in_phase = bits_of(waiting)
    s.seat = min(waiting, key=order.index, default=0) if buyer is None else buyer


def _read_turn_of_set_up(reader: Reader, order: list[int]) -> None:
    s, r = reader.s, reader.r
    if s.decision == state.MARK:
        cause = "cities are marked only in a game with default starting cities: change the phase"
        require(r.starting_cities, ("decision",), cause)
        require(s.mark_count < reader.players, ("marked",), "each player has marked a city: change the phase")
        s.turn = s.mark_count + 1
        s.seat = order[s.mark_count]
        return
    placed = r.trust_houses - s.trust_houses
    cause = f"set-up gives the Trust only {r.trust_setup_houses} houses: take some away, or change the phase"
    require(placed < r.trust_setup_houses, ("trust", "houses"), cause)
    s.turn = reader.number("turn", placed + 1, r.trust_setup_houses, placed + 1)
    s.seat = order[s.turn // 2 % 2]


def put_on_sale(reader: Reader, card: int) -> None:
    """Make a card of the current market the one that is up for auction."""
    s = reader.s
    on_sale = s.market[: s.market_size if s.market_open else s.sale_slots].tolist()
    cause = f"{reader.name(card)} is not on sale: choose a card of the current market, during the auctions"
    require(card in on_sale and s.phase == AUCTIONS, ("auction", "card"), cause)
    s.lot = card
    s.lot_slot = on_sale.index(card)


def read_bids(reader: Reader, lowest: int, allowed: list[int]) -> None:
    """Read the bids on `s.lot`, which these seats may buy. `s.seat` is the one who bids first."""
    s = reader.s
    auction = reader.table.auction
    name = reader.name(s.lot)
    field = ("auction", "bidders")
    bidders = allowed if auction.bidders is None else reader.seats_in(field, auction.bidders)
    require(bidders, field, "nobody is left to bid: add a bidder")
    for seat in bidders:
        require(seat in allowed, field, f"seat {seat} may not buy {name}: take it out of the auction")
    s.bidders = bits_of(bidders)
    s.lowest_bid = lowest
    first = int(s.seat)
    if auction.high_bidder is not None or auction.high_bid is not None:
        _read_high_bid(reader, lowest, bidders)
        first = s.high_bidder + 1
    elif s.lot < state.STEP_3:
        may_open = first in bidders and reader.can_pay(first, lowest - reader.savings[first])
        cause = f"seat {first} is to offer, and cannot bid {lowest} on {name}: choose another card"
        require(may_open, ("auction", "card"), cause)
    s.seat = min(bidders, key=lambda seat: (seat - first) % reader.players)


def _read_high_bid(reader: Reader, lowest: int, bidders: list[int]) -> None:
    s = reader.s
    auction = reader.table.auction
    if auction.high_bidder is None:
        cause = f"choose who has bid {auction.high_bid}, or leave the high bid empty"
        raise PositionError(("auction", "high_bidder"), cause)
    leader = reader.seat(("auction", "high_bidder"), auction)
    cause = f"seat {leader} is no longer bidding: choose another high bidder, or let it bid"
    require(leader in bidders, ("auction", "high_bidder"), cause)
    cause = f"seat {leader} has no rival left, so the card is sold: add a bidder, or end the auction"
    require(len(bidders) > 1, ("auction", "bidders"), cause)
    field = ("auction", "high_bid")
    if auction.high_bid is None:
        raise PositionError(field, f"enter what seat {leader} has bid, or choose no high bidder")
    bid = auction.high_bid
    require(bid >= lowest, field, f"the bidding starts at {lowest}: raise the high bid")
    can_pay = reader.can_pay(leader, bid - reader.savings[leader])
    cause = f"seat {leader} has only {s.money[leader]} Elektro, and cannot bid {bid}"
    require(can_pay, field, f"{cause}: lower the high bid, or give that player more money")
    s.high_bidder = leader
    s.high_bid = bid
    s.lowest_bid = bid + 1
