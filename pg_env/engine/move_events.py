"""The event that a move itself is. What follows from it is noted by the rules."""

from pg_env.engine import events
from pg_env.engine import state as kinds
from pg_env.engine.classic.state import NORTH
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.events import note_seat
from pg_env.engine.families import by_family
from pg_env.engine.moves import argument_of, kind_of, slot_and_mix
from pg_env.engine.named_moves import name_of, tokens_of_mix
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.state import BID, NO_DECISION, PASS, SETTING_UP, Rules, State
from pg_env.support.jit import kernel


@kernel
def _classic_event(
    s: ClassicState, r: ClassicRules, kind: int, argument: int, named: int
) -> tuple[int, int, int]:
    if kind == kinds.RUN:
        slot, mix = slot_and_mix(argument)
        card = s.plants[s.seat, slot]
        return events.PLANT_RUN, card, tokens_of_mix(r, card, mix)
    if kind == kinds.BUY:
        return events.FUEL_BOUGHT, named, 0
    if kind == kinds.BUY_NORTH:
        return events.NORTH_FUEL_BOUGHT, named, NORTH
    if kind == kinds.JUMP:
        return events.JUMPED, named, 0
    if kind == kinds.SCRAP:
        return events.SCRAPPED, named, 0
    if kind == kinds.DROP:
        return events.DROPPED, named, 0
    if kind == kinds.ATTACH:
        return events.ATTACHED, named, 0
    if kind == kinds.SELL_URANIUM:
        return events.MINE_NAMED, named, 0
    if kind == kinds.MARK:
        return events.CITY_MARKED, named, 0
    return events.TRUST_HOUSE, named, 0


@kernel
def _outpost_event(
    s: OutpostState, r: OutpostRules, kind: int, argument: int, named: int
) -> tuple[int, int, int]:
    if kind == kinds.PLACE_TRUST:
        return events.TRUST_HOUSE if s.phase == SETTING_UP else events.TRUST_SITE, named, 0
    if kind == kinds.MOON:
        return events.MOON_PLACED, named, 0
    if kind == kinds.INSTALL:
        return events.INSTALLED, named, 0
    if kind == kinds.HIRE:
        return events.WAGE_PAID, 0, 0
    return events.SITE_BUILT, named, kind - kinds.PLANT_SITE


_own_event = by_family(_classic_event, _outpost_event)


@kernel
def note_move(s: State, r: Rules, move: int) -> None:
    """Note the move that is about to be applied."""
    if not s.notes or s.decision == NO_DECISION:
        return
    kind = kind_of(move)
    named = argument_of(name_of(s, r, move))
    if kind == PASS:
        note_seat(
            s, events.LEFT_AUCTION if s.decision == BID else events.PASSED, s.seat, s.decision, s.lot, 0
        )
    elif kind == BID:
        note_seat(s, events.BID_MADE, s.seat, s.lot, named, 0)
    elif kind == kinds.OFFER:
        note_seat(s, events.OFFERED, s.seat, named, 0, 0)
    elif kind == kinds.BUILD:
        note_seat(s, events.HOUSE_BUILT, s.seat, named, 0, -move_cost(s, r, move))
    else:
        event, first, second = _own_event(s, r, kind, argument_of(move), named)
        note_seat(s, event, s.seat, first, second, -move_cost(s, r, move))
