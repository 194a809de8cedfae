"""A person's turn: what may be picked, at what price, and the facts that bear on it. Nothing is played."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pg_env.agents.turns import Turn, goes_on, turns_of
from pg_env.engine import queries
from pg_env.games.events import Event, events_of
from pg_env.games.game import Game
from pg_env.render.narration import place_words
from pg_env.render.words import counted
from pg_env.web.drawings import card_picture, effect_of, label_of
from pg_env.web.facts import facts_of, is_last_buyer
from pg_env.web.lines import CARD_VERBS, CITY_VERBS, PASSES, burning, card_in, thing_of, verb_of, words_of
from pg_env.web.table_view import TableView

Option = dict[str, Any]

_TASKS = {
    "offer": "pick a card to auction",
    "bid": "bid or pass",
    "scrap": "pick a plant to scrap",
    "drop": "pick fuel to return",
    "buy": "buy fuel",
    "build": "build",
    "run": "pick the plants to run",
    "sell": "pick the mines that sell",
    "trust": "pick a city for the Trust",
    "mark": "mark a starting city",
    "attach": "pick a plant for the Transformer",
    "moon": "place the Moon Base",
    "install": "pick a plant to install",
    "hire": "hire workers",
}
_COUNTED = ("buy", "drop", "hire")  # In these a move may be picked many times.
_SEVERAL = (*_COUNTED, "build", "run", "sell")


def whole_turns(game: Game) -> list[Turn]:
    """Return a game's turns as a person plays them, with each offer and its opening bid as one."""
    turns: list[Turn] = []
    for turn in turns_of(game.raw):
        if turns and goes_on(turns[-1].position, turn.position):
            turns[-1] = turns[-1]._replace(moves=turns[-1].moves + turn.moves)
        else:
            turns.append(turn)
    return turns


def play_turn(game: Game, moves: Sequence[str]) -> list[str]:
    """Play a person's moves, and return those that were played: a drawn card can cut the turn short."""
    Picking(game, moves)  # It refuses an illegal move before any is played.
    before = game.raw.clone()
    for count, move in enumerate(moves, 1):
        game.play(move)
        if not goes_on(before, game.raw):
            return [*moves[:count]]
    return [*moves]


class Picking:
    """The turn of the seat to move, with some moves picked. An illegal pick raises a ValueError."""

    def __init__(self, game: Game, picks: Sequence[str] = ()) -> None:
        self._seat = game.raw.seat
        self._position = TableView(game, self._seat)
        self._setup = game.raw.setup
        self._snapshot = self._position.snapshot
        self._decision = self._snapshot["decision"]
        self._own = self._position.companies[self._seat]
        self._picks = [*picks]
        # With the unseen cards dealt anew, trying a move tells nothing of the next draw.
        self._before = game.determinize(0)
        self._after = self._before.clone()
        self._costs = []
        self._is_open = True
        for move in picks:
            if reason := self._why_not(move):
                raise ValueError(reason)
            self._costs.append(self._after.cost(move))
            self._after.play(move)
            self._is_open = goes_on(game.raw, self._after.raw)
        self._legal = self._after.legal_moves() if self._is_open else []
        self._legal_before = self._before.legal_moves()

    def describe(self) -> dict[str, Any]:
        auction = self._snapshot["auction"]
        layout = "counters" if self._decision in _COUNTED else "rows"
        return {
            "decision": self._decision,
            "task": _TASKS[self._decision],
            "layout": "cities" if self._decision in CITY_VERBS else layout,
            "takesSeveral": self._decision in _SEVERAL,
            "purse": self._purse(),
            "lot": str(card_picture(self._position.card(auction["card"]))) if auction else "",
            "facts": [*facts_of(self._position, self._before, self._after)],
            "picks": self._picks,
            "options": self._offered(),
            "bids": self._bids(),
            "confirm": self._confirmation(),
            "best": self._best(),
            "pass": self._pass(),
        }

    def _purse(self) -> str:
        own = self._own
        spent = 0 if self._decision == "offer" else sum(self._costs)
        left = f", {own.money - spent} after this" if spent and own.money is not None else ""
        return (
            f"{own.money} Elektro{left} · {counted(own.cities, 'city', 'cities')} · capacity {own.capacity}"
        )

    def _offered(self) -> list[Option]:
        """List the picks, what could be added to them or take their place, and why the rest cannot."""
        if self._decision in _COUNTED:
            return [self._counter(move) for move in self._conceivable()]
        is_several = self._decision in _SEVERAL
        game = self._after if is_several else self._before
        legal = self._legal if is_several else self._legal_before
        picked = dict(zip(self._picks, self._costs, strict=True))
        costs = {move: game.cost(move) for move in legal if verb_of(move) not in ("pass", "bid")}
        options = [self._option(move, cost) for move, cost in (picked | costs).items()]
        if self._decision in CITY_VERBS:
            options.sort(key=lambda option: (0, 0) if option["isPicked"] else (1, option["cost"]))
        else:
            order = [*self._conceivable(), *self._legal_before]
            options.sort(key=lambda option: order.index(_in_brief(option["move"])))
        known = {_in_brief(move) for move in picked | costs}
        for move in self._conceivable():
            if move not in known:
                why = self._why_not(move) if is_several else _refusal(self._before, move)
                options.append(self._option(move, None) | {"why": why})
        return options

    def _conceivable(self) -> Iterator[str]:
        """Yield a move for each thing on the table that a person might try to pick."""
        position = self._position
        verb = self._decision
        if verb == "offer":
            yield from (f"offer {slot.card.name}" for slot in position.market)
        elif verb == "buy":
            yield from (f"buy {stock.name}" for stock in position.stocks if stock.is_for_sale)
        elif verb == "drop":
            yield from (f"drop {fuel}" for fuel, count in self._own.fuel.items() if count)
        elif verb == "hire":
            yield "hire"
        elif verb in ("run", "scrap"):
            yield from (f"{verb} {plant}" for plant in self._snapshot["plants"][self._seat])
        elif verb == "sell":
            yield from (f"sell {mine}" for mine in self._snapshot["mines"][self._seat])
        elif verb in CITY_VERBS:
            yield from (f"{verb} {city.name}" for city in position.board.cities)

    def _counter(self, move: str) -> Option:
        name = thing_of(move) or "workers"
        paid = [cost for pick, cost in zip(self._picks, self._costs, strict=True) if pick == move]
        option = {
            "move": move,
            "label": name,
            "token": name.removesuffix(" north"),
            "stock": name,
            "count": len(paid),
            "wasAllowed": move in self._legal_before,
        }
        prices = [f"for {' + '.join(map(str, paid))}"] if paid else []
        if move in self._legal:
            option["cost"] = self._after.cost(move)
            prices.append(f"next costs {option['cost']}")
        else:
            option["why"] = self._why_not(move)
        return option | {"price": "" if self._decision == "drop" else "; ".join(prices)}

    def _option(self, move: str, cost: int | None) -> Option:
        verb = verb_of(move)
        option: Option = {"move": move, "cost": cost, "isPicked": move in self._picks}
        if cost or (cost == 0 and verb in ("build", "jump")):
            is_lowest = verb == "offer" and not is_last_buyer(self._position)
            option["price"] = f"from {cost}" if is_lowest else str(cost)
        if verb in CARD_VERBS:
            card = self._position.card(card_in(move))
            label = label_of(card) + burning(move)
            return option | {"label": label, "card": thing_of(move), "effect": effect_of(card)}
        if verb == "moon":
            return option | {"label": f"On a {thing_of(move)} space"}
        name = thing_of(move)
        city = self._setup.board.city_index(name)
        place = place_words(self._setup, name)
        labels = {
            "jump": f"Jump to {name}",
            "plant": f"Plant site {place}",
            "shelter": f"Shelter site {place}",
        }
        if self._setup.is_outpost:
            labels["build"] = f"House {place}"
        option["label"] = labels.get(verb, name)
        return option if city is None else option | {"city": city}

    def _why_not(self, move: str) -> str:
        """Say why a move cannot be added to the picks. A legal one has no such words."""
        if not self._is_open:
            return "the turn is over with what you have picked"
        return _refusal(self._after, move)

    def _bids(self) -> dict[str, Any] | None:
        amounts = [int(thing_of(move)) for move in self._legal if verb_of(move) == "bid"]
        if not amounts:
            return None
        words = "Offer and bid" if self._decision == "offer" else "Bid"
        return {"lowest": amounts[0], "highest": amounts[-1], "words": words}

    def _confirmation(self) -> dict[str, Any] | None:
        """Return the words and the moves of the button that plays the picks."""
        if not self._picks:
            return None
        ends = self._decision in _SEVERAL and "pass" in self._legal
        moves = [*self._picks, "pass"] if ends else self._picks
        total = sum(self._costs)
        words = words_of(self._setup, self._picks)
        if self._decision == "run" and (ends or not self._is_open):
            income = self._event_after(moves, "income")
            words = f"Power {counted(income['powered'], 'city', 'cities')} and earn {income['money']}"
        elif self._decision == "sell":
            words = f"Sell and earn {self._event_after(moves, 'uranium_sale')['money']}"
        elif is_last_buyer(self._position):
            words = f"Buy {words.removeprefix('Offer ')} for {total}"
        elif self._decision == "build" and len(self._picks) > 1:
            words = f"Build these {len(self._picks)} for {total}"
        elif total:
            words += f" for {total}"
        return {"words": words, "moves": moves}

    def _event_after(self, moves: Sequence[str], kind: str) -> Event:
        """Return the event by which the rules would pay the seat for a whole turn."""
        trial = self._before.clone()
        for move in moves:
            trial.play(move)
        events = events_of(trial.raw, trial.raw.decisions)
        return next(event for event in events if event["kind"] == kind and event["seat"] == self._seat)

    def _best(self) -> list[str] | None:
        """Return the runs that earn the most after their fuel, unless they are picked already."""
        if self._decision != "run":
            return None
        best = queries.best_run(self._setup, self._before.raw.states)
        return None if not best or Counter(best) == Counter(self._picks) else best

    def _pass(self) -> str | None:
        if "pass" not in self._legal_before:
            return None
        if self._decision == "run":
            return f"{PASSES['run']} and earn {self._event_after(['pass'], 'income')['money']}"
        return PASSES[self._decision]


def _in_brief(move: str) -> str:
    """Return a move without the tokens that a run names."""
    return f"run {thing_of(move)}" if verb_of(move) == "run" else move


def _refusal(game: Game, move: str) -> str:
    """Return the rules' reason against a move, spoken to the seat to move, or nothing if it is legal."""
    try:
        game.cost(move)
    except ValueError as error:
        if verb_of(move) == "scrap":
            return "the plant that you have just bought must stay"
        reason = str(error).removeprefix(f"cannot play {move!r:.80}: ").rpartition("; the legal moves")[0]
        if reason.startswith("name each token"):
            return "you hold too little fuel for it"
        reason = reason.replace("while it can power more of its", "while you can power more of your")
        reason = reason.replace("its one jump", "your one jump").replace("and keeps to", "and keep to")
        reason = re.sub(r"seat \d's", "your", reason)
        reason = re.sub(r"seat \d( already)? has", r"you\1 have", reason)
        for old, new in (("holds", "hold"), ("is", "are"), ("does", "do")):
            reason = re.sub(rf"seat \d {old}\b", f"you {new}", reason)
        return re.sub(r"seat \d", "you", reason)
    return ""
