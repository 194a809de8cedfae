import hashlib
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from cases import Case
from children import python

import pg_env
from pg_env.agents.names import CHAMPIONS, SHIPPED
from pg_env.agents.policies.choice_network import (
    FIRST_ZERO,
    LARGEST_WEIGHT,
    SCORING,
    FrozenChoiceNetwork,
    _in_int8,
)
from pg_env.agents.policies.network import Graph, Session
from pg_env.agents.policies.policy import Policy
from pg_env.encoding.choices.columns import WINS_COLUMN
from pg_env.engine.moves import first_move
from pg_env.render.position import games_so_far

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


def test_the_first_champion_plays_the_move_with_the_highest_prior():
    positions, agent = positions_of_a_game(), pg_env.make_agent("champion-1")
    priors, _ = agent.policy.evaluate(positions)
    for i in range(len(positions) - 1):
        game = positions.game(i)
        assert priors[i, game.action_of(agent.choose(game))] > priors[i].max() - 1e-4


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_it_plays_one_game_in_a_batch_through_the_choices_and_move_by_move(champion, variant):
    played = pg_env.simulate(variant, ["champion"] * 3, 5, seed=4, keep_moves=True).game(0).history()
    game = pg_env.Game(variant, 3, seed=4)
    while game.to_move is not None:
        game.step(champion.act(game.observe(None, "choices"), game.action_mask("choices")), "choices")
    assert game.history() == played
    # A new agent for each position cannot remember a choice that it has begun.
    assert [champion.agent().choose(one) for one in games_so_far(game)[:150]] == [
        move for _, move in played[:150]
    ]


def test_it_samples_by_its_priors(champion):
    positions = positions_of_a_game()
    priors, _ = champion.evaluate(positions)
    row = int(priors.max(axis=1).argmin())
    worlds = positions.take([row] * 2000).determinize(seed=0)
    moves = champion.agent(temperature=1).moves(worlds.raw, worlds.raw.all_rows)
    counts = np.bincount(worlds.layout.encoder.actions_of(first_move(moves)), minlength=priors.shape[1])
    np.testing.assert_allclose(counts / 2000, priors[row], atol=0.04)


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_it_does_not_read_the_deck(champion, variant):
    positions = positions_of_a_game(variant)
    others = positions.determinize(seed=1)
    for ours, theirs in zip(champion.evaluate(positions), champion.evaluate(others), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_one_that_keeps_no_count_reads_neither_the_deck_nor_hidden_money(variant):
    champion = pg_env.load_policy("champion-2")
    positions = positions_of_a_game(variant, hidden_money=True)
    others = positions.determinize(seed=1)
    states = others.raw.states
    states["money"] += 37 * (np.arange(6) != states["seat"][:, None]) * (states["seat"][:, None] >= 0)
    for ours, theirs in zip(champion.evaluate(positions), champion.evaluate(others), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_a_count_of_hidden_money_follows_from_the_public_moves(champion, variant):
    """An onlooker has another deck and open money, which it sets from the payments that it has seen."""
    game = pg_env.Game(variant, 3, seed=0, hidden_money=True, max_rounds=4)
    onlooker = pg_env.Game(variant, 3, seed=0, max_rounds=4)
    agent = champion.agent()
    while game.to_move is not None:
        count = [game.board()["money"]] * 3
        for event in game.events():
            if "money" in event:
                count[event["seat"]] += event["money"]
        belief = onlooker.determinize(seed=1)
        belief.raw.states["money"][0, :3] = count
        for ours, theirs in zip(champion.evaluate(game), champion.evaluate(belief), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-6)
        move = agent.choose(game)
        game.play(move)
        onlooker.play(move)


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
        assert (copy.digest, type(copy)) == (champion.digest, type(champion))
        for game in (pg_env.Game("germany", seed=0), pg_env.Game("outpost", seed=0)):
            np.testing.assert_array_equal(copy.evaluate(game)[1], champion.evaluate(game)[1])


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("champion-1", "8b74a2d74faec2e9"),
        ("champion-2", "598aea4c4c8ebcf9"),
        ("champion-3", "9642052d8284955e"),
    ],
)
def test_a_numbered_champion_never_changes(name, digest):
    assert hashlib.sha256(SHIPPED[name].read_bytes()).hexdigest().startswith(digest)


@pytest.mark.parametrize(
    "record", sorted((Path(__file__).parent / "files").glob("*.json")), ids=lambda p: p.stem
)
def test_shipped_policies_repeat_the_games_that_they_played_in_version_0_2(record):
    game, agent = pg_env.Game.load(record), pg_env.make_agent(record.stem.rpartition("-")[0])
    chosen = [agent.choose(position) for position in games_so_far(game)[:-1]]
    assert chosen == [move for _, move in game.history()]


def decisions(observation, *variants):
    """Return the observations and masks of random games, with those of the variants shuffled together."""
    random, seen = np.random.default_rng(0), []
    for variant in variants:
        envs = pg_env.SelfPlayEnv(variant, 4, 8, observation=observation)
        batch = envs.reset(seed=0)
        for _ in range(40):
            seen.append((batch.observation.copy(), batch.action_mask.astype(bool)))
            batch = envs.step((random.random(batch.action_mask.shape) * batch.action_mask).argmax(axis=1))
    order = random.permutation(8 * len(seen))
    return [np.concatenate(arrays)[order] for arrays in zip(*seen, strict=True)]


@pytest.mark.parametrize(
    ("name", "variants"),
    [*((name, ["germany", "outpost"]) for name in CHAMPIONS), ("ppo", ["germany"])],
)
def test_a_row_scores_the_same_alone_in_any_batch_and_in_the_exported_file(name, variants, tmp_path):
    policy = pg_env.load_policy(name)
    observations, masks = decisions(policy.observation, *variants)
    logits = policy.logits(observations, masks)
    np.testing.assert_array_equal(np.isfinite(logits), masks)
    np.testing.assert_array_equal(
        [policy.logits(*row) for row in zip(observations, masks, strict=True)], logits
    )
    for size in (2, 3, 7, 50):
        np.testing.assert_array_equal(policy.logits(observations[-size:], masks[-size:]), logits[-size:])
    policy.export(path := tmp_path / "policy.onnx")
    onnx.checker.check_model(path, full_check=True)
    for rows in (slice(None), slice(1)):
        exported = Session(path.read_bytes()).run(observations=observations[rows], masks=masks[rows])
        np.testing.assert_array_equal(exported[0], logits[rows])


@pytest.mark.parametrize(("name", "variants"), [("champion-1", ["germany", "outpost"]), ("ppo", ["germany"])])
def test_its_module_computes_what_it_does(name, variants):
    torch, policy = pytest.importorskip("torch"), pg_env.load_policy(name)
    observations, masks = decisions(policy.observation, *variants)
    logits = policy.module()(torch.from_numpy(observations), torch.from_numpy(masks))[0]
    np.testing.assert_allclose(logits.detach(), policy.logits(observations, masks), atol=1e-3)


def test_in_int8_it_chooses_as_its_module_does_in_float32(champion):
    torch, (observations, masks) = pytest.importorskip("torch"), decisions("choices", "germany", "outpost")
    assert b"MatMulInteger" in champion.network.graph()
    assert b"MatMulInteger" not in pg_env.load_policy("champion-1").network.graph()
    logits = champion.module()(torch.from_numpy(observations), torch.from_numpy(masks))[0]
    assert np.mean(logits.argmax(dim=1).numpy() == champion.act(observations, masks)) > 0.97


@pytest.mark.parametrize("offset", [0, 100])
def test_in_bfloat16_the_trainers_module_keeps_the_differences_between_choices(offset):
    """The offset adds alike to every score of a decision, as a long run does."""
    torch = pytest.importorskip("torch")
    from pg_env.agents.policies.modules import ChoiceNetwork

    observations, masks = map(torch.from_numpy, decisions("choices", "germany"))
    network = pg_env.load_policy("champion-2").network
    distributions = []
    for dtype in (torch.float32, torch.bfloat16):
        module = ChoiceNetwork.of(network, "classic", dtype=dtype).requires_grad_(False)
        module.biases[-1][:SCORING] += offset
        distributions.append(torch.distributions.Categorical(logits=module(observations, masks).logits))
    exact, rounded = distributions
    assert (exact.probs - rounded.probs).abs().sum(dim=1).mean() < 0.02


def test_the_largest_sums_in_int8_do_not_saturate():
    g, weight = Graph(), np.tile([1000.0, -1000.0], (512, 1))
    arrays = {"weight_0": weight, "bias_0": np.zeros(2), "scales_0": np.ones(512), "steps_0": np.ones(2)}
    session = Session(g.model(sums=_in_int8(g, g.input("bytes", 512), arrays, 0)))
    largest = 512 * (255 - FIRST_ZERO) * LARGEST_WEIGHT
    for rows in (1, 16):
        assert (session.run(bytes=np.full((rows, 512), 999, np.float32))[0] == [largest, -largest]).all()


def test_a_new_network_takes_any_choice_that_wins_for_certain(champion):
    observations, masks = decisions("choices", "germany")
    worst = np.where(masks, champion.logits(observations, masks), np.inf).argmin(axis=1)
    layout = pg_env.Game().layout_of("choices")
    layout.split(observations)["choices"][np.arange(len(worst)), worst, WINS_COLUMN] = 1
    new = Policy(FrozenChoiceNetwork(champion.network.weights), "", {})
    np.testing.assert_array_equal(new.act(observations, masks), worst)


def test_a_network_of_one_family_refuses_the_other(champion):
    own = champion.network
    classic, outpost = (
        type(champion)(FrozenChoiceNetwork({family: arrays}, own.win_bonus), family, {})
        for family, arrays in own.weights.items()
    )
    assert len({champion.digest, classic.digest, outpost.digest}) == 3
    with pytest.raises(ValueError, match="plays the classic boards, but not Outpost"):
        classic.act(*decisions("choices", "outpost"))
    with pytest.raises(ValueError, match="plays Outpost, but not Germany"):
        outpost.evaluate(pg_env.Game())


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
        (lambda champion: champion.act(np.zeros(612), np.ones(77)), "observation='choices'"),
        (lambda _: pg_env.make_agent("champion:temperature=warm"), "temperature must be"),
        (lambda _: pg_env.make_agent("greedy:temperature=1"), "takes a temperature"),
        (lambda _: pg_env.load_policy("ppo").evaluate(pg_env.Game()), "no chances of winning"),
    ],
)
def test_bad_arguments_are_refused(champion, call, message):
    with pytest.raises(ValueError, match=message):
        call(champion)


def test_a_policy_that_is_given_as_an_object_has_one_name():
    assert pg_env.make_agent(pg_env.load_policy("champion-1")).name == "Policy"
