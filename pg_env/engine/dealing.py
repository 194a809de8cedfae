"""Dealing the deck onto the tape that deck.py describes, and dealing its unseen cards anew."""

from pg_env.components.limits import MAX_MARKET
from pg_env.engine.chance import below, shuffle
from pg_env.engine.deck import splice, top_back
from pg_env.engine.state import (
    CARD_IDS,
    DEAL_STREAM,
    LOOSE,
    NO_CARD,
    OPENING_PLUG,
    PLUG,
    SET_ASIDE,
    SOCKET,
    STEP_3,
    Rules,
    State,
    has,
)
from pg_env.support.intrinsics import scratch
from pg_env.support.jit import kernel
from pg_env.support.structs import Array


@kernel
def deal_deck(s: State, r: Rules) -> None:
    """Deal the usual cards. Any that the areas in play replace are exchanged at set-up."""
    for card in range(CARD_IDS):
        is_dealt = r.dealt_as[card] != SET_ASIDE and r.replaces[card] == NO_CARD
        s.unseen[card] = r.copies[card] if is_dealt else 0
    if r.planned_market:
        _append_unseen(s, NO_CARD, r.in_order_to)
        _append_planned(s, r)
    else:
        _deal_shuffled(s, r)
    s.dealt = s.pile_size
    s.stacked = r.stacked


@kernel
def _deal_shuffled(s: State, r: Rules) -> None:
    opening = scratch()
    loose = scratch()
    for card in range(CARD_IDS):
        opening[card] = s.unseen[card] if r.dealt_as[card] == OPENING_PLUG else 0
        loose[card] = s.unseen[card] if r.dealt_as[card] == LOOSE else 0
    first = r.random_plugs
    _append_shuffled(s, r, opening, PLUG)
    if _append_shuffled(s, r, loose, PLUG):
        shuffle(s, DEAL_STREAM, s.pile, first, s.pile_size)
    _box(s, r, first, r.boxed[PLUG])
    _append_shuffled(s, r, loose, SOCKET)
    _box(s, r, first, r.boxed[SOCKET])
    if r.boxed_of_any_back:
        shuffle(s, DEAL_STREAM, s.pile, first, s.pile_size)
        _box(s, r, first, r.boxed_of_any_back)
    _append_promos(s, r)
    bottom = scratch()
    _take_bottom_cards(s, r, first, r.cards_under_step3, bottom)
    shuffle(s, DEAL_STREAM, s.pile, first, s.pile_size)
    _append_step_3(s, bottom)
    splice(s, first, r.top_cards, MAX_MARKET)
    splice(s, 0, r.market_cards, MAX_MARKET)
    for i in range(1, r.market_size):
        while i > 0 and s.pile[i - 1] > s.pile[i]:
            s.pile[i - 1], s.pile[i] = s.pile[i], s.pile[i - 1]
            i -= 1


@kernel
def redeal_unseen(s: State, r: Rules) -> None:
    """Deal the face-down cards anew, from nothing but what is public."""
    if r.planned_market:
        _redeal_planned(s, r)
        return
    _redeal_shuffled(s, r)
    if r.cards_under_step3 and s.shuffled:
        _rewrite_bottom_cards(s, r)


@kernel
def _redeal_planned(s: State, r: Rules) -> None:
    top = top_back(s, r)
    while True:
        s.pile_size = max(s.drawn, s.stacked)
        _append_planned(s, r)
        if top_back(s, r) == top:
            return


@kernel
def _redeal_shuffled(s: State, r: Rules) -> None:
    top = top_back(s, r)
    first = max(s.drawn, s.stacked)
    bottom_size = r.cards_under_step3 if s.unseen[STEP_3] else 0
    stop = s.pile_size - s.unseen[STEP_3] - bottom_size
    loose = scratch()
    for card in range(CARD_IDS):
        loose[card] = s.unseen[card]
    _redeal_stacked(s, r, loose)
    in_deck = scratch()
    for i in range(first, s.pile_size):
        if not r.promo[s.pile[i]]:
            in_deck[r.back[s.pile[i]]] += 1
    bottom = scratch()
    while True:
        s.pile_size = first
        for back in (PLUG, SOCKET):
            count = _append_shuffled(s, r, loose, back)
            if not r.boxed_of_any_back:
                _box(s, r, first, count - in_deck[back])
        _append_promos(s, r)
        if r.boxed_of_any_back:
            shuffle(s, DEAL_STREAM, s.pile, first, s.pile_size)
            _box(s, r, first, s.pile_size - stop - bottom_size)
        _take_bottom_cards(s, r, first, bottom_size, bottom)
        shuffle(s, DEAL_STREAM, s.pile, first, stop)
        # Where the backs of some cards are unknown, the top card's back is evidence about them too.
        if not (r.boxed_of_any_back or bottom_size) or s.drawn == stop or top_back(s, r) == top:
            break
    _bring_to_top(s, r, top, stop)
    shuffle(s, DEAL_STREAM, s.pile, max(first, s.drawn + 1), stop)
    _append_step_3(s, bottom)


@kernel
def _redeal_stacked(s: State, r: Rules, loose: Array) -> None:
    """Leave the cards whose place is known, draw the opening plugs anew, and take both out of `loose`."""
    for i in range(s.drawn, s.stacked):
        if r.dealt_as[s.pile[i]] == OPENING_PLUG:
            card = NO_CARD
            while not (loose[card] and r.dealt_as[card] == OPENING_PLUG):
                card = 1 + below(s, DEAL_STREAM, r.card_count)
            s.pile[i] = card
        loose[s.pile[i]] -= 1


@kernel
def _bring_to_top(s: State, r: Rules, back: int, stop: int) -> None:
    for i in range(s.drawn, stop):
        if r.back[s.pile[i]] == back:
            s.pile[s.drawn], s.pile[i] = s.pile[i], s.pile[s.drawn]
            return


@kernel
def _rewrite_bottom_cards(s: State, r: Rules) -> None:
    """Make the deal agree with the shuffle on which cards lay beneath the Step 3 card."""
    if s.dealt == s.pile_size:  # The game began after that shuffle.
        return
    place = s.dealt - r.cards_under_step3
    for i in range(s.dealt, s.pile_size):
        if not is_returned(s, s.pile[i]):
            s.pile[place] = s.pile[i]
            place += 1


@kernel
def is_returned(s: State, card: int) -> bool:
    return has(s.returned, card - 1)


@kernel
def _append(s: State, card: int) -> None:
    s.pile[s.pile_size] = card
    s.pile_size += 1


@kernel
def _append_unseen(s: State, after: int, last: int) -> None:
    """Append the unseen cards from one card to another, in ascending order."""
    for card in range(after + 1, last + 1):
        if s.unseen[card]:
            _append(s, card)


@kernel
def _append_planned(s: State, r: Rules) -> None:
    """Append the cards that are shuffled with the Step 3 card, and then the rest."""
    start = s.pile_size
    _append_unseen(s, r.in_order_to, r.with_step3_to)
    _append_unseen(s, STEP_3 - 1, STEP_3)
    shuffle(s, DEAL_STREAM, s.pile, start, s.pile_size)
    start = s.pile_size
    _append_unseen(s, r.with_step3_to, r.card_count)
    shuffle(s, DEAL_STREAM, s.pile, start, s.pile_size)


@kernel
def _append_shuffled(s: State, r: Rules, copies: Array, back: int) -> int:
    """Append the numbered cards of one back in random order, and return how many there were."""
    start = s.pile_size
    for card in range(1, r.card_count + 1):
        if r.back[card] == back and not r.promo[card]:
            for _ in range(copies[card]):
                _append(s, card)
    shuffle(s, DEAL_STREAM, s.pile, start, s.pile_size)
    return s.pile_size - start


@kernel
def _append_promos(s: State, r: Rules) -> None:
    for card in range(CARD_IDS):
        if r.promo[card] and s.unseen[card]:
            _append(s, card)


@kernel
def _box(s: State, r: Rules, first: int, count: int) -> None:
    """Remove the last cards of the pile that may be boxed, from no earlier place than `first`."""
    i = s.pile_size
    while count > 0 and i > first:
        i -= 1
        if r.boxable[s.pile[i]] and not is_returned(s, s.pile[i]):
            s.pile_size -= 1
            s.pile[i] = s.pile[s.pile_size]
            count -= 1


@kernel
def _take_bottom_cards(s: State, r: Rules, first: int, count: int, bottom: Array) -> None:
    """Set aside, at random, the plants that will lie beneath the Step 3 card."""
    taken = 0
    while taken < count:
        i = first + below(s, DEAL_STREAM, s.pile_size - first)
        if not r.promo[s.pile[i]]:
            bottom[taken] = s.pile[i]
            taken += 1
            s.pile_size -= 1
            s.pile[i] = s.pile[s.pile_size]


@kernel
def _append_step_3(s: State, bottom: Array) -> None:
    """End the tape with the Step 3 card, unless it has come up, and with the cards beneath it."""
    if s.unseen[STEP_3]:
        _append(s, STEP_3)
    for i in range(MAX_MARKET):
        if bottom[i] != NO_CARD:
            _append(s, bottom[i])
    for i in range(s.pile_size, len(s.pile)):
        s.pile[i] = NO_CARD
