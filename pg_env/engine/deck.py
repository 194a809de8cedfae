"""The deck: dealing it, drawing from it, and dealing its unseen cards anew.

`pile` is a tape: the opening market, the deck from the top, then
the result of the game's one later shuffle. `drawn` is the position on it, so the tape also
preserves the deal. A shuffle that a deal prescribes waits just beyond `pile_size`. Cards put under
the deck are public, and queue in `under`. Cards that join the deck at Step 2 are spliced into the tape.
"""

import numpy as np

from pg_env.components.limits import MAX_MARKET
from pg_env.engine.chance import below, shuffle
from pg_env.engine.state import (
    CARD_IDS,
    DEAL_STREAM,
    LOOSE,
    NO_BACK,
    NO_CARD,
    OPENING_PLUG,
    PLUG,
    SET_ASIDE,
    SHUFFLE_STREAM,
    SOCKET,
    STEP_3,
    Rules,
    State,
)
from pg_env.support.intrinsics import scratch
from pg_env.support.jit import kernel
from pg_env.support.structs import Array


@kernel
def deal_deck(s: State, r: Rules) -> None:
    opening, loose = scratch(), scratch()
    for card in range(CARD_IDS):
        s.unseen[card] = r.copies[card] * (r.dealt_as[card] != SET_ASIDE)
        opening[card] = r.copies[card] * (r.dealt_as[card] == OPENING_PLUG)
        loose[card] = r.copies[card] * (r.dealt_as[card] == LOOSE)
    _append_shuffled(s, r, opening, PLUG)
    if _append_shuffled(s, r, loose, PLUG):
        shuffle(s, DEAL_STREAM, s.pile, r.random_plugs, s.pile_size)
    _box(s, r, r.random_plugs, r.boxed[PLUG])
    _append_shuffled(s, r, loose, SOCKET)
    _box(s, r, r.random_plugs, r.boxed[SOCKET])
    if r.boxed_of_any_back:
        shuffle(s, DEAL_STREAM, s.pile, r.random_plugs, s.pile_size)
        _box(s, r, r.random_plugs, r.boxed_of_any_back)
    _append_promos(s, r)
    shuffle(s, DEAL_STREAM, s.pile, r.random_plugs, s.pile_size)
    _append_step_3(s)
    _splice(s, r.random_plugs, r.top_cards, MAX_MARKET)
    _splice(s, 0, r.market_cards, MAX_MARKET)
    s.dealt, s.stacked = s.pile_size, r.stacked
    for i in range(1, r.market_size):
        while i > 0 and s.pile[i - 1] > s.pile[i]:
            s.pile[i - 1], s.pile[i] = s.pile[i], s.pile[i - 1]
            i -= 1


@kernel
def add_step2_cards(s: State, r: Rules, most: int) -> None:
    """Put the first of the cards that were set aside on top of the deck."""
    count = _splice(s, s.drawn, r.step2_cards, most)
    if count:
        s.step2_cards_at, s.stacked = s.drawn, max(s.stacked, s.drawn) + count
    for i in range(count):
        s.unseen[r.step2_cards[i]] = 1


@kernel
def redeal_unseen(s: State, r: Rules) -> None:
    """Deal the face-down cards anew, from nothing but what is public."""
    top, first, stop = top_back(s, r), max(s.drawn, s.stacked), s.pile_size - s.unseen[STEP_3]
    loose, in_deck = scratch(), scratch()
    for card in range(CARD_IDS):
        loose[card] = s.unseen[card]
    _redeal_stacked(s, r, loose)
    for i in range(first, stop):
        in_deck[r.back[s.pile[i]]] += not r.promo[s.pile[i]]
    while True:
        s.pile_size = first
        for back in (PLUG, SOCKET):
            count = _append_shuffled(s, r, loose, back)
            _box(s, r, first, 0 if r.boxed_of_any_back else count - in_deck[back])
        _append_promos(s, r)
        if r.boxed_of_any_back:
            shuffle(s, DEAL_STREAM, s.pile, first, s.pile_size)
            _box(s, r, first, s.pile_size - stop)
        shuffle(s, DEAL_STREAM, s.pile, first, stop)
        # Where the backs of the boxed cards are unknown, the top card's back is evidence about them too.
        if not r.boxed_of_any_back or s.drawn == stop or top_back(s, r) == top:
            break
    for i in range(s.drawn, stop):
        if r.back[s.pile[i]] == top:
            s.pile[s.drawn], s.pile[i] = s.pile[i], s.pile[s.drawn]
            break
    shuffle(s, DEAL_STREAM, s.pile, max(first, s.drawn + 1), stop)
    _append_step_3(s)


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
def _append_shuffled(s: State, r: Rules, copies: Array, back: int) -> int:
    """Append the numbered cards of one back in random order, and return how many there were."""
    start = s.pile_size
    for card in range(1, r.card_count + 1):
        if r.back[card] == back and not r.promo[card]:
            for _ in range(copies[card]):
                s.pile[s.pile_size] = card
                s.pile_size += 1
    shuffle(s, DEAL_STREAM, s.pile, start, s.pile_size)
    return s.pile_size - start


@kernel
def _box(s: State, r: Rules, first: int, count: int) -> None:
    """Remove the last cards of the pile that may be boxed, from no earlier place than `first`."""
    i = s.pile_size
    while count > 0 and i > first:
        i -= 1
        if r.boxable[s.pile[i]]:
            s.pile_size -= 1
            s.pile[i] = s.pile[s.pile_size]
            count -= 1


@kernel
def _splice(s: State, at: int, cards: Array, most: int) -> int:
    """Insert the first cards of a list that ends with NO_CARD, and return how many they were."""
    count = 0
    while count < most and cards[count] != NO_CARD:
        for i in range(len(s.pile) - 1, at + count, -1):
            s.pile[i] = s.pile[i - 1]
        s.pile[at + count] = cards[count]
        count += 1
    s.pile_size += count
    return count


@kernel
def _append_step_3(s: State) -> None:
    if s.unseen[STEP_3]:
        s.pile[s.pile_size] = STEP_3
        s.pile_size += 1
    _erase_beyond_pile(s)


@kernel
def _append_promos(s: State, r: Rules) -> None:
    for card in range(CARD_IDS):
        if r.promo[card] and s.unseen[card]:
            s.pile[s.pile_size] = card
            s.pile_size += 1


@kernel
def _erase_beyond_pile(s: State) -> None:
    for i in range(s.pile_size, len(s.pile)):
        s.pile[i] = NO_CARD


@kernel
def deck_size(s: State) -> int:
    """Return the cards that can still be drawn without a shuffle."""
    return s.pile_size - s.drawn + s.under_size * s.shuffled


@kernel
def unseen_promos(s: State, r: Rules) -> int:
    count = np.int16(0)  # A narrow sum takes fewer vectors.
    for card in range(CARD_IDS):
        count = np.int16(count + r.promo[card] * s.unseen[card])
    return np.int64(count)  # type: ignore[return-value]


@kernel
def top_back(s: State, r: Rules) -> int:
    if s.drawn < s.pile_size:
        return r.back[s.pile[s.drawn]]
    return r.back[s.under[0]] if deck_size(s) else NO_BACK


@kernel
def take_top(s: State) -> int:
    if s.drawn < s.pile_size:
        card = s.pile[s.drawn]
        s.drawn += 1
        s.unseen[card] -= 1
        return card
    card = s.under[0]
    s.under_size -= 1
    for i in range(s.under_size + 1):
        s.under[i] = s.under[i + 1]
    return card


@kernel
def put_under(s: State, card: int) -> None:
    s.under[s.under_size] = card
    s.under_size += 1


@kernel
def shuffle_under(s: State) -> None:
    """Make a new deck of the cards under the old one, which has run out."""
    for card in range(CARD_IDS):
        s.unseen[card] = 0  # What was never drawn is in the box.
    start, stop = s.pile_size, s.pile_size + s.under_size
    surplus = scratch()
    for i in range(s.under_size):
        s.unseen[s.under[i]] += 1
        surplus[s.under[i]] += 1
        surplus[s.pile[start + i]] -= 1
    prescribed = stop == len(s.pile) or s.pile[stop] == NO_CARD
    for i in range(s.under_size):
        prescribed &= surplus[s.under[i]] == 0
    if not prescribed:
        for i in range(s.under_size):
            s.pile[start + i] = s.under[i]
        shuffle(s, SHUFFLE_STREAM, s.pile, start, stop)
    for i in range(s.under_size):
        s.under[i] = NO_CARD
    s.pile_size, s.under_size, s.shuffled = stop, 0, True
    _erase_beyond_pile(s)
