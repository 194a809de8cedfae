"""A position in words and numbers, worked out once for the text, the pictures and the page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pg_env.components.board import City
from pg_env.engine import queries
from pg_env.engine.cards import CardName
from pg_env.games.game import Game, game_of
from pg_env.games.outcomes import tie_break
from pg_env.render.cards import Card, Slot, card_of
from pg_env.render.narration import verdict
from pg_env.render.stocks import Stock, stocks_of
from pg_env.render.words import about_a_player, counted, ordinal, printable, series, short_names, title

STAND_IN = "Stand-in components: this is not the printed game's map or deck."

TASKS = {
    "offer": "offer a card",
    "bid": "bid",
    "scrap": "scrap a plant",
    "drop": "drop fuel",
    "buy": "buy fuel",
    "build": "build",
    "run": "run plants",
    "sell": "sell uranium",
    "trust": "place for the Trust",
    "mark": "mark a starting city",
    "attach": "attach the Transformer",
    "moon": "place the Moon Base",
    "install": "install a plant",
    "hire": "hire workers",
}

# A snapshot has an entry for each company under these keys, where its board has them at all.
_COMPANY_KEYS = (
    *("houses", "plants", "fuel", "promos", "mines", "jumped", "cards", "installed", "moon_base_on"),
    *("sites", "site_cities", "on_outposts", "beds", "workers", "robots"),
)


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

    Until the game is over only the viewer's own hidden money shows, or everybody's in a `replay`. Money
    that is only a copy's guess never shows.
    """

    def __init__(self, game: Game, viewer: int | None = None, replay: bool = False) -> None:
        self.raw = game.raw
        self.setup = game.raw.setup
        self.board = game.raw.setup.board
        self.is_outpost = self.board.rule_set.is_outpost
        self.viewer = game.raw.viewer if viewer is None else viewer
        self._hides_money = self.setup.options.hidden_money and game.to_move is not None and not replay
        self._areas = int(game.raw.states[0].areas)
        self.snapshot = game.snapshot(viewer)
        self.result = game.result()
        self.forfeits = game.forfeits
        self.names = short_names(game.names) if game.names and viewer is None else [""] * game.players
        self.market = self._market()
        self.companies = [self._player(seat) for seat in range(game.players)]
        if self.snapshot["trust"]:
            self.companies.append(self._trust(self.snapshot["trust"]))

    def who(self, seat: int) -> str:
        return f"seat {seat} ({self.names[seat]})" if self.names[seat] else f"seat {seat}"

    def sign(self, seat: int | None) -> str:
        """Return what a seat's houses bear, or the Trust's."""
        return "T" if seat is None else str(seat)

    def card(self, name: CardName) -> Card:
        return card_of(self.setup, self._areas, name, name == self.snapshot.get("transformer_on"))

    @cached_property
    def stocks(self) -> list[Stock]:
        return stocks_of(self.raw, self.snapshot)

    @property
    def stage(self) -> str:
        phase = "game over" if self.result else self.snapshot["phase"]
        return f"{self.round_and_step}: {phase}"

    @property
    def round_and_step(self) -> str:
        step = "" if self.board.rule_set.staged_deck else f", Step {self.snapshot['step']}"
        return f"Round {self.snapshot['round']}{step}"

    def turn(self, named: bool = True) -> str:
        """Say who must decide what, or who won and how."""
        who = self.who if named else "seat {}".format
        if self.result is None:
            return about_a_player(f"{who(self.snapshot['to_move'])} to {TASKS[self.snapshot['decision']]}")
        return verdict(self.result, tie_break(self.result), who)

    @property
    def headline(self) -> str:
        return f"{printable(self.board.name)}. {self.stage}. {self.turn()}."

    @property
    def forfeit_notes(self) -> list[str]:
        """Say who forfeited in a tournament, why, and from which move `greedy` took over."""
        return [
            f"{about_a_player(self.who(forfeit['seat']))} forfeited ({printable(forfeit['cause'])}), "
            f"and ranks last: greedy took over from move {forfeit['decision'] + 1}."
            for forfeit in self.forfeits
        ]

    @property
    def deck(self) -> list[str]:
        deck = self.snapshot["deck"]
        plug = self.board.largest_plug
        backs = {"plug": f"plug on top ({plug} or lower)", "socket": f"socket on top (above {plug})"}
        parts = [f"{deck['face_down']} face down"]
        if self.board.rule_set.planned_market and deck["on_top"]:
            parts.append(f"in order from {deck['on_top'][0]} to {deck['on_top'][-1]}")
        elif deck["top_back"]:
            parts.append(backs.get(deck["top_back"], "the Step 3 card on top"))
        if deck["under"]:
            where = "set aside" if self.board.rule_set.staged_deck else "under the deck"
            parts.append(f"{len(deck['under'])} from the market {where}")
        step = self.snapshot["step"]
        step3_drawn = self.snapshot["step3_drawn"]
        waiting = self.board.rule_set.step2_cards
        if waiting and step == 1 and not step3_drawn:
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
    def lot(self) -> Slot | None:
        """Give the space of the market whose card is being auctioned."""
        name = (self.snapshot["auction"] or {}).get("card")
        return next((slot for slot in self.market if slot.current and slot.card.name == name), None)

    @property
    def fuel_notes(self) -> list[str]:
        notes = []
        if self.snapshot.get("uranium_phased_out"):
            notes.append("Uranium is phased out")
        if self.board.rule_set.price_limits:
            notes.append(f"Sold up to a price of {queries.price_limit(self.setup, self.raw.states)}")
        if self.board.rule_set.outage_penalty and (cut := queries.outage(self.setup, self.raw.states)):
            notes.append(f"Outage: incomes fall by {cut} a city")
        return notes

    @property
    def local_rules(self) -> list[str]:
        """List the rules that hold in only some of the cities in play."""
        rules = self.board.rule_set
        notes = []
        if rules.uranium_areas:
            notes.append(f"Uranium plants need a city in {series(rules.uranium_areas, 'or')}")
        for fuel, name in rules.cheaper_fuel.items():
            notes += [f"A house in {city} takes 1 off {fuel}" for city in self.in_play([name])]
        if first := self.in_play(rules.first_cities):
            notes.append(f"Starting cities: {', '.join(first)}")
        if foreign := self.in_play(rules.foreign_cities):
            notes.append(f"No first house in {series(foreign, 'or')}")
        if rules.crossing_cost:
            notes.append(f"A first house on another island costs {rules.crossing_cost} and its space")
        if rules.link_cost_limit:
            notes.append(f"Reaching a city costs {rules.link_cost_limit} at most")
        cities = [city for city in self.board.cities if city.area in self.snapshot["areas"]]
        for step in range(self.snapshot["step"] + 1, 4):
            if late := [city.name for city in cities if city.opening_steps[0] == step]:
                notes.append(f"Closed until Step {step}: {', '.join(late)}")
        return [printable(note) for note in notes]

    def in_play(self, names: Iterable[str]) -> list[str]:
        """Return those of the named cities that are in play, as the map spells them."""
        cities = [self.board.cities[i] for i in map(self.board.city_index, names) if i is not None]
        return [city.name for city in cities if city.area in self.snapshot["areas"]]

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
    def links(self) -> list[tuple[int, int, int | None]]:
        """Give each link's ends, as indexes into the board's cities, and its cost if it has one."""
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
            discount = f"{off} off" if off else ""
            if name == self.snapshot.get("discounted"):
                discount = "min 1"
            slots.append(Slot(self.card(name), i < self.snapshot["current_market"], copies, discount))
        return slots

    def _player(self, seat: int) -> Company:
        own = {key: self.snapshot[key][seat] for key in _COMPANY_KEYS if key in self.snapshot}
        is_guess = self.raw.states["guessed"].item() >> seat & 1
        is_hidden = is_guess or (self._hides_money and seat != self.viewer)
        cards, spare = self._cards(own)
        return Company(
            seat=seat,
            name=about_a_player(self.who(seat)),
            money=None if is_hidden else self.snapshot["money"][seat],
            cities=self.snapshot["cities"][seat],
            capacity=queries.capacity(self.setup, self.raw.states, seat),
            cards=cards,
            spare=spare,
            fuel=self._fuel(own),
            notes=[*self._notes(own), *self._players_notes(seat)],
            houses=own["houses"],
            sites=own.get("site_cities", []),
        )

    def _trust(self, own: dict[str, Any]) -> Company:
        cards, spare = self._cards(own)
        return Company(
            seat=None,
            name="Trust",
            money=None,
            cities=len(own["houses"]),
            capacity=queries.capacity(self.setup, self.raw.states, self.setup.players),
            cards=cards,
            spare=spare,
            fuel=self._fuel(own),
            notes=[*self._notes(own), f"{counted(own['houses_left'], 'house')} left"],
            houses=own["houses"],
            sites=own.get("site_cities", []),
        )

    def _cards(self, own: dict[str, Any]) -> tuple[list[Card], list[Card]]:
        """Return a company's cards that are in use, and its spare ones."""
        if not self.is_outpost:
            return [self.card(name) for name in (*own["plants"], *own.get("mines", ()))], []
        cards = [self.card(name) for name in own["cards"]]
        plants = Counter(card for card in cards if card.powers)
        spare = plants - Counter(self.card(name) for name in own["installed"])
        return [*(Counter(cards) - spare).elements()], [*spare.elements()]

    def _fuel(self, own: dict[str, Any]) -> dict[str, int]:
        return {} if self.is_outpost else dict(zip(self.snapshot["fuels"], own["fuel"], strict=True))

    def _notes(self, own: dict[str, Any]) -> list[str]:
        if self.is_outpost:
            return _outpost_notes(own)
        on = {"transformer": f" on {self.snapshot['transformer_on']}"}
        notes = [title(promo) + on.get(promo, "") for promo in own["promos"]]
        if own.get("jumped"):
            notes.append("has jumped")
        return notes

    def _players_notes(self, seat: int) -> Iterator[str]:
        rules = self.board.rule_set
        if rules.uranium_areas and not queries.may_buy_uranium(self.setup, self.raw.states, seat):
            yield "may not buy uranium plants"
        if rules.cheaper_fuel:
            for fuel in queries.fuel_discounts(self.setup, self.raw.states, seat):
                yield f"{fuel} 1 off"
        for forfeit in self.forfeits:
            if forfeit["seat"] == seat:
                yield f"forfeited to greedy at move {forfeit['decision'] + 1}"


def games_so_far(game: Game) -> list[Game]:
    """Return the game as it stood before each of its moves, and then the game itself."""
    games = [game_of(earlier.clone()) for earlier, _ in game.raw.replay()]
    for earlier in games:
        earlier.names = game.names
    return [*games, game]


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
