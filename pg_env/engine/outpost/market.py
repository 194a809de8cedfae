"""The card market, with its stacks and discount tiles."""

from pg_env.engine.deck import deck_size, put_under, shuffle_under, take_top
from pg_env.engine.events import (
    CARD_ENTERS,
    CARD_LEAVES,
    DISCOUNT_TILES,
    STEP_3_DRAWN,
    TO_BOX,
    TO_UNDER,
    note,
)
from pg_env.engine.outpost.state import REFILL, REMOVE_LOWEST_STACK, RESOLVE_STEP_3, Rules, State
from pg_env.engine.state import AUCTIONS, CURRENT_MARKET, DRAWN, RESOLVED, STEP_3, push
from pg_env.support.jit import kernel

LAST_DISCOUNT_ROUND = 5


@kernel
def minimum_bid(s: State, r: Rules, slot: int) -> int:
    return max(r.number[s.market[slot]] - s.discount[slot], 1)


@kernel
def _move_space(s: State, source: int, target: int) -> None:
    s.market[target] = s.market[source]
    s.copies[target] = s.copies[source]
    s.discount[target] = s.discount[source]
    s.was_current[target] = s.was_current[source]


@kernel
def remove_stack(s: State, slot: int) -> None:
    for later in range(slot, s.market_size):
        _move_space(s, later + 1, later)
    s.market_size -= 1


@kernel
def take_top_card(s: State, slot: int) -> int:
    """Its discount tiles leave with it."""
    card = s.market[slot]
    s.copies[slot] -= 1
    s.discount[slot] = 0
    if s.copies[slot] == 0:
        remove_stack(s, slot)
    return card


@kernel
def _box_top_card(s: State, slot: int) -> None:
    note(s, CARD_LEAVES, take_top_card(s, slot), TO_BOX)


@kernel
def sort_market(s: State) -> None:
    """Spaces are always in order, so sorting only merges equal cards in the current market."""
    current = len(s.market) if s.market_open else CURRENT_MARKET
    slot = 1
    while slot < min(current, s.market_size):
        if s.market[slot] == s.market[slot - 1]:
            s.copies[slot - 1] += s.copies[slot]
            s.discount[slot - 1] += s.discount[slot]
            remove_stack(s, slot)
        else:
            slot += 1
    for slot in range(s.market_size):
        s.was_current[slot] = slot < current


@kernel
def _place_card(s: State, card: int) -> None:
    for slot in range(s.market_size):
        if s.market[slot] == card and (s.copies[slot] > 1 or s.was_current[slot]):
            s.copies[slot] += 1
            return
    slot = s.market_size
    while slot > 0 and s.market[slot - 1] > card:
        _move_space(s, slot - 1, slot)
        slot -= 1
    s.market[slot] = card
    s.copies[slot] = 1
    s.discount[slot] = 0
    s.market_size += 1
    sort_market(s)


@kernel
def refill(s: State, r: Rules) -> None:
    while True:
        if s.market_size >= s.market_spaces or deck_size(s) == 0:
            sort_market(s)
            if s.market_size >= s.market_spaces or deck_size(s) == 0:
                return
        card = take_top(s)
        if card != STEP_3:
            _place_card(s, card)
            note(s, CARD_ENTERS, card, 0)
            continue
        note(s, STEP_3_DRAWN, 0, 0)
        s.step3_card = DRAWN
        s.market_spaces -= 1  # The Step 3 card fills the last space.
        shuffle_under(s)
        if s.phase != AUCTIONS:
            push(s, RESOLVE_STEP_3)
            return
        sort_market(s)


@kernel
def change_market_for_step_2(s: State) -> None:
    if s.market_size:
        _box_top_card(s, 0)
    push(s, REFILL)


@kernel
def resolve_step_3(s: State) -> None:
    if s.step3_card == DRAWN:
        s.step3_card = RESOLVED
        push(s, REMOVE_LOWEST_STACK)
        if s.step == 1:
            change_market_for_step_2(s)


@kernel
def remove_lowest_stack(s: State) -> None:
    if s.market_size:
        for _ in range(s.copies[0]):
            _box_top_card(s, 0)
    s.market_spaces -= 1
    push(s, REFILL)


@kernel
def place_discounts(s: State, r: Rules) -> None:
    if s.round_number > LAST_DISCOUNT_ROUND:
        return
    for slot in range(min(s.market_size, CURRENT_MARKET) - 1, -1, -1):
        s.discount[slot] += s.round_number
        if s.discount[slot] >= r.number[s.market[slot]]:
            _box_top_card(s, slot)
        else:
            note(s, DISCOUNT_TILES, s.market[slot], s.round_number)
    push(s, REFILL)


@kernel
def remove_biggest(s: State) -> None:
    if s.step < 3 and s.market_size:
        card = take_top_card(s, s.market_size - 1)
        put_under(s, card)
        note(s, CARD_LEAVES, card, TO_UNDER)
        push(s, REFILL)
