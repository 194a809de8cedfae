"""A position in words and numbers, worked out once for the text and for the pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pg_env.components.board import City
from pg_env.engine.cards import CardName
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.constants import FLUX_BURNS, FLUX_POWERS
from pg_env.games.game import Game, game_of
from pg_env.games.outcomes import tie_break
from pg_env.render.narration import verdict
from pg_env.render.words import counted, ordinal, printable, sentence, series, short_names, title
from pg_env.support.files import fold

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


class Space(NamedTuple):
    """A space of a city. Its state is "house", "blocked", "marked", "open" or "closed"."""

    state: str
    cost: int
    opens: int
    owner: int | None = None  # The Trust's house has none.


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


class PositionView:
    """A game as an onlooker sees it, or without names as the seat `viewer` does.

    Until the game is over only the viewer's own hidden money shows, or everybody's in a `replay`.
    """

    def __init__(self, game: Game, viewer: int | None = None, replay: bool = False) -> None:
        self.setup, self.board = game.raw.setup, game.raw.setup.board
        self.viewer = game.raw.viewer if viewer is None else viewer
        self._hides_money = self.setup.options.hidden_money and game.to_move is not None and not replay
        self.is_outpost = self.board.rule_set.is_outpost
        self.snapshot, self.result = game.snapshot(viewer), game.result()
        self.names = short_names(game.names) if game.names and viewer is None else [""] * game.players
        self.market = self._market()
        self.companies = [self._player(seat) for seat in range(game.players)]
        if trust := self.snapshot["trust"]:
            self.companies.append(self._company(None, trust))

    def who(self, seat: int) -> str:
        return f"seat {seat} ({self.names[seat]})" if self.names[seat] else f"seat {seat}"

    def card(self, name: CardName) -> Card:
        if name == "flux":
            return Card(name, "any", needs=FLUX_BURNS, powers=FLUX_POWERS)
        if isinstance(name, str):
            return Card(name, "promo", "the Step 3 card" if name == "step3" else title(name))
        if self.is_outpost:
            card = next(card for card in self.board.cards if card.number == name)
            return Card(name, card.kind, title(card.name or ""), card.workers, (), card.powers, card.beds)
        plant = next(plant for plant in self.board.plants if plant.number == name)
        fuels = {"hybrid": self.board.rule_set.hybrid_fuels, "none": ()}.get(plant.fuel, (plant.fuel,))
        powers = plant.powers + (name == self.snapshot["transformer_on"])
        return Card(name, plant.fuel, needs=plant.burns, fuels=fuels, powers=powers)

    @property
    def stage(self) -> str:
        phase = "game over" if self.result else self.snapshot["phase"]
        step = "" if self.board.rule_set.staged_deck else f", Step {self.snapshot['step']}"
        return f"Round {self.snapshot['round']}{step}: {phase}"

    def turn(self, named: bool = True) -> str:
        """Say who must decide what, or who won and how."""
        who = self.who if named else "seat {}".format
        if self.result is None:
            return sentence(f"{who(self.snapshot['to_move'])} to {_TASKS[self.snapshot['decision']]}")
        return verdict(self.result, tie_break(self.result), who)

    @property
    def deck(self) -> list[str]:
        deck, plug = self.snapshot["deck"], self.board.largest_plug
        backs = {"plug": f"plug on top ({plug} or lower)", "socket": f"socket on top (above {plug})"}
        parts = [f"{deck['face_down']} face down"]
        if deck["top_back"]:
            parts.append(backs.get(deck["top_back"], "the Step 3 card on top"))
        if deck["under"]:
            where = "set aside" if self.board.rule_set.staged_deck else "under the deck"
            parts.append(f"{len(deck['under'])} from the market {where}")
        step, step3_drawn = self.snapshot["step"], self.snapshot["step3_drawn"]
        if (waiting := self.board.rule_set.step2_cards) and step == 1 and not step3_drawn:
            parts.append(f"{series(waiting)} at Step 2")
        if step3_drawn and step < 3:
            parts.append("Step 3 drawn")
        return parts

    @property
    def bidding(self) -> str:
        auction = self.snapshot["auction"]
        if auction["high_bid"] is None:
            return f"no bid yet, minimum {auction['lowest_bid']}"
        return f"high bid {auction['high_bid']} by seat {auction['high_bidder']}"

    @property
    def stocks(self) -> dict[str, str]:
        """What is for sale of each fuel, or of workers."""
        snapshot = self.snapshot
        if self.is_outpost:
            return {"workers": _stock(snapshot["labor_market"], snapshot["wage"])}
        return dict(
            zip(snapshot["fuels"], map(_stock, snapshot["fuel_market"], snapshot["fuel_prices"]), strict=True)
        )

    @property
    def tracks(self) -> dict[str, tuple[list[int], int]]:
        """Give the prices of each market's spaces, and the number of tokens on them."""
        if self.is_outpost:
            each = self.board.table(self.setup.players).workers_per_wage or 0
            wages = [wage for wage in self.board.wages for _ in range(each)]
            return {"workers": (wages, self.snapshot["labor_market"])}
        fuels = zip(self.board.fuel_names, self.snapshot["fuel_market"], strict=True)
        return {name: (self.board.fuels[name].prices, tokens) for name, tokens in fuels}

    @property
    def fuel_notes(self) -> list[str]:
        return ["Uranium is phased out"] * self.snapshot.get("uranium_phased_out", False)

    @property
    def local_rules(self) -> list[str]:
        """List the rules that hold in only some of the cities in play."""
        rules, notes = self.board.rule_set, []
        cities = [city for city in self.board.cities if city.area in self.snapshot["areas"]]
        if rules.uranium_areas:
            notes.append(f"Uranium plants need a city in {series(rules.uranium_areas, 'or')}")
        for fuel, name in rules.cheaper_fuel.items():
            notes += [
                f"A house in {city.name} takes 1 off {fuel}"
                for city in cities
                if fold(city.name) == fold(name)
            ]
        for step in range(self.snapshot["step"] + 1, 4):
            if late := [city.name for city in cities if city.opening_steps[0] == step]:
                notes.append(f"Closed until Step {step}: {', '.join(late)}")
        return [printable(note) for note in notes]

    def is_active(self, company: Company) -> bool:
        """Tell whether a company is to move, or has won."""
        seats = self.result["winners"] if self.result else [self.snapshot["to_move"]]
        return company.seat is not None and company.seat in seats

    def figures(self, company: Company) -> list[str]:
        """List a company's money, cities and capacity; once the game is over, its rank and cities powered."""
        money = [] if company.money is None else [f"{company.money} Elektro"]
        figures = [*money, counted(company.cities, "city", "cities")]
        if self.result is None or company.seat is None:
            return [*figures, f"capacity {company.capacity}"]
        rank = ordinal(self.result["ranks"][company.seat])
        return [rank, f"{self.result['powered'][company.seat]} powered", *figures]

    @property
    def headline(self) -> str:
        return f"{printable(self.board.name)}. {self.stage}. {self.turn()}."

    @property
    def links(self) -> list[tuple[int, int, int | None]]:
        """Each link's ends, as indexes into the board's cities, and its cost if it has one."""
        costs = self.snapshot["link_costs"] if self.is_outpost else [cost for _, _, cost in self.board.links]
        return [(a, b, cost) for (a, b), cost in zip(self.board.linked_cities(), costs, strict=True)]

    def spaces(self, city: City) -> Iterator[Space]:
        """Yield a city's spaces, with its houses in seat order."""
        snapshot = self.snapshot
        owners = [company.seat for company in self.companies if city.name in company.houses]
        for i, (cost, opens) in enumerate(zip(city.spaces, city.opening_steps, strict=True)):
            if i < len(owners):
                yield Space("house", cost, opens, owners[i])
            elif city.name in snapshot.get("blocked", ()):
                yield Space("blocked", cost, opens)
            elif i == len(owners) and city.name in snapshot.get("marked", ()):
                yield Space("marked", city.spaces[0], opens)
            else:
                yield Space("open" if opens <= snapshot["step"] else "closed", cost, opens)

    def _market(self) -> list[Slot]:
        slots = []
        for i, entry in enumerate(self.snapshot["market"]):
            name, copies, off = entry if self.is_outpost else (entry, 1, 0)
            discount = f"{off} off" if off else "min 1" if name == self.snapshot.get("discounted") else ""
            slots.append(Slot(self.card(name), i < self.snapshot["current_market"], copies, discount))
        return slots

    def _player(self, seat: int) -> Company:
        fields = _OUTPOST_FIELDS if self.is_outpost else _CLASSIC_FIELDS
        return self._company(seat, {key: self.snapshot[key][seat] for key in ("houses", *fields)})

    def _company(self, seat: int | None, own: dict[str, Any]) -> Company:
        cards = [self.card(name) for name in own["cards" if self.is_outpost else "plants"]]
        spare = []
        if self.is_outpost:
            installed = [self.card(name) for name in own["installed"]]
            bonus = seat is not None and "laboratories" in own["technologies"]
            spare = [card for card in cards if card.powers]
            for card in installed:
                spare.remove(card)
            for card in spare:
                cards.remove(card)
            capacity = sum(card.powers + bonus for card in installed + self._still_to_place(seat, own, spare))
        else:
            capacity = sum(sorted(card.powers for card in cards)[-MAX_PLANTS:])
        notes = _outpost_notes(own) if self.is_outpost else self._classic_notes(seat, own)
        return Company(
            seat=seat,
            name="Trust" if seat is None else sentence(self.who(seat)),
            money=self.snapshot["money"][seat] if seat is not None and self._shows_money(seat) else None,
            cities=len(own["houses"]) if seat is None else self.snapshot["cities"][seat],
            capacity=capacity,
            cards=cards,
            spare=spare,
            fuel={} if self.is_outpost else dict(zip(self.snapshot["fuels"], own["fuel"], strict=True)),
            notes=[*notes, f"{counted(own['houses_left'], 'house')} left"] if seat is None else notes,
            houses=own["houses"],
            sites=own.get("site_cities", []),
        )

    def _shows_money(self, seat: int) -> bool:
        return seat == self.viewer or not self._hides_money

    def _still_to_place(self, seat: int | None, own: dict[str, Any], spare: list[Card]) -> list[Card]:
        """While a seat installs its plants anew, its best ones count for the spaces that are empty."""
        if self.snapshot["decision"] != "install" or seat != self.snapshot["to_move"]:
            return []
        empty = own["sites"][0] + (own["moon_base_on"] == "shelter") - len(own["installed"])
        plants = [card for card in spare if card.kind == "plant"]
        return sorted(plants, key=lambda card: -card.powers)[:empty]

    def _classic_notes(self, seat: int | None, own: dict[str, Any]) -> list[str]:
        on = {"transformer": f" on {self.snapshot['transformer_on']}"}
        notes = [title(promo) + on.get(promo, "") for promo in own["promos"]]
        rules = self.board.rule_set
        if seat is None or not (rules.uranium_areas or rules.cheaper_fuel):
            return notes
        areas = {city.area for city in self.board.cities if city.name in own["houses"]}
        if rules.uranium_areas and areas.isdisjoint(rules.uranium_areas):
            notes.append("may not buy uranium plants")
        houses = set(map(fold, own["houses"]))
        return notes + [f"{fuel} 1 off" for fuel, city in rules.cheaper_fuel.items() if fold(city) in houses]


def games_so_far(game: Game) -> list[Game]:
    """Return the game as it stood before each of its moves, and then the game itself."""
    games = [game_of(earlier.clone()) for earlier, _ in game.raw.replay()]
    for earlier in games:
        earlier.names = game.names
    return [*games, game]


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
