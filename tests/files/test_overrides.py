"""Changing a board's values and rules, and the digest that tells one game from another."""

import dataclasses
import json
import pickle
import re

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from rules.arranging import play, position, see

import pg_env
from pg_env import Game
from pg_env.cli import main
from pg_env.cli.options import parse_overrides
from pg_env.engine.options import Options
from pg_env.engine.setup import make_setup, setup_from_source
from pg_env.envs.common import EnvSettings

SHORT = {"money": 80, "end_cities": 9}


def test_overrides_change_their_values_and_keep_the_rest():
    game, usual = Game("germany", 3, seed=0, overrides=SHORT), Game("germany", 3, seed=0)
    expected = usual.board() | {"money": 80}
    expected["players"]["3"]["end_cities"] = 9
    assert (game.board(), game.deal(), game.layout.hash) == (expected, usual.deal(), usual.layout.hash)
    assert see(game, "money") == [80] * 3
    assert Game("germany", 3).board()["money"] == 50
    games = pg_env.simulate("germany", ["heuristic"] * 3, 20, seed=0, overrides=SHORT)
    assert set(games.cities.max(axis=1)) <= {9, 10, 11, 12}


@pytest.mark.parametrize(
    "overrides",
    [
        {"refill": {"coal": [1, 2, 3]}},
        {"refill": {"Coal": {3: np.array([1, 2, 3])}}},
        {"fuels": {"coal": {"refill": {"3": (1, 2, 3)}}}},
    ],
)
def test_a_refill_is_changed_for_one_fuel(overrides):
    game = position(phase="bureaucracy", fuel_market=[0, 0, 0, 0], overrides=overrides)
    assert see(game, "fuel_market") == [1, 2, 1, 1]


def test_payments_and_thresholds_are_the_ones_played():
    overrides = {"payments": [7, 40], "step2_cities": 2}
    game = position(phase="bureaucracy", plants=[[33]], cities=[2], overrides=overrides)
    assert see(play(game, "run 33"), "money", "step") == ([90, 57, 57], 2)


def test_a_rule_is_switched_off_or_borrowed_from_another_map():
    assert see(Game(overrides={"discount": False}), "discounted") is None
    assert (
        see(position(phase="resources", fuel_market=[0], overrides={"storage_coal_price": 9}), "fuel_prices")[
            0
        ]
        == 9
    )
    assert (
        see(
            Game("benelux", overrides={"current_market": 2, "next_ecological_on_sale": False}),
            "current_market",
        )
        == 2
    )
    assert "flux" in Game("europe", overrides={"has_promos": True}, promos="all").deal()["deck"]


def test_records_pickles_and_environments_keep_the_overrides(tmp_path):
    game = play_randomly(Game("outpost", 3, seed=0, overrides=SHORT), decisions=60)
    game.save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_bytes())["options"] == {"overrides": SHORT}
    env = gymnasium.make("PowerGrid/Outpost-v0", players=3, overrides=SHORT)
    env.reset(seed=0)
    others = [Game.load(tmp_path / "game.json"), pickle.loads(pickle.dumps(game)), env.unwrapped.game]
    assert [other.board() for other in others] == [game.board()] * 3


@pytest.mark.parametrize(
    ("variant", "overrides", "message"),
    [
        (
            "germany",
            {"monney": 80},
            "'monney' is not a value or a rule that can be changed; did you mean 'money'?",
        ),
        ("germany", {"rules": "usa"}, "'rules' is not a value or a rule that can be changed"),
        ("germany", {"money": -1}, "money: Input should be greater than or equal to 0"),
        ("germany", {"money": {1}}, "must be plain data"),
        ("germany", {"discount": "no"}, "discount: Input should be a valid boolean"),
        ("germany", {"refill": [1, 2, 3]}, "refill: must be a dict"),
        ("germany", {"refill": {"gas": [1, 2, 3]}}, "refill: 'gas' is not among the board's fuels"),
        ("germany", {"without": [777]}, "without: there is no card 777"),
        ("germany", {"areas": 7}, "areas: asks for 7 areas, and the map has only 6"),
        ("germany", {"areas": 1}, "cities: too few cities to end the game"),
        ("germany", {"houses": 10}, "end_cities: a player has only 10 houses"),
        ("germany", {"boxed": 4}, "boxed: cannot be combined with boxed_plugs"),
        ("germany", {"boxed_plugs": 5}, "boxed_plugs: set-up draws 9 and boxes 5"),
        ("germany", {"current_market": 9}, "current_market: is more than market_size (8)"),
        (
            "germany",
            {"discount": False, "second_purchase": True},
            "second_purchase: does nothing without discount",
        ),
        ("germany", {"top_cards": [41]}, "top_cards: there is no plant 41"),
        ("germany", {"top_cards": [20], "step2_cards": [20]}, "step2_cards: 20 is also among the top_cards"),
        ("germany", {"top_cards": [20], "without": [20]}, "without: the rules give plant 20 a place"),
        ("germany", {"opening_plugs": [3, 4]}, "opening_plugs: set-up draws 9, of 2"),
        ("germany", {"uranium_areas": ["mauve"]}, "uranium_areas: unknown area 'mauve'"),
        ("germany", {"cheaper_fuel": {"coal": "Wien"}}, "cheaper_fuel: unknown city 'Wien'"),
        ("germany", {"hybrid_fuels": ["coal", "gas"]}, "plants[2].fuel: gas is not among the board's fuels"),
        ("germany", {"trust_houses": 3}, "trust_setup_houses: is more than trust_houses (3)"),
        ("bremen", {"phase_out_plant": 39}, "phase_out_plant: uranium is not among the board's fuels"),
        ("manhattan", {"step2_cards": [20]}, "step2_cards: cannot be combined with staged_deck"),
        ("manhattan", {"step2_cities": 5}, "step2_cities: these rules have no Step 2"),
        ("outpost", {"discount": True}, "discount: of Outpost's rules only houses, "),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_what_cannot_work_is_refused_by_name(variant, overrides, message):
    with pytest.raises(ValueError, match=f"^overrides: {re.escape(message)}"):
        Game(variant, overrides=overrides)


def test_the_flag_takes_numbers_switches_lists_words_and_paths():
    flags = [
        "money=80",
        "discount = False",
        "refill.coal=[2,3,4]",
        "refill.oil=[1,1,1]",
        "cheaper_fuel.coal=Essen",
    ]
    assert parse_overrides(flags) == {
        "money": 80,
        "discount": False,
        "refill": {"coal": [2, 3, 4], "oil": [1, 1, 1]},
        "cheaper_fuel": {"coal": "Essen"},
    }
    for flags, cause in (
        (["money"], "takes NAME=VALUE"),
        (["money=1", "money=2"], "sets 'money' twice"),
        (["payments=[1,"], "is not valid JSON"),
    ):
        with pytest.raises(ValueError, match=cause):
            parse_overrides(flags)


def digest(variant="germany", players=4, **options):
    return make_setup(variant, players, options).digest


@pytest.mark.parametrize(
    ("revision", "germany", "russia"),
    [
        (2, "1a179c329839af011e60179642951e43", "ddeb65d6e349f00343db9197ae392be9"),
        (3, "d5855f7489388d5ac9ab40aa7eed3703", "305b07b5067e2d8b77bf294b4d2babbf"),
    ],
)
def test_the_digest_never_changes(revision, germany, russia):
    assert setup_from_source(("germany", 1), 4, {}, revision).digest == germany
    assert setup_from_source(("russia", 1), 2, {"hidden_money": True}, revision).digest == russia


def test_the_digest_ignores_how_a_game_was_described():
    board = Game().board()
    undrawn = [{key: city[key] for key in ("name", "area")} for city in board["cities"]]
    assert digest(board | {"name": "Mine", "credit": "", "cities": undrawn}) == digest()
    assert digest(overrides={"money": 50, "discount": True}, max_rounds=100) == digest()
    assert digest(overrides={"money": 80}) == digest(board | {"money": 80})
    assert digest(overrides={"has_promos": False}) == digest()
    assert setup_from_source(("italy", 1), 4, {}).digest == digest("italy")


def test_the_digest_tells_apart_games_of_one_layout():
    links = [[a, b, cost + 1] for a, b, cost in Game().board()["links"]]
    changes = [{"links": links}, {"payments": [100]}, {"discount": False}, {"end_cities": 12}]
    digests = [digest(overrides=change) for change in changes]
    digests += [digest(), digest(max_rounds=9), digest(areas=["green", "brown", "red", "yellow"])]
    digests += [setup_from_source(("germany", 1), 4, {}, rules_revision=1).digest]
    assert len(set(digests)) == len(digests)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"players": {"3": {"end_cities": 10}}}, "players.3: has no effect with 4 players"),
        ({"refill": {"coal": {"3": [1, 1, 1]}}}, "refill.coal.3: has no effect"),
        ({"fuels": {"coal": {"refill": {"3": [1, 1, 1]}}}}, "fuels.coal.refill.3: has no effect"),
        ({"end_cities": 12, "players": {"4": {"end_cities": 10}}}, "contradicted by players.4.end_cities"),
        ({"discount": False, "rule_changes": {"discount": True}}, "contradicted by rule_changes.discount"),
        ({"refill": {"oil": [1, 1, 1]}, "fuels": {"oil": {"refill": [2, 2, 2]}}}, "is also given as"),
        ({"trust_houses": 12}, "only 2 players play against the Trust"),
    ],
)
def test_an_override_that_cannot_take_effect_is_refused_unless_it_is_stored(overrides, cause):
    with pytest.raises(ValueError, match=cause):
        pg_env.Game("germany", 4, overrides=overrides)
    assert setup_from_source(("germany", 1), 4, {"overrides": overrides}).players == 4


def test_a_mixed_batch_takes_an_override_for_any_of_its_player_counts():
    overrides = {"players": {"3": {"end_cities": 10}}}
    settings = EnvSettings("germany", [3, 4], True, observation="choices", overrides=overrides)
    assert [setup.board.table(setup.players).end_cities for setup in settings.setups] == [10, 17]


@pytest.mark.parametrize(
    "overrides",
    [
        {"market_size": 9},
        {"market_size": 9, "current_market": 9, "money": 999},
        {"current_market": 6, "next_ecological_on_sale": True},
        {"market_size": 4, "current_market": 1},
    ],
    ids=str,
)
def test_masks_and_choices_hold_every_offer_of_any_market(overrides):
    bot, game = pg_env.make_agent("heuristic"), pg_env.Game("germany", 4, seed=0, overrides=overrides)
    while game.to_move is not None:
        if game.snapshot()["decision"] == "offer":
            assert sorted(map(game.move_of, game.action_mask().nonzero()[0])) == sorted(game.legal_moves())
            assert sorted(moves[0] for moves in game.choices()) == sorted(game.legal_moves())
        game.play(bot.choose(game))


def test_the_entities_refuse_prices_that_they_cannot_show():
    cities = [city | {"spaces": [300, 400, 500]} for city in pg_env.Game().board()["cities"]]
    with pytest.raises(ValueError, match="prices up to 255"):
        pg_env.Game(overrides={"cities": cities}).observe(0, "entities")


@pytest.mark.parametrize("command", ["play", "tournament", "train"])
def test_every_command_that_makes_games_takes_every_option_of_a_game(command, capsys):
    assert main([command, "--help"]) == 0
    flags = capsys.readouterr().out.split()
    for field in dataclasses.fields(Options):
        assert "--" + field.name.replace("_", "-").replace("overrides", "override") in flags
