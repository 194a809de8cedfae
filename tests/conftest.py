"""Compile the kernels once, before the tests' workers would each compile them."""

import os
import subprocess
import sys

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_name, "1")

WARM_UP = """
import sys, gymnasium, pg_env
variant = sys.argv[1]
game = pg_env.Game(variant, seed=0)
game.cost(game.legal_moves()[0])
game.step(game.determinize(0).action_mask().argmax())
game.play(pg_env.make_agent("search:playouts=4").choose(game))
pg_env.SelfPlayEnv(variant, num_envs=1).reset()
envs = gymnasium.make_vec("PowerGrid/Custom-v0", 1, board=variant)
envs.step(envs.reset()[1]["action_mask"].argmax(axis=1))
game.play(pg_env.make_agent("search:policy=champion,playouts=4").choose(game))
pg_env.SelfPlayEnv(variant, num_envs=1, observation="choices").reset()
"""


def pytest_sessionstart(session):
    if session.config.getoption("numprocesses", None) and not hasattr(session.config, "workerinput"):
        commands = [[sys.executable, "-c", WARM_UP, variant] for variant in ("germany", "outpost")]
        for process in [subprocess.Popen(command, cwd=session.config.rootpath) for command in commands]:
            process.wait(timeout=1800)
