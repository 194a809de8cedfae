"""Who plays the games of demonstrations: agents, or the moves of records. Either is put as actions."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from pg_env.agents.base import Agent
from pg_env.encoding.encoder import Encoder, agreeing
from pg_env.engine.moves import NO_MOVE, kind_of, tokens_of
from pg_env.engine.state import FINISHED, PASS
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array

UNNAMED = "unnamed"  # It stands for the players of a record that has no names.
SUBSTITUTE = "greedy"  # It plays on for a seat that forfeits in a tournament.


class Demonstrator(Protocol):
    """A batch of games, and the players that take it to its end.

    Attributes:
        names: The players' names.
    """

    batch: RawBatch
    names: list[str]

    def waiting(self) -> Array:
        """Return the games that have a decision to show."""

    def movers(self, rows: Array) -> Array:
        """Return who takes those decisions, as indexes into `names`."""

    def play(self, rows: Array) -> tuple[Array, Array]:
        """Play those decisions. Return their actions, and whether each is exactly what was played."""

    def last_positions(self) -> RawBatch:
        """Return the games after all their decisions, as they are to be paid."""


class ChoicesInSteps:
    """Asks agents for a step in each game. Where a step is one move, it keeps the rest of their choices.

    To ask again after each purchase would give an agent with memory more decisions than it has elsewhere.
    """

    def __init__(self, batch: RawBatch, encoder: Encoder) -> None:
        self._batch = batch
        self._plays_choices = encoder.plays_choices
        self._rests: dict[int, list[int]] = {}  # by row

    def moves(self, agent: Agent, rows: Array) -> Array:
        """Return the next step of a seated agent in each of these games, which the caller then plays."""
        if self._plays_choices:
            return agent.moves(self._batch, rows)
        moves: Any = np.zeros(len(rows), np.int64)
        is_asked = ~np.isin(rows, list(self._rests))
        if is_asked.any():
            moves[is_asked] = agent.moves(self._batch, rows[is_asked])
        for i in np.flatnonzero(~is_asked | (tokens_of(moves) != 0)):
            row = int(rows[i])
            later = self._rests.pop(row, None) or self._batch.game(row).moves_of(int(moves[i]))
            moves[i] = later.pop(0)
            if later:
                self._rests[row] = later
        return moves

    def forget(self, rows: Array) -> None:
        """Drop the rest of the choices in these games, where the caller plays something else."""
        for row in rows.tolist():
            self._rests.pop(row, None)


class AgentsPlaying:
    """Agents that take the seats of all the games in turn. The nearest action to a move is played for it."""

    def __init__(self, agents: Sequence[Agent], encoder: Encoder, count: int, run_seed: int) -> None:
        for agent in agents:
            for setup in encoder.setups:
                agent.check(setup)
        keeps_moves = any(agent.reads_history or agent.interface.has_memory for agent in agents)
        self.batch = batch = RawBatch.empty(encoder.setups, count, keeps_moves)
        batch.deal(batch.all_rows, np.full(count, run_seed), batch.all_rows)
        self.names = [agent.name for agent in agents]
        # Each board counts its own games, or it could meet the same agents in the same seats every time.
        turns = batch.all_rows // len(encoder.setups) * batch.rules["players"][batch.setup_ids]
        self._lineups = (turns[:, None] + np.arange(batch.players)) % len(agents)
        self._agents = agents
        self._seated = [agent.seated() for agent in agents]
        self._encoder = encoder
        self._choices = ChoicesInSteps(batch, encoder)

    def waiting(self) -> Array:
        return np.flatnonzero(self.batch.states["ending"] == 0)

    def movers(self, rows: Array) -> Array:
        return self._lineups[rows, self.batch.to_move()[rows]]

    def last_positions(self) -> RawBatch:
        return self.batch

    def play(self, rows: Array) -> tuple[Array, Array]:
        batch = self.batch
        encoder = self._encoder
        movers = self.movers(rows)
        moves = np.empty(len(rows), np.int64)
        for mover in np.unique(movers):
            moves[movers == mover] = self._choices.moves(self._seated[mover], rows[movers == mover])

        listed = encoder.listed(batch.states, rows, batch.setup_ids)
        agrees = agreeing(listed, moves)
        actions = _first_agreeing(listed, agrees)
        for i in np.flatnonzero(agrees.sum(axis=1) > 1):
            game = batch.game(rows[i])
            bought = _goes_on_to_buy(self._agents[movers[i]], game.clone(), kind_of(moves[i]))
            actions[i] = _nearest_purchase(game, listed[i], agrees[i], bought)

        chosen = listed[np.arange(len(rows)), actions]
        batch.play(rows, chosen, settle=encoder.plays_choices, jump_bids=encoder.jump_bids)
        for agent in self._seated:
            agent.finish(batch, rows[batch.states["ending"][rows] != 0])
        return actions, np.ones(len(rows), np.bool_)


class RecordsPlaying:
    """Games that are played again as they were. A move that no action plays is shown as the nearest one."""

    def __init__(self, games: Sequence[Game], encoder: Encoder) -> None:
        self.batch = batch = RawBatch.empty(encoder.setups, len(games))
        places = {setup: place for place, setup in enumerate(encoder.setups)}
        batch.setup_ids[:] = [places[game.raw.setup] for game in games]
        batch.put(batch.all_rows, [_first_position(game.raw) for game in games])
        numbers: dict[str, int] = {}
        self._lineups = np.zeros((len(games), batch.players), np.int64)
        self._takeovers = np.full(self._lineups.shape, np.inf)  # A seat forfeited after so many decisions.
        for row, game in enumerate(games):
            for seat, name in enumerate(game.names or [UNNAMED] * game.players):
                self._lineups[row, seat] = numbers.setdefault(name, len(numbers))
            for forfeit in game.raw.forfeits:
                self._takeovers[row, forfeit.seat] = forfeit.decision
                numbers.setdefault(SUBSTITUTE, len(numbers))
        self.names = list(numbers)
        self._games = games
        self._encoder = encoder
        histories = [game.raw.moves() for game in games]
        self._moves = np.concatenate(histories).astype(np.int64)
        self._ends = np.cumsum([len(history) for history in histories])
        self._next = self._ends - [len(history) for history in histories]

    def waiting(self) -> Array:
        rows = self._unfinished(self.batch.all_rows)
        while self._encoder.plays_choices and len(rows):  # The routine decisions are no steps.
            rows = rows[self._listed(rows)[:, 1] == NO_MOVE]
            self._advance(rows)
            rows = self._unfinished(rows)
        return self._unfinished(self.batch.all_rows)

    def movers(self, rows: Array) -> Array:
        seats = self.batch.to_move()[rows]
        movers = self._lineups[rows, seats]
        is_taken_over = self.batch.states["decisions"][rows] >= self._takeovers[rows, seats]
        if is_taken_over.any():
            movers[is_taken_over] = self.names.index(SUBSTITUTE)
        return movers

    def last_positions(self) -> RawBatch:
        ends = self.batch.take(self.batch.all_rows)
        ends.put(ends.all_rows, [game.raw for game in self._games])
        # Rewards follow the standings, so a seat that forfeited is given one below all others.
        is_finished = ends.states["ending"] == FINISHED
        rows, seats = np.nonzero(np.isfinite(self._takeovers) & is_finished[:, None])
        for standing in ("powered", "money", "cities"):
            ends.states[standing][rows, seats] = -1
        return ends

    def play(self, rows: Array) -> tuple[Array, Array]:
        moves = self._moves[self._next[rows]]
        listed: Any = self._listed(rows)
        agrees = agreeing(listed, moves)
        actions = _first_agreeing(listed, agrees)
        exact = listed[np.arange(len(rows)), actions] == moves
        lengths = np.ones(len(rows), np.int64)
        is_purchase = np.any(agrees & (tokens_of(listed) != 0), axis=1)
        for i in np.flatnonzero(is_purchase | (agrees.sum(axis=1) > 1)):
            game = self.batch.game(rows[i])
            later = self._moves[self._next[rows[i]] : self._ends[rows[i]]].tolist()
            played = _choices_played(game, listed[i], agrees[i], later)
            exact[i] = bool(played)
            if played:
                lengths[i], actions[i] = max(played)
            else:
                bought = _bought_in_turn(game.clone(), later)
                actions[i] = _nearest_purchase(game, listed[i], agrees[i], bought)
        for done in range(lengths.max()):
            self._advance(rows[lengths > done])
        return actions, exact

    def _listed(self, rows: Array) -> Array:
        return self._encoder.listed(self.batch.states, rows, self.batch.setup_ids)

    def _unfinished(self, rows: Array) -> Array:
        return rows[self._next[rows] < self._ends[rows]]

    def _advance(self, rows: Array) -> None:
        self.batch.play(rows, self._moves[self._next[rows]])
        self._next[rows] += 1


def _first_position(game: RawGame) -> RawGame:
    return next((earlier for earlier, _ in game.replay()), game)


def _first_agreeing(listed: Array, agrees: Array) -> Array:
    """Return an action that plays each move. A city that is no choice gives way to the best one."""
    best_after_passing = (listed[:, 0] == PASS) & (listed[:, 1] != NO_MOVE)
    return np.where(agrees.any(axis=1), agrees.argmax(axis=1), best_after_passing)


def _choices_played(game: RawGame, listed: Array, agrees: Array, later: list[int]) -> list[tuple[int, int]]:
    """Return the length and the action of each choice that a record's next moves make up, in any order."""
    choices = {action: game.moves_of(int(listed[action])) for action in np.flatnonzero(agrees).tolist()}
    return [
        (len(moves), action)
        for action, moves in choices.items()
        if Counter(moves) == Counter(later[: len(moves)])
    ]


def _nearest_purchase(game: RawGame, listed: Array, agrees: Array, bought: Counter[int]) -> int:
    """Return the agreeing choice that buys the least beyond what was bought, and then the most."""

    def distance(action: int) -> tuple[int, int]:
        wanted = Counter(game.moves_of(int(listed[action])))
        return (wanted - bought).total(), -wanted.total()

    return min(np.flatnonzero(agrees).tolist(), key=distance)


def _goes_on_to_buy(agent: Agent, game: RawGame, decision: int) -> Counter[int]:
    """Play a game on until its mover has another kind of decision, and count the agent's moves."""
    seat = game.seat
    bought = Counter[int]()
    while game.seat == seat and game.states[0].decision == decision:
        move = agent.move(game)
        bought[move] += 1
        game.play_move(move)
    return bought


def _bought_in_turn(game: RawGame, later: list[int]) -> Counter[int]:
    """Count the moves of a record until its mover has another kind of decision."""
    turn = (game.seat, game.states[0].decision)
    bought = Counter[int]()
    for move in later:
        if (game.seat, game.states[0].decision) != turn:
            break
        bought[move] += 1
        game.play_move(move)
    return bought
