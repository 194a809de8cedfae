"""Time the champion on request, with public names alone, so that it runs on an earlier release too.

For each line on standard input, "games" or "search", it prints how many it did, and in how many seconds.
"""

import sys
from itertools import count
from time import perf_counter

import pg_env

SEEDS, GAMES = count(), 256
champion, search = pg_env.make_agent("champion"), pg_env.PolicySearch("champion")


def games() -> int:
    return len(pg_env.simulate("germany", [champion] * 4, GAMES, next(SEEDS)))


def decisions() -> int:
    game = pg_env.Game("germany", 4, seed=next(SEEDS))
    while game.to_move is not None:
        game.play(search.choose(game))
    return len(game.history())


for line in sys.stdin:
    start = perf_counter()
    print({"games": games, "search": decisions}[line.strip()](), perf_counter() - start, flush=True)
