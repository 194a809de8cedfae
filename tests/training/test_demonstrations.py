from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pg_env


@pytest.mark.parametrize(("variant", "players"), [("germany", 4), ("manhattan", 2), ("outpost", 3)])
def test_they_are_the_games_that_simulate_plays(variant, players):
    shown = pg_env.demonstrations(variant, "heuristic", games=5, players=players, seed=3)
    games = pg_env.simulate(variant, ["heuristic"] * players, games=5, seed=3)
    assert np.bincount(shown.games).tolist() == games.decisions.tolist()
    assert shown.action_masks[np.arange(len(shown)), shown.actions].all()
    assert (shown.rewards[shown.terminated].reshape(5, players) > 0).tolist() == games.winners.tolist()
    assert not shown.rewards[~shown.terminated].any()


@pytest.mark.parametrize(
    ("reward", "max_rounds"), [("shaped", 100), ("shaped", 3), ("rank", 100), ("win", 3)]
)
def test_an_episode_is_what_the_gymnasium_environment_gives(reward, max_rounds):
    options = {"reward": reward, "gamma": 0.9, "max_rounds": max_rounds}
    shown = pg_env.demonstrations("germany", "greedy", games=1, seed=1, **options)
    env = gymnasium.make("PowerGrid/Germany-v0", opponents="greedy", seat=2, strict=True, **options)
    observation, _ = env.reset(seed=1)
    for row in np.flatnonzero(shown.seats == 2):
        np.testing.assert_array_equal(shown.observations[row], observation)
        observation, earned, *ending, _ = env.step(shown.actions[row])
        assert shown.rewards[row] == pytest.approx(earned, abs=1e-6)
        assert [shown.terminated[row], shown.truncated[row]] == ending
    assert ending == [max_rounds > 3, max_rounds == 3]


def test_a_bid_off_the_ladder_is_lowered_to_it():
    class RaisesByFour:
        def choose(self, game):
            moves = game.legal_moves()
            return moves[4] if moves[0].startswith("bid") and len(moves) > 5 else moves[0]

    shown = pg_env.demonstrations("germany", RaisesByFour, games=1, seed=0, max_rounds=1)
    names = pg_env.SelfPlayEnv(num_envs=1).layout.action_names
    assert {names[action] for action in shown.actions if "bid" in names[action]} - {"bid +0"} == {"bid +2"}


def test_the_saved_file_has_the_fields_of_the_sample(tmp_path):
    shown = pg_env.demonstrations(games=2, seed=0)
    shown.save(tmp_path / "games.npz")
    with (
        np.load(tmp_path / "games.npz") as saved,
        np.load(Path(__file__).parent / "files" / "demonstrations-1.npz") as sample,
    ):
        assert {name: saved[name].dtype for name in saved} == {name: sample[name].dtype for name in sample}
        assert saved["layout_hash"] == sample["layout_hash"] == shown.layout_hash
        np.testing.assert_array_equal(saved["observations"], shown.observations)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"games": 0}, "games must be"), ({"games": 10**12}, "GB"), ({"agent": "nobody"}, "unknown agent")],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        pg_env.demonstrations(**arguments)
