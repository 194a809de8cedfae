"""Outpost's rules on a second set of components, with other cards, cities, tiles and wages."""

import json

import pytest
from cases import positions
from rules.arranging import buy, idle_until, play, see

from pg_env import Game

TECHNOLOGIES = ("data_library", "ecoplants", "robots", "nodule", "outpost", "laboratories")
WAGES = [11, 13, 15, 17]


@pytest.fixture
def board(tmp_path):
    cards = [{"number": n, "kind": "plant", "workers": 1 + n % 3, "powers": n // 7} for n in range(51, 75, 2)]
    cards += [{"number": n, "kind": "shelter", "beds": n - 47, "copies": 6} for n in (52, 54, 56)]
    cards += [
        {"number": 60 + 2 * i, "kind": "technology", "name": name} for i, name in enumerate(TECHNOLOGIES)
    ]
    cards += [{"number": 99, "kind": "technology", "name": "moon_base", "workers": 3, "powers": 4, "beds": 3}]
    sites = ("shelter", "plant", "plant")
    table = {"areas": 1, "step2_cities": 4, "end_cities": 9, "boxed_sockets": 2, "workers_per_wage": 7}
    data = {
        "format": 1,
        "rules": "outpost",
        "money": 150,
        "largest_plug": 54,
        "players": dict.fromkeys("23456", table),
        "cards": cards,
        "wages": WAGES,
        "cities": [{"name": f"Dome {i}", "area": "ring", "site": sites[i % 3]} for i in range(24)],
        "links": [[f"Dome {i}", f"Dome {(i + 1) % 24}"] for i in range(24)],
        "link_cost_tiles": [0, 1, 11] * 8,
    }
    (tmp_path / "ring.json").write_text(json.dumps(data))
    return tmp_path / "ring.json"


def test_its_numbers_decide(board):
    market = [51, 52, 52, 52, 53, 54, 54, 54]
    deck = [52] * 3 + [54] * 3 + [56] * 6 + [*range(55, 75, 2), 60, 62, 64, 66, 68, "step3"]
    deal = {"order": [0, 1, 2], "market": market, "deck": deck, "link_costs": [11, 0, 1] * 8}
    game = Game(board, 3, deal=deal)
    assert not game.board().get("stand_in")
    idle_until(buy(game, 51), phase="building", to_move=0)
    play(game, "plant Dome 1, build Dome 0, pass, hire")
    assert see(idle_until(game, round=2), "money")[0] == 150 - 51 - 5 - (11 + 10) - WAGES[0] + 22


@pytest.mark.parametrize("players", range(2, 7))
def test_whole_games_conserve_its_workers(board, players):
    game = Game(board, players, seed=players)
    for snapshot in (game.snapshot() for _ in positions(game)):
        trust = snapshot["trust"]["workers"] if players == 2 else 0
        assert snapshot["labor_market"] + sum(snapshot["workers"]) + trust == 7 * len(WAGES)
    assert max(game.result()["cities"]) >= 9
