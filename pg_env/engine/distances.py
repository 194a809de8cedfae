"""The cheapest paths between cities, worked out once for all the games on a map."""

from functools import lru_cache

import numpy as np

from pg_env.engine.state import FAR, OUTSIDE
from pg_env.support.structs import Array


def cheapest_paths(cities: int, edges: Array, costs: Array) -> Array:
    """Return the cost between any two cities over these (from, to) edges. It is FAR where no path leads."""
    everywhere = np.ones((1, cities), bool)
    return _paths_inside(everywhere, edges, costs)[0].astype(np.int32)


@lru_cache(maxsize=16)
def reach_tables(
    edges: tuple[tuple[int, int, int], ...], areas: tuple[int, ...], zones: tuple[int, ...], transit_cost: int
) -> Array:
    """Return for each zone and each city the `reach` of a seat whose only house stands there.

    An edge is (from, to, cost), `areas` has the area of each city, and a zone has a bit for each area.
    """
    inside = np.array(zones)[:, None] >> np.array(areas) & 1 == 1
    table = np.array(edges, np.int64).reshape(-1, 3)
    paths = _paths_inside(inside, table[:, :2], table[:, 2]).view(np.int16)
    return np.where(inside[:, None, :], paths - transit_cost, OUTSIDE)


def _paths_inside(inside: Array, edges: Array, costs: Array) -> Array:
    """Run Floyd and Warshall's algorithm for several sets of cities at once."""
    cities = inside.shape[1]
    direct = np.full((cities, cities), FAR, np.uint16)  # Two FAR add up without overflow.
    direct[edges[:, 0], edges[:, 1]] = costs
    paths = np.where(inside[:, :, None] & inside[:, None, :], direct, np.uint16(FAR))
    paths[:, range(cities), range(cities)] = 0
    for via in range(cities):
        np.minimum(paths, paths[:, :, via, None] + paths[:, None, via, :], out=paths)
    return paths
