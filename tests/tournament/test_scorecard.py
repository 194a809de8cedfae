import hashlib
import json
import shutil
from pathlib import Path

import pytest

import pg_env
from pg_env.agents.names import SHIPPED
from pg_env.cli import main
from pg_env.tournament import scorecard


def test_the_suite_changes_only_with_its_number():
    games = [
        (match.opponent, pg_env.Game(*match[1:3], **match.options).raw.setup.digest)
        for match in scorecard.MATCHES
    ]
    assert (scorecard.SUITE, scorecard.GAMES) == (1, 600)
    assert hashlib.sha256(repr(games).encode()).hexdigest()[:12] == "1d4190ac218e"


def test_a_card_repeats_and_says_what_the_agent_cannot_play(capsys):
    assert main(["evaluate", "mine=ppo", "--games", "8", "--json", "--workers", "1"]) == 0
    card = json.loads(capsys.readouterr().out)
    assert card == pg_env.evaluate("mine=ppo", 8, workers=2)
    assert (card["agent"], card["standard"], len(card["cannot_play"])) == ("mine", False, 16)
    assert [(match["opponent"], match["games"]) for match in card["matches"]] == [
        (name, 8) for name in ("greedy", "heuristic", "champion-1")
    ]
    assert all(match["interval"][0] <= match["win_rate"] <= match["interval"][1] for match in card["matches"])
    assert card["matches"][0]["win_rate"] > 0.5
    assert all("cannot play" in match["cause"] for match in card["cannot_play"])


def test_an_opponent_of_the_suite_has_one_seat_of_its_own(capsys):
    assert main(["evaluate", "heuristic", "--games", "2"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "A non-standard scorecard of heuristic, suite 1."
    assert lines[1] == "Unlike the standard one, it has 2 game(s) for each match."
    assert sum(" players" in line for line in lines) == len(scorecard.MATCHES)


@pytest.mark.parametrize(("agent", "cause"), [("nobody", "unknown agent"), ("gone.npz", "no such file")])
def test_a_wrong_agent_is_refused(agent, cause):
    with pytest.raises(ValueError, match=cause):
        pg_env.evaluate(agent)


def test_a_card_is_of_one_agent_though_its_file_changes_midway(tmp_path, monkeypatch):
    file = shutil.copy(SHIPPED["champion-2"], tmp_path / "policy.npz")
    settings = {"games": 4, "only": ["usa", "heuristic", "france"]}
    clean = pg_env.evaluate(file, **settings)
    play = scorecard.play

    def play_and_replace(*arguments):
        shutil.copy(SHIPPED["ppo"], file)
        return play(*arguments)

    monkeypatch.setattr(scorecard, "play", play_and_replace)
    assert pg_env.evaluate(file, **settings) == clean
    assert [match["board"] for match in clean["matches"]] == ["usa", "france"]


def test_a_folder_carries_on_with_the_same_agent_alone(tmp_path, no_plots, capsys, monkeypatch):
    command = ["evaluate", "me=heuristic", "--games=8", "--json", f"--out={tmp_path}"]
    assert main([*command, "--only=greedy"]) == 0
    first = json.loads(capsys.readouterr().out)
    assert first["differences"] == {"games": 8, "only": ["greedy"]}
    for agent, games, message in (
        ("me=greedy", 8, "the agent me has changed"),
        ("me=heuristic", 4, "games was 8"),
    ):
        with pytest.raises(ValueError, match=message):
            pg_env.evaluate(agent, games, out=tmp_path, only="usa")
    assert not list(tmp_path.glob("*usa"))

    stored = (tmp_path / "01-greedy-germany/games.jsonl").stat().st_mtime_ns
    assert main([*command, "--only=Greedy,heuristic", "--only=germany"]) == 0
    card = json.loads(capsys.readouterr().out)
    assert card == pg_env.evaluate("me=heuristic", 8, only=["greedy", "heuristic", "germany"])
    assert (len(card["matches"]), card["matches"][0]) == (5, first["matches"][0])
    assert (tmp_path / "01-greedy-germany/games.jsonl").stat().st_mtime_ns == stored
    assert main(["report", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == card
    assert len(pg_env.evaluate("me=heuristic", 8, out=tmp_path, only="usa")["matches"]) == 2
    assert main(["report", str(tmp_path), "--json"]) == 0
    kept = json.loads(capsys.readouterr().out)
    assert (len(kept["matches"]), kept["differences"]) == (7, {"games": 8, "unplayed": 12})
    (tmp_path / "scorecard.json").unlink()
    assert main(["report", str(tmp_path)]) == 2
    assert "repeat the pg-env evaluate command" in capsys.readouterr().err
    with pytest.raises(ValueError, match="choose another folder"):
        pg_env.evaluate("greedy", out=tmp_path / "01-greedy-germany")


def test_retries_spare_an_agent_its_malformed_replies(agent_file, capsys):
    file = agent_file("""
        class Mumbles:
            def choose(self, game):
                return "hm" if random.random() < 0.1 else GREEDY.choose(game)

            def retry(self, game, reason):
                return GREEDY.choose(game)
    """)
    assert (
        main(["evaluate", f"{file}:Mumbles", "--games=4", "--retries=2", "--only=greedy", "--workers=1"]) == 0
    )
    lines = capsys.readouterr().out.splitlines()
    assert "2 more attempt(s) at a refused move, only the matches of greedy" in lines[1]
    forfeits, retries = map(int, lines[-1].split()[-2:])
    assert forfeits == 0 < retries


@pytest.mark.parametrize(
    ("only", "message"),
    [("italy", "has no 'italy': choose from germany"), (["usa", "greedy"], "no match"), ([], "only")],
)
def test_only_must_name_matches_of_the_suite(only, message):
    with pytest.raises(ValueError, match=message):
        pg_env.evaluate("greedy", only=only)


def test_a_stored_card_of_format_1_is_reported(tmp_path, capsys):
    sample = Path(__file__).parent / "samples/scorecard-1"
    assert main(["report", str(sample)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "A non-standard scorecard of ppo, suite 1."
    assert sum(line.startswith("Not played against heuristic on germany") for line in lines) == 3
    (tmp_path / "scorecard.json").write_text('{"format": 1, "suite": 1}')
    assert main(["report", str(tmp_path)]) == 2
    assert "scorecard.json: standard: is required" in capsys.readouterr().err
