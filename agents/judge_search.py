"""The figures of docs/search.md: one search against three others on Germany, and its time for a decision.

python agents/judge_search.py champion --playouts 64 --games 400
"""

import argparse
import time

from judge_champion import SEED, wins

import pg_env

TIMED_GAMES = 4


def milliseconds(search, rival):
    """Time single games, as a person or a tournament plays them. Batches take less."""
    spent = decisions = 0
    for seat in range(TIMED_GAMES):
        game = pg_env.Game("germany", seed=SEED + seat)
        while game.to_move is not None:
            if game.to_move != seat:
                game.play(rival.choose(game))
                continue
            started = time.process_time()
            game.play(search.choose(game))
            spent += time.process_time() - started
            decisions += 1
    return 1000 * spent / decisions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rival")
    parser.add_argument("--policy", default="champion", help="that guides the search")
    parser.add_argument("--playouts", type=int, default=64)
    parser.add_argument("--games", type=int, default=400)
    given = parser.parse_args()
    search = pg_env.PolicySearch(given.policy, given.playouts)
    rival = pg_env.make_agent(given.rival)
    print(f"It wins {wins(search, rival, ['germany'], given.games)},", flush=True)
    print(f"and takes a mean of {milliseconds(search, rival):.1f} ms for a decision.")
