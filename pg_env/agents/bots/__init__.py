"""The agents that are compiled with the rules: `random`, `greedy` and `heuristic`."""
