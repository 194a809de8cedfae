"""The routine decisions, which the environments play for whoever reads the choices."""

from pg_env.engine.classic.bills import best_run, best_sale, cheapest_drop
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.state import BID, DROP, MAX_RAISE, PASS, RUN, SELL_URANIUM, Rules, State
from pg_env.support.jit import kernel


@kernel
def _classic_routine(s: ClassicState, r: ClassicRules) -> int:
    if s.decision == RUN:
        return best_run(s, r)
    if s.decision == DROP and s.moves[0] != PASS:
        return cheapest_drop(s, r)
    if s.decision == SELL_URANIUM:
        return best_sale(s, r)
    return NO_MOVE


@kernel
def _outpost_routine(s: State, r: Rules) -> int:
    return NO_MOVE


_other_routine = by_family(_classic_routine, _outpost_routine)


@kernel
def lists_all_bids(r: Rules) -> bool:
    """Tell whether the game has the option bids="all"."""
    return r.raise_count > MAX_RAISE


@kernel
def routine_move(s: State, r: Rules, jump_bids: bool) -> int:
    """Return an opening bid, a run, a sale or a forced drop; or NO_MOVE for a decision that takes thought.

    With `jump_bids`, the opening bid takes thought in a game with bids="all".
    """
    if s.decision != BID:
        return _other_routine(s, r)
    if s.moves[0] == PASS or (jump_bids and lists_all_bids(r)):
        return NO_MOVE
    return BID
