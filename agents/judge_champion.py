"""The figures of the champion's model card, as Markdown.

python agents/judge_champion.py [POLICY] [--games 1000] [--only strength]

The parts `search` and `best_response` take many minutes, and run only when they are named.
"""

import argparse
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest
from train_champion import DELUXE, HELD_OUT, NEW_MAPS, RETURNS

import pg_env
from pg_env.agents.names import CHAMPIONS, parse

SEED = 2026  # Training deals from seeds of 2**62 and up.
UNSEEN_GENERATED = tuple(f"generated:{seed}" for seed in range(1000, 1020))
EVERY_OPTION = {"promos": "all", "starting_cities": True, "hidden_money": True}
STOP = 25  # Calibration looks at every 25th decision.
CHANCE_EDGES = np.array([0, 0.05, 0.15, 0.25, 0.35, 0.5, 0.7, 0.9, 1.01])
RESPONSE_STEPS = 32_000_000
RESPONSE_SETTINGS = {
    "default": {},
    "recipe": RETURNS | {"rollout_steps": 256, "batch_size": 8192, "checkpoint_steps": 4_000_000},
}


class Match(NamedTuple):
    """One agent against a table of a rival."""

    rival: str
    title: str
    boards: tuple[str, ...]
    players: int = 4
    options: dict | None = None

    def wins(self, agent, games):
        return wins(agent, self.rival, self.boards, games, self.players, **self.options or {})


def rate(count, trials):
    """Give a share with Wilson's 95% interval."""
    low, high = binomtest(round(count), trials).proportion_ci(method="wilson")
    return f"{count / trials:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def wins(agent, rival, boards, games, players=4, **options):
    """Each seat plays an equal part of the games, on deals of its own."""
    each = max(games // players // len(boards), 1)
    total = 0
    for i, board in enumerate(boards):
        for seat in range(players):
            agents = [agent if other == seat else rival for other in range(players)]
            played = pg_env.simulate(board, agents, each, seed=SEED + 6 * i + seat, **options)
            total += played.win_shares[:, seat].sum()
    return rate(total, each * players * len(boards))


def table(header, rows):
    print_row(header)
    print_row(["---"] * len(header))
    for row in rows:
        print_row(row)
    print()


def print_row(row):
    print("| " + " | ".join(map(str, row)) + " |", flush=True)


def champion_before(policy):
    """Return the champion that came before this one, or the newest for any other policy."""
    name = parse(policy).source
    return CHAMPIONS[max(CHAMPIONS.index(name) - 1, 0)] if name in CHAMPIONS else CHAMPIONS[-1]


def matches(before):
    return [
        *(Match(before, f"`{name}`", (name,)) for name in ("germany", "outpost", "korea", "india")),
        *(Match(before, f"`{name}`, never seen", (name,)) for name in HELD_OUT),
        Match(before, "20 generated boards, never seen", UNSEEN_GENERATED),
        Match(before, '`germany`, with `bids="all"`', ("germany",), options={"bids": "all"}),
        Match("ppo", "`germany`", ("germany",)),
        Match("heuristic", "`germany`", ("germany",)),
        *(Match("heuristic", f"`{name}`, with 5 players", (name,), players=5) for name in DELUXE),
        *(Match("heuristic", f"`{name}`", (name,)) for name in (*NEW_MAPS, "south_africa")),
        Match("heuristic", "`germany`, with every option", ("germany",), options=EVERY_OPTION),
        Match(
            "heuristic", "`germany`, with no discount", ("germany",), 4, {"overrides": {"discount": False}}
        ),
    ]


def strength(policy, games):
    before = champion_before(policy)

    def row(match):
        baseline = f"{1 / match.players:.0%}" if match.rival == before else match.wins(before, games)
        return f"`{match.rival}`", match.title, match.wins(policy, games), baseline

    table(["Against a table of", "On", "It wins", f"`{before}` wins"], map(row, matches(before)))


def search(policy, games):
    searching = wins(f"search:policy={policy}", policy, ["germany"], games)
    table(["Against three of it", "Wins"], [("Its search, on `germany`", searching)])


def best_response(policy, games):
    """Train from its weights against three of it. A run's folder is named for them, so it resumes."""
    digest = pg_env.load_policy(policy).digest[:8]

    def row(name):
        run = pg_env.train(
            init=policy,
            opponents=policy,
            steps=RESPONSE_STEPS,
            seed=1,
            eval_games=games,
            out=f"runs/response-{digest}-{name}",
            hyperparameters=RESPONSE_SETTINGS[name],
        )
        return name, rate(run.result.win_rate * games, games)

    rows = [row(name) for name in RESPONSE_SETTINGS]
    table([f"Settings of a best response of {RESPONSE_STEPS:,} steps", "It wins"], rows)


def calibration(policy, games):
    """Among four of the policy, compare the chances that it gives with who then wins."""
    columns = []
    for variant in ("germany", "france", "outpost"):
        said, won = chances_and_results(pg_env.load_policy(policy), variant, games)
        bins = np.digitize(said, CHANCE_EDGES) - 1
        cells = [f"{said[bins == i].mean():.1%}, {won[bins == i].mean():.1%}" for i in np.unique(bins)]
        columns.append([*cells, f"{np.mean((said - won) ** 2):.3f}"])
    names = [*(f"{low:.0%} to {min(high, 1):.0%}" for low, high in pairwise(CHANCE_EDGES)), "Brier score"]
    table(["Chance given", "Germany: given, won", "France", "Outpost"], zip(names, *columns, strict=True))


def chances_and_results(policy, variant, games):
    positions = pg_env.Positions(variant, 4, games, SEED)
    seen = []
    decision = 0
    while (playing := positions.to_move >= 0).any():
        priors, chances = policy.evaluate(positions)
        if decision % STOP == 0:
            seen.append((chances, playing))
        positions.step(priors.argmax(axis=1))
        decision += 1
    winners = positions.outcomes().win_shares
    said = np.concatenate([chances[playing] for chances, playing in seen])
    won = np.concatenate([winners[playing] for _, playing in seen])
    return said.ravel(), won.ravel()


def finished_games(variant, agent, games):
    played = pg_env.simulate(variant, [agent] * 4, games, seed=SEED, keep_moves=True)
    return [played.game(i) for i in range(games)]


def certain_wins(policy, games):
    """Count the seats that could win by one move and a pass, and those of them that then did not win."""
    rows = []
    for agent in (policy, "champion-1"):
        had = 0
        missed = 0
        for played in finished_games("germany", agent, games // 4):
            game = pg_env.Game("germany", deal=played.deal())
            able = set()
            for seat, move in played.history():
                if "pass" in (legal := game.legal_moves()) and any(wins_now(game, one) for one in legal):
                    able.add(seat)
                game.play(move)
            had += len(able)
            missed += len(able - set(played.result()["winners"]))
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
    """Count the games of Outpost that have no Step 2 to speak of."""
    rows = []
    for agent in (policy, "heuristic"):
        skipped = 0
        early = 0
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
    quick = {part.__name__: part for part in (strength, calibration, certain_wins, outpost_steps)}
    parts = quick | {"search": search, "best_response": best_response}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("policy", nargs="?", default="champion")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=parts, default=quick)
    given = parser.parse_args()
    for name in given.only:
        parts[name](given.policy, given.games)
