"""pg_env beside OpenSpiel and PettingZoo, in one run, against the project's speed targets.

pip install open_spiel pygame
python benchmarks/peers.py --out run.json
"""

import argparse
import random
from importlib.metadata import version
from pathlib import Path

import pyspiel
from open_spiel.python.observation import make_observation
from pettingzoo.classic import connect_four_v3
from rich.console import Console

import pg_env
from pg_env.bench.harness import run_bench, timing
from pg_env.bench.results import Run, run_table
from pg_env.bench.workloads import Work, aec_loop, timed


def hanabi() -> Work:
    """Each step lists the legal actions, fills a NumPy observation and applies an action."""
    game, choose = pyspiel.load_game("hanabi(players=4)"), random.Random(0).choice
    observation = make_observation(game)

    def work() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                observation.set_from(state, state.current_player())
                steps += 1
            state.apply_action(choose(state.legal_actions()))
        return steps

    return timed(work)


def targets(run: Run, variants: list[str]) -> list[tuple[str, float, float]]:
    """Each target's name, the measured ratio, and the least that meets it."""

    def rate(name: str, variant: str = "germany", size: int | None = None) -> float:
        return run.find(name, variant, 4, size).median

    spiel, connect_four = rate("open_spiel", "hanabi"), run.find("pettingzoo", "connect_four", 2).median
    rows = [
        ("simulate / OpenSpiel", rate("simulate") / spiel, 100),
        ("self_play / OpenSpiel", rate("self_play") / spiel, 15),
        ("vector_env / OpenSpiel", rate("vector_env") / spiel, 6),
        ("aec / Connect Four", rate("aec") / connect_four, 3),
        ("clone / Connect Four", rate("clone") / connect_four, 4),
    ]
    for name in ("simulate_by_threads", "self_play_by_threads"):
        rows.append((f"{name}, 2 / 1", rate(name, size=2) / rate(name, size=1), 1.7))
    floats = {v: rate("self_play", v) * rate("observation_width", v) for v in ("germany", *variants)}
    for variant in variants:
        rows.append((f"{variant} / germany, decisions", rate("simulate", variant) / rate("simulate"), 0.5))
        rows.append((f"{variant} / germany, observation bytes", floats[variant] / floats["germany"], 0.5))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=0.1)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--germany-only", action="store_true")
    parser.add_argument("--out", type=Path, help="save the run, for pg-env bench --compare")
    arguments = parser.parse_args()

    variants = [] if arguments.germany_only else [v for v in pg_env.VARIANTS if v != "germany"]
    others = [
        timing("open_spiel", "hanabi", 4, "steps/s", hanabi()),
        timing("pettingzoo", "connect_four", 2, "steps/s", aec_loop(connect_four_v3.raw_env())),
    ]
    plan = {("germany", 4): ["simulate", "self_play", "self_play_no_copy", "copy_limit", "vector_env"]}
    plan["germany", 4] += ["single_env", "aec", "clone", "threads"]
    plan |= {(variant, 4): ["simulate", "self_play"] for variant in variants}
    run = run_bench(plan, arguments.seconds, arguments.repeats, others)
    run.machine["open_spiel"] = version("open_spiel")
    Console().print(run_table(run))
    for name, ratio, least in targets(run, variants):
        print(f"{name:45} {ratio:7.2f}   target {least:<4g} {'met' if ratio >= least else 'MISSED'}")
    if arguments.out:
        arguments.out.write_text(run.model_dump_json(indent=2))


if __name__ == "__main__":
    main()
