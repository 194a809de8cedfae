"""The stage, the markets, the players and the score as HTML, which keeps its text's size in any window."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from markupsafe import Markup

from pg_env.engine import queries
from pg_env.render.position import Company
from pg_env.render.stocks import Stock, north_fuels
from pg_env.render.words import counted, ordinal, sentence
from pg_env.web.drawings import NOTHING, card_picture, colored, house, tag, tokens
from pg_env.web.table_view import TableView

_PHASES = ("auctions", "resources", "building", "bureaucracy")
_BACKS = (
    "A card's back shows whether it is one of the low cards (a plug) or any other (a socket). Cards that go "
    "under the deck from the market come back, shuffled, when it runs out."
)
_CAPACITY = "Capacity is the number of cities that a player's plants could power."


def parts_of(position: TableView) -> dict[str, list[Markup]]:
    """Return each part of the page by its id, in sections of which a move changes few."""
    return {"stage": [_stage(position)], "track": [_track(position)], "panel": [*_panel(position)]}


def _stage(position: TableView) -> Markup:
    now = "game over" if position.result else position.snapshot["phase"]
    phases = [phase for phase in _PHASES if phase != "resources" or not position.is_outpost]
    names = [
        tag("span", "phase-name now" if phase == now else "phase-name", sentence(phase))
        for phase in (phases if now in phases else [now])
    ]
    return NOTHING.join([tag("b", "", position.round_and_step), *names])


def _track(position: TableView) -> Markup:
    """Say how far off Step 2 and the end are, above the payouts."""
    table = position.board.table(position.setup.players)
    cities = position.snapshot["cities"]
    is_step_1 = position.snapshot["step"] == 1
    thresholds = {"The end": table.end_cities}
    if table.step2_cities and is_step_1:
        thresholds = {"Step 2": table.step2_cities} | thresholds
    distances = [_distance(name, count, max(cities)) for name, count in thresholds.items()]
    if position.board.rule_set.step3_card_starts_step2 and is_step_1:
        distances.insert(0, f"Step 2 after {counted(position.snapshot['deck']['face_down'], 'card')}")
    heading = tag("p", "", tag("span", "note", "Cities and payout"), tag("b", "", " · ".join(distances)))
    return heading + _payouts(tuple(position.board.payments), tuple(cities), tuple(thresholds.values()))


@lru_cache(maxsize=256)
def _payouts(payments: tuple[int, ...], cities: tuple[int, ...], thresholds: tuple[int, ...]) -> Markup:
    """Draw each number of cities with its payout, and with the colours of the seats that have so many."""
    cells = []
    for count in range(max(*thresholds, *cities) + 1):
        owners = [tag("span", "", style=colored(seat)) for seat, own in enumerate(cities) if own == count]
        payout = payments[min(count, len(payments) - 1)]
        state = "reached" if count <= max(cities) else ""
        if count in thresholds:
            state = "threshold"
        parts = tag("span", "owners", *owners), tag("b", "", count), payout
        cells.append(tag("span", f"payout {state}", *parts))
    return tag("div", "payouts", *cells, title="A number of cities, and what powering them pays")


def _distance(name: str, count: int, most: int) -> str:
    return f"{name} at {count}: {count - most} to go" if most < count else f"{name} at {count}: reached"


def _panel(position: TableView) -> Iterator[Markup]:
    yield _market(position)
    yield _auction(position)
    heading = "Labor" if position.is_outpost else "Fuel"
    notes = position.fuel_notes if position.is_outpost else [*position.fuel_notes, "+N is the next refill"]
    yield tag("h2", "", heading, tag("span", "note", ". ".join(notes)))
    refills = _refills(position)
    limit = queries.price_limit(position.setup, position.raw.states)
    for stock in position.stocks:
        yield _stock(stock, refills.get(stock.name), limit)
    order = [house(position, seat) for seat in position.snapshot["order"]]
    yield tag("h2", "", "Players", tag("span", "note", "Order ", *order))
    for company in position.companies:
        yield _company(position, company)


def _market(position: TableView) -> Markup:
    cards = []
    for slot in position.market:
        state = "" if slot.current else "future"
        cards.append(card_picture(slot.card, "lot" if slot is position.lot else state, " ".join(slot.tags)))
    columns = 5 if len(cards) > 8 else 4
    deck = tag("span", "note", f"Deck: {', '.join(position.deck)}", title=_BACKS)
    return tag("h2", "", "Market", deck) + tag("div", "market", *cards, style=f"--columns:{columns}")


def _auction(position: TableView) -> Markup:
    auction = position.snapshot["auction"]
    if not auction:
        return NOTHING
    card = position.card(auction["card"])
    words = f"Auction of {card.title if card.kind == 'promo' else card.name}: {position.bidding}"
    bidders = [house(position, seat) for seat in auction["bidders"]]
    return tag("p", "auction", words, tag("span", "bidders", *bidders, title="Still bidding"))


def _refills(position: TableView) -> dict[str, int]:
    """Return the tokens that each stock is due at the end of this round, by the stock's name."""
    if position.is_outpost:
        return {}
    setup = position.setup
    fuels = position.snapshot["fuels"]
    refills = dict(zip(fuels, queries.refill(setup, position.raw.states), strict=True))
    if setup.board.north_fuels:
        north = queries.refill(setup, position.raw.states, north=True)
        refills |= {f"{fuel} north": north[fuels.index(fuel)] for fuel in north_fuels(setup)}
    return refills


@lru_cache(maxsize=1024)
def _stock(stock: Stock, refill: int | None, limit: int | None) -> Markup:
    """Draw a market's spaces, the cheapest first, with a token on each that has one."""
    cheapest = next((price for price, _, count in stock.by_price() if count), None)
    spaces = []
    for price, size, count in stock.by_price():
        state = "next" if price == cheapest and stock.is_for_sale else ""
        if limit is not None and price > limit:
            state = "shut"
        row = tag("span", "", tokens(f"{stock.token} gone", size - count), tokens(stock.token, count))
        spaces.append(tag("span", f"space {state}".strip(), row, price))
    name = tag("b", "", sentence(stock.name))
    if not stock.tokens or not stock.is_for_sale:
        name = tag("b", "", sentence(stock.name), tag("div", "note", stock.words))
    return tag(
        "div",
        "stock",
        name,
        tag("div", "prices", *spaces),
        tag("span", "refill", "" if refill is None else f"+{refill}"),
        title=f"{sentence(stock.name)}: {stock.words}",
        data_stock=stock.name,
    )


def _company(position: TableView, company: Company) -> Markup:
    player = None if company.seat is None else position.players[company.seat]
    who = tag(
        "div",
        "who",
        house(position, company.seat),
        tag("b", "name", player.name if player else "The Trust"),
        tag("span", "role note", player.role if player else ""),
        tag("span", "figures", " · ".join(position.figures(company)), title=_CAPACITY),
    )
    holdings = []
    for cards, state in ((company.cards, ""), (company.spare, "spare")):
        for card, copies in Counter(cards).items():
            holdings.append(card_picture(card, state, f"x{copies}" if copies > 1 else ""))
    for fuel, count in company.fuel.items():
        if count:
            holdings.append(tag("span", "held", tokens(fuel, count), role="img", title=f"{count} {fuel}"))
    holdings.append(tag("span", "note", ", ".join(company.notes)))
    classes = "company active" if position.is_active(company) else "company"
    return tag("div", classes, who, tag("div", "holdings", *holdings), style=colored(company.seat))


def ending_of(position: TableView) -> Markup:
    """Return the verdict and the score table, or who is to move in a game that is not over."""
    verdict = tag("h2", "verdict", f"{position.turn()}.")
    result = position.result
    if result is None:
        return verdict + tag("p", "", "The record ends here.")
    headings = ("", "", "Powered", "Elektro", "Cities")
    rows = [tag("tr", "", *(tag("th", "", words) for words in headings))]
    for rank, seat in sorted((rank, seat) for seat, rank in enumerate(result["ranks"])):
        money = position.companies[seat].money
        cells = [
            ordinal(rank),
            house(position, seat) + position.who(seat),
            result["powered"][seat],
            "?" if money is None else money,
            result["cities"][seat],
        ]
        is_winner = seat in result["winners"] and not result["truncated"]
        rows.append(tag("tr", "winner" if is_winner else "", *(tag("td", "", cell) for cell in cells)))
    notes = [tag("p", "warning", note) for note in position.forfeit_notes]
    return NOTHING.join([verdict, tag("table", "score", *rows), *notes])
