"""The panel beside the map: the markets, the auction and the players."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from pg_env.engine.setup import Setup
from pg_env.render import palette
from pg_env.render.palette import FAINT, INK, KINDS, MUTED, RULE, WHITE, house
from pg_env.render.position import Card, Company, PositionView, Slot
from pg_env.render.shapes import Box, Layer, Shape, Text, fitted, text_width
from pg_env.render.words import counted, printable

WIDTH = 576

_PAD = 18
_INNER = WIDTH - 2 * _PAD
_CARD_WIDTH, _CARD_HEIGHT, _CARDS_IN_A_ROW = 85, 66, 6
_HEADING, _MARKET, _AUCTION, _TRACK, _TITLE, _CHIP = 84, 174, 42, 38, 26, 23


def panel_height(setup: Setup) -> int:
    companies = setup.players + (setup.players == 2)
    top = _companies_top(setup.is_outpost, len(setup.fuel_names))
    return top + companies * _company_height(setup.is_outpost) + 12


def panel(position: PositionView, left: float) -> Iterator[Layer]:
    x = left + _PAD
    yield tuple(_heading(position, x))
    yield tuple(_market(position, x, _HEADING))
    yield tuple(_auction(position, x, _HEADING + _MARKET))
    yield tuple(_tracks(position, x, _HEADING + _MARKET + _AUCTION))
    top = _companies_top(position.is_outpost, len(position.board.fuels))
    yield tuple(_order(position, x, top - _TITLE))
    for i, company in enumerate(position.companies):
        yield tuple(_company(position, company, x, top + i * _company_height(position.is_outpost)))


def _companies_top(is_outpost: bool, fuels: int) -> int:
    return _HEADING + _MARKET + _AUCTION + _TITLE + _TRACK * (1 if is_outpost else fuels) + _TITLE + 4


def _company_height(is_outpost: bool) -> int:
    return 79 + (_CHIP + 15) * is_outpost


def _title(x: float, y: float, words: str, note: str = "") -> Iterator[Shape]:
    yield Text(x, y + 11, words, 13, INK, bold=True)
    if note:
        yield Text(x + _INNER, y + 11, note, 12, MUTED, "end")


def _heading(position: PositionView, x: float) -> Iterator[Shape]:
    room = _INNER - text_width(position.stage, 14) - 12
    yield Text(x, 30, fitted(printable(position.board.name), room, 22, True), 22, INK, bold=True)
    yield Text(x + _INNER, 32, position.stage, 14, MUTED, "end")
    turn = position.turn(named=text_width(position.turn(), 15) <= _INNER)
    size = 15 if text_width(turn, 15) <= _INNER else 11
    yield Text(x, 60, fitted(turn, _INNER, size), size, INK)


def _market(position: PositionView, x: float, y: float) -> Iterator[Shape]:
    yield from _title(x, y, "Market")
    yield from _deck(position.deck, x + _INNER, y + 11)
    split = max(
        min(position.snapshot["current_market"], _CARDS_IN_A_ROW), len(position.market) - _CARDS_IN_A_ROW
    )
    lot = (position.snapshot["auction"] or {}).get("card")
    sold = next((slot for slot in position.market if slot.current and slot.card.name == lot), None)
    for row, slots in enumerate((position.market[:split], position.market[split:])):
        top = y + _TITLE + row * (_CARD_HEIGHT + 6)
        for column, slot in enumerate(slots):
            yield from _card(slot, x + column * (_CARD_WIDTH + 6), top, slot is sold)
        if 0 < len(slots) < _CARDS_IN_A_ROW:
            words = "current" if slots[-1].current else "future"
            yield Text(x + len(slots) * (_CARD_WIDTH + 6) + 4, top + _CARD_HEIGHT / 2, words, 12, MUTED)


def _deck(parts: list[str], right: float, y: float) -> Iterator[Shape]:
    room, lines = _INNER - 60, [", ".join(parts)]
    if text_width(lines[0], 11) > room:
        lines = [", ".join(parts[:2]), ", ".join(parts[2:])]
    for i, line in enumerate(reversed(lines)):
        yield Text(right, y - 14 * i, fitted(line, room, 11), 11, MUTED, "end")


def _stripes(card: Card, x: float, y: float, width: float, height: float) -> Iterator[Shape]:
    kinds = card.fuels or (card.kind,)
    for i, kind in enumerate(kinds):
        yield Box(x, y + i * height / len(kinds), width, height / len(kinds), KINDS[kind])


def _card(slot: Slot, x: float, y: float, in_auction: bool) -> Iterator[Shape]:
    card, ink = slot.card, INK if slot.current else MUTED
    fill = palette.HIGHLIGHT if in_auction else WHITE if slot.current else palette.PANEL
    yield Box(x, y, _CARD_WIDTH, _CARD_HEIGHT, fill, 5, INK if in_auction else FAINT, 1 + in_auction)
    yield from _stripes(card, x + 4, y + 5, 5, _CARD_HEIGHT - 10)
    tags = [tag for tag in (slot.discount, f"x{slot.copies}" * (slot.copies > 1)) if tag]
    size = 17 if len(str(card.name)) < 3 else 12
    yield Text(x + 13, y + 15, str(card.name), size, ink, bold=True)
    for i, tag in enumerate(tags):
        yield Text(
            x + _CARD_WIDTH - 4, y + 10 + 11 * i, fitted(tag, 40, 10, True), 10, palette.TAG, "end", True
        )
    for i, words in enumerate(_card_lines(card)):
        yield Text(x + 13, y + 37 + 16 * i, fitted(words, _CARD_WIDTH - 14, 11), 11, ink)


def _card_lines(card: Card) -> list[str]:
    if card.kind == "technology":
        return [
            card.title.replace("Laboratories", "Labs"),
            f"{card.needs}w → {card.powers}" * bool(card.powers),
        ]
    if card.kind == "shelter":
        return ["shelter", counted(card.beds, "bed")]
    return [card.input, f"→ {counted(card.powers, 'city', 'cities')}"]


def _auction(position: PositionView, x: float, y: float) -> Iterator[Shape]:
    if not (auction := position.snapshot["auction"]):
        return
    card = position.card(auction["card"])
    right = x + _INNER - 22 * len(auction["bidders"])
    yield Box(x, y, _INNER, _AUCTION - 10, palette.HIGHLIGHT, 5, INK)
    words = f"Auction of {card.title if card.kind == 'promo' else card.name}: {position.bidding}"
    yield Text(x + 10, y + 16, fitted(words, right - x - 20, 12), 12, INK)
    for i, seat in enumerate(auction["bidders"]):
        yield from house(right + 4 + 22 * i, y + 16, seat)


def _tracks(position: PositionView, x: float, y: float) -> Iterator[Shape]:
    yield from _title(x, y, "Labor" if position.is_outpost else "Fuel", ". ".join(position.fuel_notes))
    for i, (name, (prices, tokens)) in enumerate(position.tracks.items()):
        yield from _track(name, prices, tokens, position.stocks[name], x, y + _TITLE + i * _TRACK)


def _track(name: str, prices: Sequence[int], tokens: int, stock: str, x: float, y: float) -> Iterator[Shape]:
    """A market's spaces, cheapest first, with the tokens on the dearest."""
    yield Text(x, y + 7, name, 12, INK)
    yield Text(x, y + 23, stock, 11, MUTED)
    groups = [(price, len(list(same))) for price, same in groupby(prices)]
    x, gap = x + 88, min(6, 100 / len(groups))
    step = (_INNER - 88 - gap * (len(groups) - 1)) / len(prices)
    empty, labelled_to = len(prices) - tokens, 0.0
    for cost, count in groups:
        middle, half = x + step * count / 2, text_width(str(cost), 10) / 2
        if middle - half > labelled_to:
            yield Text(middle, y + 24, str(cost), 10, MUTED, "middle")
            labelled_to = middle + half + 3
        for _ in range(count):
            yield Box(x, y, step - min(2, step / 4), 15, RULE if empty > 0 else KINDS[name], min(3, step / 4))
            x, empty = x + step, empty - 1
        x += gap


def _order(position: PositionView, x: float, y: float) -> Iterator[Shape]:
    order = position.snapshot["order"]
    left = x + _INNER - 22 * len(order)
    yield from _title(x, y, "Players")
    yield Text(left - 4, y + 11, "Order", 12, MUTED, "end")
    for i, seat in enumerate(order):
        yield from house(left + 13 + 22 * i, y + 10, seat)


def _company(position: PositionView, company: Company, x: float, y: float) -> Iterator[Shape]:
    active = position.is_active(company)
    height = _company_height(position.is_outpost) - 6
    yield Box(x, y, _INNER, height, WHITE, 6, INK if active else RULE, 1 + active)
    yield from house(x + 19, y + 16, company.seat)
    words = "  ·  ".join(position.figures(company))
    yield Text(x + _INNER - 10, y + 17, words, 13, INK, "end")
    name = fitted(company.name, _INNER - 52 - text_width(words, 13), 13, True)
    yield Text(x + 35, y + 17, name, 13, INK, bold=True)
    rows = 1 + position.is_outpost
    yield from _chips(company, x + 10, y + 30, rows)
    held = ", ".join(company.holdings)
    for i, line in enumerate(textwrap.wrap(held, 84, max_lines=rows, placeholder="…")):
        yield Text(x + 10, y + 39 + _CHIP * rows + 14 * i, fitted(line, _INNER - 20, 11), 11, MUTED)


def _chips(company: Company, left: float, y: float, rows: int) -> Iterator[Shape]:
    """The cards owned, in brief. Those that find no room are counted."""
    chips = [(*entry, True) for entry in Counter(company.cards).items()]
    chips += [(*entry, False) for entry in Counter(company.spare).items()]
    x, right = left, left + _INNER - 20
    for i, (card, copies, in_use) in enumerate(chips):
        number, words = str(card.name), _chip_words(card) + f" x{copies}" * (copies > 1)
        offset = 12 + text_width(number, 11, True)
        width = offset + text_width(words, 11) + 4
        if x + width > right - 26 * (rows == 1 and i < len(chips) - 1):
            if rows == 1:
                yield Text(x, y + 10, f"+{sum(count for _, count, _ in chips[i:])}", 11, MUTED)
                return
            x, y, rows = left, y + _CHIP, rows - 1
        ink = INK if in_use else FAINT
        yield Box(x, y, width, 20, palette.PANEL if in_use else WHITE, 2, None if in_use else RULE)
        yield from _stripes(card, x, y, 4, 20)
        yield Text(x + 7, y + 10, number, 11, ink, bold=True)
        yield Text(x + offset, y + 10, words, 11, ink)
        x += width + 4


def _chip_words(card: Card) -> str:
    if card.kind == "plant":
        return f"{card.needs}w→{card.powers}"
    if card.kind in ("shelter", "technology"):
        return card.title or counted(card.beds, "bed")
    return f"{card.input} → {card.powers}"
