"""The recipe behind `champion-2`: self-play on the choices, from `champion-1`. See champion.md.

python agents/train_champion.py first
python agents/train_champion.py classic
python agents/train_champion.py outpost
python agents/train_champion.py ship
"""

import sys
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np

import pg_env
from pg_env.agents.policies.choice_network import FAMILIES, FIRST_ZERO, LARGEST_WEIGHT, is_residual
from pg_env.agents.policies.files import join
from pg_env.encoding.choices.columns import SITUATION_SIZE

HELD_OUT = ("france", "quebec", "spain_portugal")
GENERATOR_SEEDS = range(60)  # All others are held out.
TABLES = (2, 3, 4, 4, 4, 5, 6)
EVERY_OPTION = {"promos": "all", "starting_cities": True, "hidden_money": True}
OPTIONS = [EVERY_OPTION, EVERY_OPTION, *({name: value} for name, value in EVERY_OPTION.items())]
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
CALIBRATION_STEPS = 300
FIRST_STEPS = 35_000_000  # The first run stops here, before its learning rate has fallen far.
RUNS = {  # The start, the minutes, the learning rate and the entropy's weight.
    "first": ("champion-1", 92, 0.0008, 0.05),
    "classic": ("runs/champion-first/policy.npz", 85, 0.0006, 0.035),
    "outpost": ("champion-1", 12, 0.0015, 0.05),
}


def games_on(board: Any, tables: Iterable[int], **options: Any) -> list[pg_env.Game]:
    games = []
    for players in tables:
        try:
            games.append(pg_env.Game(board, players, seed=0, **options))
        except ValueError as error:
            print(f"Left out: {error}")
    return games


def classic_games(germany: int = 60) -> list[pg_env.Game]:
    """A game that is listed more often is played more often."""
    games, tables = games_on("germany", [4] * germany), cycle(TABLES)
    boards = [name for name in (*pg_env.VARIANTS, *pg_env.EXPANSIONS) if name not in (*HELD_OUT, "outpost")]
    for board in boards:
        games += games_on(board, TABLES)
    for seed in GENERATOR_SEEDS:
        games += games_on(pg_env.generate_board(seed), [next(tables)])
    for board in ("germany", "germany", "germany", "usa", "italy", "brazil"):
        for options in (*OPTIONS, *OPTIONS, *({"overrides": switches} for switches in SWITCHES)):
            games += games_on(board, [next(tables)], **options)
    for board in boards:
        games += games_on(board, [next(tables)], **EVERY_OPTION) or games_on(board, [4], hidden_money=True)
    return games


def outpost_games() -> list[pg_env.Game]:
    return games_on("outpost", [*TABLES, *TABLES, 4, 4]) + games_on("outpost", TABLES[:4], hidden_money=True)


def train(name: str) -> None:
    init, minutes, learning_rate, entropy = RUNS[name]
    run = pg_env.train(
        outpost_games() if name == "outpost" else classic_games(60 if name == "first" else 160),
        out=f"runs/champion-{name}",
        minutes=minutes,
        init=init,
        opponents="self",
        evaluate_against="champion-1",
        eval_games=4000,
        seed=int(name == "classic"),
        callback=lambda figures: name != "first" or figures["steps"] < FIRST_STEPS,
        hyperparameters={
            "rollout_steps": 64,
            "batch_size": 8192,
            "learning_rate": learning_rate,
            "entropy": entropy,
            "checkpoint_steps": 5_000_000,
        },
    )
    print(run)


def quantize(arrays: dict[str, np.ndarray], inputs: np.ndarray) -> None:
    """Round the hidden layers to int8, row by row, and let later rows make up for each one's error.

    This is GPTQ (Frantar and others, 2022). Plain rounding changes the best choice several times as often.
    """
    for i in range(sum(name.startswith("bias_") for name in arrays) - 1):
        weight, zero = arrays[f"weight_{i}"], 0 if i else FIRST_ZERO
        scales = np.maximum(inputs.max(axis=0) / (255 - zero), -inputs.min(axis=0) / max(zero, 1))
        scales = np.sqrt(np.maximum(scales, np.median(scales)) * scales.max())  # Other games need room.
        scaled, rounded = (weight * scales[:, None]).astype(float), inputs / scales
        steps, products = np.abs(scaled).max(axis=0) / LARGEST_WEIGHT, (rounded.T @ rounded).astype(float)
        damped = products + 0.01 * np.median(np.diag(products)) * np.eye(len(products))
        upper = np.linalg.cholesky(np.linalg.inv(damped)).T
        for row in range(len(scaled)):
            whole = np.rint(scaled[row] / steps).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
            scaled[row:] -= np.outer(upper[row, row:] / upper[row, row], scaled[row] - whole * steps)
        outputs = np.maximum(inputs @ weight + arrays[f"bias_{i}"], 0)
        inputs = inputs + outputs if is_residual(i, weight) else outputs
        found = {"weight": scaled / scales[:, None], "scales": scales, "steps": steps}
        arrays |= {f"{name}_{i}": array.astype(np.float32) for name, array in found.items()}


def ship() -> None:
    """Join the two networks, and fix the scales of their int8 layers on games that they play."""
    classic, outpost = (pg_env.load_policy(f"runs/champion-{family}/policy.npz") for family in FAMILIES)
    both = join(classic, outpost, "the classic boards and Outpost, with 2 to 6 players")
    both.save("runs/champion-float32.npz")
    for family, games in (("classic", classic_games()), ("outpost", 4 * outpost_games())):
        envs = pg_env.SelfPlayEnv(games, num_envs=len(games), observation="choices")
        batch, seen = envs.reset(seed=0), []
        for _ in range(CALIBRATION_STEPS):
            seen.append(batch.observation[:, :SITUATION_SIZE])
            batch = envs.step(both.act(batch.observation, batch.action_mask))
        quantize(both.network.weights[family], np.concatenate(seen))
    both.save("pg_env/agents/policies/champion-2.npz")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["ship"]:
            ship()
        case [name] if name in RUNS:
            train(name)
        case _:
            sys.exit(__doc__)
