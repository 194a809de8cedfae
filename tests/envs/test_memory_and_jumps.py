"""Jump bids, the "+recent" observations and opponents with memory, in every environment."""

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from driving import first_row, pick, same
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

import pg_env

GERMANY = "PowerGrid/Germany-v0"
RECENT = ["choices+recent", "entities+recent"]

pytestmark = pytest.mark.filterwarnings("ignore:An action outside the mask")


@pytest.mark.parametrize("observation", RECENT)
def test_every_environment_shows_what_just_happened_as_a_game_does(observation):
    game = play_randomly(pg_env.Game(seed=3, hidden_money=True), decisions=100)
    arguments, start = {"observation": observation, "hidden_money": True}, {"options": {"game": game}}
    while len(game.choices()) == 1:
        game.step(0, "choices")
    expected = game.observe(observation=observation)
    assert same(gymnasium.make(GERMANY, **arguments).reset(**start)[0], expected)
    assert same(first_row(gymnasium.make_vec(GERMANY, 2, **arguments).reset(**start)[0]), expected)
    assert same(first_row(pg_env.SelfPlayEnv(num_envs=2, **arguments).reset(**start).observation), expected)
    seen = pg_env.parallel_env(**arguments).reset(**start)[0]
    assert same(seen[f"player_{game.to_move}"]["observation"], expected)
    parallel_api_test(pg_env.parallel_env(**arguments), num_cycles=20)
    check_env(gymnasium.make(GERMANY, **arguments).unwrapped, skip_render_check=True)


def test_every_environment_offers_the_jump_bids_that_a_game_does():
    arguments = {"observation": "choices", "bids": "all"}
    game = pg_env.Game(seed=0, bids="all")
    aec, batch = pg_env.env(**arguments), pg_env.SelfPlayEnv(num_envs=1, **arguments)
    single = gymnasium.make(GERMANY, seat=game.to_move, **arguments)
    vector = gymnasium.make_vec(GERMANY, 1, seat=game.to_move, **arguments)
    for env in (aec, batch, single, vector):
        env.reset(seed=0)
    game.step(0, "choices")
    aec.step(0)
    masks = [
        aec.last()[0]["action_mask"],
        batch.step([0]).action_mask[0],
        single.step(0)[4]["action_mask"],
        vector.step([0])[4]["action_mask"][0],
    ]
    assert all(move.startswith("bid ") for (move,) in game.choices()) and len(game.choices()) > 5
    assert [mask.sum() for mask in masks] == [len(game.choices())] * 4


class Cycles:
    """Takes each choice in turn, so that its games depend on what it remembers."""

    observation = "choices"

    def initial_state(self, count):
        return np.zeros(count, np.int64)

    def act(self, observations, masks, state):
        return state % masks.sum(axis=1), state + 1


def test_an_opponents_memory_belongs_to_one_seat_of_one_game():
    arguments = {"observation": "choices", "opponents": Cycles, "max_rounds": 2}
    batch, single = gymnasium.make_vec(GERMANY, 3, **arguments), gymnasium.make(GERMANY, **arguments)
    seen, rng, games, over = batch.reset(seed=[4, 5, 6])[0], np.random.default_rng(0), 0, False
    expected = single.reset(seed=5)[0]
    while games < 3:
        assert same(seen[1], expected)
        actions = pick(batch.action_masks(), rng)
        seen = batch.step(actions)[0]
        if over:
            expected, over, games = single.reset()[0], False, games + 1
        else:
            expected, _, _, over, _ = single.step(actions[1])


@pytest.mark.parametrize("opponents", [None, "greedy"])
def test_a_batch_says_which_board_each_finished_game_was_on(opponents):
    boards = ["germany", "usa", "generated:7"]
    envs = pg_env.SelfPlayEnv(
        boards, num_envs=4, draw_boards=True, observation="choices", opponents=opponents, max_rounds=1
    )
    batch, found = envs.reset(seed=0), set()
    for _ in range(150):
        before = np.array([envs.game(row).board()["name"] for row in range(4)])
        batch = envs.step(batch.action_mask.argmax(axis=1))
        assert list(envs.outcomes().boards) == list(before[batch.truncated])
        found.update(envs.outcomes().boards)
    assert len(found) == 3


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_so_does_the_vector_environment(mode):
    arguments = {"board": ["germany", "usa"], "max_rounds": 1, "autoreset_mode": mode}
    envs, found = gymnasium.make_vec("PowerGrid/Custom-v1", 2, **arguments), set()
    envs.reset(seed=0)
    for _ in range(20):
        truncated = envs.step([0, 0])[3]
        assert list(envs.outcomes().boards) == list(np.array(["Germany", "USA"])[truncated])
        found.update(envs.outcomes().boards)
    assert len(found) == 2
