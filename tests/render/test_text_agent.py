"""The example in agents/, with plain functions in a model's place."""

import re
import runpy
from pathlib import Path

from pg_env import Game

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "agents" / "text_agent.py"))


def first_listed(prompt):
    return re.search(r"in brackets:\n(bid \d+|.*)", prompt)[1]


def play(reply):
    game = Game("bremen", 3, seed=0, max_rounds=3)
    counts = EXAMPLE["play"](EXAMPLE["TextAgent"](reply), game)
    assert game.result()["rounds"] == 3
    return counts, sum(seat == 0 for seat, _ in game.history())


def test_the_prompt_alone_is_enough_to_play():
    counts, moves = play(lambda prompt: f"Let me think.\n**Move:** {first_listed(prompt).title()}.")
    assert counts == {"at the first try": moves}


def test_a_retry_has_the_answer_and_the_reason():
    def reply(prompt):
        was_told = re.search(r"You answered: Atlantis\n.* The legal moves are: ", prompt)
        return first_listed(prompt) if was_told else "Atlantis"

    counts, moves = play(reply)
    assert counts == {"after a retry": moves}


def test_a_random_move_stands_in_for_no_answer():
    counts, moves = play(lambda prompt: "")
    assert counts == {"at random instead": moves}
