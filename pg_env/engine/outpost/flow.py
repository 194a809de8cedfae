"""The order of play in Outpost: its tasks, and the moves of each decision."""

from pg_env.engine import bidding, rounds
from pg_env.engine.chance import shuffle
from pg_env.engine.network import most_cities
from pg_env.engine.outpost import auctions, company, market, structures, trust
from pg_env.engine.outpost import state as task
from pg_env.engine.outpost.state import MOON_BASE, NOT_PLACED, PLANT, Rules, State
from pg_env.engine.state import (
    AUCTIONS,
    BID,
    BUILD,
    BUILDING,
    BUREAUCRACY,
    DEAL_STREAM,
    FINISHED,
    HIRE,
    INSTALL,
    MOON,
    NEXT_OFFER,
    NO_DECISION,
    OFFER,
    PASS,
    PLACE_TRUST,
    PLANT_SITE,
    SELL,
    SET_UP,
    SET_UP_TRUST,
    SETTING_UP,
    TRUNCATED,
    TRUST,
    allow,
    ask,
    push,
)
from pg_env.engine.trust import list_adjacent_houses, place_trust_house, set_up_trust
from pg_env.support.jit import inlined, kernel


@kernel
def deal(s: State, r: Rules, seed: int) -> None:
    rounds.deal_shared(s, r, seed)
    for tile in range(r.tile_count):
        s.link_cost[tile] = r.tiles[tile]
    shuffle(s, DEAL_STREAM, s.link_cost, 0, r.tile_count)
    for unused in range(r.first_edge[r.city_count] // 2, r.tile_count):
        s.link_cost[unused] = 0


@kernel
def _set_up(s: State, r: Rules) -> None:
    rounds.set_up_shared(s, r)
    structures.close_sites_outside_zone(s, r)
    s.market_spaces = r.market_size
    s.labor_market = r.worker_count
    s.moon_space = NOT_PLACED
    push(s, task.START_AUCTIONS)
    push(s, SET_UP_TRUST)
    push(s, task.REFILL)


@kernel
def _begin_step_3_if_due(s: State, r: Rules) -> None:
    if rounds.step_3_is_due(s):
        rounds.begin_step(s, r, 3)
        push(s, task.REFILL)


@kernel
def _start_auctions(s: State, r: Rules) -> None:
    s.phase = AUCTIONS
    bidding.start_offers(s, r)
    push(s, NEXT_OFFER)


@kernel
def _end_auctions(s: State, r: Rules) -> None:
    if s.round_number == 1 and not s.second_auction:
        s.second_auction = True
        auctions.determine_order(s, r)
        push(s, task.START_AUCTIONS)
    else:
        s.second_auction = False
        push(s, task.START_EXPANSION)
        push(s, task.RESOLVE_STEP_3)


@kernel
def _start_expansion(s: State, r: Rules) -> None:
    s.phase = BUILDING
    s.turn = r.players
    push(s, task.NEXT_EXPANDER)
    _begin_step_3_if_due(s, r)


@kernel
def _next_expander(s: State, r: Rules) -> None:
    if s.turn == 0:
        push(s, task.BUREAUCRACY_BEGINS)
        return
    s.turn -= 1
    push(s, task.NEXT_EXPANDER)
    if r.trust and s.turn == 0:
        push(s, task.EXPAND)
        push(s, task.TRUST_EXPANDS)
    else:
        ask(s, BUILD, s.order[s.turn])


@kernel
def _stop_building(s: State, r: Rules) -> None:
    if company.uses(s, r, s.seat, MOON_BASE):
        s.moon_space = NOT_PLACED
        s.decision = MOON
    else:
        _place_cards(s, r)


@kernel
def _place_cards(s: State, r: Rules) -> None:
    seat = s.seat
    company.place_shelters(s, r, seat)
    company.take_back_plants(s, seat)
    if company.has_placed_moon_base(s, r, seat):
        company.install(s, r, seat, r.technology[MOON_BASE])
    if s.card_counts[seat, PLANT] <= company.free_spaces(s, r, seat, PLANT):
        company.install_best_plants(s, r, seat)
        _start_hiring(s, r)
    else:
        _ask_for_plant(s, r)


@kernel
def _ask_for_plant(s: State, r: Rules) -> None:
    if company.has_empty_plant_space(s, r, s.seat):
        s.decision = INSTALL
    else:
        _start_hiring(s, r)


@kernel
def _start_hiring(s: State, r: Rules) -> None:
    company.dismiss_workers_without_beds(s, r, s.seat)
    _ask_for_worker(s, r)


@kernel
def _ask_for_worker(s: State, r: Rules) -> None:
    if company.may_hire(s, r):
        s.decision = HIRE
    else:
        _stop_hiring(s, r)


@kernel
def _stop_hiring(s: State, r: Rules) -> None:
    company.finish_hiring(s, r, s.seat)
    s.decision = NO_DECISION


@kernel
def _begin_bureaucracy(s: State, r: Rules) -> None:
    if most_cities(s, r) >= r.end_cities:
        _score(s, r)
        rounds.end_game(s, FINISHED)
        return
    s.phase = BUREAUCRACY
    _score(s, r)
    for seat in range(r.players):
        rounds.pay_income(s, r, seat, s.powered[seat])
        s.making_robot[seat] = False
    for seat in range(r.players + r.trust):
        company.dismiss_workers_without_beds(s, r, seat)
    push(s, task.END_ROUND)
    push(s, task.REMOVE_BIGGEST)
    push(s, task.DISCOUNT)
    if rounds.step_2_is_due(s, r):
        rounds.begin_step(s, r, 2)
        market.change_market_for_step_2(s)


@kernel
def _score(s: State, r: Rules) -> None:
    for seat in range(r.players):
        s.powered[seat] = min(company.best_output(s, r, seat), s.cities[seat])


@kernel
def _end_round(s: State, r: Rules) -> None:
    if s.round_number == r.max_rounds:
        rounds.end_game(s, TRUNCATED)
        return
    rounds.begin_round(s)
    auctions.determine_order(s, r)
    push(s, task.START_AUCTIONS)
    _begin_step_3_if_due(s, r)


@kernel
def run_task(s: State, r: Rules, job: int) -> None:
    if job == NEXT_OFFER:
        push(s, NEXT_OFFER if s.in_phase else task.END_AUCTIONS)
        bidding.ask_for_offer(s, r)
    elif job == SELL:
        auctions.sell_card(s, r)
    elif job == task.REFILL:
        market.refill(s, r)
    elif job == task.TRUST_TAKES_CARD:
        trust.trust_takes_card(s, r)
    elif job == task.NEXT_EXPANDER:
        _next_expander(s, r)
    elif job == task.EXPAND:
        ask(s, BUILD, s.order[s.turn])
    elif job == task.TRUST_EXPANDS:
        trust.trust_expands(s, r)
    elif job == task.START_AUCTIONS:
        _start_auctions(s, r)
    elif job == task.END_AUCTIONS:
        _end_auctions(s, r)
    elif job == task.START_EXPANSION:
        _start_expansion(s, r)
    elif job == task.BUREAUCRACY_BEGINS:
        _begin_bureaucracy(s, r)
    elif job == task.DISCOUNT:
        market.place_discounts(s, r)
    elif job == task.REMOVE_BIGGEST:
        market.remove_biggest(s)
    elif job == task.END_ROUND:
        _end_round(s, r)
    elif job == task.RESOLVE_STEP_3:
        market.resolve_step_3(s)
    elif job == task.REMOVE_LOWEST_STACK:
        market.remove_lowest_stack(s)
    elif job == SET_UP:
        _set_up(s, r)
    elif job == SET_UP_TRUST:
        set_up_trust(s, r)


@kernel
def list_moves(s: State, r: Rules) -> None:
    if s.decision == BID:
        bidding.list_bids(s, r, auctions.bid_limit(s, r, s.seat))
    elif s.decision == OFFER:
        auctions.list_offers(s, r)
    elif s.decision == BUILD:
        structures.list_structures(s, r)
    elif s.decision == HIRE:
        allow(s, PASS, 0, True)
        allow(s, HIRE, 0, True)
    elif s.decision == INSTALL:
        company.list_installs(s, r)
    elif s.decision == MOON:
        company.list_moon_spaces(s)
    elif s.phase == SETTING_UP:
        list_adjacent_houses(s, r)
    else:
        trust.list_trust_sites(s, r)


@inlined
def _pass(s: State, r: Rules) -> None:
    decision = s.decision
    s.decision = NO_DECISION
    if decision == BID:
        bidding.leave_auction(s, r)
    elif decision == OFFER:
        auctions.opt_out(s)
    elif decision == BUILD:
        _stop_building(s, r)
    elif decision == HIRE:
        _stop_hiring(s, r)
    elif decision == MOON:
        _place_cards(s, r)


@kernel
def apply_move(s: State, r: Rules, kind: int, argument: int) -> None:
    if kind == PASS:
        _pass(s, r)
    elif kind == BID:
        bidding.bid(s, r, argument)
    elif kind == OFFER:
        bidding.offer(s, argument, market.minimum_bid(s, r, argument))
    elif kind == BUILD:
        structures.build_house(s, r, argument)
    elif kind == HIRE:
        company.hire(s, r)
        _ask_for_worker(s, r)
    elif kind == INSTALL:
        company.install(s, r, s.seat, argument)
        _ask_for_plant(s, r)
    elif kind == MOON:
        s.moon_space = argument
        _place_cards(s, r)
    elif kind == PLACE_TRUST:
        s.decision = NO_DECISION
        if s.phase == SETTING_UP:
            place_trust_house(s, r, argument)
        else:
            structures.take_site(s, r, TRUST, argument)
    else:
        structures.build_site(s, r, kind - PLANT_SITE, argument)
