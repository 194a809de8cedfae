"""What a batch and a single game share, so that agents and steppers serve both."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from pg_env.engine.setup import Setup
from pg_env.games.outcomes import Outcomes
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from pg_env.games.raw_game import RawGame

LOG_WIDTH = 1024  # decisions, which few games exceed

# It is called as `stepper(states, rules, setup_ids, log, rows, moves, *arguments)`. It replaces each choice
# by what it has yet to play of it, and returns False if it left a game unplayed for want of room in the log.
Stepper = Callable[..., bool]


class BatchLike(Protocol):
    """A `RawBatch`, or a `RawGame` as a batch of one row. Rows and moves are arrays of int64."""

    @property
    def states(self) -> Array:
        """Give a struct for each game."""

    @property
    def setups(self) -> tuple[Setup, ...]:
        """Give the boards, player counts and options that the games have."""

    @property
    def setup(self) -> Setup:
        """Give the first setup, which is the only one unless the batch is mixed."""

    @property
    def rules(self) -> Array:
        """Give a struct for each setup."""

    @property
    def setup_ids(self) -> Array:
        """Give for each row an index into `setups` and `rules`."""

    @property
    def all_rows(self) -> Array:
        """Give the numbers of the rows."""

    @property
    def players(self) -> int:
        """Give the most players that a game has."""

    def __len__(self) -> int: ...

    def game(self, row: int) -> "RawGame":
        """Return a copy of one game, with its history if all of it was kept."""

    def keep_moves(self) -> None:
        """Keep the moves from now on."""

    def run(self, stepper: Stepper, rows: Array, moves: Array, threads: int, *arguments: Any) -> None:
        """Call a stepper until it has played these moves."""

    def outcomes(self, rows: Array | None = None) -> Outcomes:
        """Return how these games stand, or all of them."""
