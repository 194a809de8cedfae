"""Reading a position of any edition but Outpost."""

from pg_env.engine import state
from pg_env.engine.classic import state as classic
from pg_env.engine.classic.outages import HOUSES_FOR_EACH_PLAYER
from pg_env.engine.classic.planned_market import STEP_3_MARKET
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.restoring import kernels, table
from pg_env.engine.restoring.decisions import read_decision
from pg_env.engine.restoring.deck import read_deck
from pg_env.engine.restoring.errors import Path, require
from pg_env.engine.restoring.fuel import read_fuel
from pg_env.engine.restoring.reader import ClassicReader
from pg_env.engine.state import AUCTIONS, BUILDING, BUREAUCRACY


def read_classic(reader: ClassicReader, seed: int) -> None:
    s, r = reader.s, reader.r
    table.read_zone(reader)
    s.zone = r.zones.tolist().index(s.areas)
    cards = _read_cards(reader)
    buyer = next(
        (seat for seat in reader.seats if len(_plants_among(reader, cards[seat])) > MAX_PLANTS), None
    )
    table.read_phase(reader, _likely_decision(reader, buyer is not None))
    _read_marks(reader)
    _read_promos(reader, cards)
    table.read_houses(reader, r.trust_houses)
    _read_building_rules(reader)
    table.read_money(reader)
    _read_step(reader)
    table.read_turn(reader, cards, buyer)
    _read_plants(reader, cards)
    read_fuel(reader)
    _read_market(reader)
    _read_discount(reader, cards)
    read_decision(reader)
    read_deck(reader, seed)
    if r.staged_deck:
        s.depleted_twice = s.shuffled and s.pile_size == 1 and not s.under_size
        cause = "the whole market is on sale only once the deck has run out twice"
        require(s.depleted_twice or not s.market_open, ("whole_market_on_sale",), cause)


def _read_cards(reader: ClassicReader) -> list[list[int]]:
    """Return each company's plants and mines. A mine may also be given among the plants."""
    cards = []
    for seat, company in enumerate(reader.companies):
        who = reader.who(seat)
        plants = reader.lay(reader.field_of(seat, "plants"), f"the plants of {who}", company.plants)
        field = reader.field_of(seat, "mines")
        mines = reader.lay(field, f"the mines of {who}", company.mines)
        for card in mines:
            require(
                reader.r.mine_bit[card], field, f"card {reader.name(card)} is no mine: move it to the plants"
            )
        cards.append(plants + mines)
    return cards


def _plants_among(reader: ClassicReader, cards: list[int]) -> list[int]:
    return [card for card in cards if not reader.r.mine_bit[card]]


def _likely_decision(reader: ClassicReader, has_extra_plant: bool) -> str | None:
    keys = reader.table
    if keys.auction.card is not None:
        return "bid"
    if keys.new_plant is not None or (has_extra_plant and keys.phase == "auctions"):
        return "scrap"
    if keys.scrapped is not None:
        return "drop"
    return "sell" if keys.selling else None


def _read_marks(reader: ClassicReader) -> None:
    s, r = reader.s, reader.r
    field = ("marked",)
    reader.write("blocked", reader.table.blocked, None if r.blocked.any() else [])
    marked = reader.cities(field, reader.table.marked)
    require(r.starting_cities or not marked, field, "only a game with default starting cities has marks")
    require(len(marked) <= reader.players, field, "each player marks one city: take a mark away")
    require(not r.foreign[marked].any(), field, "a foreign city takes no mark: take it away")
    s.owners[marked] = state.MARKED
    s.mark_count = len(marked)


def _read_promos(reader: ClassicReader, cards: list[list[int]]) -> None:
    s = reader.s
    keys = reader.table
    if keys.transformer_on is not None:
        field: Path = ("transformer_on",)
        reader.lay(field, f"plant {keys.transformer_on!s:.40}", ["transformer"], promos=True)
        s.transformed = reader.card(field, keys.transformer_on)
        is_owned = any(s.transformed in cards[seat] for seat in reader.seats)
        require(is_owned, field, f"no player owns plant {keys.transformer_on}: choose another")
    for seat, company in enumerate(reader.companies):
        who = reader.who(seat)
        field = reader.field_of(seat, "promos")
        for name in company.promos:
            card = reader.card(field, name)
            if card == state.TRANSFORMER:
                cause = f"choose the plant of {who} that has the Transformer Station"
                require(s.transformed in cards[seat], ("transformer_on",), cause)
                continue
            is_kept = card in (state.WAREHOUSE, state.THEME_PARK, state.SUPPLY_CONTRACT)
            require(
                is_kept and seat in reader.seats, field, f"{who} cannot keep the card {name}: take it away"
            )
            reader.lay(field, f"the promo cards of {who}", [name], promos=True)
            s[name] = 1 << seat
            if card == state.THEME_PARK:
                s.cities[seat] += 1
    s.contract_due = keys.contract_due
    may_wait = s.supply_contract and reader.phase == BUILDING
    require(may_wait or not s.contract_due, ("contract_due",), "no Supply Contract waits for building to end")


def _read_building_rules(reader: ClassicReader) -> None:
    """Read what some boards have: first cities, foreign cities, jumps and outages."""
    s, r = reader.s, reader.r
    for seat, company in enumerate(reader.companies):
        field = reader.field_of(seat, "houses")
        has_house = s.owners >> seat & 1 == 1
        if seat not in reader.seats:
            require(not r.foreign[has_house].any(), field, "the Trust stands in no foreign city: take it out")
            continue
        if r.limits_first_house and has_house.any():
            cause = f"seat {seat} has no city that may take a first house: add the one where it began"
            require(r.first_city[has_house].any(), field, cause)
        jumped = company.jumped
        if jumped is None:
            jumped = r.round1_needs_jump and s.round_number == 1 and has_house.sum() > 1
        if jumped:
            cause = f"a seat that has jumped has two first cities: add one for seat {seat}, or undo its jump"
            require(r.first_city[has_house].sum() > 1, ("jumped", seat), cause)
            s.jumped |= 1 << seat
    has_built = r.outage_penalty and s.phase in (BUILDING, BUREAUCRACY)
    s.houses_built = reader.number("houses_built", 0, min(s.cities.sum(), 127) if has_built else 0)
    if s.houses_built > HOUSES_FOR_EACH_PLAYER * reader.players:
        s.outage = r.outage_penalty


def _read_step(reader: ClassicReader) -> None:
    s, r = reader.s, reader.r
    table.read_step_3_card(reader)
    s.shuffled = s.step3_card != state.IN_DECK
    if r.staged_deck:
        s.shuffled = reader.table.deck.shuffled
    elif r.planned_market:
        s.shuffled = False
        cause = "on this board the Step 3 card comes up only in the bureaucracy: change the phase or the Step"
        require(s.step == 3 or not s.step3_card or s.phase == BUREAUCRACY, ("step3_drawn",), cause)
    elif r.step3_card_starts_step2 and s.step == 2:
        s.shuffled = True
    elif r.step3_card_starts_step2 and s.step == 1:
        cause = "the Step 3 card has come up once, so choose Step 2"
        require(s.step3_card != state.RESOLVED, ("step",), cause)
    is_in_zone = s.areas >> r.area[: r.city_count] & 1 == 1
    is_map_full = r.full_map_starts_step2 and s.owners[: r.city_count][is_in_zone].all()
    # The Theme Park can be bought after the building phase.
    built = reader.most - 1 if s.theme_park else reader.most
    table.check_step(reader, built, r.step3_card_starts_step2 or is_map_full)


def _read_plants(reader: ClassicReader, cards: list[list[int]]) -> None:
    s, r = reader.s, reader.r
    keys = reader.table
    is_bought = any(r.phase_out_card in cards[seat] for seat in reader.seats)
    s.phased_out = is_bought if keys.uranium_phased_out is None else keys.uranium_phased_out
    cause = "uranium is no longer refilled once, and only once, a player has bought the plant that ends that"
    require(is_bought <= s.phased_out <= (r.phase_out_card > 0), ("uranium_phased_out",), cause)
    if s.decision == state.SCRAP:
        held = _plants_among(reader, cards[s.seat])
        cause = f"seat {s.seat} has no fourth plant to make it scrap one: change the player to move"
        require(len(held) > MAX_PLANTS, ("to_move",), cause)
        cause = (
            f"seat {s.seat} has a plant too many: choose the one that it has just bought, or take one away"
        )
        require(keys.new_plant is not None, ("new_plant",), cause)
        s.lot = reader.card(("new_plant",), keys.new_plant)
        require(s.lot in held and s.lot != s.transformed, ("new_plant",), cause)
    for seat, owned in enumerate(cards):
        kept = [card for card in owned if card != s.lot]
        cause = f"{reader.who(seat)} may have three plants at most: take one away"
        require(len(_plants_among(reader, kept)) <= MAX_PLANTS, reader.field_of(seat, "plants"), cause)
        for card in kept:
            kernels.put_card(reader.states, reader.setup.rules, seat, card)
    if s.decision == state.DROP:
        s.scrapped = reader.lay(("scrapped",), "the box", [keys.scrapped])[0]
        s.drops_left = reader.number("drops_left", 0, r.stores[s.scrapped], r.stores[s.scrapped])


def _read_market(reader: ClassicReader) -> None:
    s, r = reader.s, reader.r
    keys = reader.table
    market = sorted(reader.lay(("market",), "the market", keys.market))
    if r.planned_market:
        s.market_open = True
        reader.market_spaces = STEP_3_MARKET if s.step3_card else int(r.market_size)
    elif r.step2_shrinks_market and reader.past_step_1:
        reader.market_spaces -= 1
    most = max(r.market_size, reader.market_spaces)
    require(len(market) <= most, ("market",), f"the market has only {most} spaces: take cards out")
    s.market[: len(market)] = market
    s.market_size = len(market)
    next_card = s.market[r.current_market]
    if r.next_ecological_on_sale and r.fuel_of[next_card] == classic.ECOLOGICAL and not r.mine_bit[next_card]:
        s.sale_slots += 1
    if r.staged_deck:
        s.market_open = keys.whole_market_on_sale
    s.sold = reader.has_begun if keys.sold is None else keys.sold
    s.opted_out = keys.opted_out
    s.discount_expired = keys.discount_expired


def _read_discount(reader: ClassicReader, cards: list[list[int]]) -> None:
    """By default the discount lies on the lowest plant, unless a lower one was bought in this round."""
    s = reader.s
    field = ("discounted",)
    has_token = reader.r.discount and s.phase == AUCTIONS and s.market_size
    if reader.table.discounted is not None:
        s.discounted = reader.card(field, reader.table.discounted)
        require(has_token, field, "no plant has a discount in this phase, or on this board: take it off")
        cause = f"only the lowest plant, {reader.name(s.market[0])}, can have the discount"
        require(s.discounted == s.market[0], field, cause)
    elif has_token and "discounted" not in reader.snapshot:
        bought = [card for owned in cards for card in owned if s.round_number == 1 or card == s.lot]
        if min(bought, default=state.CARD_IDS) > s.market[0]:
            s.discounted = s.market[0]
