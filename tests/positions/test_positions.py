import copy
import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest
from cases import play_randomly
from driving import pick, same

import pg_env
from pg_env import Game, Positions


def stepped(positions, steps, seed=0):
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        positions.step(pick(positions.action_mask(), rng))
    return positions


def same_results(a, b):
    return same(dataclasses.asdict(a), dataclasses.asdict(b))


@pytest.mark.parametrize("variant", pg_env.VARIANTS)
def test_each_row_plays_as_a_game_does(variant):
    games = [Game(variant, 3, seed=seed, max_rounds=6) for seed in range(3)]
    positions, rng = Positions.of(games, keep_moves=True), np.random.default_rng(0)
    while (positions.to_move >= 0).any():
        assert positions.to_move.tolist() == [-1 if game.to_move is None else game.to_move for game in games]
        assert same(positions.observe(), np.array([game.observe() for game in games]))
        assert same(positions.action_mask(), np.array([game.action_mask() for game in games]))
        actions = pick(positions.action_mask(), rng)
        positions.step(actions)
        for game, action in zip(games, actions, strict=True):
            if game.to_move is not None:
                game.step(action)
    positions.step([3, 0, 1])
    assert [positions.game(i).history() for i in range(3)] == [game.history() for game in games]
    assert positions.outcomes().money.tolist() == [game.result()["money"] for game in games]


def test_row_i_is_game_i_of_the_run():
    positions, envs = Positions(count=5, seed=7), pg_env.SelfPlayEnv(num_envs=5)
    assert same(positions.observe(), envs.reset(seed=7).observation)
    assert positions.game(0).deal() == Game(seed=7).deal()


def test_forks_and_copies_are_independent():
    original = stepped(Positions(count=2, seed=0), 30)
    before = original.observe()
    forks = original.take([1, 1, 0])
    assert same(forks.observe(), before[[1, 1, 0]])
    for twin in (forks, copy.copy(original), copy.deepcopy(original), Positions.of([original])):
        stepped(twin, 30)
    assert same(original.observe(), before)
    assert not same(*forks.observe()[:2])
    assert len(stepped(original.take([]), 1).play_out(["greedy"] * 4)) == 0


def test_games_and_batches_join_in_order_with_the_histories_that_they_have():
    kept, bare = (stepped(Positions(count=2, seed=0, keep_moves=keep), 9) for keep in (True, False))
    game = play_randomly(Game(seed=1), decisions=5)
    joined = Positions.of([bare, game, kept.take([]), kept], keep_moves=True)
    assert same(joined.observe(), np.vstack([bare.observe(), game.observe(), kept.observe()]))
    assert [joined.game(i).history() for i in (2, 4)] == [game.history(), kept.game(1).history()]
    with pytest.raises(ValueError, match="no history"):
        joined.game(1).history()


def test_a_pickle_continues_identically_whatever_the_threads():
    positions = stepped(Positions("outpost", 2, 9, seed=1, threads=3, keep_moves=True), 20)
    twin, plain = pickle.loads(pickle.dumps(positions)), stepped(Positions("outpost", 2, 9, seed=1), 20)
    assert same(*(stepped(each, 40).observe() for each in (positions, twin)))
    assert same(stepped(plain, 40).observe(), twin.observe())
    assert len(twin.game(8).history()) == 60


def test_determinize_deals_each_row_anew_and_keeps_what_is_public():
    game = play_randomly(Game(seed=2), decisions=80)
    worlds = Positions.of([game] * 6).determinize(5)
    assert len({tuple(worlds.game(i).deal()["deck"]) for i in range(6)}) == 6
    assert all(worlds.game(i).snapshot() == game.snapshot() for i in range(6))
    assert worlds.game(0).deal() == game.determinize(5).deal()


def test_playing_out_a_new_batch_is_simulate_and_leaves_the_batch_alone():
    agents, positions = ["random", "greedy", "heuristic"], Positions("usa", 3, 300, seed=4, threads=2)
    assert same_results(positions.play_out(agents, seed=4), pg_env.simulate("usa", agents, 300, seed=4))
    assert not positions.outcomes().decisions.any()
    assert not positions.outcomes().ranks.any()


def test_the_seed_of_a_play_out_moves_the_agents_and_not_the_cards():
    game = Game(seed=3)
    forks = Positions.of([game] * 8, keep_moves=True)
    first, again, other = (forks.play_out(["random"] * 4, seed) for seed in (0, 0, 1))
    assert same_results(first, again)
    assert not same_results(first, other)
    assert len({tuple(money) for money in first.money}) == 8
    assert first.game(5).deal()["deck"] == game.deal()["deck"]


def test_advance_plays_only_the_seats_that_have_an_agent():
    positions, greedy = Positions(count=4, seed=0), pg_env.make_agent("greedy")
    game = positions.game(2)
    for _ in range(10):
        positions.advance(["greedy", None, "greedy", "greedy"])
        assert (positions.to_move == 1).all()
        while game.to_move != 1:
            game.play(greedy.choose(game))
        assert positions.game(2).snapshot() == game.snapshot()
        positions.step(positions.action_mask().argmax(axis=1))
        game.step(game.action_mask().argmax())


def test_observations_go_into_the_callers_buffers():
    positions = stepped(Positions(count=3, seed=0), 20)
    floats, mask = np.empty_like(positions.observe()), np.empty_like(positions.action_mask())
    tables = {name: np.empty_like(table) for name, table in positions.observe("entities").items()}
    assert positions.observe(out=floats) is floats
    assert positions.action_mask(out=mask) is mask
    positions.observe("entities", out=tables)
    game = positions.game(1)
    assert same([floats[1], mask[1]], [game.observe(), game.action_mask()])
    assert same({name: table[1] for name, table in tables.items()}, game.observe(observation="entities"))
    assert same(positions.observe(seat=2)[1], game.observe(2))


class Cheat:
    def choose(self, game):
        return "build Atlantis"


RICHER = {"format": 1, "rules": "germany", "name": "Germany", "payments": [100]}


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda p: p.take([0, 3]), r"indexes\[1\] is 3"),
        (lambda p: p.take([-1]), r"indexes\[0\] is -1"),
        (lambda p: p.take([0.0]), "whole numbers"),
        (lambda p: p.take(1), "flat list"),
        (lambda p: p.take([True, False, True]), "flatnonzero"),
        (lambda p: p.game(3), "from 0 to 2"),
        (lambda p: stepped(p.take([0]), 1).game(0).history(), "keep_moves=True"),
        (lambda p: p.step([1, 1]), r"shape \(3,\)"),
        (lambda p: p.step([1, 1, 0]), r"actions\[2\]: action 0 \(pass\) is not legal"),
        (lambda p: p.step([1, 1, 77]), r"actions\[2\] is 77"),
        (lambda p: p.observe("pixels"), "floats, entities"),
        (lambda p: p.observe(seat=4), "from 0 to 3"),
        (lambda p: p.observe(out=np.empty((3, 5), np.float32)), "shape"),
        (lambda p: p.action_mask(out=np.empty((2, 77), bool)), r"shape \(3, 77\)"),
        (lambda p: p.action_mask(out=np.empty((77, 3), bool).T), "contiguous"),
        (lambda p: p.determinize(-1), "0 or more"),
        (lambda p: p.play_out(["greedy"] * 3), "each of 4 seats"),
        (lambda p: p.advance(["greedy", "greedy", Cheat, "greedy"]), "agent Cheat: .*build"),
        (lambda p: Positions.of([]), "at least one"),
        (lambda p: Positions.of([Game(), "germany"]), r"games\[1\] must be a pg_env.Game"),
        (lambda p: Positions.of([p, Game(players=3)]), "3 players, but games"),
        (lambda p: Positions.of([Game(), Game(max_rounds=5)]), "max_rounds=5"),
        (lambda p: Positions.of([Game(), Game(RICHER)]), "other values on its board"),
        (lambda p: Positions(count=10**12), "GB"),
    ],
)
def test_what_is_refused_names_its_cause_and_changes_nothing(misuse, cause):
    positions = Positions(count=3, seed=0)
    before = pickle.dumps(positions)
    with pytest.raises(ValueError, match=cause):
        misuse(positions)
    assert pickle.dumps(positions) == before


def test_one_game_from_two_origins_shares_a_batch():
    assert len(Positions.of([Game("usa"), Game(Game("usa").board())])) == 2


def test_outcomes_name_each_games_board_and_rank_a_forfeit_last():
    envs = pg_env.SelfPlayEnv(["usa", "china"], num_envs=4, observation="choices")
    envs.reset(seed=0)
    names = [envs.game(row).board()["name"] for row in range(4)]
    assert envs.positions().outcomes().boards.tolist() == names
    game = Game.load(Path(__file__).parents[1] / "files" / "samples" / "record-with-forfeit.json")
    batch = Positions.of([game], keep_moves=True)
    assert batch.outcomes().ranks.tolist() == [game.result()["ranks"]]
    assert batch.game(0).result() == game.result()


def test_too_many_rows_are_refused_by_counting_them():
    with pytest.raises(ValueError, match="would take"):
        Positions(count=2, seed=0).take(range(10**12))


@pytest.mark.parametrize("observation", ["choices+recent", "entities+recent"])
def test_a_game_and_its_row_agree_on_jump_bids_and_recent_payments(observation):
    game = Game("india", 3, seed=0, bids="all", hidden_money=True)
    positions, rng, largest_raise = Positions.of([game]), np.random.default_rng(0), 0
    for _ in range(80):
        seen = positions.observe(observation)
        row = {key: table[0] for key, table in seen.items()} if isinstance(seen, dict) else seen[0]
        assert same(row, game.observe(observation=observation))
        actions = pick(positions.action_mask(observation), rng)
        positions.step(actions, observation)
        game.step(actions[0], observation)
        largest_raise = max(largest_raise, np.max(game.snapshot()["recent"]["this_round"], axis=0)[-1])
    assert largest_raise > 5
