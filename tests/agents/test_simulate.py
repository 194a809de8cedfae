import itertools
import sys
import threading
from dataclasses import astuple

import numpy as np
import pytest

import pg_env
from pg_env.agents.simulation import play_games
from pg_env.engine.setup import Setup, make_setup

MIXED = ["greedy", "random", "heuristic", "random"]


def same(a, b, rows=slice(None)):
    return all((x[rows] == y[rows]).all() for x, y in zip(astuple(a), astuple(b), strict=True))


def test_results_have_a_row_for_each_game():
    games = pg_env.simulate("europe", MIXED[:3], games=50, seed=0)
    assert games.winners.shape == games.powered.shape == (50, 3)
    assert games.winners.dtype == bool
    assert games.rounds.shape == games.decisions.shape == (50,)
    assert (games.powered[games.winners] == games.powered.max(axis=1).repeat(games.winners.sum(axis=1))).all()
    assert games.win_rates.sum() == pytest.approx(1)


def test_game_i_depends_only_on_the_seed_and_i():
    games = pg_env.simulate("germany", MIXED, 700, seed=3)
    assert same(games, pg_env.simulate("germany", MIXED, 700, seed=3, threads=3))
    assert same(games, pg_env.simulate("germany", MIXED, 20, seed=3), slice(20))
    assert not same(games, pg_env.simulate("germany", MIXED, 700, seed=4))


def test_threads_share_a_policy_and_leave_users_code_on_the_callers_thread():
    seen = set()

    class First:
        def act(self, observations, masks):
            seen.add(threading.get_ident())
            return masks.argmax(axis=1)

    for agent in ("champion", First):
        arguments = ("germany", [agent, "greedy", "random"], 300, 0)
        assert same(*(pg_env.simulate(*arguments, threads, max_rounds=2) for threads in (1, 3)))
    assert seen == {threading.get_ident()}


def test_too_many_agents_are_refused_before_any_is_made():
    with pytest.raises(ValueError, match="2 to 6 players, not 7"):
        pg_env.simulate("germany", ["gone.npz"] * 7)
    with pytest.raises(ValueError, match="more than the limit"):
        pg_env.simulate("germany", itertools.repeat("champion"))


class Copycat:
    """Plays as the heuristic does, and keeps the games that it was handed."""

    def __init__(self):
        self.heuristic, self.handed = pg_env.make_agent("heuristic"), []

    def choose(self, game):
        self.handed.append(game.deal()["deck"])
        move = self.heuristic.choose(game)
        game.play(move)  # only its own copy
        return move


def test_a_users_agent_gets_a_determinized_copy_and_leaves_the_others_streams_alone():
    copycat = Copycat()
    games = pg_env.simulate("germany", [*MIXED[:2], copycat, MIXED[3]], 1, seed=3)
    assert same(games, pg_env.simulate("germany", MIXED, 1, seed=3))
    assert pg_env.Game(seed=3).deal()["deck"] not in copycat.handed[:10]


class Historian:
    def __init__(self):
        self.lengths = []

    def choose(self, game):
        self.lengths.append(len(game.history()))
        return game.legal_moves()[-1]


def test_a_users_agent_meets_one_game_after_another_and_can_read_its_history():
    historian = Historian()
    pg_env.simulate("germany", [historian, "greedy", "greedy"], 3, seed=0, max_rounds=3)
    assert (np.diff(historian.lengths) <= 0).sum() == 2


def test_agents_load_from_a_file_and_from_a_module(tmp_path, monkeypatch):
    (tmp_path / "my_first.py").write_text(
        "class A:\n    def choose(self, g):\n        return g.legal_moves()[0]\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path[:])
    game = pg_env.Game(seed=0)
    for spec in ("my_first.py:A", "my_first:A"):
        assert pg_env.make_agent(spec).choose(game) == game.legal_moves()[0]
    with pytest.raises(ValueError, match="has no B"):
        pg_env.make_agent("my_first.py:B")


class Cheat:
    def choose(self, game):
        return "build Atlantis"


class Unmasked:
    def act(self, observations, masks):
        return np.zeros(len(masks), int)


@pytest.mark.parametrize(
    ("agents", "arguments", "cause"),
    [
        (["greedy"], {}, "2 to 6 players"),
        ("greedy", {}, "must be a list"),
        (["greedy", "genius"], {}, "unknown agent 'genius'"),
        (["greedy", "search:playouts=0"], {}, "playouts=N"),
        (["greedy", "missing.py:A"], {}, "no file missing.py"),
        (["greedy", object()], {}, "neither choose"),
        (["greedy", Cheat], {}, "agent Cheat: cannot play 'build Atlantis'"),
        (["greedy", Unmasked], {}, r"agent Unmasked: .* \(pass\) is not legal"),
        (MIXED, {"games": 0}, "1 or more"),
        (MIXED, {"games": 10**13}, "GB"),
        (MIXED, {"seed": -1}, "0 or more"),
        (MIXED, {"threads": 0}, "threads"),
    ],
)
def test_bad_input_names_its_cause(agents, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pg_env.simulate("germany", agents, **{"games": 2} | arguments)


def test_a_board_too_large_for_the_table_of_distances_plays_the_same():
    setups = make_setup("manhattan", 4, {}), make_setup("bremen", 3, {}), make_setup("europe", 2, {})
    for shared in setups:
        untabled = Setup(shared.source, shared.players, shared.options, shared.rules_revision)
        assert untabled.rules[0].distance_words
        untabled.rules[0].distance_words = 0
        agents = [pg_env.make_agent("greedy")] * shared.players
        lineups = np.tile(np.arange(1, shared.players + 1), (200, 1))
        assert same(*(play_games(each, agents, lineups, 0, np.arange(200)) for each in (shared, untabled)))
