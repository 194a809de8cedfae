"""The blocks of floats for Outpost's cards, workers and sites."""

from pg_env.encoding.floats.shared import scaled_price, write_bit, write_capacity, write_counts, write_shared
from pg_env.encoding.floats.state import (
    COPIES,
    LABOR,
    OUTPUT,
    PRICE,
    SMALL_PRICE,
    WORKERS,
    Card,
    Company,
    FloatLookups,
    Installed,
    Labor,
    OutpostTrust,
)
from pg_env.encoding.intrinsics import Tables, row_at
from pg_env.encoding.lookups import company_at
from pg_env.engine.bidding import current_market_size
from pg_env.engine.moves import argument_of
from pg_env.engine.outpost import company
from pg_env.engine.outpost.market import minimum_bid
from pg_env.engine.outpost.state import COMPANY_SPACES, HOUSE, PLANT, SHELTER, Rules, State
from pg_env.engine.outpost.structures import site_price
from pg_env.engine.state import BID, INSTALL
from pg_env.support.intrinsics import copy_into
from pg_env.support.jit import inlined, kernel
from pg_env.support.lowering import many
from pg_env.support.structs import Array

_CARD_WIDTH = len(Card.declared)


@kernel
def _write_company(s: State, r: Rules, lookups: FloatLookups, out: Array, row: int, seat: int) -> None:
    board = row_at(Company, out, lookups.company, row)
    board.workers = s.workers[seat] * WORKERS
    board.robots = s.robots[seat] * WORKERS
    board.beds = s.beds[seat] * WORKERS
    board.workers_needed = company.workers_needed(s, r, seat) * WORKERS
    board.plant_spaces = s.sites[seat, PLANT] * COPIES
    board.shelter_spaces = s.sites[seat, SHELTER] * COPIES
    board.plant_cards = s.card_counts[seat, PLANT] * COPIES
    board.shelter_cards = s.card_counts[seat, SHELTER] * COPIES
    board.outpost_plants = s.on_outposts[seat, PLANT]
    board.outpost_shelters = s.on_outposts[seat, SHELTER]
    board.outpost_houses = s.on_outposts[seat, HOUSE]
    board.moon_base = company.has_placed_moon_base(s, r, seat) * (1 + s.moon_space)
    for space in range(s.placed_count[seat]):
        plant = row_at(Installed, out, lookups.installed, row * (COMPANY_SPACES + 1) + space)
        plant.powers = r.powers[s.placed[seat, space]] * OUTPUT
        plant.workers = r.workers[s.placed[seat, space]] * WORKERS
    technologies = out[lookups.technologies + row * len(r.technology) :]
    for technology in range(len(r.technology)):
        technologies[technology] = s.cards[seat, r.technology[technology]]
    write_counts(s.cards[seat, 1:], r.card_count, out[lookups.cards + row * r.card_count :])
    write_bit(s.site_owner, 1 << seat, r.city_count, out[lookups.sites + row * r.city_count :])


@kernel
def _write_space(s: State, r: Rules, lookups: FloatLookups, out: Array, slot: int) -> None:
    copy_into(out, lookups.features[s.market[slot], :_CARD_WIDTH])
    card = row_at(Card, out, 0, 0)
    card.copies = s.copies[slot] * COPIES
    card.discount = s.discount[slot] * SMALL_PRICE
    if slot < current_market_size(s):
        card.minimum_bid = minimum_bid(s, r, slot) * PRICE


@inlined
def write_outpost(s: State, r: Rules, lookups: FloatLookups, observer: int, tables: Tables) -> None:
    """Write a seat's floats in Outpost."""
    out = tables[0]
    write_shared(s, r, lookups, observer, out)
    for row in range(r.players + r.trust):
        seat = company_at(r, observer, row)
        _write_company(s, r, lookups, out, row, seat)
        write_capacity(r, lookups, out, row, company.capacity(s, r, seat))
    for slot in range(s.market_size):
        _write_space(s, r, lookups, out[lookups.market + slot * _CARD_WIDTH :], slot)
    if s.decision == BID:
        _write_space(s, r, lookups, out[lookups.lot :], s.lot_slot)
    if s.decision == INSTALL:
        for i in range(s.move_count):
            card = argument_of(s.moves[i])
            out[lookups.to_install + card - 1] = company.in_supply(s, s.seat, card)
    labor = row_at(Labor, out, lookups.labor, 0)
    labor.for_hire = s.labor_market * LABOR
    labor.wage = company.wage(s, r, observer) * SMALL_PRICE
    labor.hired = s.hired * WORKERS
    labor.second_auction = s.second_auction
    if r.trust:
        trust = row_at(OutpostTrust, out, lookups.trust, 0)
        trust.wants_plant = s.trust_site == PLANT
        trust.wants_shelter = s.trust_site == SHELTER
    prices = out[lookups.site_price :]
    costs = out[lookups.link_costs :]
    for city in range(many(r.city_count)):
        prices[city] = scaled_price(site_price(s, r, observer, city))
    for link in range(many(r.first_edge[r.city_count] // 2)):
        costs[link] = s.link_cost[link] * PRICE
