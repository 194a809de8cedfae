"""The loop of `play`, one move or task at a time, for those who watch what happens in between."""

from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.play import apply_move, list_moves, run_task
from pg_env.engine.state import NO_DECISION, PASS
from pg_env.support.jit import entry
from pg_env.support.structs import Array

# These stand in the place of a move.
NEXT_TASK, STOP = -1, -2


@entry
def advance(states: Array, rules: Array, move: int) -> int:
    """Apply one move, or run the next task. Return what follows: a forced move, NEXT_TASK or STOP."""
    s, r = states[0], rules[0]
    if move == NEXT_TASK:
        s.task_count -= 1
        run_task(s, r, s.tasks[s.task_count])
    else:
        apply_move(s, r, kind_of(move), argument_of(move))
    s.move_count = 0
    if s.decision == NO_DECISION:
        return STOP if s.ending else NEXT_TASK
    list_moves(s, r)
    if s.move_count > 1:
        return STOP
    return s.moves[0] if s.move_count else PASS
