"""The columns about fuel: its markets, and the tokens that a choice buys."""

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.columns import Fuel, Tokens
from pg_env.encoding.choices.houses import houses_for
from pg_env.encoding.choices.listing import missing_tokens
from pg_env.encoding.choices.state import SPARE, ChoiceLookups, Listing, Prospects, details_of, near
from pg_env.encoding.intrinsics import row_at
from pg_env.engine.classic import north_market, plants
from pg_env.engine.classic.bills import SOLD_OUT, token_price
from pg_env.engine.classic.fuel import refill_of
from pg_env.engine.classic.prices import fuel_price
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, SOUTH, Rules, State
from pg_env.engine.moves import NO_MOVE, argument_of, count_of, first_move, tokens_of
from pg_env.engine.state import FAR
from pg_env.support.jit import inlined, kernel


@inlined
def _refill(s: State, r: Rules, fuel: int, step: int) -> int:
    """Return the refill of both markets together."""
    if r.has_north_market:
        return refill_of(s, r, fuel, step) + north_market.refill_of(s, r, fuel, step)
    return refill_of(s, r, fuel, step)


@inlined
def _for_sale(s: State, r: Rules, fuel: int) -> int:
    """Count the tokens on both markets, without any that lie above a price limit."""
    tokens = s.fuel_market[fuel]
    if r.plain_prices:
        return tokens
    while tokens and fuel_price(s, r, fuel, tokens - 1) >= FAR:
        tokens -= 1
    return tokens + s.north_market[fuel]


@kernel
def note_fuel_market(s: State, r: Rules, p: Prospects) -> None:
    """Note each fuel's going price, and by how much the table burns more than is refilled."""
    for kind in (HYBRID, ANY_FUEL):
        p.price[kind] = SOLD_OUT
        p.shortage[kind] = SOLD_OUT
    for fuel in range(r.fuel_count):
        halves = 0  # A hybrid's tokens count half for each of its fuels.
        for company in range(r.players + r.trust):
            halves += 2 * s.burned[company, fuel] + s.burned[company, HYBRID] * r.hybrid[fuel]
        p.shortage[fuel] = halves // 2 - _refill(s, r, fuel, s.step)
        p.price[fuel] = token_price(s, r, p.seat, fuel, 1 + halves // 4, SOLD_OUT)
        for kind in (HYBRID, ANY_FUEL):
            if kind == ANY_FUEL or r.hybrid[fuel]:
                p.price[kind] = min(p.price[kind], p.price[fuel])
                p.shortage[kind] = min(p.shortage[kind], p.shortage[fuel])


@kernel
def write_fuels(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    """Write a row for each fuel."""
    seat = p.seat
    wanted_before = 0  # These two have a byte for each fuel.
    wanted_after = 0
    for rival in range(r.players):
        missing = 0 if p.supplied[rival] else p.missing[rival]
        wanted_before += missing if p.place[rival] > p.place[seat] else 0
        wanted_after += missing if p.place[rival] < p.place[seat] else 0
    for fuel in range(r.fuel_count):
        out = row_at(Fuel, p.numbers, at.SUPPLY, lookups.fuel_row[fuel])
        tokens = _for_sale(s, r, fuel)
        before = count_of(wanted_before, fuel)
        after = count_of(wanted_after, fuel)
        own = count_of(p.missing[seat], fuel)
        out.refilled = -1 if s.phased_out and fuel == r.uranium else 1
        for depth in range(3):
            out.price_after[depth] = token_price(s, r, seat, fuel, 3 * depth, SOLD_OUT) / 6
        out.on_market = min(tokens, 16) / 8
        out.in_supply = min(s.supply[fuel], 12) / 8
        out.refill = _refill(s, r, fuel, s.step) / 4
        out.next_refill = _refill(s, r, fuel, min(s.step + 1, 3)) / 4
        out.shortage = near(p.shortage[fuel], 6)
        out.wanted_before = before / 4
        out.wanted_after = after / 4
        out.missing = own / 3
        out.left_after_own = near(tokens - before - own, 4)
        out.left_after_all = near(tokens - before - own - after, 4)
        out.burned = s.burned[seat, fuel] / 3


@kernel
def write_tokens(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    """Describe the tokens that a choice buys."""
    out = row_at(Tokens, p.numbers, details_of(i), 0)
    if r.one_token_at_a_time:
        choice, cost, output = _set_begun_by(s, r, p, c.choices[i], c.costs[i])
    else:
        choice = c.choices[i]
        cost = c.costs[i]
        output = c.outputs[i]
    _write_gains(s, r, p, out, cost, output)
    _write_markets(s, r, lookups, p, out, tokens_of(choice), cost)


@kernel
def _set_begun_by(s: State, r: Rules, p: Prospects, token: int, price: int) -> tuple[int, int, int]:
    """Return the choice, cost and output of the tokens that a single one is a step toward.

    Of the sets of plants that lack it, this takes the one that powers the most cities, and then the cheapest.
    """
    seat = s.seat
    best = (token, price, SPARE)
    most = (-1, 0)
    for slots in range(1, 1 << s.plant_count[seat]):
        output = plants.output_of(s, r, seat, slots)
        choice, cost = missing_tokens(s, r, SOUTH, plants.burned_by_slots(s, r, seat, slots))
        if choice == NO_MOVE or output < p.ready[seat]:
            continue
        powered = min(output, s.cities[seat] + houses_for(p, seat, s.money[seat] - cost))
        if count_of(tokens_of(choice), argument_of(first_move(token))) and (powered, -cost) > most:
            best = (choice, cost, output)
            most = (powered, -cost)
    return best


@inlined
def _write_gains(s: State, r: Rules, p: Prospects, out: Tokens, cost: int, output: int) -> None:
    """Write what the tokens change for the mover in this round."""
    seat = s.seat
    cities = s.cities[seat]
    ready = p.ready[seat]
    out.spare = output == SPARE
    output = max(output, ready)
    reach = cities + houses_for(p, seat, s.money[seat] - cost)
    reach_without = cities + houses_for(p, seat, s.money[seat])
    powered = min(output, reach)
    powered_without = min(ready, reach_without)
    out.output_gain = (output - ready) / 5
    out.supplies_all = output == p.capacity[seat]
    out.output_over_cities = near(output - cities, 3)
    out.output_over_reach = near(output - reach, 3)
    out.houses_gain = near(reach - reach_without, 2)
    out.powered_gain = (powered - powered_without) / 4
    out.profit = (r.payments[min(powered, 20)] - r.payments[min(powered_without, 20)] - cost) / 30
    out.powered_over_best = near(powered - p.powered[seat], 2)


@inlined
def _write_markets(
    s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, out: Tokens, tokens: int, cost: int
) -> None:
    """Write how the tokens bear on the rivals, and on the next round's prices."""
    seat = s.seat
    total = 0
    cost_next_round = 0
    for fuel in range(MAX_FUELS):
        count = count_of(tokens, fuel)
        if not count:
            continue
        wanted = _wanted_later(r, p, fuel)
        taken = max(wanted + count - _refill(s, r, fuel, s.step), s.fuel_market[fuel] - r.slots[fuel])
        total += count
        cost_next_round += count * token_price(s, r, seat, fuel, taken + 2, SOLD_OUT)
        out.wanted_after = max(out.wanted_after, wanted / 4)
        out.leaves_short = max(out.leaves_short, near(wanted + count - _for_sale(s, r, fuel) + 3, 3))
        out.shortage = near(p.shortage[fuel], 6)
        out.stock = (s.fuel[seat, fuel] - s.burned[seat, fuel]) / 3
        out.fuel[lookups.fuel_row[fuel]] = 1
    out.saving = (cost_next_round - cost) / total / 2
    out.count = total / 4
    out.mean_price = cost / total / 4


@inlined
def _wanted_later(r: Rules, p: Prospects, fuel: int) -> int:
    """Count the tokens that the mover's rivals lack, if they have yet to buy."""
    wanted = 0
    for row in range(1, r.players):
        rival = p.seats[row]
        wanted += 0 if p.supplied[rival] else count_of(p.missing[rival], fuel)
    return wanted
