import hashlib
import itertools
import json
import statistics
from collections import Counter

import numpy as np
import pytest

import pg_env
from pg_env import generate_board
from pg_env.cli import main

PLAYERS = range(2, 7)

# A seed gives the same board in every release: never change these.
DIGESTS = {
    (range(20), 42): "3ab4473dbcd99c2a",
    (range(3), 14): "2377f2c200f4a16d",
    (range(3), 35): "26c631f53326f71c",
    (range(1), 128): "5bdd6d220dddbb92",
    ((2**64 - 1,), 42): "bd4c095074ebb5f9",
}


@pytest.mark.parametrize(("seeds", "cities"), DIGESTS)
def test_a_seed_always_gives_the_same_board(seeds, cities):
    text = json.dumps([generate_board(seed, cities) for seed in seeds])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == DIGESTS[seeds, cities]


def test_a_changed_board_does_not_change_the_next():
    board, before = generate_board(0), json.dumps(generate_board(0))
    board["payments"].clear()
    board["fuels"]["coal"]["prices"].clear()
    board["fuels"]["coal"]["refill"]["4"].clear()
    assert json.dumps(generate_board(np.int64(0), np.int32(42))) == before


@pytest.mark.parametrize("cities", [14, 17, 20, 27, 34, 42, 45, 87, 128])
def test_heuristic_games_end_for_every_size_and_number_of_players(cities):
    board = generate_board(cities, cities)
    sizes = Counter(city["area"] for city in board["cities"]).values()
    assert sum(sizes) == cities and max(sizes) - min(sizes) <= 1
    for players in PLAYERS:
        assert not pg_env.simulate(board, ["heuristic"] * players, games=4, seed=0).truncated.any()


@pytest.mark.parametrize("players", [2, 4, 6])
def test_games_last_about_as_long_as_on_germany(players):
    def rounds(board):
        return pg_env.simulate(board, ["heuristic"] * players, games=10, seed=0).rounds.mean()

    generated = [rounds(generate_board(seed)) for seed in range(10)]
    assert statistics.mean(generated) == pytest.approx(rounds("germany"), abs=1)


def test_a_mixed_batch_plays_generated_boards_beside_a_published_one():
    boards = [generate_board(0), generate_board(1, cities=14), generate_board(2, cities=70), "usa"]
    envs = pg_env.SelfPlayEnv(boards, players=[2, 5], num_envs=8, observation="entities", strict=True)
    batch, rng, ended = envs.reset(seed=0), np.random.default_rng(0), np.zeros(8, bool)
    assert sorted(len(envs.game(i).board()["cities"]) for i in range(8)) == [14, 14, 42, 42, 42, 42, 70, 70]
    while not ended.all():
        batch = envs.step((rng.random(batch.action_mask.shape) + batch.action_mask).argmax(axis=1))
        assert not batch.truncated.any()
        ended |= batch.terminated


def test_boards_vary_as_the_published_maps_do():
    boards = [generate_board(seed) for seed in range(40)]
    costs = [statistics.mean(cost for _, _, cost in board["links"]) for board in boards]
    assert 6 <= min(costs) < 9 and 11.5 < max(costs) <= 13
    links = [len(board["links"]) / 42 for board in boards]
    assert 1.5 <= min(links) < 1.9 and 2.1 < max(links) <= 2.35
    fuels = [board["fuels"] for board in boards]
    assert {max(fuel, key=lambda name: sum(fuel[name]["refill"]["4"])) for fuel in fuels} >= {"coal", "oil"}
    assert len({tuple(market["start"] for market in fuel.values()) for fuel in fuels}) > 20


@pytest.mark.parametrize("seed", range(3))
def test_no_two_links_cross(seed):
    board = generate_board(seed)
    at = {city["name"]: complex(*city["at"]) for city in board["cities"]}

    def splits(line, ends):
        return np.prod([((end - line[0]) * (line[1] - line[0]).conjugate()).imag for end in ends]) < 0

    lines = [(at[a], at[b]) for a, b, _ in board["links"]]
    assert not any(splits(a, b) and splits(b, a) for a, b in itertools.combinations(lines, 2))


def test_the_command_prints_a_board_that_can_be_drawn(capfd, tmp_path):
    assert main(["board", "--generate", "0", "--cities", "21"]) == 0
    (tmp_path / "board.json").write_text(printed := capfd.readouterr().out, encoding="utf-8")
    board = json.loads(printed)
    assert board == generate_board(0, cities=21)
    pg_env.Game(tmp_path / "board.json", seed=0).save_picture(tmp_path / "board.svg")
    picture = (tmp_path / "board.svg").read_text(encoding="utf-8")
    assert all(city["name"] in picture for city in board["cities"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "either"),
        ("germany --generate 1", "either"),
        ("germany --cities 20", "only with --generate"),
        ("--generate -1", "seed"),
        ("--generate 1 --cities 0", "from 14 to 128"),
        ("--generate 1 --cities 129", "from 14 to 128"),
    ],
)
def test_the_command_refuses_bad_arguments(arguments, cause, capfd):
    assert main(["board", *arguments.split()]) == 2
    printed = capfd.readouterr()
    assert cause in printed.err and not printed.out


@pytest.mark.parametrize("seed", [None, True, 1.5, "1", 2**64])
def test_a_seed_is_a_whole_number(seed):
    with pytest.raises(ValueError, match="seed must be a whole number"):
        generate_board(seed)
