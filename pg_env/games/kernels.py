"""The kernels that deal, play and judge chosen rows of a batch.

Each takes the batch's `states`, `rules` and `setup_ids`. A row's rules are `rules[setup_ids[row]]`.
"""

from pg_env.encoding.rewards import ahead_and_level, write_rewards
from pg_env.engine.chance import game_seed, seed_streams
from pg_env.engine.play import deal, determinize, play
from pg_env.engine.state import DEAL_STREAM, SHUFFLE_STREAM, Rules, State
from pg_env.support.intrinsics import prefetch
from pg_env.support.jit import entry, inlined
from pg_env.support.structs import Array

NO_MOVE = -1


@inlined
def play_and_log(s: State, r: Rules, move: int, log: Array, row: int) -> bool:
    """Play a move, unless the log has no room for it. A log with no columns keeps nothing."""
    if log.shape[1]:
        if s.decisions >= log.shape[1]:
            return False
        log[row, s.decisions] = move
    play(s, r, move)
    return True


@entry
def play_rows(states: Array, rules: Array, setup_ids: Array, log: Array, rows: Array, moves: Array) -> bool:
    """Play a move in each game that is not over. This is a stepper: see `RawBatch.run`."""
    done = True
    for i in range(len(rows)):
        row, s = rows[i], states[rows[i]]
        prefetch(states[rows[min(i + 1, len(rows) - 1)]])
        if moves[i] == NO_MOVE or s.ending or play_and_log(s, rules[setup_ids[row]], moves[i], log, row):
            moves[i] = NO_MOVE
        else:
            done = False
    return done


@entry
def deal_rows(
    states: Array, rules: Array, setup_ids: Array, rows: Array, run_seeds: Array, indexes: Array
) -> None:
    """Deal each row the game of its run and index, which then waits for a PASS to start it."""
    for i in range(len(rows)):
        deal(states[rows[i]], rules[setup_ids[rows[i]]], game_seed(run_seeds[i], indexes[i]))


@entry
def determinize_rows(states: Array, rules: Array, setup_ids: Array, run_seed: int, first: int) -> None:
    """Deal the unseen cards anew in every row, each from a seed of its own."""
    for row in range(len(states)):
        determinize(states[row], rules[setup_ids[row]], game_seed(run_seed, first + row))


@entry
def seed_agents(states: Array, run_seed: int, first: int) -> None:
    """Give the seats of every row the streams that they have in the run's games. The cards stay."""
    for row in range(len(states)):
        s = states[row]
        kept = s.seed, s.streams[DEAL_STREAM], s.streams[SHUFFLE_STREAM]
        seed_streams(s, game_seed(run_seed, first + row))
        s.seed, s.streams[DEAL_STREAM], s.streams[SHUFFLE_STREAM] = kept


@entry
def reward_rows(
    states: Array,
    rules: Array,
    setup_ids: Array,
    rows: Array,
    kind: int,
    gamma: float,
    potentials: Array,
    out: Array,
) -> None:
    """Write each seat's reward since the position that `potentials` is of, and bring those up to date."""
    for i in range(len(rows)):
        write_rewards(states[rows[i]], rules[setup_ids[rows[i]]], kind, gamma, potentials[rows[i]], out[i])


@entry
def rank_rows(states: Array, rules: Array, setup_ids: Array, rows: Array, ranks: Array) -> None:
    """Write each seat's rank, from 1, in the games that are over."""
    for i in range(len(rows)):
        s, r = states[rows[i]], rules[setup_ids[rows[i]]]
        for seat in range(r.players if s.ending else 0):
            ranks[i, seat] = 1 + ahead_and_level(s, r, seat)[0]
