"""The cross-play matrix, and its ranking."""

import json

import numpy as np
import pytest

import pg_env
from pg_env.cli import main
from pg_env.tournament.statistics import equilibrium, nash_ranking

LADDER = ["random", "heuristic", "greedy"]
CYCLE = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]) / 2


@pytest.mark.parametrize("players", [2, 4])
def test_a_cell_is_one_agent_alone_against_a_table_of_another(players):
    summary = pg_env.run_tournament(
        LADDER, players=players, games=20, seed=3, cross_play=True, fresh_deals=False
    )
    matrix = summary["cross_play"]
    assert matrix["agents"] == LADDER
    assert summary["games"] == 20 * (3 if players == 2 else 6)
    for row, alone in enumerate(LADDER):
        for column, others in enumerate(LADDER):
            tables = [[alone if s == seat else others for s in range(players)] for seat in range(players)]
            played = [pg_env.simulate("germany", table, 20 // players, 3) for table in tables]
            wins = [games.win_rates[seat] for seat, games in enumerate(played)]
            assert matrix["win_rates"][row][column] == pytest.approx(np.mean(wins))
            assert matrix["games"][row][column] == (0 if row == column else 20)
    assert [agent["name"] for agent in matrix["ranking"]] == ["heuristic", "greedy", "random"]


def test_copies_of_a_weak_agent_change_nobodys_figures():
    few = {name: name for name in LADDER}
    many = few | {"copy 1": "random", "copy 2": "random"}
    before, after = (
        pg_env.run_tournament(agents, games=40, cross_play=True, fresh_deals=False)["cross_play"]["ranking"]
        for agents in (few, many)
    )
    assert after[:2] == before[:2]
    assert [(agent["rank"], agent["weight"]) for agent in after[2:]] == [(3, pytest.approx(1 / 3, 1e-4))] * 3


def test_the_command_prints_plots_and_saves_the_matrix(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    assert main(["tournament", *LADDER, "--cross-play", "--games=40", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    matrix = json.loads((tmp_path / "summary.json").read_text())["cross_play"]
    low, high = matrix["intervals"][1][2]
    assert low < matrix["win_rates"][1][2] < high
    assert f"{100 * low:.1f}-{100 * high:.1f}" in printed
    assert np.load(tmp_path / "cross_play.npy").tolist() == matrix["win_rates"]
    (tmp_path / "cross_play.png").unlink()
    assert main(["report", str(tmp_path)]) == 0
    assert capsys.readouterr().out == printed
    assert (tmp_path / "cross_play.png").read_bytes().startswith(b"\x89PNG")


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


@pytest.mark.parametrize(("players", "fresh"), [(2, None), (3, False)])
def test_a_league_grows_into_the_one_that_a_fresh_run_gives(tmp_path, no_plots, games_in, players, fresh):
    settings = {"variant": ["germany", "usa"], "players": players, "games": 6, "seed": 4, "cross_play": True}
    settings |= {"fresh_deals": fresh, "records": True, "max_rounds": 4}
    league, agents = tmp_path / "league", ["z=random", "greedy"]
    pg_env.run_tournament(agents, out=league, **settings)
    for agents in (["z=random", "greedy", "heuristic"], ["again=greedy", "heuristic", "z=random", "greedy"]):
        before = files_of(league)
        grown = pg_env.run_tournament(agents, out=league, **settings)
        assert grown == pg_env.run_tournament(agents, **settings | {"records": False})
        for name, content in before.items():
            if name.parts[0] in ("records", "games.jsonl"):
                assert (league / name).read_bytes().startswith(content)
    records, games = sorted((league / "records").iterdir()), games_in(league)
    assert sorted(game["game"] for game in games) == list(range(grown["games"]))
    assert all(list(pg_env.Game.load(records[game["game"]]).names) == game["agents"] for game in games[::7])
    for changed, message in (
        (agents[1:], "agents was"),
        (["again=random", *agents[1:]], "again has changed"),
    ):
        with pytest.raises(ValueError, match=message):
            pg_env.run_tournament(changed, out=league, **settings)


def test_a_users_code_joins_a_league_on_cards_that_it_cannot_know(agent_file, tmp_path, no_plots, games_in):
    file = agent_file("class Mine:\n    def choose(self, game): return GREEDY.choose(game)")
    settings = {"players": 2, "games": 4, "max_rounds": 2, "cross_play": True, "out": tmp_path / "league"}
    pg_env.run_tournament(LADDER[:2], **settings, fresh_deals=False)
    summary = pg_env.run_tournament(agents := [*LADDER[:2], f"mine={file}:Mine"], **settings)
    assert (summary["seed"], summary["unpaired"]) == (0, ["mine"])
    assert summary["unpaired_seed"] > 10**6
    assert len({game["deal"] for game in games_in(tmp_path / "league") if "mine" in game["agents"]}) == 8
    assert pg_env.run_tournament(agents, **settings) == summary
    file.write_text(file.read_text() + "\nLEVEL = 2")
    with pytest.raises(ValueError, match="the agent mine has changed"):
        pg_env.run_tournament([*agents, "greedy"], **settings)


def test_a_cycle_is_level_however_often_one_of_it_is_entered():
    assert equilibrium(CYCLE) == pytest.approx([1 / 3] * 3, abs=1e-4)
    again = [0, 1, 2, 2]
    assert equilibrium(CYCLE[np.ix_(again, again)]) == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-4)


def test_crushing_many_weak_agents_does_not_outrank_beating_the_strong():
    rates = np.full((7, 7), 0.25)
    rates[0, 1], rates[1, 0] = 0.3, 0.2
    rates[0, 2:], rates[1, 2:], rates[2:, :2] = 0.5, 1, 0
    assert rates[1].mean() > rates[0].mean()
    first, second, *_ = nash_ranking(tuple("abcdefg"), rates)
    assert (first["name"], second["name"], second["nash_average"]) == ("a", "b", pytest.approx(-0.1))


def test_nobody_has_an_advantage_against_an_equilibrium():
    random = np.random.default_rng(0)
    for count in random.integers(1, 12, 60):
        rates = random.integers(0, 3, (count, count)) / 4  # Coarse, so that equilibria are often many.
        weights = equilibrium(rates - rates.T)
        assert weights.sum() == pytest.approx(1, abs=1e-4)
        assert ((rates - rates.T) @ weights).max() < 1e-4
