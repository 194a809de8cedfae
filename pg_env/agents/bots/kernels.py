"""The kernels that play compiled agents ("bots") through a batch of games."""

from pg_env.agents.bots.greedy import greedy_move, random_move
from pg_env.agents.bots.heuristic.choice import heuristic_move
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.agents.bots.heuristic.styles import styled_move
from pg_env.encoding.routine import routine_move
from pg_env.engine.chance import agent_draw
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.play import is_full, play_and_log
from pg_env.engine.state import Rules, State
from pg_env.support.intrinsics import prefetch
from pg_env.support.jit import entry, inlined
from pg_env.support.structs import Array, Int64, Struct, dtype_of

# Passing a kernel as an argument would defeat the cache, so an integer chooses among them.
# An agent in Python that reads the choices is not asked about routine decisions.
IN_PYTHON, ON_CHOICES, RANDOM, GREEDY, HEURISTIC, ON_CHOICES_WITH_JUMPS, STYLES = range(7)
CALLER = 0  # in a lineup, a seat that the caller plays


class CompiledAgent(Struct):
    """What the kernels know of an agent."""

    weights: Weights
    kind: Int64


BOT = dtype_of(CompiledAgent)


@inlined
def bot_move(s: State, r: Rules, bot: CompiledAgent) -> int:
    """Return NO_MOVE where Python must be asked."""
    if bot.kind == RANDOM:
        return random_move(s)
    if bot.kind == GREEDY:
        return greedy_move(s, r)
    if bot.kind == HEURISTIC:
        return heuristic_move(s, r, bot.weights)
    if bot.kind == STYLES:
        return styled_move(s, r, bot.weights)
    if bot.kind == IN_PYTHON:
        return NO_MOVE
    return routine_move(s, r, bot.kind == ON_CHOICES_WITH_JUMPS)


@entry
def advance_rows(
    states: Array,
    rules: Array,
    setup_ids: Array,
    log: Array,
    rows: Array,
    moves: Array,
    bots: Array,
    lineups: Array,
    movers: Array,
) -> bool:
    """In each game play the given choice, if any, and then the bots' until somebody else must decide.

    `movers` gets who that is, as the lineups name them. This is a stepper: see `batch_like.Stepper`.
    """
    done = True
    for i in range(len(rows)):
        row = rows[i]
        move = moves[i]
        s, r = states[row], rules[setup_ids[row]]
        lineup = lineups[row]
        of_family = bots[:, int(r.is_outpost)]
        prefetch(states[rows[min(i + 1, len(rows) - 1)]])
        while not s.ending:
            if move == NO_MOVE:
                move = bot_move(s, r, of_family[lineup[s.seat]])
            if move == NO_MOVE:
                break
            if is_full(log, s):
                done = False
                break
            move = play_and_log(s, r, move, log, row)
        moves[i] = move
        movers[row] = CALLER if s.ending else lineup[s.seat]
    return done


@entry
def bot_moves(states: Array, rules: Array, setup_ids: Array, bots: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        r = rules[setup_ids[rows[i]]]
        out[i] = bot_move(states[rows[i]], r, bots[int(r.is_outpost)])


@entry
def bot_move_in(states: Array, rules: Array, bots: Array) -> int:
    """Return the move in a single game. With its fewer arguments, a call takes half the time."""
    return bot_move(states[0], rules[0], bots[int(rules[0].is_outpost)])


@entry
def agent_draws(states: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        out[i] = agent_draw(states[rows[i]], 1 << 31)
