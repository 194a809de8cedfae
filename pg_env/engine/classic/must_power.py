"""The duty to power as many cities as possible, as in India."""

from pg_env.engine.classic.plants import can_run, output_of, plant_output
from pg_env.engine.classic.state import Rules, State
from pg_env.engine.moves import argument_of, kind_of, slot_and_mix
from pg_env.engine.state import PASS, allow
from pg_env.support.jit import kernel


@kernel
def cities_to_power(s: State, r: Rules) -> int:
    """Return the most cities that the mover can power. No legal run lowers it, so it holds all turn."""
    return min(s.output + _best_further_output(s, r, s.ran), s.cities[s.seat])


@kernel
def _best_further_output(s: State, r: Rules, ran: int) -> int:
    best = 0
    for slots in range(1, 1 << s.plant_count[s.seat]):
        if not slots & ran and can_run(s, r, s.seat, slots):
            best = max(best, output_of(s, r, s.seat, slots))
    return best


@kernel
def _best_output_after(s: State, r: Rules, run: int) -> int:
    """Return the most output that the mover's turn can end with, if this run comes next."""
    slot, mix = slot_and_mix(run)
    card = s.plants[s.seat, slot]
    for fuel in range(r.fuel_count):
        s.fuel[s.seat, fuel] -= r.mixes[card, mix, fuel]
    further = _best_further_output(s, r, s.ran | 1 << slot)
    for fuel in range(r.fuel_count):
        s.fuel[s.seat, fuel] += r.mixes[card, mix, fuel]
    return s.output + plant_output(s, r, card) + further


@kernel
def forbid_dark_cities(s: State, r: Rules) -> None:
    """Keep only the listed moves that leave no city dark which could be powered."""
    wanted = cities_to_power(s, r)
    listed = s.move_count
    s.move_count = 0
    for i in range(listed):
        kind = kind_of(s.moves[i])
        argument = argument_of(s.moves[i])
        output = s.output if kind == PASS else _best_output_after(s, r, argument)
        allow(s, kind, argument, output >= wanted)
