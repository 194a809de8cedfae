"""The recipe behind the heuristic's weights: CMA-ES, by self-play. Needs `pip install cma`.

    python agents/tune_heuristic.py classic --generations 70
    python agents/tune_heuristic.py outpost --generations 50

It starts from the shipped weights and rewrites them. Each candidate plays the same deals, mostly
against copies of the search's current mean and partly against `greedy`, so that it does not learn
to beat only itself. It uses pg_env's private names, so it runs from a checkout.
"""

import argparse
from pathlib import Path

import cma
import numpy as np

import pg_env
from pg_env.agents.base import Bot, heuristic_weights, weights_path
from pg_env.agents.bots.kernels import HEURISTIC
from pg_env.support.files import format_json, write_text

# (variant, players, against itself?, share of the games, options)
TABLES = {
    "classic": [
        ("germany", 4, True, 0.3, {}),
        ("usa", 3, True, 0.05, {"promos": "all"}),
        ("north_america", 5, True, 0.05, {}),
        ("bremen", 4, True, 0.05, {}),
        ("manhattan", 4, True, 0.05, {}),
        ("europe", 2, True, 0.05, {}),
        ("germany", 4, False, 0.15, {}),
        *(
            (variant, 4, False, 0.06, {})
            for variant in ("usa", "europe", "north_america", "bremen", "manhattan")
        ),
    ],
    "outpost": [
        ("outpost", 4, True, 0.45, {}),
        ("outpost", 2, True, 0.1, {}),
        ("outpost", 6, True, 0.1, {}),
        ("outpost", 4, False, 0.35, {}),
    ],
}
# The size of a sensible change to each weight; the others are whole Elektro, and take DEFAULT_STEP.
STEPS = {
    **{"running_cost": 0.5, "card_number": 0.15, "spare_cash": 0.04, "growth": 1, "alternative": 0.25},
    **{
        "neighbors": 0.15,
        "first_neighbors": 0.3,
        "scrap_cost": 0.05,
        "ending_margin": 0.4,
        "rival_reach": 0.2,
    },
    **{
        "needed_output": 2.5,
        "final_output": 2.5,
        "lasting_output": 2.5,
        "city_value": 2.5,
        "stock_price": 1.2,
    },
    **{"house_limit": 8, "unpowered_limit": 8, "unpowered_reserve": 12, "stock_reserve": 10, "technology": 8},
}
DEFAULT_STEP = 5
LEAD_WEIGHT = 0.05  # of a lead of one powered city, against 1 for the win: it steadies the estimate
ROUND_WEIGHT = 0.02  # against each round, or self-play drifts toward games that nobody dares to end


def moved(start: dict, steps: np.ndarray) -> dict:
    weights, at = {}, 0
    for name, value in start.items():
        change = steps[at : at + np.size(value)].reshape(np.shape(value)) * STEPS.get(name, DEFAULT_STEP)
        weights[name], at = (np.array(value) + change).round(3).tolist(), at + np.size(value)
    return weights


def fitness(family: str, candidate: Bot, mean: Bot, games: int, seed: int) -> float:
    total = 0.0
    for variant, players, itself, share, options in TABLES[family]:
        agents = [candidate] + [mean if itself else "greedy"] * (players - 1)
        played = pg_env.simulate(variant, agents, round(games * share), seed, max_rounds=30, **options)
        lead = played.powered[:, 0] - played.powered[:, 1:].max(axis=1)
        total += share * (
            played.win_rates[0] + LEAD_WEIGHT * lead.mean() - ROUND_WEIGHT * played.rounds.mean()
        )
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("family", choices=TABLES)
    parser.add_argument("--generations", type=int, default=60)
    parser.add_argument("--games", type=int, default=600, help="for each candidate")
    parser.add_argument("--sigma", type=float, default=0.7)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="by default, the shipped file")
    arguments = parser.parse_args()

    is_outpost = arguments.family == "outpost"
    start = heuristic_weights(is_outpost)
    size = sum(np.size(value) for value in start.values())
    options = {"seed": arguments.seed, "popsize": 24, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(size), arguments.sigma, options)
    for generation in range(arguments.generations):
        mean, steps = Bot("mean", HEURISTIC, moved(start, search.mean)), search.ask()
        seed = 1_000_000 * arguments.seed + generation
        candidates = [Bot("candidate", HEURISTIC, moved(start, step)) for step in steps]
        scores = [fitness(arguments.family, bot, mean, arguments.games, seed) for bot in candidates]
        search.tell(steps, [-score for score in scores])
        print(f"generation {generation + 1}: mean fitness {np.mean(scores):.3f}", flush=True)
        write_text(arguments.out or weights_path(is_outpost), format_json(moved(start, search.mean)))


if __name__ == "__main__":
    main()
