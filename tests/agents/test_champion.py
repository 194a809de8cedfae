import pickle
from pathlib import Path

import numpy as np
import pytest
from cases import Case
from children import python

import pg_env
from pg_env.agents.policy import SHIPPED

EVERY_OPTION = {"promos": "all", "starting_cities": True, "hidden_money": True, "bids": "all"}
GAMES = [
    *((variant, 2 + i % 5, {}) for i, variant in enumerate(pg_env.VARIANTS)),
    *((variant, 3 + i % 3, {}) for i, variant in enumerate(pg_env.EXPANSIONS)),
    ("germany", 3, EVERY_OPTION),
    ("manhattan", 2, {"promos": "all"}),
    ("outpost", 2, {"hidden_money": True}),
]


@pytest.fixture(scope="module")
def champion():
    return pg_env.load_policy("champion")


def positions_of_a_game(variant="germany", players=4, agent="champion:temperature=1", **options):
    return positions_from(pg_env.Game(variant, players, seed=3, **options), agent)


def positions_from(game, agent):
    agent, seen = pg_env.make_agent(agent), []
    while game.to_move is not None:
        seen.append(game.clone())
        game.play(agent.choose(game))
    return pg_env.Positions.of([*seen, game])


@pytest.mark.parametrize(("variant", "players", "options"), GAMES)
def test_it_judges_every_position_of_a_game(champion, variant, players, options):
    positions = positions_of_a_game(variant, players, **options)
    (priors, chances), masks = champion.evaluate(positions), positions.action_mask()
    assert priors.shape == masks.shape and chances.shape == (len(positions), players)
    assert not priors[~masks].any() and priors.min() >= 0 and chances.min() >= 0
    np.testing.assert_allclose([priors.sum(axis=1), chances.sum(axis=1)], 1, atol=1e-4)
    np.testing.assert_allclose(chances[-1], positions.outcomes().win_shares[-1])
    # The floats hold all that its inputs read.
    logits = champion.logits(positions.observe(), masks, positions.layout)
    np.testing.assert_array_equal(np.isfinite(logits), masks)
    np.testing.assert_allclose(np.exp(logits), priors, atol=1e-3)


def test_it_plays_the_move_with_the_highest_prior(champion):
    positions, agent = positions_of_a_game(), pg_env.make_agent("champion")
    priors, _ = champion.evaluate(positions)
    for i in range(len(positions) - 1):
        game = positions.game(i)
        assert priors[i, game.action_of(agent.choose(game))] > priors[i].max() - 1e-4


def test_it_samples_by_its_priors(champion):
    positions = positions_of_a_game()
    priors, _ = champion.evaluate(positions)
    row = int(priors.max(axis=1).argmin())
    worlds = positions.take([row] * 2000).determinize(seed=0)
    moves = champion.agent(temperature=1).moves(worlds.raw, worlds.raw.all_rows)
    counts = np.bincount(worlds.layout.encoder.actions_of(moves), minlength=priors.shape[1])
    np.testing.assert_allclose(counts / 2000, priors[row], atol=0.04)


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_it_reads_neither_the_deck_nor_hidden_money(champion, variant):
    positions = positions_of_a_game(variant, hidden_money=True)
    others = positions.determinize(seed=1)
    states = others.raw.states
    states["money"] += 37 * (np.arange(6) != states["seat"][:, None]) * (states["seat"][:, None] >= 0)
    for ours, theirs in zip(champion.evaluate(positions), champion.evaluate(others), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("variant", ["germany", "manhattan"])
def test_the_order_of_a_boards_lists_changes_nothing(variant):
    board, agent, histories = pg_env.Game(variant).board(), pg_env.make_agent("champion"), []
    reordered = board | {name: board[name][::-1] for name in ("cities", "links")}
    deal = pg_env.Game(variant, 5, seed=0).deal()
    for given in (board, reordered):
        game = pg_env.Game(given, 5, seed=0, deal=deal)
        while game.to_move is not None:
            game.play(agent.choose(game))
        histories.append(game.history())
    assert histories[0] == histories[1]


@pytest.mark.parametrize(
    ("variant", "rival", "least"),
    [
        ("germany", "ppo", 0.4),
        ("germany", "heuristic", 0.7),
        ("quebec", "heuristic", 0.6),
        ("outpost", "heuristic", 0.5),
    ],
)
def test_it_beats_three_of_the_other_agents(variant, rival, least):
    assert pg_env.simulate(variant, ["champion", rival, rival, rival], 300, seed=0).win_rates[0] > least


def test_it_is_small_and_needs_no_torch():
    assert SHIPPED["champion"].stat().st_size < 3_000_000
    program = "import sys, pg_env; sys.modules['torch'] = None\n"
    program += "print(len(pg_env.simulate('usa', ['champion'] * 3, 2)))"
    with python("-c", program) as child:
        assert child.communicate()[0] == "2\n"


def test_it_saves_and_pickles_whole(champion, tmp_path):
    champion.save(tmp_path / "copy.npz")
    for copy in (pg_env.load_policy(tmp_path / "copy.npz"), pickle.loads(pickle.dumps(champion))):
        for game in (pg_env.Game("germany", seed=0), pg_env.Game("outpost", seed=0)):
            np.testing.assert_array_equal(copy.evaluate(game)[1], champion.evaluate(game)[1])


def test_a_policy_of_format_2_still_judges_as_it_did():
    """Every saved policy depends on the inputs' kernels, which this pins."""
    files = Path(__file__).parents[1] / "training" / "files"
    with np.load(files / "verdicts-2.npz") as then:
        policy = pg_env.load_policy(files / "policy-2.npz")
        for variant, players, options in (GAMES[0], GAMES[5], GAMES[6], GAMES[-3]):
            game = Case(variant, players, options | {"max_rounds": 8}).game_of_revision_2(seed=3)
            priors, chances = policy.evaluate(positions_from(game, "random"))
            np.testing.assert_allclose(
                np.c_[priors.max(axis=1), chances[:, 0]], then[f"{variant}-{players}"], atol=1e-4
            )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda champion: champion.evaluate([1]), "takes a pg_env.Positions"),
        (lambda champion: champion.agent(temperature=-1), "temperature must be"),
        (lambda champion: champion.act(np.zeros(612), np.ones(77)), "pass layout="),
        (lambda _: pg_env.make_agent("champion:temperature=warm"), "temperature must be"),
        (lambda _: pg_env.make_agent("greedy:temperature=1"), "take a temperature"),
        (lambda _: pg_env.load_policy("ppo").evaluate(pg_env.Game()), "no chances of winning"),
    ],
)
def test_bad_arguments_are_refused(champion, call, message):
    with pytest.raises(ValueError, match=message):
        call(champion)
