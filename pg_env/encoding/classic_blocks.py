"""The blocks of the observation for plants, fuel and the promo cards."""

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.shared_blocks import Codec, company_at, scaled_price, write_bit, write_capacity
from pg_env.encoding.state import ABSENT, CITIES, OUTPUT, PLANT_FEATURES, PRICE, TOKENS
from pg_env.engine.bidding import current_market_size
from pg_env.engine.classic.fuel import fuel_price
from pg_env.engine.classic.market import minimum_bid
from pg_env.engine.classic.plants import plant_output, tokens_missing
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, MAX_PLANTS
from pg_env.engine.classic.trust import trust_cost_range
from pg_env.engine.intrinsics import copy_into, scratch
from pg_env.engine.jit import Array, Rules, State, kernel
from pg_env.engine.state import (
    BLOCKED,
    FAR,
    MARKED,
    PLACE_TRUST,
    SUPPLY_CONTRACT,
    SURPLUS,
    TRANSFORMER,
    has,
)


@kernel
def _write_plant(r: Rules, at: Codec, out: Array, card: int, token_price: Array) -> None:
    copy_into(out, at.features[card, :PLANT_FEATURES])
    out[6] = r.burns[card] * token_price[r.fuel_of[card]] * PRICE


@kernel
def _mark_plants(s: State, r: Rules, out: Array, seat: int) -> int:
    """Those that have run, and the one with the Transformer Station. Returns the output that it adds."""
    added = 0
    for slot in range(MAX_PLANTS):
        card = s.plants[seat, slot]
        out[slot * PLANT_FEATURES + 1] = plant_output(s, r, card) * OUTPUT
        out[slot * PLANT_FEATURES + 7] = (seat == s.seat) & has(s.ran, slot)
        added += plant_output(s, r, card) - r.powers[card]
    return added


@kernel
def _write_fuel_market(s: State, r: Rules, at: Codec, out: Array, token_price: Array) -> None:
    """Also fills in the price of a token for each kind of plant."""
    token_price[HYBRID] = token_price[ANY_FUEL] = FAR
    for fuel in range(r.fuel_count):
        row = out[at.fuel_market + 3 * fuel :]
        row[0] = scaled_price(fuel_price(s, r, fuel)) * 5
        row[1] = s.fuel_market[fuel] * CITIES
        row[2] = s.supply[fuel] * CITIES
        price = r.prices[fuel, max(s.fuel_market[fuel], 1)]
        token_price[fuel] = price
        token_price[ANY_FUEL] = min(token_price[ANY_FUEL], price)
        token_price[HYBRID] = min(token_price[HYBRID], price if r.hybrid[fuel] else FAR)


@kernel
def _write_promos(s: State, r: Rules, at: Codec, out: Array, observer: int) -> None:
    for row in range(r.players):
        seat, owned = company_at(r, observer, row), out[at.promos + 4 * row :]
        for slot in range(s.plant_count[seat]):
            owned[0] += s.plants[seat, slot] == s.transformed
        owned[1] = has(s.warehouse, seat)
        owned[2] = has(s.theme_park, seat)
        owned[3] = has(s.supply_contract, seat)
    if TRANSFORMER <= s.lot <= SUPPLY_CONTRACT:
        out[at.promo_lot + s.lot - TRANSFORMER] = 1
    for card in range(TRANSFORMER, SURPLUS + 1):
        out[at.unseen_promos + card - TRANSFORMER] = s.unseen[card]


@kernel
def write_classic(s: State, r: Rules, at: Codec, out: Array, observer: int) -> None:
    token_price = scratch()
    _write_fuel_market(s, r, at, out, token_price)
    for row in range(r.players + r.trust):
        seat, capacity = company_at(r, observer, row), 0
        for slot in range(MAX_PLANTS):
            card, plant = s.plants[seat, slot], out[at.plants + (row * MAX_PLANTS + slot) * PLANT_FEATURES :]
            _write_plant(r, at, plant, card, token_price)
            capacity += r.powers[card]
        if s.transformed or (s.ran and seat == s.seat):
            capacity += _mark_plants(s, r, out[at.plants + row * MAX_PLANTS * PLANT_FEATURES :], seat)
        held = out[at.fuel + row * r.fuel_count :]
        for fuel in range(MAX_FUELS):  # of fixed length, so that it is unrolled
            if fuel < r.fuel_count:
                held[fuel] = s.fuel[seat, fuel] * TOKENS
        write_capacity(r, at, out, row, capacity)
    for fuel in range(r.fuel_count):
        out[at.fuel_missing + fuel] = tokens_missing(s, r, observer, fuel) * TOKENS
    for slot in range(s.market_size):
        _write_plant(r, at, out[at.market + slot * PLANT_FEATURES :], s.market[slot], token_price)
    for slot in range(current_market_size(s)):
        out[at.market + slot * PLANT_FEATURES + 7] = minimum_bid(s, r, slot) * PRICE
    _write_plant(r, at, out[at.lot :], s.lot, token_price)
    status = out[at.status :]
    status[0] = s.output * CITIES
    status[1] = s.discounted > 0
    status[2] = s.sold
    status[3] = s.phased_out
    status[4] = s.depleted_twice
    if r.trust_builds_by_cost and s.decision == PLACE_TRUST:
        low, high = trust_cost_range(s)
        out[at.trust + 2], out[at.trust + 3] = low * PRICE, high * PRICE
    if at.promos != ABSENT:
        _write_promos(s, r, at, out, observer)
    if at.marked != ABSENT:
        write_bit(s.owners, MARKED, r.city_count, out[at.marked :])
    if at.blocked != ABSENT:
        write_bit(s.owners, BLOCKED, r.city_count, out[at.blocked :])
