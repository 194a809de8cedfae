"""Valuing cards, planning houses, and timing the end of the game, in every variant."""

from pg_env.agents.bots.greedy import JUMP_SAVING, may_jump
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.components.limits import MAX_CITIES
from pg_env.engine.classic import plants
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.families import by_family
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.network import connection_cost, house_price, link_cost, most_cities
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.state import BUILD, BUILDING, FAR, JUMP, PASS, Rules, State, has
from pg_env.support.intrinsics import scratch
from pg_env.support.jit import inlined, kernel
from pg_env.support.lowering import many
from pg_env.support.structs import Array

NEAR = 20  # A link dearer than this makes no neighbor.
PATIENCE = 20  # After this many rounds it ends a game even if it loses.


@kernel
def blend(pair: Array, progress: float) -> float:
    return pair[0] + (pair[1] - pair[0]) * progress


@kernel
def game_progress(s: State, r: Rules) -> float:
    return min(most_cities(s, r) / r.end_cities, 1.0)


@kernel
def _classic_output(s: ClassicState, r: ClassicRules, seat: int) -> int:
    return plants.best_output(s, r, seat)


@kernel
def _outpost_output(s: OutpostState, r: OutpostRules, seat: int) -> int:
    if _has_built(s, r, seat):
        return company.best_output(s, r, seat)
    return company.capacity(s, r, seat)


_rival_output = by_family(_classic_output, _outpost_output)


@kernel
def _has_built(s: State, r: Rules, seat: int) -> bool:
    for turn in range(s.turn + 1, r.players):
        if s.order[turn] == seat:
            return s.phase == BUILDING
    return False


@kernel
def affordable(s: State, r: Rules, seat: int, money: int, wanted: int) -> tuple[int, int]:
    """Return how many of the wanted houses the money buys, cheapest first, and what is left of it."""
    if wanted <= 0:
        return 0, money
    prices = scratch()
    for city in range(many(r.city_count)):
        prices[city] = min(house_price(s, seat, city), FAR)
    built = 0
    while built < wanted:
        cheapest = FAR * MAX_CITIES  # A price and its city share one number, so that the loop vectorizes.
        for city in range(many(r.city_count)):
            cheapest = min(cheapest, prices[city] * MAX_CITIES + city)
        price = cheapest // MAX_CITIES
        city = cheapest % MAX_CITIES
        if built and not has(s.connected, seat):
            price += NEAR // 4
        if price > min(money, FAR - 1):
            break
        money -= price
        built += 1
        prices[city] = FAR
        for edge in range(r.first_edge[city], r.first_edge[city + 1]):
            there = r.edge_to[edge]
            if prices[there] < FAR:
                prices[there] = min(prices[there], s.space_cost[there] + link_cost(s, r, edge))
    return built, money


@kernel
def openings(s: State, r: Rules, seat: int, city: int) -> int:
    """Return how much cheaper a house here would make its open neighbors."""
    total = 0
    for edge in range(r.first_edge[city], r.first_edge[city + 1]):
        there = r.edge_to[edge]
        if house_price(s, seat, there) < FAR:
            now = connection_cost(s, seat, there) if has(s.connected, seat) else NEAR
            total += max(min(now, NEAR) - link_cost(s, r, edge), 0)
    return total


@kernel
def best_site(s: State, r: Rules, weight: float, kind: int) -> tuple[int, int]:
    """Return the listed move of a kind that is cheapest after credit for its neighbors, or PASS."""
    best = PASS
    price = FAR
    lowest = float(FAR)
    for i in range(s.move_count):
        city = argument_of(s.moves[i])
        if kind_of(s.moves[i]) == kind:
            cost = move_cost(s, r, s.moves[i])
            if city == r.city_count:  # This is an Outpost card, which is free.
                return s.moves[i], cost
            score = cost - weight * openings(s, r, s.seat, city) if weight else cost
            if score < lowest:
                best = s.moves[i]
                price = cost
                lowest = score
    return best, price


@kernel
def _best_house(s: State, r: Rules, weight: float, saving: float) -> tuple[int, int]:
    """Return the best house and its price. It is a jump only if that saves so much."""
    move, price = best_site(s, r, weight, BUILD)
    if may_jump(s):
        jump, jump_price = best_site(s, r, weight, JUMP)
        if jump_price + saving < price:
            return jump, jump_price
    return move, price


@kernel
def _wins_by_ending(s: State, r: Rules, w: Weights, powered: int, money: int) -> bool:
    for rival in range(r.players):
        if rival == s.seat:
            continue
        output = _rival_output(s, r, rival)
        cities = s.cities[rival]
        left = s.money[s.seat if r.hidden_money else rival]
        if output >= powered and not _has_built(s, r, rival):
            more, left = affordable(s, r, rival, int(left * w.rival_reach), output - cities)
            cities += more
        if min(output, cities) + 0.5 * (left >= money) > powered + w.ending_margin:
            return False
    return True


@kernel
def choose_house(s: State, r: Rules, w: Weights, output: int, reserve: int) -> int:
    """`output` is what the mover can power this round, and `reserve` the cash that this takes."""
    seat = s.seat
    progress = game_progress(s, r)
    most = most_cities(s, r)
    cities = s.cities[seat]
    money = s.money[seat] - reserve
    cheapest, lowest = _best_house(s, r, 0.0, 0.0)
    if lowest > money:
        return PASS
    if most >= r.end_cities:
        return cheapest if cities < output else PASS
    to_end = r.end_cities - cities
    if money >= to_end * lowest:
        built, left = affordable(s, r, seat, money, max(to_end, output - cities))
        if built >= to_end and _wins_by_ending(s, r, w, min(output, cities + built), left):
            return cheapest
    if to_end == 1:
        return cheapest if s.round_number > PATIENCE else PASS
    weight = blend(w.neighbors, progress) if has(s.connected, seat) else w.first_neighbors
    move, price = _best_house(s, r, weight, JUMP_SAVING * (1 - progress))
    if price > money:
        move, price = cheapest, lowest
    charged = float(price)
    if cities >= most:
        charged += blend(w.leading, progress)
    if s.round_number > PATIENCE or (cities < output and charged <= blend(w.house_limit, progress)):
        return move
    spare = money - price >= blend(w.unpowered_reserve, progress)
    return move if spare and charged <= blend(w.unpowered_limit, progress) else PASS


@inlined
def worth_of_output(s: State, r: Rules, w: Weights, before: int, after: int) -> float:
    progress = game_progress(s, r)
    needed = s.cities[s.seat] + blend(w.growth, progress)
    final = r.end_cities + 1
    worth = blend(w.needed_output, progress) * (min(after, needed) - min(before, needed))
    worth += blend(w.final_output, progress) * (min(after, final) - min(before, final))
    if before < r.end_cities <= after:
        worth += blend(w.last_plant, progress)
    return worth


@inlined
def worth_of_card(s: State, r: Rules, w: Weights, card: int, extra_running_cost: float) -> float:
    progress = game_progress(s, r)
    worth = blend(w.card_bias, progress) + blend(w.card_number, progress) * r.number[card]
    worth += blend(w.lasting_output, progress) * max(r.powers[card] - r.end_cities / 5, 0)
    worth += blend(w.spare_cash, progress) * min(s.money[s.seat], 200)
    return worth - blend(w.running_cost, progress) * extra_running_cost
