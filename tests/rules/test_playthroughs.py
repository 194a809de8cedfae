"""Golden playthroughs, which make any change of the rules show in review.

A file's first line is a game's settings and explicit deal. The rest follows from it: a seeded
generator chooses among the sorted legal moves. After a deliberate change of the rules, run
`UPDATE_PLAYTHROUGHS=1 pytest tests/rules/test_playthroughs.py` and read the diff. To add a game, add
a file with only a first line; a deal is drawn if it has none.
"""

import json
import os
import random
import zlib
from pathlib import Path

import pytest

from pg_env import VARIANTS, Game

FILES = sorted(Path(__file__).with_name("playthroughs").glob("*.txt"))
SHOWN = ("step", "order", "money", "cities", "market", "plants", "fuel", "fuel_market")
SHOWN += ("cards", "sites", "workers", "robots", "labor_market")


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def choose(moves, rng):
    """Low bids, so that the players have money left for the rest of the rules."""
    bids = [move for move in moves if move.startswith("bid ")]
    choices = sorted(set(moves).difference(bids[2:]))
    return choices[int(rng.random() * len(choices))]


def playthrough(settings):
    """Each phase's line ends with a checksum of all the legal moves in it."""
    game, rng, lines, phase, legal = Game(seed=0, **settings), random.Random(0), [], None, []
    while True:
        snapshot = game.snapshot()
        if (now := (snapshot["round"], snapshot["phase"])) != phase:
            if phase:
                lines[-1] += f" #{zlib.crc32(compact(legal).encode()) & 0xFFFF:04x}"
            if not phase or now[0] != phase[0]:
                shown = (f"{key}={compact(snapshot[key])}" for key in SHOWN if key in snapshot)
                lines.append(f"round {now[0]} {' '.join(shown)}")
            if game.to_move is None:
                header = settings | {"deal": game.deal()}
                return [compact(header), *lines, f"result {compact(game.result())}"]
            lines.append(f"  {now[1]}")
            phase, legal, seat = now, [], None
        legal.append(sorted(game.legal_moves()))
        move = choose(game.legal_moves(), rng)
        lines[-1] += f", {move}" if game.to_move == seat else f" | {game.to_move}: {move}"
        seat = game.to_move
        game.play(move)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_game_plays_as_recorded(path):
    recorded = path.read_text(encoding="utf-8").splitlines()
    played = playthrough(json.loads(recorded[0]))
    if os.environ.get("UPDATE_PLAYTHROUGHS"):
        path.write_text("\n".join([*played, ""]), encoding="utf-8")
        pytest.skip("written anew")
    assert played == recorded


def test_every_variant_has_one():
    assert {path.stem.split("-")[0] for path in FILES} >= set(VARIANTS)
