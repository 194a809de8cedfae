"""Retries, the hook for the end of a game, and answers as a language model writes them."""

import csv
import json

import pytest

import pg_env
from pg_env.cli import main

pytestmark = pytest.mark.usefixtures("no_plots")

TALKERS = """
class Wordy:
    def choose(self, game):
        return f"**{GREEDY.choose(game).title()}**."

class Learns:
    moves = 0

    def choose(self, game):
        self.moves += 1
        return "build Atlantis" if self.moves in (2, 5) else GREEDY.choose(game)

    def retry(self, game, reason):
        assert "atlantis" in reason.lower() and "legal moves" in reason
        return GREEDY.choose(game)

    def on_game_end(self, game, seat):
        with open(__file__ + ".log", "a") as log:
            print(seat, game.result()["money"][seat], file=log)

class Stubborn:
    def choose(self, game):
        return "build Atlantis"

class SoreLoser(Wordy):
    def on_game_end(self, game, seat):
        raise RuntimeError("at the end") if seat else os._exit(1)
"""


def test_retries_are_counted_and_the_hook_hears_of_each_end(agent_file, tmp_path, games_in, capsys):
    file, out = agent_file(TALKERS), tmp_path / "out"
    agents = {name: f"{file}:{name}" for name in ("Wordy", "Learns", "Stubborn", "SoreLoser")}
    summary = pg_env.run_tournament(
        agents, games=4, retries=3, max_rounds=4, workers=1, out=out, records=True
    )
    counts = [(agent["retries"], agent["forfeits"]) for agent in summary["agents"]]
    assert counts == [(0, 0), (2 * 4, 0), (3 * 4, 4), (0, 4)]
    assert [(f["agent"], f["cause"], f["count"]) for f in summary["forfeits"]] == [
        ("Stubborn", "illegal move", 4),
        ("SoreLoser", "crash", 1),
        ("SoreLoser", "error", 3),
    ]
    games = games_in(out)
    for game in games:
        result = pg_env.Game.load(out / "records" / f"{game['game']}.json").result()
        assert (result["ranks"], result["forfeits"]) == (game["ranks"], game["forfeits"])
    seats = [game["agents"].index("Learns") for game in games]
    heard = file.with_suffix(".py.log").read_text().splitlines()
    assert heard == [f"{seat} {game['money'][seat]}" for seat, game in zip(seats, games, strict=True)]
    with open(out / "games.csv", newline="") as table:
        assert [row[f"retries_{s}"] for s, row in zip(seats, csv.DictReader(table), strict=True)] == ["2"] * 4
    capsys.readouterr()
    assert main(["report", str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == summary
