"""The power plant market: drawing into it, and how the Steps change it."""

from pg_env.components.limits import MAX_MARKET
from pg_env.engine.classic.promos import reveal_promo
from pg_env.engine.classic.state import (
    DRAW,
    ECOLOGICAL,
    REMOVE_LOWEST,
    REPLACE_TOO_SMALL,
    RESOLVE_STEP_3,
    Rules,
    State,
)
from pg_env.engine.deck import add_step2_cards, deck_size, put_under, shuffle_under, take_top
from pg_env.engine.network import most_cities
from pg_env.engine.state import AUCTIONS, DRAWN, NO_CARD, RESOLVED, STEP_3, THEME_PARK, has, push
from pg_env.support.jit import kernel

DISCOUNTED_BID = 1
EVERYONE = -1  # As a set of seats, it has every bit.


@kernel
def minimum_bid(s: State, r: Rules, slot: int) -> int:
    return DISCOUNTED_BID if s.market[slot] == s.discounted else r.number[s.market[slot]]


@kernel
def allowed_buyers(s: State, r: Rules, card: int) -> int:
    """Return the set of seats that may offer or bid on a card, as far as the card's fuel goes."""
    return s.uranium_buyers if r.bars_uranium and r.fuel_of[card] == r.uranium else EVERYONE


@kernel
def is_barred(s: State, r: Rules, seat: int, card: int) -> bool:
    return not has(allowed_buyers(s, r, card), seat)


@kernel
def _extend_sale(s: State, r: Rules) -> None:
    """Under some rules the first plant of the future market is on sale while it is ecological."""
    if r.next_ecological_on_sale:
        s.sale_slots = r.current_market + (r.fuel_of[s.market[r.current_market]] == ECOLOGICAL)


@kernel
def add_to_market(s: State, r: Rules, card: int) -> None:
    slot = s.market_size
    while slot > 0 and s.market[slot - 1] > card:
        s.market[slot] = s.market[slot - 1]
        slot -= 1
    s.market[slot] = card
    s.market_size += 1
    _extend_sale(s, r)


@kernel
def take_from_market(s: State, r: Rules, slot: int) -> int:
    card = s.market[slot]
    for place in range(MAX_MARKET):
        stays, moves_down = s.market[place], s.market[place + 1]
        s.market[place] = stays if place < slot else moves_down
    s.market_size -= 1
    _extend_sale(s, r)
    if card == s.discounted:
        s.discounted = NO_CARD
    return card


@kernel
def remove_lowest(s: State, r: Rules) -> None:
    if s.market_size:
        take_from_market(s, r, 0)


@kernel
def replace_lowest(s: State, r: Rules) -> None:
    remove_lowest(s, r)
    push(s, DRAW)


@kernel
def is_too_small(s: State, r: Rules, card: int) -> bool:
    return r.remove_too_small and card != NO_CARD and r.number[card] <= most_cities(s, r)


@kernel
def replace_too_small(s: State, r: Rules) -> None:
    """One more city makes at most one plant too small."""
    if is_too_small(s, r, s.market[0]):
        replace_lowest(s, r)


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
        if s.phase != AUCTIONS:
            push(s, RESOLVE_STEP_3)
            if s.step == 1 and not r.step2_cards_stay_on_top:
                _put_step2_cards_under(s, r)
        shuffle_under(s)
    elif card > STEP_3:
        if card == THEME_PARK:
            push(s, REPLACE_TOO_SMALL)
        push(s, DRAW)
        reveal_promo(s, r, card)
    elif is_too_small(s, r, card):
        push(s, DRAW)
    elif card < s.discounted:
        s.discounted = NO_CARD
        if r.undercutting_plant_stays:
            add_to_market(s, r, card)
        else:
            push(s, DRAW)
    else:
        add_to_market(s, r, card)
        if card == r.flux:
            replace_lowest(s, r)


@kernel
def _put_step2_cards_under(s: State, r: Rules) -> None:
    """Step 2's market change comes before this shuffle, and draws only the first of the cards set aside."""
    for card in r.step2_cards[1:]:
        if card != NO_CARD:
            put_under(s, card)
            s.step2_cards_shuffled = True


@kernel
def _deplete(s: State) -> None:
    if not s.shuffled:
        shuffle_under(s)
    s.depleted_twice = deck_size(s) == 0


@kernel
def change_market_for_step_2(s: State, r: Rules) -> None:
    remove_lowest(s, r)
    add_step2_cards(s, r, 1 if s.step2_cards_shuffled else MAX_MARKET)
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
        replace_lowest(s, r)
        return
    for _ in range(2 if r.staged_deck and not s.shuffled else 1):
        _put_highest_under(s, r)
    if r.lowest_leaves_each_round and not s.discount_expired:
        replace_lowest(s, r)


@kernel
def _put_highest_under(s: State, r: Rules) -> None:
    for slot in range(s.market_size - 1, -1, -1):
        if not (r.ecological_plants_stay and r.fuel_of[s.market[slot]] == ECOLOGICAL):
            put_under(s, take_from_market(s, r, slot))
            push(s, DRAW)
            return
