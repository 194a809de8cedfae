"""Entities, mixed batches and the mask in the observation, as the environments offer them."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from driving import pick, same
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

import pg_env

GERMANY = "PowerGrid/Germany-v0"
BOARDS = ["germany", "bremen", pg_env.generate_board(0, cities=30)]

pytestmark = pytest.mark.filterwarnings("ignore:An action outside the mask")


def row(tables, index):
    return {name: table[index] for name, table in tables.items()}


def test_every_environment_shows_the_entities_that_a_game_does():
    game, entities = pg_env.Game(seed=3), {"observation": "entities"}
    expected, start = game.observe(**entities), {"options": {"game": game}}
    assert same(gymnasium.make(GERMANY, **entities).reset(**start)[0], expected)
    assert same(row(gymnasium.make_vec(GERMANY, 2, **entities).reset(**start)[0], 1), expected)
    assert same(row(pg_env.SelfPlayEnv(num_envs=2, **entities).reset(**start).observation, 1), expected)
    aec = pg_env.env(**entities)
    aec.reset(**start)
    assert same(aec.last()[0]["observation"], expected)
    assert aec.state() in aec.state_space
    parallel_api_test(pg_env.parallel_env(**entities), num_cycles=20)
    check_env(gymnasium.make(GERMANY, **entities).unwrapped, skip_render_check=True)


def test_demonstrations_differ_only_in_their_observations(tmp_path):
    floats, entities = (
        pg_env.demonstrations(games=2, seed=0, observation=kind) for kind in ("floats", "entities")
    )
    assert same([floats.actions, floats.rewards], [entities.actions, entities.rewards])
    game = pg_env.Game(seed=0)
    first = np.argmax(entities.seats == game.to_move)
    assert same(row(entities.observations, first), game.observe(observation="entities"))
    entities.save(tmp_path / "shown.npz")
    with np.load(tmp_path / "shown.npz") as saved:
        assert same(saved["observations.cities"], entities.observations["cities"])


def test_a_mixed_batch_plays_each_slot_as_its_own_game():
    envs = pg_env.SelfPlayEnv(BOARDS, [2, 5], 12, observation="entities", max_rounds=3, keep_moves=True)
    batch, rng, ended = envs.reset(seed=0), np.random.default_rng(0), 0
    kinds = [(envs.game(i).board()["name"], envs.game(i).players) for i in range(12)]
    assert list(Counter(kinds).values()) == [2] * 6
    for _ in range(150):
        batch = envs.step(pick(batch.action_mask, rng))
        assert row(batch.observation, 5) in envs.single_observation_space
        assert not batch.illegal.any()
        assert batch.final_observation["game"].shape[:2] == (batch.truncated.sum(), 5)
        ended += batch.truncated.sum()
    assert ended >= 12
    for i, kind in enumerate(kinds):
        game = envs.game(i)
        assert (game.board()["name"], game.players, game.to_move) == (*kind, batch.seat[i])
        assert game.action_mask().sum() == batch.action_mask[i].sum()
        assert len(game.history()) > 0


class FirstAction:
    observation = "entities"

    def __init__(self):
        self.layouts = set()

    def act(self, observations, masks, layout):
        assert observations["cities"].shape[::2] == (len(masks), len(layout.columns["cities"]))
        self.layouts.add(layout.hash)
        return masks.argmax(axis=1)


def test_a_mixed_vector_environment_plays_each_slot_as_a_single_environment():
    policy, arguments = FirstAction(), {"observation": "entities", "reward": "shaped"}
    pool = pg_env.OpponentPool([policy, "heuristic"])
    envs = gymnasium.make_vec(
        "PowerGrid/Custom-v0", 6, board=BOARDS, players=[3, 4], opponents=pool, **arguments
    )
    single = gymnasium.make("PowerGrid/Bremen-v0", players=3, opponents=pool, **arguments)
    observations, info = envs.reset(seed=list(range(6)))
    mask, over = single.reset(seed=2)[1]["action_mask"], False
    assert observations in envs.observation_space
    while not over:
        _, rewards, terminated, _, info = envs.step(info["action_mask"].argmax(axis=1))
        _, reward, over, _, own = single.step(mask.argmax())
        mask = own["action_mask"]
        assert (rewards[2], terminated[2], info["rank"][2]) == (reward, over, own["rank"])
    assert envs.game(2).result() == single.game.result()
    assert policy.layouts


def test_a_policy_with_a_mixed_layout_is_shown_every_game_padded_as_there():
    arguments = {"board": BOARDS, "observation": "entities"}
    policy, seen = FirstAction(), []
    policy.layout = layout = gymnasium.make_vec("PowerGrid/Custom-v0", 3, **arguments).layout
    policy.act = lambda tables, masks: seen.append(layout.split(tables)["game"]["board"]) or masks.argmax(1)
    envs = gymnasium.make_vec("PowerGrid/Custom-v0", 3, opponents=policy, **arguments)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    assert [0, 1, 2] in [boards.tolist() for boards in seen]
    game = play_randomly(pg_env.Game("bremen", seed=0), decisions=40)
    assert pg_env.make_agent(policy).choose(game) == game.move_of(game.action_mask().argmax())
    assert seen[-1].tolist() == [1]


def test_a_policy_that_reads_entities_plays_wherever_an_agent_does():
    game = pg_env.Game(seed=0)
    assert pg_env.make_agent(FirstAction).choose(game) == game.move_of(game.action_mask().argmax())
    assert pg_env.simulate("usa", [FirstAction, "greedy"], 2, seed=0).win_rates.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pg_env.SelfPlayEnv(["germany", "usa"]), "entities"),
        (lambda: pg_env.SelfPlayEnv(["germany", "outpost"], observation="entities"), "Outpost"),
        (lambda: pg_env.SelfPlayEnv([], observation="entities"), "empty list"),
        (lambda: pg_env.SelfPlayEnv(BOARDS, [3, 4], 5, observation="entities"), "6 combinations"),
        (lambda: pg_env.env(players=[3, 4], observation="entities"), "only SelfPlayEnv and the vector"),
        (lambda: gymnasium.make_vec(GERMANY, 2, players=[3, 4], seat=3, observation="entities"), "0 to 2"),
        (lambda: gymnasium.make(GERMANY, mask_in_observation="mask"), "two keys"),
    ],
)
def test_what_cannot_be_mixed_or_shown_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize(("given", "keys"), [(True, ["obs", "mask"]), (("x", "legal"), ["x", "legal"])])
def test_the_mask_can_be_in_the_observation(given, keys):
    env = gymnasium.make(GERMANY, mask_in_observation=given)
    observation, info = env.reset(seed=0)
    plain = gymnasium.make(GERMANY).reset(seed=0)[0]
    assert same(observation, dict(zip(keys, (plain, info["action_mask"]), strict=True)))
    assert all(isinstance(value, np.generic | np.ndarray) for value in info.values())
    check_env(env.unwrapped, skip_render_check=True)


def test_dict_boards_and_overrides_reach_every_entry_point():
    board, options = BOARDS[2], {"overrides": {"money": 80}}
    single, envs = (
        make("PowerGrid/Custom-v0", board=board, **options) for make in (gymnasium.make, gymnasium.make_vec)
    )
    aec, batch = pg_env.env(board, **options), pg_env.SelfPlayEnv(board, 4, 1, **options)
    for env in (single, envs, aec, batch):
        env.reset(seed=0)
    played = pg_env.simulate(board, ["greedy"] * 4, 1, keep_moves=True, **options)
    games = [single.game, envs.game(0), aec.game, batch.game(0), played.game(0)]
    for game in (*games, pg_env.Positions(board, count=1, **options).game(0)):
        assert (
            max(pg_env.Game(game.board(), **options).snapshot()["money"]),
            len(game.board()["cities"]),
        ) == (80, 30)
