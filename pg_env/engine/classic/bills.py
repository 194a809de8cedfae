"""The queries that agents share with the rules: what fuel will cost, and which plants are worth running."""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic import plants
from pg_env.engine.classic.fuel import cheaper_price, fuel_price, refill_of
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, MAX_PLANTS, Rules, State
from pg_env.engine.moves import argument_of, count_of, slot_and_mix, so_many
from pg_env.engine.rounds import income
from pg_env.engine.state import FAR, NO_CARD, PASS, has
from pg_env.support.jit import inlined, kernel

ALL_PLANTS = (1 << MAX_PLANTS) - 1
SOLD_OUT = 18  # Where a token that is not for sale needs a price, it has this one.


@inlined
def token_price(s: State, r: Rules, seat: int, fuel: int, taken: int, sold_out: int) -> int:
    """Return what the seat pays for a token after so many others. Off the market, `sold_out` is the most."""
    price = fuel_price(s, r, fuel, taken)
    price = price if taken < s.fuel_market[fuel] else min(price, sold_out)
    return cheaper_price(s, seat, fuel, price) if r.has_cheaper_fuel else price


@inlined
def _price_of_several(s: State, r: Rules, seat: int, fuel: int, count: int, sold_out: int) -> int:
    tokens, total = s.fuel_market[fuel], 0
    if count <= tokens and not r.has_cheaper_fuel:
        return r.price_sums[fuel, tokens] - r.price_sums[fuel, tokens - count]
    for taken in range(count):
        total += token_price(s, r, seat, fuel, taken, sold_out)
    return total


@kernel
def fuel_bill(s: State, r: Rules, seat: int, burned: int, sold_out: int) -> tuple[int, int]:
    """Return the cost of the cheapest tokens that let the seat burn so much, and those tokens."""
    cost = tokens = spare = 0
    for_hybrids = count_of(burned, HYBRID)
    for fuel in range(MAX_FUELS):
        lack = count_of(burned, fuel) - s.fuel[seat, fuel]
        tokens += so_many(fuel, max(lack, 0))
        cost += _price_of_several(s, r, seat, fuel, max(lack, 0), sold_out)
        for_hybrids -= max(-lack, 0) * r.hybrid[fuel]
        spare += max(-lack, 0) * (not r.hybrid[fuel])
    for_any = count_of(burned, ANY_FUEL) - spare + min(for_hybrids, 0)
    for token in range(max(for_hybrids, 0) + max(for_any, 0)):
        best, lowest = 0, FAR
        for fuel in range(r.fuel_count):
            price = token_price(s, r, seat, fuel, count_of(tokens, fuel), sold_out)
            if (price < lowest) & (r.hybrid[fuel] | (token >= for_hybrids)):
                best, lowest = fuel, price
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


@kernel
def best_run(s: State, r: Rules) -> int:
    """Run the plants that earn the most after their fuel. Those with a choice of fuels go last."""
    seat, chosen, most = s.seat, 0, 2 * income(s, r, s.seat, s.output)
    for slots in range(1, 1 << s.plant_count[seat]):
        if slots & s.ran:
            continue
        profit = 2 * income(s, r, seat, s.output + plants.output_of(s, r, seat, slots))
        if profit <= most or not plants.can_run(s, r, seat, slots):
            continue
        for slot in range(s.plant_count[seat]):
            card = s.plants[seat, slot]
            if has(slots, slot) and r.burns[card]:
                profit -= min(_mix_worth(s, r, card, 0), _mix_worth(s, r, card, r.mix_count[card] - 1))
        if profit > most:
            chosen, most = slots, profit
    best, lowest = PASS, 1 << 30
    for i in range(1, s.move_count):
        slot, mix = slot_and_mix(argument_of(s.moves[i]))
        if has(chosen, slot):
            card = s.plants[seat, slot]
            cost = r.fuel_of[card] << 16 | _mix_worth(s, r, card, mix)
            if cost < lowest:
                best, lowest = s.moves[i], cost
    return best


@kernel
def cheapest_drop(s: State, r: Rules) -> int:
    """Drop the token that is worth the least, where one must go."""
    best = s.moves[0]
    for i in range(1, s.move_count):
        if token_worth(s, r, argument_of(s.moves[i])) < token_worth(s, r, argument_of(best)):
            best = s.moves[i]
    return best
