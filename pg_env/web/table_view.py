"""A position as the page tells it."""

import re

from pg_env.games.game import Game
from pg_env.render.position import PositionView
from pg_env.web.players import players_in


class TableView(PositionView):
    """A position in which the players go by their names, and never by the numbers of their seats."""

    def __init__(self, game: Game, viewer: int | None = None, replay: bool = False) -> None:
        self.players = players_in(game)
        super().__init__(game, viewer, replay)

    def who(self, seat: int) -> str:
        return self.players[seat].name

    def sign(self, seat: int | None) -> str:
        return "T" if seat is None else self.players[seat].sign

    @property
    def bidding(self) -> str:
        auction = self.snapshot["auction"]
        if auction["high_bid"] is None:
            return f"no bid yet, minimum {auction['lowest_bid']}"
        return f"{self.who(auction['high_bidder'])} bids {auction['high_bid']}"


def with_names(words: str, names: list[str]) -> str:
    """Put the players' names in a message of the rules, which speaks of "seat 0"."""

    def name_of(found: re.Match[str]) -> str:
        seat = int(found[1])
        return names[seat] if seat < len(names) else found[0]

    return re.sub(r"\b[Ss]eat (\d)\b", name_of, words)
