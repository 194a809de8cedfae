"""Every figure in the champion's model card but its exploitability, as Markdown. It takes a few minutes.

python agents/judge_champion.py [POLICY] [--games 1000] [--only strength]
"""

import argparse
from itertools import pairwise

import numpy as np
from scipy.stats import binomtest
from train_champion import HELD_OUT

import pg_env

SEED = 2026  # Training deals from seeds of 2**62 and up.
HELD_OUT_SEEDS = range(1000, 1020)
STOP = 25  # Calibration looks at every 25th decision.


def rate(count, trials):
    """Give a share with Wilson's 95% interval."""
    low, high = binomtest(round(count), trials).proportion_ci(method="wilson")
    return f"{count / trials:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def wins(policy, rival, boards, games, players=4, **options):
    """Each seat plays an equal part of the games, on deals of its own. A truncated game is lost."""
    each, total = games // players // len(boards), 0
    for i, board in enumerate(boards):
        for seat in range(players):
            agents = [policy if other == seat else rival for other in range(players)]
            played = pg_env.simulate(board, agents, each, seed=SEED + 6 * i + seat, **options)
            total += played.win_shares[~played.truncated, seat].sum()
    return rate(total, each * players * len(boards))


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def strength(policy, games):
    board = pg_env.Game("germany").board()
    cases = [
        ("`ppo`", "Germany", ["germany"], {}),
        ("`heuristic`", "Germany", ["germany"], {}),
        (
            "`heuristic`",
            "Germany, its cities in reverse order",
            [board | {"cities": board["cities"][::-1]}],
            {},
        ),
        (
            "`heuristic`",
            "Germany, with every option",
            ["germany"],
            {"promos": "all", "starting_cities": True, "hidden_money": True},
        ),
        *(("`heuristic`", f"`{name}`, never seen", [name], {}) for name in HELD_OUT),
        ("`heuristic`", "20 generated boards, never seen", [*map(pg_env.generate_board, HELD_OUT_SEEDS)], {}),
        *(("`heuristic`", f"`{name}`", [name], {}) for name in pg_env.EXPANSIONS if name not in HELD_OUT),
    ]
    rows = [
        (rival, name, wins(policy, rival.strip("`"), boards, games, **options))
        for rival, name, boards, options in cases
    ]
    table(["Against three", "On", "Wins"], rows)


def tables(policy, games):
    rows = [
        [f"`{variant}`", *(wins(policy, "heuristic", [variant], games, players) for players in range(2, 7))]
        for variant in pg_env.VARIANTS
    ]
    table(["Players", 2, 3, 4, 5, 6], rows)


def calibration(policy, games):
    """Among four of the policy, compare the chances that it gives with who then wins."""
    loaded, columns = pg_env.load_policy(policy), []
    edges = np.array([0, 0.05, 0.15, 0.25, 0.35, 0.5, 0.7, 0.9, 1.01])
    for variant in ("germany", "france", "outpost"):
        positions, seen = pg_env.Positions(variant, 4, games, SEED), []
        for decision in range(10**6):
            if not (playing := positions.to_move >= 0).any():
                break
            priors, chances = loaded.evaluate(positions)
            if decision % STOP == 0:
                seen.append((chances, playing))
            positions.step(priors.argmax(axis=1))
        winners = positions.outcomes().win_shares
        said = np.concatenate([chances[playing] for chances, playing in seen]).ravel()
        won = np.concatenate([winners[playing] for _, playing in seen]).ravel()
        bins = np.digitize(said, edges) - 1
        cells = [f"{said[bins == i].mean():.1%}, {won[bins == i].mean():.1%}" for i in range(len(edges) - 1)]
        columns.append([*cells, f"{np.mean((said - won) ** 2):.3f}"])
    names = [*(f"{low:.0%} to {min(high, 1):.0%}" for low, high in pairwise(edges)), "Brier score"]
    table(["Chance given", "Germany: given, won", "France", "Outpost"], zip(names, *columns, strict=True))


def finished_games(variant, agent, games):
    played = pg_env.simulate(variant, [agent] * 4, games, seed=SEED, keep_moves=True)
    return [played.game(i) for i in range(games)]


def habits(policy, games):
    powers = {plant["number"]: plant["powers"] for plant in pg_env.Game("germany").board()["plants"]}
    rows = []
    for agent in (policy, "ppo", "heuristic"):
        short = scrapped = smaller = 0
        for game in finished_games("germany", agent, games // 2):
            result, bought = game.result(), None
            for seat, plants in enumerate(game.snapshot()["plants"]):
                short += result["powered"][seat] < min(result["cities"][seat], sum(map(powers.get, plants)))
            for event in game.events():
                bought = event["card"] if event["kind"] == "purchase" else bought
                if event["kind"] == "scrap":
                    scrapped, smaller = scrapped + 1, smaller + (powers[bought] < powers[event["card"]])
        rows.append((f"`{agent}`", rate(short, games // 2 * 4), rate(smaller, scrapped)))
    table(["Four of", "Seats that end short of fuel", "Replacements that power less"], rows)


def outpost_steps(policy, games):
    rows = []
    for agent in (policy, "heuristic"):
        skipped = early = 0
        for game in finished_games("outpost", agent, games // 2):
            events = game.events()
            began = {event["step"]: event["move"] for event in events if event["kind"] == "step"}
            kinds = [event["kind"] + str(event.get("step", "")) for event in events]
            last = events[-1]["move"]
            skipped += began.get(2, last) == began.get(3, last) or 2 not in began
            early += "step3_card" in kinds and "step2" not in kinds[: kinds.index("step3_card")]
        rows.append((f"`{agent}`", rate(skipped, games // 2), rate(early, games // 2)))
    table(["Four of", "No decision in Step 2", "The Step 3 card comes first"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (strength, tables, calibration, habits, outpost_steps)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("policy", nargs="?", default="champion")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    for name in given.only:
        parts[name](given.policy, given.games)
