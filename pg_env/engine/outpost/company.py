"""The company board: technologies, the cards placed on it, and the workers who run them."""

from pg_env.engine.events import ROBOT, TRUST_WORKERS, WORKERS, note, note_seat
from pg_env.engine.money import pay
from pg_env.engine.outpost.state import (
    ECOPLANTS,
    LABORATORIES,
    MOON_BASE,
    NODULE,
    PLANT,
    ROBOTS,
    SHELTER,
    Rules,
    State,
)
from pg_env.engine.state import INSTALL, MOON, NO_CARD, PASS, allow, has
from pg_env.support.intrinsics import lowest_bit
from pg_env.support.jit import inlined, kernel

ECOPLANTS_SAVING = 3
MAX_ROBOTS = 9


@kernel
def uses(s: State, r: Rules, seat: int, technology: int) -> bool:
    """The Trust leaves its technologies unused."""
    return s.cards[seat, r.technology[technology]] > 0 and seat < r.players


@kernel
def gain_card(s: State, r: Rules, seat: int, card: int) -> None:
    s.cards[seat, card] += 1
    s.card_counts[seat, r.kind[card]] += 1
    s.plants_owned[seat] |= r.plant_bit[card]


@kernel
def list_moon_spaces(s: State) -> None:
    allow(s, PASS, 0, True)
    for kind in (PLANT, SHELTER):
        allow(s, MOON, kind, s.sites[s.seat, kind] > 0)


@kernel
def moon_base_is_on(s: State, r: Rules, seat: int, kind: int) -> bool:
    return s.moon_space == kind and uses(s, r, seat, MOON_BASE)


@kernel
def free_spaces(s: State, r: Rules, seat: int, kind: int) -> int:
    """Return the unlocked spaces that the Moon Base leaves to other cards."""
    return s.sites[seat, kind] - moon_base_is_on(s, r, seat, kind)


@kernel
def has_placed_moon_base(s: State, r: Rules, seat: int) -> bool:
    return s.moon_space >= 0 and uses(s, r, seat, MOON_BASE)


@kernel
def beds_in_shelters(s: State, r: Rules, seat: int, spaces: int) -> int:
    """Count the beds in the seat's largest shelters, on this many spaces."""
    beds = 0
    for i in range(r.shelter_count):
        card = r.shelters[i]
        placed = min(s.cards[seat, card], spaces)
        beds += placed * (r.beds[card] + uses(s, r, seat, NODULE))
        spaces -= placed
    return beds


@kernel
def place_shelters(s: State, r: Rules, seat: int) -> None:
    s.beds[seat] = beds_in_shelters(s, r, seat, free_spaces(s, r, seat, SHELTER))
    if has_placed_moon_base(s, r, seat):
        s.beds[seat] += r.beds[r.technology[MOON_BASE]] + uses(s, r, seat, NODULE)


@kernel
def take_back_plants(s: State, seat: int) -> None:
    s.placed_count[seat] = 0
    s.placed_workers[seat] = 0
    for space in range(s.placed.shape[1]):
        s.placed[seat, space] = NO_CARD


@kernel
def install(s: State, r: Rules, seat: int, card: int) -> None:
    s.placed[seat, s.placed_count[seat]] = card
    s.placed_count[seat] += 1
    s.placed_workers[seat] += r.workers[card]


@kernel
def in_supply(s: State, seat: int, card: int) -> int:
    """Return the seat's copies of a card that are not on its company board."""
    copies = s.cards[seat, card]
    for space in range(s.placed.shape[1]):
        copies -= s.placed[seat, space] == card
    return copies


@kernel
def install_best_plants(s: State, r: Rules, seat: int) -> None:
    """Fill the free spaces: the most output first, then the fewest workers."""
    owned = s.plants_owned[seat]
    while owned:
        card = r.plants[lowest_bit(owned)]
        owned &= owned - 1
        for _ in range(in_supply(s, seat, card)):
            if has_empty_plant_space(s, r, seat):
                install(s, r, seat, card)


@kernel
def has_empty_plant_space(s: State, r: Rules, seat: int) -> bool:
    """The Moon Base counts among the placed plants even where it stands on a shelter's space."""
    return s.placed_count[seat] < s.sites[seat, PLANT] + moon_base_is_on(s, r, seat, SHELTER)


@inlined
def list_installs(s: State, r: Rules) -> None:
    owned = s.plants_owned[s.seat]
    while owned:
        card = r.plants[lowest_bit(owned)]
        owned &= owned - 1
        allow(s, INSTALL, card, in_supply(s, s.seat, card) > 0)


@kernel
def may_make_robot(s: State, r: Rules, seat: int) -> bool:
    return uses(s, r, seat, ROBOTS) and s.robots[seat] < MAX_ROBOTS


@kernel
def workers_needed(s: State, r: Rules, seat: int) -> int:
    return max(s.placed_workers[seat], int(may_make_robot(s, r, seat)))


@kernel
def seasonal_workers_missing(s: State, r: Rules, seat: int) -> int:
    return workers_needed(s, r, seat) - s.beds[seat] - s.robots[seat] - s.hired


@kernel
def _wage_saving(s: State, r: Rules, seat: int) -> int:
    return ECOPLANTS_SAVING if uses(s, r, seat, ECOPLANTS) else 0


@kernel
def wage(s: State, r: Rules, seat: int) -> int:
    return max(r.wages[s.labor_market] - _wage_saving(s, r, seat), 0)


@kernel
def wages(s: State, r: Rules, seat: int, workers: int, sold_out: int) -> int:
    """Return what the seat pays for so many seasonal workers. Each that the market lacks costs `sold_out`."""
    saving = _wage_saving(s, r, seat)
    total = 0
    for hired in range(workers):
        total += max(r.wages[s.labor_market - hired] - saving, 0) if hired < s.labor_market else sold_out
    return total


@kernel
def may_hire(s: State, r: Rules) -> bool:
    wanted = seasonal_workers_missing(s, r, s.seat) > 0
    return wanted & (s.labor_market > 0) & (wage(s, r, s.seat) <= s.money[s.seat])


@kernel
def take_workers(s: State, r: Rules, seat: int, count: int) -> None:
    """Take workers from the market without a wage, as far as it has them, or give some back."""
    count = min(count, s.labor_market)
    if count == 0:
        return
    s.labor_market -= count
    s.workers[seat] += count
    if seat < r.players:
        note_seat(s, WORKERS, seat, count, 0, 0)
    else:
        note(s, TRUST_WORKERS, count, 0)


@kernel
def hire(s: State, r: Rules) -> None:
    pay(s, s.seat, wage(s, r, s.seat))
    s.hired += 1
    s.labor_market -= 1
    s.workers[s.seat] += 1


@kernel
def finish_hiring(s: State, r: Rules, seat: int) -> None:
    take_workers(s, r, seat, s.beds[seat] + s.hired - s.workers[seat])
    s.hired = 0
    if may_make_robot(s, r, seat) and s.workers[seat] + s.robots[seat] > 0:
        s.robots[seat] += 1
        s.making_robot[seat] = True
        note_seat(s, ROBOT, seat, 0, 0, 0)


@kernel
def dismiss_workers_without_beds(s: State, r: Rules, seat: int) -> None:
    take_workers(s, r, seat, min(s.beds[seat] - s.workers[seat], 0))


@kernel
def output_with(s: State, r: Rules, seat: int, hands: int) -> int:
    """Return the most cities that the placed plants can power with this many workers and robots."""
    if workers_needed(s, r, seat) <= hands:
        return capacity(s, r, seat)
    bonus = uses(s, r, seat, LABORATORIES)
    best = 0
    for spaces in range(1, (1 << s.placed_count[seat]) - 1):
        needed = 0
        output = 0
        for space in range(s.placed_count[seat]):
            if has(spaces, space):
                needed += r.workers[s.placed[seat, space]]
                output += r.powers[s.placed[seat, space]] + bonus
        if needed <= hands:
            best = max(best, output)
    return best


@kernel
def output_with_hired(s: State, r: Rules, more: int) -> int:
    """Return what the seat that is hiring could power, if it hired so many more."""
    return output_with(s, r, s.seat, s.beds[s.seat] + s.robots[s.seat] + s.hired + more)


@kernel
def best_output(s: State, r: Rules, seat: int) -> int:
    return output_with(s, r, seat, s.workers[seat] + s.robots[seat] - s.making_robot[seat])


@kernel
def capacity(s: State, r: Rules, seat: int) -> int:
    total = s.placed_count[seat] * uses(s, r, seat, LABORATORIES)
    for space in range(s.placed_count[seat]):
        total += r.powers[s.placed[seat, space]]
    return total
