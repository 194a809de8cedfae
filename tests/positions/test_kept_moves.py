"""Batches and `simulate` keep their moves on request."""

import multiprocessing
import os
import pickle

import gymnasium
import numpy as np
import pytest
from children import PATIENCE
from driving import pick

import pg_env
from pg_env.games import batch as batches

GERMANY = "PowerGrid/Germany-v0"


def results_in(folder):
    return [pg_env.Game.load(path).result() for path in folder.iterdir()]


class FirstAction:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


@pytest.fixture(params=[4, batches.LOG_WIDTH], ids=["outgrown log", "roomy log"])
def _log_width(request, monkeypatch):
    monkeypatch.setattr(batches, "LOG_WIDTH", request.param)


@pytest.mark.usefixtures("_log_width")
@pytest.mark.parametrize("third", ["greedy", FirstAction])
def test_simulate_keeps_and_records_the_games_that_it_reports(tmp_path, third):
    agents = ["heuristic", "random", third]
    games = pg_env.simulate("bremen", agents, 5, seed=0, threads=2, record_dir=tmp_path)
    assert games.money.tolist() == pg_env.simulate("bremen", agents, 5, seed=0).money.tolist()
    games = pickle.loads(pickle.dumps(games))
    assert [games.game(i).result()["money"] for i in range(5)] == games.money.tolist()
    assert sorted(result["money"] for result in results_in(tmp_path)) == sorted(games.money.tolist())
    with pytest.raises(ValueError, match="keep_moves=True"):
        pg_env.simulate("bremen", agents, 1).game(0)


@pytest.mark.usefixtures("_log_width")
def test_self_play_records_each_game_that_ends(tmp_path):
    envs = pg_env.SelfPlayEnv(num_envs=3, max_rounds=2, record_dir=tmp_path / "games")
    batch, rng, ended = envs.reset(seed=0), np.random.default_rng(0), 0
    for _ in range(150):
        batch = envs.step(pick(batch.action_mask, rng))
        ended += batch.truncated.sum()
    assert len(results_in(tmp_path / "games")) == ended > 3
    envs.game(2).save(tmp_path / "now.json")
    assert pg_env.Game.load(tmp_path / "now.json").snapshot() == envs.game(2).snapshot()


@pytest.mark.usefixtures("_log_width")
def test_a_vector_environment_records_what_single_ones_do(tmp_path):
    for mode in ("sync", "vector_entry_point"):
        envs = gymnasium.make_vec(GERMANY, 2, mode, max_rounds=3, record_dir=tmp_path / mode)
        info, rng = envs.reset(seed=[1, 2])[1], np.random.default_rng(0)
        for _ in range(60):
            info = envs.step(pick(info["action_mask"], rng))[4]
    ours, theirs = ({path.name: path.read_text() for path in each.iterdir()} for each in tmp_path.iterdir())
    assert len(ours) > 2
    assert ours == theirs


def test_a_state_brings_its_history_back():
    envs, plain = pg_env.SelfPlayEnv(num_envs=2, keep_moves=True), pg_env.SelfPlayEnv(num_envs=2)
    for each in (envs, plain):
        each.step(each.reset(seed=0).action_mask.argmax(axis=1))
    state, history = envs.get_state(), envs.game(1).history()
    envs.step(envs.reset(seed=1).action_mask.argmax(axis=1))
    envs.set_state(state)
    assert envs.game(1).history() == history
    envs.set_state(plain.get_state())
    with pytest.raises(ValueError, match="no history"):
        envs.game(1).history()


class Historian:
    def choose(self, game):
        return game.legal_moves()[len(game.history()) % 2]


def test_an_opponent_in_a_batch_may_read_the_history():
    ours, theirs = (gymnasium.make_vec(GERMANY, 2, mode, opponents=Historian) for mode in (None, "sync"))
    assert (ours.reset(seed=[3, 4])[0] == theirs.reset(seed=[3, 4])[0]).all()


def test_an_agent_may_read_the_history_of_new_games_that_it_plays_out():
    played = pg_env.Positions(players=2, count=2, seed=0, max_rounds=1).play_out([Historian] * 2, seed=0)
    assert (played.money == pg_env.simulate("germany", [Historian] * 2, 2, seed=0, max_rounds=1).money).all()


def _record_one_deal(folder, barrier):
    barrier.wait(PATIENCE)
    for _ in range(30):
        pg_env.simulate("germany", ["greedy"] * 2, 1, seed=0, max_rounds=1, record_dir=folder)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_that_share_a_folder_lose_no_record(tmp_path):
    pg_env.simulate("germany", ["greedy"] * 2, 1, record_dir=tmp_path)
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(3)
    processes = [context.Process(target=_record_one_deal, args=(tmp_path, barrier)) for _ in range(3)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(PATIENCE)
    assert len(results_in(tmp_path)) == 91


def test_a_game_gives_its_latest_moves_however_they_were_played():
    game = pg_env.Game(seed=0)
    for _ in range(30):
        game.step(0, "choices")
        game.play(game.legal_moves()[0])
    moves = game.raw.moves()
    assert game.raw.last_move() == moves[-1]
    for decision in range(len(moves) + 1):
        assert game.raw.moves_since(decision) == moves[decision:]
