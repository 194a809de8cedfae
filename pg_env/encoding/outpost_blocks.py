"""The blocks of the observation for Outpost's cards, workers and sites."""

from pg_env.encoding.shared_blocks import (
    Codec,
    company_at,
    scaled_price,
    write_bit,
    write_capacity,
    write_counts,
)
from pg_env.encoding.state import CARD_FEATURES, CITIES, COMPANY_FEATURES, OUTPUT, PRICE, TOKENS, WORKERS
from pg_env.engine.bidding import current_market_size
from pg_env.engine.intrinsics import copy_into
from pg_env.engine.jit import Array, Rules, State, kernel
from pg_env.engine.outpost import company
from pg_env.engine.outpost.market import minimum_bid
from pg_env.engine.outpost.state import COMPANY_SPACES, HOUSE, PLANT, SHELTER
from pg_env.engine.outpost.structures import site_price
from pg_env.engine.state import BID, INSTALL


@kernel
def _write_company(s: State, r: Rules, at: Codec, out: Array, row: int, seat: int) -> None:
    board = out[at.company + row * COMPANY_FEATURES :]
    board[0] = s.workers[seat] * WORKERS
    board[1] = s.robots[seat] * WORKERS
    board[2] = s.beds[seat] * WORKERS
    board[3] = company.workers_needed(s, r, seat) * WORKERS
    for kind in (PLANT, SHELTER):
        board[4 + kind] = s.sites[seat, kind] * TOKENS
        board[6 + kind] = s.card_counts[seat, kind] * TOKENS
    for kind in (PLANT, SHELTER, HOUSE):
        board[8 + kind] = s.on_outposts[seat, kind]
    board[11] = company.has_placed_moon_base(s, r, seat) * (1 + s.moon_space)
    installed = out[at.installed + row * 2 * (COMPANY_SPACES + 1) :]
    for space in range(s.placed_count[seat]):
        installed[2 * space] = r.powers[s.placed[seat, space]] * OUTPUT
        installed[2 * space + 1] = r.workers[s.placed[seat, space]] * WORKERS
    technologies = out[at.technologies + row * len(r.technology) :]
    for technology in range(len(r.technology)):
        technologies[technology] = s.cards[seat, r.technology[technology]]
    write_counts(s.cards[seat, 1:], r.card_count, out[at.cards + row * r.card_count :])
    write_bit(s.site_owner, 1 << seat, r.city_count, out[at.sites + row * r.city_count :])


@kernel
def _write_space(s: State, r: Rules, at: Codec, out: Array, slot: int) -> None:
    copy_into(out, at.features[s.market[slot], :CARD_FEATURES])
    out[11] = s.copies[slot] * TOKENS
    out[12] = s.discount[slot] * CITIES
    out[13] = minimum_bid(s, r, slot) * PRICE * (slot < current_market_size(s))


@kernel
def write_outpost(s: State, r: Rules, at: Codec, out: Array, observer: int) -> None:
    for row in range(r.players + r.trust):
        seat = company_at(r, observer, row)
        _write_company(s, r, at, out, row, seat)
        write_capacity(r, at, out, row, company.capacity(s, r, seat))
    for slot in range(s.market_size):
        _write_space(s, r, at, out[at.market + slot * CARD_FEATURES :], slot)
    if s.decision == BID:
        _write_space(s, r, at, out[at.lot :], s.lot_slot)
    if s.decision == INSTALL:
        for i in range(s.move_count):
            card = s.moves[i] >> 4
            out[at.to_install + card - 1] = company.in_supply(s, s.seat, card)
    labor = out[at.labor :]
    labor[0] = s.labor_market * PRICE
    labor[1] = company.wage(s, r, observer) * CITIES
    labor[2] = s.hired * WORKERS
    labor[3] = s.second_auction
    if r.trust:
        out[at.trust + 2 + s.trust_site] = 1
    prices, costs = out[at.site_price :], out[at.link_costs :]
    for city in range(r.city_count):
        prices[city] = scaled_price(site_price(s, r, observer, city))
    for link in range(r.first_edge[r.city_count] // 2):
        costs[link] = s.link_cost[link] * PRICE
