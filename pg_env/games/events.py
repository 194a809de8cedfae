"""What happened in a game, found by replaying it and comparing each position with the one before.

The positions compared are snapshots, so nothing hidden can show, and a rule that only moves cards,
fuel or houses needs no code here.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pg_env.engine import snapshots
from pg_env.engine.cards import CardName
from pg_env.engine.deals import read_deal
from pg_env.engine.notation import move_text
from pg_env.engine.play import play_move
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY, SELL
from pg_env.engine.stepwise import NEXT_TASK, STOP, advance
from pg_env.games.outcomes import tie_break
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array

Event = dict[str, Any]
Snapshot = dict[str, Any]


class _Sale(NamedTuple):
    card: CardName
    buyer: int
    price: int


class _Change(NamedTuple):
    """What one move or one task did."""

    before: Snapshot
    after: Snapshot
    move: str | None
    forced: bool
    sale: _Sale | None
    drawn: list[CardName]
    shuffled: bool
    powered: dict[int, int]  # The cities powered by each seat that earns its income here.

    def paid(self, seat: int) -> int:
        return self.after["money"][seat] - self.before["money"][seat]

    def changed(self, key: str) -> bool:
        return self.before.get(key) != self.after.get(key)


def events_of(game: RawGame, since: int = 0) -> list[Event]:
    """Return a game's events, from those of move number `since` on."""
    setup, s, moves = game.setup, game.states[0], game.moves()
    deal = setup, int(s.seed), read_deal(setup, s), game.start
    first = RawGame.dealt(*deal) if since else RawGame.laid_out(*deal)
    states, opening = first.states, first.forced_move() if game.start else NEXT_TASK
    found = []
    for number, move in enumerate([None if since else opening, *moves]):
        if move is None:
            continue
        game.repeat_guesses(states, number - 1)
        if number < since:
            play_move(states, setup.rules, move)
            continue
        for change in _changes(setup, states, move, forced=not number):
            after = change.after
            # The tasks between two rounds belong to the later one.
            phase = "auctions" if change.changed("round") and change.before["round"] else after["phase"]
            when = {"move": number, "round": after["round"], "phase": phase}
            found += [when | event for event in _events_in(change)]
    if result := game.result():
        found.append({"move": len(moves), "round": result["rounds"], "phase": "over"} | _end(result))
    return found


def _changes(setup: Setup, states: Array, move: int, forced: bool) -> Iterator[_Change]:
    """Play a move, and every task and forced move that follows it."""
    s = states[0]
    before = snapshots.snapshot(setup, s)
    while move != STOP:
        text = None if move == NEXT_TASK else move_text(setup, s, move)
        sale = None
        if text is None and s.tasks[s.task_count - 1] == SELL:
            sale = _Sale(setup.card_names[s.lot], int(s.high_bidder), int(s.high_bid))
        powered = {}
        if text == "pass" and before["decision"] == "run":
            powered = {before["to_move"]: int(min(s.output, s.cities[s.seat]))}
        top, was_shuffled = int(s.drawn), bool(s.shuffled)
        move = advance(states, setup.rules, move)
        after = snapshots.snapshot(setup, s)
        if setup.is_outpost and after["phase"] == "bureaucracy" != before["phase"]:
            powered = dict(enumerate(s.powered[: setup.players].tolist()))
        drawn = [setup.card_names[card] for card in s.pile[top : s.drawn].tolist()]
        if was_shuffled:
            drawn += _added(after["deck"]["under"], before["deck"]["under"])
        yield _Change(before, after, text, forced, sale, drawn, bool(s.shuffled) > was_shuffled, powered)
        before, forced = after, True


def _events_in(change: _Change) -> Iterator[Event]:
    if change.move and not change.move.startswith("trust "):
        yield _move(change, change.move)
    for part in (_trust, _sale, _income, _workers, _stage, _refill, _market):
        yield from part(change)


def _event(kind: str, seat: int | None = None, **details: Any) -> Event:
    return {"kind": kind, "seat": seat, **details}


def _move(change: _Change, text: str) -> Event:
    verb, _, word = text.partition(" ")
    seat, auction = change.before["to_move"], change.before["auction"]
    card, money = _card_named(word.partition(" ")[0]), change.paid(seat)
    match verb:
        case "pass":
            event = _event("pass", seat, decision=change.before["decision"])
            event |= {"card": auction["card"]} if auction else {}
        case "bid":
            event = _event("bid", seat, card=auction["card"], amount=int(word))
        case "buy":
            event = _event("fuel", seat, fuel=word, money=money)
        case "drop":
            event = _event("drop", seat, fuel=word)
        case "build":
            event = _event("house", seat, city=word, money=money)
        case "plant" | "shelter":
            event = _event("site", seat, city=word, site=verb, money=money)
        case "mark":
            event = _event("mark", seat, city=word)
        case "run":
            burned = _tokens(change, change.after["fuel"][seat], change.before["fuel"][seat])
            event = _event("run", seat, card=card, tokens=burned)
        case "hire":
            event = _event("wage", seat, money=money)
        case "moon":
            event = _event("moon", seat, space=word)
        case _:
            event = _event(verb, seat, card=card)
    return event | {"forced": change.forced}


def _sale(change: _Change) -> Iterator[Event]:
    if change.sale:
        card, buyer, price = change.sale
        if buyer == NOBODY:
            yield _event("unsold", card=card)
        else:
            yield _event("purchase", buyer, card=card, price=price, money=change.paid(buyer))


def _income(change: _Change) -> Iterator[Event]:
    for seat, powered in change.powered.items():
        yield _event("income", seat, powered=powered, money=change.paid(seat))


def _workers(change: _Change) -> Iterator[Event]:
    """Report the workers who come or go without a wage, and the robots."""
    if not (change.changed("workers") or change.changed("robots")):
        return
    for seat, workers in enumerate(change.after["workers"]):
        hired = change.move == "hire" and seat == change.before["to_move"]
        if count := workers - change.before["workers"][seat] - hired:
            yield _event("workers", seat, count=count)
        if change.after["robots"][seat] > change.before["robots"][seat]:
            yield _event("robot", seat)


def _trust(change: _Change) -> Iterator[Event]:
    if not change.changed("trust") or not change.before["round"]:
        return
    before, after = change.before["trust"], change.after["trust"]
    is_chosen = change.move is not None and change.move.startswith("trust ")
    seat, chosen = (change.before["to_move"], {"forced": change.forced}) if is_chosen else (None, {})
    for card in _added(_owned(after), _owned(before)):
        yield _event("trust_scrap", card=card)
    for card in _added(_owned(before), _owned(after)):
        yield _event("trust_card", card=card)
    for city in _added(before["houses"], after["houses"]):
        yield _event("trust_house", seat, city=city, **chosen)
    if "fuel" in after:
        if tokens := _tokens(change, before["fuel"], after["fuel"]):
            yield _event("trust_fuel", tokens=tokens)
        return
    for city in _added(before["site_cities"], after["site_cities"]):
        yield _event("trust_site", seat, city=city, **chosen)
    for kind, count in after["on_outposts"].items():
        if count > before["on_outposts"][kind]:
            yield _event("trust_house" if kind == "house" else "trust_site", city="outpost")
    if count := after["workers"] - before["workers"]:
        yield _event("trust_workers", count=count)


def _stage(change: _Change) -> Iterator[Event]:
    if change.changed("step"):
        yield _event("step", step=change.after["step"])
    if change.changed("order"):
        yield _event("order", order=change.after["order"])
    if change.changed("uranium_phased_out"):
        yield _event("phase_out")


def _refill(change: _Change) -> Iterator[Event]:
    if change.after["phase"] == "bureaucracy" and not change.drawn and (tokens := _restocked(change)):
        yield _event("refill", tokens=tokens)


def _market(change: _Change) -> Iterator[Event]:
    before, after = change.before, change.after
    taken = [change.sale.card] if change.sale else []
    if after["trust"]:
        taken += _added(_owned(before["trust"]), _owned(after["trust"]))
    entering = _added(_on_market(before), _on_market(after))
    put_under = _added(before["deck"]["under"], after["deck"]["under"])
    for card in _added(_on_market(after) + taken, _on_market(before)):
        yield _event("card_leaves", card=card, to="under" if card in put_under else "box")
    for card in change.drawn:
        if card in entering:
            entering.remove(card)
            yield _event("card_enters", card=card)
        elif card == "step3":
            yield _event("step3_card")
        elif isinstance(card, int) or card == "flux":
            yield _event("card_discarded", card=card)
        else:
            yield _event("promo", card=card, tokens=_restocked(change))
    for card in entering:
        yield _event("card_enters", card=card)
    if change.shuffled:
        yield _event("shuffle")
    if change.changed("discounted") and after["discounted"]:
        yield _event("discount", card=after["discounted"])
    for card, amount in (_discounts(after) - _discounts(before)).items():
        yield _event("discount", card=card, amount=amount)


def _end(result: dict[str, Any]) -> Event:
    kept = {key: result[key] for key in result if key not in ("money", "rounds")}
    return _event("end", **kept, elektro=result["money"], tie_break=tie_break(result))


def _card_named(word: str) -> CardName:
    return int(word) if word.isdecimal() else word


def _added(before: list[Any], after: list[Any]) -> list[Any]:
    return [] if before == after else [*(Counter(after) - Counter(before)).elements()]


def _owned(company: Snapshot) -> list[CardName]:
    return company["plants" if "plants" in company else "cards"]


def _on_market(snapshot: Snapshot) -> list[CardName]:
    if "fuels" in snapshot:
        return snapshot["market"]
    return [card for card, copies, _ in snapshot["market"] for _ in range(copies)]


def _discounts(snapshot: Snapshot) -> Counter[CardName]:
    """Return the discount tiles on each card of Outpost's market."""
    return Counter({} if "fuels" in snapshot else {card: off for card, _, off in snapshot["market"] if off})


def _tokens(change: _Change, before: list[int], after: list[int]) -> dict[str, int]:
    """Return the change in each fuel, and leave out the fuels that did not change."""
    return {name: b - a for name, a, b in zip(change.after["fuels"], before, after, strict=True) if a != b}


def _restocked(change: _Change) -> dict[str, int]:
    if not change.changed("fuel_market"):
        return {}
    return _tokens(change, change.before["fuel_market"], change.after["fuel_market"])
