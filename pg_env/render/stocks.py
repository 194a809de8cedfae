"""The markets for fuel, for workers and for mined uranium, as text and pictures describe them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pg_env.engine import queries
from pg_env.engine.setup import Setup
from pg_env.games.raw_game import RawGame

_SOLD = "uranium sold"  # the market on which mines sell


@dataclass(frozen=True)
class Stock:
    """One row of spaces on a market. Its tokens lie on the dearest."""

    name: str  # as a move names it, such as "coal north"
    token: str  # a fuel, or "workers"
    prices: tuple[int, ...]  # of each space, the cheapest first
    tokens: int
    words: str  # such as "12 from 5"
    is_for_sale: bool = True

    def by_price(self) -> Iterator[tuple[int, int, int]]:
        """Yield each price, with the number of its spaces and of the tokens on them."""
        empty = len(self.prices) - self.tokens
        for price, same in groupby(self.prices):
            spaces = len([*same])
            yield price, spaces, spaces - min(max(empty, 0), spaces)
            empty -= spaces


def stock_count(setup: Setup) -> int:
    """Count the stocks of every game of a set-up."""
    if setup.is_outpost:
        return 1
    board = setup.board
    return len(board.fuels) + len(board.north_fuels) + bool(board.uranium_market)


def stocks_in_words(setup: Setup, snapshot: dict[str, Any]) -> dict[str, str]:
    """Say what each stock holds, such as "12 from 5", by the stock's name."""
    if setup.is_outpost:
        return {"workers": _for_sale(snapshot["labor_market"], snapshot["wage"])}
    south = map(_for_sale, snapshot["fuel_market"], snapshot["fuel_prices"])
    words = dict(zip(snapshot["fuels"], south, strict=True))
    for i, fuel in enumerate(north_fuels(setup)):
        words[f"{fuel} north"] = _for_sale(snapshot["north_market"][i], snapshot["north_prices"][i])
    if setup.board.uranium_market:
        price = snapshot["uranium_price"]
        words[_SOLD] = f"{snapshot['uranium_market']}, {'full' if price is None else f'pays {price}'}"
    return words


def stocks_of(game: RawGame, snapshot: dict[str, Any]) -> list[Stock]:
    """Return the stocks of a game, of which this is a snapshot."""
    setup = game.setup
    words = stocks_in_words(setup, snapshot)
    if setup.is_outpost:
        each = setup.board.table(setup.players).workers_per_wage or 0
        wages = tuple(wage for wage in setup.board.wages for _ in range(each))
        return [Stock("workers", "workers", wages, snapshot["labor_market"], words["workers"])]
    fuels = snapshot["fuels"]
    south = zip(fuels, queries.fuel_prices(setup, game.states), snapshot["fuel_market"], strict=True)
    stocks = [Stock(fuel, fuel, tuple(prices), tokens, words[fuel]) for fuel, prices, tokens in south]
    if setup.board.north_fuels:
        prices_of = dict(zip(fuels, queries.fuel_prices(setup, game.states, north=True), strict=True))
        for fuel, tokens in zip(north_fuels(setup), snapshot["north_market"], strict=True):
            name = f"{fuel} north"
            stocks.append(Stock(name, fuel, tuple(prices_of[fuel]), tokens, words[name]))
    if market := setup.board.uranium_market:
        tokens = snapshot["uranium_market"]
        stocks.append(Stock(_SOLD, "uranium", tuple(market.prices), tokens, words[_SOLD], is_for_sale=False))
    return stocks


def north_fuels(setup: Setup) -> list[str]:
    """Return the fuels of the second market, in the order of a snapshot's `north_market`."""
    return [fuel for fuel in setup.fuel_names if fuel in setup.board.north_fuels]


def _for_sale(tokens: int, price: int | None) -> str:
    if tokens:
        return f"{tokens}, too dear" if price is None else f"{tokens} from {price}"
    return "sold out" if price is None else f"stored, at {price}"
