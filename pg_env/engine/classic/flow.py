"""The order of play in the classic game: its tasks, and the moves of each decision.

A rule that only some boards have appears here as one test of its field, and lives in a module of its own.
"""

from pg_env.engine import bidding, rounds
from pg_env.engine.classic import (
    auctions,
    barred_plants,
    building,
    fuel,
    market,
    mines,
    must_power,
    north_market,
    outages,
    planned_market,
    plants,
    promos,
    setting_up,
    trust,
)
from pg_env.engine.classic import state as task
from pg_env.engine.classic.state import MAX_PLANTS, Rules, State
from pg_env.engine.network import most_cities
from pg_env.engine.state import (
    ATTACH,
    BID,
    BUILD,
    BUILDING,
    BUREAUCRACY,
    BUY,
    BUY_NORTH,
    DROP,
    FINISHED,
    JUMP,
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
    SELL_URANIUM,
    SET_UP,
    SET_UP_TRUST,
    STEP_3,
    TRUNCATED,
    allow,
    ask,
    push,
)
from pg_env.engine.trust import place_trust_house, set_up_trust
from pg_env.support.jit import inlined, kernel


@kernel
def _begin_phase(s: State, r: Rules, phase: int, turn: int) -> None:
    s.phase = phase
    s.turn = turn
    if rounds.step_3_is_due(s):
        rounds.begin_step(s, r, 3)


@kernel
def _start_resources(s: State, r: Rules) -> None:
    if s.round_number == 1 or r.order_after_auctions:
        auctions.determine_order(s, r)
    _begin_phase(s, r, RESOURCES, r.players)
    if r.one_token_at_a_time:
        s.buying = (1 << r.players) - 1
    push(s, task.NEXT_BUYER)


@kernel
def _next_buyer(s: State, r: Rules) -> None:
    turn = fuel.next_buyers_turn(s, r)
    if turn < 0:
        s.phase = BUILDING
        s.turn = r.players
        push(s, task.NEXT_BUILDER)
        return
    s.turn = turn
    if r.trust and turn == 0:
        trust.trust_takes_fuel(s, r)
    push(s, task.NEXT_BUYER)
    ask(s, BUY, s.order[turn])


@kernel
def _next_builder(s: State, r: Rules) -> None:
    if s.turn > 0:
        s.turn -= 1
        push(s, task.NEXT_BUILDER)
        ask(s, BUILD, s.order[s.turn])
    elif most_cities(s, r) >= r.end_cities:
        _finish_game(s, r)
    else:
        _start_bureaucracy(s, r)


@kernel
def _start_bureaucracy(s: State, r: Rules) -> None:
    if s.contract_due:
        s.contract_due = False
        promos.apply_supply_contract(s, r)
    _begin_phase(s, r, BUREAUCRACY, 0)
    push(s, task.NEXT_PRODUCER)
    if market.is_planned(s, r):
        push(s, task.STOCK_MARKET)
    if _step_2_is_due(s, r):
        rounds.begin_step(s, r, 2)
        market.change_market_for_step_2(s, r)


@kernel
def _step_2_is_due(s: State, r: Rules) -> bool:
    if r.full_map_starts_step2 and s.step == 1 and building.every_city_has_a_house(s, r):
        return True
    return rounds.step_2_is_due(s, r)


@kernel
def _next_producer(s: State, r: Rules) -> None:
    if s.turn < r.players:
        push(s, task.NEXT_PRODUCER)
        ask(s, RUN, s.order[s.turn])
    elif r.mine_count:
        push(s, task.RESUPPLY)
        push(s, task.NEXT_SELLER)
    else:
        _resupply(s, r)


@kernel
def _earn_cash(s: State, r: Rules) -> None:
    rounds.pay_income(s, r, s.seat, s.output)
    s.ran = 0
    s.output = 0
    s.turn += 1


@kernel
def _resupply(s: State, r: Rules) -> None:
    if r.trust:
        trust.trust_returns_fuel(s, r)
    if r.has_north_market:
        north_market.refill(s, r)
    fuel.refill_fuel_market(s, r)
    if s.uranium_market:
        mines.remove_uranium(s, r)
    push(s, task.END_ROUND)
    market.update_market(s, r)


@kernel
def _end_round(s: State, r: Rules) -> None:
    outages.end_outage(s)
    if s.round_number == r.max_rounds:
        _score(s, r)
        rounds.end_game(s, TRUNCATED)
        return
    rounds.begin_round(s)
    if s.depleted_twice:
        s.market_open = True
    if rounds.step_3_is_due(s):
        rounds.begin_step(s, r, 3)
    if not r.order_after_auctions:
        auctions.determine_order(s, r)
    push(s, task.START_AUCTIONS)


@kernel
def _finish_game(s: State, r: Rules) -> None:
    _score(s, r)
    outages.pay_last_income(s, r)
    mines.sell_every_mine(s, r)
    rounds.end_game(s, FINISHED)


@kernel
def _score(s: State, r: Rules) -> None:
    for seat in range(r.players):
        s.powered[seat] = min(plants.best_output(s, r, seat), s.cities[seat])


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
    else:
        _run_rare_task(s, r, job)


@kernel
def _run_rare_task(s: State, r: Rules, job: int) -> None:
    """Run a task that comes once in a game, or only on some boards."""
    if job == task.REMOVE_LOWEST:
        market.remove_lowest(s, r)
    elif job == SET_UP:
        setting_up.set_up(s, r)
    elif job == SET_UP_TRUST:
        set_up_trust(s, r)
    elif job == task.MARK_CITIES:
        building.ask_for_mark(s, r)
    elif job == task.REPLACE_TOO_SMALL:
        market.replace_too_small(s, r)
    elif job == task.REPLACE_LOWEST:
        market.replace_lowest(s, r)
    elif job == task.REPLACE_HIGHEST:
        market.replace_highest(s, r)
    elif job == task.REPLACE_BARRED:
        barred_plants.replace_barred_plant(s, r)
    elif job == task.STOCK_MARKET:
        planned_market.stock_market(s, r)
    elif job == task.DRAW_FOR_STOCK:
        planned_market.draw_for_stock(s)
    elif job == task.FIT_MARKET:
        planned_market.fit_market(s, r)
    elif job == task.NEXT_SELLER:
        mines.ask_next_seller(s, r)
    elif job == task.RESUPPLY:
        _resupply(s, r)


@kernel
def bid_limit(s: State, r: Rules, seat: int) -> int:
    return s.money[seat]


@kernel
def list_moves(s: State, r: Rules) -> None:
    if s.decision == BID:
        bidding.list_bids(s, r, s.money[s.seat])
    elif s.decision == BUY:
        fuel.list_purchases(s, r)
        if r.has_north_market:
            north_market.list_purchases(s, r)
    elif s.decision == OFFER:
        auctions.list_offers(s, r)
    elif s.decision == BUILD:
        building.list_builds(s, r)
    elif s.decision == RUN:
        plants.list_runs(s, r)
        if r.must_power:
            must_power.forbid_dark_cities(s, r)
    elif s.decision == SCRAP or s.decision == ATTACH:
        for slot in range(MAX_PLANTS):
            allow(s, s.decision, slot, slot < s.plant_count[s.seat])
    elif s.decision == DROP:
        fuel.list_drops(s, r)
    elif s.decision == MARK:
        building.list_marks(s, r)
    elif s.decision == SELL_URANIUM:
        mines.list_sales(s, r)
    else:
        trust.list_trust_houses(s, r)


@inlined
def _pass(s: State, r: Rules) -> None:
    if s.decision == BID:
        bidding.leave_auction(s, r)
        return
    if s.decision == OFFER:
        auctions.opt_out(s, r)
    elif s.decision == RUN:
        _earn_cash(s, r)
    elif s.decision == BUY:
        fuel.stop_buying(s)
    elif s.decision == DROP:
        s.drops_left = 0
    elif s.decision == SELL_URANIUM:
        mines.sell_named_mines(s, r)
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
    elif kind == BUY_NORTH:
        north_market.buy(s, r, argument)
    elif kind == JUMP:
        building.jump(s, r, argument)
    elif kind == SELL_URANIUM:
        mines.name_mine(s, argument)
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
