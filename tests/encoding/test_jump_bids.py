"""The choices of a game with bids="all"."""

import numpy as np
import pytest
from driving import pick

from pg_env import Game, SelfPlayEnv
from pg_env.encoding.encoders import encoder_of

LAYOUT = Game().layout_of("choices")
RAISES = [0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50]


def seen(game, **keywords):
    encoder = encoder_of(game.raw.setup, "choices", **keywords)
    reading = encoder.read(game.raw.states, game.raw.all_rows, game.raw.setup_ids)
    return reading.observations[0], reading.moves[0]


def auctions(game):
    rng = np.random.default_rng(0)
    while game.to_move is not None:
        legal = game.legal_moves()
        if any(move.startswith("bid") for move in legal):
            yield game
        game.play(legal[rng.integers(min(len(legal), 3))])


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_each_bid_offers_the_amounts_that_the_mover_can_afford_at_their_true_cost(variant):
    counts, openings = set(), 0
    for game in auctions(Game(variant, 3, seed=0, bids="all", max_rounds=12)):
        legal = game.legal_moves()
        passes = [move for move in legal if move == "pass"]
        bids = [move for move in legal if move != "pass"]
        wanted = passes + [bids[step] for step in RAISES if step < len(bids)]
        assert game.choices() == [[move] for move in wanted]
        rows = LAYOUT.split(game.observe(None, "choices"))["choices"][: len(wanted)]
        costs = rows[:, LAYOUT.columns["choices"].index("cost")]
        assert costs == pytest.approx([min(game.cost(move) / 30, 4) for move in wanted])
        counts.add(len(wanted))
        openings += not passes
    assert max(counts) == 12 and min(counts) < 10 and openings


def test_a_jump_is_described_at_its_own_price():
    game = Game("germany", 4, seed=0, bids="all")
    game.play("offer 4" if "offer 4" in game.legal_moves() else game.legal_moves()[1])
    rows = LAYOUT.split(game.observe(None, "choices"))["choices"][: len(game.choices())]
    left = rows[:, LAYOUT.cases["choices"]["offer or bid"].index("money_after_bill")]
    assert left[0] > left[-1] and (np.diff(left) <= 0).all()


def test_the_amounts_show_nothing_of_hidden_money():
    for game in auctions(Game("germany", 3, seed=1, bids="all", hidden_money=True, max_rounds=4)):
        other = game.clone()
        other.raw.states["money"] += 37 * (np.arange(6) != game.to_move)
        assert all(map(np.array_equal, seen(game), seen(other)))


def test_without_jump_bids_the_choices_are_those_of_the_ladder():
    game, ladder = Game("germany", 4, seed=2, bids="all"), Game("germany", 4, seed=2)
    rng = np.random.default_rng(0)
    for _ in range(300):
        assert all(map(np.array_equal, seen(game, jump_bids=False), seen(ladder)))
        moves = ladder.choices()
        move = moves[rng.integers(len(moves))][0]
        game.play(move)
        ladder.play(move)


def test_an_environment_asks_for_the_opening_bid_and_its_space_says_so():
    envs = SelfPlayEnv("germany", 4, 4, observation="choices", bids="all")
    batch = envs.step(pick(envs.reset(seed=0).action_mask, np.random.default_rng(0)))
    assert all("pass" not in envs.game(i).legal_moves() for i in range(4))
    assert (batch.action_mask.sum(axis=1) == 10).all()
    assert envs.single_observation_space.jump_bids
    assert not hasattr(LAYOUT.encoder.space(), "jump_bids")
