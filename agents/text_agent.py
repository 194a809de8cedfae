"""An agent around any function from text to text, such as a language model.

Try a model from the Hugging Face hub or a folder, which needs `pip install transformers torch`:

    python agents/text_agent.py --model HuggingFaceTB/SmolLM2-135M-Instruct --rounds 1

Enter one in a tournament with:

    pg-env tournament agents/text_agent.py:SmallModel greedy greedy --retries 2 --time-limit 600
"""

import argparse
import random
import sys
from collections import Counter
from functools import cache

import pg_env

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class TextAgent:
    """Asks `reply`, a function from a prompt to an answer, for each move."""

    def __init__(self, reply):
        self.reply = reply
        self.answer = ""

    def choose(self, game):
        self.answer = self.reply(game.prompt())
        return self.answer

    def retry(self, game, reason):
        self.answer = self.reply(f"{game.prompt()}\n\nYou answered: {self.answer}\n{reason} Answer again.")
        return self.answer


class SmallModel(TextAgent):
    """A tournament makes its entrants with no arguments, so each model gets a class like this."""

    def __init__(self):
        super().__init__(chat_model(SMALL_MODEL))


@cache
def chat_model(name):
    """Return a function that answers with a chat model's likeliest tokens."""
    from transformers import pipeline

    chat = pipeline("text-generation", name, dtype="float32")

    def reply(prompt):
        # Left to begin its own answer, a small model only repeats the question.
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Move:"}]
        answers = chat(messages, max_new_tokens=10, do_sample=False, return_full_text=False)
        return answers[0]["generated_text"].strip().partition("\n")[0]

    return reply


def ask(agent, game, retries):
    """Return the agent's move and how it came about. A random move stands in when the retries run out."""
    reason = None
    for _ in range(1 + retries):
        answer = agent.retry(game, reason) if reason else agent.choose(game)
        print(f"  answer: {answer!r}")
        try:
            return game.parse_move(answer), "after a retry" if reason else "at the first try"
        except ValueError as error:
            reason = str(error)
            print(f"  refused: {reason}")
    return random.Random(len(game.history())).choice(game.legal_moves()), "at random instead"


def play(agent, game, retries=1):
    """Play seat 0 against `greedy`, and count how the agent's moves came about."""
    greedy = pg_env.make_agent("greedy")
    counts = Counter()
    while game.to_move is not None:
        if game.to_move == 0:
            move, how = ask(agent, game, retries)
            print(f"Played {move!r} {how}.", flush=True)
            counts[how] += 1
        else:
            move = greedy.choose(game)
        game.play(move)
    return counts


def main():
    parser = argparse.ArgumentParser(description="Let a chat model play one game against greedy.")
    parser.add_argument("--model", default=SMALL_MODEL, help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("--variant", default="bremen")
    parser.add_argument("--players", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=100, help="stop after this many rounds")
    parser.add_argument("--retries", type=int, default=1, help="for each move")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")
    game = pg_env.Game(args.variant, args.players, seed=args.seed, max_rounds=args.rounds)
    counts = play(TextAgent(chat_model(args.model)), game, args.retries)
    print(f"\n{game}\n\nSeat 0's moves:", ", ".join(f"{count} {how}" for how, count in counts.items()))


if __name__ == "__main__":
    main()
