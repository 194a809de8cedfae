"""Compile the most used kernels once, before the tests' workers would each compile them."""

import os

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_name, "1")


def pytest_sessionstart(session):
    if session.config.getoption("numprocesses", None) and not hasattr(session.config, "workerinput"):
        from pg_env.compiling import fill_cache

        fill_cache(lambda done, total: None, stop=2)
