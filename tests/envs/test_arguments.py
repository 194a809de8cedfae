"""An argument is honoured or refused, a name means the same everywhere, and limits are counted."""

import gymnasium
import pytest
from driving import same

import pg_env
from pg_env.envs import common

CUSTOM = "PowerGrid/Custom-v1"
CHOICES = {"observation": "choices"}

MAKERS = {
    "single": lambda board, **rest: gymnasium.make(CUSTOM, board=board, **rest).unwrapped,
    "vector": lambda board, **rest: gymnasium.make_vec(CUSTOM, 2, board=board, **rest),
    "aec": pg_env.env,
    "parallel": pg_env.parallel_env,
    "self-play": lambda board, **rest: pg_env.SelfPlayEnv(board, num_envs=2, **CHOICES, **rest),
}
every_environment = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def first_game(env):
    env.reset(seed=0)
    return env.game(0) if hasattr(env, "num_envs") else env.game


@every_environment
def test_a_generated_boards_name_and_a_game_stand_for_their_boards(make):
    assert first_game(make("generated:7")).board() == pg_env.Game(pg_env.generate_board(7)).board()
    game = first_game(make(pg_env.Game("usa", 3)))
    assert (game.board()["name"], game.players) == ("USA", 3)


def test_a_range_of_seeds_is_a_list_of_boards():
    named = pg_env.SelfPlayEnv(["usa", "generated:6-7"], num_envs=3, **CHOICES)
    listed = pg_env.SelfPlayEnv(["usa", *map(pg_env.generate_board, (6, 7))], num_envs=3, **CHOICES)
    assert same(named.reset(seed=0), listed.reset(seed=0))
    with pytest.raises(ValueError, match="only SelfPlayEnv and the vector"):
        pg_env.env("generated:6-7")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"variant": "generated:0-999999999999", "draw_boards": True}, "limit of 10,000"),
        ({"variant": "generated:1-9000", "players": [3, 4], "draw_boards": True}, "not 18,000"),
        ({"variant": "generated:1-9000", "num_envs": 8}, "9,000 combinations"),
        ({"players": range(10**12)}, "limit of 10000"),
    ],
)
def test_too_many_games_are_refused_before_any_is_built(arguments, cause, monkeypatch):
    monkeypatch.delattr(common, "make_setup")
    with pytest.raises(ValueError, match=cause):
        pg_env.SelfPlayEnv(**CHOICES, **arguments)


@every_environment
@pytest.mark.parametrize(
    "refused", [{"render_mode": ""}, {"any_action": "yes"}, {"opponents": "nobody"}], ids=str
)
def test_a_refused_argument_leaves_no_folder(make, refused, tmp_path):
    with pytest.raises(ValueError, match=r"render_mode|any_action|opponents|nobody"):
        make("germany", record_dir=tmp_path / "games", **refused)
    assert not list(tmp_path.iterdir())


def test_self_play_refuses_an_option_that_it_would_not_follow():
    envs = pg_env.SelfPlayEnv(num_envs=2)
    with pytest.raises(ValueError, match="unknown option 'reset_mask'"):
        envs.reset(options={"reset_mask": [True, False]})
