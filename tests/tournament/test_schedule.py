"""Who plays what, and the command's input and output."""

import itertools
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import pg_env
from pg_env.agents.names import SHIPPED, split_names
from pg_env.cli import main
from pg_env.tournament.entrants import Entrant
from pg_env.tournament.plans import Request, make_plan, setups_by_name, shards_of

NEWEST = SHIPPED["champion"].stem

pytestmark = pytest.mark.usefixtures("no_plots")


def test_json_has_a_row_for_each_distinct_agent(capsys):
    command = (
        "tournament greedy random Random random --variant germany --players 4 --games 41 --seed 1 --json"
    )
    assert main(command.split()) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary == pg_env.run_tournament(["greedy", *["random"] * 3], games=41, seed=1)
    assert summary["games"] == 44
    greedy, random = summary["agents"]
    assert (greedy["name"], random["name"], random["seats"]) == ("greedy", "random", 3 * greedy["seats"])
    assert greedy["win_rate"] + 3 * random["win_rate"] == pytest.approx(1)
    assert greedy["rating"] > random["rating"]


def test_the_games_are_those_of_simulate(tmp_path, games_in):
    pg_env.run_tournament(["greedy", "random", "heuristic"], "usa", 3, games=12, seed=5, out=tmp_path)
    for game in games_in(tmp_path):
        same = pg_env.simulate("usa", game["agents"], games=game["deal"] + 1, seed=5)
        assert (game["money"], game["ranks"]) == (same.money[-1].tolist(), same.ranks[-1].tolist())


@pytest.mark.parametrize(("count", "players"), [(1, 4), (2, 4), (3, 4), (4, 4), (7, 4), (6, 2), (5, 6)])
def test_any_number_of_entrants_sit_equally_often_in_each_seat(tmp_path, games_in, count, players):
    agents = {f"agent {number}": "greedy" for number in range(count)}
    pg_env.run_tournament(
        agents, players=players, games=30 * count * players, fresh_deals=count == 1, out=tmp_path
    )
    games = games_in(tmp_path)
    for seat in range(players):
        assert Counter(game["agents"][seat] for game in games) == dict.fromkeys(agents, 30 * players)
    assert {len(set(game["agents"])) for game in games} == {min(count, players)}
    assert len({(a, b) for game in games for a in game["agents"] for b in game["agents"]}) == count**2
    for first in games[::players]:
        for turn, game in enumerate(games[first["game"] :][:players]):
            assert game["agents"][turn:] + game["agents"][:turn] == first["agents"]
            assert count == 1 or (game["deal"], game["order"]) == (first["deal"], first["order"])
    assert len({(game["deal"], *game["agents"]) for game in games}) == len(games)  # none is played twice


@pytest.mark.parametrize("records", [False, True])
def test_by_default_every_game_has_its_own_cards(tmp_path, games_in, records):
    agents = ["greedy", "random", "heuristic"]
    pg_env.run_tournament(agents, players=3, games=9, out=tmp_path, records=records)
    games = games_in(tmp_path)
    assert [game["deal"] for game in games] == list(range(9))
    for game in games:
        same = pg_env.simulate("germany", game["agents"], games=game["deal"] + 1, seed=0)
        assert game["money"] == same.money[-1].tolist()
    assert Counter(game["agents"][0] for game in games) == dict.fromkeys(agents, 3)


def test_agents_are_named_wherever_they_are_listed(tmp_path, monkeypatch):
    summary = pg_env.run_tournament(
        ["a=greedy", "a = greedy", "Champion", "b=champion"], games=4, max_rounds=1
    )
    assert [(agent["name"], agent["seats"]) for agent in summary["agents"]] == [
        ("a", 8),
        (NEWEST, 4),
        ("b", 4),
    ]
    assert pg_env.make_agent("deep=search:playouts=2").name == "deep"
    assert pg_env.make_agent("search:policy=champion,phases=1").name == f"search:policy={NEWEST},phases=1"
    assert split_names("a=search:policy=ppo,phases=1,b=greedy") == [
        "a=search:policy=ppo,phases=1",
        "b=greedy",
    ]
    monkeypatch.chdir(tmp_path)
    shutil.copy(SHIPPED["ppo"], "lr=0.1.npz")
    assert pg_env.make_agent("lr=0.1.npz").name == "lr=0.1.npz"


def test_every_entrant_plays_however_few_the_games():
    summary = pg_env.run_tournament({str(number): "greedy" for number in range(9)}, games=1)
    assert summary["games"] == 12
    assert all(agent["seats"] for agent in summary["agents"])


def test_workers_change_nothing_and_the_seed_does():
    one, three, other = (
        pg_env.run_tournament(["greedy", "random"], players=2, games=1200, seed=seed, workers=workers)
        for seed, workers in ((3, 1), (3, 3), (4, 1))
    )
    assert one == three
    assert one["agents"] != other["agents"]


def test_search_plays_the_games_that_it_plays_in_simulate(tmp_path, games_in):
    pg_env.run_tournament(["search:playouts=4", "greedy"], players=2, games=2, max_rounds=3, out=tmp_path)
    for game in games_in(tmp_path):
        same = pg_env.simulate("germany", game["agents"], game["deal"] + 1, 0, max_rounds=3)
        assert game["money"] == same.money[-1].tolist()


def test_several_variants_are_reported_together_and_apart(capsys):
    command = [
        "tournament",
        "greedy",
        "random",
        "--variant",
        "usa,bremen",
        "--variant",
        "Europe",
        "--games=8",
    ]
    assert main([*command, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    parts = summary["variants"]
    assert [(part["variant"], part["games"]) for part in parts] == [("usa", 8), ("bremen", 8), ("europe", 8)]
    assert summary["games"] == 24
    assert summary["agents"][0]["wins"] == sum(part["agents"][0]["wins"] for part in parts)
    assert main(command) == 0
    table = capsys.readouterr().out
    assert f"{summary['agents'][0]['win_rate']:.1%}" in table
    assert all(word in table for word in ("bremen", "finishes ahead of", "first player order"))


def test_the_example_agent_plays_by_the_rules():
    example = f"{Path(__file__).parents[2]}/agents/example_agent.py:Thrifty"
    summary = pg_env.run_tournament([example, "random"], games=4)
    assert summary["forfeits"] == []
    assert summary["agents"][0]["win_rate"] > summary["agents"][1]["win_rate"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("greedy gredy", "unknown agent 'gredy': choose from random"),
        ("greedy --games 0", "games must be a whole number"),
        ("greedy --players 7", "players must be a whole number from 2 to 6"),
        ("greedy --workers 0", "workers must be"),
        ("greedy --seed -1", "seed must be"),
        ("greedy --time-limit 0", "time_limit must be more than 0"),
        ("greedy --time-limit nan", "time_limit must be more than 0"),
        ("greedy --variant atlantis", "unknown variant"),
        ("greedy --variant ,", "at least one variant"),
        ("greedy --retries -1", "retries must be"),
        ("greedy Greedy --cross-play", "cross-play takes 2 to 64 different agents, not 1"),
        ("greedy --time-bank 0", "time_bank must be more than 0"),
        ("greedy --paired-deals", "one entrant may fill a table"),
        ("a=greedy a=random", "two different agents are named a"),
        ("a=b=greedy", "unknown agent 'b=greedy'"),
        ("exec:no-such-program", "there is no such program"),
        ("exec:'open", "No closing quotation"),
        ("greedy random --time-limit 1", "time_limit and time_bank are for users' code"),
        ("greedy random --retries 1 --variant atlantis", "retries are for agents with choose"),
        ("greedy random random --cross-play", "list random only once"),
        ("greedy --variant generated:0-999999999999", "more than the limit of 5,000"),
        ("gone.py:Agent", "there is no file gone.py"),
        ("greedy --records", "records need a folder"),
    ],
)
def test_bad_input_gets_one_line(capsys, arguments, message):
    assert main(["tournament", *arguments.split()]) == 2
    out, error = capsys.readouterr()
    assert not out
    assert message in error


@pytest.mark.parametrize("agents", ["greedy", [], {1: "greedy"}, [(x for x in "a")]])
def test_bad_agents_from_python(agents):
    with pytest.raises(ValueError, match="agent"):
        pg_env.run_tournament(agents)


def test_too_many_entrants_are_refused_before_any_is_read():
    with pytest.raises(ValueError, match="cross-play takes 2 to 64 different agents, not 65"):
        pg_env.run_tournament([f"missing-{number}.npz" for number in range(65)], cross_play=True)
    with pytest.raises(ValueError, match="more than the limit of 256"):
        pg_env.run_tournament(itertools.repeat("greedy"))


def test_boards_have_the_names_that_they_have_elsewhere():
    summary = pg_env.run_tournament(["greedy", "random"], ["all", "generated:3-4"], games=4, max_rounds=1)
    names = [part["variant"] for part in summary["variants"]]
    assert names == [*pg_env.VARIANTS, "generated:3", "generated:4"]


@pytest.mark.parametrize("plays_batches", [True, False])
def test_shards_do_not_shrink_as_users_join(plays_batches):
    def shard_size(users):
        entrants = [Entrant(str(number), "", plays_batches=plays_batches) for number in range(users)]
        plan = make_plan(entrants, setups_by_name("germany", 4, {}), Request(games=10_000), None)
        return len(next(shards_of(plan, workers=1)))

    assert shard_size(8) == shard_size(9) == shard_size(64) > 4
