"""How games came out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pg_env.engine.state import TRUNCATED
from pg_env.games import kernels
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from pg_env.games.batch_like import BatchLike

Cause = Literal["error", "illegal move", "time limit", "crash"]


class Forfeit(NamedTuple):
    """The fault by which a seat lost a tournament's game. `greedy` took over after so many decisions."""

    seat: int
    decision: int
    cause: Cause
    detail: str


@dataclass(frozen=True)
class Outcomes:
    """Outcomes are the results of games, in arrays with a row for each game.

    Attributes:
        winners: Whether each seat won, alone or in a tie. A game that is not over has no winner.
        ranks: Each seat's rank from 1, which tied seats share. It is 0 in a game that is not over.
        powered: The cities that each seat powered.
        cities: The cities that each seat has.
        money: Each seat's Elektro. In a copy that is not over, it is -1 where hidden money is only a guess.
        rounds: The rounds that were played.
        decisions: The decisions that had two or more legal moves.
        truncated: Whether the game was stopped at `max_rounds`.
        boards: The name of each game's board.
    """

    winners: Array
    ranks: Array
    powered: Array
    cities: Array
    money: Array
    rounds: Array
    decisions: Array
    truncated: Array
    boards: Array

    def __len__(self) -> int:
        return len(self.rounds)

    @property
    def win_shares(self) -> Array:
        """Give each seat's share of the win in each game. A win shared by k seats counts 1/k."""
        return self.winners / np.maximum(self.winners.sum(axis=1, keepdims=True), 1)

    @property
    def win_rates(self) -> Array:
        """Give each seat's mean share of the win."""
        return self.win_shares.mean(axis=0)


def outcomes_of(games: "BatchLike", rows: Array) -> Outcomes:
    """Return how these games stand. Seats that a game lacks have a rank of 0."""
    states = games.states
    players = games.players
    ranks = np.zeros((len(rows), players), np.int8)
    kernels.rank_rows(states, games.rules, games.setup_ids, rows, ranks)
    for i in states["forfeited"][rows].nonzero()[0]:
        s = states[rows[i]]
        if s.ending:
            seats = games.setups[games.setup_ids[rows[i]]].players
            forfeiters = [seat for seat in range(seats) if s.forfeited >> seat & 1]
            ranks[i, :seats] = forfeiters_last(ranks[i, :seats], forfeiters)
    boards = np.array([setup.board.name for setup in games.setups], object)
    guessed = np.where(states["ending"][rows], 0, states["guessed"][rows])
    is_guess = guessed[:, None] >> np.arange(players) & 1
    return Outcomes(
        winners=ranks == 1,
        ranks=ranks,
        powered=states["powered"][rows, :players].astype(np.int16),
        cities=states["cities"][rows, :players].astype(np.int16),
        money=np.where(is_guess, -1, states["money"][rows, :players]).astype(np.int32),
        rounds=states["round_number"][rows].astype(np.int32),
        decisions=states["decisions"][rows].astype(np.int64),
        truncated=states["ending"][rows] == TRUNCATED,
        boards=boards[games.setup_ids[rows]],
    )


def forfeiters_last(ranks: Array, seats: Collection[int]) -> Array:
    """Return a game's ranks with these seats last, and the others ranked among themselves."""
    is_out = np.isin(np.arange(len(ranks)), list(seats))
    ahead = (ranks[~is_out] < ranks[:, None]).sum(axis=1)
    return np.where(is_out, len(ranks), 1 + ahead)


def tie_break(result: dict[str, Any]) -> str | None:
    """Say what settled a tie for the most cities powered: "money", "cities", "shared", or None for no tie."""
    if "forfeit" in result:
        return None
    forfeiters = {forfeit["seat"] for forfeit in result.get("forfeits", ())}
    seats = [seat for seat in range(len(result["powered"])) if seat not in forfeiters]
    most = max((result["powered"][seat] for seat in seats), default=0)
    money = [result["money"][seat] for seat in seats if result["powered"][seat] == most]
    if len(money) < 2:
        return None
    if len(result["winners"]) > 1:
        return "shared"
    return "money" if money.count(max(money)) == 1 else "cities"
