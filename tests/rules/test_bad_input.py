"""Whatever is wrong is a ValueError that names the cause, and changes nothing."""

import pickle

import numpy as np
import pytest
from rules.arranging import play, position
from rules.sampling import every_case, sample

from pg_env import Game


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"variant": "atlantis"}, "unknown variant 'atlantis'.*germany.*france"),
        ({"variant": 3}, "unknown variant"),
        *(({"players": count}, "players must be .* 2 to 6") for count in (1, 7, -1, 4.0, "4", True, None)),
        *(({"seed": seed}, "seed must be") for seed in (-1, 0.5, "0")),
        ({"colour": "red"}, "unknown option 'colour'.*max_rounds"),
        ({"areas": "red"}, "areas must be a list"),
        ({"areas": ["red", "cyan", "yellow", "mauve"]}, "unknown area 'mauve'.*purple"),
        ({"areas": ["red", "cyan"]}, "4 players play on 4"),
        ({"areas": ["red", "red", "cyan", "yellow"]}, "4 different"),
        ({"players": 3, "areas": ["green", "brown", "purple"]}, "must join all their cities.*Choose from"),
        ({"variant": "outpost", "areas": ["north", "south"]}, "played on central"),
        ({"promos": ["flux", "taxes"]}, "unknown promo card 'taxes'.*warehouse"),
        ({"promos": ["flux", "flux"]}, "twice"),
        ({"areas": ["red"] * 10**6}, "areas has more than the limit of 384 entries"),
        ({"promos": True}, "promos must be a list"),
        *(
            ({"variant": name, "promos": "all"}, "no promo cards.*Recharged and 2004")
            for name in ("europe", "north_america", "outpost")
        ),
        *(
            ({"variant": name, "starting_cities": True}, "no default starting cities.*Recharged and 2004")
            for name in ("europe", "north_america", "outpost")
        ),
        ({"starting_cities": "yes"}, "starting_cities must be True or False"),
        ({"hidden_money": 1}, "hidden_money must be True or False"),
        *(({"max_rounds": rounds}, "max_rounds must be") for rounds in (0, 10**6, 2.5, None)),
        ({"bids": "some"}, "unknown bids option 'some'.*ladder"),
    ],
)
def test_a_wrong_argument(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Game(**arguments)


@pytest.mark.parametrize(
    ("variant", "change", "cause"),
    [
        ("germany", lambda deal: [deal], "deal must be a dict"),
        ("germany", lambda deal: {"dice": 6}, "unknown key 'dice'"),
        ("germany", lambda deal: {"link_costs": []}, "unknown key 'link_costs'"),
        ("germany", lambda deal: {"market": deal["market"]}, "both market and deck"),
        ("germany", lambda deal: {"order": [0, 1, 2]}, "order: must hold each seat"),
        ("germany", lambda deal: {"order": [0, 1, 2, -1]}, "order: a seat must be"),
        ("germany", lambda deal: {"order": "0123"}, "order: it must be a list"),
        ("germany", lambda deal: {"areas": ["red"]}, "areas: .* 4 players play on 4"),
        ("germany", lambda deal: deal | {"market": deal["market"][1:]}, "market: must hold 8"),
        ("germany", lambda deal: deal | {"market": ["step3", *deal["market"][1:]]}, "numbered cards"),
        ("germany", lambda deal: deal | {"deck": [41, *deal["deck"]]}, "no card 41"),
        ("germany", lambda deal: deal | {"deck": ["flux", *deal["deck"]]}, "no card 'flux'"),
        ("germany", lambda deal: deal | {"deck": deal["market"][:1] + deal["deck"]}, "dealt 2 times"),
        ("germany", lambda deal: deal | {"deck": deal["deck"][:-1]}, "last card must be 'step3'"),
        ("germany", lambda deal: deal | {"deck": deal["deck"][1:]}, "12 cards with a plug"),
        ("germany", lambda deal: deal | {"deck": [3] * 10**6}, "deck: it has more than the limit of 384"),
        ("germany_2004", lambda deal: deal | {"deck": deal["deck"][1:]}, "lacks plant 13, which is never"),
        ("germany_2004", lambda deal: deal | {"deck": [13, *deal["deck"][2:]]}, "38 numbered cards, not 37"),
        ("spain_portugal", lambda deal: deal | {"deck": [18, *deal["deck"]]}, "18 is set aside until Step 2"),
        ("germany", lambda deal: {"shuffles": [3]}, "each shuffle must be a list"),
        ("germany", lambda deal: {"shuffles": [[3, 3]]}, "dealt 2 times"),
        ("manhattan", lambda deal: {"blocked": ["Harlem"]}, "unknown space 'Harlem'"),
        ("manhattan", lambda deal: {"blocked": deal["blocked"][1:]}, "3 of cost 10"),
        ("manhattan", lambda deal: deal | {"deck": [*deal["deck"], "step3"]}, "no card 'step3'"),
        ("outpost", lambda deal: {"link_costs": deal["link_costs"][1:]}, "each of the 46 links"),
        ("outpost", lambda deal: {"link_costs": [2] * 46}, "one of the tiles"),
    ],
)
def test_a_wrong_deal(variant, change, cause):
    with pytest.raises(ValueError, match=cause):
        Game(variant, deal=change(Game(variant, seed=0).deal()))


def test_a_deal_must_agree_with_the_options():
    deal = Game(players=3, seed=0, areas=["red", "cyan", "yellow"]).deal()
    with pytest.raises(ValueError, match="lacks the promo card 'flux'"):
        Game(players=3, deal=deal, promos="flux")
    with pytest.raises(ValueError, match="differ from the areas option"):
        Game(players=3, deal=deal, areas=["red", "green", "yellow"])


def assert_refused(game, attempt, argument, cause):
    before = pickle.dumps(game), game.to_move
    with pytest.raises(ValueError, match=cause):
        attempt(argument)
    assert (pickle.dumps(game), game.to_move) == before


def building(variant="germany", **given):
    return position(variant, phase="building", order=[1, 2, 0], **given)


@pytest.mark.parametrize(
    ("game", "move", "cause"),
    [
        (position, 4, "a move is text"),
        (position, "", "no move starts with"),
        (position, "dance", "no move starts with 'dance'.*offer 12"),
        (position, "pass now", "stands alone"),
        (position, "buy coal", "asked for a 'offer' move"),
        (position, "offer 16", "current market"),
        (position, "offer 13.", "there is no card '13.'"),
        (lambda: play(position(), "offer 13"), "bid 14!", "'14!' is no amount"),
        (lambda: position(phase="resources", plants=[[4]]), "buy coal.", "there is no fuel 'coal.'"),
        (building, "build Essen.", "there is no city 'essen.'"),
        (lambda: position(money=[12]), "offer 13", "minimum bid"),
        (lambda: position(round=1), "pass", "may not pass"),
        *(
            (lambda: play(position(), "offer 13"), f"bid {amount}", "lowest bid is 13.*bid 13 to bid 50")
            for amount in (12, 51, -13, 13.0, "", "9" * 1000)
        ),
        (lambda: play(position(), "offer 13"), "bid " + "9" * 5000, "at most 2,000 characters"),
        (lambda: position(phase="resources", plants=[[4]]), "buy oil", "have no room for oil"),
        (
            lambda: position(phase="bureaucracy", plants=[[4, 13]]),
            "run 4",
            "it takes 2 coal, and seat 0 holds 0",
        ),
        (building, "build Paris", "no city 'paris'"),
        (building, "build Passau", "outside the playing zone"),
        (lambda: building(houses=[["Essen"]]), "build Essen", "already has a house"),
        (lambda: building(houses=[[], ["Essen"]]), "build Essen", "no space open .* Step 1"),
        (lambda: building(houses=[["Essen"]]), "build Dresden", r"it costs \d+ Elektro, and seat 0 has 50"),
        (lambda: building(starting_cities=True), "build Würzburg", "marked city"),
        (lambda: building("outpost"), "plant C2", "no plant site"),
        (lambda: building("outpost"), "build outpost", "takes an Outpost card"),
        (lambda: position(phase="bureaucracy", cities=[17]), "pass", "the game is over"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_move(game, move, cause):
    game = game()
    assert_refused(game, game.play, move, cause)


def test_case_spacing_and_unicode_form_do_not_matter():
    assert play(building(), " BUILD  mu\u0308nster ").snapshot()["houses"][0] == ["Münster"]


@pytest.mark.parametrize("action", [-1, 77, 2**70, 1.0, "1", None, True, np.array([0, 1])])
def test_an_action_outside_the_space(action):
    game = Game(seed=0)
    assert_refused(game, game.step, action, "action must be a whole number from 0 to 76")


@pytest.mark.parametrize("seat", [-1, 4, "0"])
def test_an_observer_without_a_seat(seat):
    game = Game(seed=0)
    assert_refused(game, game.observe, seat, "seat must be")


@every_case
def test_every_masked_out_action_and_every_move_from_elsewhere_is_refused(case):
    *games, over = (game.clone() for game in sample(case, 30))
    moves = {move for game in games for move in game.legal_moves()[::7]}
    for game in games:
        for action in np.flatnonzero(~game.action_mask())[::5]:
            assert_refused(game, game.step, action, "the legal actions are")
        for move in moves.difference(game.legal_moves()):
            assert_refused(game, game.play, move, "the legal moves are")
    assert_refused(over, over.step, 0, "the game is over")
