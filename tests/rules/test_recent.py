"""What the state keeps of each player's payments, earnings and bids."""

import numpy as np
from cases import positions
from rules.arranging import idle_until, play, position
from rules.sampling import every_case

from pg_env.engine.notation import parse_move
from pg_env.engine.state import AUCTIONS, BUREAUCRACY, EARNED, LAST_ROUND, RECENT_COLUMNS, THIS_ROUND


def recent(game, when, seat):
    row = game.raw.states[0].recent[when, seat].tolist()
    return {name: value for name, value in zip(RECENT_COLUMNS, row, strict=True) if value}


def test_a_round_is_kept_by_phase_and_then_becomes_the_last():
    game = play(position(), "offer 15, bid 15, bid 21, pass, bid 22, pass")
    play(idle_until(game, phase="resources", to_move=0), "buy coal, buy coal")
    play(idle_until(game, phase="building", to_move=0), "build Essen")
    paid = {"paid_in_auctions": 22, "paid_in_resources": 2, "paid_in_building": 10}
    assert recent(game, THIS_ROUND, 0) == paid | {"bids": 2, "highest_bid": 22}
    assert recent(game, THIS_ROUND, 1) == {"bids": 1, "highest_bid": 21, "largest_raise": 5}
    play(idle_until(game, decision="run"), "run 15")
    assert recent(game, LAST_ROUND, 0) == paid | {"earned": 22, "bids": 2, "highest_bid": 22}
    assert recent(game, THIS_ROUND, 0) == {}


@every_case
def test_it_accounts_for_all_the_money(case):
    game = case.game(seed=5, max_rounds=12)
    s = game.raw.states[0]
    at_start = {0: s.money.copy(), 1: s.money.copy()}
    for _ in positions(game, 5):
        check(s, at_start)
    check(s, at_start)


def check(s, at_start):
    gains = s.recent[:, :, EARNED] - s.recent[:, :, AUCTIONS : BUREAUCRACY + 1].sum(axis=2)
    round_number = int(s.round_number)
    at_start.setdefault(round_number, at_start[round_number - 1] + gains[LAST_ROUND])
    assert np.array_equal(s.money, at_start[round_number] + gains[THIS_ROUND])


def test_a_choice_may_raise_by_thousands():
    game = play(position(money=[9000] * 3), "offer 15")
    game.raw.play_choice(parse_move(game.raw.setup, game.raw.states, "bid 8015"), settle=True)
    assert recent(game, THIS_ROUND, 0) == {"bids": 1, "highest_bid": 8015, "largest_raise": 8000}
