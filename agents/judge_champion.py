"""Every figure in the champion's model card but its exploitability, as Markdown. It takes a few minutes.

python agents/judge_champion.py [POLICY] [--games 1000] [--only strength]
"""

import argparse
from itertools import pairwise

import numpy as np
from scipy.stats import binomtest
from train_champion import EVERY_OPTION, HELD_OUT

import pg_env

SEED = 2026  # Training deals from seeds of 2**62 and up.
HELD_OUT_SEEDS = range(1000, 1020)
STOP = 25  # Calibration looks at every 25th decision.


def rate(count, trials):
    """Give a share with Wilson's 95% interval."""
    low, high = binomtest(round(count), trials).proportion_ci(method="wilson")
    return f"{count / trials:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def wins(policy, rival, boards, games, players=4, **options):
    """Each seat plays an equal part of the games, on deals of its own."""
    each, total = games // players // len(boards), 0
    for i, board in enumerate(boards):
        for seat in range(players):
            agents = [policy if other == seat else rival for other in range(players)]
            played = pg_env.simulate(board, agents, each, seed=SEED + 6 * i + seat, **options)
            total += played.win_shares[:, seat].sum()
    return rate(total, each * players * len(boards))


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def strength(policy, games):
    unseen = [*map(pg_env.generate_board, HELD_OUT_SEEDS)]
    cases = [
        ("champion-1", "Germany", ["germany"], {}),
        *(("champion-1", f"`{name}`, never seen", [name], {}) for name in HELD_OUT),
        ("champion-1", "20 generated boards, never seen", unseen, {}),
        ("champion-1", "Outpost", ["outpost"], {}),
        ("ppo", "Germany", ["germany"], {}),
        ("heuristic", "Germany", ["germany"], {}),
        ("heuristic", "Germany, with every option", ["germany"], EVERY_OPTION),
        ("heuristic", "Germany, with `discount=false`", ["germany"], {"overrides": {"discount": False}}),
    ]
    rows = [
        (f"`{rival}`", name, *(wins(one, rival, boards, games, **options) for one in (policy, "champion-1")))
        if rival != "champion-1"
        else (f"`{rival}`", name, wins(policy, rival, boards, games, **options), "25%")
        for rival, name, boards, options in cases
    ]
    table(["Against three", "On", "It wins", "`champion-1` wins"], rows)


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


def certain_wins(policy, games):
    """Count the seats that could win by one move and a pass, and those of them that then did not win."""
    rows = []
    for agent in (policy, "champion-1"):
        had = missed = 0
        for played in finished_games("germany", agent, games // 4):
            game, able = pg_env.Game("germany", deal=played.deal()), set()
            for seat, move in played.history():
                if "pass" in (legal := game.legal_moves()) and any(wins_now(game, one) for one in legal):
                    able.add(seat)
                game.play(move)
            had, missed = had + len(able), missed + len(able - set(played.result()["winners"]))
        rows.append((f"`{agent}`", had, missed))
    table(["Four of", "Seats with a certain win", "Of those, lost"], rows)


def wins_now(game, move):
    if not move.startswith("build") or max(game.snapshot()["cities"]) < 16:
        return False
    trial = game.clone()
    trial.play(move)
    if trial.to_move == game.to_move and trial.snapshot()["decision"] == "build":
        trial.play("pass")
    return trial.to_move is None and trial.result()["winners"] == [game.to_move]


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
    parts = {part.__name__: part for part in (strength, calibration, certain_wins, outpost_steps)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("policy", nargs="?", default="champion")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    for name in given.only:
        parts[name](given.policy, given.games)
