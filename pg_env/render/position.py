"""A position in words and numbers, worked out once for the text and for the pictures."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from pg_env.engine.cards import CardName
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.constants import FLUX_BURNS, FLUX_POWERS
from pg_env.game import Game

STAND_IN = "Stand-in components: this is not the printed game's map or deck."

_TASKS = {
    "offer": "offer a card",
    "bid": "bid",
    "scrap": "scrap a plant",
    "drop": "drop fuel",
    "buy": "buy fuel",
    "build": "build",
    "run": "run plants",
    "trust": "place for the Trust",
    "mark": "mark a starting city",
    "attach": "attach the Transformer",
    "moon": "place the Moon Base",
    "install": "install a plant",
    "hire": "hire workers",
}


@dataclass(frozen=True)
class Card:
    name: CardName
    kind: str  # a plant's fuel, or "promo"; in Outpost "plant", "shelter" or "technology"
    title: str = ""
    needs: int = 0  # fuel tokens or workers
    fuels: tuple[str, ...] = ()
    powers: int = 0
    beds: int = 0

    def __str__(self) -> str:
        return f"{self.name} ({self.effect})" if self.effect else self.title

    @property
    def input(self) -> str:
        if self.fuels:
            return f"{self.needs} {'/'.join(self.fuels)}"
        return {"none": "no fuel", "any": f"{self.needs} any"}.get(self.kind) or counted(self.needs, "worker")

    @property
    def effect(self) -> str:
        parts = [self.title] if self.kind == "technology" else []
        if self.powers:
            parts.append(f"{self.input} -> {self.powers}")
        return ", ".join([*parts, counted(self.beds, "bed")] if self.beds else parts)


@dataclass(frozen=True)
class Slot:
    """A space of the market."""

    card: Card
    current: bool
    copies: int = 1
    discount: str = ""


@dataclass(frozen=True)
class Company:
    seat: int | None  # None for the Trust
    name: str
    money: int | None
    cities: int
    capacity: int
    cards: list[Card]
    spare: list[Card]  # Outpost's plants that are not on the company board
    fuel: dict[str, int]
    notes: list[str]
    houses: list[str]
    sites: list[str]

    @property
    def holdings(self) -> list[str]:
        return [f"{count} {name}" for name, count in self.fuel.items() if count] + self.notes


class Position:
    def __init__(self, game: Game) -> None:
        self.setup, self.board = game._setup, game._setup.board
        self.labor = self.board.rule_set.labor
        self.table, self.result = game.snapshot(), game.result()
        self.names = [printable(name) for name in game.names or [""] * game.players]
        self.market = self._market()
        self.companies = [self._player(seat) for seat in range(game.players)]
        if trust := self.table["trust"]:
            self.companies.append(self._company(None, trust))

    def who(self, seat: int) -> str:
        return f"seat {seat} ({self.names[seat]})" if self.names[seat] else f"seat {seat}"

    def card(self, name: CardName) -> Card:
        if name == "flux":
            return Card(name, "any", needs=FLUX_BURNS, powers=FLUX_POWERS)
        if isinstance(name, str):
            return Card(name, "promo", _title(name))
        if self.labor:
            card = next(card for card in self.board.cards if card.number == name)
            return Card(name, card.kind, _title(card.name or ""), card.workers, (), card.powers, card.beds)
        plant = next(plant for plant in self.board.plants if plant.number == name)
        fuels = {"hybrid": self.board.rule_set.hybrid_fuels, "none": ()}.get(plant.fuel, (plant.fuel,))
        powers = plant.powers + (name == self.table["transformer_on"])
        return Card(name, plant.fuel, needs=plant.burns, fuels=fuels, powers=powers)

    @property
    def stage(self) -> str:
        phase = "game over" if self.result else self.table["phase"]
        step = "" if self.board.rule_set.staged_deck else f", Step {self.table['step']}"
        return f"Round {self.table['round']}{step}: {phase}"

    @property
    def turn(self) -> str:
        """Who must decide what, or who won."""
        if self.result is None:
            return sentence(f"{self.who(self.table['to_move'])} to {_TASKS[self.table['decision']]}")
        winners = self.result["winners"]
        verb = "lead" if self.result["truncated"] else "win"
        powered = counted(self.result["powered"][winners[0]], "city", "cities")
        words = (
            f"{' and '.join(map(self.who, winners))} {verb}{'s' * (len(winners) == 1)}, powering {powered}"
        )
        return f"Stopped at the round limit: {words}" if self.result["truncated"] else sentence(words)

    @property
    def deck(self) -> str:
        deck = self.table["deck"]
        parts = [f"{deck['face_down']} face down"]
        if deck["top_back"]:
            parts.append(f"{deck['top_back'].replace('step3', 'Step 3')} on top")
        if deck["under"]:
            parts.append(
                f"{len(deck['under'])} {'set aside' if self.board.rule_set.staged_deck else 'under'}"
            )
        if self.table["step3_drawn"]:
            parts.append("Step 3 drawn")
        return ", ".join(parts)

    @property
    def bidding(self) -> str:
        auction = self.table["auction"]
        if auction["high_bid"] is None:
            return f"no bid yet, minimum {auction['lowest_bid']}"
        return f"high bid {auction['high_bid']} by seat {auction['high_bidder']}"

    @property
    def stocks(self) -> dict[str, str]:
        """What is for sale of each fuel, or of workers."""
        table = self.table
        if self.labor:
            return {"workers": _stock(table["labor_market"], table["wage"])}
        return dict(zip(table["fuels"], map(_stock, table["fuel_market"], table["fuel_prices"]), strict=True))

    @property
    def headline(self) -> str:
        return f"{printable(self.board.name)}. {self.stage}. {self.turn}."

    @property
    def links(self) -> list[tuple[int, int, int | None]]:
        """Each link's ends, as indexes into the board's cities, and its cost if it has one."""
        costs = self.table["link_costs"] if self.labor else [cost for _, _, cost in self.board.links]
        return [(a, b, cost) for (a, b), cost in zip(self.board.linked_cities(), costs, strict=True)]

    def _market(self) -> list[Slot]:
        slots = []
        for i, entry in enumerate(self.table["market"]):
            name, copies, off = entry if self.labor else (entry, 1, 0)
            discount = f"{off} off" if off else "min 1" if name == self.table.get("discounted") else ""
            slots.append(Slot(self.card(name), i < self.table["current_market"], copies, discount))
        return slots

    def _player(self, seat: int) -> Company:
        fields = _OUTPOST_FIELDS if self.labor else _CLASSIC_FIELDS
        return self._company(seat, {key: self.table[key][seat] for key in ("houses", *fields)})

    def _company(self, seat: int | None, own: dict[str, Any]) -> Company:
        cards = [self.card(name) for name in own["cards" if self.labor else "plants"]]
        spare = []
        if self.labor:
            installed = [self.card(name) for name in own["installed"]]
            bonus = seat is not None and "laboratories" in own["technologies"]
            capacity = sum(card.powers + bonus for card in installed)
            spare = [card for card in cards if card.powers]
            for card in installed:
                spare.remove(card)
            for card in spare:
                cards.remove(card)
        else:
            capacity = sum(sorted(card.powers for card in cards)[-MAX_PLANTS:])
        notes = _outpost_notes(own) if self.labor else self._classic_notes(own)
        return Company(
            seat=seat,
            name="Trust" if seat is None else sentence(self.who(seat)),
            money=None if seat is None else self.table["money"][seat],
            cities=len(own["houses"]) if seat is None else self.table["cities"][seat],
            capacity=capacity,
            cards=cards,
            spare=spare,
            fuel={} if self.labor else dict(zip(self.table["fuels"], own["fuel"], strict=True)),
            notes=[*notes, f"{counted(own['houses_left'], 'house')} left"] if seat is None else notes,
            houses=own["houses"],
            sites=own.get("site_cities", []),
        )

    def _classic_notes(self, own: dict[str, Any]) -> list[str]:
        on = {"transformer": f" on {self.table['transformer_on']}"}
        return [_title(promo) + on.get(promo, "") for promo in own["promos"]]


_CLASSIC_FIELDS = ("plants", "fuel", "promos")
_OUTPOST_FIELDS = (
    *("cards", "technologies", "installed", "moon_base_on", "sites"),
    *("site_cities", "on_outposts", "beds", "workers", "robots"),
)


def _outpost_notes(own: dict[str, Any]) -> list[str]:
    notes = [counted(own["workers"], "worker"), counted(own["beds"], "bed")]
    if own["robots"]:
        notes.append(counted(own["robots"], "robot"))
    notes.append("{} plant and {} shelter spaces".format(*own["sites"]))
    if own["moon_base_on"]:
        notes.append(f"Moon Base as {own['moon_base_on']}")
    if built := [counted(count, kind) for kind, count in own["on_outposts"].items() if count]:
        notes.append(f"{' + '.join(built)} on Outposts")
    return notes


def _stock(tokens: int, price: int | None) -> str:
    return f"{tokens} from {price}" if tokens else "sold out" if price is None else f"stored, at {price}"


def _title(name: str) -> str:
    return name.replace("_", " ").title()


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def printable(name: str) -> str:
    """Without the characters that would steer a terminal, or that XML forbids."""
    hidden = ("Cc", "Cs", "Cn")
    return " ".join("".join(" " if unicodedata.category(c) in hidden else c for c in name).split())
