"""Checks that the cards of a given deal are such as set-up could have dealt."""

from collections import Counter
from typing import Any

from pg_env.engine.setup import Setup
from pg_env.engine.state import (
    NO_CARD,
    OPENING_PLUG,
    PLUG,
    SET_ASIDE,
    SOCKET,
    STEP_3,
    STEP_3_BACK,
    Rules,
    State,
)


def check_copies(setup: Setup, cards: list[int]) -> None:
    copies = setup.r.copies.tolist()
    for card, count in Counter(cards).items():
        if count > copies[card]:
            name = setup.card_names[card]
            raise ValueError(f"card {name} is dealt {count} times; the game has {copies[card]}")


def check_step_3(r: Rules, pile: list[int]) -> None:
    beneath = int(r.cards_under_step3)
    last_cards = pile[-1 - beneath :]
    if last_cards[0] == STEP_3 and not r.promo[last_cards].any():
        return
    if beneath:
        raise ValueError(f"it must end with 'step3' and the {beneath} plants beneath that")
    raise ValueError("its last card must be 'step3'")


def _planned_places(r: Rules, pile: list[int]) -> list[int | str]:
    """Return what a planned deck fixes of each card: the card itself, or the part of the deck that has it."""
    in_order_to = r.in_order_to
    with_step3_to = r.with_step3_to
    places: list[int | str] = []
    for card in pile:
        if card <= in_order_to:
            places.append(card)
        elif card <= with_step3_to or card == STEP_3:
            places.append("middle")
        else:
            places.append("bottom")
    return places


def check_planned(setup: Setup, pile: list[int], example: list[int]) -> None:
    plan = setup.board.rule_set.planned_market
    if plan and _planned_places(setup.r, pile) != _planned_places(setup.r, example):
        raise ValueError(
            f"with the market it must hold every plant: those up to {plan.in_order_to} in ascending order, "
            f"then those up to {plan.with_step3_to} and 'step3' in any order, then the rest"
        )


def known_of(r: Rules, s: State, pile: list[int]) -> dict[str, Any]:
    """Return what the players would know of these face-down cards."""
    backs = r.back[pile].tolist()
    known: dict[str, Any] = {"size": len(pile), "top": backs[:1]}
    known["stacked"] = [card for card in pile[: s.stacked - 1] if r.dealt_as[card] != OPENING_PLUG]
    known["stacked plugs"] = (r.dealt_as[pile[: s.stacked - 1]] == OPENING_PLUG).tolist()
    known["not boxed"] = sorted(
        card for card in pile if not r.boxable[card] or int(s.returned) >> card - 1 & 1
    )
    if not r.boxed_of_any_back:
        known["backs"] = sorted(backs)
    if r.planned_market:
        known["places"] = _planned_places(r, pile)
    elif STEP_3 in pile:
        known["beneath step3"] = r.promo[pile[pile.index(STEP_3) :]].tolist()
    return known


def check_boxed(setup: Setup, pile: list[int]) -> None:
    """Check that the cards missing from a deal are such as set-up boxes or sets aside."""
    r = setup.r
    rules = setup.board.rule_set
    dealt = {setup.card_names[card] for card in pile}
    for number in rules.step2_cards:
        if number in dealt:
            raise ValueError(f"plant {number} is set aside until Step 2")
    for number in (*rules.never_boxed, *rules.placed_cards):
        if number in setup.card_ids and number not in dealt and number not in rules.step2_cards:
            raise ValueError(f"lacks plant {number}, which is never boxed")
    numbered = (r.copies > 0) & (r.promo == 0) & (r.back != STEP_3_BACK) & (r.dealt_as != SET_ASIDE)
    numbered &= r.replaces == NO_CARD
    kinds = {"numbered cards": (numbered, r.boxed_of_any_back)}
    if not r.boxed_of_any_back:
        plugs = f"(plugs are the numbers up to {setup.board.largest_plug})"
        kinds = {
            f"cards with a {word} on the back {plugs}": (numbered & (r.back == back), r.boxed[back])
            for back, word in ((PLUG, "plug"), (SOCKET, "socket"))
        }
    for kind, (cards, boxed) in kinds.items():
        found = cards[pile].sum()
        expected = r.copies[cards].sum() - boxed
        if found != expected:
            raise ValueError(f"with the market it must hold {expected} {kind}, not {found}")
