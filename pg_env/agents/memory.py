"""What an agent keeps for each seat of each game, while many games are played at once."""

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.support.structs import Array


class Memory:
    """A row of an array for each seat of each game. It grows as games with higher numbers come."""

    def __init__(self) -> None:
        self._filled = np.zeros((0, MAX_PLAYERS), np.bool_)
        self._rows: Array | None = None

    def lacks(self, games: Array, seats: Array) -> Array:
        """Return the places of those seats that have no row yet."""
        if len(games) and games.max() >= len(self._filled):
            self._grow(2 * int(games.max()) + 1)
        return np.flatnonzero(~self._filled[games, seats])

    def get(self, games: Array, seats: Array) -> Array:
        """Return a copy of the rows of these seats, which must all have one."""
        assert self._rows is not None
        return self._rows[games, seats]

    def set(self, games: Array, seats: Array, rows: Array) -> None:
        """Keep a row for each of these seats, about which `lacks` has been asked."""
        if self._rows is None:
            self._rows = np.zeros((*self._filled.shape, *rows.shape[1:]), rows.dtype)
        self._rows[games, seats] = rows
        self._filled[games, seats] = True

    def forget(self, games: Array) -> None:
        """Drop the rows of every seat of these games."""
        self._filled[games[games < len(self._filled)]] = False

    def _grow(self, games: int) -> None:
        self._filled = _lengthened(self._filled, games)
        if self._rows is not None:
            self._rows = _lengthened(self._rows, games)


def _lengthened(array: Array, length: int) -> Array:
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
