"""Reading the decision of a classic position, and the tasks that wait beneath it."""

from itertools import dropwhile

from pg_env.engine import state
from pg_env.engine.classic import state as task
from pg_env.engine.classic.market import DISCOUNTED_BID
from pg_env.engine.classic.promos import LOWEST_BID
from pg_env.engine.restoring.errors import require
from pg_env.engine.restoring.reader import ClassicReader
from pg_env.engine.restoring.table import put_on_sale, read_bids
from pg_env.engine.state import AUCTIONS, BUILDING, BUREAUCRACY, NEXT_OFFER, STEP_3

MAX_DRAWS = 4  # No more cards are ever owed to the market at once.

_AFTER_PURCHASE = [task.TRUST_TAKES_PLANT, NEXT_OFFER]

# These tasks follow each decision, the first of them first.
_FOLLOWING = {
    state.PLACE_TRUST: [state.SET_UP_TRUST, task.MARK_CITIES, task.START_AUCTIONS],
    state.MARK: [task.MARK_CITIES, task.START_AUCTIONS],
    state.OFFER: [NEXT_OFFER],
    state.BID: [NEXT_OFFER],
    state.BUY: [task.NEXT_BUYER],
    state.BUILD: [task.NEXT_BUILDER],
    state.RUN: [task.NEXT_PRODUCER],
    state.SELL_URANIUM: [task.NEXT_SELLER, task.RESUPPLY],
}

# A promo card can interrupt any draw. In each phase, one of these follows the draws; by default the first.
_AFTER_DRAWS = {
    AUCTIONS: [_AFTER_PURCHASE, [NEXT_OFFER], [task.RESOLVE_STEP_3, task.START_RESOURCES]],
    BUILDING: [[task.KEEP_BUILDING, task.NEXT_BUILDER]],
    BUREAUCRACY: [[task.END_ROUND], [task.NEXT_PRODUCER]],
}


def read_decision(reader: ClassicReader) -> None:
    s = reader.s
    lot = state.NO_CARD
    if s.decision == state.BID:
        lot = reader.card(("auction", "card"), reader.table.auction.card)
    elif s.decision == state.ATTACH:
        lot = state.TRANSFORMER
    pending = _pending(reader, lot)
    reader.push(*pending)
    reader.market_spaces -= pending.count(task.DRAW)
    _check_market(reader, pending)
    if s.phase == AUCTIONS:
        s.turn = reader.players if s.round_number > 1 or reader.r.starting_cities else 0
    elif task.END_ROUND in pending or reader.table.truncated:
        s.turn = reader.players
    elif lot and s.phase == BUILDING:
        s.turn = reader.number("turn", 0, reader.players - 1)
    if lot >= STEP_3:
        _read_promo_auction(reader, lot)
    elif lot:
        _read_plant_auction(reader, lot)
    else:
        _read_other_decision(reader)
    cause = "plants run only in the bureaucracy: change the phase, or let none have run"
    require(s.decision == state.RUN or not reader.table.ran, ("ran",), cause)
    cause = "mines sell only when their owner is asked to: change the decision, or let none sell"
    require(s.decision == state.SELL_URANIUM or not reader.table.selling, ("selling",), cause)


def _pending(reader: ClassicReader, lot: int) -> list[int]:
    """Return the tasks that wait. Only a draw leaves them in doubt."""
    s = reader.s
    if lot >= STEP_3 or (s.decision == state.PLACE_TRUST and s.phase == BUILDING):
        return _pending_amid_draws(reader, lot)
    if s.decision not in (state.SCRAP, state.DROP):
        return _FOLLOWING.get(s.decision, [])
    # At a real table, the plant that was bought is often replaced before its buyer scraps.
    is_planned = reader.r.planned_market and s.step < 3
    if is_planned or s.market_size >= reader.market_spaces:
        return _AFTER_PURCHASE
    return [task.DRAW, *_AFTER_PURCHASE]


def _pending_amid_draws(reader: ClassicReader, lot: int) -> list[int]:
    s = reader.s
    names = reader.table.pending
    endings = _AFTER_DRAWS[s.phase]
    if names is None:
        draws = [task.DRAW] * min(reader.market_spaces - s.market_size, MAX_DRAWS)
        if lot == state.THEME_PARK:
            draws.append(task.REPLACE_TOO_SMALL)
        return draws + endings[0]
    pending = [task.TASK_NAMES.index(name) for name in names if name in task.TASK_NAMES]
    rest = [*dropwhile((task.DRAW, task.REPLACE_TOO_SMALL).__contains__, pending)]
    fits = len(pending) <= MAX_DRAWS + 3 and rest in endings
    is_early = s.in_phase and task.START_RESOURCES in rest
    require(fits and not is_early, ("pending",), "that work cannot follow in this position: leave it out")
    return pending


def _check_market(reader: ClassicReader, pending: list[int]) -> None:
    """Refuse a market that holds a plant which the rules would have replaced."""
    s, r = reader.s, reader.r
    if r.remove_too_small and s.market_size and task.REPLACE_TOO_SMALL not in pending:
        cause = f"plant {reader.name(s.market[0])} leaves the market once a player has {reader.most} cities"
        require(r.number[s.market[0]] > reader.most, ("market",), f"{cause}: replace it")
    if r.step1_barred_fuels and not s.shuffled and task.DRAW not in pending:
        for card in s.market[: min(s.sale_slots, s.market_size)]:
            cause = f"in Step 1 the fuel of plant {reader.name(card)} keeps it from being on sale: replace it"
            require(not int(r.step1_barred_fuels) >> int(r.fuel_of[card]) & 1, ("market",), cause)


def _read_promo_auction(reader: ClassicReader, lot: int) -> None:
    s = reader.s
    field = ("auction", "card")
    require(lot in reader.card_ids.values(), ("decision",), "this game has no Transformer Station")
    name = reader.name(lot)
    is_sold = state.TRANSFORMER <= lot <= state.SUPPLY_CONTRACT
    require(is_sold, field, f"the card {name} is never sold: choose another")
    reader.lay(field, "the auction", [name], promos=True)
    allowed = [seat for seat in reader.seats if lot != state.TRANSFORMER or s.plant_count[seat]]
    if s.decision == state.BID:
        s.lot = lot
        s.seat = s.order[0]
        read_bids(reader, LOWEST_BID, allowed)
    else:
        s.seat = reader.seat(("to_move",), reader.table)
        cause = f"seat {s.seat} has no plant for the Transformer Station: choose another player"
        require(s.seat in allowed, ("to_move",), cause)


def _read_plant_auction(reader: ClassicReader, lot: int) -> None:
    s, r = reader.s, reader.r
    put_on_sale(reader, lot)
    allowed = s.in_phase
    if r.bars_uranium and r.fuel_of[lot] == r.uranium:
        allowed &= s.uranium_buyers
    lowest = DISCOUNTED_BID if lot == s.discounted else int(r.number[lot])
    read_bids(reader, lowest, [seat for seat in reader.seats if allowed >> seat & 1])


def _read_other_decision(reader: ClassicReader) -> None:
    s, r = reader.s, reader.r
    if s.decision == state.DROP:
        s.decision = state.NO_DECISION
        reader.run(task.DROP_FUEL)
        cause = f"seat {s.seat} has no fuel that it may drop: choose another decision"
        require(s.decision == state.DROP, ("decision",), cause)
    elif s.decision == state.RUN:
        _read_runs(reader)
    elif s.decision == state.SELL_URANIUM:
        _read_sales(reader)
    elif s.decision == state.PLACE_TRUST and s.phase == BUILDING:
        may_follow = r.trust_builds_by_cost and s.trust_houses
        require(may_follow, ("decision",), "the Trust has no house for a player to place")
        s.trust_cost = reader.number("built_cost", 0, 999)
    elif reader.table.phase == "over":
        _end_game(reader)


def _read_runs(reader: ClassicReader) -> None:
    s = reader.s
    plants = s.plants[s.seat].tolist()
    for card in {reader.card(("ran",), name) for name in reader.table.ran}:
        require(card in plants, ("ran",), f"seat {s.seat} has no plant {reader.name(card)}: take it out")
        s.ran |= 1 << plants.index(card)
        s.output += reader.r.powers[card]
        if card == s.transformed:
            s.output += 1


def _read_sales(reader: ClassicReader) -> None:
    s, r = reader.s, reader.r
    may_sell = s.mines[s.seat] and s.uranium_market < r.uranium_slots
    cause = f"to sell, seat {s.seat} needs a mine and room on the uranium market: choose another decision"
    require(may_sell, ("decision",), cause)
    for name in reader.table.selling:
        mine = r.mine_bit[reader.card(("selling",), name)]
        require(mine & s.mines[s.seat], ("selling",), f"seat {s.seat} has no mine {name}: take it out")
        s.ran |= mine


def _end_game(reader: ClassicReader) -> None:
    """The position already has whatever the last round pays."""
    s = reader.s
    money = s.money.copy()
    uranium = s.uranium_market
    reader.run(task.END_ROUND if reader.table.truncated else task.NEXT_BUILDER)
    s.money[:] = money
    s.uranium_market = uranium
    s.recent[:] = 0
