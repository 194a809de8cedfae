"""The blocks of floats for plants, fuel and the promo cards."""

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.floats.extra import write_extra
from pg_env.encoding.floats.shared import scaled_price, write_bit, write_capacity, write_shared
from pg_env.encoding.floats.state import (
    ABSENT,
    CITIES,
    OUTPUT,
    PRICE,
    STOCK,
    TOKENS,
    ClassicTrust,
    FloatLookups,
    Fuel,
    MarketPlant,
    OwnedPlant,
    Plant,
    Promos,
    Status,
)
from pg_env.encoding.intrinsics import Tables, row_at
from pg_env.encoding.lookups import company_at
from pg_env.engine.bidding import current_market_size
from pg_env.engine.classic.market import minimum_bid
from pg_env.engine.classic.plants import plant_output, tokens_missing
from pg_env.engine.classic.prices import fuel_price
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, MAX_PLANTS, Rules, State
from pg_env.engine.classic.trust import trust_cost_range
from pg_env.engine.state import (
    BLOCKED,
    FAR,
    MARKED,
    PLACE_TRUST,
    RUN,
    SUPPLY_CONTRACT,
    SURPLUS,
    TRANSFORMER,
    has,
)
from pg_env.support.intrinsics import copy_into, scratch
from pg_env.support.jit import inlined, kernel
from pg_env.support.structs import Array

_PLANT_WIDTH = len(OwnedPlant.declared)


@kernel
def _write_plant(r: Rules, lookups: FloatLookups, out: Array, card: int, token_price: Array) -> None:
    copy_into(out, lookups.features[card, :_PLANT_WIDTH])
    row_at(Plant, out, 0, 0).run_cost = r.burns[card] * token_price[r.fuel_of[card]] * PRICE


@kernel
def _mark_plants(s: State, r: Rules, out: Array, seat: int) -> int:
    """Mark those that have run, and the one with the Transformer Station. Return the output that it adds."""
    added = 0
    for slot in range(MAX_PLANTS):
        card = s.plants[seat, slot]
        plant = row_at(OwnedPlant, out, 0, slot)
        plant.powers = plant_output(s, r, card) * OUTPUT
        plant.ran = seat == s.seat and s.decision == RUN and has(s.ran, slot)
        added += plant_output(s, r, card) - r.powers[card]
    return added


@inlined
def _going_price(s: State, r: Rules, fuel: int) -> int:
    """Return the price of the next token, or of the dearest slot if the market is empty."""
    printed = r.prices[fuel, max(s.fuel_market[fuel], 1)]
    if r.plain_prices:
        return printed
    price = fuel_price(s, r, fuel, min(s.fuel_market[fuel] - 1, 0))
    return price if price < FAR else printed


@kernel
def _write_fuel_market(s: State, r: Rules, lookups: FloatLookups, out: Array, token_price: Array) -> None:
    """Write the market, and fill in the price of a token for each kind of plant."""
    token_price[HYBRID] = token_price[ANY_FUEL] = FAR
    for fuel in range(r.fuel_count):
        row = row_at(Fuel, out, lookups.fuel_market, fuel)
        row.price = scaled_price(fuel_price(s, r, fuel, 0)) * 5  # That makes it the price / 10.
        row.on_market = s.fuel_market[fuel] * STOCK
        row.supply = s.supply[fuel] * STOCK
        price = _going_price(s, r, fuel)
        token_price[fuel] = price
        token_price[ANY_FUEL] = min(token_price[ANY_FUEL], price)
        token_price[HYBRID] = min(token_price[HYBRID], price if r.hybrid[fuel] else FAR)


@kernel
def _write_promos(s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array) -> None:
    for row in range(r.players):
        seat = company_at(r, observer, row)
        owned = row_at(Promos, out, lookups.promos, row)
        for slot in range(s.plant_count[seat]):
            owned.transformer += s.plants[seat, slot] == s.transformed
        owned.warehouse = has(s.warehouse, seat)
        owned.theme_park = has(s.theme_park, seat)
        owned.supply_contract = has(s.supply_contract, seat)
    if TRANSFORMER <= s.lot <= SUPPLY_CONTRACT:
        out[lookups.promo_lot + s.lot - TRANSFORMER] = 1
    for card in range(TRANSFORMER, SURPLUS + 1):
        out[lookups.unseen_promos + card - TRANSFORMER] = s.unseen[card]


@kernel
def _write_companies(
    s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array, token_price: Array
) -> None:
    for row in range(r.players + r.trust):
        seat = company_at(r, observer, row)
        capacity = 0
        plants = out[lookups.plants + row * MAX_PLANTS * _PLANT_WIDTH :]
        for slot in range(MAX_PLANTS):
            _write_plant(r, lookups, plants[slot * _PLANT_WIDTH :], s.plants[seat, slot], token_price)
            capacity += r.powers[s.plants[seat, slot]]
        if s.transformed or (s.ran and seat == s.seat):
            capacity += _mark_plants(s, r, plants, seat)
        held = out[lookups.fuel + row * r.fuel_count :]
        for fuel in range(MAX_FUELS):  # A loop of fixed length is unrolled.
            if fuel < r.fuel_count:
                held[fuel] = s.fuel[seat, fuel] * TOKENS
        write_capacity(r, lookups, out, row, capacity)


@inlined
def write_classic(s: State, r: Rules, lookups: FloatLookups, observer: int, tables: Tables) -> None:
    """Write a seat's floats, in any edition but Outpost."""
    out = tables[0]
    token_price = scratch()
    write_shared(s, r, lookups, observer, out)
    _write_fuel_market(s, r, lookups, out, token_price)
    _write_companies(s, r, lookups, observer, out, token_price)
    for fuel in range(r.fuel_count):
        out[lookups.fuel_missing + fuel] = tokens_missing(s, r, observer, fuel) * TOKENS
    for slot in range(s.market_size):
        _write_plant(r, lookups, out[lookups.market + slot * _PLANT_WIDTH :], s.market[slot], token_price)
    for slot in range(current_market_size(s)):
        row_at(MarketPlant, out, lookups.market, slot).minimum_bid = minimum_bid(s, r, slot) * PRICE
    _write_plant(r, lookups, out[lookups.lot :], s.lot, token_price)
    status = row_at(Status, out, lookups.status, 0)
    status.output = s.output * CITIES
    status.discounted = s.discounted > 0
    status.sold = s.sold
    status.phased_out = s.phased_out
    status.depleted_twice = s.depleted_twice
    if r.trust_builds_by_cost and s.decision == PLACE_TRUST:
        trust = row_at(ClassicTrust, out, lookups.trust, 0)
        low, high = trust_cost_range(s)
        trust.lowest_cost = low * PRICE
        trust.highest_cost = high * PRICE
    if lookups.promos != ABSENT:
        _write_promos(s, r, lookups, observer, out)
    if lookups.marked != ABSENT:
        write_bit(s.owners, MARKED, r.city_count, out[lookups.marked :])
    if lookups.blocked != ABSENT:
        write_bit(s.owners, BLOCKED, r.city_count, out[lookups.blocked :])
    if lookups.has_extra:
        write_extra(s, r, lookups, observer, out)
