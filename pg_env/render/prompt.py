"""All that a reader of text needs to choose a move."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from pg_env.components.board import City
from pg_env.engine import queries
from pg_env.games.events import events_of
from pg_env.games.game import Game
from pg_env.render.narration import told
from pg_env.render.position import PositionView
from pg_env.render.rules_text import rules_text
from pg_env.render.text import listing, priced_moves, text_of

RECENT_EVENTS = 40

_QUESTIONS = {
    "offer": "Offer a card for auction, or pass if that is listed, and so buy none this round.",
    "bid": "Bid any amount in the range, or pass if that is listed, and so leave this auction.",
    "scrap": "Scrap one of your old plants to make room for the new one.",
    "drop": "Return a token of the scrapped plant, or pass if that is listed, and so keep the rest.",
    "buy": "Buy one token, or pass to stop buying.",
    "build": "Build once, or pass to stop building.",
    "run": "Run one plant, or pass to take your income for the plants that you have run.",
    "sell": "Name one mine whose uranium you sell, or pass to be paid for those that you have named.",
    "trust": "Choose where the Trust's piece goes.",
    "mark": "Mark a starting city.",
    "attach": "Choose the plant that gets the Transformer.",
    "moon": "Choose the Moon Base's space, or pass to leave it off your company board.",
    "install": "Put one of your plant cards on your company board.",
    "hire": "Hire one worker, or pass to stop hiring.",
}


def prompt(game: Game, seat: int, rules: bool) -> str:
    """Write the rules, the position, the recent events and the legal moves, as one seat sees them."""
    position = PositionView(game, seat)
    sections = {
        "Rules": [rules_text(position.setup)] if rules else [],
        "Position": [text_of(position), *_prices(position), *_deck(position)],
        "Map": [*_map(position)],
        "Recent events": [*_recent_events(game, seat)],
        "Your move": [*_question(game, position, seat)],
    }
    opening = f"You are seat {seat} in a game of Power Grid for {game.players} players. Seats count from 0."
    return "\n\n".join(
        [opening, *("\n".join([f"## {name}", *lines]) for name, lines in sections.items() if lines)]
    )


def _prices(position: PositionView) -> Iterator[str]:
    yield "\nFor sale, as count x price:"
    for stock in position.stocks:
        if stock.is_for_sale:
            entries = [f"{tokens} x {price}" for price, _, tokens in stock.by_price() if tokens]
            yield listing(f"  {stock.name}", entries)


def _deck(position: PositionView) -> Iterator[str]:
    deck = position.snapshot["deck"]
    yield "\nCards that may be face down, some of which may be out of the game:"
    yield listing("", [str(position.card(name)) for name in deck["unseen"]], 2)
    if position.board.rule_set.planned_market and deck["on_top"]:
        yield listing("The next cards, in order:", map(str, deck["on_top"]), 2)
    if deck["under"]:
        yield listing("Cards that will come back:", [str(position.card(name)) for name in deck["under"]], 2)


def _map(position: PositionView) -> Iterator[str]:
    cities = position.board.cities
    in_play = [city.area in position.snapshot["areas"] for city in cities]
    links: list[list[str]] = [[] for _ in cities]
    for a, b, cost in position.links:
        for here, there in ((a, b), (b, a)):
            if in_play[there]:
                links[here].append(cities[there].name if cost is None else f"{cities[there].name} {cost}")
    yield "Each city in play: its area, its spaces (an owner or a price), and its links with their costs."
    for city, neighbors, shown in zip(cities, links, in_play, strict=True):
        if not shown:
            continue
        facts = [", ".join(_spaces(position, city))]
        if city.district_cost is not None:
            facts.append(f"entering costs {city.district_cost}")
        if city.site:
            builders = [company.name.lower() for company in position.companies if city.name in company.sites]
            facts.append(f"{city.site} site: {builders[0] if builders else 'free'}")
        yield f"{city.name} ({city.area}): {'; '.join(facts)}; links: {', '.join(neighbors)}"


def _spaces(position: PositionView, city: City) -> Iterator[str]:
    for space in position.spaces(city):
        match space.state:
            case "house":
                yield "Trust" if space.owner is None else f"seat {space.owner}"
            case "blocked":
                yield "blocked"
            case "marked":
                yield f"{space.cost} (a starting city)"
            case _:
                yield f"{space.cost} from Step {space.opens}" if space.state == "closed" else str(space.cost)


def _recent_events(game: Game, seat: int) -> Iterator[str]:
    raw = game.raw
    if not raw.has_history:
        return
    recent = [
        event
        for event in events_of(raw, since=max(raw.decisions - RECENT_EVENTS, 1))
        # Whether a turn ended by choice says little, but would tell of hidden money.
        if event["kind"] != "pass" or event["phase"] == "auctions" or "card" in event
    ]
    for (number, phase), same in groupby(recent[-RECENT_EVENTS:], itemgetter("round", "phase")):
        yield f"Round {number}, {phase}:"
        for event in same:
            yield f"  {_subject(event['seat'], seat)}{told(raw.setup, event)}."


def _subject(actor: int | None, reader: int) -> str:
    if actor is None:
        return ""
    return f"Seat {actor} (you) " if actor == reader else f"Seat {actor} "


def _question(game: Game, position: PositionView, seat: int) -> Iterator[str]:
    if (mover := game.to_move) != seat:
        yield "The game is over." if mover is None else f"You have none now: seat {mover} is to move."
        return
    money = position.snapshot["money"][seat]
    decision = position.snapshot["decision"]
    purse = (
        "This copy of the game only guesses your money." if money is None else f"You have {money} Elektro."
    )
    yield f"{purse} {_QUESTIONS[decision]}"
    if decision == "run":
        powered = queries.powered_so_far(position.setup, game.raw.states)
        yield f"The plants that you have run this round can power {powered} of your cities."
    yield "The legal moves, with any price in brackets:"
    yield from priced_moves(game)
    yield "End your reply with one line that has 'Move:' and then exactly one of these moves."
