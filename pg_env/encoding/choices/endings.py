"""Whether a choice wins for certain.

A trial plays the choice in a copy of the game, and ends the turn with the cheapest houses. It takes only
moves that are among the choices, and its next move depends on the position alone. So after a choice that
wins, the trial's own next move is a choice that wins. A trial never turns up a card.
"""

from pg_env.encoding.choices.listing import is_surely_listed, list_choices
from pg_env.encoding.choices.state import LISTING, ChoiceLookups, Prospects
from pg_env.engine.classic import mines, outages, plants
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.deck import unseen_promos
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of, first_move, kind_of
from pg_env.engine.network import most_cities
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import OUTPOST
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.play import apply_move, list_moves, rest_of
from pg_env.engine.state import (
    BID,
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
    decision_of,
    has,
)
from pg_env.support.intrinsics import copy_of, zeros
from pg_env.support.jit import kernel

_ANY_MONEY = FAR * FAR  # Hidden money may be as much as this.


@kernel
def _classic_reach(s: State, r: Rules, seat: int, money: int) -> int:
    if r.cheapest_space == 0:
        return NEVER
    return s.cities[seat] + money // r.cheapest_space


@kernel
def _outpost_reach(s: OutpostState, r: OutpostRules, seat: int, money: int) -> int:
    return _classic_reach(s, r, seat, money) + s.cards[seat, r.technology[OUTPOST]]


@kernel
def _classic_limit(s: ClassicState, r: ClassicRules, p: Prospects, seat: int, money: int) -> int:
    return min(p.ready[seat], _classic_reach(s, r, seat, money))


@kernel
def _outpost_limit(s: OutpostState, r: OutpostRules, p: Prospects, seat: int, money: int) -> int:
    return p.capacity[seat]


@kernel
def _classic_upset(s: ClassicState, r: ClassicRules) -> bool:
    return r.remove_too_small and unseen_promos(s, r) > 0


@kernel
def _outpost_upset(s: State, r: Rules) -> bool:
    return False


@kernel
def _classic_lacks(s: State, r: Rules, wanted: int) -> bool:
    return False


@kernel
def _outpost_lacks(s: OutpostState, r: OutpostRules, wanted: int) -> bool:
    return company.output_with_hired(s, r, 0) < wanted


@kernel
def _classic_score(s: ClassicState, r: ClassicRules, seat: int) -> bool:
    if r.mine_count:
        mines.sell_every_mine(s, r)
    if r.outage_penalty and not s.outage and s.turn > 0:  # Those who have yet to build may cause an outage.
        if not _is_ahead(s, r, seat):
            return False
        s.outage = r.outage_penalty
    outages.pay_last_income(s, r)
    return _is_ahead(s, r, seat)


@kernel
def _is_ahead(s: State, r: Rules, seat: int) -> bool:
    for rival in range(r.players):
        if rival != seat and (s.powered[rival], s.money[rival]) >= (s.powered[seat], s.money[seat]):
            return False
    return True


# Make the last round's payments, and tell whether the seat is then ahead of every other.
_ends_ahead = by_family(_classic_score, _is_ahead)
# Return the most cities that a seat could have this round, if all its links were free.
_reach = by_family(_classic_reach, _outpost_reach)
# Return the most cities that a seat could power this round, if it has yet to end its turn.
_limit = by_family(_classic_limit, _outpost_limit)
# Tell whether a house may turn up a promo card, whose auction changes all.
_may_be_upset = by_family(_classic_upset, _outpost_upset)
_lacks_workers = by_family(_classic_lacks, _outpost_lacks)
_best_output = by_family(plants.best_output, company.best_output)


@kernel
def cities_to_match(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> int:
    """Return the most cities that a rival can power at the end, or NEVER if the mover cannot win now."""
    seat = s.seat
    if not _is_own_building_turn(s, r) or has(s.forfeited, seat):
        return NEVER
    # The prospects price a house by direct links only, and know nothing of an Outpost card.
    is_near = max(most_cities(s, r), s.cities[seat] + p.houses[seat] + 2) >= r.end_cities
    if not is_near and _reach(s, r, seat, s.money[seat]) < r.end_cities:
        return NEVER
    to_match = _note_rivals(s, r, p)
    if to_match > _limit(s, r, p, seat, s.money[seat]) or _may_be_upset(s, r):
        return NEVER
    if is_near or wins(s, r, lookups, p, NO_MOVE, to_match):
        return to_match
    return NEVER


@kernel
def _is_own_building_turn(s: State, r: Rules) -> bool:
    """A promo card's auction may interrupt the turn, and in Outpost a player places the Trust's sites."""
    if s.phase != BUILDING or s.seat != s.order[s.turn] or s.decision == BID:
        return False
    return s.decision != PLACE_TRUST or r.trust_builds_by_cost


@kernel
def _most_money(s: State, r: Rules, rival: int) -> int:
    return _ANY_MONEY if r.hidden_money or s.guessed else s.money[rival]


@kernel
def _note_rivals(s: State, r: Rules, p: Prospects) -> int:
    """Fill in each rival's `most_powered`, and return the greatest."""
    most = 0
    for row in range(1, r.players):
        rival = p.seats[row]
        if p.built[rival]:
            p.most_powered[rival] = min(p.ready[rival], s.cities[rival])
        else:
            p.most_powered[rival] = _limit(s, r, p, rival, _most_money(s, r, rival))
        most = max(most, p.most_powered[rival])
    return most


@kernel
def wins(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, choice: int, to_match: int) -> bool:
    """Tell whether the mover wins by the choice, or with NO_MOVE by the trial's own moves alone."""
    seat = s.seat
    most = min(to_match + 1, _limit(s, r, p, seat, _ANY_MONEY))
    for wanted in range(to_match, most + 1):
        trial = copy_of(s)
        _finish_turn(trial, r, lookups, choice, wanted)
        if most_cities(trial, r) < r.end_cities:
            return False
        trial.powered[seat] = min(_best_output(trial, r, seat), trial.cities[seat])
        _favor_rivals(trial, r, p)
        if _ends_ahead(trial, r, seat):
            return True
    return False


@kernel
def _favor_rivals(s: State, r: Rules, p: Prospects) -> None:
    """Let each rival power as many cities as it possibly can, and pay nothing for them."""
    for row in range(1, r.players):
        rival = p.seats[row]
        s.powered[rival] = min(p.most_powered[rival], r.houses + 1)  # The Theme Park counts as a city.
        s.cities[rival] = max(s.cities[rival], s.powered[rival])
        s.money[rival] = _most_money(s, r, rival)


@kernel
def _finish_turn(s: State, r: Rules, lookups: ChoiceLookups, choice: int, wanted: int) -> None:
    """Play a choice, and then what it takes to end the game and power so many cities. No task is run."""
    seat = s.seat
    building = s.decision == BUILD or s.decision == PLACE_TRUST
    while True:
        if choice == NO_MOVE:
            choice = _next_move(s, r, lookups, wanted)
        if s.decision == BUILD and choice == PASS:
            building = False
        s.task_count = 0
        s.move_count = 0
        apply_move(s, r, kind_of(choice), argument_of(first_move(choice)))
        if s.decision == NO_DECISION:
            if not building:
                return
            s.decision = BUILD
        list_moves(s, r)
        choice = rest_of(s, seat, choice)


@kernel
def _next_move(s: State, r: Rules, lookups: ChoiceLookups, wanted: int) -> int:
    if s.move_count == 0:
        return PASS
    if s.decision == HIRE:
        return HIRE if _lacks_workers(s, r, wanted) else PASS
    if s.decision == MOON:
        return s.moves[s.move_count - 1]
    if s.decision == BUILD and s.cities[s.seat] >= wanted and most_cities(s, r) >= r.end_cities:
        return PASS
    move = _cheapest_move(s, r)
    if is_surely_listed(s, r, lookups, move):
        return move
    _keep_only_choices(s, r, lookups)
    return _cheapest_move(s, r)


@kernel
def _keep_only_choices(s: State, r: Rules, lookups: ChoiceLookups) -> None:
    c = zeros(LISTING)
    list_choices(s, r, lookups, c)
    kept = 0
    for i in range(s.move_count):
        move = s.moves[i]
        for j in range(c.count):
            if c.choices[j] == move:
                s.moves[kept] = move
                kept += 1
    s.move_count = kept


@kernel
def _cheapest_move(s: State, r: Rules) -> int:
    """Return the cheapest house, or the first move of any other decision."""
    if s.decision != BUILD:
        return s.moves[0]
    best = PASS
    lowest = FAR
    for i in range(s.move_count):
        move = s.moves[i]
        if decision_of(kind_of(move)) == BUILD and move_cost(s, r, move) < lowest:
            best = move
            lowest = move_cost(s, r, move)
    return best
