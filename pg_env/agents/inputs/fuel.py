"""Fuel: what a set of plants costs to supply, the options of buying it, and the routine of burning it."""

from pg_env.agents.inputs.ledger import add_option, houses_for, near, taking
from pg_env.agents.inputs.state import MOVE_BITS, Atlas, Inputs, Ledger
from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic import plants
from pg_env.engine.classic.state import ANY_FUEL, ECOLOGICAL, HYBRID, Rules, State
from pg_env.engine.moves import argument_of, pack, slot_and_mix
from pg_env.engine.play import is_listed
from pg_env.engine.rounds import income
from pg_env.engine.state import BUY, FAR, PASS, has
from pg_env.support.jit import kernel

SOLD_OUT = 18  # A token that is not for sale is reckoned at this price.


@kernel
def token_price(s: State, r: Rules, seat: int, fuel: int, taken: int) -> int:
    """The price of a token once so many others have been taken."""
    left = s.fuel_market[fuel] - taken
    if left > 0:
        price = r.prices[fuel, left]
    else:
        price = min(r.storage_price[fuel], SOLD_OUT) if s.supply[fuel] > -left else SOLD_OUT
    return price - (has(s.cheaper_fuels[seat], fuel) & (price > 1))


@kernel
def _is_for_sale(s: State, r: Rules, fuel: int, count: int) -> bool:
    return count <= s.fuel_market[fuel] + s.supply[fuel] * (r.storage_price[fuel] < FAR)


@kernel
def _refill(s: State, r: Rules, fuel: int) -> int:
    return 0 if s.phased_out and fuel == r.uranium else r.refill[s.step - 1, fuel]


@kernel
def note_fuel_market(s: State, r: Rules, ledger: Ledger) -> None:
    """Note each fuel's going price, and by how much the table burns more than is refilled."""
    for kind in (HYBRID, ANY_FUEL):
        ledger.price[kind] = ledger.shortage[kind] = SOLD_OUT
    for fuel in range(r.fuel_count):
        burned = 0
        for company in range(r.players + r.trust):
            burned += 2 * s.burned[company, fuel] + s.burned[company, HYBRID] * r.hybrid[fuel]
        ledger.shortage[fuel] = burned // 2 - _refill(s, r, fuel)
        ledger.price[fuel] = token_price(s, r, s.seat, fuel, 1 + burned // 4)
        for kind in (HYBRID, ANY_FUEL):
            if kind == ANY_FUEL or r.hybrid[fuel]:
                ledger.price[kind] = min(ledger.price[kind], ledger.price[fuel])
                ledger.shortage[kind] = min(ledger.shortage[kind], ledger.shortage[fuel])


@kernel
def want_fuel_for(s: State, r: Rules, ledger: Ledger, seat: int, slots: int) -> None:
    for kind in range(ECOLOGICAL + 1):
        ledger.need[kind] = 0
    for slot in range(s.plant_count[seat]):
        card = s.plants[seat, slot]
        ledger.need[r.fuel_of[card]] += r.burns[card] * has(slots, slot)


@kernel
def bill_for(s: State, r: Rules, ledger: Ledger, seat: int) -> int:
    """The cost of the cheapest tokens that complete `ledger.need`. They are left in `ledger.tokens`."""
    cost, for_hybrids, spare = 0, ledger.need[HYBRID], 0
    for fuel in range(MAX_FUELS):
        lack = ledger.need[fuel] - s.fuel[seat, fuel]
        ledger.tokens[fuel] = max(lack, 0)
        for taken in range(lack):
            cost += token_price(s, r, seat, fuel, taken)
        for_hybrids -= max(-lack, 0) * r.hybrid[fuel]
        spare += max(-lack, 0) * (not r.hybrid[fuel])
    for_any = ledger.need[ANY_FUEL] - spare + min(for_hybrids, 0)
    for token in range(max(for_hybrids, 0) + max(for_any, 0)):
        best, lowest = 0, FAR
        for fuel in range(r.fuel_count):
            price = token_price(s, r, seat, fuel, ledger.tokens[fuel])
            if price < lowest and (r.hybrid[fuel] or token >= for_hybrids):
                best, lowest = fuel, price
        ledger.tokens[best] += 1
        cost += lowest
    return cost


@kernel
def list_fuel_plans(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    """List an option for each set of plants that can be supplied, and a spare token of each other fuel."""
    seat, covered = s.seat, 0
    for slots in range((1 << s.plant_count[seat]) - 1, 0, -1):
        output = plants.output_of(s, r, seat, slots)
        if output < ledger.ready[seat]:
            continue
        want_fuel_for(s, r, ledger, seat, slots)
        cost, plan, fuels = bill_for(s, r, ledger, seat), 0, 0
        possible = cost <= s.money[seat]
        for fuel in range(r.fuel_count):
            if ledger.tokens[fuel]:
                plan = (plan >> MOVE_BITS << MOVE_BITS) | taking(fuel, ledger.tokens[fuel]) | pack(BUY, fuel)
                fuels |= 1 << fuel
                possible &= _is_for_sale(s, r, fuel, ledger.tokens[fuel]) and is_listed(s, pack(BUY, fuel))
        for row in range(ledger.option_count):
            possible &= ledger.plans[row] != plan
        if possible and plan:
            covered |= fuels
            _write_plan(s, r, atlas, ledger, inputs, plan, cost, output)
    for i in range(1, s.move_count):
        fuel = argument_of(s.moves[i])
        if not has(covered, fuel):
            for other in range(MAX_FUELS):
                ledger.tokens[other] = other == fuel
            cost = token_price(s, r, seat, fuel, 0)
            _write_plan(s, r, atlas, ledger, inputs, s.moves[i] | taking(fuel, 1), cost, ledger.ready[seat])
            inputs.options[ledger.option_count - 1, 3] = 1


@kernel
def _write_plan(
    s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs, plan: int, cost: int, output: int
) -> None:
    seat, option = s.seat, inputs.options[add_option(ledger, inputs, plan, cost)]
    cities, ready, money = s.cities[seat], ledger.ready[seat], s.money[seat]
    reach, reach_without = (
        cities + houses_for(ledger, seat, money - cost),
        cities + houses_for(ledger, seat, money),
    )
    powered, powered_without = min(output, reach), min(ready, reach_without)
    option[4], option[5] = (output - ready) / 5, output == ledger.capacity[seat]
    option[6], option[7] = near(output - cities, 3), near(output - reach, 3)
    option[8], option[9] = near(reach - reach_without, 2), (powered - powered_without) / 4
    option[10] = (r.payments[min(powered, 20)] - r.payments[min(powered_without, 20)] - cost) / 30
    option[11] = near(powered - ledger.powered[seat], 2)
    count = 0
    for fuel in range(r.fuel_count):
        tokens = ledger.tokens[fuel]
        if tokens:
            count += tokens
            wanted, left = 0, s.fuel_market[fuel] - tokens
            for rival in range(r.players):
                if ledger.place[rival] < ledger.place[seat]:
                    wanted += plants.tokens_missing(s, r, rival, fuel)
            next_round = token_price(
                s,
                r,
                seat,
                fuel,
                max(wanted + tokens - _refill(s, r, fuel), left + tokens - r.slots[fuel]) + 2,
            )
            option[12] += tokens * next_round
            option[13], option[14] = max(option[13], wanted / 4), max(option[14], near(wanted - left + 3, 3))
            option[15] = near(ledger.shortage[fuel], 6)
            option[16] = (s.fuel[seat, fuel] - s.burned[seat, fuel]) / 3
            option[20 + atlas.fuel_row[fuel]] = 1
    option[12] = (option[12] - cost) / count / 2
    option[17], option[18] = count / 4, cost / count / 4


@kernel
def _token_worth(s: State, r: Rules, fuel: int) -> int:
    """Twice what it will cost to replace a token: between its price now and after the refill."""
    refilled = min(_refill(s, r, fuel), r.slots[fuel] - s.fuel_market[fuel])
    return token_price(s, r, s.seat, fuel, 0) + token_price(s, r, s.seat, fuel, -refilled)


@kernel
def _mix_worth(s: State, r: Rules, card: int, mix: int) -> int:
    total = 0
    for fuel in range(r.fuel_count):
        if r.mixes[card, mix, fuel]:
            total += r.mixes[card, mix, fuel] * _token_worth(s, r, fuel)
    return total


@kernel
def best_run(s: State, r: Rules) -> int:
    """Run the plants that earn the most after their fuel. Those with a choice of fuels go last."""
    seat, chosen, most = s.seat, 0, 2 * income(s, r, s.seat, s.output)
    for slots in range(1, 1 << s.plant_count[seat]):
        profit = 2 * income(s, r, seat, s.output + plants.output_of(s, r, seat, slots))
        if slots & s.ran or profit <= most or not plants.can_run(s, r, seat, slots):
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
    best = s.moves[0]
    for i in range(1, s.move_count):
        if _token_worth(s, r, argument_of(s.moves[i])) < _token_worth(s, r, argument_of(best)):
            best = s.moves[i]
    return best
