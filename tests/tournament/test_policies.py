"""Saved policies as entrants."""

import pickle
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pg_env
from pg_env.agents.names import SHIPPED
from pg_env.agents.policies.policy import Policy
from pg_env.tournament.entrants import enter

FILES = Path(__file__).parents[1] / "training/files"

pytestmark = pytest.mark.usefixtures("no_plots")


def test_a_saved_policy_plays_as_in_simulate_until_it_changes(tmp_path, games_in):
    file = shutil.copy(FILES / "run-1/policy.npz", tmp_path)
    agents = {"file": file, "object": pg_env.load_policy(file), "greedy": "greedy"}
    assert pg_env.run_tournament(agents, games=4, out=tmp_path / "out")["forfeits"] == []
    first = games_in(tmp_path / "out")[0]
    same = pg_env.simulate("germany", [agents[name] for name in first["agents"]], 1, 0)
    assert first["money"] == same.money[0].tolist()
    arrays = dict(np.load(file))
    np.savez(file, **arrays | {"bias_0": arrays["bias_0"] + 1})
    with pytest.raises(ValueError, match="the agent file has changed"):
        pg_env.run_tournament(agents, games=4, out=tmp_path / "out")


@pytest.mark.parametrize(
    "spec", ["./Run/P.npz", "Run/P.npz:temperature=1", "search:playouts=2,policy=Run/P.npz"]
)
def test_a_policy_plays_as_it_was_entered_when_training_overwrites_it(tmp_path, monkeypatch, spec):
    monkeypatch.chdir(tmp_path)
    Path("Run").mkdir()
    shutil.copy(FILES / "policy-2.npz", "Run/P.npz")
    game = pg_env.Game("germany", seed=0)
    move, (entrant,) = pg_env.make_agent(spec).choose(game.clone()), enter([spec])
    shutil.copy(SHIPPED["champion"], "Run/P.npz")
    assert pickle.loads(pickle.dumps(entrant)).agent.choose(game) == move
    assert enter([spec])[0].digest != entrant.digest


def test_sampling_policies_play_batches_with_the_games_of_simulate(tmp_path, games_in):
    pg_env.run_tournament(["champion:temperature=1", "greedy"], games=4, out=tmp_path)
    for game in games_in(tmp_path)[::3]:
        assert (
            game["money"]
            == pg_env.simulate("germany", game["agents"], game["deal"] + 1, 0).money[-1].tolist()
        )


def test_a_searchs_evaluator_is_a_users_agent(agent_file, tmp_path):
    file = agent_file("class Judge:\n    def evaluate(self, positions): return 1 / 0")
    settings = {"agents": [f"search:policy={file}:Judge", "greedy"], "players": 2, "games": 2}
    (forfeit,) = pg_env.run_tournament(**settings, out=tmp_path / "out")["forfeits"]
    assert (forfeit["count"], "ZeroDivisionError" in forfeit["first_detail"]) == (2, True)
    file.write_text(file.read_text().replace("1 / 0", "2 / 0"))
    with pytest.raises(ValueError, match=r"Judge has changed, in .*mine\.py"):
        pg_env.run_tournament(**settings, out=tmp_path / "out")


def test_a_model_is_a_users_code_and_plays_as_it_was_entered(tmp_path, monkeypatch):
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    ppo("MlpPolicy", gymnasium.make("PowerGrid/Germany-v0", observation="choices")).save(tmp_path / "m.zip")

    def enter_and_overwrite(*arguments):
        entrants = enter(*arguments)
        (tmp_path / "m.zip").write_bytes(b"half written")
        return entrants

    monkeypatch.setattr("pg_env.tournament.run.enter", enter_and_overwrite)
    summary = pg_env.run_tournament([tmp_path / "m.zip", "greedy"], games=4, max_rounds=2, workers=1)
    assert (summary["forfeits"], summary["fresh_deals"]) == ([], True)


def test_each_policy_bids_as_it_does_in_simulate_with_jumps_or_without(tmp_path, games_in):
    champion = pg_env.load_policy("champion-2")
    jumping = Policy(champion.network, "", {}, jump_bids=True)
    agents = {"steps": champion.agent(temperature=5), "jumps": jumping.agent(temperature=5)}
    pg_env.run_tournament(agents, players=2, games=2, out=tmp_path, bids="all")
    for game in games_in(tmp_path):
        same, without = (
            pg_env.simulate("germany", table, game["deal"] + 1, 0, bids="all").money[-1].tolist()
            for table in ([agents[name] for name in game["agents"]], [agents["steps"]] * 2)
        )
        assert game["money"] == same != without
