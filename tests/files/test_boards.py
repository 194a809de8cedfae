import copy
import hashlib
import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from files.made_boards import grid_board, second_outpost, written
from rules.arranging import idle_until, play

import pg_env
from pg_env import EXPANSIONS, VARIANTS, Game
from pg_env.agents.simulation import play_games
from pg_env.cli import main
from pg_env.components import limits, loader
from pg_env.components.built_in import built_in_board
from pg_env.components.loader import load_board
from pg_env.engine.setup import setup_from_source
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame

SAMPLE = Path(__file__).parent / "samples" / "board-format-1.json"
GERMANY = built_in_board("germany").to_data()
TABLE = {"areas": 3, "step2_cities": 3, "end_cities": 6}

# Never change an entry. To correct a board, add its next revision as a new file, and pin that too.
REVISIONS = {
    "bremen-1": "62a2b869c060622d",
    "europe-1": "12d2dd725d2f9eab",
    "germany-1": "9d27d130eaafc976",
    "manhattan-1": "45d3e66cf763bb8d",
    "north_america-1": "6aec90637ccfdc46",
    "outpost-1": "ac983857f777ce12",
    "usa-1": "fe3b5812281f7d9e",
    "baden_wurttemberg-1": "4fd8992260140d29",
    "benelux-1": "e2ba746c84f96f25",
    "brazil-1": "6fbc9e80e771936e",
    "central_europe-1": "a89ef584e53921df",
    "france-1": "f0c894db30a4f267",
    "germany_2004-1": "d4e20d960323f9d3",
    "italy-1": "100257c59a9ea64b",
    "quebec-1": "a31eb67d57b6decc",
    "russia-1": "0e456d637f95199b",
    "spain_portugal-1": "a60f104ffa517e3f",
    "usa_2004-1": "97d8c764e6ae347f",
    "baden_wurttemberg-2": "b4b545e29505061d",
    "benelux-2": "9cd19871a77953f7",
    "brazil-2": "4994057ed89f05a6",
    "central_europe-2": "1c03997db25199ea",
    "france-2": "b006b82ba1db0494",
    "italy-2": "fbcc73fab4f31829",
    "outpost-2": "9f639fb5d3eacccd",
    "quebec-2": "a660ea3394201c06",
    "russia-2": "6e14d06b375fece1",
    "spain_portugal-2": "cbbef4b22c768a01",
    "northern_europe-1": "b0ce083fcd49378d",
    "south_africa-1": "131a82828eabbb6d",
    "uk_ireland-1": "9a655ca2902c60ed",
    "japan-1": "e69925f73f0de87b",
    "china-1": "bcee43e25cf05099",
    "middle_east-1": "5ed8c0babbc0bf12",
    "korea-1": "8dbb75e4ab60c98d",
    "india-1": "0aa16910b815224d",
    "australia-1": "f2a9711fc8292407",
}


def sample():
    return json.loads(SAMPLE.read_text(encoding="utf-8"))


def digest(board):
    """Of all that bears on play."""
    data = board.to_data()
    data.pop("credit")
    for city in data["cities"]:
        del city["at"]
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def test_no_revision_of_a_built_in_board_ever_changes():
    found = {}
    for path in Path(loader.__file__).parent.glob("boards/*.json"):
        name, revision = path.stem.split("-")
        assert built_in_board(name, int(revision)).revision == int(revision)
        found[path.stem] = digest(built_in_board(name, int(revision)))
    assert found == REVISIONS


def test_the_sample_of_format_1_still_opens():
    game = Game(SAMPLE, 3, seed=0)
    board = game.board()
    assert (board["name"], game.snapshot()["money"]) == ("Île Verte", [60, 60, 60])
    assert board["cities"][3] == {"name": "Ås", "area": "north", "spaces": [8, 14], "at": [14, 7]}
    assert board["links"][2] == ["Mühlbach", "Ås", 0]
    assert board["plants"] == Game("germany").board()["plants"]


def test_the_sample_of_format_1_plays_as_it_did_in_release_0_2():
    setup = setup_from_source(json.dumps(load_board(SAMPLE).to_data()), 3, {}, rules_revision=2)
    agents = [pg_env.make_agent(name) for name in ("random", "greedy")]
    games = play_games(setup, agents, np.tile([1, 2, 2], (20, 1)), 0, np.arange(20))
    assert (games.money.sum(axis=0).tolist(), games.decisions.sum()) == ([163, 222, 291], 2165)


@pytest.mark.parametrize("variant", VARIANTS + EXPANSIONS)
def test_a_games_board_plays_as_its_variant(variant):
    built_in = Game(variant, 3, seed=5)
    mine = Game(built_in.board(), 3, seed=5)
    assert (mine.board(), mine.layout.hash) == (built_in.board(), built_in.layout.hash)
    assert play_randomly(mine).snapshot() == play_randomly(built_in).snapshot()


def test_a_dict_is_read_as_its_file_and_not_kept():
    data = sample()
    game = Game(data, 3, seed=0)
    assert game.board() == Game(SAMPLE, 3).board()
    data["money"] = np.int64(70)
    assert (game.board()["money"], Game(data, 3).snapshot()["money"]) == (60, [70] * 3)
    with pytest.raises(ValueError, match=r"Île Verte: must be plain data: .* is not a number"):
        Game(data | {"money": object()}, 3)


def test_a_board_that_names_an_expansion_takes_its_rules_and_components():
    board = Game({"format": 1, "rules": "Russia", "money": 70, "rule_changes": {"discount": False}}).board()
    russia = Game("russia").board()
    assert board["rule_changes"] == russia["rule_changes"] | {"discount": False}
    assert (board["money"], board["cities"], board["players"]) == (70, russia["cities"], russia["players"])


def test_an_area_may_lie_in_pieces_that_other_areas_join():
    data = grid_board(columns=7, rows=4, areas=4) | {"players": {"3": TABLE | {"areas": 2}}}
    for city in data["cities"]:
        city["area"] = city["area"].replace("band 2", "band 0")
    assert {tuple(Game(data, 3, seed=seed).deal()["areas"]) for seed in range(20)} == {("band 0", "band 1")}


def test_two_spaces_may_open_in_step_1():
    data = sample()
    for city in data["cities"]:
        city |= {"spaces": [1, 2, 3], "opens": [1, 1, 3]}
    game, costs = idle_until(Game(data, 3, seed=0), phase="building"), []
    while "build Ås" in game.legal_moves():
        costs.append(game.cost("build Ås"))
        play(game, "build Ås, pass")
    assert (costs, game.snapshot()["phase"]) == ([1, 2], "building")


@pytest.mark.parametrize(
    ("data", "doubt"),
    [
        ({"players": {"3": TABLE | {"without": [777]}}}, "players.3.without: there is no card 777"),
        (
            sample() | {"players": {"3": TABLE | {"areas": 5}}},
            "players.3.areas: asks for 5 areas, and the map has",
        ),
        ({"players": {"3": TABLE | {"step2_cities": 6}}}, "players.3.step2_cities: is not below end_cities"),
        (
            {"players": {"3": TABLE | {"areas": 6, "blocked": {"7": 0}}}},
            "blocked: no city's first space costs 7",
        ),
        (
            second_outpost()
            | {"players": {"3": TABLE | {"areas": 2, "workers_per_wage": 2, "blocked": {"9": 1}}}},
            "players.3.blocked: Outpost's rules block no spaces",
        ),
        (
            GERMANY | {"plants": [plant for plant in GERMANY["plants"] if plant["fuel"] != "uranium"]},
            "fuels.uranium: no plant burns it",
        ),
        (
            sample()
            | {"rules": "recharged", "rule_changes": {"staged_deck": True}}
            | {"players": {"3": {"areas": 2, "end_cities": 3}}},
            "cities[3].spaces: the game never leaves Step 1",
        ),
        (
            json.loads(json.dumps(sample()).replace('"north"', '"North."', 1)),
            "cities[1].area: 'north' counts as another area than 'north.'",
        ),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_value_that_can_have_no_effect_is_refused_unless_it_is_stored(data, doubt, tmp_path):
    data = {"format": 1, "rules": "germany"} | data
    for board in (data, written(tmp_path, data)):
        with pytest.raises(ValueError, match=re.escape(doubt)):
            Game(board, 3)
    stored = game_of(RawGame.dealt(setup_from_source(json.dumps({"name": "old"} | data), 3, {}), 0))
    stored.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").snapshot() == stored.snapshot()


def test_what_a_board_inherits_is_no_slip():
    assert len(Game(grid_board(areas=2), 5).snapshot()["areas"]) == 2


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_printed_board_plays_as_the_built_in_one(variant, tmp_path, capsysbinary):
    assert main(["board", variant]) == 0
    printed = capsysbinary.readouterr()
    assert (b"Stand-in" in printed.err) == (variant == "outpost")
    (path := tmp_path / "mine.json").write_bytes(printed.out)
    mine, built_in = (play_randomly(Game(board, 3, seed=5)) for board in (path, variant))
    assert mine.snapshot() == built_in.snapshot()
    assert mine.layout.hash == built_in.layout.hash


def test_the_board_command_says_who_cannot_use_a_board(tmp_path, capsys):
    assert main(["board", str(written(tmp_path, grid_board(columns=5)))]) == 0
    notes = capsys.readouterr().err.splitlines()
    assert [note[:17] for note in notes] == ["pg-env: 2 players", "pg-env: 3 players"]
    assert "too few cities" in notes[0]


def test_a_board_file_works_wherever_a_name_does(tmp_path, capsys):
    path = written(tmp_path, grid_board())
    layout = Game(str(path), 3).layout
    assert layout.hash != Game("germany", 3).layout.hash
    single = gymnasium.make("PowerGrid/Custom-v0", board=path, players=3, opponents="greedy")
    observation, info = single.reset(seed=0)
    assert observation.shape == (layout.observation_size,)
    single.step(int(info["action_mask"].argmax()))
    assert single.unwrapped.game.board()["name"] == "Grid"
    vector = gymnasium.make_vec("PowerGrid/Custom-v0", num_envs=2, board=str(path), players=3)
    assert vector.reset(seed=0)[0].shape == (2, layout.observation_size)
    for make in (pg_env.env, pg_env.parallel_env):
        table = make(path, players=3)
        table.reset(seed=0)
        assert table.unwrapped.game.layout.hash == layout.hash
    batch = pg_env.SelfPlayEnv(path, players=3, num_envs=2).reset(seed=0)
    assert batch.action_mask.shape == (2, layout.action_count)
    assert pg_env.simulate(path, ["greedy"] * 3, games=20, seed=0).winners.any(axis=1).all()
    flags = ["--variant", str(path), "--players", "3", "--games", "6", "--json"]
    assert main(["tournament", "greedy", "random", "random", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["games"] == 6


def test_the_largest_board_is_played_to_its_last_city(tmp_path):
    data = grid_board(columns=8, rows=16, areas=1)
    assert len(data["cities"]) == limits.MAX_CITIES >= 128
    game, last = Game(written(tmp_path, data), 6, seed=0), f"build {data['cities'][-1]['name']}"
    greedy = pg_env.make_agent("greedy")
    while game.to_move is not None:
        game.play(last if last in game.legal_moves() else greedy.choose(game))
    assert not game.result()["truncated"]
    assert last in [move for _, move in game.history()]
    game.save(tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json").snapshot() == game.snapshot()


def test_own_prices_and_plants_are_the_ones_played(tmp_path):
    refill = {"4": [1, 1, 1]}
    data = {
        "format": 1,
        "rules": "usa",
        "plants": [{"number": n, "fuel": "gas", "burns": 1, "powers": n // 4} for n in range(5, 35)],
        "fuels": {"gas": {"tokens": 9, "start": 3, "prices": [2, 4, 6, 8], "refill": refill}},
    }
    game = Game(written(tmp_path, data), 4, seed=0)
    while "buy gas" not in game.legal_moves():
        game.play(game.legal_moves()[0])
    prices = []
    for _ in range(2):
        prices.append(game.cost("buy gas"))
        game.play("buy gas")
    assert prices == [4, 6]


@pytest.mark.parametrize("players", [2, 5])
@pytest.mark.parametrize("name", ["random", "greedy", "heuristic", "search:playouts=2"])
def test_every_agent_plays_a_second_outpost_set(name, players, tmp_path):
    data = second_outpost()
    game = Game(written(tmp_path, data), players, seed=players)
    assert "Stand-in" not in str(game)
    assert not game.board().get("stand_in")
    start = game.snapshot()
    assert start["money"] == [75] * players
    assert start["labor_market"] == 7 * (players + 2)
    assert set(start["link_costs"]) <= set(data["link_cost_tiles"])
    agents = [pg_env.make_agent(name), pg_env.make_agent("greedy")]
    while game.to_move is not None:
        game.play(agents[game.to_move > 0].choose(game))
    end = game.snapshot()
    assert not game.result()["truncated"]
    assert max(end["cities"]) >= 11
    assert {card for hand in end["cards"] for card in hand} <= {card["number"] for card in data["cards"]}
    trust = end["trust"]["workers"] if players == 2 else 0
    assert end["labor_market"] + sum(end["workers"]) + trust == start["labor_market"]


@pytest.mark.parametrize("name", ["greedy", "heuristic"])
def test_agents_still_beat_random_on_a_second_outpost_set(name, tmp_path):
    games = pg_env.simulate(written(tmp_path, second_outpost()), [name, *["random"] * 3], games=200, seed=0)
    assert np.mean(games.winners[:, 0]) > 0.6


def test_a_board_that_keeps_any_stand_in_section_says_so(tmp_path):
    data = second_outpost()
    del data["wages"]
    assert "Stand-in" in str(Game(written(tmp_path, data)))


def changed(data, path, value):
    data = inner = copy.deepcopy(data)
    *steps, last = path
    for step in steps:
        inner = inner[step]
    if value is ...:
        del inner[last]
    else:
        inner[last] = value
    return data


FAULTS = [
    (["links", 0, 1], "Muhlbach", "links[0]: unknown city 'Muhlbach'; did you mean 'Mühlbach'?"),
    (["links", 0, 1], "port écume", "links[0]: joins 'Port Écume' to itself"),
    (["links", 1], ["Mühlbach", "Port Écume", 1], "links[1]: 'Mühlbach' and 'Port Écume' are already linked"),
    (["links", 1], ..., "links: 'Cap Nord' is cut off from the rest of the map; links must join every city"),
    (
        ["links", slice(3, 5)],
        ...,
        "links: area 'south' is cut off from the other areas; links must join every",
    ),
    (["links", 0], ["Port Écume", "Mühlbach"], "links[0]: the germany rules take a link cost"),
    (["links", 0, 2], 201, "links[0][2]: Input should be less than or equal to 200 (got 201)"),
    (["links", 0, 2], 4.5, "links[0][2]: Input should be a valid integer (got 4.5)"),
    (["links", 0, 2], True, "links[0][2]: Input should be a valid integer (got True)"),
    (["links"], ..., "links: is required"),
    (["money"], 40_000, "money: Input should be less than or equal to 999 (got 40000)"),
    (["cities", 1, "name"], "PORT ÉCUME", "cities[1].name: 'PORT ÉCUME' appears twice"),
    (["cities", 1, "name"], "\x1b[2J", "cities[1].name: a name needs a visible character"),
    (["cities", 1, "name"], "\u200b", "cities[1].name: a name needs a visible character"),
    (["cities", 1, "name"], "x" * 61, "cities[1].name: a name has at most 60 characters"),
    (["cities", 1, "at"], ..., "cities[1].at: give a position for every city, or for none"),
    (["cities", 1, "at", 0], float("nan"), "cities[1].at[0]: "),
    (["cities", 1], "Mühlbach", "cities[1]: must be a JSON object"),
    (["cities", 1], {"name": "A", "arae": "north"}, "cities[1].arae: is not a known field"),
    (["cities", 1, "\x1b[2J"], 1, "cities[1]['\\x1b[2j']: is not a known field"),
    (["players"], ..., "cities: too few cities to end the game"),
    (["players", "3", "end_cities"], 8, "cities: too few cities to end the game: 3 players"),
    (["players", "3"], ..., "players: this board is for 2 players, not 3"),
    (["players", "7"], {}, "players.7: Input should be '2', '3', '4', '5' or '6'"),
    (["rules"], "atlantis", "rules: choose from germany, usa, "),
    (["plants"], "mine", "plants: give a list of plants, or one of the decks deluxe-1, recharged-1"),
    (["plants"], "deluxe-1", "plants[2].fuel: gas is not among the board's fuels"),
    (["cities", 1, "opens"], [2], "cities[1].opens: must give a Step for each space"),
    (
        ["cities", 1, "opens"],
        [2, 1, 3],
        "cities[1].opens: must give a Step for each space, from the earliest",
    ),
    (["rule_changes"], {"discout": False}, "rule_changes.discout: is not a known field"),
    (["wages"], [1], "wages: only Outpost's rules take it"),
    (["format"], 2, "format: version 2 is newer than this pg_env reads (1); upgrade it"),
    (["format"], ..., "format: must be a format version"),
]


@pytest.mark.parametrize(("field", "value", "message"), FAULTS, ids=[fault[2][:40] for fault in FAULTS])
def test_a_fault_names_the_file_the_field_and_the_cause(field, value, message, tmp_path):
    path = written(tmp_path, changed(sample(), field, value))
    with pytest.raises(ValueError, match=f"^{re.escape(f'{path}: {message}')}"):
        Game(path, 3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (grid_board(columns=3, rows=43), "cities: has 129 entries, more than the limit of 128"),
        (grid_board(columns=3, rows=13, areas=13), "cities: 13 areas are more than the limit of 12"),
        (
            grid_board() | {"links": [["a", "b", 1]] * 385},
            "links: has 385 entries, more than the limit of 384",
        ),
        (grid_board() | {"credit": " " * limits.MAX_BOARD_BYTES}, "larger than the limit of 1,048,576 bytes"),
        (grid_board() | dict.fromkeys(map(str, range(20_000))), "limit of 20,000 keys"),
    ],
    ids=["cities", "areas", "links", "bytes", "parts"],
)
def test_limits_are_stated(data, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        load_board(written(tmp_path, data))
