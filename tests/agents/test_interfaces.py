"""What an agent reads and plays: jump bids, any action, and the count of hidden money."""

from pathlib import Path

import numpy as np
import pytest

import pg_env
from pg_env.agents.policies.choice_network import RECENT_FLOATS, FrozenChoiceNetwork
from pg_env.agents.policies.policy import Policy
from pg_env.games.game import game_of

CHAMPION = pg_env.load_policy("champion-2")
JUMPER = Policy(CHAMPION.network, "a test", {}, jump_bids=True)
COUNTER = Policy(CHAMPION.network, "a test", {}, counts_money=True)


class Last:
    observation = "choices"

    def act(self, observations, masks):
        return masks.sum(axis=1) - 1


def history(agents, **options):
    return pg_env.simulate("germany", agents, 1, seed=0, keep_moves=True, **options).game(0).history()


def chosen(agent, **options):
    """Return the history of a game that the agent plays move by move."""
    game, agent = pg_env.Game("germany", 3, seed=0, **options), pg_env.make_agent(agent)
    while game.to_move is not None:
        game.play(agent.choose(game))
    return game.history()


@pytest.mark.parametrize(
    "agent", ["champion-1", "champion-2:temperature=1", "search:policy=champion-2,playouts=4"]
)
def test_a_policy_that_never_met_jump_bids_plays_as_without_them(agent):
    expected = history([agent] * 3, max_rounds=4)
    assert history([agent] * 3, max_rounds=4, bids="all") == expected
    assert chosen(agent, max_rounds=4, bids="all") == expected


def test_a_policy_that_met_them_makes_them_where_the_game_has_them():
    jumper, plain = JUMPER.agent(temperature=1), CHAMPION.agent(temperature=1)
    assert history([jumper] * 3, max_rounds=3) == history([plain] * 3, max_rounds=3)
    jumped = history([jumper] * 3, max_rounds=3, bids="all")
    assert chosen(jumper, max_rounds=3, bids="all") == jumped != history([plain] * 3, max_rounds=3)
    game = pg_env.Game("germany", 3, seed=0, bids="all")
    game.play(game.legal_moves()[0])
    found = pg_env.analyse(game, policy=JUMPER, playouts=24)
    assert sorted([each["move"]] for each in found) == sorted(game.choices()) != [[game.legal_moves()[0]]]


def test_a_users_policy_gets_the_jump_bids_unless_it_declines_them():
    declining = type("Declining", (Last,), {"jump_bids": False})
    expected = history([Last] * 3, max_rounds=2)
    assert history([declining] * 3, max_rounds=2, bids="all") == expected
    assert history([Last] * 3, max_rounds=2, bids="all") != expected


def test_with_any_action_an_action_picks_a_choice_modulo_their_number():
    class Eleventh(Last):
        any_action = True

        def act(self, observations, masks):
            return np.full(len(masks), 11)

    class Wrapped(Last):
        def act(self, observations, masks):
            return 11 % masks.sum(axis=1)

    assert history([Eleventh] * 3, max_rounds=3) == history([Wrapped] * 3, max_rounds=3)
    Eleventh.observation = "floats"
    with pytest.raises(ValueError, match="any_action is for the choices only"):
        history([Eleventh] * 3)


@pytest.mark.parametrize(
    "agent",
    [COUNTER, pg_env.PolicySearch(COUNTER, playouts=8), pg_env.OpponentPool([COUNTER, "greedy"], [1, 0])],
    ids=["policy", "search", "pool"],
)
def test_a_policy_that_counts_uses_only_what_follows_from_public_moves(agent):
    """Its copies have made-up money and cards, so all that they tell it is the moves so far."""
    agent, game = pg_env.make_agent(agent), pg_env.Game("germany", 3, seed=0, hidden_money=True, max_rounds=5)
    plain, differs = CHAMPION.agent(), False
    while game.to_move is not None:
        copy, move = game_of(game.raw.movers_copy(7)), agent.choose(game)
        if isinstance(agent, pg_env.PolicySearch):  # Its deals come from the game's seed.
            assert pg_env.analyse(copy, policy=COUNTER, playouts=24) == pg_env.analyse(
                game, policy=COUNTER, playouts=24
            )
        else:
            assert agent.choose(copy) == move
        differs |= plain.choose(game) != move
        game.play(move)
    assert differs


def test_a_policy_that_counts_judges_as_if_the_money_were_open():
    hidden, shown = (pg_env.Game("germany", 3, seed=0, hidden_money=hides) for hides in (True, False))
    for _, move in history(["heuristic"] * 3, max_rounds=3)[:-9]:
        for game in (hidden, shown):
            if move in game.legal_moves():
                game.play(move)
    assert hidden.snapshot()["money"] == shown.snapshot()["money"]
    np.testing.assert_array_equal(COUNTER.evaluate(hidden)[1], CHAMPION.evaluate(shown)[1])
    assert (CHAMPION.evaluate(hidden)[1] != CHAMPION.evaluate(shown)[1]).any()


def test_its_file_says_what_a_policy_reads_and_plays(tmp_path):
    for policy in (CHAMPION, JUMPER, COUNTER):
        policy.save(tmp_path / "policy.npz")
        loaded = pg_env.load_policy(tmp_path / "policy.npz")
        assert (loaded.interface, loaded.digest) == (policy.interface, policy.digest)
    assert len({CHAMPION.digest, JUMPER.digest, COUNTER.digest}) == 3
    assert CHAMPION.digest == "c20290814ec7bf0ac9f5e3e0677e6ced"  # Stored runs hold it.


def test_a_stored_policy_of_format_4_opens():
    policy = pg_env.load_policy(Path(__file__).parent / "samples" / "policy-4.npz")
    assert (policy.jump_bids, policy.counts_money, policy.digest) == (
        True,
        True,
        "99e2ddc04fa1af1a6e900a86f81386a2",
    )
    assert len(history([policy] * 3, max_rounds=2, bids="all", hidden_money=True)) > 10


def test_the_trainers_network_may_read_what_just_happened(tmp_path):
    arrays = {
        name: array
        for name, array in CHAMPION.network.weights["classic"].items()
        if not name.startswith(("scales", "steps"))
    }
    plain = Policy(FrozenChoiceNetwork({"classic": arrays}), "a test", {})
    played = []
    for weight in (0, 1):
        first = np.pad(arrays["weight_0"], ((0, RECENT_FLOATS), (0, 0)), constant_values=weight)
        Policy(FrozenChoiceNetwork({"classic": arrays | {"weight_0": first}}), "a test", {}).save(
            tmp_path / "a.npz"
        )
        policy = pg_env.load_policy(tmp_path / "a.npz")
        assert policy.observation == "choices+recent"
        played.append(history([policy, pg_env.PolicySearch(policy, 4), policy], max_rounds=3))
    assert played[0] == history([plain, pg_env.PolicySearch(plain, 4), plain], max_rounds=3) != played[1]


@pytest.mark.parametrize("observation", ["choices+recent", "entities+recent"])
def test_a_users_policy_may_read_what_just_happened(observation):
    seen = []

    class Reader:
        def act(self, observations, masks, layout):
            tables = observations if isinstance(observations, dict) else layout.split(observations)
            seen.append(tables["recent"][0].copy())
            return masks.argmax(axis=1)

    Reader.observation = observation
    moves = history([Reader, "greedy", "greedy"], max_rounds=2)
    game = pg_env.Game("germany", 3, seed=0, max_rounds=2)
    last = max(number for number, (seat, move) in enumerate(moves) if seat == 0 and move == "pass")
    for _, move in moves[:last]:
        game.play(move)
    shown = game.observe(observation=observation)
    shown = shown if isinstance(shown, dict) else game.layout_of(observation).split(shown)
    assert any(np.array_equal(table, shown["recent"]) for table in seen) and shown["recent"].any()


def test_an_agents_copy_never_shows_its_guess_as_a_rivals_money():
    class Peeker:
        def choose(self, game):
            for seat in (None, *range(3)):
                money = game.snapshot(seat)["money"]
                assert [amount for other, amount in enumerate(money) if other != game.to_move] == [None, None]
            return game.legal_moves()[0]

    assert len(history([Peeker, "greedy", Peeker], max_rounds=2, hidden_money=True)) > 10
