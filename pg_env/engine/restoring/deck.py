"""Laying out one deck that agrees with all that a position says of it.

Its order is of no account, since a game deals the face-down cards anew. Its tape begins with a blank.
"""

import numpy as np

from pg_env.engine import state
from pg_env.engine.restoring.errors import PositionError, in_range, require
from pg_env.engine.restoring.reader import Reader, bits_of
from pg_env.engine.snapshots import BACKS
from pg_env.engine.state import STEP_3


def read_deck(reader: Reader, seed: int) -> None:
    """Read the deck. `s.shuffled` is already set, and the seed picks a top card if none is described."""
    s = reader.s
    deck = reader.table.deck
    if reader.past_step_1:
        s.step2_cards_at = -1
    else:
        reader.lay(("step",), "the cards set aside for Step 2", reader.setup.board.rule_set.step2_cards)
    under = _cards_under(reader)
    unseen = _unseen_cards(reader)
    if reader.r.planned_market:
        require(not under, ("deck", "under"), "on this board no card goes under the deck")
        pile = _planned_pile(reader, unseen)
        boxed: list[int] = []
    else:
        pile, boxed = _shuffled_pile(reader, unseen, under, seed)
    s.pile[1 : len(pile) + 1] = pile
    s.drawn = 1
    s.pile_size = len(pile) + 1
    s.dealt = s.pile_size
    s.under[: len(under)] = under
    s.under_size = len(under)
    np.add.at(s.unseen, pile + boxed, 1)
    if reader.r.cards_under_step3 and s.shuffled and deck.unseen is None:
        _mark_returned(reader, pile)
    _check_market_size(reader)


def _check_market_size(reader: Reader) -> None:
    s = reader.s
    spaces = reader.market_spaces
    may_be_short = s.shuffled or s.pile_size == 1 or (reader.r.planned_market and s.step < 3)
    if s.market_size > spaces or (s.market_size < spaces and not may_be_short):
        advice = "add cards" if s.market_size < spaces else "take cards out"
        cause = f"the market fills {s.market_size} spaces, but at this point of the game it has {spaces}"
        raise PositionError(("market",), f"{cause}: {advice}")


def _cards_under(reader: Reader) -> list[int]:
    """Where the Step 3 card comes up twice, it lies under the deck in between."""
    s = reader.s
    field = ("deck", "under")
    has_step_3 = reader.r.has_step3_card and s.shuffled and s.step3_card == state.IN_DECK
    names = reader.table.deck.under
    if names is None:
        names = ["step3"] if has_step_3 else []
    under = reader.lay(field, "the cards under the deck", names, promos=True)
    others = [card for card in under if card >= STEP_3]
    if has_step_3:
        require(others == [STEP_3], field, "only plants and the Step 3 card lie under the deck in this Step")
    else:
        require(not others, field, "only plants lie under the deck: take the other cards out")
    return under


def _unseen_cards(reader: Reader) -> list[int]:
    """Return the cards that may be face down, ascending. By default they are all that lie nowhere."""
    s, r = reader.s, reader.r
    field = ("deck", "unseen")
    has_come_up = s.shuffled or s.step3_card != state.IN_DECK
    if reader.table.deck.unseen is None:
        cards = [card for card in sorted(reader.card_ids.values()) if card < STEP_3 or not has_come_up]
        return [card for card in cards for _ in range(r.copies[card] - len(reader.places[card]))]
    unseen = sorted(reader.lay(field, "the unseen cards", reader.table.deck.unseen, promos=True))
    cause = "the Step 3 card is among the unseen cards until it comes up, and then no longer"
    require((STEP_3 in unseen) == bool(r.has_step3_card and not has_come_up), field, cause)
    cause = "every promo card has come up by now: take it out of the unseen cards"
    require(not has_come_up or max(unseen, default=0) < STEP_3, field, cause)
    return unseen


def _planned_pile(reader: Reader, unseen: list[int]) -> list[int]:
    """Return a deck that begins in ascending order, and has the Step 3 card among the cards after those."""
    s, r = reader.s, reader.r
    deck = reader.table.deck
    if deck.unseen is None:
        seen = [card for card in reader.card_ids.values() if card < STEP_3 and card not in unseen]
        passed = r.in_order_to if s.step3_card != state.IN_DECK else min(max(seen, default=0), r.in_order_to)
        gone = sum(card <= passed for card in unseen)
        if deck.face_down is not None:
            gone = _gone_by_count(reader, len(unseen), unseen.count(STEP_3))
        elif s.step == 3 and s.market_size < reader.market_spaces:
            gone = len(unseen)
        unseen = unseen[gone:]
    in_order = [card for card in unseen if card <= r.in_order_to]
    with_step_3 = [card for card in unseen if r.in_order_to < card <= r.with_step3_to or card == STEP_3]
    rest = [card for card in unseen if r.with_step3_to < card < STEP_3]
    (with_step_3 or rest).sort(key=lambda card: BACKS[r.back[card]] != deck.top_back)
    s.stacked = 1 + len(in_order)
    return in_order + with_step_3 + rest


def _shuffled_pile(
    reader: Reader, unseen: list[int], under: list[int], seed: int
) -> tuple[list[int], list[int]]:
    """Return the face-down cards and the boxed ones. A guess may add to the cards `under` the deck."""
    loose = [card for card in unseen if card != STEP_3]
    returned = _returned_cards(reader, loose)
    top = _take_top_cards(reader, loose, returned)
    boxed = _take_boxed_cards(reader, loose, returned)
    last = [STEP_3, *_take_bottom_cards(reader, loose)] if STEP_3 in unseen else []
    if reader.table.deck.unseen is None:
        _guess_cards_gone(reader, loose, under, len(top + last))
    if loose:
        loose.insert(0, loose.pop(seed % len(loose)))
    return top + loose + last, boxed


def _returned_cards(reader: Reader, loose: list[int]) -> list[int]:
    """Return the unseen cards that are known to be in the deck, since a shuffle took them from under it."""
    field = ("deck", "returned")
    cards = [reader.card(field, name) for name in reader.table.deck.returned]
    fits = reader.r.cards_under_step3 and reader.s.shuffled and set(cards) <= set(loose)
    require(
        fits or not cards, field, "only unseen cards can have been shuffled in, once Step 3's card is out"
    )
    _mark_returned(reader, cards)
    return cards


def _mark_returned(reader: Reader, cards: list[int]) -> None:
    reader.s.returned = np.uint64(bits_of([card - 1 for card in cards])).astype(np.int64)


def _take_top_cards(reader: Reader, loose: list[int], returned: list[int]) -> list[int]:
    """Take from the unseen cards those of which something is known, and spare those that may be boxed."""
    r = reader.r
    deck = reader.table.deck
    rules = reader.setup.board.rule_set
    is_fresh = reader.is_untouched and deck.top_back is None and deck.unseen is None
    stack = ["plug"] * rules.plugs_on_top + [*rules.top_cards] if is_fresh else []
    known = deck.on_top
    if known is None:
        known = stack if r.stacked else []
    top = [_take_stacked_card(reader, loose, name) for name in known]
    back = deck.top_back
    if stack and not rules.step1_barred_fuels:  # Where plants are barred, set-up goes on to draw.
        back = "plug"
    if not known and back in ("plug", "socket") and loose and deck.face_down != 0:
        cards = [card for card in loose[::-1] if BACKS[r.back[card]] == back]
        require(
            cards, ("deck", "top_back"), f"no unseen card has a {back} on its back: choose the other back"
        )
        card = min(cards, key=lambda card: bool(r.boxable[card]) and card not in returned)
        loose.remove(card)
        top.append(card)
    reader.s.stacked = 1 + len(known)
    return top


def _take_stacked_card(reader: Reader, loose: list[int], name: object) -> int:
    r = reader.r
    field = ("deck", "on_top")
    if name == "plug":
        cards = [card for card in loose if r.dealt_as[card] == state.OPENING_PLUG]
    else:
        cards = [card for card in [reader.card(field, name)] if card in loose]
    is_stacked = cards and r.dealt_as[cards[0]] != state.LOOSE
    require(is_stacked, field, f"no rule has put an unseen {name} on top of the deck: take it out")
    card = max(cards, key=r.boxable.__getitem__)
    loose.remove(card)
    return card


def _take_boxed_cards(reader: Reader, loose: list[int], returned: list[int]) -> list[int]:
    """A shuffle shows which cards were boxed, unless it takes in cards that nobody has seen."""
    s, r = reader.s, reader.r
    if s.shuffled and not (r.cards_under_step3 and reader.table.deck.unseen is not None):
        return []
    kinds = {"cards": (r.boxable, r.boxed_of_any_back)}
    for back in (state.PLUG, state.SOCKET):
        kinds[f"cards with a {BACKS[back]} on the back"] = r.boxable & (r.back == back), r.boxed[back]
    boxed = []
    for kind, (fits, count) in kinds.items():
        cards = [card for card in loose if fits[card] and card not in returned][:count]
        require(
            len(cards) == count or s.shuffled,
            ("deck",),
            f"set-up boxes {count} {kind}, but only {len(cards)} are left that nobody has seen: "
            "take some off the table",
        )
        for card in cards:
            loose.remove(card)
        boxed += cards
    return boxed


def _take_bottom_cards(reader: Reader, loose: list[int]) -> list[int]:
    """Take the plants that lie beneath the Step 3 card, from among those that no guess would remove."""
    count = reader.r.cards_under_step3
    plants = [card for card in loose if not reader.r.promo[card]]
    cause = (
        f"{count} unseen plants lie beneath the Step 3 card, but too few are left: take some off the table"
    )
    require(len(plants) >= count, ("deck",), cause)
    first = (len(plants) - count) // 2
    cards = plants[first : first + count]
    for card in cards:
        loose.remove(card)
    return cards


def _gone_by_count(reader: Reader, most: int, least: int) -> int:
    """Return by how many cards the deck is short of the most that it could have."""
    deck = reader.table.deck
    return most - in_range(("deck", "face_down"), deck.title("face_down"), deck.face_down, least, most)


def _guess_cards_gone(reader: Reader, loose: list[int], under: list[int], others: int) -> None:
    """Take out the lowest cards as discarded, and the highest as put under the deck, one each round."""
    s = reader.s
    deck = reader.table.deck
    rounds = int(s.round_number - 1) if deck.under is None else 0
    if deck.face_down is not None:
        gone = _gone_by_count(reader, len(loose) + others, others)
    elif s.shuffled and s.market_size < reader.market_spaces:
        gone = len(loose)
    elif reader.is_untouched:
        gone = 0
    else:
        passed = sum(card < s.market[0] for card in loose) + rounds
        gone = min(passed, max(len(loose) - 1, 0))
    if not s.shuffled:
        plants = [card for card in loose if card < STEP_3]
        for card in plants[::-1][: min(rounds, gone)]:
            loose.remove(card)
            under.append(card)
            gone -= 1
    del loose[:gone]
