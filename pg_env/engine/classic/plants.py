"""A player's power plants: owning them, and running them.

Here, in fuel.py and in bills.py, some sums multiply by a flag. An `if` is measurably slower there.
"""

from pg_env.components.limits import MAX_BURNS, MAX_FUELS
from pg_env.engine.classic.fuel import is_crowded, mix_fits, return_tokens
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, MAX_PLANTS, Rules, State
from pg_env.engine.moves import run_argument, slot_and_mix, so_many
from pg_env.engine.state import NO_CARD, PASS, RUN, allow, has
from pg_env.support.jit import inlined, kernel

_TOP_BITS = 0x8080_8080_8080


@kernel
def add_plant(s: State, r: Rules, seat: int, card: int) -> None:
    slot = s.plant_count[seat]
    while slot > 0 and s.plants[seat, slot - 1] > card:
        s.plants[seat, slot] = s.plants[seat, slot - 1]
        slot -= 1
    s.plants[seat, slot] = card
    s.plant_count[seat] += 1
    s.burned[seat, r.fuel_of[card]] += r.burns[card]
    s.storage[seat, r.fuel_of[card]] += r.stores[card]


@kernel
def scrap_plant(s: State, r: Rules, seat: int, slot: int) -> None:
    card = s.plants[seat, slot]
    s.plant_count[seat] -= 1
    for later in range(slot, s.plant_count[seat]):
        s.plants[seat, later] = s.plants[seat, later + 1]
    s.plants[seat, s.plant_count[seat]] = NO_CARD
    s.burned[seat, r.fuel_of[card]] -= r.burns[card]
    s.storage[seat, r.fuel_of[card]] -= r.stores[card]
    if card == s.transformed:
        s.transformed = NO_CARD


@kernel
def biggest_plant(s: State, seat: int) -> int:
    """Return the card that counts for the player order, which may be a mine."""
    return max(s.plants[seat, max(s.plant_count[seat] - 1, 0)], s.biggest_mine[seat])


@kernel
def plant_output(s: State, r: Rules, card: int) -> int:
    is_transformed = card == s.transformed and card != NO_CARD
    return r.powers[card] + (1 if is_transformed else 0)


@kernel
def capacity(s: State, r: Rules, seat: int) -> int:
    total = 0
    for slot in range(MAX_PLANTS):  # An empty slot holds NO_CARD, which burns and powers nothing.
        total += plant_output(s, r, s.plants[seat, slot])
    return total


@inlined
def _holds_mix(s: State, r: Rules, seat: int, card: int, mix: int) -> bool:
    holds = True
    for fuel in range(MAX_FUELS):
        holds &= r.mixes[card, mix, fuel] <= s.fuel[seat, fuel]
    return holds


@inlined
def list_runs(s: State, r: Rules) -> None:
    """A plant runs once a round, and burns only tokens that can lie on it."""
    seat = s.seat
    allow(s, PASS, 0, True)
    for slot in range(s.plant_count[seat]):
        card = s.plants[seat, slot]
        is_ready = not has(s.ran, slot)
        if r.mix_count[card] == 1:
            allow(s, RUN, run_argument(slot, 0), is_ready & _holds_mix(s, r, seat, card, 0))
            continue
        may_not_fit = is_ready & is_crowded(s, seat) & (not r.burns_any_held_mix)
        for mix in range(r.mix_count[card]):
            fits = not may_not_fit or mix_fits(s, r, seat, card, mix)
            allow(s, RUN, run_argument(slot, mix), is_ready & _holds_mix(s, r, seat, card, mix) & fits)


@kernel
def run_plant(s: State, r: Rules, argument: int) -> None:
    slot, mix = slot_and_mix(argument)
    card = s.plants[s.seat, slot]
    for fuel in range(MAX_FUELS):
        return_tokens(s, s.seat, fuel, r.mixes[card, mix, fuel])
    s.ran |= 1 << slot
    s.output += plant_output(s, r, card)


@kernel
def burned_by(r: Rules, card: int) -> int:
    """Return the tokens of one run, by the kind of fuel that the plant names."""
    return so_many(r.fuel_of[card], r.burns[card])


@inlined
def burned_by_slots(s: State, r: Rules, seat: int, slots: int) -> int:
    burned = 0
    for slot in range(MAX_PLANTS):
        burned += burned_by(r, s.plants[seat, slot]) * has(slots, slot)
    return burned


@inlined
def can_run(s: State, r: Rules, seat: int, slots: int) -> bool:
    """Subtract six counts at once, each in a byte that loses its top bit if there are too few tokens."""
    left = _TOP_BITS
    for fuel in range(MAX_FUELS):
        left += min(s.fuel[seat, fuel], MAX_PLANTS * MAX_BURNS) * r.counts_as[fuel]
    for slot in range(MAX_PLANTS):
        card = s.plants[seat, slot]
        left -= r.burns[card] * r.counts_as[r.fuel_of[card]] * has(slots, slot)
    return left & _TOP_BITS == _TOP_BITS


@inlined
def output_of(s: State, r: Rules, seat: int, slots: int) -> int:
    total = 0
    for slot in range(MAX_PLANTS):
        total += plant_output(s, r, s.plants[seat, slot]) * has(slots, slot)
    return total


@kernel
def best_output(s: State, r: Rules, seat: int) -> int:
    """Return the most cities that the seat's plants can power with its fuel."""
    best = 0
    for slots in range(1, 1 << MAX_PLANTS):
        best = max(best, output_of(s, r, seat, slots) * can_run(s, r, seat, slots))
    return best


@inlined
def tokens_missing(s: State, r: Rules, seat: int, fuel: int) -> int:
    """Count the tokens of this fuel that would help toward running all the seat's plants once."""
    for_hybrids = s.burned[seat, HYBRID]
    for_any = s.burned[seat, ANY_FUEL]
    for other in range(MAX_FUELS):
        spare = max(s.fuel[seat, other] - s.burned[seat, other], 0)
        for_hybrids -= spare * r.hybrid[other]
        for_any -= spare * (not r.hybrid[other])
    own = max(s.burned[seat, fuel] - s.fuel[seat, fuel], 0)
    return own + max(for_hybrids, 0) * r.hybrid[fuel] + max(for_any + min(for_hybrids, 0), 0)
