"""An illegal action forfeits the game, in every environment and under every observation."""

import gymnasium
import numpy as np
import pytest

import pg_env

GERMANY = "PowerGrid/Germany-v0"
OBSERVATIONS = ["floats", "entities", "choices"]
pytestmark = pytest.mark.filterwarnings("ignore:An action outside the mask")


def illegal(masks):
    assert not np.all(masks, axis=-1).any()
    return np.argmin(masks, axis=-1)


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_a_learner_comes_last_and_the_record_says_why(observation, tmp_path):
    env = gymnasium.make(GERMANY, observation=observation, record_dir=tmp_path)
    _, info = env.reset(seed=0)
    moves = env.unwrapped.game.history()
    seen, reward, terminated, truncated, info = env.step(illegal(info["action_mask"]))
    assert (terminated, truncated, info["illegal_action"]) == (True, False, True)
    assert (reward, info["rank"], info["win_share"]) == (pytest.approx(-1 / 3), 4, 0)
    assert seen in env.observation_space and info["action_mask"].any()
    (record,) = tmp_path.iterdir()
    game = pg_env.Game.load(record)
    assert game.history() == moves and game.result() == env.unwrapped.game.result()
    assert game.result()["forfeit"] == game.events()[-1]["forfeit"] == info["seat"]
    assert f"Seat {info['seat']} forfeits" in str(game) and game.legal_moves() == []


@pytest.mark.parametrize("observation", OBSERVATIONS)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_only_the_offending_slot_of_a_vector_ends(observation, mode):
    envs = gymnasium.make_vec(GERMANY, 2, observation=observation, reward="rank", autoreset_mode=mode)
    masks = envs.reset(seed=0)[1]["action_mask"]
    _, rewards, terminated, truncated, info = envs.step([masks[0].argmax(), illegal(masks[1])])
    info = info.get("final_info", info)
    assert terminated.tolist() == info["illegal_action"].tolist() == [False, True] and not truncated.any()
    assert rewards.tolist() == [0, -1] and info["rank"].tolist() == [0, 4]


@pytest.mark.parametrize("observation", OBSERVATIONS)
@pytest.mark.parametrize("opponents", [None, "greedy"])
@pytest.mark.parametrize("reward", ["win", "rank", "shaped"])
def test_the_others_share_the_win_in_self_play(observation, opponents, reward):
    env = pg_env.SelfPlayEnv("germany", 3, 2, observation=observation, opponents=opponents, reward=reward)
    before = env.reset(seed=0)
    batch = env.step([before.action_mask[0].argmax(), illegal(before.action_mask[1])])
    offender = np.arange(3) == before.seat[1]
    assert batch.terminated.tolist() == batch.illegal.tolist() == [False, True]
    assert batch.rewards[1].sum() == pytest.approx(0, abs=1e-6) and offender[batch.rewards[1].argmin()]
    assert env.outcomes().ranks.tolist() == [np.where(offender, 3, 1).tolist()]
    assert env.outcomes().win_shares.tolist() == [np.where(offender, 0, 0.5).tolist()]
    assert env.game(1).to_move is not None


@pytest.mark.parametrize("players", [2, 6])
def test_every_pettingzoo_agent_terminates(players):
    env, parallel = pg_env.env(players=players), pg_env.parallel_env(players=players)
    env.reset(seed=0), parallel.reset(seed=0)
    offender = env.agent_selection
    env.step(action := illegal(env.last()[0]["action_mask"]))
    _, rewards, terminations, _, infos = parallel.step({offender: action})
    assert rewards == env.rewards and terminations == env.terminations and all(terminations.values())
    assert sum(rewards.values()) == pytest.approx(0) and rewards[offender] == -1 / (players - 1)
    assert infos[offender]["illegal_action"] and env.infos[offender]["illegal_action"]


def test_a_truncated_game_is_ranked_as_it_stands():
    shares = []
    for seat in range(3):
        env, over = gymnasium.make(GERMANY, players=3, seat=seat, max_rounds=1), False
        env.reset(seed=0)
        game, greedy = env.unwrapped.game, pg_env.make_agent("greedy")
        while not over:
            _, _, _, over, info = env.step(game.action_of(greedy.choose(game)))
        shares.append(info["win_share"])
    assert shares == [(seat in game.result()["winners"]) / len(game.result()["winners"]) for seat in range(3)]
