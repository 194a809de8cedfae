"""Playing an option, and settling the routine decisions that no network is asked about."""

import numpy as np

from pg_env.agents.inputs.fuel import best_run, cheapest_drop
from pg_env.agents.inputs.ledger import first_move, guessed_money, planned, taking
from pg_env.agents.inputs.state import MOVE_BITS, NO_PLAN
from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.moves import pack
from pg_env.engine.play import determinize, is_listed, play
from pg_env.engine.state import BID, BUY, DROP, HIRE, PASS, RUN, Rules, State, has
from pg_env.games.batch import RawBatch
from pg_env.support.jit import by_family, entry, kernel
from pg_env.support.resources import run_in_slices
from pg_env.support.structs import Array

EVERY_SEAT = -1
_ROWS_PER_CALL = 1 << 16


def first_moves(plans: Array) -> Array:
    return plans & (1 << MOVE_BITS) - 1


def likeliest(plans: Array, priors: Array) -> Array:
    """Return in each row the likeliest plan among those that start with the likeliest move."""
    chosen = np.empty(len(plans), np.int64)
    _choose_likeliest(plans, priors.astype(np.float32, copy=False), chosen)
    return chosen


def follow(batch: RawBatch, rows: Array, plans: Array, seats: Array, threads: int = 1) -> None:
    """Play a plan in each row, then the routine moves of the row's `seats`, which has a bit for each seat.

    The moves are not added to the batch's log.
    """

    def work(part: slice) -> None:
        _follow_plans(batch.states, batch.rules, batch.setup_ids, rows[part], plans[part], seats[part])

    run_in_slices(work, len(rows), threads, _ROWS_PER_CALL)


def settle(batch: RawBatch, rows: Array) -> None:
    follow(batch, rows, np.full(len(rows), NO_PLAN), np.full(len(rows), EVERY_SEAT))


def routine_of(batch: RawBatch, rows: Array) -> Array:
    moves = np.empty(len(rows), np.int64)
    _routine_moves(batch.states, batch.rules, batch.setup_ids, rows, moves)
    return moves


def make_up_secrets(batch: RawBatch, seeds: Array) -> None:
    """Deal each row's deck anew from its seed, and put a guess in the place of any hidden money."""
    hidden = np.array([setup.options.hidden_money for setup in batch.setups])
    _make_up_secrets(batch.states, batch.rules, batch.setup_ids, hidden, seeds)


@kernel
def _classic_routine(s: ClassicState, r: ClassicRules) -> int:
    if s.decision == RUN:
        return best_run(s, r)
    return cheapest_drop(s, r) if s.decision == DROP else NO_PLAN


@kernel
def _outpost_routine(s: State, r: Rules) -> int:
    return NO_PLAN


_family_routine = by_family(_classic_routine, _outpost_routine)


@kernel
def routine_move(s: State, r: Rules) -> int:
    """An opening bid, running plants or dropping fuel; NO_PLAN for a decision that takes thought."""
    return BID if s.decision == BID and s.moves[0] != PASS else _family_routine(s, r)


@kernel
def _next_move(s: State, plan: int) -> tuple[int, int]:
    """The next purchase of a plan and what is then left of it, or NO_PLAN."""
    for good in range(MAX_FUELS - 1, -1, -1):
        move = pack(BUY, good) if s.decision == BUY else HIRE
        if planned(plan, good) and is_listed(s, move):
            return move, plan - taking(good, 1)
    return NO_PLAN, 0


@entry
def _follow_plans(
    states: Array, rules: Array, setup_ids: Array, rows: Array, plans: Array, seats: Array
) -> None:
    for i in range(len(rows)):
        s, r, plan = states[rows[i]], rules[setup_ids[rows[i]]], plans[i]
        mover, decision = s.seat, s.decision
        while not s.ending:
            move = NO_PLAN
            if plan != NO_PLAN and s.seat == mover and s.decision == decision:
                move, plan = (plan, NO_PLAN) if plan == first_move(plan) else _next_move(s, plan)
                plan = NO_PLAN if plan == first_move(plan) else plan
            if move == NO_PLAN:
                plan = NO_PLAN
                move = routine_move(s, r) if has(seats[i], s.seat) else NO_PLAN
            if move == NO_PLAN:
                break
            play(s, r, move)


@entry
def _choose_likeliest(plans: Array, priors: Array, out: Array) -> None:
    for i in range(len(plans)):
        out[i], best = NO_PLAN, (0.0, 0.0)
        for option in range(plans.shape[1]):
            plan, own = plans[i, option], np.float64(priors[i, option])
            total = own
            if plan != NO_PLAN and plan != first_move(plan):
                for other in range(plans.shape[1]):
                    total += priors[i, other] * (
                        other != option and first_move(plans[i, other]) == first_move(plan)
                    )
            if plan != NO_PLAN and (out[i] == NO_PLAN or (total, own) > best):
                out[i], best = plan, (total, own)


@entry
def _routine_moves(states: Array, rules: Array, setup_ids: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        out[i] = routine_move(states[rows[i]], rules[setup_ids[rows[i]]])


@entry
def _make_up_secrets(states: Array, rules: Array, setup_ids: Array, hidden: Array, seeds: Array) -> None:
    for row in range(len(states)):
        s, r = states[row], rules[setup_ids[row]]
        determinize(s, r, seeds[row])
        if hidden[setup_ids[row]] and not s.ending:
            for seat in range(r.players):
                s.money[seat] = guessed_money(s, seat)
