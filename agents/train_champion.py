"""The recipe behind the shipped `champion`: pure self-play, from nothing. See champion.md.

python agents/train_champion.py classic
python agents/train_champion.py outpost
python agents/train_champion.py ship
"""

import sys
from collections.abc import Iterable
from typing import Any

import pg_env
from pg_env.agents.policies.files import join

HELD_OUT = ("france", "quebec", "spain_portugal")
GENERATOR_SEEDS = range(60)  # All others are held out.
TABLES = (2, 3, 4, 4, 5, 6)
OPTIONS = ({"promos": "all"}, {"starting_cities": True}, {"hidden_money": True})
MINUTES = {"classic": 55, "outpost": 10}


def games_on(board: Any, tables: Iterable[int], **options: Any) -> list[pg_env.Game]:
    games = []
    for players in tables:
        try:
            games.append(pg_env.Game(board, players, seed=0, **options))
        except ValueError as error:
            print(f"Left out: {error}")
    return games


def classic_games() -> list[pg_env.Game]:
    """A game that is listed more often is played more often."""
    games = games_on("germany", [4] * 20)
    for i, variant in enumerate(name for name in pg_env.VARIANTS if name != "outpost"):
        games += games_on(variant, 2 * TABLES)
        for j, options in enumerate(OPTIONS):
            games += games_on(variant, (2 * TABLES)[i + j :: 3][:2], **options)
    for expansion in sorted(set(pg_env.EXPANSIONS) - set(HELD_OUT)):
        games += games_on(expansion, TABLES)
    for seed in GENERATOR_SEEDS:
        games += games_on(pg_env.generate_board(seed), [TABLES[seed % len(TABLES)]])
    return games


def outpost_games() -> list[pg_env.Game]:
    return games_on("outpost", 2 * TABLES) + games_on("outpost", TABLES[:4], hidden_money=True)


def train(family: str) -> None:
    run = pg_env.train(
        classic_games() if family == "classic" else outpost_games(),
        out=f"runs/champion-{family}",
        minutes=MINUTES[family],
        opponents="self",
        eval_games=4000,
        seed=0,
        hyperparameters={
            "hidden": [256] * (4 if family == "classic" else 3),
            "rollout_steps": 64,
            "batch_size": 8192,
            "learning_rate": 0.002,
            "entropy": 0.1,
            "checkpoint_steps": 5_000_000,
        },
    )
    print(run)


def ship() -> None:
    classic, outpost = (pg_env.load_policy(f"runs/champion-{family}/policy.npz") for family in MINUTES)
    both = join(classic, outpost, "the classic boards and Outpost, with 2 to 6 players")
    both.save("runs/champion.npz")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["ship"]:
            ship()
        case [family] if family in MINUTES:
            train(family)
        case _:
            sys.exit(__doc__)
