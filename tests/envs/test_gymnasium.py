import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from driving import pick, play_episode
from gymnasium.utils.env_checker import check_env

import pg_env

GERMANY = "PowerGrid/Germany-v0"


def test_every_variant_has_an_id():
    names = {spec.name for spec in gymnasium.registry.values() if spec.namespace == "PowerGrid"}
    assert names > {"Germany", "USA", "Europe", "NorthAmerica", "Bremen", "Manhattan", "Outpost", "Custom"}
    assert names > {"Germany2004", "USA2004", "SpainPortugal", "BadenWurttemberg", "Italy"}
    assert len(names) == len(pg_env.VARIANTS) + len(pg_env.EXPANSIONS) + 1


def test_metadata_says_that_outposts_components_are_a_stand_in():
    assert gymnasium.make("PowerGrid/Outpost-v0").metadata["stand_in"] is True
    assert "invented" in pg_env.env("outpost").metadata["credit"]
    assert gymnasium.make(GERMANY).metadata["stand_in"] is False


def test_the_checker_accepts_every_render_mode(capsys):
    check_env(gymnasium.make(GERMANY, render_mode="ansi").unwrapped)
    assert "Round 1" in capsys.readouterr().out


def test_steps_return_plain_values_and_fresh_objects():
    env = gymnasium.make(GERMANY)
    steps = play_episode(env, 0)
    for observation, reward, terminated, truncated, info in steps:
        assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
        assert observation in env.observation_space
        assert info["action_mask"].any()
        assert info.keys() == steps[0][4].keys()
    assert not np.shares_memory(steps[0][0], steps[1][0])
    assert not np.shares_memory(steps[0][4]["action_mask"], steps[1][4]["action_mask"])
    assert (env.action_masks() == steps[-1][4]["action_mask"]).all()


def test_the_learner_sees_its_own_seat_and_is_paid_for_it():
    env, greedy, wins = gymnasium.make(GERMANY, opponents="random"), pg_env.make_agent("greedy"), 0
    for seed in range(8):
        steps = play_episode(env, seed, lambda info: env.game.action_of(greedy.choose(env.game)))
        observation, reward, _, _, info = steps[-1]
        won = env.game.result()["winners"] == [info["seat"]]
        assert (observation == env.game.observe(info["seat"])).all()
        assert (reward, info["win_share"]) == ((1, 1) if won else (pytest.approx(-1 / 3), 0))
        wins += won
    assert wins >= 6


def test_the_seat_is_random_unless_it_is_given():
    drawn, fixed = gymnasium.make(GERMANY), gymnasium.make(GERMANY, seat=2)
    assert {drawn.reset(seed=seed)[1]["seat"] for seed in range(40)} == {0, 1, 2, 3}
    assert {fixed.reset(seed=seed)[1]["seat"] for seed in range(10)} == {2}


def test_an_illegal_action_is_flagged_and_warned_of_once():
    env = gymnasium.make(GERMANY)
    build = env.layout.action_names.index("build Kiel")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        flags = [env.reset(seed=0) and env.step(build)[4]["illegal_action"] for _ in range(2)]
    assert flags == [True, True]
    assert len(caught) == 1


@pytest.mark.parametrize("action", [-1, 10**6, 1.0, None, "pass", True, [0, 1], np.array([1, 2])])
def test_a_value_outside_the_space_raises_and_changes_nothing(action):
    env = gymnasium.make(GERMANY)
    env.reset(seed=0)
    before = pickle.dumps(env.game)
    with pytest.raises(ValueError, match="from 0 to 76"):
        env.step(action)
    assert pickle.dumps(env.game) == before


def test_strict_raises_with_the_legal_actions():
    env = gymnasium.make(GERMANY, strict=True)
    env.reset(seed=0)
    before = pickle.dumps(env.game)
    with pytest.raises(ValueError, match=r"build Kiel\) is not legal; the legal actions are"):
        env.step(env.layout.action_names.index("build Kiel"))
    assert pickle.dumps(env.game) == before


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically_into_later_games(duplicate):
    env, rng = gymnasium.make(GERMANY, opponents="random", reward="shaped"), np.random.default_rng(0)
    env.reset(seed=3)
    for _ in range(30):
        env.step(pick(env.action_masks(), rng))
    twin = duplicate(env)
    for _ in range(400):
        action = pick(env.action_masks(), rng)
        ours, theirs = env.step(action), twin.step(action)
        assert (ours[0] == theirs[0]).all()
        assert ours[1:4] == theirs[1:4]
        if any(ours[2:4]):
            assert (env.reset()[0] == twin.reset()[0]).all()


def test_reset_starts_from_a_position_and_leaves_it_alone():
    position = play_randomly(pg_env.Game(seed=1), decisions=60)
    before, env = position.snapshot(), gymnasium.make(GERMANY)
    observation, info = env.reset(options={"game": position})
    assert info["seat"] == position.to_move
    assert (observation == position.observe()).all()
    env.step(info["action_mask"].argmax())
    assert position.snapshot() == before
    with pytest.raises(ValueError, match="USA, 4 players, but this environment plays Germany"):
        env.reset(options={"game": pg_env.Game("usa")})


class Passer:
    def choose(self, game):
        return game.legal_moves()[-1] if "pass" in game.legal_moves() else game.legal_moves()[0]


def test_always_passing_ends_in_truncation_with_no_reward():
    env = gymnasium.make(GERMANY, opponents=Passer, max_rounds=5)
    steps = play_episode(env, 0, lambda info: info["action_mask"].argmax())
    assert steps[-1][2:4] == (False, True)
    assert not any(step[1] for step in steps)
    assert env.game.result()["truncated"]


def test_a_list_seats_opponents_clockwise_from_the_learner():
    env = gymnasium.make(GERMANY, opponents=[Passer, "greedy", "greedy"])
    seat = play_episode(env, 1)[-1][4]["seat"]
    cities = np.roll(env.game.result()["cities"], -seat)
    assert cities[1] == 0
    assert cities[2:].min() > 5


def test_a_pool_draws_opponents_by_weight():
    env = gymnasium.make(GERMANY, opponents=pg_env.OpponentPool([Passer, "greedy"], [1, 3]), max_rounds=2)
    idle = []
    for seed in range(100):
        seat = play_episode(env, seed)[-1][4]["seat"]
        builders = {mover for mover, move in env.game.history() if move.startswith("build")}
        idle += [other not in builders for other in range(4) if other != seat]
    assert 0.17 < np.mean(idle) < 0.33


def test_finished_games_are_recorded_with_the_opponents_moves(tmp_path):
    env = gymnasium.make(GERMANY, record_dir=tmp_path / "games")
    for _ in range(2):
        play_episode(env, 0)
    records = list((tmp_path / "games").iterdir())
    assert len(records) == 2
    assert pg_env.Game.load(records[0]).result() == env.game.result()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"players": 7}, "from 2 to 6"),
        ({"opponents": "genius"}, "choose from random, greedy"),
        ({"opponents": ["greedy"] * 2}, "a list of 3"),
        ({"seat": 4}, "from 0 to 3"),
        ({"reward": "cash"}, "win, rank, shaped"),
        ({"gamma": 2}, "at most 1"),
        ({"gamma": 0.9}, "gamma would do nothing"),
        ({"colour": "red"}, "unknown option 'colour'"),
        ({"board": "mine.json"}, "Custom-v0"),
    ],
)
def test_bad_arguments_name_the_choices(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make(GERMANY, **arguments)


def test_stepping_needs_a_game_in_progress():
    env = gymnasium.make(GERMANY)
    with pytest.raises(ValueError, match="reset"):
        env.step(0)
    play_episode(env, 0)
    with pytest.raises(ValueError, match="reset"):
        env.step(0)
