"""An agent to copy. Enter it with: pg-env tournament agents/example_agent.py:Thrifty greedy"""

import pg_env


class Thrifty:
    """Plays as `greedy` does, but never raises a bid."""

    def __init__(self):
        self.greedy = pg_env.make_agent("greedy")

    def choose(self, game):
        if game.snapshot()["decision"] == "bid" and "pass" in game.legal_moves():
            return "pass"
        return self.greedy.choose(game)
