"""Reaching a city without links: across the sea, as in UK & Ireland, or for a flat price, as in Australia."""

from pg_env.engine.classic.state import Rules, State
from pg_env.engine.network import in_zone
from pg_env.engine.state import FAR, has
from pg_env.support.jit import kernel


@kernel
def land_on_island(s: State, r: Rules, seat: int, island: int) -> None:
    """From a seat's first house on an island, its cities are reached by links alone."""
    for city in range(r.city_count):
        if r.island[city] == island and has(s.owners[city], seat):
            return
    for city in range(r.city_count):
        if r.island[city] == island and in_zone(s, r, city):
            s.reach[seat, city] = FAR


@kernel
def open_crossings(s: State, r: Rules, seat: int) -> None:
    """Price the cities that no link reaches, which are those of the islands where the seat has no house."""
    for city in range(r.city_count):
        if s.reach[seat, city] == FAR:
            s.reach[seat, city] = r.crossing_cost


@kernel
def limit_link_costs(s: State, r: Rules, seat: int) -> None:
    for city in range(r.city_count):
        s.reach[seat, city] = min(s.reach[seat, city], r.link_cost_limit)


@kernel
def cities_on_island(s: State, r: Rules, island: int) -> int:
    """Count an island's cities in the zone."""
    count = 0
    for city in range(r.city_count):
        if r.island[city] == island and in_zone(s, r, city):
            count += 1
    return count
