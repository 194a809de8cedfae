"""The deck: drawing from it, putting cards under it, and shuffling those.

`pile` is a tape: the opening market, the deck from the top, then the result of the game's later
shuffle. `drawn` is the position on it, so the tape also preserves the deal. A shuffle that a deal
prescribes waits just beyond `pile_size`. Where the Step 3 card comes up twice, the second shuffle lies
from SECOND_SHUFFLE on. Cards put under the deck are public, and queue in `under`. Cards that join the
deck at Step 2 are spliced into the tape.
"""

import numpy as np

from pg_env.engine.chance import shuffle
from pg_env.engine.events import SHUFFLED, note
from pg_env.engine.state import CARD_IDS, NO_BACK, NO_CARD, SECOND_SHUFFLE, SHUFFLE_STREAM, Rules, State
from pg_env.support.intrinsics import scratch
from pg_env.support.jit import kernel
from pg_env.support.structs import Array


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
def splice(s: State, at: int, cards: Array, most: int) -> int:
    """Insert the first cards of a list that ends with NO_CARD, and return how many they were."""
    count = 0
    while count < most and cards[count] != NO_CARD:
        for i in range(SECOND_SHUFFLE - 1, at + count, -1):
            s.pile[i] = s.pile[i - 1]
        s.pile[at + count] = cards[count]
        count += 1
    s.pile_size += count
    return count


@kernel
def add_step2_cards(s: State, r: Rules, most: int) -> None:
    """Put the first of the cards that were set aside on top of the deck."""
    count = splice(s, s.drawn, r.step2_cards, most)
    if count:
        s.step2_cards_at = s.drawn
        s.stacked = max(s.stacked, s.drawn) + count
    for i in range(count):
        s.unseen[r.step2_cards[i]] = 1


@kernel
def shuffle_under(s: State) -> None:
    """Make a new deck of the cards under the old one, and of any that lay face down beneath its last."""
    _gather_under(s)
    start = SECOND_SHUFFLE if s.shuffled else s.pile_size
    end_of_room = len(s.pile) if s.shuffled else SECOND_SHUFFLE
    stop = start + s.under_size
    if not _is_prescribed(s, start, stop):
        for i in range(s.under_size):
            s.pile[start + i] = s.under[i]
        shuffle(s, SHUFFLE_STREAM, s.pile, start, stop)
    for i in range(s.under_size):
        s.under[i] = NO_CARD
    for i in range(stop, end_of_room):
        s.pile[i] = NO_CARD
    s.drawn = start
    s.pile_size = stop
    s.under_size = 0
    s.shuffled = True
    note(s, SHUFFLED, 0, 0)


@kernel
def _gather_under(s: State) -> None:
    """Move all the cards of a shuffle to `under`, and note what the players know of them."""
    has_face_down_cards = s.drawn < s.pile_size
    if not has_face_down_cards:
        for card in range(CARD_IDS):
            s.unseen[card] = 0  # What was never drawn is in the box.
    for i in range(s.under_size):
        s.unseen[s.under[i]] += 1
        if has_face_down_cards:
            s.returned |= 1 << s.under[i] - 1
    for i in range(s.drawn, s.pile_size):
        put_under(s, s.pile[i])


@kernel
def _is_prescribed(s: State, start: int, stop: int) -> bool:
    """Tell whether the tape holds here, as a deal has given it, an order of just the cards in `under`."""
    surplus = scratch()
    for i in range(s.under_size):
        surplus[s.under[i]] += 1
        surplus[s.pile[start + i]] -= 1
    for i in range(s.under_size):
        if surplus[s.under[i]]:
            return False
    return stop == SECOND_SHUFFLE or s.pile[stop] == NO_CARD
