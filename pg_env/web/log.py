"""The page's log, which tells each turn in one row, and each auction in one that opens to its bids."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from pg_env.engine.setup import Setup
from pg_env.games.events import Event
from pg_env.render.narration import card_words, place_words, told
from pg_env.render.words import counted, sentence, series
from pg_env.web.table_view import TableView

Row = dict[str, Any]

_PHASES = {"setup": "Set-up", "over": "The end"}
_STYLES = {
    "step": "step",
    **dict.fromkeys(["end", "promo", "step3_card", "phase_out", "outage", "forfeit"], "notable"),
    **dict.fromkeys(["card_enters", "card_leaves", "card_discarded", "discount", "shuffle"], "minor"),
    **dict.fromkeys(["refill", "order", "oil_glut", "uranium_removed"], "minor"),
}
# A turn that is only a pass, by choice and for want of any other move.
_NOTHING_DONE = {
    "offer": ("buys nothing this round", "is skipped, and can buy no card"),
    "buy": ("buys no fuel", "is skipped, and can buy no fuel"),
    "build": ("builds nothing", "is skipped, and cannot build"),
    "hire": ("hires nobody", "is skipped, and can hire nobody"),
    "sell": ("sells no uranium", "is skipped, and can sell no uranium"),
}


class Log:
    """A row has its `words`, a `style`, any `seat`, and the number of moves before it as `move`."""

    def __init__(self, position: TableView, known_purses: Collection[int]) -> None:
        """Take the seats whose money may be known. That any other had no choice would tell of its money."""
        self._position = position
        self._setup = position.setup
        self._known_purses = known_purses

    def rows(self, events: list[Event]) -> list[Row]:
        rows = []
        for number, in_round in groupby(filter(_is_worth_telling, events), itemgetter("round")):
            for i, (phase, same) in enumerate(groupby(in_round, itemgetter("phase"))):
                own = [*_with_news_joined([row for turn in _turns([*same]) for row in self._rows_of(turn)])]
                if i == 0:
                    rows.append({"style": "round", "move": own[0]["move"], "words": f"Round {number}"})
                name = _PHASES.get(phase, sentence(phase))
                rows += [{"style": "phase", "move": own[0]["move"], "words": name}, *own]
        return rows

    def _rows_of(self, events: list[Event]) -> list[Row]:
        if not _is_in_auction(events[0]):
            return [self._row(events)]
        *bidding, last = events
        if not _ends_auction(last):
            return self._bids(events)
        bids = self._bids(bidding)
        count = sum(event["kind"] == "bid" for event in bidding)
        sale = self._row([last])
        if len(bids) <= 1:
            return [{**(bids[0] if bids else {}), **sale, **_when(events)}]
        if count > 1:
            sale["words"] += f" ({count} bids)"
        return [sale | {"move": bids[0]["move"], "bids": bids}]

    def _bids(self, events: list[Event]) -> list[Row]:
        return [self._row([*same]) for _, same in groupby(events, itemgetter("seat"))]

    def _row(self, events: list[Event]) -> Row:
        first = events[0]
        deeds = [event for event in events if event["kind"] != "pass"]
        row = {"style": _STYLES.get(first["kind"], "turn"), "seat": first["seat"], **_when(events)}
        if deeds:
            clauses = [self._together([*same]) for _, same in groupby(deeds, itemgetter("kind"))]
            return row | {"words": ", ".join(clauses)}
        is_skipped = first["forced"] and first["seat"] in self._known_purses
        chosen = told(self._setup, first)
        skipped = f"{chosen}, having no other move"
        may_have_bought = first["decision"] == "buy" and self._setup.board.rule_set.one_token_at_a_time
        if first["decision"] in _NOTHING_DONE and not may_have_bought:
            chosen, skipped = _NOTHING_DONE[first["decision"]]
        return row | ({"words": skipped, "style": "skipped"} if is_skipped else {"words": chosen})

    def _together(self, events: list[Event]) -> str:
        """Tell events of one kind in one clause."""
        setup = self._setup
        first = events[0]
        paid = -sum(event.get("money", 0) for event in events)
        match first["kind"]:
            case "fuel":
                where = " in the North" if first.get("market") == "north" else ""
                return f"buys {_tokens(Counter(event['fuel'] for event in events))}{where} for {paid}"
            case "drop":
                return f"returns {_tokens(Counter(event['fuel'] for event in events))}"
            case "house":
                return f"builds {_places(setup, events)} for {paid}"
            case "wage":
                return f"hires {counted(len(events), 'worker')} for {paid}"
            case "run":
                burned = sum((Counter(event["tokens"]) for event in events), Counter[str]())
                return f"runs {_cards(setup, events)}" + (f" on {_tokens(burned)}" if burned else "")
            case "install":
                return f"installs {_cards(setup, events)}"
            case "sell":
                return f"sells from {_cards(setup, events)}"
            case "trust_house":
                who = "The Trust gets" if first["seat"] is None else "gives the Trust"
                return f"{who} {'houses' if len(events) > 1 else 'a house'} {_places(setup, events)}"
        return series([told(setup, event, self._position.who) for event in events])


def _with_news_joined(rows: list[Row]) -> Iterator[Row]:
    """Give the small changes of the markets one row for each run of them."""
    for is_minor, same in groupby(rows, lambda row: row["style"] == "minor"):
        run = [*same]
        if is_minor:
            yield run[-1] | {"words": ". ".join(row["words"] for row in run)}
        else:
            yield from run


def _is_worth_telling(event: Event) -> bool:
    return event.get("step") != 1


def _is_in_auction(event: Event) -> bool:
    return event["kind"] in ("offer", "bid", "pass", "purchase", "unsold") and "card" in event


def _ends_auction(event: Event) -> bool:
    return event["kind"] in ("purchase", "unsold")


def _turns(events: list[Event]) -> list[list[Event]]:
    """Group a phase's events into auctions and turns. What a turn sets off comes after the whole of it."""
    groups: list[list[Event]] = []
    current: list[Event] = []
    for event in events:
        if event["kind"] == "forfeit":
            groups.append([event])
        elif event["seat"] is None and not _is_in_auction(event):
            is_another = groups and event["kind"] == groups[-1][0]["kind"] == "trust_house"
            if is_another and groups[-1][0]["seat"] is None:
                groups[-1].append(event)
            else:
                groups.append([event])
        elif current and _continues(current[-1], event):
            current.append(event)
        else:
            current = [event]
            groups.append(current)
    return groups


def _continues(last: Event, event: Event) -> bool:
    if _is_in_auction(last) or _is_in_auction(event):
        return _is_in_auction(last) and _is_in_auction(event) and not _ends_auction(last)
    return last["seat"] == event["seat"]


def _when(events: list[Event]) -> Row:
    """Return the position that a row stands for: that of its first decision, or else the one after it."""
    chosen = [event["move"] for event in events if event.get("forced") is False]
    return {"move": chosen[0] - 1 if chosen else events[-1]["move"], "isDecision": bool(chosen)}


def _tokens(counts: Counter[str]) -> str:
    return series([f"{count} {fuel}" for fuel, count in counts.items()])


def _places(setup: Setup, events: list[Event]) -> str:
    places = [place_words(setup, event["city"]) for event in events]
    if all(place.startswith("in ") for place in places):
        return f"in {series([event['city'] for event in events])}"
    return series(places)


def _cards(setup: Setup, events: list[Event]) -> str:
    names = [event["card"] for event in events]
    if len(names) == 1 or not all(isinstance(name, int) for name in names):
        return series([card_words(setup, name) for name in names])
    noun = card_words(setup, names[0]).split()[0]
    return f"{noun}s {series(names)}"
