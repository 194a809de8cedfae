"""The rows of the page's list of moves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pg_env.engine.setup import Setup
from pg_env.games.events import Event
from pg_env.render.narration import told
from pg_env.render.words import counted, ordinal, series

Row = dict[str, Any]

_PHASES = {"setup": "Set-up", "over": "The end"}
_STYLES = {
    "step": "step",
    "end": "result",
    "promo": "notable",
    "step3_card": "notable",
    "phase_out": "notable",
}
_MINOR = ("card_enters", "card_leaves", "card_discarded", "discount", "refill", "order", "shuffle")


def move_list(setup: Setup, events: list[Event], rounds: Sequence[int]) -> list[Row]:
    """List the events under headings. Each row has the `move` after which it shows on the map.

    Args:
        setup: The game's set-up.
        events: All the game's events.
        rounds: The round of each position.
    """
    # The first event of a move is the decision itself, and the others follow from it.
    decisions = {id(next(same)) for move, same in groupby(events, lambda event: event["move"]) if move}
    told_events = [event for event in events if _is_worth_a_row(event)]
    by_round = {number: [*same] for number, same in groupby(told_events, lambda event: event["round"])}
    rows = []
    for number in range(1, rounds[-1] + 1):
        start = next(move for move, reached in enumerate(rounds) if reached >= number)
        rows.append({"style": "round", "move": start, "text": f"Round {number}"})
        for phase, same in groupby(by_round.get(number, ()), lambda event: event["phase"]):
            in_phase = [*_folded(setup, [*same], decisions)]
            name = _PHASES.get(phase, phase.title())
            rows += [{"style": "phase", "move": in_phase[0].get("from", in_phase[0]["move"]), "text": name}]
            rows += in_phase
    return rows + ([*_ranks(events[-1])] if events[-1]["kind"] == "end" else [])


def brief_list(setup: Setup, events: list[Event]) -> list[Row]:
    """List the events of a game in progress, with one row for all that a seat does in a turn."""
    rows: list[Row] = []
    for (number, phase), in_phase in groupby(events, lambda event: (event["round"], event["phase"])):
        rows.append({"style": "phase", "text": f"Round {number}: {_PHASES.get(phase, phase)}"})
        for seat, group in groupby(filter(_is_worth_a_row, in_phase), lambda event: event["seat"]):
            same = [*group]
            chose = any(event.get("forced") is False for event in same)
            if seat is None:
                rows += [_row(setup, event) for event in same]
            else:
                rows.append({"style": "event", "seat": seat, "text": _turn(setup, same), "decision": chose})
    return rows + ([*_ranks(events[-1])] if events and events[-1]["kind"] == "end" else [])


def _turn(setup: Setup, events: list[Event]) -> str:
    fuel = [event for event in events if event["kind"] == "fuel"]
    tokens = [f"{count} {name}" for name, count in Counter(event["fuel"] for event in fuel).items()]
    bought = [f"buys {series(tokens)} for {-sum(event['money'] for event in fuel)}"] if fuel else []
    others = [e for e in events if e["kind"] != "fuel" and (e["kind"] != "pass" or "card" in e)]
    return ", ".join(bought + [told(setup, event) for event in others]) or told(setup, events[0])


def _is_worth_a_row(event: Event) -> bool:
    """Leave out Step 1, and the passes that end a turn in which nothing more could be done."""
    if event["kind"] == "pass":
        return not event["forced"] or event["decision"] in ("offer", "bid")
    return event.get("step") != 1


def _ranks(end: Event) -> Iterator[Row]:
    for rank, seat in sorted((rank, seat) for seat, rank in enumerate(end["ranks"])):
        figures = (
            f"powers {end['powered'][seat]} of {end['cities'][seat]}, with {end['elektro'][seat]} Elektro"
        )
        yield {"style": "rank", "move": end["move"], "seat": seat, "text": f"{ordinal(rank)}: {figures}"}


def _folded(setup: Setup, events: list[Event], decisions: set[int]) -> Iterator[Row]:
    """Yield a row for each event, but only one for each auction, which holds those of its bids."""
    bidding: list[Row] = []
    bids = 0
    for event in events:
        row = _row(setup, event) | {"decision": id(event) in decisions}
        if event["kind"] in ("offer", "bid", "pass") and "card" in event:
            bidding.append(row)
            bids += event["kind"] == "bid"
        elif event["kind"] in ("purchase", "unsold") and bidding:
            text = f"{row['text']} ({counted(bids, 'bid')})" if bids > 1 else row["text"]
            yield row | {"text": text, "from": bidding[0]["move"], "rows": bidding}
            bidding, bids = [], 0
        else:
            yield row
    yield from bidding


def _row(setup: Setup, event: Event) -> Row:
    style = "minor" if event["kind"] in _MINOR else _STYLES.get(event["kind"], "event")
    row = {"style": style, "move": event["move"], "seat": event["seat"], "text": told(setup, event)}
    return row | (
        {"city": setup.city_names.index(event["city"])} if event.get("city") in setup.city_names else {}
    )
