"""Memory for each game, and the time to the first one."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from time import perf_counter

from pg_env.envs.self_play import SelfPlayEnv
from pg_env.support import memory

CHAMPIONS_FIRST_MOVE = (
    "import sys, pg_env; pg_env.make_agent('champion').choose(pg_env.Game(sys.argv[1], int(sys.argv[2])))"
)
FIRST_GAME = "import sys, pg_env; pg_env.simulate(sys.argv[1], ['random'] * int(sys.argv[2]), 1)"


def batch_bytes_per_game(variant: str, players: int, games: int) -> float:
    """Return the peak while a SelfPlayEnv is made and stepped, its outputs included."""

    def use(count: int) -> None:
        env = SelfPlayEnv(variant, players, count)
        batch = env.reset(seed=0)
        env.step(batch.action_mask.argmax(axis=1))

    use(1)
    memory.release()
    tracemalloc.start()
    try:
        use(games)
        return tracemalloc.get_traced_memory()[1] / games
    finally:
        tracemalloc.stop()


def seconds_to_run(arguments: list[str], cold: bool = False) -> float:
    """Time a new Python from its start. A cold one has an empty compile cache."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        start = perf_counter()
        subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
        return perf_counter() - start
