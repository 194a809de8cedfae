"""Start positions, generators, states and copies."""

import copy
import json

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from driving import pick, same

import pg_env
from pg_env import Game, Positions

GERMANY = "PowerGrid/Germany-v0"
AREAS = ["green", "brown", "red", "yellow"]
RICHER = {"format": 1, "rules": "germany", "payments": [100]}

MAKERS = {
    "single": lambda **arguments: gymnasium.make(GERMANY, **arguments),
    "vector": lambda **arguments: gymnasium.make_vec(GERMANY, 2, **arguments),
    "aec": pg_env.env,
    "parallel": pg_env.parallel_env,
    "self-play": lambda **arguments: pg_env.SelfPlayEnv(num_envs=2, **arguments),
}
every_environment = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@every_environment
@pytest.mark.parametrize("options", [{"areas": AREAS}, {"max_rounds": 9}, {"variant": RICHER}], ids=str)
def test_a_position_under_other_constants_is_refused(make, options):
    with pytest.raises(ValueError, match="but this environment plays Germany"):
        make().reset(options={"game": Game(**options)})


@every_environment
def test_the_same_game_from_another_origin_is_accepted(make):
    env, start = make(), play_randomly(Game(Game().board(), seed=1), decisions=30)
    env.reset(options={"game": start})
    game = env.game(1) if hasattr(env, "num_envs") else env.game
    assert game.snapshot() == start.snapshot()


@every_environment
def test_a_position_that_could_not_be_recorded_is_refused_at_reset(make, tmp_path):
    positions = Positions.of([play_randomly(Game(seed=1), decisions=5)])
    with pytest.raises(ValueError, match="no history, which record_dir needs"):
        make(record_dir=tmp_path).reset(options={"game": positions.game(0)})


def test_a_position_of_an_older_revision_plays_on_under_it_or_is_refused(tmp_path):
    Game(seed=1).save(path := tmp_path / "old.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"rules_revision": 1}))
    start, greedy = Game.load(path), pg_env.make_agent("greedy")
    env = MAKERS["single"](record_dir=tmp_path / "games")
    env.reset(options={"game": start})
    while env.game.to_move is not None:
        env.step(env.game.action_of(greedy.choose(env.game)))
    (saved,) = (json.loads(each.read_text()) for each in (tmp_path / "games").iterdir())
    assert saved["rules_revision"] == 1
    for batch in ("vector", "self-play"):
        with pytest.raises(ValueError, match="rules revision 1, but this environment plays"):
            MAKERS[batch]().reset(options={"game": start})


def test_each_slot_of_a_batch_starts_from_its_own_position(tmp_path):
    games = [play_randomly(Game(seed=seed, max_rounds=4), decisions=50) for seed in range(2)]
    for given in (games, Positions.of(games, keep_moves=True)):
        arguments = {"max_rounds": 4, "record_dir": tmp_path}
        expected = np.array([game.observe() for game in games])
        assert same(MAKERS["vector"](**arguments).reset(options={"game": given})[0], expected)
        envs = MAKERS["self-play"](**arguments)
        assert same(envs.reset(options={"game": given}).observation, expected)
        assert envs.game(1).history() == games[1].history()
    envs.reset(seed=3, options={"game": [None, games[0]]})
    assert envs.game(0).deal() == Game(seed=3).deal()
    with pytest.raises(ValueError, match="each of 2 slots, not 1"):
        envs.reset(options={"game": games[:1]})
    with pytest.raises(ValueError, match=r"give them as options\['game'\]"):
        envs.reset(options={"positions": given})


def test_shaped_rewards_start_from_the_position_however_it_was_reached():
    shaped, plain = (pg_env.SelfPlayEnv(num_envs=2, reward=reward) for reward in ("shaped", "win"))
    batch, rng = shaped.reset(seed=0), np.random.default_rng(0)
    plain.reset(seed=0)
    for _ in range(100):
        actions = pick(batch.action_mask, rng)
        batch, _ = shaped.step(actions), plain.step(actions)
    actions = pick(batch.action_mask, rng)
    expected = shaped.step(actions).rewards
    assert expected.any()
    shaped.set_state(plain.get_state())
    assert same(shaped.step(actions).rewards, expected)
    shaped.reset(options={"game": [plain.game(0), plain.game(1)]})
    assert same(shaped.step(actions).rewards, expected)


def test_a_state_is_for_the_same_game_wherever_its_board_came_from():
    envs = pg_env.SelfPlayEnv(num_envs=2)
    observations = envs.reset(seed=0).observation
    assert same(
        pg_env.SelfPlayEnv(Game().board(), 4, 2).set_state(envs.get_state()).observation, observations
    )
    with pytest.raises(ValueError, match="but this environment plays"):
        pg_env.SelfPlayEnv(RICHER, 4, 2).set_state(envs.get_state())


@pytest.mark.parametrize("make", [MAKERS["single"], MAKERS["vector"]], ids=["single", "vector"])
def test_np_random_decides_an_unseeded_reset(make):
    env, twin = make(), make()
    assert same(env.reset(), twin.reset(seed=env.np_random_seed))
    assert same(env.reset(), twin.reset())
    for each in (env, twin := make()):
        each.unwrapped.np_random = np.random.default_rng(1)
    first = env.reset()
    assert same(first, twin.reset())
    assert not same(first, env.reset())
    env.np_random.bit_generator.state = np.random.default_rng(1).bit_generator.state
    assert same(first, env.reset())


@every_environment
def test_a_shallow_copy_has_games_of_its_own(make):
    env = make()
    env.reset(seed=0)
    twin = copy.copy(env)
    twin.reset(seed=1)
    assert (env.game(0) if hasattr(env, "num_envs") else env.game).deal() == Game(seed=0).deal()
