import hashlib
import json

import pytest

import pg_env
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
    assert sum(" players" in line for line in lines) == len(scorecard.MATCHES)


@pytest.mark.parametrize(("agent", "cause"), [("nobody", "unknown agent"), ("gone.npz", "no such file")])
def test_a_wrong_agent_is_refused(agent, cause):
    with pytest.raises(ValueError, match=cause):
        pg_env.evaluate(agent)
