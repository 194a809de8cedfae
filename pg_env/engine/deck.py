"""The deck: dealing it, drawing from it, and dealing its unseen cards anew.

`pile` is a tape that is only ever appended to: the opening market, the deck from the top, then
the result of the game's one later shuffle. `drawn` is the position on it, so the tape is also the
record of the deal. A shuffle that a deal prescribes waits just beyond `pile_size`. Cards put under
the deck are public, and queue in `under`.
"""

from pg_env.components.limits import PLUGS_ON_TOP
from pg_env.engine.chance import shuffle
from pg_env.engine.intrinsics import scratch
from pg_env.engine.jit import Rules, State, kernel
from pg_env.engine.state import (
    CARD_IDS,
    DEAL_STREAM,
    NO_BACK,
    NO_CARD,
    PLUG,
    SHUFFLE_STREAM,
    SOCKET,
    STEP_3,
)


@kernel
def deal_deck(s: State, r: Rules) -> None:
    for card in range(CARD_IDS):
        s.unseen[card] = r.copies[card]
    for back in (PLUG, SOCKET):
        _append_unseen(s, r, back)
        s.pile_size -= r.boxed[back]
    _append_promos(s, r)
    shuffle(s, DEAL_STREAM, s.pile, PLUGS_ON_TOP, s.pile_size)
    if r.has_step3_card:
        s.pile[s.pile_size] = STEP_3
        s.pile_size += 1
    s.dealt = s.pile_size
    _erase_beyond_pile(s)
    for i in range(1, r.market_size):
        while i > 0 and s.pile[i - 1] > s.pile[i]:
            s.pile[i - 1], s.pile[i] = s.pile[i], s.pile[i - 1]
            i -= 1


@kernel
def redeal_unseen(s: State, r: Rules) -> None:
    """Deal the face-down cards anew, from nothing but what is public."""
    size, top = s.pile_size, top_back(s, r)
    if s.unseen[STEP_3]:
        size -= 1
    in_deck = scratch()
    for i in range(s.drawn, size):
        in_deck[r.back[s.pile[i]]] += not r.promo[s.pile[i]]
    s.pile_size = s.drawn
    for back in (PLUG, SOCKET):
        start = s.pile_size
        _append_unseen(s, r, back)
        s.pile_size = start + in_deck[back]
    _append_promos(s, r)
    shuffle(s, DEAL_STREAM, s.pile, s.drawn, size)
    for i in range(s.drawn, size):
        if r.back[s.pile[i]] == top:
            s.pile[s.drawn], s.pile[i] = s.pile[i], s.pile[s.drawn]
            break
    shuffle(s, DEAL_STREAM, s.pile, s.drawn + 1, size)
    if s.unseen[STEP_3]:
        s.pile[s.pile_size] = STEP_3
        s.pile_size += 1
    _erase_beyond_pile(s)


@kernel
def _append_unseen(s: State, r: Rules, back: int) -> None:
    start = s.pile_size
    for card in range(1, r.card_count + 1):
        if r.back[card] == back and not r.promo[card]:
            for _ in range(s.unseen[card]):
                s.pile[s.pile_size] = card
                s.pile_size += 1
    shuffle(s, DEAL_STREAM, s.pile, start, s.pile_size)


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
    """The cards that can still be drawn without a shuffle."""
    return s.pile_size - s.drawn + s.under_size * s.shuffled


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
        s.unseen[card] = 0  # what was never drawn is in the box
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
