"""Whether a choice wins for certain. The trials never turn up a card."""

from pg_env.encoding.choices.prospects import Prospects
from pg_env.engine.classic import plants
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.deck import unseen_promos
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of, first_move, kind_of
from pg_env.engine.network import most_cities
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.play import apply_move, list_moves, rest_of
from pg_env.engine.state import (
    BUILD,
    BUILDING,
    FAR,
    HIRE,
    MOON,
    NEVER,
    NO_DECISION,
    PASS,
    PLACE_TRUST,
    Rules,
    State,
)
from pg_env.support.intrinsics import copy_of
from pg_env.support.jit import kernel


@kernel
def _classic_limit(s: ClassicState, r: ClassicRules, p: Prospects, seat: int, money: int) -> int:
    if r.remove_too_small and unseen_promos(s, r):  # A house may turn up a card whose auction changes all.
        return NEVER if seat != s.seat else 0
    return min(
        p.ready[seat], s.cities[seat] + money // max(r.cheapest_space, 1) + NEVER * (not r.cheapest_space)
    )


@kernel
def _outpost_limit(s: OutpostState, r: OutpostRules, p: Prospects, seat: int, money: int) -> int:
    return p.capacity[seat]


@kernel
def _classic_lacks(s: State, r: Rules, wanted: int) -> bool:
    return False


@kernel
def _outpost_lacks(s: OutpostState, r: OutpostRules, wanted: int) -> bool:
    return company.output_with_hired(s, r, 0) < wanted


# Return the most cities that a seat could power this round, if it has yet to end its turn.
_limit = by_family(_classic_limit, _outpost_limit)
_lacks_workers = by_family(_classic_lacks, _outpost_lacks)
_best_output = by_family(plants.best_output, company.best_output)


@kernel
def to_beat(s: State, r: Rules, p: Prospects) -> tuple[int, int]:
    """Return the most cities and money that a rival can end with, or NEVER if the mover cannot win now."""
    builds = s.decision != PLACE_TRUST or r.trust_builds_by_cost
    if s.phase != BUILDING or s.seat != s.order[s.turn] or not builds:
        return NEVER, 0
    # The prospects price a house by direct links only, and know nothing of an Outpost card.
    if max(most_cities(s, r), s.cities[s.seat] + p.houses[s.seat] + 2) < r.end_cities:
        return NEVER, 0
    best = (0, 0)
    for row in range(1, r.players):
        rival = p.seats[row]
        money = FAR * FAR if r.hidden_money else s.money[rival]
        most = _limit(s, r, p, rival, money)
        powered = min(p.ready[rival], s.cities[rival]) if p.built[rival] and most < NEVER else most
        best = (powered, money) if (powered, money) > best else best
    return best if best[0] <= _limit(s, r, p, s.seat, s.money[s.seat]) else (NEVER, 0)


@kernel
def wins(s: State, r: Rules, choice: int, powered: int, money: int) -> bool:
    """Tell whether the mover can beat these figures, by the choice and the least that it then takes."""
    for wanted in range(powered, powered + 2):
        trial, seat = copy_of(s), s.seat
        _finish_turn(trial, r, choice, wanted)
        own = min(_best_output(trial, r, seat), trial.cities[seat])
        if most_cities(trial, r) >= r.end_cities and (
            own > powered or (own == powered and trial.money[seat] > money)
        ):
            return True
    return False


@kernel
def _finish_turn(s: State, r: Rules, choice: int, wanted: int) -> None:
    """Play a choice, and then what it takes to end the game and power so many cities. No task is run."""
    seat, building = s.seat, s.decision == BUILD or s.decision == PLACE_TRUST
    while True:
        building &= s.decision != BUILD or choice != PASS
        s.task_count = s.move_count = 0
        apply_move(s, r, kind_of(choice), argument_of(first_move(choice)))
        if s.decision == NO_DECISION and not building:
            return
        s.decision = BUILD if s.decision == NO_DECISION else s.decision
        list_moves(s, r)
        choice = rest_of(s, seat, choice)
        choice = _next_move(s, r, wanted) if choice == NO_MOVE else choice


@kernel
def _next_move(s: State, r: Rules, wanted: int) -> int:
    if s.move_count == 0:
        return PASS
    if s.decision == HIRE:
        return HIRE if _lacks_workers(s, r, wanted) else PASS
    if s.decision != BUILD:
        return s.moves[s.move_count - 1 if s.decision == MOON else 0]
    best, lowest = PASS, FAR
    if s.cities[s.seat] < wanted or most_cities(s, r) < r.end_cities:
        for i in range(s.move_count):
            if kind_of(s.moves[i]) == BUILD and move_cost(s, r, s.moves[i]) < lowest:
                best, lowest = s.moves[i], move_cost(s, r, s.moves[i])
    return best
