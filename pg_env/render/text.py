"""A position as plain text, for terminals and logs."""

import textwrap
from collections.abc import Iterable, Iterator

from pg_env.engine.loose_moves import in_brief
from pg_env.games.game import Game
from pg_env.render.cards import Slot
from pg_env.render.position import STAND_IN, Company, PositionView
from pg_env.render.stocks import stocks_in_words

WIDTH = 100


def position_text(game: Game) -> str:
    """Write all that is public in a game."""
    return text_of(PositionView(game))


def text_of(position: PositionView) -> str:
    """Write a position, with only the money that its viewer may see."""
    companies = (line for company in position.companies for line in _company(position, company))
    sections = [_heading(position), _market(position), companies, _map(position)]
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in sections)))


def priced_moves(game: Game) -> list[str]:
    """List the legal moves with their prices, the cheapest first, and the run of bids as one entry."""
    moves = game.legal_moves()
    if any(move.startswith("bid ") for move in moves):
        return in_brief(moves)
    costs = {move: game.cost(move) for move in moves}
    in_order = sorted(moves, key=lambda move: (move == "pass", costs[move]))
    return [_priced(move, costs[move]) for move in in_order]


def _priced(move: str, cost: int) -> str:
    if not cost:
        return move
    return f"{move} (from {cost})" if move.startswith("offer ") else f"{move} ({cost})"


def listing(label: str, entries: Iterable[str], indent: int = 10, separator: str = ", ") -> str:
    """Write a label, and entries that wrap beside it but are never split."""
    glued = separator.join(entry.replace(" ", "\0") for entry in entries) or "-"
    return textwrap.fill(
        glued,
        WIDTH,
        initial_indent=f"{label} ".ljust(indent),
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")


def _heading(position: PositionView) -> Iterator[str]:
    yield textwrap.fill(position.headline, WIDTH)
    if position.board.stand_in:
        yield STAND_IN
    for note in position.forfeit_notes:
        yield textwrap.fill(note, WIDTH)
    yield listing("Order", [f"seat {seat}" for seat in position.snapshot["order"]])
    if auction := position.snapshot["auction"]:
        bidders = f"still in: {' '.join(map(str, auction['bidders']))}"
        yield listing("Auction", [str(position.card(auction["card"])), position.bidding, bidders], 10, "; ")


def _slot(slot: Slot) -> str:
    copies = f" x{slot.copies}" if slot.copies > 1 else ""
    return f"{slot.card}{copies}" + (f" [{slot.discount}]" if slot.discount else "")


def _market(position: PositionView) -> Iterator[str]:
    yield listing("Market", [_slot(slot) for slot in position.market if slot.current])
    if future := [_slot(slot) for slot in position.market if not slot.current]:
        yield listing("Future", future)
    yield listing("Deck", position.deck)
    stocks = [f"{name} {words}" for name, words in stocks_in_words(position.setup, position.snapshot).items()]
    yield listing("Labor" if position.is_outpost else "Fuel", stocks + position.fuel_notes)


def _company(position: PositionView, company: Company) -> Iterator[str]:
    to_move = company.seat is not None and company.seat == position.snapshot["to_move"]
    pointer = "  <- to move" if to_move else ""
    yield f"{company.name}: {', '.join(position.figures(company))}{pointer}"
    rows = {
        "cards" if position.is_outpost else "plants": [str(card) for card in company.cards],
        "spare": [str(card) for card in company.spare],
        "has": company.holdings,
        "houses": company.houses,
        "sites": company.sites,
    }
    yield from (listing(f"  {label}", entries) for label, entries in rows.items() if entries)


def _map(position: PositionView) -> Iterator[str]:
    snapshot = position.snapshot
    cities = position.board.cities
    yield listing("Areas", snapshot["areas"])
    yield from (
        textwrap.fill(note, WIDTH, initial_indent=" " * 10, subsequent_indent=" " * 12)
        for note in position.local_rules
    )
    for key in ("marked", "blocked"):
        if snapshot.get(key):
            yield listing(key.title(), snapshot[key])
    if position.is_outpost:  # the only rules whose link costs are dealt, and so are not in the board's file
        in_play = [
            link for link in position.links if all(cities[i].area in snapshot["areas"] for i in link[:2])
        ]
        yield listing("Links", [f"{cities[a].name}-{cities[b].name} {cost}" for a, b, cost in in_play])
