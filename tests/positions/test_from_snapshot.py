import copy
import json
import pickle
import random
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from cases import CASES, PLAIN_CASES, Case, play_randomly, random_action

import pg_env
from pg_env import Game, Positions
from pg_env.cli import main
from pg_env.engine.restoring import PositionError
from pg_env.engine.state import SECOND_SHUFFLE
from pg_env.render.position import games_so_far

OBSERVATIONS = ("floats", "choices", "entities")
SAMPLE = Path(__file__).parents[1] / "files" / "samples" / "record-with-start.json"
DERIVED = ("cities", "current_market", "fuel_supply", "fuel_prices", "sites", "labor_market", "wage")
TABLE = {
    "money": [41, 30, 55],
    "areas": ["green", "brown", "red"],
    "market": [11, 12, 14, 15, 20, 23, 26, 31],
    "round": 3,
    "plants": [[4, 10], [5, 13], [8]],
    "houses": [["Essen", "Duisburg", "Münster"], ["hamburg", "Kiel"], ["Berlin"]],
}
MAPS = [
    Case("northern_europe", 3, {"promos": "all"}),
    Case("south_africa", 2, {"starting_cities": True}),
    Case("uk_ireland", 2, {"promos": "all"}),
    Case("japan", 2, {}),
    Case("china", 4, {}),
    Case("middle_east", 3, {}),
    Case("korea", 3, {}),
    Case("india", 3, {}),
    Case("australia", 3, {}),
]
VARIED = [
    Case("germany", 2, {"promos": "all", "starting_cities": True}),
    Case("manhattan", 2, {"promos": "all"}),
    Case("spain_portugal", 3, {"promos": "all"}),
    Case("europe", 4, {}),
    Case("outpost", 2, {}),
]


def rest_of_deal(game, final):
    """The cards that are face down in `game`, and the shuffle that is yet to come on its way to `final`."""
    s, names = game.raw.states[0], game.raw.setup.card_names
    deck = [names[card] for card in s.pile[s.drawn : s.pile_size]]
    done = 2 if s.drawn >= SECOND_SHUFFLE else s.shuffled
    return {"deck": deck, "shuffles": final.deal()["shuffles"][done:]}


def seen(game):
    observations = []
    for name in OBSERVATIONS:
        observation = game.observe(observation=name)
        tables = observation.values() if isinstance(observation, dict) else [observation]
        observations.append([np.asarray(table).tobytes() for table in tables])
    return game.snapshot(), game.legal_moves(), game.result(), observations


def whole_game(case, seed):
    game, rng, games, actions = case.game(seed), random.Random(seed), [], []
    while game.to_move is not None:
        games.append(game.clone())
        actions.append(random_action(game, rng))
        game.step(actions[-1])
    return [*games, game], actions


def kind_of_position(snapshot):
    return str([snapshot.get(key) for key in ("phase", "decision", "pending", "step", "step3_drawn")])


def check_whole_game(case, seed, every):
    games, actions = whole_game(case, seed)
    kinds = set()
    for i, game in enumerate(games):
        snapshot = json.loads(json.dumps(game.snapshot()))
        is_new = kind_of_position(snapshot) not in kinds
        if not is_new and i % every:
            continue
        kinds.add(kind_of_position(snapshot))
        deal = rest_of_deal(game, games[-1])
        twin = Game.from_snapshot(snapshot, case.variant, seed=i, deal=deal, **case.options)
        assert seen(twin) == seen(game)
        ahead = len(actions) if i % every == 0 else min(i + 40, len(actions))
        for action in actions[i:ahead]:
            twin.step(action)
        assert seen(twin) == seen(games[ahead])
    return kinds


@pytest.mark.parametrize("case", [c for c in CASES if c.players == 2 or c not in PLAIN_CASES] + MAPS, ids=str)
def test_a_position_comes_back_and_plays_on_as_the_original(case):
    assert len(check_whole_game(case, 0, every=500)) > 3


@pytest.mark.parametrize("promo", ["transformer", "theme_park", "supply_contract"])
def test_a_promo_auction_amid_the_building_phase_comes_back(promo):
    table = TABLE | {"phase": "building", "to_move": 1, "market": [3, 6, 7, 9, 11, 12, 14, 15]}
    table |= {"houses": [["Essen", "Duisburg"], ["Hamburg", "Kiel"], ["Berlin"]]}
    games = (Game.from_snapshot(table, "germany_2004", seed=seed, promos=[promo]) for seed in range(999))
    game = next(game for game in games if game.deal()["deck"][0] == promo)
    game.play("build Lübeck")
    assert game.snapshot()["auction"]["card"] == promo
    final = play_randomly(game.clone())
    deal = rest_of_deal(game, final)
    twin = Game.from_snapshot(game.snapshot(), "germany_2004", deal=deal, promos=[promo])
    assert seen(twin) == seen(game)
    assert seen(play_randomly(twin)) == seen(final)


def midgame(case, seed=1, decisions=70):
    snapshot = play_randomly(case.game(), decisions=decisions).snapshot()
    return Game.from_snapshot(snapshot, case.variant, seed=seed, **case.options)


def assert_replays(game, start, path):
    game.save(path)
    loaded = Game.load(path)
    assert (loaded.snapshot(), loaded.deal(), loaded.history()) == (
        game.snapshot(),
        game.deal(),
        game.history(),
    )
    assert loaded.raw.start == start.raw.start


@pytest.mark.parametrize("case", VARIED + MAPS, ids=str)
def test_the_seed_deals_only_what_is_hidden(case):
    one, other = midgame(case, 1), midgame(case, 2)
    assert seen(one) == seen(other)
    assert midgame(case, 1).deal() == one.deal() != other.deal()
    assert pickle.dumps(one.determinize(3)) == pickle.dumps(other.determinize(3))


@pytest.mark.parametrize("case", VARIED, ids=str)
def test_history_events_and_records_begin_at_the_position(case, tmp_path):
    start = midgame(case)
    assert start.history() == start.events() == []
    game = play_randomly(start.clone(), decisions=40).determinize(5)
    game = play_randomly(pickle.loads(pickle.dumps(game)))
    assert_replays(game, start, tmp_path / "game.json")
    assert games_so_far(game)[0].snapshot() == start.snapshot()
    changes = [event for event in game.events() if "money" in event]
    for seat, money in enumerate(start.snapshot()["money"]):
        assert money + sum(e["money"] for e in changes if e["seat"] == seat) == game.result()["money"][seat]


def test_a_stored_record_with_a_start_opens_and_replays(tmp_path):
    game = Game.load(SAMPLE)
    assert game.aids["hints"] == [1, 0, 0]
    assert game.history()[0] == (0, "offer 11")
    assert not main(["replay", str(SAMPLE), "--out", str(tmp_path / "game.html")])
    assert "Duisburg" in (tmp_path / "game.html").read_text(encoding="utf-8")


def test_a_batch_keeps_the_start_of_each_game(tmp_path):
    starts = [
        Game.from_snapshot(TABLE, seed=0),
        Game("germany", 3, seed=0),
        Game.from_snapshot(TABLE | {"round": 4}),
    ]
    batch = Positions.of([Positions.of(starts), starts[0]], keep_moves=True).take([3, 1, 2]).determinize(0)
    played = pickle.loads(pickle.dumps(batch)).play_out(["greedy"] * 3, seed=0)
    for row, start in enumerate(starts):
        assert_replays(played.game(row), start, tmp_path / "game.json")


def test_every_environment_records_a_game_from_a_position_and_then_a_new_one(tmp_path):
    start, arguments = Game.from_snapshot(TABLE, seed=0, max_rounds=4), {"players": 3, "max_rounds": 4}

    def folder(name):
        return arguments | {"record_dir": tmp_path / name}

    single = gymnasium.make("PowerGrid/Germany-v0", **folder("single"))
    vector = gymnasium.make_vec("PowerGrid/Germany-v0", 2, **folder("vector"))
    aec, parallel = pg_env.env(**folder("aec")), pg_env.parallel_env(**folder("parallel"))
    self_play = pg_env.SelfPlayEnv(num_envs=2, **folder("self-play"))
    for env in (single, vector, aec, parallel, self_play):
        env.reset(seed=0, options={"game": start})
    for env in (single, aec, parallel):
        while (game := env.unwrapped.game).to_move is not None:
            action = game.action_mask().argmax()
            env.step(dict.fromkeys(env.agents, action) if env is parallel else action)
    for envs in (vector.unwrapped, self_play):
        for _ in range(150):
            envs.step([envs.game(row).action_mask().argmax() for row in (0, 1)])
    for name in ("single", "vector", "aec", "parallel", "self-play"):
        starts = [Game.load(path).raw.start for path in (tmp_path / name).iterdir()]
        assert set(starts) == (
            {start.raw.start, None} if name in ("vector", "self-play") else {start.raw.start}
        )


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_smallest_snapshot_is_the_first_auction(case):
    full = case.game().snapshot()
    needed = {key: full[key] for key in ("money", "areas", "market", "blocked", "link_costs") if key in full}
    snapshot = Game.from_snapshot(needed, case.variant, seed=0, **case.options).snapshot()
    assert (snapshot["round"], snapshot["decision"], snapshot["to_move"]) == (1, "offer", 0)
    if case.variant == "middle_east":  # Set-up boxes barred plants, of which the market shows nothing.
        return
    for key in ("face_down", "on_top", "under", "unseen"):
        assert snapshot["deck"][key] == full["deck"][key]


def test_what_is_left_out_follows_from_the_rest():
    table = TABLE | {"to_move": 1, "fuel": [[4, 0, 0, 0], [2, 2, 0, 0], [0] * 4], "deck": {"face_down": 12}}
    snapshot = Game.from_snapshot(table, seed=0).snapshot()
    assert (snapshot["cities"], snapshot["order"], snapshot["may_buy"]) == ([3, 2, 1], [0, 1, 2], [1, 2])
    assert (snapshot["fuel_market"][0], snapshot["fuel_supply"][0]) == (18, 0)
    assert (snapshot["deck"]["face_down"], snapshot["deck"]["under"]) == (12, [50, 46])
    auction = {"card": 14, "high_bid": 16, "high_bidder": 2}
    assert Game.from_snapshot(TABLE | {"auction": auction}).legal_moves()[0] == "bid 17"


def test_a_seat_without_a_choice_is_played_for(tmp_path):
    game = Game.from_snapshot(TABLE | {"phase": "building", "money": [41, 30, 0]}, seed=0)
    assert (game.to_move, game.history()) == (1, [])
    assert [(event["kind"], event["seat"], event["forced"]) for event in game.events()] == [("pass", 2, True)]
    assert_replays(play_randomly(game.clone(), decisions=9), game, tmp_path / "game.json")


AUCTION = {"card": 11, "high_bid": 31, "high_bidder": 1}
REFUSALS = [
    (
        {"plants": [[4, 11], [5], [8]]},
        ("market",),
        "two places: the plants of seat 0 and the market",
    ),
    ({"plants": [[3, 4, 6, 7], [5], [8]]}, ("new_plant",), "choose the one that it has just bought"),
    ({"plants": [[3, 4, 6, 7], [5], [8]], "phase": "building"}, ("plants", 0), "three plants at most"),
    ({"plants": [[41], [5], [8]]}, ("plants", 0), "This game has no card 41"),
    ({"plants": [[4], [5]]}, ("plants",), "Enter the plants for each of the 3 players"),
    ({"fuel": [[4, 0, 0, 0]] * 3, "fuel_market": [24, 0, 0, 0]}, ("fuel_market", 0), "36 coal, but the box"),
    ({"fuel": [[0, 0, 0, 1], [0] * 4, [0] * 4]}, ("fuel", 0), "Seat 0 has more fuel than its plants store"),
    ({"fuel": [[0] * 4, ["4-", 0, 0, 0], [0] * 4]}, ("fuel", 1, 0), "the fuel needs a whole number"),
    ({"houses": [["Kiel"], ["Kiel"], []]}, ("houses", 1), "Kiel has 2, and room for 1 in Step 1"),
    ({"houses": [["Passau"], [], []]}, ("houses", 0), "Passau is outside the playing zone"),
    ({"cities": [3, 2, 2]}, ("cities",), "the rest of the position makes that 3, 2, 1"),
    ({"market": [11, 12, 14]}, ("market",), "fills 3 spaces, but at this point of the game it has 8"),
    ({"step": 2}, ("step",), "Step 2 begins with 7 cities"),
    ({"round": 0}, ("round",), "The round must be from 1 to 100, not 0"),
    ({"phase": "over"}, ("phase",), "over only once a seat has 17 cities"),
    ({"auction": {"card": 20}}, ("auction", "card"), "20 is not on sale"),
    ({"auction": AUCTION}, ("auction", "high_bid"), "Seat 1 has only 30 Elektro, and cannot bid 31"),
    ({"auction": AUCTION | {"high_bidder": None}}, ("auction", "high_bidder"), "Choose who has bid 31"),
    ({"deck": {"face_down": 40}}, ("deck", "face_down"), "must be from 1 to 22, not 40"),
    ({"money": [41, -1, 55]}, ("money", 1), "cannot be below 0"),
    ({"trust": {"plants": [3]}}, ("trust",), "Only two players"),
    ({"recent": {"this_round": [[0] * 8]}}, ("recent", "this_round"), "8 numbers for each player"),
    ({"jumped": [False] * 3}, ("jumped",), "Unknown key 'jumped'"),
]


@pytest.mark.parametrize(
    ("change", "field", "reason"), REFUSALS, ids=[reason[:30] for *_, reason in REFUSALS]
)
def test_an_impossible_position_is_refused_with_its_field_and_its_cause(change, field, reason):
    with pytest.raises(PositionError) as refusal:
        Game.from_snapshot(TABLE | change)
    error = pickle.loads(pickle.dumps(refusal.value))
    assert error.field == field
    assert reason in error.reason


def test_numpy_values_and_tuples_are_read_as_plain_ones():
    table = TABLE | {"money": np.array(TABLE["money"]), "market": tuple(np.int64(TABLE["market"]))}
    assert Game.from_snapshot(table, seed=0).snapshot() == Game.from_snapshot(TABLE, seed=0).snapshot()


def test_the_discount_stays_until_a_lower_plant_is_known_to_be_bought():
    def discounted(**change):
        return Game.from_snapshot(TABLE | change, seed=0).snapshot()["discounted"]

    assert discounted(to_move=2) == 11
    assert discounted(to_move=2, discounted=None) is None
    assert discounted(to_move=2, round=1) is None


@pytest.mark.parametrize("market", [TABLE["market"], TABLE["market"][:-1]], ids=["replaced", "not yet"])
def test_four_plants_are_a_decision_to_scrap(market):
    table = TABLE | {"plants": [[4, 10], [3, 5, 6, 13], [8]], "new_plant": 13, "market": market}
    game = Game.from_snapshot(table, seed=0)
    assert (game.to_move, game.legal_moves()) == (1, ["scrap 3", "scrap 5", "scrap 6"])
    game.play("scrap 3")
    assert (game.snapshot()["plants"][1], len(game.snapshot()["market"])) == ([5, 6, 13], 8)


def test_a_snapshot_without_recent_payments_has_none():
    snapshot = play_randomly(Game(seed=0), decisions=90).snapshot()
    assert np.sum(snapshot.pop("recent")["last_round"]) > 0
    assert not np.any([*Game.from_snapshot(snapshot).snapshot()["recent"].values()])


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_a_seats_own_view_is_a_position(variant, tmp_path):
    games, _ = whole_game(Case(variant, 3, {"hidden_money": True, "max_rounds": 4}), 0)
    for game in games[:-1:3]:
        view = game.snapshot(0)
        twin = Game.from_snapshot(view, variant, seed=0, max_rounds=4)
        assert twin.snapshot() == twin.snapshot(0) == view
        assert twin.snapshot(1)["money"] == [None] * 3
        if game.to_move == 0:
            assert seen(twin)[1:] == seen(game)[1:]
    assert_replays(play_randomly(twin.clone(), decisions=2), twin, tmp_path / "game.json")
    with pytest.raises(PositionError, match="enter the money of seat 1"):
        Game.from_snapshot(view, variant, hidden_money=False)


def test_a_deck_that_contradicts_the_position_is_refused():
    game = Game.from_snapshot(TABLE, seed=0)
    deck = game.deal()["deck"]
    for wrong in (deck[1:], deck[::-1], [11, *deck[1:]]):
        with pytest.raises(ValueError, match="deal: deck: does not agree"):
            Game.from_snapshot(game.snapshot(), deal={"deck": wrong})


def mutated(value, other, rng):
    """Return a value with one part left out, changed, or taken from another position."""
    if isinstance(value, dict | list) and value and rng.random() < 0.8:
        value, key = copy.copy(value), rng.choice([*value] if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.15:
            del value[key]
        else:
            is_shared = isinstance(value, dict) and isinstance(other, dict)
            value[key] = mutated(value[key], other.get(key) if is_shared else other, rng)
        return value
    near = [value - 1, value + 1, not value] if isinstance(value, int) else []
    near += [value * 2] if isinstance(value, list) else []
    odd = rng.choice([None, 0, 200, 10**20, "draw", [], {}, [[]], 1.5])
    return rng.choice([other, other, *near, *near, odd])


def check_mutations(case, seed, count, path):
    rng, accepted = random.Random(seed), 0
    kinds = {}
    for game in whole_game(case, seed)[0]:
        kinds.setdefault(kind_of_position(snapshot := game.snapshot()), []).append(snapshot)
    for _ in range(count):
        snapshot, other = (rng.choice(rng.choice([*kinds.values()])) for _ in range(2))
        left_out = rng.choice([0, 0.03, 0.15])
        snapshot = {key: snapshot[key] for key in snapshot if key not in DERIVED and rng.random() >= left_out}
        for _ in range(rng.randint(1, 3)):
            snapshot = mutated(snapshot, other, rng)
        try:
            start = Game.from_snapshot(snapshot, case.variant, seed=seed, **case.options)
        except PositionError as error:
            is_quoting = re.search("has no|Unknown key|is a dict", error.reason)
            assert is_quoting or not re.search(r"None|[\[\]{}]|np\.", error.reason), error.reason
            continue
        except ValueError as error:
            assert str(error).startswith("players: ")
            continue
        accepted += 1
        seen(start)
        game = play_randomly(start.clone(), seed, decisions=12).determinize(seed)
        assert_replays(game, start, path)
        end = Positions.of([game], keep_moves=True).play_out(["heuristic"] * case.players, seed).game(0)
        for position in (game, end):
            again = Game.from_snapshot(position.snapshot(), case.variant, **case.options)
            assert seen(again) == seen(position)
    return accepted


@pytest.mark.parametrize("case", VARIED + MAPS, ids=str)
def test_a_changed_snapshot_is_refused_or_plays_on(case, tmp_path):
    assert 0 < check_mutations(case, 0, 40, tmp_path / "game.json") < 40
