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

RESTART = -1  # In place of an action, this deals the slot's next game.


class Constants(NamedTuple):
    """What an encoder knows of its setups. Each array has a struct for each setup."""

    rules: Array
    lookups: Array
    actions: Array


class Slots(NamedTuple):
    """What a batch keeps from one step to the next. Each array has a row for each slot."""

    states: Array
    boards: Array  # The index of the slot's setup.
    log: Array  # The moves played so far. It has no columns if they are not kept.
    indexes: Array  # The place of the slot's next game in the run.
    potentials: Array  # Each seat's potential, for the shaped reward.
    listed: Array  # What each action plays, where that changes from one decision to the next.
    run_seed: int
    reward: int
    gamma: float


class Results(NamedTuple):
    """What a step writes. Each array has a row for each slot."""

    tables: Tables
    masks: Array
    seats: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array


class Kernels(NamedTuple):
    """An encoder's compiled loops. Each takes the encoder's constants first."""

    observe_game: Callable[..., None]
    observe_games: Callable[..., None]
    step_games: Callable[..., None]


@kernel
def _no_routine(s: State, r: Rules, lookups: Lookups) -> int:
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
    routine: Callable[..., int],
) -> Kernels:
    """Make the loops. Where actions change their meaning, the writer lists it in a game's row of `listed`."""

    @unaliased
    def write(s: State, r: Rules, lookups: Lookups, seat: int, tables: Tables, listed: Array) -> None:
        writer(s, r, lookups, seat, tables, listed)

    return Kernels(*_observers(write, write_mask), _stepper(write, write_mask, _player(move_of, routine)))


def _observers(write: Callable[..., None], write_mask: Callable[..., None]) -> tuple[Any, Any]:
    """Make the kernels that observe one game and many. They take plain arrays, which are quicker to pass."""

    @entry
    def observe_game(
        rules: Array, lookups: Array, actions: Array, states: Array, seat: int, tables: Tables, mask: Array
    ) -> None:
        write(states[0], rules[0], lookups[0], seat, tables, mask[:0])
        write_mask(states[0], actions[0], seat, mask[:0], mask)

    @entry
    def observe_games(
        rules: Array,
        lookups: Array,
        actions: Array,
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
            following = games[min(i + 1, stop - 1)]
            prefetch(states[following], lookups[board_of(boards, following)])
            board = board_of(boards, games[i])
            s, r = states[games[i]], rules[board]
            seat = seats[i] if seats[i] < r.players else 0
            write(s, r, lookups[board], seat, one_game(tables, i), listed[i])
            write_mask(s, actions[board], seats[i], listed[i], masks[i])

    return observe_game, observe_games


def _player(move_of: Callable[..., tuple[int, bool]], routine: Callable[..., int]) -> Callable[..., None]:
    """Make the kernel that plays an action, or RESTART, and then the routine decisions."""

    @inlined
    def play_action(constants: Constants, slots: Slots, results: Results, game: int, action: int) -> None:
        board = board_of(slots.boards, game)
        s, r = slots.states[game], constants.rules[board]
        move = NO_MOVE
        if action == RESTART:
            _deal_next_game(s, r, slots, game)
            move = PASS
        elif not s.ending:
            move, legal = move_of(s, constants.actions[board], action, slots.listed[game])
            results.illegal[game] = not legal
            if not legal:
                move = NO_MOVE
                forfeit(s)
        while move != NO_MOVE:
            move = play_and_log(s, r, move, slots.log, game)
            if move == NO_MOVE and not s.ending and not is_full(slots.log, s):
                move = routine(s, r, constants.lookups[board])

    return play_action


def _stepper(
    write: Callable[..., None], write_mask: Callable[..., None], play_action: Callable[..., None]
) -> Callable[..., None]:
    """Make the kernel that steps and observes in one pass, while each game is in the processor's cache."""

    @entry
    def step_games(
        bundles: tuple[Any, Any, Any], games: Array, actions: Array, shares: Array, calls: Array, thread: int
    ) -> None:
        # They come as plain tuples, since Numba takes far longer to tell the type of a named one.
        constants = Constants(*bundles[0])
        slots = Slots(*bundles[1])
        results = Results(*bundles[2])
        enter(shares, calls, thread)
        while True:
            start, stop = claim(shares, thread)
            if start == stop:
                break
            for i in range(start, stop):
                game = games[i]
                following = games[min(i + 1, len(games) - 1)]
                prefetch(slots.states[following], constants.lookups[board_of(slots.boards, following)])
                prefetch_tables(one_game(results.tables, following))
                play_action(constants, slots, results, game, actions[i])
                board = board_of(slots.boards, game)
                s, r = slots.states[game], constants.rules[board]
                if actions[i] != RESTART:
                    _judge(s, r, slots, results, game)
                _prefetch_log(slots, following)
                seat = max(s.seat, 0)
                results.seats[game] = seat
                listed = slots.listed[game]
                write(s, r, constants.lookups[board], seat, one_game(results.tables, game), listed)
                write_mask(s, constants.actions[board], seat, listed, results.masks[game])
        leave(shares, calls, thread)

    return step_games


@inlined
def _deal_next_game(s: State, r: Rules, slots: Slots, game: int) -> None:
    deal(s, r, game_seed(slots.run_seed, slots.indexes[game]))
    slots.indexes[game] += len(slots.states)
    for seat in range(r.players):
        slots.potentials[game, seat] = 0


@inlined
def _judge(s: State, r: Rules, slots: Slots, results: Results, game: int) -> None:
    write_rewards(s, r, slots.reward, slots.gamma, slots.potentials[game], results.rewards[game])
    results.truncated[game] = s.ending == TRUNCATED
    results.terminated[game] = s.ending != PLAYING and s.ending != TRUNCATED


@inlined
def _prefetch_log(slots: Slots, game: int) -> None:
    if slots.log.shape[1]:
        played = slots.states[game].decisions
        prefetch_tables((slots.log[game, played : played + 1],))
