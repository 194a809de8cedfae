"""The order of play in the classic game: its tasks, and the moves of each decision."""

from pg_env.engine import bidding, rounds
from pg_env.engine.chance import below
from pg_env.engine.classic import auctions, building, fuel, market, plants, promos, trust
from pg_env.engine.classic import state as task
from pg_env.engine.classic.state import MAX_PLANTS, Rules, State
from pg_env.engine.deck import take_top
from pg_env.engine.network import most_cities
from pg_env.engine.state import (
    ATTACH,
    BID,
    BLOCKED,
    BUILD,
    BUILDING,
    BUREAUCRACY,
    BUY,
    DEAL_STREAM,
    DROP,
    FINISHED,
    MARK,
    NEXT_OFFER,
    NO_DECISION,
    OFFER,
    PASS,
    PLACE_TRUST,
    RESOURCES,
    RUN,
    SCRAP,
    SELL,
    SET_UP,
    SET_UP_TRUST,
    STEP_3,
    TRUNCATED,
    allow,
    ask,
    push,
)
from pg_env.engine.trust import list_adjacent_houses, place_trust_house, set_up_trust
from pg_env.support.jit import inlined, kernel


@kernel
def deal(s: State, r: Rules, seed: int) -> None:
    rounds.deal_shared(s, r, seed)
    for city in range(r.city_count):
        for _ in range(r.blocked[city]):
            _block_a_space(s, r, r.spaces[city, 0])


@kernel
def _block_a_space(s: State, r: Rules, cost: int) -> None:
    while True:
        city = below(s, DEAL_STREAM, r.city_count)
        if r.spaces[city, 0] == cost and s.owners[city] == 0:
            s.owners[city] = BLOCKED
            return


@kernel
def _set_up(s: State, r: Rules) -> None:
    rounds.set_up_shared(s, r)
    while r.zones[s.zone] != s.areas:
        s.zone += 1
    for kind in range(r.fuel_count):
        s.fuel_market[kind], s.supply[kind] = r.start[kind], r.tokens[kind] - r.start[kind]
    for _ in range(r.market_size):
        market.add_to_market(s, r, take_top(s))
    push(s, task.START_AUCTIONS)
    push(s, task.MARK_CITIES)
    push(s, SET_UP_TRUST)


@kernel
def _begin_phase(s: State, r: Rules, phase: int, turn: int) -> None:
    s.phase, s.turn = phase, turn
    if rounds.step_3_is_due(s):
        rounds.begin_step_3(s, r)


@kernel
def _start_resources(s: State, r: Rules) -> None:
    if s.round_number == 1 or r.order_after_auctions:
        auctions.determine_order(s, r)
    _begin_phase(s, r, RESOURCES, r.players)
    push(s, task.NEXT_BUYER)


@kernel
def _next_buyer(s: State, r: Rules) -> None:
    if s.turn == 0:
        s.phase, s.turn = BUILDING, r.players
        push(s, task.NEXT_BUILDER)
        return
    s.turn -= 1
    if r.trust and s.turn == 0:
        trust.trust_takes_fuel(s, r)
    push(s, task.NEXT_BUYER)
    ask(s, BUY, s.order[s.turn])


@kernel
def _next_builder(s: State, r: Rules) -> None:
    if s.turn > 0:
        s.turn -= 1
        push(s, task.NEXT_BUILDER)
        ask(s, BUILD, s.order[s.turn])
    elif most_cities(s, r) >= r.end_cities:
        _end_game(s, r, FINISHED)
    else:
        if s.contract_due:
            s.contract_due = False
            promos.apply_supply_contract(s, r)
        _begin_phase(s, r, BUREAUCRACY, 0)
        push(s, task.NEXT_PRODUCER)
        if rounds.step_2_is_due(s, r):
            rounds.begin_step_2(s, r)
            market.change_market_for_step_2(s, r)


@kernel
def _next_producer(s: State, r: Rules) -> None:
    if s.turn < r.players:
        push(s, task.NEXT_PRODUCER)
        ask(s, RUN, s.order[s.turn])
        return
    if r.trust:
        trust.trust_returns_fuel(s, r)
    fuel.refill_fuel_market(s, r)
    push(s, task.END_ROUND)
    market.update_market(s, r)


@kernel
def _earn_cash(s: State, r: Rules) -> None:
    s.money[s.seat] += rounds.income(s, r, s.seat, s.output)
    s.ran = s.output = 0
    s.turn += 1


@kernel
def _end_round(s: State, r: Rules) -> None:
    if s.round_number == r.max_rounds:
        _end_game(s, r, TRUNCATED)
        return
    s.round_number += 1
    s.market_open |= s.depleted_twice
    if rounds.step_3_is_due(s):
        rounds.begin_step_3(s, r)
    if not r.order_after_auctions:
        auctions.determine_order(s, r)
    push(s, task.START_AUCTIONS)


@kernel
def _end_game(s: State, r: Rules, ending: int) -> None:
    for seat in range(r.players):
        s.powered[seat] = min(plants.best_output(s, r, seat), s.cities[seat])
    rounds.end_game(s, ending)


@kernel
def run_task(s: State, r: Rules, job: int) -> None:
    if job == NEXT_OFFER:
        push(s, NEXT_OFFER if s.in_phase else task.END_AUCTIONS)
        bidding.ask_for_offer(s, r)
    elif job == SELL:
        if s.lot < STEP_3:
            auctions.sell_plant(s, r)
        else:
            promos.sell_promo(s, r)
    elif job == task.DROP_FUEL:
        fuel.ask_for_drop(s, r)
    elif job == task.DRAW:
        market.draw(s, r)
    elif job == task.TRUST_TAKES_PLANT:
        trust.trust_takes_plant(s, r)
    elif job == task.NEXT_BUYER:
        _next_buyer(s, r)
    elif job == task.NEXT_BUILDER:
        _next_builder(s, r)
    elif job == task.KEEP_BUILDING:
        ask(s, BUILD, s.order[s.turn])
    elif job == task.NEXT_PRODUCER:
        _next_producer(s, r)
    elif job == task.START_AUCTIONS:
        auctions.start_auctions(s, r)
    elif job == task.END_AUCTIONS:
        auctions.end_auctions(s, r)
    elif job == task.START_RESOURCES:
        _start_resources(s, r)
    elif job == task.END_ROUND:
        _end_round(s, r)
    elif job == task.RESOLVE_STEP_3:
        market.resolve_step_3(s, r)
    elif job == task.REMOVE_LOWEST:
        market.remove_lowest(s, r)
    elif job == task.REPLACE_TOO_SMALL:
        market.replace_too_small(s, r)
    elif job == SET_UP:
        _set_up(s, r)
    elif job == SET_UP_TRUST:
        set_up_trust(s, r)
    elif job == task.MARK_CITIES:
        building.ask_for_mark(s, r)


@kernel
def bid_limit(s: State, r: Rules, seat: int) -> int:
    return s.money[seat]


@kernel
def list_moves(s: State, r: Rules) -> None:
    if s.decision == BID:
        bidding.list_bids(s, r, s.money[s.seat])
    elif s.decision == BUY:
        fuel.list_purchases(s, r)
    elif s.decision == OFFER:
        auctions.list_offers(s, r)
    elif s.decision == BUILD:
        building.list_builds(s, r)
    elif s.decision == RUN:
        plants.list_runs(s, r)
    elif s.decision == SCRAP or s.decision == ATTACH:
        for slot in range(MAX_PLANTS):
            allow(s, s.decision, slot, slot < s.plant_count[s.seat])
    elif s.decision == DROP:
        fuel.list_drops(s, r)
    elif s.decision == MARK:
        building.list_marks(s, r)
    elif r.trust_builds_by_cost:
        trust.list_houses_by_cost(s, r)
    else:
        list_adjacent_houses(s, r)


@inlined
def _pass(s: State, r: Rules) -> None:
    if s.decision == BID:
        bidding.leave_auction(s, r)
        return
    if s.decision == OFFER:
        auctions.opt_out(s, r)
    elif s.decision == RUN:
        _earn_cash(s, r)
    elif s.decision == DROP:
        s.drops_left = 0
    s.decision = NO_DECISION


@kernel
def apply_move(s: State, r: Rules, kind: int, argument: int) -> None:
    if kind == PASS:
        _pass(s, r)
    elif kind == BID:
        bidding.bid(s, r, argument)
    elif kind == BUY:
        fuel.buy(s, r, argument)
    elif kind == OFFER:
        auctions.offer_plant(s, r, argument)
    elif kind == BUILD:
        building.build(s, r, argument)
    elif kind == RUN:
        plants.run_plant(s, r, argument)
    elif kind == SCRAP:
        auctions.scrap(s, r, argument)
    else:
        s.decision = NO_DECISION
        if kind == DROP:
            fuel.drop(s, argument)
        elif kind == PLACE_TRUST:
            place_trust_house(s, r, argument)
        elif kind == MARK:
            building.mark(s, r, argument)
        elif kind == ATTACH:
            s.transformed = s.plants[s.seat, argument]
