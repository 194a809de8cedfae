"""The text of each named move of a set-up, and the way back."""

from collections.abc import Sequence

from pg_env.engine import state as kinds
from pg_env.engine.cards import CardName
from pg_env.engine.moves import argument_of, count_of, kind_of
from pg_env.engine.named_moves import card_and_tokens

# These are indexed by the kind of move.
VERBS = (
    *("pass", "offer", "bid", "scrap", "drop", "buy", "build", "run"),
    *("trust", "mark", "attach", "plant", "shelter", "moon", "install", "hire"),
    *("jump", "buy", "sell"),
)
CITY_KINDS = (kinds.BUILD, kinds.PLACE_TRUST, kinds.MARK, kinds.PLANT_SITE, kinds.SHELTER_SITE, kinds.JUMP)
CARD_KINDS = (kinds.OFFER, kinds.SCRAP, kinds.ATTACH, kinds.INSTALL, kinds.SELL_URANIUM)
SPACES = ("plant", "shelter")
OUTPOST_CARD = "outpost"  # In a move, it is the city after the board's last.


class MoveTexts(dict[int, str]):
    """The text of each named move, which is made when it is first looked up.

    Attributes:
        names: The named move of each text that has been made.
    """

    def __init__(self, cards: dict[int, CardName], cities: Sequence[str], fuels: Sequence[str]) -> None:
        self._cards = cards
        self._cities = [*cities, OUTPOST_CARD]
        self._fuels = fuels
        self.names: dict[str, int] = {}

    def __missing__(self, name: int) -> str:
        kind = kind_of(name)
        text = " ".join([VERBS[kind], *self._words(kind, argument_of(name))])
        self[name] = text
        self.names[text] = name
        return text

    def remember(self, name: int) -> None:
        """Make sure that `names` has a move's text."""
        if name not in self:
            self.__missing__(name)

    def _words(self, kind: int, argument: int) -> list[str]:
        if kind == kinds.BID:
            return [str(argument)]
        if kind in CARD_KINDS:
            return [str(self._cards[argument])]
        if kind in CITY_KINDS:
            return [self._cities[argument]]
        if kind in (kinds.BUY, kinds.DROP):
            return [self._fuels[argument]]
        if kind == kinds.BUY_NORTH:
            return [self._fuels[argument], "north"]
        if kind == kinds.MOON:
            return [SPACES[argument]]
        if kind == kinds.RUN:
            card, tokens = card_and_tokens(argument)
            burned = [fuel for i, fuel in enumerate(self._fuels) for _ in range(count_of(tokens, i))]
            return [str(self._cards[card]), *burned]
        return []
