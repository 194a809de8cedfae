"""Explicit deals: all the chance of one game, as plain data."""

import numbers
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, cast

from pg_env.engine.classic import state as classic
from pg_env.engine.constants import area_bits
from pg_env.engine.deck_checks import check_boxed, check_copies, check_planned, check_step_3, known_of
from pg_env.engine.options import LONGEST_LIST, check_areas
from pg_env.engine.outpost import state as outpost
from pg_env.engine.setup import Setup
from pg_env.engine.state import (
    BLOCKED,
    NO_CARD,
    OPENING_PLUG,
    SECOND_SHUFFLE,
    STEP_3,
    State,
)
from pg_env.support.checks import check_int, check_list, errors_prefixed
from pg_env.support.folding import fold


def began_at_snapshot(s: State) -> bool:
    """Tell whether a game began at a given position. Its tape then has a blank for the opening market."""
    return s.pile[0] == NO_CARD


def read_deal(setup: Setup, s: State) -> dict[str, Any]:
    """Return all the chance of a game, hidden cards included."""
    r = setup.r
    names = setup.card_names
    tape = s.pile.tolist()
    pile = [names.get(card) for card in (tape[0], *takewhile(bool, tape[1:SECOND_SHUFFLE]))]
    if s.step2_cards_at > 0:
        on_top = 1 if cast(classic.State, s).step2_cards_shuffled else len(setup.board.rule_set.step2_cards)
        del pile[s.step2_cards_at : s.step2_cards_at + on_top]
    shuffles = [pile[s.dealt :], [names[card] for card in takewhile(bool, tape[SECOND_SHUFFLE:])]]
    if not shuffles[0] and STEP_3 not in tape[: s.dealt]:  # The game began after its first shuffle.
        del shuffles[0]
    while shuffles and not shuffles[-1]:
        shuffles.pop()
    if began_at_snapshot(s):
        return {"deck": pile[1 : s.dealt], "shuffles": shuffles}
    deal = {
        "order": s.first_order[: setup.players].tolist(),
        "areas": areas_in_play(setup, s),
        "market": pile[: r.market_size],
        "deck": pile[r.market_size : s.dealt],
        "shuffles": shuffles,
    }
    if "blocked" in _keys(setup):
        deal["blocked"] = cities_where(setup, s.owners == BLOCKED)
    if setup.is_outpost:
        deal["link_costs"] = cast(outpost.State, s).link_cost[: len(setup.board.links)].tolist()
    return deal


def areas_in_play(setup: Setup, s: State) -> list[str]:
    return [area for i, area in enumerate(setup.board.areas) if s.areas >> i & 1]


def cities_where(setup: Setup, flags: Any) -> list[str]:
    return [name for name, flag in zip(setup.city_names, flags, strict=False) if flag]


def write_deal(setup: Setup, s: State, deal: object) -> None:
    """Overwrite the parts of a random deal that `deal` gives. The game must not have started."""
    writers = {key: WRITERS[key] for key in _keys(setup)}
    if began_at_snapshot(s):
        writers = {"deck": _write_rest_of_deck, "shuffles": _write_shuffles}
    if not isinstance(deal, Mapping):
        raise ValueError(f"deal must be a dict with keys among {', '.join(writers)}")
    for key in deal:
        if key not in writers:
            raise ValueError(f"deal: unknown key {key!r}: choose from {', '.join(writers)}")
    if "market" in writers and ("market" in deal) != ("deck" in deal):
        raise ValueError("deal: give both market and deck, or neither")
    for key, write in writers.items():
        if key in deal:
            with errors_prefixed(f"deal: {key}: "):
                write(setup, s, check_list("it", deal[key], LONGEST_LIST))


def _keys(setup: Setup) -> list[str]:
    """Return the keys of a deal on this board."""
    keys = ["order", "areas", "market", "deck", "shuffles"]
    if setup.is_outpost:
        return [*keys, "link_costs"]
    blocks = any(table.blocked for table in setup.board.players.values())
    return [*keys, "blocked"] if blocks or setup.board.rule_set.staged_deck else keys


def _write_order(setup: Setup, s: State, order: list[Any]) -> None:
    seats = [check_int("a seat", seat, 0, setup.players - 1) for seat in order]
    if sorted(seats) != list(range(setup.players)):
        raise ValueError(f"must hold each seat from 0 to {setup.players - 1} once, not {seats[:12]}")
    s.first_order[: setup.players] = seats


def _write_areas(setup: Setup, s: State, areas: list[Any]) -> None:
    zone = check_areas(setup.board, setup.players, areas, setup.zones)
    if setup.options.areas not in (None, zone):
        raise ValueError(f"{list(zone)} differ from the areas option, {list(setup.options.areas or ())}")
    s.areas = area_bits(setup.board, zone)


def card_named(setup: Setup, name: Any, areas: int = 0) -> int:
    """Return the card of this name that is in play with these areas, or the usual one."""
    cards = setup.cards_in_zone(areas)
    card = None
    if isinstance(name, str):
        card = cards.get(fold(name))
    elif isinstance(name, numbers.Integral) and not isinstance(name, bool):
        card = cards.get(int(name))
    if card is None:
        choices = ", ".join(map(str, setup.card_ids))
        raise ValueError(f"this game has no card {name!r:.40}: choose from {choices}")
    return card


def city_named(setup: Setup, name: object) -> int:
    if not isinstance(name, str) or fold(name) not in setup.city_ids:
        word = "space" if setup.board.rule_set.transit_cost else "city"
        raise ValueError(f"unknown {word} {name!r:.40}: choose from {', '.join(setup.city_names)}")
    return setup.city_ids[fold(name)]


def _cards(setup: Setup, s: State, names: list[Any]) -> list[int]:
    """A game that has yet to be set up is dealt the usual cards."""
    areas = int(s.areas) if began_at_snapshot(s) else 0
    cards = [card_named(setup, name, areas) for name in names]
    check_copies(setup, cards)
    return cards


def _write_market(setup: Setup, s: State, names: list[Any]) -> None:
    r = setup.r
    cards = _cards(setup, s, names)
    if len(cards) != r.market_size or r.promo[cards].any() or STEP_3 in cards:
        raise ValueError(f"must hold {r.market_size} numbered cards, not {names!s:.200}")
    s.pile[: r.market_size] = sorted(cards)


def _write_deck(setup: Setup, s: State, names: list[Any]) -> None:
    r = setup.r
    pile = s.pile[: r.market_size].tolist() + _cards(setup, s, names)
    check_copies(setup, pile)
    if r.planned_market:
        check_planned(setup, pile, s.pile[: s.dealt].tolist())
        s.pile[: len(pile)] = pile
        return
    if r.has_step3_card:
        check_step_3(r, pile)
    for name in setup.options.promos:
        if setup.card_ids[name] not in pile:
            raise ValueError(f"lacks the promo card {name!r}")
    check_boxed(setup, pile)
    s.pile[: len(pile)] = pile
    # Of a deck that set-up could not have stacked, the players know only the top card's back.
    known = r.stacked - len(setup.board.rule_set.top_cards)
    plugs_on_top = r.dealt_as[pile[r.market_size : known]] == OPENING_PLUG
    if not plugs_on_top.all() or pile[known : r.stacked] != [*filter(None, r.top_cards)]:
        s.stacked = 0


def _write_rest_of_deck(setup: Setup, s: State, names: list[Any]) -> None:
    """Replace the face-down cards of a position by others of which the players know the same."""
    cards = _cards(setup, s, names)
    are_unseen = all(count <= s.unseen[card] for card, count in Counter(cards).items())
    if not are_unseen or known_of(setup.r, s, cards) != known_of(setup.r, s, s.pile[1 : s.dealt].tolist()):
        raise ValueError("does not agree with what the position's deck says of the face-down cards")
    s.pile[1 : s.dealt] = cards


def _write_shuffles(setup: Setup, s: State, shuffles: list[Any]) -> None:
    orders = [_cards(setup, s, check_list("each shuffle", names, LONGEST_LIST)) for names in shuffles]
    places = [] if s.shuffled else [int(s.dealt)]
    if setup.board.rule_set.step3_card_starts_step2:
        places.append(SECOND_SHUFFLE)
    s.pile[s.dealt :] = NO_CARD
    for place, order in zip(places, orders, strict=False):  # No game comes to any further shuffle.
        room = s.pile[place:][: len(order)]
        room[:] = order[: len(room)]


def _write_blocked(setup: Setup, s: State, names: list[Any]) -> None:
    cities = sorted({city_named(setup, name) for name in names})
    expected = +Counter(setup.board.table(setup.players).blocked)
    if len(cities) != len(names) or Counter(setup.board.cities[c].spaces[0] for c in cities) != expected:
        wanted = ", ".join(f"{count} of cost {cost}" for cost, count in expected.items()) or "none"
        raise ValueError(f"{setup.players} players block different spaces, by cost: {wanted}")
    s.owners[:] = 0
    s.owners[cities] = BLOCKED


def _write_link_costs(setup: Setup, s: State, values: list[Any]) -> None:
    tiles = setup.board.link_cost_tiles
    links = len(setup.board.links)
    costs = [check_int("a cost", value, 0) for value in values]
    if len(costs) != links or Counter(costs) - Counter(tiles):
        raise ValueError(f"must give each of the {links} links one of the tiles {sorted(tiles)}")
    cast(outpost.State, s).link_cost[:links] = costs


WRITERS = {
    "order": _write_order,
    "areas": _write_areas,
    "market": _write_market,
    "deck": _write_deck,
    "shuffles": _write_shuffles,
    "blocked": _write_blocked,
    "link_costs": _write_link_costs,
}
