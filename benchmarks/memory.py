"""Resident memory over a long run of SelfPlayEnv, which should stay flat.

pip install psutil
python benchmarks/memory.py --steps 100000000
"""

import argparse

import psutil

from pg_env.bench.workloads import self_play


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--variant", default="germany")
    parser.add_argument("--steps", type=int, default=100_000_000)
    arguments = parser.parse_args()

    work, done = self_play(arguments.variant, 4), 0
    for tenth in range(11):
        while done < arguments.steps * tenth / 10:
            done += work()[0]
        print(f"{done:>13,} steps  {psutil.Process().memory_info().rss / 1e6:7.1f} MB", flush=True)


if __name__ == "__main__":
    main()
