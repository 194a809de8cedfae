"""Seeds, deals, copies, and what `determinize` may and may not change."""

import copy
import pickle
from collections import Counter

import pytest
from cases import Case, play_randomly
from rules.sampling import every_case, face_down, sample

from pg_env import Game


def backs(cards, largest_plug):
    return [
        card == "step3" or ("plug" if isinstance(card, int) and card <= largest_plug else "socket")
        for card in cards
    ]


@every_case
def test_determinize_keeps_all_that_is_public(case):
    largest_plug = sample(case)[0].board()["largest_plug"]
    for seed, game in enumerate(sample(case, 5)):
        before, other = bytes(game.raw.buffer), game.determinize(seed)
        assert game.raw.buffer == before
        # A copy hides the money of the mover's rivals, so only the mover sees the same in both.
        viewer = game.to_move if case.options.get("hidden_money") else None
        assert (other.snapshot(viewer), other.legal_moves()) == (game.snapshot(viewer), game.legal_moves())
        for seat in range(case.players) if viewer is None else [viewer]:
            assert other.observe(seat).tobytes() == game.observe(seat).tobytes()
        old, new = face_down(game), face_down(other)
        assert Counter(new) <= Counter(game.snapshot()["deck"]["unseen"])
        if "2004" not in case.variant:  # Its set-up boxes cards without a look at their backs.
            assert Counter(backs(new, largest_plug)) == Counter(backs(old, largest_plug))
        assert backs(new[:1], largest_plug) == backs(old[:1], largest_plug)
        assert {card for card in new if isinstance(card, str)} == {
            card for card in old if isinstance(card, str)
        }
        if case.variant != "china" and "step3" in old:  # There it is shuffled with a few plants.
            assert new.index("step3") == old.index("step3")


@every_case
def test_determinize_varies_the_order_and_the_boxed_cards(case):
    game = sample(case)[0]
    decks = [face_down(game.determinize(seed)) for seed in range(40)]
    assert len(set(map(tuple, decks))) == len(decks)
    is_top_known = case.variant in ("germany_2004", "usa_2004", "quebec", "china")
    assert (len({deck[0] for deck in decks}) == 1) == is_top_known
    assert set().union(*decks) == set(game.snapshot()["deck"]["unseen"])


@every_case
def test_games_that_differ_only_in_hidden_cards_determinize_identically(case):
    for game in sample(case, 25):
        twin = case.game(seed=12345, deal=game.determinize(7).deal())
        for move in game.raw.moves():
            twin.raw.play_move(move)
        assert twin.snapshot() == game.snapshot()
        assert twin.observe().tobytes() == game.observe().tobytes()
        assert pickle.dumps(twin.determinize(1)) == pickle.dumps(game.determinize(1))


@every_case
def test_copies_go_on_identically_and_apart(case):
    game = sample(case)[len(sample(case)) // 2]
    before = bytes(game.raw.buffer)
    copies = [game.clone(), copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game))]
    assert len({pickle.dumps(play_randomly(other, seed=5)) for other in copies}) == 1
    assert game.raw.buffer == before


@every_case
def test_the_seed_decides_the_game_and_its_deal_replays_it(case):
    assert case.game(seed=1).deal() == case.game(seed=1).deal() != case.game(seed=2).deal()
    game = sample(case)[-1]
    again = case.game(seed=777, deal=game.deal())
    for _, move in game.history():
        again.play(move)
    assert (again.snapshot(), again.result()) == (game.snapshot(), game.result())


def test_a_shuffle_of_other_cards_is_left_to_the_seed():
    case = Case("germany", 4, {})
    game = play_randomly(case.game())
    stale = game.deal() | {"shuffles": [[3, 4, 5]]}
    assert play_randomly(case.game(deal=stale)).deal() == game.deal()


def test_a_recorded_shuffle_applies():
    case = Case("germany", 4, {})
    deal = play_randomly(case.game()).deal()
    deal["shuffles"][0].reverse()
    assert play_randomly(case.game(deal=deal)).deal() == deal


@pytest.mark.parametrize("variant", ["germany", "manhattan", "outpost"])
@pytest.mark.parametrize(("options", "rounds"), [({}, 100), ({"max_rounds": 1}, 1)])
def test_a_game_in_which_nobody_builds_is_truncated_and_still_ranked(variant, options, rounds):
    game = Game(variant, 3, seed=0, **options)
    while game.to_move is not None:
        assert game.result() is None
        game.step(int(game.action_mask().argmax()))
    result = game.result()
    assert (result["truncated"], result["rounds"], result["powered"]) == (True, rounds, [0, 0, 0])
    assert result["winners"] == [
        seat for seat, money in enumerate(result["money"]) if money == max(result["money"])
    ]
