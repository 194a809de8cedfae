"""The kernels that write a whole observation, with a row for each choice, and turn actions into moves."""

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.action_table import board_of
from pg_env.encoding.choices import classic, outpost
from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.cities import note_owners, write_city
from pg_env.encoding.choices.columns import CHOICE_SIZE, CHOICES, Outcome
from pg_env.encoding.choices.endings import cities_to_match, wins
from pg_env.encoding.choices.listing import is_about_cities, list_choices
from pg_env.encoding.choices.prospects import note_seats
from pg_env.encoding.choices.situation import write_price, write_purchase, write_situation
from pg_env.encoding.choices.state import LISTING, PROSPECTS, ChoiceLookups, Listing, Prospects, details_of
from pg_env.encoding.intrinsics import Tables, row_at
from pg_env.encoding.recent import RECENT_SCALES, RECENT_SIZE, write_recent
from pg_env.encoding.routine import routine_move
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of, kind_of
from pg_env.engine.network import most_cities
from pg_env.engine.state import (
    BID,
    BUILD,
    DROP,
    NEVER,
    NOBODY,
    OFFER,
    PASS,
    RUN,
    SELL_URANIUM,
    Rules,
    State,
    decision_of,
)
from pg_env.support.intrinsics import zeros
from pg_env.support.jit import entry, inlined, kernel, scaling
from pg_env.support.structs import Array

_note_companies = by_family(classic.note_companies, outpost.note_companies)
_write_other_choice = by_family(classic.write_choice, outpost.write_choice)


@inlined
def write_choices(
    s: State, r: Rules, lookups: ChoiceLookups, seat: int, tables: Tables, listed: Array
) -> None:
    """Write a seat's observation, and to `listed` what each action plays. A longer row gets "recent" too."""
    p = zeros(PROSPECTS)
    c = zeros(LISTING)
    out = tables[0]
    _work_out(s, r, lookups, p, c, seat)
    for i in range(at.SIZE):
        out[i] = min(max(p.numbers[i], np.float32(-at.LIMIT)), np.float32(at.LIMIT))
    if len(out) > at.SIZE:
        _write_recent(s, r, p, out[at.SIZE :])
    _copy_choices(c, listed)


@kernel
def _copy_choices(c: Listing, listed: Array) -> None:
    for action in range(CHOICES):
        listed[action] = c.choices[action] if action < c.count else NO_MOVE


@kernel
def _write_recent(s: State, r: Rules, p: Prospects, out: Array) -> None:
    for i in range(len(out)):
        out[i] = 0
    for row in range(r.players):
        columns = out[row * RECENT_SIZE :]
        write_recent(s, r, p.seat, p.seats[row], columns)
        for column in range(RECENT_SIZE):
            columns[column] *= RECENT_SCALES[column]


@scaling
def _work_out(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, seat: int) -> None:
    """List the seat's choices in `c`, and write the observation to `p.numbers`."""
    note_seats(s, r, lookups, p, seat)
    _note_companies(s, r, p)
    write_situation(s, r, lookups, p)
    if seat == s.seat:
        list_choices(s, r, lookups, c)
        _write_rows(s, r, lookups, p, c)
    else:  # Learners fail on an empty mask, so a seat that waits may pass.
        c.count = 1
        write_price(p, at.SITUATION_SIZE, True, 0)
        row_at(Outcome, p.numbers, at.SITUATION_SIZE + at.OUTCOME, 0).real = 1


@inlined
def _write_rows(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing) -> None:
    """Write a row for each of the mover's choices."""
    if is_about_cities(s):
        note_owners(s, r, lookups, p)
    to_match = cities_to_match(s, r, lookups, p)
    is_last_round = most_cities(s, r) >= r.end_cities
    is_last_house = s.cities[s.seat] + 1 >= r.end_cities
    for i in range(c.count):
        choice = c.choices[i]
        start = at.SITUATION_SIZE + i * CHOICE_SIZE
        write_price(p, start, choice == PASS or s.decision == DROP, c.costs[i])
        outcome = row_at(Outcome, p.numbers, start + at.OUTCOME, 0)
        outcome.real = 1
        outcome.ends_game = is_last_round or (is_last_house and decision_of(kind_of(choice)) == BUILD)
        outcome.wins = to_match < NEVER and wins(s, r, lookups, p, choice, to_match)
        if choice != PASS and s.decision != RUN and s.decision != SELL_URANIUM:
            _write_details(s, r, lookups, p, c, i)


@kernel
def _write_details(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    """Write the columns of a row that depend on the kind of choice."""
    if c.choices[i] == BID:  # The lot is already described at the lowest bid.
        for column in range(at.OUTCOME - at.PRICE_SIZE):
            p.numbers[details_of(i) + column] = p.numbers[at.LOT + at.PRICE_SIZE + column]
    elif s.decision == BID:
        write_purchase(s, r, lookups, p, details_of(i), s.lot, c.costs[i], s.bidders)
    elif s.decision == OFFER:
        card = s.market[argument_of(c.choices[i])]
        write_purchase(s, r, lookups, p, details_of(i), card, c.costs[i], s.in_phase)
    elif is_about_cities(s):
        write_city(s, r, lookups, p, c, i)
    else:
        _write_other_choice(s, r, lookups, p, c, i)


@inlined
def mask_of_choices(s: State, lookups: ChoiceLookups, seat: int, listed: Array, out: Array) -> None:
    """Mark the actions that have a choice."""
    for action in range(CHOICES):
        out[action] = listed[action] != NO_MOVE


@inlined
def choice_of_action(s: State, lookups: ChoiceLookups, action: int, listed: Array) -> tuple[int, bool]:
    """Return the choice that an action plays, and whether it has one."""
    if lookups.any_action:
        count = 0
        for i in range(CHOICES):
            count += listed[i] != NO_MOVE
        action %= count
    return listed[action], listed[action] != NO_MOVE


@inlined
def routine_choice(s: State, r: Rules, lookups: ChoiceLookups) -> int:
    """Return the move that a step plays by itself here, or NO_MOVE."""
    return routine_move(s, r, lookups.jump_bids)


@entry
def list_games(rules: Array, lookups: Array, states: Array, boards: Array, games: Array, out: Array) -> None:
    """Write the choice of each action in each of these games, or NO_MOVE."""
    for i in range(len(games)):
        c = zeros(LISTING)
        board = board_of(boards, games[i])
        list_choices(states[games[i]], rules[board], lookups[board], c)
        _copy_choices(c, out[i])


@entry
def order_games(rules: Array, states: Array, boards: Array, games: Array, out: Array) -> None:
    """Write the seat to move in each of these games, then the others in player order, and then NOBODY."""
    for i in range(len(games)):
        s = states[games[i]]
        players = rules[board_of(boards, games[i])].players
        mover = max(s.seat, 0)
        out[i, 0] = mover
        row = 1
        for place in range(players):
            if s.order[place] != mover:
                out[i, row] = s.order[place]
                row += 1
        for row in range(players, MAX_PLAYERS):
            out[i, row] = NOBODY
