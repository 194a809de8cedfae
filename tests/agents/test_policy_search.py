import signal

import numpy as np
import pytest
from children import python

import pg_env
from pg_env.agents.names import parse, split_names

SMALL = "search:policy=champion,playouts=8"


class Builder:
    """It has no idea what to play, and believes that whoever has the most cities wins."""

    def __init__(self):
        self.sizes = []

    def evaluate(self, positions):
        assert (positions.to_move >= 0).all()
        self.sizes.append(len(positions))
        weights = np.exp(positions.outcomes().cities)
        return positions.action_mask(), weights / weights.sum(axis=1, keepdims=True)


def game_at(verb, variant="germany", players=4, round=2, **options):
    game, agent = pg_env.Game(variant, players, seed=0, **options), pg_env.make_agent("heuristic")
    while game.snapshot()["round"] < round or not any(verb in move for move in game.legal_moves()):
        game.play(agent.choose(game))
    return game


def unsure_games():
    game, policy = game_at("offer"), pg_env.load_policy("champion")
    while game.snapshot()["round"] < 5:
        if (priors := policy.evaluate(game)[0]).max() < 0.6:
            yield game.clone()
        game.step(priors.argmax())


@pytest.mark.parametrize(
    ("variant", "players", "options"),
    [("germany", 2, {"promos": "all", "hidden_money": True}), ("outpost", 3, {}), ("russia", 6, {})],
)
def test_it_plays_whole_games_and_repeats_for_a_seed(variant, players, options):
    agents = [SMALL, *["heuristic"] * (players - 1)]
    first, second = (pg_env.simulate(variant, agents, 2, seed=0, **options) for _ in range(2))
    assert not first.truncated.any()
    np.testing.assert_array_equal(first.money, second.money)


def test_it_never_reads_the_deck():
    game, search = game_at("offer"), pg_env.PolicySearch("champion", 32)
    positions = pg_env.Positions.of([game])
    others = positions.determinize(seed=5)
    assert (positions.raw.states["pile"] != others.raw.states["pile"]).any()
    for ours, theirs in zip(search.improve(positions, seed=1), search.improve(others, seed=1), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_the_improved_probabilities_are_over_legal_moves_and_give_its_move():
    plain = [game_at(verb) for verb in ("offer", "bid", "buy", "build", "run")]
    games = [*plain, *unsure_games()]
    positions, search = pg_env.Positions.of(games), pg_env.PolicySearch("champion", 32)
    probabilities, chances = search.improve(positions)
    assert not probabilities[~positions.action_mask()].any()
    np.testing.assert_allclose([probabilities.sum(axis=1), chances.sum(axis=1)], 1, atol=1e-4)
    assert np.abs(probabilities - search.policy.evaluate(positions)[0]).max() > 0.001
    for game, row in zip(plain, probabilities[: len(plain)], strict=True):
        assert row[game.action_of(search.choose(game))] > row.max() - 1e-3
    for game, row in zip(games[len(plain) :], probabilities[len(plain) :], strict=True):
        # It plays the likeliest choice, and an action has the sum of the choices that begin with it.
        sharing = np.bincount([game.action_of(moves[0]) for moves in game.choices()], minlength=len(row))
        assert row[game.action_of(search.choose(game))] > (row / np.maximum(sharing, 1)).max() - 1e-3


def test_a_users_evaluator_guides_it_in_batches_within_the_budget():
    game, evaluator = game_at("build", round=1), Builder()
    probabilities, chances = pg_env.PolicySearch(evaluator, playouts=200).improve(game, seed=0)
    assert probabilities[0] < 0.01 / len(game.legal_moves())  # Passing builds nothing.
    assert chances.shape == (4,) and 4 < max(evaluator.sizes) <= 200


def test_an_evaluator_may_be_named_by_its_file(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\nclass Flat:\n    def evaluate(self, positions):\n"
        "        return positions.action_mask(), np.full((len(positions), positions.players), 0.25)\n"
    )
    game = game_at("bid")
    assert (
        pg_env.make_agent(f"search:policy={tmp_path / 'mine.py'}:Flat,playouts=4").choose(game)
        in game.legal_moves()
    )


def test_it_answers_ctrl_c():
    program = (
        "import numpy as np, pg_env\n"
        "class Flat:\n"
        "    def evaluate(self, positions):\n"
        "        if len(positions) > 1: print(flush=True)\n"
        "        return positions.action_mask(), np.random.random((len(positions), 4))\n"
        "pg_env.PolicySearch(Flat, 10**7).choose(pg_env.Game())\n"
    )
    with python("-c", program) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in child.communicate()[1]


def test_its_name_lists_its_weights_and_survives_a_pool():
    spec = parse("search:playouts=9:policy=runs/a.npz")
    assert (spec.policy_file.name, spec.search.playouts) == ("a.npz", 9)
    assert split_names(f"greedy, {SMALL},self") == ["greedy", SMALL, "self"]


class Misshapen:
    def evaluate(self, positions):
        return positions.action_mask(), np.zeros(len(positions))


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (lambda: "search:policy=ppo", "no chances of winning"),
        (lambda: "search:policy=greedy", "no chances of winning"),
        (lambda: "search:policy=champion,playouts=0", "search takes"),
        (lambda: "search:policy=champion,policy=ppo", "each once"),
        (lambda: "search:policy=champion,depth=3", "search takes"),
        (lambda: pg_env.PolicySearch(3), "evaluate"),
        (lambda: pg_env.PolicySearch(Misshapen), r"chances of winning of shape \(1, 4\)"),
    ],
)
def test_bad_searches_are_refused(agent, message):
    with pytest.raises(ValueError, match=message):
        pg_env.make_agent(agent()).choose(pg_env.Game())
