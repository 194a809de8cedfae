"""A game that is played by itself, with users' code held to the rules and the clock."""

import math
from dataclasses import dataclass

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.seating import Seating
from pg_env.games.batch_like import BatchLike
from pg_env.games.kernels import seed_agents
from pg_env.games.outcomes import Forfeit
from pg_env.games.raw_game import RawGame, seed_of_copy
from pg_env.support.structs import Array
from pg_env.tournament.messages import Reply
from pg_env.tournament.remote import Remote
from pg_env.tournament.schedule import Schedule, hashed


@dataclass
class Table:
    """One game, whose seats are filled in their order before it is played.

    Attributes:
        shard: The number of its shard's first game.
        secret: Each seed that an entrant is sent is a hash of this.
        greedy: The agent that finishes a forfeited seat.
        retries: For each seat, how often it was asked again.
    """

    schedule: Schedule
    game: RawGame
    variant: int
    shard: int
    number: int
    secret: int
    greedy: Agent

    def __post_init__(self) -> None:
        self.retries = [0] * self.game.players
        self._agents: list[Agent] = []

    def seat(self, agent: Agent) -> None:
        self._agents.append(agent)

    def seat_users_code(self, remote: Remote) -> None:
        self.seat(_AtSeat(self, len(self._agents), remote))

    def play(self) -> None:
        """Play the game to its end, and note its forfeits in it."""
        seating = Seating(self.game, [*self._agents, self.greedy])
        self._lineup = seating.lineups[0]
        self._lineup[:] = np.arange(len(self._agents)) + 1
        seating.advance(self.game.all_rows)

        # Until now no forfeit is in the game, so that no rival's copy has shown it.
        users = [agent for agent in self._agents if isinstance(agent, _AtSeat)]
        for user in users:
            if user.forfeit:
                self.game.note_forfeit(user.forfeit)
        for user in users:
            user.tell_of_end()
        self._agents = []  # They refer to the table, and a circle would have to wait for the collector.

    def hand_to_greedy(self, seat: int) -> Array:
        """Let `greedy` play the seat from now on, and return its first move."""
        self._lineup[seat] = len(self._agents) + 1
        return self.greedy.moves(self.game, self.game.all_rows)


class _AtSeat(Agent):
    """A user's code in one seat of one game, until it forfeits and `greedy` takes over."""

    def __init__(self, table: Table, seat: int, remote: Remote) -> None:
        self.interface = remote.entrant.interface
        self.seat = seat
        self.forfeit: Forfeit | None = None
        self._table = table
        self._remote = remote
        self._turn = (table.shard, table.number, seat, hashed(table.secret, "seat", seat))
        # All its copies have the same streams, by which a pool or `styles` in them plays one way all game.
        self._streams_seed = ~(hashed(table.secret, "streams", seat) >> 11)
        self._limit = table.schedule.time_limit or math.inf
        self._bank = table.schedule.time_bank or math.inf
        self._seconds_used = 0.0
        self._has_instance = False
        self._was_killed = False

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        reply = self._ask_for_move(None)
        retries_left = self._table.schedule.retries
        while "refused" in reply and retries_left:
            retries_left -= 1
            self._table.retries[self.seat] += 1
            reply = self._ask_for_move(reply["refused"])
        if "cause" not in reply:
            return np.array([reply["move"]])
        self.forfeit = self._forfeit_for(reply)
        return self._table.hand_to_greedy(self.seat)

    def tell_of_end(self) -> None:
        """Send the finished game to an instance that is still there. A fault forfeits the game even now."""
        if not (self._has_instance and self._remote.entrant.hears_end):
            return
        reply = self._ask("end", self._bank)
        if "cause" in reply and self.forfeit is None:
            self.forfeit = self._forfeit_for(reply)
            self._table.game.note_forfeit(self.forfeit)

    def _ask_for_move(self, refused: str | None) -> Reply:
        reply = self._ask("move", self._bank - self._seconds_used, refused)
        self._seconds_used += reply.get("seconds", 0)
        self._has_instance = self._remote.is_running
        return reply

    def _ask(self, method: str, in_bank: float, *arguments: str | None) -> Reply:
        table = self._table
        copy = table.game.clone()
        seed = seed_of_copy(hashed(table.secret, table.game.decisions) >> 11)
        copy.make_up_secrets(np.array([seed]), self.interface.counts_money)
        seed_agents(copy.states, self._streams_seed, 0)
        seconds = min(self._limit, in_bank) if table.schedule.is_timed else None
        reply = self._remote.call_with_game(seconds, method, self._turn, table.variant, copy, *arguments)
        if reply.get("was_killed") and not self._was_killed:  # It may be the system's doing, until it recurs.
            self._was_killed = True
            return self._ask(method, in_bank, *arguments)
        if reply.get("cause") == "time limit" and in_bank < self._limit:
            reply["detail"] = f"its time bank of {self._bank:g} s ran out: {reply['detail']}"
        return reply

    def _forfeit_for(self, reply: Reply) -> Forfeit:
        return Forfeit(self.seat, self._table.game.decisions, reply["cause"], reply["detail"])
