"""The markets and the players as HTML, which keeps its text's size in any window."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from pg_env.render import palette
from pg_env.render.position import Card, Company, PositionView, Slot

_GLOSSARY = (
    "A card's back shows whether it is one of the low cards (a plug) or any other (a socket). Cards that go "
    "under the deck from the market come back, shuffled, when it runs out. Capacity is the number of cities "
    "that a player's plants could power."
)


class _Html(str):
    """Markup. Any other text is escaped when it enters an element."""


def panel_sections(position: PositionView) -> Iterator[str]:
    """Yield the panel in parts, of which a move changes few."""
    yield _tag("h2", "stage", position.stage) + _tag("p", "turn", position.turn())
    yield _tag("div", "", *_market(position))
    yield _tag(
        "details", "note", _tag("summary", "", "Plug, socket, under, capacity: what they mean"), _GLOSSARY
    )
    yield _auction(position)
    yield _tag("div", "tracks", *_tracks(position))
    order = _tag("span", "aside", "Order ", *map(_chip, position.snapshot["order"]))
    yield _tag("h2", "", "Players", order)
    yield from (_company(position, company) for company in position.companies)


def _tag(name: str, classes: str, *children: str, **attributes: str) -> _Html:
    given = "".join(
        f' {key.replace("_", "-")}="{escape(value)}"'
        for key, value in ({"class": classes} | attributes).items()
        if value
    )
    inside = "".join(child if isinstance(child, _Html) else escape(child) for child in children)
    return _Html(f"<{name}{given}>{inside}</{name}>")


def _chip(seat: int | None) -> _Html:
    color = palette.seat_color(seat)
    style = f"background:{color};color:{palette.ink_on(color)}"
    return _tag("span", "chip", "T" if seat is None else str(seat), style=style)


def _stripe(card: Card) -> str:
    colors = [palette.KINDS[kind] for kind in card.fuels or (card.kind,)]
    return f"--top:{colors[0]};--bottom:{colors[-1]}"


def _arrows(words: str) -> str:
    return words.replace("-> ", "→\N{NO-BREAK SPACE}")


def _market(position: PositionView) -> Iterator[_Html]:
    snapshot = position.snapshot
    lot = (snapshot["auction"] or {}).get("card")
    sold = next((slot for slot in position.market if slot.current and slot.card.name == lot), None)
    has_future = not all(slot.current for slot in position.market)
    yield _tag("h2", "", "Market", _tag("span", "aside", "Pale cards are not yet for sale" * has_future))
    yield _tag("div", "market", *(_slot(slot, slot is sold) for slot in position.market))
    yield _tag("p", "note", f"Deck: {', '.join(position.deck)}", title=_GLOSSARY)


def _slot(slot: Slot, in_auction: bool) -> _Html:
    tags = " ".join(tag for tag in (slot.discount, f"x{slot.copies}" * (slot.copies > 1)) if tag)
    return _tag(
        "div",
        "card" + " future" * (not slot.current) + " lot" * in_auction,
        _tag("b", "", str(slot.card.name)),
        _tag("span", "tag", tags),
        _tag("div", "", _arrows(slot.card.effect)),
        style=_stripe(slot.card),
        data_card=str(slot.card.name),
    )


def _auction(position: PositionView) -> _Html:
    if not (auction := position.snapshot["auction"]):
        return _tag("p", "auction")
    card = position.card(auction["card"])
    words = f"Auction of {card.title if card.kind == 'promo' else card.name}: {position.bidding}"
    return _tag("p", "auction open", words, _tag("span", "aside", *map(_chip, auction["bidders"])))


def _tracks(position: PositionView) -> Iterator[_Html]:
    for name, (prices, tokens) in position.tracks.items():
        yield _tag("span", "", _tag("b", "", name), f" {position.stocks[name]}")
        yield _track(name, prices, tokens)
    yield from (_tag("span", "note", note) for note in position.fuel_notes)


def _track(name: str, prices: Sequence[int], tokens: int) -> _Html:
    """Draw a market's spaces, the cheapest first, with the tokens on the dearest."""
    empty, groups = len(prices) - tokens, []
    for price, same in groupby(prices):
        size = len([*same])
        gone = 100 * min(max(empty, 0), size) / size
        groups.append(
            _tag(
                "span",
                "",
                style=f"flex:{size};--gone:{gone:.0f}%",
                title=f"{price} Elektro",
                data_price=str(price),
            )
        )
        empty -= size
    return _tag("div", "track", *groups, style=f"color:{palette.KINDS[name]}", data_fuel=name)


def _company(position: PositionView, company: Company) -> _Html:
    owned = [
        _tag(
            "span",
            "owned" + " spare" * is_spare,
            _tag("b", "", str(card.name)),
            f" {_arrows(card.effect)}" + f" x{copies}" * (copies > 1),
            style=_stripe(card),
            data_card=str(card.name),
        )
        for cards, is_spare in ((company.cards, False), (company.spare, True))
        for card, copies in Counter(cards).items()
    ]
    return _tag(
        "div",
        "company" + " active" * position.is_active(company),
        _tag(
            "div",
            "figures",
            _chip(company.seat),
            _tag("b", "", company.name),
            _tag("span", "aside", " · ".join(position.figures(company))),
        ),
        _tag("div", "holdings", *owned, _tag("span", "note", ", ".join(company.holdings))),
    )
