"""The power plant market: drawing into it, and how the Steps change it."""

from pg_env.engine.classic.promos import reveal_promo
from pg_env.engine.classic.state import DRAW, REMOVE_LOWEST, RESOLVE_STEP_3
from pg_env.engine.deck import deck_size, put_under, shuffle_under, take_top
from pg_env.engine.jit import Rules, State, kernel
from pg_env.engine.network import most_cities
from pg_env.engine.state import AUCTIONS, DRAWN, NO_CARD, RESOLVED, STEP_3, push

DISCOUNTED_BID = 1


@kernel
def minimum_bid(s: State, r: Rules, slot: int) -> int:
    return DISCOUNTED_BID if s.market[slot] == s.discounted else r.number[s.market[slot]]


@kernel
def add_to_market(s: State, card: int) -> None:
    slot = s.market_size
    while slot > 0 and s.market[slot - 1] > card:
        s.market[slot] = s.market[slot - 1]
        slot -= 1
    s.market[slot] = card
    s.market_size += 1


@kernel
def take_from_market(s: State, slot: int) -> int:
    card = s.market[slot]
    for later in range(slot, s.market_size):
        s.market[later] = s.market[later + 1]
    s.market_size -= 1
    if card == s.discounted:
        s.discounted = NO_CARD
    return card


@kernel
def remove_lowest(s: State) -> None:
    if s.market_size:
        take_from_market(s, 0)


@kernel
def replace_lowest(s: State) -> None:
    remove_lowest(s)
    push(s, DRAW)


@kernel
def is_too_small(s: State, r: Rules, card: int) -> bool:
    return r.remove_too_small and card != NO_CARD and r.number[card] <= most_cities(s, r)


@kernel
def draw(s: State, r: Rules) -> None:
    """Draw one card. One that does not take a place in the market is followed by another draw."""
    if deck_size(s) == 0:
        return
    card = take_top(s)
    if r.staged_deck and deck_size(s) == 0:
        _deplete(s)
    if card == STEP_3:
        s.step3_card = DRAWN
        shuffle_under(s)
        if s.phase != AUCTIONS:
            push(s, RESOLVE_STEP_3)
    elif card > STEP_3:
        push(s, DRAW)
        reveal_promo(s, r, card)
    elif is_too_small(s, r, card):
        push(s, DRAW)
    elif card < s.discounted:
        s.discounted = NO_CARD
        if r.undercutting_plant_stays:
            add_to_market(s, card)
        else:
            push(s, DRAW)
    else:
        add_to_market(s, card)
        if card == r.flux:
            replace_lowest(s)


@kernel
def _deplete(s: State) -> None:
    if not s.shuffled:
        shuffle_under(s)
    s.depleted_twice = deck_size(s) == 0


@kernel
def change_market_for_step_2(s: State, r: Rules) -> None:
    remove_lowest(s)
    if not r.step2_shrinks_market:
        push(s, DRAW)


@kernel
def resolve_step_3(s: State, r: Rules) -> None:
    if s.step3_card == DRAWN:
        s.step3_card = RESOLVED
        push(s, REMOVE_LOWEST)
        if s.step == 1:
            change_market_for_step_2(s, r)


@kernel
def update_market(s: State, r: Rules) -> None:
    if s.step == 3 or s.depleted_twice:
        replace_lowest(s)
        return
    for _ in range(min(2 if r.staged_deck and not s.shuffled else 1, s.market_size)):
        put_under(s, take_from_market(s, s.market_size - 1))
        push(s, DRAW)
