"""The queries that agents share with the rules: what fuel will cost, and which plants are worth running."""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic import plants
from pg_env.engine.classic.fuel import refill_of
from pg_env.engine.classic.must_power import cities_to_power
from pg_env.engine.classic.prices import cheaper_price, may_buy_in, price_in, printed_price, tokens_in
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, MAX_PLANTS, NORTH, SOUTH, Rules, State
from pg_env.engine.moves import argument_of, count_of, slot_and_mix, so_many
from pg_env.engine.rounds import income
from pg_env.engine.state import FAR, NO_CARD, PASS, has
from pg_env.support.jit import inlined, kernel

ALL_PLANTS = (1 << MAX_PLANTS) - 1
SOLD_OUT = 18  # Where a token that is not for sale needs a price, it has this one.
_DEAREST = 1 << 30


@inlined
def token_price(s: State, r: Rules, seat: int, fuel: int, taken: int, sold_out: int) -> int:
    """Return what the seat pays for a token after so many others, in the cheaper market that is open to it.

    A token that the market does not sell costs `sold_out` at the most.
    """
    if r.plain_prices:
        return _plain_token_price(s, r, fuel, taken, sold_out)
    return _lowest_token_price(s, r, seat, fuel, taken, sold_out)


@inlined
def token_price_in(s: State, r: Rules, seat: int, market: int, fuel: int, taken: int, sold_out: int) -> int:
    """Do as `token_price` does, for one market."""
    if r.plain_prices:
        return _plain_token_price(s, r, fuel, taken, sold_out)
    return _special_token_price(s, r, seat, market, fuel, taken, sold_out)


@inlined
def _plain_token_price(s: State, r: Rules, fuel: int, taken: int, sold_out: int) -> int:
    price = printed_price(s, r, fuel, taken)
    return price if taken < s.fuel_market[fuel] else min(price, sold_out)


@kernel
def _special_token_price(
    s: State, r: Rules, seat: int, market: int, fuel: int, taken: int, sold_out: int
) -> int:
    price = price_in(s, r, market, fuel, taken)
    if price == FAR or taken >= tokens_in(s, market, fuel):
        price = min(price, sold_out)
    return cheaper_price(s, seat, fuel, price)


@kernel
def _lowest_token_price(s: State, r: Rules, seat: int, fuel: int, taken: int, sold_out: int) -> int:
    lowest = FAR
    for market in range(SOUTH, NORTH + 1):
        if may_buy_in(s, r, seat, market):
            lowest = min(lowest, _special_token_price(s, r, seat, market, fuel, taken, sold_out))
    return lowest


@inlined
def _price_of_several(
    s: State, r: Rules, seat: int, market: int, fuel: int, count: int, sold_out: int
) -> int:
    tokens = s.fuel_market[fuel]
    if count <= tokens and r.plain_prices:
        return r.price_sums[fuel, tokens] - r.price_sums[fuel, tokens - count]
    total = 0
    for taken in range(count):
        total += _special_token_price(s, r, seat, market, fuel, taken, sold_out)
    return total


@inlined
def fuel_bill(s: State, r: Rules, seat: int, burned: int, sold_out: int) -> tuple[int, int]:
    """Return the cost of the cheapest tokens that let the seat burn so much, and those tokens."""
    market = cheaper_market(s, r, seat, burned) if r.has_north_market else SOUTH
    return fuel_bill_in(s, r, seat, market, burned, sold_out)


@kernel
def cheaper_market(s: State, r: Rules, seat: int, burned: int) -> int:
    """Return the market, of those open to the seat, that lacks the fewest tokens and then asks the least."""
    if not may_buy_in(s, r, seat, NORTH):
        return SOUTH
    if not may_buy_in(s, r, seat, SOUTH):
        return NORTH
    north = fuel_bill_in(s, r, seat, NORTH, burned, FAR - 1)[0]
    south = fuel_bill_in(s, r, seat, SOUTH, burned, FAR - 1)[0]
    return NORTH if north < south else SOUTH


@kernel
def fuel_bill_in(s: State, r: Rules, seat: int, market: int, burned: int, sold_out: int) -> tuple[int, int]:
    """Do as `fuel_bill` does, for one market."""
    cost = 0
    tokens = 0
    spare = 0
    for_hybrids = count_of(burned, HYBRID)
    for fuel in range(MAX_FUELS):
        lack = count_of(burned, fuel) - s.fuel[seat, fuel]
        tokens += so_many(fuel, max(lack, 0))
        cost += _price_of_several(s, r, seat, market, fuel, max(lack, 0), sold_out)
        for_hybrids -= max(-lack, 0) * r.hybrid[fuel]
        spare += max(-lack, 0) * (not r.hybrid[fuel])
    for_any = count_of(burned, ANY_FUEL) - spare + min(for_hybrids, 0)
    for token in range(max(for_hybrids, 0) + max(for_any, 0)):
        best = 0
        lowest = FAR
        for fuel in range(r.fuel_count):
            price = token_price_in(s, r, seat, market, fuel, count_of(tokens, fuel), sold_out)
            if (price < lowest) & (r.hybrid[fuel] | (token >= for_hybrids)):
                best = fuel
                lowest = price
        tokens += so_many(best, 1)
        cost += lowest
    return cost, tokens


@kernel
def weakest_slot(s: State, r: Rules, seat: int) -> int:
    weakest = 0
    for slot in range(1, s.plant_count[seat]):
        output = plants.plant_output(s, r, s.plants[seat, slot])
        if output < plants.plant_output(s, r, s.plants[seat, weakest]):
            weakest = slot
    return weakest


@kernel
def replaced_plant(s: State, r: Rules, seat: int) -> int:
    """Return the plant that a purchase would push out, if any."""
    return s.plants[seat, weakest_slot(s, r, seat)] if s.plant_count[seat] == MAX_PLANTS else NO_CARD


@kernel
def token_worth(s: State, r: Rules, fuel: int) -> int:
    """Return twice what it will cost the mover to replace a token: its price now, and after the refill."""
    refilled = min(refill_of(s, r, fuel, s.step), r.slots[fuel] - s.fuel_market[fuel])
    return token_price(s, r, s.seat, fuel, 0, SOLD_OUT) + token_price(s, r, s.seat, fuel, -refilled, SOLD_OUT)


@kernel
def _mix_worth(s: State, r: Rules, card: int, mix: int) -> int:
    total = 0
    for fuel in range(r.fuel_count):
        if r.mixes[card, mix, fuel]:
            total += r.mixes[card, mix, fuel] * token_worth(s, r, fuel)
    return total


@inlined
def _plants_worth_running(s: State, r: Rules) -> int:
    """Return the set of the mover's slots that earns the most after its fuel, and powers all that it must."""
    seat = s.seat
    least_output = cities_to_power(s, r) if r.must_power else 0
    chosen = 0
    most = 2 * income(s, r, seat, s.output) if s.output >= least_output else -_DEAREST
    for slots in range(1, 1 << s.plant_count[seat]):
        if slots & s.ran:
            continue
        output = s.output + plants.output_of(s, r, seat, slots)
        profit = 2 * income(s, r, seat, output)
        if profit <= most or output < least_output or not plants.can_run(s, r, seat, slots):
            continue
        for slot in range(s.plant_count[seat]):
            card = s.plants[seat, slot]
            if has(slots, slot) and r.burns[card]:
                profit -= min(_mix_worth(s, r, card, 0), _mix_worth(s, r, card, r.mix_count[card] - 1))
        if profit > most:
            chosen = slots
            most = profit
    return chosen


@kernel
def best_run(s: State, r: Rules) -> int:
    """Run the plants that earn the most after their fuel. Those with a choice of fuels go last."""
    chosen = _plants_worth_running(s, r)
    best = s.moves[0]
    lowest = _DEAREST
    for i in range(1 if best == PASS else 0, s.move_count):
        slot, mix = slot_and_mix(argument_of(s.moves[i]))
        if has(chosen, slot):
            card = s.plants[s.seat, slot]
            cost = r.fuel_of[card] << 16 | _mix_worth(s, r, card, mix)
            if cost < lowest:
                best = s.moves[i]
                lowest = cost
    return best


@kernel
def best_sale(s: State, r: Rules) -> int:
    """Name every mine, since each adds to the sale and lowers the price for the rivals."""
    return s.moves[s.move_count - 1]


@kernel
def cheapest_drop(s: State, r: Rules) -> int:
    """Drop the token that is worth the least, where one must go."""
    best = s.moves[0]
    for i in range(1, s.move_count):
        if token_worth(s, r, argument_of(s.moves[i])) < token_worth(s, r, argument_of(best)):
            best = s.moves[i]
    return best
