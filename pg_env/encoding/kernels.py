"""The loops over a batch, compiled around one encoder's writer."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pg_env.encoding.action_table import Actions, board_of, mark_moves, move_of_action
from pg_env.encoding.intrinsics import Tables, one_game, prefetch_tables
from pg_env.encoding.lookups import Lookups, prefetch
from pg_env.encoding.rewards import forfeit, write_rewards
from pg_env.engine.chance import game_seed
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.play import deal, is_full, play_and_log
from pg_env.engine.state import PASS, PLAYING, TRUNCATED, Rules, State
from pg_env.support.jit import entry, inlined, kernel, unaliased
from pg_env.support.structs import Array
from pg_env.support.threads import claim, enter, leave

# A writer takes a state, its rules, its lookups, the observing seat and that game's part of each table.
Writer = Callable[[Any, Any, Any, int, Tables], None]

# In place of an action, these deal the slot's next game, only observe, or judge a step that has been played.
RESTART, LOOK, PLAYED = -1, -2, -3


class Kernels(NamedTuple):
    """An encoder's compiled loops. Each takes the rules, the lookups and the actions of every setup first."""

    observe_game: Callable[..., None]
    observe_games: Callable[..., None]
    step_games: Callable[..., None]


@kernel
def _no_routine(s: State, r: Rules) -> int:
    return NO_MOVE


@inlined
def _mask_of_moves(s: State, actions: Actions, seat: int, listed: Array, out: Array) -> None:
    mark_moves(s, actions, seat, out)


@inlined
def _move_of(s: State, actions: Actions, action: int, listed: Array) -> tuple[int, bool]:
    return move_of_action(s, actions, action)


def kernels_for(writer: Writer) -> Kernels:
    """Make the loops for a writer whose actions are the single moves."""

    @inlined
    def write(s: State, r: Rules, lookups: Lookups, seat: int, tables: Tables, listed: Array) -> None:
        writer(s, r, lookups, seat, tables)

    return loops_for(write, _mask_of_moves, _move_of, _no_routine)


def loops_for(
    writer: Callable[..., None],
    write_mask: Callable[..., None],
    move_of: Callable[..., tuple[int, bool]],
    routine: Callable[[State, Rules], int],
) -> Kernels:
    """Make the loops. Where actions change their meaning, the writer lists it in a game's row of `listed`."""

    @unaliased
    def write(s: State, r: Rules, lookups: Lookups, seat: int, tables: Tables, listed: Array) -> None:
        writer(s, r, lookups, seat, tables, listed)

    @entry
    def observe_game(
        rules: Array,
        lookups: Array,
        records: Array,
        states: Array,
        seat: int,
        tables: Tables,
        mask: Array,
    ) -> None:
        write(states[0], rules[0], lookups[0], seat, tables, mask[:0])
        write_mask(states[0], records[0], seat, mask[:0], mask)

    @entry
    def observe_games(
        rules: Array,
        lookups: Array,
        records: Array,
        states: Array,
        boards: Array,
        games: Array,
        seats: Array,
        tables: Tables,
        masks: Array,
        listed: Array,
        start: int,
        stop: int,
    ) -> None:
        for i in range(start, stop):
            following, board = games[min(i + 1, stop - 1)], board_of(boards, games[i])
            prefetch(states[following], lookups[board_of(boards, following)])
            s, r = states[games[i]], rules[board]
            seat = seats[i] if seats[i] < r.players else 0
            write(s, r, lookups[board], seat, one_game(tables, i), listed[i])
            write_mask(s, records[board], seats[i], listed[i], masks[i])

    @entry
    def step_games(
        rules: Array,
        lookups: Array,
        records: Array,
        states: Array,
        boards: Array,
        log: Array,
        reward: int,
        gamma: float,
        run_seed: int,
        games: Array,
        actions: Array,
        indexes: Array,
        potentials: Array,
        tables: Tables,
        masks: Array,
        listed: Array,
        seats: Array,
        rewards: Array,
        terminated: Array,
        truncated: Array,
        illegal: Array,
        shares: Array,
        calls: Array,
        thread: int,
    ) -> None:
        """Step and observe in one pass, while each game is in the processor's cache."""
        enter(shares, calls, thread)
        i = stop = 0
        while True:
            if i == stop:
                i, stop = claim(shares, thread)
                if i == stop:
                    break
            game, action, following, i = games[i], actions[i], games[min(i + 1, len(games) - 1)], i + 1
            prefetch(states[following], lookups[board_of(boards, following)])
            prefetch_tables(one_game(tables, following))
            board, move = board_of(boards, game), NO_MOVE
            s, r = states[game], rules[board]
            if action == RESTART:
                deal(s, r, game_seed(run_seed, indexes[game]))
                move, indexes[game] = PASS, indexes[game] + len(states)
                for seat in range(r.players):
                    potentials[game, seat] = 0
            elif action >= 0 and not s.ending:
                move, legal = move_of(s, records[board], action, listed[game])
                illegal[game] = not legal
                if not legal:
                    move = NO_MOVE
                    forfeit(s)
            while move != NO_MOVE:
                move = play_and_log(s, r, move, log, game)
                if move == NO_MOVE and not s.ending and not is_full(log, s):
                    move = routine(s, r)
            if action >= 0 or action == PLAYED:
                write_rewards(s, r, reward, gamma, potentials[game], rewards[game])
                truncated[game] = s.ending == TRUNCATED
                terminated[game] = s.ending != PLAYING and s.ending != TRUNCATED
            if log.shape[1]:
                played = states[following].decisions
                prefetch_tables((log[following, played : played + 1],))
            seats[game] = seat = max(s.seat, 0)
            write(s, r, lookups[board], seat, one_game(tables, game), listed[game])
            write_mask(s, records[board], seat, listed[game], masks[game])
        leave(shares, calls, thread)

    return Kernels(observe_game, observe_games, step_games)
