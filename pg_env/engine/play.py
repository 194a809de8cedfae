"""The loop that plays a move and runs the game on to its next decision, for either family."""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.chance import game_seed, seed_streams
from pg_env.engine.classic import flow as classic
from pg_env.engine.classic import setting_up
from pg_env.engine.dealing import redeal_unseen
from pg_env.engine.families import by_family
from pg_env.engine.move_events import note_move
from pg_env.engine.moves import (
    NO_MOVE,
    argument_of,
    count_of,
    first_move,
    kind_of,
    pack,
    purchases,
    so_many,
    tokens_of,
)
from pg_env.engine.outpost import flow as outpost
from pg_env.engine.reporting import report_move, report_task
from pg_env.engine.state import NO_DECISION, PASS, Rules, State, decision_of
from pg_env.support.jit import entry, inlined, kernel
from pg_env.support.structs import Array

deal = by_family(setting_up.deal, outpost.deal)
run_task = by_family(classic.run_task, outpost.run_task)
list_moves = by_family(classic.list_moves, outpost.list_moves)
apply_move = by_family(classic.apply_move, outpost.apply_move)


@inlined
def play(s: State, r: Rules, move: int, events: Array | None = None) -> None:
    """Play a legal move, then every forced one. PASS starts a game that has just been dealt.

    This leaves the next decision's moves in `s.moves`, with PASS first where it is legal. A replay gives
    `events` to be filled. For any other caller, the lines that do so are not compiled.
    """
    if s.decision != NO_DECISION:
        s.decisions += 1
    while True:
        if events is not None:
            note_move(s, r, move)
        apply_move(s, r, kind_of(move), argument_of(move))
        if events is not None:
            report_move(s, events)
        s.move_count = 0
        while s.decision == NO_DECISION:
            if s.ending:
                return
            s.task_count -= 1
            run_task(s, r, s.tasks[s.task_count])
            if events is not None:
                report_task(s, events)
        list_moves(s, r)
        if s.move_count > 1:
            return
        move = s.moves[0] if s.move_count else PASS


@kernel
def start(s: State, r: Rules, seed: int) -> None:
    deal(s, r, seed)
    play(s, r, PASS)


@kernel
def is_listed(s: State, move: int) -> bool:
    for i in range(s.move_count):
        if s.moves[i] == move:
            return True
    return False


@kernel
def rest_of(s: State, mover: int, choice: int) -> int:
    """Return what is left of a choice whose first move has been played, or NO_MOVE."""
    kind = kind_of(choice)
    if tokens_of(choice) and s.seat == mover and s.decision == decision_of(kind):
        tokens = tokens_of(choice) - so_many(argument_of(first_move(choice)), 1)
        for fuel in range(MAX_FUELS - 1, -1, -1):
            if count_of(tokens, fuel) and is_listed(s, pack(kind, fuel)):
                return purchases(pack(kind, fuel), tokens)
    return NO_MOVE


@inlined
def play_and_log(s: State, r: Rules, choice: int, log: Array, row: int) -> int:
    """Play a choice's first move, and return what is left of it. A log with no columns keeps nothing."""
    mover = s.seat
    if log.shape[1]:
        log[row, s.decisions] = first_move(choice)
    play(s, r, first_move(choice))
    return rest_of(s, mover, choice) if tokens_of(choice) else NO_MOVE


@kernel
def is_full(log: Array, s: State) -> bool:
    return 0 < log.shape[1] <= s.decisions


@kernel
def determinize(s: State, r: Rules, seed: int) -> None:
    seed_streams(s, seed)
    redeal_unseen(s, r)


@entry
def seed_of_game(run_seed: int, index: int) -> int:
    return game_seed(run_seed, index)


@entry
def deal_game(states: Array, rules: Array, seed: int) -> None:
    deal(states[0], rules[0], seed)


@entry
def play_move(states: Array, rules: Array, move: int) -> int:
    """Return the seat to move."""
    play(states[0], rules[0], move)
    return states[0].seat


@entry
def determinize_game(states: Array, rules: Array, seed: int) -> None:
    determinize(states[0], rules[0], seed)
