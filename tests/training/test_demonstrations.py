from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pg_env
from pg_env.games.outcomes import Forfeit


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
    options = {"reward": reward, "max_rounds": max_rounds}
    if reward == "shaped":
        options["gamma"] = 0.9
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
    [
        ({"games": 0}, "games must be"),
        ({"games": 10**12}, "GB"),
        ({"agent": "nobody"}, "unknown agent"),
        ({"agent": ["greedy"] * 5, "games": 1}, "seats for 1 to 4"),
        ({"variant": ["germany", "usa"]}, "observation='choices'"),
        ({"variant": "generated:0-2", "games": 2, "observation": "choices"}, "need a game each"),
        ({"any_action": True, "observation": "choices"}, "would do nothing"),
        ({"records": [], "agent": "greedy"}, "give no agent"),
        ({"records": []}, "no move"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        pg_env.demonstrations(**arguments)


def test_a_list_as_long_as_the_table_has_an_agent_for_each_seat():
    agents = ["greedy", "heuristic", "random"]
    shown = pg_env.demonstrations("usa", agents, games=4, players=3, seed=2, max_rounds=4)
    games = pg_env.simulate("usa", agents, games=4, seed=2, max_rounds=4)
    assert np.bincount(shown.games).tolist() == games.decisions.tolist()
    assert shown.agent_names == tuple(agents) and np.array_equal(shown.agents, shown.seats)


def test_several_boards_and_agents_are_told_apart_and_saved(tmp_path):
    agents = ["greedy", "heuristic"]
    options = {"observation": "choices", "max_rounds": 1}
    shown = pg_env.demonstrations(["germany", "outpost"], agents, games=4, players=3, seed=0, **options)
    assert [name.partition(",")[0] for name in shown.board_names] == ["Germany", "Outpost"]
    assert np.array_equal(shown.boards, shown.games % 2)
    first_seats = shown.seats == 0
    assert len(set(zip(shown.boards[first_seats], shown.agents[first_seats], strict=True))) == 4
    assert shown.action_masks[np.arange(len(shown)), shown.actions].all()
    shown.save(tmp_path / "games.npz")
    with (
        np.load(tmp_path / "games.npz") as saved,
        np.load(Path(__file__).parent / "files" / "demonstrations-3.npz") as sample,
    ):
        assert {name: saved[name].dtype for name in saved} == {name: sample[name].dtype for name in sample}
        assert saved["format"] == 3 and saved["agent_names"].tolist() == agents


@pytest.mark.parametrize(
    ("variant", "agent", "observation", "bids"),
    [
        ("germany", "heuristic", "floats", "ladder"),
        ("usa", "heuristic", "entities", "all"),
    ],
)
def test_records_give_what_their_agent_would(tmp_path, variant, agent, observation, bids):
    options = {"observation": observation, "reward": "shaped"}
    pg_env.simulate(variant, [agent] * 3, games=1, seed=4, record_dir=tmp_path, bids=bids)
    recorded = pg_env.demonstrations(records=tmp_path, **options)
    played = pg_env.demonstrations(variant, agent, games=1, players=3, seed=4, bids=bids, **options)
    assert recorded.exact.all()
    for field in ("observations", "action_masks", "actions", "rewards", "terminated", "truncated", "seats"):
        np.testing.assert_equal(getattr(recorded, field), getattr(played, field))


@pytest.mark.parametrize("variant", ["germany", "korea", "outpost"])
def test_a_records_choices_play_its_game_again(variant):
    played = pg_env.simulate(variant, ["champion-2"] * 3, games=1, seed=4, keep_moves=True)
    shown = pg_env.demonstrations(records=played, observation="choices")
    assert shown.exact.all()
    rows = [list(np.flatnonzero(shown.seats == seat)) for seat in range(3)]
    game = pg_env.Game(variant, 3, deal=played.game(0).deal())
    while game.to_move is not None:
        if len(game.choices()) == 1:
            game.step(0, "choices")
            continue
        row = rows[game.to_move].pop(0)
        np.testing.assert_array_equal(shown.observations[row], game.observe(None, "choices"))
        game.step(shown.actions[row], "choices")
    assert not any(rows) and game.result() == played.game(0).result()


def test_a_record_marks_the_moves_that_no_action_plays_and_may_be_unfinished():
    game = pg_env.Game("germany", 3, seed=0)
    game.names = ["Ann", "Bob", "Ann"]
    game.play(game.legal_moves()[0])
    game.play(game.legal_moves()[4])
    shown = pg_env.demonstrations(records=[game])
    names = game.layout.action_names
    assert [names[action] for action in shown.actions] == ["offer slot 0", "bid +2"]
    assert shown.exact.tolist() == [True, False] and shown.truncated.tolist() == [False, True]
    assert shown.agent_names[shown.agents[0]] == game.names[shown.seats[0]]


@pytest.mark.parametrize("reward", ["win", "rank"])
def test_a_seat_that_forfeited_in_a_tournament_is_paid_as_the_last_and_played_by_greedy(reward):
    game = pg_env.simulate("germany", ["greedy"] * 3, games=1, seed=0, keep_moves=True).game(0)
    (winner,) = game.result()["winners"]
    game.names = ["Ann", "Bob", "Cy"]
    game.raw.note_forfeit(Forfeit(winner, 30, "error", ""))
    shown = pg_env.demonstrations(records=game, reward=reward)
    by_rank = {"win": [1, -0.5, -0.5], "rank": [1, 0, -1]}[reward]
    assert shown.rewards[shown.terminated].tolist() == [by_rank[rank - 1] for rank in game.result()["ranks"]]
    theirs = [number for number, (seat, _) in enumerate(game.history()) if seat == winner]
    named = [shown.agent_names[agent] for agent in shown.agents[shown.seats == winner]]
    assert named == [game.names[winner] if number < 30 else "greedy" for number in theirs]


def test_a_forfeit_in_an_environment_is_paid_as_it_was_there(tmp_path):
    env = gymnasium.make("PowerGrid/Germany-v0", seat=1, record_dir=tmp_path)
    _, info = env.reset(seed=0)
    for _ in range(10):
        *_, info = env.step(info["action_mask"].argmax())
    with pytest.warns(UserWarning, match="forfeited"):
        _, earned, *_ = env.step(info["action_mask"].argmin())
    shown = pg_env.demonstrations(records=tmp_path)
    assert not shown.truncated.any()
    assert shown.rewards[shown.terminated] == pytest.approx([-earned / 3, earned, -earned / 3, -earned / 3])


def test_an_agent_with_memory_is_asked_once_for_a_choice_of_several_moves():
    class Counter:
        observation = "choices"

        def initial_state(self, count):
            return np.zeros(count, np.int64)

        def act(self, observations, masks, state):
            return state % masks.sum(axis=1), state + 1

    shown = pg_env.demonstrations("germany", Counter, games=3, seed=1, max_rounds=5)
    games = pg_env.simulate("germany", [Counter] * 4, games=3, seed=1, max_rounds=5, keep_moves=True)
    np.testing.assert_array_equal(shown.observations, pg_env.demonstrations(records=games).observations)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pg_env.demonstrations("generated:0-299", observation="choices"), "need a game each"),
        (lambda: pg_env.demonstrations("generated:0-9", "nobody", observation="choices"), "unknown agent"),
        (lambda: pg_env.SelfPlayEnv("generated:0-299", num_envs=300), "fit one board"),
        (lambda: pg_env.train("generated:0-299", evaluate_on="generated:0-99999"), "more than the limit"),
    ],
)
def test_a_refusal_comes_before_the_boards_are_built(monkeypatch, call, message):
    built = []

    def make_setup(variant, players, *_):
        built.append(variant)
        return pg_env.Game("germany", players).raw.setup

    monkeypatch.setattr("pg_env.envs.common.make_setup", make_setup)
    monkeypatch.setattr("pg_env.training.games.make_setup", make_setup)
    with pytest.raises(ValueError, match=message):
        call()
    assert len(built) <= 2
