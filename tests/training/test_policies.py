import json
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pg_env
from pg_env.agents.names import SHIPPED

FILES = Path(__file__).parent / "files"
GERMANY = {"board": ["germany", 1], "players": 4, "options": {}}


@pytest.fixture
def saved(tmp_path, untrained):
    untrained().save(path := tmp_path / "policy.npz")
    return path


def rewrite(path, header=None, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    arrays["header"] = json.dumps(json.loads(str(arrays["header"])) | (header or {}))
    np.savez(path, **{name: array for name, array in (arrays | changes).items() if array is not None})


def test_a_saved_policy_scores_as_it_did(saved, untrained):
    shown, loaded = pg_env.demonstrations(games=1, seed=0), pg_env.load_policy(saved)
    logits = untrained().logits(shown.observations, shown.action_masks)
    for policy in (loaded, pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(policy.logits(shown.observations, shown.action_masks), logits)
    np.testing.assert_array_equal(np.isfinite(logits), shown.action_masks)
    assert loaded.act(shown.observations[7], shown.action_masks[7]) == logits[7].argmax()
    assert loaded.act(shown.observations[:0], shown.action_masks[:0]).shape == (0,)
    assert (loaded.trained_on, loaded.about) == ("Germany, 4 players", {"seed": 0})


def test_the_first_format_still_scores_as_it_did():
    policy = pg_env.load_policy(FILES / "run-1" / "policy.npz")
    with np.load(FILES / "demonstrations-1.npz") as sample, np.load(FILES / "logits-1.npz") as then:
        logits = policy.logits(sample["observations"], sample["action_masks"])
        np.testing.assert_allclose(logits, then["logits"], atol=1e-4)


def test_the_third_format_still_scores_as_it_did():
    with np.load(FILES / "logits-3.npz") as then:
        for name in ("policy-3", "module-3"):
            logits = pg_env.load_policy(FILES / f"{name}.npz").logits(then["observations"], then["masks"])
            np.testing.assert_allclose(logits, then[name], atol=1e-4)


def test_a_policy_plays_without_torch(saved):
    program = (
        "import sys, pg_env; sys.modules['torch'] = None\n"
        "print(len(pg_env.simulate('germany', [sys.argv[1], 'greedy', 'greedy', 'greedy'], 3)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, saved], text=True, timeout=600) == "3\n"


def test_a_policy_for_a_users_board_needs_no_board_file(tmp_path, untrained):
    (board := tmp_path / "board.json").write_text(json.dumps(pg_env.Game("bremen", 3).board()))
    untrained(board, 3).save(tmp_path / "policy.npz")
    board = board.rename(tmp_path / "moved.json")
    assert len(pg_env.simulate(board, [tmp_path / "policy.npz", "greedy", "greedy"], 2)) == 2


@pytest.mark.parametrize(
    "game", [{"variant": "usa"}, {"players": 3}, {"promos": "all"}, {"hidden_money": True}]
)
def test_another_layout_is_refused_with_what_it_was_trained_on(saved, game):
    with pytest.raises(ValueError, match="was trained on Germany, 4 players"):
        pg_env.make_agent(saved).choose(pg_env.Game(**game))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"format": 5}}, "newer than this pg_env"),
        ({"header": {"layout_hash": "0" * 16}}, "trained on Germany, 4 players with layout 0000"),
        ({"header": {"games": [GERMANY | {"players": 9}]}}, "players must be"),
        ({"header": {"games": [GERMANY | {"board": ["atlantis", 1]}]}}, "atlantis"),
        ({"header": {"games": [GERMANY | {"board": {"format": 1}}]}}, "rules: choose from"),
        ({"bias_0": np.full(8, np.nan)}, "not all finite"),
        ({"bias_0": np.zeros(9)}, "layers do not lead"),
        ({"bias_0": np.array([print], object)}, "allow_pickle"),
        ({"weight_0": None}, "not a saved policy"),
    ],
)
def test_a_damaged_policy_is_refused(saved, changes, message):
    rewrite(saved, **changes)
    with pytest.raises(ValueError, match=message):
        pg_env.make_agent(saved)


def test_other_files_are_refused(saved):
    saved.write_bytes(saved.read_bytes()[:1000])
    for path, message in [
        (saved, "cut off"),
        (saved.with_name("missing.npz"), "no such file"),
        (saved.parent, "a policy is"),
        (FILES / "demonstrations-1.npz", "not a saved policy"),
    ]:
        with pytest.raises(ValueError, match=message):
            pg_env.load_policy(path)


def test_arrays_of_another_shape_are_refused(untrained):
    with pytest.raises(ValueError, match="a mask of 77"):
        untrained().act(np.zeros((2, 612)), np.ones((3, 77)))


def test_a_pool_of_policies_plays_in_the_gymnasium_environments(saved):
    pool = pg_env.OpponentPool([saved, "greedy"], [3, 1])
    single = gymnasium.make("PowerGrid/Germany-v0", opponents=pool)
    batch = gymnasium.make_vec("PowerGrid/Germany-v0", num_envs=4, opponents=pool)
    (observation, info), (observations, infos) = single.reset(seed=0), batch.reset(seed=0)
    for _ in range(15):
        np.testing.assert_array_equal(observations[0], observation)
        observation, *_, info = single.step(info["action_mask"].argmax())
        observations, *_, infos = batch.step(infos["action_mask"].argmax(axis=1))


def test_the_shipped_policy_is_small_and_beats_the_heuristic():
    assert SHIPPED["ppo"].stat().st_size <= 2_000_000
    games = pg_env.simulate("germany", ["ppo", "heuristic", "heuristic", "heuristic"], 200, seed=0)
    assert games.win_rates[0] > 0.5
