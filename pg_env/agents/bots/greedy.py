"""`greedy` buys capacity when it is short, just enough fuel or workers, and the cheapest cities."""

from pg_env.engine.chance import agent_draw
from pg_env.engine.classic import plants
from pg_env.engine.classic.bills import ALL_PLANTS, best_sale, cheaper_market, replaced_plant, weakest_slot
from pg_env.engine.classic.prices import buy_move, price_for, seat_price_in
from pg_env.engine.classic.state import SOUTH
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.families import by_family
from pg_env.engine.moves import argument_of, kind_of, pack
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import COMPANY_SPACES, PLANT, SHELTER
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.state import (
    BID,
    BUILD,
    BUY,
    DROP,
    FAR,
    HIRE,
    INSTALL,
    JUMP,
    MOON,
    NO_CARD,
    OFFER,
    PASS,
    PLANT_SITE,
    RUN,
    SCRAP,
    SELL_URANIUM,
    STEP_3,
    Rules,
    State,
)
from pg_env.support.jit import kernel

MOST_OVER_FACE_VALUE = 3
SPARE_CASH = 100  # With this much left over it builds cities that it cannot power yet.
JUMP_SAVING = 10  # It spends its one jump to save at least this.


@kernel
def random_move(s: State) -> int:
    return s.moves[agent_draw(s, s.move_count)]


@kernel
def cheapest_move(s: State, r: Rules, kind: int) -> tuple[int, int]:
    """Return the cheapest move of a kind and its cost, or PASS. Ties fall at random, so first cities vary."""
    best = PASS
    lowest = FAR
    i = agent_draw(s, s.move_count)
    for _ in range(s.move_count):
        i = i + 1 if i + 1 < s.move_count else 0
        if kind_of(s.moves[i]) == kind:
            cost = move_cost(s, r, s.moves[i])
            if cost < lowest:
                best, lowest = s.moves[i], cost
    return best, lowest


@kernel
def may_jump(s: State) -> bool:
    """Jumps are listed last."""
    return kind_of(s.moves[s.move_count - 1]) == JUMP


@kernel
def workable_plants(s: OutpostState, r: OutpostRules, seat: int, extra: int, wanted: int) -> tuple[int, int]:
    """Add up the output and workers of the seat's best plants and one more card, up to a wanted output."""
    output = workers = count = 0
    for i in range(r.plant_count):
        card = r.plants[i]
        for _ in range(s.cards[seat, card] + (card == extra)):
            if count < COMPANY_SPACES and output < wanted:
                output += r.powers[card]
                workers += r.workers[card]
                count += 1
    return output, workers


@kernel
def _classic_gain(s: ClassicState, r: ClassicRules, card: int) -> int:
    if card > STEP_3 or plants.capacity(s, r, s.seat) > s.cities[s.seat] + 1:
        return 0
    return r.powers[card] - plants.plant_output(s, r, replaced_plant(s, r, s.seat))


@kernel
def _outpost_gain(s: OutpostState, r: OutpostRules, card: int) -> int:
    seat = s.seat
    output, workers = workable_plants(s, r, seat, NO_CARD, FAR)
    if r.kind[card] == PLANT and output <= s.cities[seat] + 1:
        return 2 * (workable_plants(s, r, seat, card, FAR)[0] - output)
    if r.kind[card] == SHELTER and s.card_counts[seat, SHELTER] < COMPANY_SPACES:
        return min(r.beds[card], workers - company.beds_in_shelters(s, r, seat, COMPANY_SPACES) - 2)
    return 0


_gain = by_family(_classic_gain, _outpost_gain)


@kernel
def _auction(s: State, r: Rules) -> int:
    if s.decision == BID:
        wanted = _gain(s, r, s.lot) > 0 and s.lowest_bid <= r.number[s.lot] + MOST_OVER_FACE_VALUE
        return BID if wanted else s.moves[0]
    best, most = s.moves[0], 0
    for i in range(s.move_count):
        if s.moves[i] != PASS:
            gain = _gain(s, r, s.market[argument_of(s.moves[i])])
            if gain > most:
                best, most = s.moves[i], gain
    return best


@kernel
def _house(s: State, r: Rules, capacity: int, reserve: int) -> int:
    move, cost = cheapest_move(s, r, BUILD)
    if may_jump(s):
        jump, price = cheapest_move(s, r, JUMP)
        if price + JUMP_SAVING <= cost:
            move, cost = jump, price
    needed = reserve if s.cities[s.seat] < capacity else SPARE_CASH
    return move if s.money[s.seat] - cost >= needed else PASS


@kernel
def _fuel(s: ClassicState, r: ClassicRules) -> int:
    market = SOUTH
    if r.has_north_market:
        market = cheaper_market(s, r, s.seat, plants.burned_by_slots(s, r, s.seat, ALL_PLANTS))
    best, lowest = PASS, FAR
    for i in range(1, s.move_count):
        fuel = argument_of(s.moves[i])
        if s.moves[i] != buy_move(market, fuel):
            continue
        price = (
            price_for(s, r, s.seat, fuel) if market == SOUTH else seat_price_in(s, r, s.seat, market, fuel)
        )
        if (price < lowest) & (plants.tokens_missing(s, r, s.seat, fuel) > 0):
            best, lowest = s.moves[i], price
    return best


@kernel
def _classic(s: ClassicState, r: ClassicRules) -> int:
    if s.decision == BUY:
        return _fuel(s, r)
    if s.decision == BUILD:
        return _house(s, r, plants.capacity(s, r, s.seat), 0)
    if s.decision == RUN:
        return s.moves[s.move_count - 1] if s.output < s.cities[s.seat] else PASS
    if s.decision == SCRAP:
        return pack(SCRAP, weakest_slot(s, r, s.seat))
    if s.decision == SELL_URANIUM:
        return best_sale(s, r)
    return PASS if s.decision == DROP and s.moves[0] == PASS else random_move(s)


@kernel
def strongest_install(s: State) -> int:
    """Installs are listed with the most output first."""
    return s.moves[0]


@kernel
def _structure(s: OutpostState, r: OutpostRules) -> int:
    seat = s.seat
    for kind in (PLANT, SHELTER):
        if s.card_counts[seat, kind] > s.sites[seat, kind]:
            move, _ = cheapest_move(s, r, PLANT_SITE + kind)
            if move != PASS:
                return move
    output, _ = workable_plants(s, r, seat, NO_CARD, FAR)
    _, workers = workable_plants(s, r, seat, NO_CARD, s.cities[seat] + 1)
    wages = max(workers - s.beds[seat] - s.robots[seat], 0) * company.wage(s, r, seat)
    return _house(s, r, output, wages)


@kernel
def _outpost(s: OutpostState, r: OutpostRules) -> int:
    seat = s.seat
    if s.decision == BUILD:
        return _structure(s, r)
    if s.decision == HIRE:
        return HIRE if company.output_with_hired(s, r, 0) < s.cities[seat] else PASS
    if s.decision == INSTALL:
        return strongest_install(s)
    return s.moves[s.move_count - 1] if s.decision == MOON else random_move(s)


_other_phases = by_family(_classic, _outpost)


@kernel
def greedy_move(s: State, r: Rules) -> int:
    return _auction(s, r) if s.decision == BID or s.decision == OFFER else _other_phases(s, r)
