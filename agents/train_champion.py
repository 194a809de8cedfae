"""The recipe for `champion-3`: it trains on from `champion-2`, against itself and many other styles.

python agents/train_champion.py            # every part; repeat the command to resume
python agents/train_champion.py outpost    # one part: classic, outpost or ship

`torchrun --nproc-per-node 2 agents/train_champion.py classic` trains on two cores.
"""

import argparse
from collections.abc import Callable, Iterable
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pg_env
from pg_env.agents.interface import Interface
from pg_env.agents.policies.choice_network import FIRST_ZERO, LARGEST_WEIGHT, FrozenChoiceNetwork, is_residual
from pg_env.agents.policies.policy import Policy
from pg_env.encoding.choices.columns import SITUATION_SIZE
from pg_env.training.opponents import League

START = "champion-2"
HELD_OUT = ("france", "quebec", "spain_portugal", "south_africa")
GENERATOR_SEEDS = range(60)  # All others are held out.
DELUXE = ("europe", "north_america")
NEW_MAPS = ("australia", "china", "india", "japan", "korea", "middle_east", "northern_europe", "uk_ireland")
TABLES = (2, 3, 4, 4, 4, 5, 5, 6)
# No game hides money. The policy counts it, and a full count shows exactly what open money does.
OPTIONS = [{"promos": "all", "starting_cities": True}, {"promos": "all"}, {"starting_cities": True}]
SWITCHES = [
    *[{"discount": False}] * 4,
    {"discount": False, "replace_lowest_if_unsold": 1},
    {"second_purchase": True},
    {"undercutting_plant_stays": True},
    {"remove_too_small": True},
    {"order_after_auctions": True},
    {"first_pass_replaces_lowest": True},
    {"ecological_plants_stay": True},
    {"next_ecological_on_sale": True},
    {"lowest_leaves_each_round": True},
    {"cities_break_ties": True, "end_cities": 15},
]
JUMP_BIDS_EVERY = 5  # One game in so many has bids="all".
# A game against itself gives a step for every seat, so self-play has about three quarters of the steps.
OPPONENTS = {"self": 42, "styles": 42, "league": 8}
RESPONSES_WEIGHT = 8
# A strong policy gains little from its critic's guesses, so the returns reach nearly to the game's end.
RETURNS = {"gae_lambda": 0.98, "margin": 0.2, "value_weight": 1}
CALIBRATION_STEPS = 300


class Table(NamedTuple):
    """A board, a number of players and the options. One that is listed more often is played more often."""

    board: str
    players: int
    options: dict[str, Any]


def tables_on(board: str, counts: Iterable[int], **options: Any) -> list[Table]:
    return [Table(board, players, options) for players in counts]


def classic_games() -> list[pg_env.Game]:
    boards = [name for name in (*pg_env.VARIANTS, *pg_env.EXPANSIONS) if name not in (*HELD_OUT, "outpost")]
    counts = cycle(TABLES)
    tables = tables_on("germany", [4] * 150) + tables_on("germany", [4] * 50, **OPTIONS[0])
    for board in boards:
        tables += tables_on(board, TABLES)
        for options in OPTIONS:
            tables += tables_on(board, [next(counts)], **options)
    for board in DELUXE:
        tables += tables_on(board, 3 * TABLES + 20 * (5,) + 6 * (6,))
    for board in (*NEW_MAPS, "korea", "korea", "india", "india"):
        tables += tables_on(board, (*TABLES, 4, 4, 4))
    for seed in GENERATOR_SEEDS:
        tables += tables_on(f"generated:{seed}", [next(counts)])
    for board in ("germany", "germany", "germany", "usa", "italy", "brazil"):
        for options in (*OPTIONS, *({"overrides": switches} for switches in SWITCHES)):
            tables += tables_on(board, [next(counts)], **options)
    return games_of(tables)


def outpost_games() -> list[pg_env.Game]:
    return games_of(tables_on("outpost", 4 * TABLES + 8 * (4,)))


def games_of(tables: list[Table]) -> list[pg_env.Game]:
    """Return a game for each table whose board allows its players and options."""
    games = []
    for i, (board, players, options) in enumerate(tables):
        bids = "all" if i % JUMP_BIDS_EVERY == 0 else "ladder"
        try:
            games.append(pg_env.Game(board, players, seed=0, bids=bids, **options))
        except ValueError:
            continue
    return games


class Plan(NamedTuple):
    """The run of one network. Before each of its stages, a best response to it joins its opponents."""

    games: Callable[[], list[pg_env.Game]]
    steps: int
    stages: int
    response_steps: int
    learning_rate: float
    entropy: float


PLANS = {
    "classic": Plan(classic_games, 600_000_000, 6, 5_000_000, learning_rate=0.0004, entropy=0.025),
    "outpost": Plan(outpost_games, 60_000_000, 3, 2_000_000, learning_rate=0.001, entropy=0.04),
}


def train(family: str, out: Path, scale: float) -> None:
    """Take a network through its stages. All that says how far it has come is in `out`."""
    plan = PLANS[family]
    games = plan.games()
    budget = round(plan.steps * scale)
    interface = Interface("choices", jump_bids=True)
    responses = League(out / f"{family}-responses", plan.stages, interface, name="responses")
    for stage in range(plan.stages):
        stop = budget * (stage + 1) // plan.stages
        policy, steps = newest(family, out)
        if steps >= stop:
            continue
        start = budget * stage // plan.stages
        if not responses.path_of(start).exists():
            folder = out / f"{family}-response-{stage}"
            responses.add(best_response(policy, games, folder, round(plan.response_steps * scale)), start)
        train_until(stop, budget, family, out, games, responses)


def train_until(stop: int, budget: int, family: str, out: Path, games: list[Any], responses: League) -> None:
    """Start or resume the run, whose schedules span the whole budget."""
    plan = PLANS[family]
    run = pg_env.train(
        games,
        out=out / family,
        steps=budget,
        init=START,
        opponents=OPPONENTS | {responses: RESPONSES_WEIGHT},
        evaluate_against=START,
        eval_games=min(4000, budget // 1000),
        callback=lambda figures: figures["steps"] < stop,
        hyperparameters={
            **RETURNS,
            "envs": 1024,
            "rollout_steps": 256,
            "batch_size": 8192,
            "learning_rate": plan.learning_rate,
            "entropy": plan.entropy,
            "league_share": 1,
            "league_size": 30,
            "one_opponent_share": 0.75,
            "checkpoint_steps": budget // 60,
        },
    )
    print(f"{family}, after {run.result.steps:,} steps, against {START}: {run.result}", flush=True)


def best_response(policy: str | Policy, games: list[Any], folder: Path, steps: int) -> Policy:
    tuning = RETURNS | {"envs": 1024, "rollout_steps": 96, "checkpoint_steps": steps}
    run = pg_env.train(
        games, out=folder, steps=steps, init=policy, opponents=policy, eval_games=500, hyperparameters=tuning
    )
    print(f"A best response: {run.result}", flush=True)
    return run.policy


def newest(family: str, out: Path) -> tuple[str | Policy, int]:
    """Return the policy of the last checkpoint, and the steps that it has had since START."""
    file = out / family / "policy.npz"
    if not file.exists():
        return START, 0
    policy = pg_env.load_policy(file)
    return policy, policy.about["steps"]


def quantize(arrays: dict[str, np.ndarray], inputs: np.ndarray) -> None:
    """Round the hidden layers to int8, with scales that suit these inputs of the first layer."""
    for i in range(sum(name.startswith("bias_") for name in arrays) - 1):
        weight = arrays[f"weight_{i}"]
        zero = 0 if i else FIRST_ZERO
        scales = np.maximum(inputs.max(axis=0) / (255 - zero), -inputs.min(axis=0) / max(zero, 1))
        scales = np.sqrt(np.maximum(scales, np.median(scales)) * scales.max())  # Other games need room.
        scaled = (weight * scales[:, None]).astype(float)
        steps = np.abs(scaled).max(axis=0) / LARGEST_WEIGHT
        round_rows(scaled, steps, inputs / scales)
        found = {"weight": scaled / scales[:, None], "scales": scales, "steps": steps}
        arrays |= {f"{name}_{i}": array.astype(np.float32) for name, array in found.items()}
        outputs = np.maximum(inputs @ weight + arrays[f"bias_{i}"], 0)
        inputs = inputs + outputs if is_residual(i, weight) else outputs


def round_rows(weight: np.ndarray, steps: np.ndarray, inputs: np.ndarray) -> None:
    """Round a matrix in place, row by row, and let later rows make up for each one's error.

    This is GPTQ (Frantar and others, 2022). Plain rounding changes the best choice several times as often.
    """
    products = (inputs.T @ inputs).astype(float)
    damped = products + 0.01 * np.median(np.diag(products)) * np.eye(len(products))
    upper = np.linalg.cholesky(np.linalg.inv(damped)).T
    for row in range(len(weight)):
        whole = np.rint(weight[row] / steps).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        weight[row:] -= np.outer(upper[row, row:] / upper[row, row], weight[row] - whole * steps)


def situations(policy: Policy, games: list[pg_env.Game]) -> np.ndarray:
    """Return the inputs of a policy's first layer in games that it plays."""
    envs = pg_env.SelfPlayEnv(games, num_envs=max(len(games), 256), observation="choices")
    batch = envs.reset(seed=0)
    seen = []
    for _ in range(CALIBRATION_STEPS):
        seen.append(batch.observation[:, :SITUATION_SIZE].copy())
        batch = envs.step(policy.act(batch.observation, batch.action_mask))
    return np.concatenate(seen)


def ship(out: Path) -> None:
    """Round both networks to int8, with scales from games that they play."""
    weights = {}
    about = {}
    for family, plan in PLANS.items():
        policy = pg_env.load_policy(out / family / "policy.npz")
        weights[family] = dict(policy.network.weights[family])
        quantize(weights[family], situations(policy, plan.games()))
        about[family] = policy.about
    trained_on = "the classic boards and Outpost, with 2 to 6 players"
    champion = Policy(FrozenChoiceNetwork(weights), trained_on, about, jump_bids=True, counts_money=True)
    champion.save(out / "champion-3.npz")
    print(f"The champion is {out / 'champion-3.npz'}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=[*PLANS, "ship"])
    parser.add_argument("--out", type=Path, default=Path("runs/champion-3"))
    parser.add_argument("--scale", type=float, default=1, help="a factor on every budget, for a trial")
    given = parser.parse_args()
    for family in PLANS:
        if given.part in (None, family):
            train(family, given.out, given.scale)
    if given.part in (None, "ship"):
        ship(given.out)


if __name__ == "__main__":
    main()
