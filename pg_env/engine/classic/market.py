"""The power plant market: drawing into it, and how the Steps change it."""

from pg_env.components.limits import MAX_MARKET
from pg_env.engine.classic.promos import reveal_promo
from pg_env.engine.classic.state import (
    DRAW,
    ECOLOGICAL,
    REMOVE_LOWEST,
    REPLACE_BARRED,
    REPLACE_HIGHEST,
    REPLACE_LOWEST,
    REPLACE_TOO_SMALL,
    RESOLVE_STEP_3,
    Rules,
    State,
)
from pg_env.engine.deck import add_step2_cards, deck_size, put_under, shuffle_under, take_top
from pg_env.engine.events import (
    CARD_DISCARDED,
    CARD_ENTERS,
    CARD_LEAVES,
    STEP_3_DRAWN,
    TO_BOX,
    TO_UNDER,
    note,
)
from pg_env.engine.network import most_cities
from pg_env.engine.rounds import begin_step
from pg_env.engine.state import AUCTIONS, DRAWN, IN_DECK, NO_CARD, RESOLVED, STEP_3, THEME_PARK, has, push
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
def is_planned(s: State, r: Rules) -> bool:
    """Tell whether the market changes only as planned_market.py says."""
    return r.planned_market and s.step < 3


@kernel
def _is_ecological(r: Rules, card: int) -> bool:
    return r.fuel_of[card] == ECOLOGICAL and not r.mine_bit[card]


@kernel
def _extend_sale(s: State, r: Rules) -> None:
    """Under some rules the first plant of the future market is on sale while it is ecological."""
    if r.next_ecological_on_sale:
        s.sale_slots = r.current_market
        if _is_ecological(r, s.market[r.current_market]):
            s.sale_slots += 1


@kernel
def add_to_market(s: State, r: Rules, card: int) -> None:
    slot = s.market_size
    while slot > 0 and s.market[slot - 1] > card:
        s.market[slot] = s.market[slot - 1]
        slot -= 1
    s.market[slot] = card
    s.market_size += 1
    _extend_sale(s, r)
    note(s, CARD_ENTERS, card, 0)


@kernel
def take_from_market(s: State, r: Rules, slot: int) -> int:
    card = s.market[slot]
    for place in range(MAX_MARKET):
        stays = s.market[place]
        moves_down = s.market[place + 1]
        s.market[place] = stays if place < slot else moves_down
    s.market_size -= 1
    _extend_sale(s, r)
    if card == s.discounted:
        s.discounted = NO_CARD
    return card


@kernel
def remove_from_market(s: State, r: Rules, slot: int) -> None:
    note(s, CARD_LEAVES, take_from_market(s, r, slot), TO_BOX)


@kernel
def move_under(s: State, r: Rules, slot: int) -> None:
    card = take_from_market(s, r, slot)
    put_under(s, card)
    note(s, CARD_LEAVES, card, TO_UNDER)


@kernel
def remove_lowest(s: State, r: Rules) -> None:
    if s.market_size:
        remove_from_market(s, r, 0)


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
    if r.step1_barred_fuels and s.step == 1:
        push(s, REPLACE_BARRED)
    card = take_top(s)
    if r.staged_deck and deck_size(s) == 0:
        _deplete(s)
    if card == STEP_3:
        _draw_step_3(s, r)
    elif card > STEP_3:
        if card == THEME_PARK:
            push(s, REPLACE_TOO_SMALL)
        push(s, DRAW)
        reveal_promo(s, r, card)
    elif is_too_small(s, r, card):
        _discard(s, card)
    elif card < s.discounted:
        s.discounted = NO_CARD
        if r.undercutting_plant_stays:
            add_to_market(s, r, card)
        else:
            _discard(s, card)
    elif card == r.flux:
        _draw_flux(s, r, card)
    else:
        add_to_market(s, r, card)


@kernel
def _discard(s: State, card: int) -> None:
    note(s, CARD_DISCARDED, card, 0)
    push(s, DRAW)


@kernel
def _draw_flux(s: State, r: Rules, flux: int) -> None:
    """The Flux-Generator pushes the lowest plant out of the market, which may be itself."""
    if s.market_size == 0 or flux < s.market[0]:
        _discard(s, flux)
    else:
        add_to_market(s, r, flux)
        replace_lowest(s, r)


@kernel
def _draw_step_3(s: State, r: Rules) -> None:
    note(s, STEP_3_DRAWN, 0, 0)
    s.step3_card = DRAWN
    if s.phase != AUCTIONS:
        push(s, RESOLVE_STEP_3)
        if s.step == 1 and not r.step2_cards_stay_on_top:
            _put_step2_cards_under(s, r)
    if not r.planned_market:
        shuffle_under(s)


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
    if s.step3_card != DRAWN:
        return
    if r.step3_card_starts_step2 and s.step == 1:
        _start_step_2_instead(s, r)
        return
    s.step3_card = RESOLVED
    push(s, REMOVE_LOWEST)
    if s.step == 1:
        change_market_for_step_2(s, r)


@kernel
def _start_step_2_instead(s: State, r: Rules) -> None:
    """The Step 3 card goes under the deck and is replaced, and then twice the lowest plant."""
    begin_step(s, r, 2)
    s.step3_card = IN_DECK
    put_under(s, STEP_3)
    note(s, CARD_LEAVES, STEP_3, TO_UNDER)
    push(s, RESOLVE_STEP_3)  # A small deck may bring the card back at once.
    push(s, REPLACE_LOWEST)
    push(s, REPLACE_LOWEST)
    push(s, DRAW)


@kernel
def update_market(s: State, r: Rules) -> None:
    if is_planned(s, r):
        return
    if s.step == 3 or s.depleted_twice:
        replace_lowest(s, r)
        return
    if r.step2_updates_twice and s.step == 2:
        push(s, REPLACE_HIGHEST)
    replace_highest(s, r)
    if r.staged_deck and not s.shuffled:
        replace_highest(s, r)
    if r.lowest_leaves_each_round and not s.discount_expired:
        replace_lowest(s, r)


@kernel
def replace_highest(s: State, r: Rules) -> None:
    for slot in range(s.market_size - 1, -1, -1):
        if not (r.ecological_plants_stay and _is_ecological(r, s.market[slot])):
            move_under(s, r, slot)
            push(s, DRAW)
            return
