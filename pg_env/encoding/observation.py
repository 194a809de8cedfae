"""A seat's observation and action mask, and the move that an action plays."""

from pg_env.encoding.classic_blocks import write_classic
from pg_env.encoding.outpost_blocks import write_outpost
from pg_env.encoding.shared_blocks import Codec, write_deck, write_map, write_players, write_progress
from pg_env.encoding.state import PASS_ACTION
from pg_env.engine.jit import Array, Rules, State, by_family, entry, kernel
from pg_env.engine.play import is_listed
from pg_env.engine.state import PASS

_write_family = by_family(write_classic, write_outpost)


@kernel
def observe(s: State, r: Rules, at: Codec, observer: int, out: Array) -> None:
    for i in range(len(out)):
        out[i] = 0
    write_progress(s, r, at, out)
    write_players(s, r, at, out, observer)
    write_deck(s, r, at, out)
    write_map(s, r, at, out, observer)
    _write_family(s, r, at, out, observer)


@kernel
def write_mask(s: State, at: Codec, seat: int, out: Array) -> None:
    """A seat that is not to move may only pass, since learners fail on a mask of zeros."""
    for i in range(len(out)):
        out[i] = 0
    if seat != s.seat or s.ending:
        out[PASS_ACTION] = 1
        return
    for i in range(s.move_count):
        out[at.action_of[s.moves[i]]] = 1


@kernel
def move_of_action(s: State, at: Codec, action: int) -> tuple[int, bool]:
    """The move and whether it is legal. An illegal one gives way to `pass`, or the first legal move."""
    move = at.move_of[action]
    if s.ending:
        return PASS, True
    return (move, True) if is_listed(s, move) else (s.moves[0], False)


@entry
def observe_game(states: Array, rules: Array, codec: Array, seat: int, out: Array, mask: Array) -> None:
    observe(states[0], rules[0], codec[0], seat, out)
    write_mask(states[0], codec[0], seat, mask)


@entry
def resolve_action(states: Array, codec: Array, action: int) -> tuple[int, bool]:
    return move_of_action(states[0], codec[0], action)
