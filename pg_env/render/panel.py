"""The panel beside the map: the markets, the auction and the players."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from pg_env.engine.setup import Setup
from pg_env.render import palette
from pg_env.render.cards import Card, Slot
from pg_env.render.palette import FAINT, INK, KINDS, MUTED, RULE, WHITE, house
from pg_env.render.position import Company, PositionView
from pg_env.render.shapes import Box, Layer, Shape, Text, fitted, text_width
from pg_env.render.stocks import Stock, stock_count
from pg_env.render.words import counted, printable

WIDTH = 576

_PAD = 18
_INNER = WIDTH - 2 * _PAD
_CARD_WIDTH = 85
_CARD_HEIGHT = 66
_CARDS_IN_A_ROW = 6

# The heights of the panel's parts.
_HEADING = 84
_MARKET = 174
_AUCTION = 42
_TRACK = 38
_TITLE = 26
_CHIP = 23


def panel_height(setup: Setup) -> int:
    companies = 3 if setup.players == 2 else setup.players
    return _companies_top(setup) + companies * _company_height(setup) + 12


def panel(position: PositionView, left: float) -> Iterator[Layer]:
    x = left + _PAD
    yield tuple(_heading(position, x))
    yield tuple(_market(position, x, _HEADING))
    yield tuple(_auction(position, x, _HEADING + _MARKET))
    yield tuple(_tracks(position, x, _HEADING + _MARKET + _AUCTION))
    top = _companies_top(position.setup)
    yield tuple(_order(position, x, top - _TITLE))
    for i, company in enumerate(position.companies):
        yield tuple(_company(position, company, x, top + i * _company_height(position.setup)))


def _companies_top(setup: Setup) -> int:
    return _HEADING + _MARKET + _AUCTION + _TITLE + _TRACK * stock_count(setup) + _TITLE + 4


def _company_height(setup: Setup) -> int:
    return 79 + (_CHIP + 15) * (_rows_of_cards(setup) - 1)


def _rows_of_cards(setup: Setup) -> int:
    """Outpost's cards, and mines, are kept without a limit of three."""
    return 2 if setup.is_outpost or setup.board.mines else 1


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
    for row, slots in enumerate((position.market[:split], position.market[split:])):
        top = y + _TITLE + row * (_CARD_HEIGHT + 6)
        for column, slot in enumerate(slots):
            yield from _card(slot, x + column * (_CARD_WIDTH + 6), top, slot is position.lot)
        if 0 < len(slots) < _CARDS_IN_A_ROW:
            words = "current" if slots[-1].current else "future"
            yield Text(x + len(slots) * (_CARD_WIDTH + 6) + 4, top + _CARD_HEIGHT / 2, words, 12, MUTED)


def _deck(parts: list[str], right: float, y: float) -> Iterator[Shape]:
    room = _INNER - 60
    lines = [", ".join(parts)]
    if text_width(lines[0], 11) > room:
        lines = [", ".join(parts[:2]), ", ".join(parts[2:])]
    for i, line in enumerate(reversed(lines)):
        yield Text(right, y - 14 * i, fitted(line, room, 11), 11, MUTED, "end")


def _stripes(card: Card, x: float, y: float, width: float, height: float) -> Iterator[Shape]:
    kinds = card.fuels or (card.kind,)
    for i, kind in enumerate(kinds):
        yield Box(x, y + i * height / len(kinds), width, height / len(kinds), KINDS[kind])


def _card(slot: Slot, x: float, y: float, in_auction: bool) -> Iterator[Shape]:
    card = slot.card
    ink = INK if slot.current else MUTED
    if in_auction:
        yield Box(x, y, _CARD_WIDTH, _CARD_HEIGHT, palette.HIGHLIGHT, 5, INK, 2)
    else:
        yield Box(x, y, _CARD_WIDTH, _CARD_HEIGHT, WHITE if slot.current else palette.PANEL, 5, FAINT)
    yield from _stripes(card, x + 4, y + 5, 5, _CARD_HEIGHT - 10)
    size = 17 if len(str(card.name)) < 3 else 12
    yield Text(x + 13, y + 15, str(card.name), size, ink, bold=True)
    for i, tag in enumerate(slot.tags):
        words = fitted(tag, 40, 10, True)
        yield Text(x + _CARD_WIDTH - 4, y + 10 + 11 * i, words, 10, palette.TAG, "end", True)
    for i, words in enumerate(_card_lines(card)):
        yield Text(x + 13, y + 37 + 16 * i, fitted(words, _CARD_WIDTH - 14, 11), 11, ink)


def _card_lines(card: Card) -> list[str]:
    if card.kind == "technology":
        output = f"{card.needs}w → {card.powers}" if card.powers else ""
        return [card.title.replace("Laboratories", "Labs"), output]
    if card.kind == "shelter":
        return ["shelter", counted(card.beds, "bed")]
    if card.kind == "mine":
        return ["mine", f"{card.mines} uranium"]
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
        yield from house(right + 4 + 22 * i, y + 16, seat, position.sign(seat))


def _tracks(position: PositionView, x: float, y: float) -> Iterator[Shape]:
    yield from _title(x, y, "Labor" if position.is_outpost else "Fuel", ". ".join(position.fuel_notes))
    for i, stock in enumerate(position.stocks):
        yield from _track(stock, x, y + _TITLE + i * _TRACK)


def _track(stock: Stock, x: float, y: float) -> Iterator[Shape]:
    """Draw a market's spaces, the cheapest first, with the tokens on the dearest."""
    yield Text(x, y + 7, stock.name, 12, INK)
    yield Text(x, y + 23, stock.words, 11, MUTED)
    groups = [*stock.by_price()]
    gap = min(6, 100 / len(groups))
    step = (_INNER - 88 - gap * (len(groups) - 1)) / len(stock.prices)
    labelled_to = 0.0
    x += 88
    for price, spaces, tokens in groups:
        middle = x + step * spaces / 2
        half = text_width(str(price), 10) / 2
        if middle - half > labelled_to:
            yield Text(middle, y + 24, str(price), 10, MUTED, "middle")
            labelled_to = middle + half + 3
        for i in range(spaces):
            fill = RULE if i < spaces - tokens else KINDS[stock.token]
            yield Box(x, y, step - min(2, step / 4), 15, fill, min(3, step / 4))
            x += step
        x += gap


def _order(position: PositionView, x: float, y: float) -> Iterator[Shape]:
    order = position.snapshot["order"]
    left = x + _INNER - 22 * len(order)
    yield from _title(x, y, "Players")
    yield Text(left - 4, y + 11, "Order", 12, MUTED, "end")
    for i, seat in enumerate(order):
        yield from house(left + 13 + 22 * i, y + 10, seat, position.sign(seat))


def _company(position: PositionView, company: Company, x: float, y: float) -> Iterator[Shape]:
    active = position.is_active(company)
    height = _company_height(position.setup) - 6
    yield Box(x, y, _INNER, height, WHITE, 6, INK if active else RULE, 2 if active else 1)
    yield from house(x + 19, y + 16, company.seat, position.sign(company.seat))
    words = "  ·  ".join(position.figures(company))
    yield Text(x + _INNER - 10, y + 17, words, 13, INK, "end")
    name = fitted(company.name, _INNER - 52 - text_width(words, 13), 13, True)
    yield Text(x + 35, y + 17, name, 13, INK, bold=True)
    rows = _rows_of_cards(position.setup)
    yield from _chips(company, x + 10, y + 30, rows)
    held = ", ".join(company.holdings)
    for i, line in enumerate(textwrap.wrap(held, 84, max_lines=rows, placeholder="…")):
        yield Text(x + 10, y + 39 + _CHIP * rows + 14 * i, fitted(line, _INNER - 20, 11), 11, MUTED)


def _chips(company: Company, left: float, y: float, rows: int) -> Iterator[Shape]:
    """Draw the cards owned, in brief. Those that find no room are counted."""
    chips = [(*entry, True) for entry in Counter(company.cards).items()]
    chips += [(*entry, False) for entry in Counter(company.spare).items()]
    x = left
    right = left + _INNER - 20
    for i, (card, copies, in_use) in enumerate(chips):
        number = str(card.name)
        words = f"{_chip_words(card)} x{copies}" if copies > 1 else _chip_words(card)
        offset = 12 + text_width(number, 11, True)
        width = offset + text_width(words, 11) + 4
        room_for_count = 26 if rows == 1 and i < len(chips) - 1 else 0
        if x + width > right - room_for_count:
            if rows == 1:
                yield Text(x, y + 10, f"+{sum(count for _, count, _ in chips[i:])}", 11, MUTED)
                return
            x = left
            y += _CHIP
            rows -= 1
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
    if card.kind == "mine":
        return f"mines {card.mines}"
    return f"{card.input} → {card.powers}"
