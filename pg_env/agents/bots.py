"""The kernels that play compiled agents ("bots") through a batch of games."""

from typing import Any

from pg_env.agents.greedy import greedy_move, random_move
from pg_env.agents.heuristic.choice import heuristic_move
from pg_env.agents.heuristic.state import WEIGHTS
from pg_env.engine.chance import agent_draw, game_seed
from pg_env.engine.intrinsics import prefetch
from pg_env.engine.jit import Array, Rules, State, entry, inlined
from pg_env.engine.play import deal, play
from pg_env.engine.state import record

# Passing a kernel as an argument would defeat the cache, so an integer chooses among them.
IN_PYTHON, RANDOM, GREEDY, HEURISTIC = range(4)
NO_MOVE = -1

BOT = record([("weights", WEIGHTS), ("kind", "i8")])


@inlined
def bot_move(s: State, r: Rules, bot: Any) -> int:
    if bot.kind == RANDOM:
        return random_move(s)
    return greedy_move(s, r) if bot.kind == GREEDY else heuristic_move(s, r, bot.weights)


@entry
def advance_games(
    states: Array, rules: Array, bots: Array, lineups: Array, games: Array, moves: Array, log: Array
) -> int:
    """In each game play the given move, if any, and then the bots' until somebody else must decide.

    With room in `log`, the bots' moves are written there, and play stops when it is full. Returns
    how many were written.
    """
    r, logged = rules[0], 0
    for i in range(len(games)):
        s, lineup, move = states[games[i]], lineups[games[i]], moves[i]
        prefetch(states[games[min(i + 1, len(games) - 1)]])
        while not s.ending:
            if move == NO_MOVE:
                bot = bots[lineup[s.seat]]
                if bot.kind == IN_PYTHON or 0 < len(log) == logged:
                    break
                move = bot_move(s, r, bot)
                if len(log):
                    log[logged] = move
                    logged += 1
            play(s, r, move)
            move = NO_MOVE
    return logged


@entry
def bot_moves(states: Array, rules: Array, bots: Array, games: Array, out: Array) -> None:
    for i in range(len(games)):
        out[i] = bot_move(states[games[i]], rules[0], bots[0])


@entry
def deal_games(states: Array, rules: Array, games: Array, run_seeds: Array, indexes: Array) -> None:
    for i in range(len(games)):
        deal(states[games[i]], rules[0], game_seed(run_seeds[i], indexes[i]))


@entry
def agent_draws(states: Array, games: Array, out: Array) -> None:
    """For agents in Python: 31 random bits from the stream of each game's mover."""
    for i in range(len(games)):
        out[i] = agent_draw(states[games[i]], 1 << 31)
