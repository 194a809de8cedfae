"""The inputs about power plants and the resource market."""

from pg_env.agents.bots.greedy import replaced_plant
from pg_env.agents.inputs.fuel import bill_for, note_fuel_market, token_price, want_fuel_for
from pg_env.agents.inputs.ledger import add_option, near, note_prospects
from pg_env.agents.inputs.state import Atlas, Inputs, Ledger
from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic import plants
from pg_env.engine.classic.fuel import burns_fuel
from pg_env.engine.classic.state import HYBRID, MAX_PLANTS, Rules, State
from pg_env.engine.moves import pack
from pg_env.engine.state import NO_CARD, SCRAP, STEP_3, TRANSFORMER, has
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

_ALL_PLANTS = (1 << MAX_PLANTS) - 1


@kernel
def note_companies(s: State, r: Rules, ledger: Ledger) -> None:
    note_fuel_market(s, r, ledger)
    for seat in range(r.players):
        capacity, bill = plants.capacity(s, r, seat), bill_with(s, r, ledger, seat, NO_CARD)
        note_prospects(s, ledger, seat, capacity, _ready(s, r, seat, bill, capacity), bill)


@kernel
def _ready(s: State, r: Rules, seat: int, bill: int, capacity: int) -> int:
    """As `best_output`, with short cuts for the usual cases of all the fuel and none of it."""
    if bill == 0:
        return capacity
    held = free = 0
    for fuel in range(MAX_FUELS):
        held += s.fuel[seat, fuel]
    if held:
        return plants.best_output(s, r, seat)
    for slot in range(MAX_PLANTS):
        free += plants.plant_output(s, r, s.plants[seat, slot]) * (r.burns[s.plants[seat, slot]] == 0)
    return free


@kernel
def capacity_with(s: State, r: Rules, ledger: Ledger, seat: int, card: int) -> int:
    """The seat's capacity if it bought this card, and scrapped its weakest plant for it."""
    if card >= STEP_3:
        return ledger.capacity[seat] + (card == TRANSFORMER)
    return ledger.capacity[seat] + r.powers[card] - plants.plant_output(s, r, replaced_plant(s, r, seat))


@kernel
def bill_with(s: State, r: Rules, ledger: Ledger, seat: int, card: int) -> int:
    want_fuel_for(s, r, ledger, seat, _ALL_PLANTS)
    if NO_CARD < card < STEP_3:
        old = replaced_plant(s, r, seat)
        ledger.need[r.fuel_of[old]] -= r.burns[old]
        ledger.need[r.fuel_of[card]] += r.burns[card]
    return bill_for(s, r, ledger, seat)


@kernel
def biggest_card(s: State, r: Rules, seat: int) -> int:
    return r.number[plants.biggest_plant(s, seat)]


@kernel
def write_card(s: State, r: Rules, atlas: Atlas, ledger: Ledger, card: int, out: Array) -> None:
    if card > STEP_3:
        out[10] = 1
        out[4 + (card - TRANSFORMER & 3)] = -1
        return
    kind, burns = r.fuel_of[card], r.burns[card]
    out[0], out[1], out[2] = r.number[card] / 30, r.powers[card] / 4, max(r.powers[card] - 4, 0) / 2
    out[3] = burns * ledger.price[kind] / 16
    for fuel in range(r.fuel_count):
        out[4 + atlas.fuel_row[fuel]] = burns_fuel(r, card, fuel) * (1 + burns) / 3
    out[8] = near(ledger.shortage[kind] + burns, 6) * (burns > 0)
    out[9] = (r.payments[min(r.powers[card], 20)] - r.payments[0] - burns * ledger.price[kind]) / 40


@kernel
def write_company(s: State, r: Rules, atlas: Atlas, ledger: Ledger, seat: int, out: Array) -> None:
    low, high, running = 99, 0, 0
    for slot in range(MAX_PLANTS):
        card = s.plants[seat, slot]
        low, high = min(low, r.powers[card]), max(high, r.powers[card])
        running += r.burns[card] * ledger.price[r.fuel_of[card]]
    weakest = replaced_plant(s, r, seat)
    out[0], out[1], out[2] = low / 3, (ledger.capacity[seat] - low - high) / 4, high / 5
    out[3], out[4] = running / 40, r.burns[weakest] * ledger.price[r.fuel_of[weakest]] / 16
    for fuel in range(r.fuel_count):
        out[5 + atlas.fuel_row[fuel]] = (
            s.burned[seat, fuel] + s.burned[seat, HYBRID] * r.hybrid[fuel] / 2
        ) / 3
        out[9 + atlas.fuel_row[fuel]] = s.fuel[seat, fuel] / 4
    out[13] = has(s.supply_contract, seat) + has(s.warehouse, seat) / 2


@kernel
def city_bonus(s: State, r: Rules, city: int) -> int:
    """Count what else a house there brings: cheaper fuel, or the right to buy uranium plants."""
    return (r.cheaper_fuels[city] > 0) + (r.allows_uranium[city] and not has(s.uranium_buyers, s.seat))


@kernel
def write_supply(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    seat = s.seat
    for fuel in range(r.fuel_count):
        out, refilled = inputs.supply[atlas.fuel_row[fuel]], not (s.phased_out and fuel == r.uranium)
        out[0] = 1 if refilled else -1
        for depth in range(3):
            out[1 + depth] = token_price(s, r, seat, fuel, 3 * depth) / 6
        out[4], out[5] = min(s.fuel_market[fuel], 16) / 8, min(s.supply[fuel], 12) / 8
        out[6], out[7] = (
            r.refill[s.step - 1, fuel] * refilled / 4,
            r.refill[min(s.step, 2), fuel] * refilled / 4,
        )
        out[8] = near(ledger.shortage[fuel], 6)
        before = after = 0
        for rival in range(r.players):
            if rival != seat and not ledger.supplied[rival]:
                missing = plants.tokens_missing(s, r, rival, fuel)
                before += missing * (ledger.place[rival] > ledger.place[seat])
                after += missing * (ledger.place[rival] < ledger.place[seat])
        missing = plants.tokens_missing(s, r, seat, fuel)
        out[9], out[10], out[11] = before / 4, after / 4, missing / 3
        out[12] = near(s.fuel_market[fuel] - before - missing, 4)
        out[13] = near(s.fuel_market[fuel] - before - missing - after, 4)
        out[14] = s.burned[seat, fuel] / 3
    inputs.progress[41], inputs.progress[42] = s.sold, s.discounted > 0
    inputs.progress[43] = s.depleted_twice


@kernel
def list_own_plants(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    """The options of scrapping a plant, or of attaching the Transformer Station."""
    seat = s.seat
    for slot in range(s.plant_count[seat]):
        card = s.plants[seat, slot]
        option = inputs.options[add_option(ledger, inputs, pack(s.decision, slot), 0)]
        write_card(s, r, atlas, ledger, card, option[3:])
        want_fuel_for(s, r, ledger, seat, _ALL_PLANTS & ~(1 << slot))
        capacity = ledger.capacity[seat] - plants.plant_output(s, r, card)
        if s.decision == SCRAP:
            ledger.need[r.fuel_of[s.lot]] += r.burns[s.lot]
            capacity += r.powers[s.lot]
        option[14] = bill_for(s, r, ledger, seat) / 20
        option[15] = near(capacity - s.cities[seat], 4)
        option[16] = near(capacity - r.end_cities, 3)
        option[17] = plants.plant_output(s, r, card) - plants.plant_output(s, r, replaced_plant(s, r, seat))
        for fuel in range(MAX_FUELS):
            option[18] += burns_fuel(r, card, fuel) * s.fuel[seat, fuel] * ledger.price[fuel] / 20
