"""The Trust's cards, sites and workers."""

from pg_env.engine.bidding import current_market_size
from pg_env.engine.events import TRUST_CARD, TRUST_HOUSE, TRUST_SITE, note
from pg_env.engine.outpost import company
from pg_env.engine.outpost.market import take_top_card
from pg_env.engine.outpost.state import HOUSE, OUTPOST, PLANT, REFILL, SHELTER, TRUST_EXPANDS, Rules, State
from pg_env.engine.outpost.structures import has_piece, site_is_free
from pg_env.engine.state import FAR, PLACE_TRUST, TRUST, allow, ask, has, push
from pg_env.support.jit import kernel


@kernel
def trust_takes_card(s: State, r: Rules) -> None:
    if s.trust_served:
        return
    s.trust_served = True
    if s.market_size == 0:
        return
    card = take_top_card(s, current_market_size(s) - 1)
    company.gain_card(s, r, TRUST, card)
    note(s, TRUST_CARD, card, 0)
    push(s, REFILL)
    if card == r.technology[OUTPOST]:
        _fill_outpost_card(s, r)


@kernel
def _fill_outpost_card(s: State, r: Rules) -> None:
    for kind in (PLANT, SHELTER):
        if has_piece(s, r, TRUST, kind):
            s.sites[TRUST, kind] += 1
            s.on_outposts[TRUST, kind] += 1
            note(s, TRUST_SITE, r.city_count, 0)
    if s.trust_houses:
        s.trust_houses -= 1
        s.on_outposts[TRUST, HOUSE] += 1
        note(s, TRUST_HOUSE, r.city_count, 0)


@kernel
def _distance(s: State, r: Rules, city: int) -> int:
    """A city with a Trust house is nearer than any link, and one not next to its network is FAR."""
    if has(s.owners[city], TRUST):
        return -1
    cheapest = FAR
    for edge in range(r.first_edge[city], r.first_edge[city + 1]):
        neighbor = r.edge_to[edge]
        if has(s.owners[neighbor] | s.site_owner[neighbor], TRUST):
            cheapest = min(cheapest, s.link_cost[r.edge_slot[edge]])
    return cheapest


@kernel
def _nearest_site(s: State, r: Rules, kind: int) -> int:
    """Return the distance of the site that the Trust would take, or FAR if it wants or finds none."""
    nearest = FAR
    if has_piece(s, r, TRUST, kind) and s.card_counts[TRUST, kind] > s.sites[TRUST, kind]:
        for city in range(r.city_count):
            if r.site[city] == kind and site_is_free(s, city):
                nearest = min(nearest, _distance(s, r, city))
    return nearest


@kernel
def list_trust_sites(s: State, r: Rules) -> None:
    nearest = _nearest_site(s, r, s.trust_site)
    for city in range(r.city_count):
        if r.site[city] == s.trust_site and site_is_free(s, city):
            allow(s, PLACE_TRUST, city, _distance(s, r, city) == nearest)


@kernel
def trust_expands(s: State, r: Rules) -> None:
    """The Trust unlocks plant spaces first, then shelters; the last player chooses among equal sites."""
    while s.trust_site <= SHELTER:
        if _nearest_site(s, r, s.trust_site) < FAR:
            push(s, TRUST_EXPANDS)
            ask(s, PLACE_TRUST, s.order[1])
            return
        s.trust_site += 1
    s.trust_site = PLANT
    company.place_shelters(s, r, TRUST)
    company.take_back_plants(s, TRUST)
    company.install_best_plants(s, r, TRUST)
    wanted = max(s.beds[TRUST], company.workers_needed(s, r, TRUST))
    company.take_workers(s, r, TRUST, wanted - s.workers[TRUST])
