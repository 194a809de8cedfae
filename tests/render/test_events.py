import json
import zlib
from collections import Counter
from pathlib import Path

import pytest
from cases import CASES, Case, play_randomly

from pg_env import EXPANSIONS, Game, Positions, make_agent
from pg_env.games.events import events_of
from pg_env.games.outcomes import Forfeit, tie_break
from pg_env.render.narration import told

WATCHED = [case for case in CASES if case.players in (2, 4) or case.options or case.variant in EXPANSIONS]
WATCHED += [Case("central_europe", 2, {"overrides": {"money": 80}})]
VERBS = {"fuel": "buy", "house": "build", "wage": "hire", "trust_house": "trust", "trust_site": "trust"}


def of_kind(events, *kinds):
    return [event for event in events if event["kind"] in kinds]


def on_market(table):
    stacks = [entry if isinstance(entry, list) else [entry, 1] for entry in table["market"]]
    return Counter(stack[0] for stack in stacks for _ in range(stack[1]))


@pytest.fixture(scope="module", params=WATCHED, ids=str)
def played(request):
    game = play_randomly(request.param.game(seed=3, max_rounds=16))
    return game, game.events()


def test_each_seats_events_add_up_to_its_money(played):
    game, events = played
    for seat, money in enumerate(game.result()["money"]):
        assert game.board()["money"] + sum(e.get("money", 0) for e in events if e["seat"] == seat) == money
    assert not [event for event in events if event["seat"] is None and "money" in event]
    payments = game.board()["payments"]
    outages = {event["round"] for event in of_kind(events, "outage")}
    incomes = [event for event in of_kind(events, "income") if event["round"] not in outages]
    assert all(event["money"] == payments[event["powered"]] for event in incomes)
    paid_rounds = set(range(1, events[-1]["round"] + events[-1]["truncated"])) - outages
    assert len(incomes) == game.players * len(paid_rounds)


def test_the_events_rebuild_the_table(played):
    game, events = played
    table, market = game.snapshot(), Counter()
    for event in events:
        if event["kind"] == "card_enters":
            market[event["card"]] += 1
        elif event["kind"] in ("card_leaves", "trust_card", "purchase") and event["card"] in market:
            market[event["card"]] -= 1
    assert market == on_market(table)
    for seat, houses in enumerate(table["houses"]):
        own = [event for event in events if event["seat"] == seat]
        assert {event["city"] for event in of_kind(own, "house", "jump")} - {"outpost"} == set(houses)
        cards = Counter(event["card"] for event in of_kind(own, "purchase") if event["card"] in market)
        cards.subtract(event["card"] for event in of_kind(own, "scrap"))
        owned = [card for key in ("plants", "mines", "cards") if key in table for card in table[key][seat]]
        assert cards == Counter(owned)
    if trust := table["trust"]:
        assert {event["city"] for event in of_kind(events, "trust_house")} - {"outpost"} == set(
            trust["houses"]
        )
    assert of_kind(events, "step")[-1]["step"] == table["step"]


def test_each_decision_comes_first_among_the_events_of_its_move(played):
    game, events = played
    first = {event["move"]: event for event in reversed(events)}
    for number, (seat, move) in enumerate(game.history(), 1):
        event = first[number]
        verb = event["site"] if event["kind"] == "site" else VERBS.get(event["kind"], event["kind"])
        assert (event["seat"], verb, event["forced"]) == (seat, move.split()[0], False)
    assert sum(event.get("forced") is False for event in events) == len(game.history())


def test_events_are_plain_data_that_can_be_told(played):
    game, events = played
    assert json.loads(json.dumps(events)) == events
    assert all("{" not in told(game.raw.setup, event) for event in events)
    assert events[-1]["kind"] == "end"
    assert events[-1]["ranks"] == game.result()["ranks"]
    assert events_of(game.raw, since=90) == [e for e in events if e["move"] >= 90 or e["kind"] == "end"]


def test_an_auction_in_full():
    numbers = sorted(plant["number"] for plant in Game("germany", 5).board()["plants"])
    deal = {"order": [4, 3, 2, 1, 0], "market": numbers[:8], "deck": [*numbers[8:], "step3"]}
    game = Game("germany", 5, deal=deal)
    for move in ("offer 3", "bid 50"):
        game.play(move)
    when = {"move": 2, "round": 1, "phase": "auctions"}
    assert [event for event in game.events() if event["move"] == 2] == [
        when | {"kind": "bid", "seat": 4, "card": 3, "amount": 50, "forced": False},
        *(when | {"kind": "pass", "seat": s, "decision": "bid", "card": 3, "forced": True} for s in range(4)),
        when | {"kind": "purchase", "seat": 4, "card": 3, "price": 50, "money": -50},
        when | {"kind": "card_enters", "seat": None, "card": 11},
    ]


def test_the_events_rebuild_koreas_two_markets():
    game = play_randomly(Game("korea", 4, seed=0))
    board = game.board()
    for market, section, key in ((None, "fuels", "fuel_market"), ("north", "north_fuels", "north_market")):
        events = [event for event in game.events() if event.get("market") == market]
        tokens = Counter({name: fuel["start"] for name, fuel in board[section].items()})
        for event in of_kind(events, "refill"):
            tokens.update(event["tokens"])
        tokens.subtract(event["fuel"] for event in of_kind(events, "fuel"))
        assert [*tokens.values()] == game.snapshot()[key]


def test_a_forfeit_comes_before_the_first_move_that_was_made_for_its_seat():
    game = play_randomly(Game("germany", 3, seed=0, max_rounds=3))
    plain = game.events()
    last = len(game.history())
    game.raw.note_forfeit(Forfeit(1, 5, "timeout", ""))
    game.raw.note_forfeit(Forfeit(2, last, "error", ""))
    events = game.events()
    at = next(i for i, event in enumerate(plain) if event["move"] == 6)
    when = {"move": 6, "round": 1, "phase": "auctions"}
    assert events[at] == when | {"kind": "forfeit", "seat": 1, "cause": "timeout"}
    assert events[-2] == {
        "move": last,
        "round": 3,
        "phase": "over",
        "kind": "forfeit",
        "seat": 2,
        "cause": "error",
    }
    assert (events[:at] + events[at + 1 : -2], events[-1]["winners"]) == (plain[:-1], [0])


def test_a_move_with_hundreds_of_events_keeps_them_all():
    game = Game("germany", 3, seed=0, overrides={"money": 0, "payments": [0]})
    assert game.history() == []
    assert len(of_kind(game.events(), "income")) == 3 * 100


def test_the_events_are_those_that_earlier_releases_listed():
    for line in Path(__file__).parents[1].joinpath("rules", "event_digests.txt").read_text().splitlines():
        digest, name = line.split()
        case = next(case for case in CASES if str(case).replace(" ", "") == name)
        events = play_randomly(case.game(seed=3, max_rounds=30)).events()
        assert (name, f"{zlib.crc32(json.dumps(events).encode()):08x}") == (name, digest)


def test_promo_cards_and_the_trust_are_reported():
    game, agent = Game("germany", 2, seed=1, promos="all"), make_agent("greedy")
    while game.to_move is not None:
        game.play(agent.choose(game))
    events = game.events()
    drawn = {event["card"]: event["tokens"] for event in of_kind(events, "promo")}
    assert len(drawn) == 6
    assert sum(drawn["shortage"].values()) < 0 < sum(drawn["surplus"].values())
    sold = {event["card"] for event in of_kind(events, "purchase", "unsold")}
    assert drawn.keys() - sold == {"shortage", "surplus"}
    plants = {e["card"] for e in of_kind(events, "trust_card")} - {
        e["card"] for e in of_kind(events, "trust_scrap")
    }
    assert plants == set(game.snapshot()["trust"]["plants"])
    fuel = Counter({name: fuel["start"] for name, fuel in game.board()["fuels"].items()})
    for event in of_kind(events, "refill", "promo"):
        fuel.update(event["tokens"])
    for event in of_kind(events, "trust_fuel"):
        fuel.subtract({name: max(count, 0) for name, count in event["tokens"].items()})
    fuel.subtract(event["fuel"] for event in of_kind(events, "fuel"))
    assert [*fuel.values()] == game.snapshot()["fuel_market"]


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_nothing_hidden_shows_and_the_game_is_left_alone(variant):
    game = play_randomly(Game(variant, 3, seed=0), decisions=70)
    before = game.deal(), game.snapshot()
    assert game.determinize(1).deal()["deck"] != game.deal()["deck"]
    assert game.determinize(1).events() == game.events()
    assert (game.deal(), game.snapshot()) == before


@pytest.mark.parametrize(
    ("powered", "money", "winners", "expected"),
    [
        ([17, 16, 16], [0, 9, 9], [0], None),
        ([17, 17, 16], [5, 9, 20], [1], "money"),
        ([17, 17, 16], [9, 9, 20], [1], "cities"),
        ([17, 17, 16], [9, 9, 20], [0, 1], "shared"),
    ],
)
def test_the_tie_break(powered, money, winners, expected):
    assert tie_break({"powered": powered, "money": money, "winners": winners}) == expected


def test_a_game_without_its_moves_has_no_events_but_has_a_prompt():
    positions = Positions("germany", players=3, count=1, seed=0)
    positions.step(positions.action_mask().argmax(axis=1))
    with pytest.raises(ValueError, match="no history"):
        positions.game(0).events()
    assert "Recent events" not in positions.game(0).prompt()
