"""The observation and the mask, against the snapshot and the legal moves."""

import numpy as np
import pytest
from cases import Case, play_randomly, positions
from rules.sampling import every_case, sample

from pg_env import Game


@every_case
def test_the_mask_is_the_legal_moves_with_a_ladder_of_bids(case):
    raises = range(201) if case.options.get("bids") == "all" else (0, 1, 2, 5, 10)
    for game in sample(case, 3)[:-1]:
        legal, actions = game.legal_moves(), np.flatnonzero(game.action_mask()).tolist()
        assert len(set(legal)) == len(legal) >= 2
        bids = [move for move in legal if move.startswith("bid ")]
        expected = {*legal} - {*bids} | {bids[step] for step in raises if step < len(bids)}
        assert sorted(map(game.move_of, actions)) == sorted(expected)
        for action in actions:
            game.clone().step(action)
        by_action, by_text, move = game.clone(), game.clone(), game.move_of(actions[-1])
        by_action.step(actions[-1])
        by_text.play(move)
        assert (game.action_of(move), by_text.raw.buffer) == (actions[-1], by_action.raw.buffer)


@every_case
def test_observations_lie_within_the_bounds(case):
    seen = np.array([game.observe(seat) for game in sample(case) for seat in range(case.players)])
    assert seen.dtype == np.float32
    assert ((seen >= 0) & (seen <= sample(case)[0].layout.encoder.space().high)).all()


@every_case
@pytest.mark.parametrize("observation", ["floats", "entities"])
def test_equal_observations_have_equal_masks(case, observation):
    """Every single move from a position makes many that differ in little."""
    masks = {}
    for game in sample(case, 4)[:-1]:
        for action in np.flatnonzero(game.action_mask()).tolist()[:6] * 2:
            after = game.determinize(len(masks))
            after.step(action)
            mask = after.action_mask().tobytes()
            assert masks.setdefault(as_bytes(after.observe(observation=observation)), mask) == mask


@every_case
def test_rotating_the_seats_rotates_the_observations(case):
    game = case.game(seed=3)
    order = [(seat + 1) % case.players for seat in game.deal()["order"]]
    rotated = case.game(seed=3, deal={"order": order})
    for decision, _ in enumerate(positions(game)):
        if decision:
            rotated.raw.play_move(game.raw.moves()[-1])
        seat = decision % case.players
        assert rotated.to_move == (game.to_move + 1) % case.players
        for observation in ("floats", "entities"):
            seen = rotated.observe((seat + 1) % case.players, observation)
            assert as_bytes(game.observe(seat, observation)) == as_bytes(seen)


def as_bytes(seen):
    return b"".join(table.tobytes() for table in (seen.values() if isinstance(seen, dict) else [seen]))


def whole(block, scale=1):
    return np.rint(block * scale).astype(int).tolist()


@every_case
def test_the_blocks_agree_with_the_snapshot(case):
    names = np.array([city["name"] for city in sample(case)[0].board()["cities"]])
    for index, game in enumerate(sample(case, 3)):
        snapshot, seat = game.snapshot(), index % case.players
        blocks = game.layout.split(game.observe(seat))

        def rows(key, snapshot=snapshot, seat=seat):
            trust = [snapshot["trust"][key]] if key in (snapshot["trust"] or {}) else []
            return snapshot[key][seat:] + snapshot[key][:seat] + trust

        shown = 1 if case.options.get("hidden_money") else case.players
        assert whole(blocks["players"][:, 0], 100) == rows("money")[:shown] + [0] * (case.players - shown)
        assert whole(blocks["players"][:, 1], 10) == rows("cities")
        order = [(row + seat) % case.players for row in blocks["players"][:, 3].argsort()]
        assert (order, blocks["step"].argmax() + 1) == (snapshot["order"], snapshot["step"])
        assert [names[row > 0].tolist() for row in blocks["houses"]] == rows("houses")
        assert whole(blocks["lowest_bid"], 50) == [(snapshot["auction"] or {}).get("lowest_bid", 0)]
        backs = [int(snapshot["deck"]["top_back"] == back) for back in ("plug", "socket", "step3")]
        assert whole(blocks["deck"][:3]) == backs
        assert blocks["unseen"].sum() == len(numbered(snapshot["deck"]["unseen"]))
        assert (blocks["under"] > 0).sum() == len(set(snapshot["deck"]["under"]) - {"step3"})
        market = [number for number in whole(blocks["market"][:, 0], 50) if number]
        if case.variant == "outpost":
            assert market == [number for number, _, _ in snapshot["market"]]
            assert whole(blocks["company"][:, 0], 5) == rows("workers")
            assert whole(blocks["company"][:, 4:6], 4) == rows("sites")
            assert whole(blocks["cards"].sum(axis=1)) == [len(cards) for cards in rows("cards")]
            assert whole(blocks["labor"][0], 50) == snapshot["labor_market"]
            assert whole(blocks["link_costs"], 50) == snapshot["link_costs"]
            continue
        assert market == numbered(snapshot["market"])
        assert whole(blocks["fuel"], 4) == rows("fuel")
        assert whole(blocks["fuel_market"][:, 0], 10) == [price or 0 for price in snapshot["fuel_prices"]]
        assert whole(blocks["fuel_market"][:, 1], 10) == snapshot["fuel_market"]
        if snapshot["decision"] != "scrap":  # the fourth plant is then in the block `lot`
            plants = [[number for number in row if number] for row in whole(blocks["plants"][..., 0], 50)]
            assert plants == [numbered(cards) for cards in rows("plants")]


def numbered(cards):
    return [33 if card == "flux" else card for card in cards if card == "flux" or isinstance(card, int)]


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_hidden_money_hides_only_the_opponents_money(variant):
    case = Case(variant, 4, {})
    shown, hidden = (play_randomly(case.game(hidden_money=flag), decisions=150) for flag in (False, True))
    expected = shown.observe(2)
    assert shown.layout.split(expected)["players"][1:, 0].any()
    shown.layout.split(expected)["players"][1:, 0] = 0
    assert np.array_equal(hidden.observe(2), expected)
    assert hidden.layout.hash != shown.layout.hash


def test_any_bid_can_be_played_but_only_bids_all_has_an_action_for_each():
    ladder, every = (Game(seed=0, bids=bids) for bids in ("ladder", "all"))
    for game in (ladder, every):
        game.play(game.legal_moves()[0])
    assert every.move_of(every.action_of("bid 37")) == "bid 37"
    with pytest.raises(ValueError, match="legal, but no action plays it"):
        ladder.action_of("bid 37")
    ladder.play("bid 37")
    assert ladder.snapshot()["auction"]["high_bid"] == 37
