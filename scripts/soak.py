"""Play many games of every variant, player count and option with bounds checks on, and look for faults.

    python scripts/soak.py [GAMES] [--seed SEED]

Most games are random, and run to their end in one call. One batch in ten seats the greedy and
heuristic agents too, and another goes decision by decision, with observations.
"""

import argparse
import itertools
import os
import sys
import time
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it on import
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from pg_env import PROMOS, VARIANTS, make_agent
from pg_env.agents.table import CALLER, Roster
from pg_env.components.rule_sets import RULE_SETS
from pg_env.encoding.batches import observe_batch
from pg_env.encoding.layout import layout_of
from pg_env.engine import state
from pg_env.engine.jit import Array
from pg_env.engine.outpost.state import HOUSE
from pg_env.engine.setup import Setup, make_setup

AGENTS = ("random", "greedy", "heuristic")
TABLES = list(itertools.product(VARIANTS, range(2, 7)))
LARGEST_BATCH = 256
CHECK_EVERY = 16  # decisions, in the games that go one decision at a time


class Fault(Exception):
    pass


def require(holds: Array, what: str) -> None:
    """`holds` has a row for each game."""
    if not holds.all():
        raise Fault(f"game {np.argwhere(~holds)[0][0]} of the batch: {what}")


def count_cards(cards: Array, copies: Array | int = 1) -> Array:
    """How often each game's row has each card."""
    slots = cards.reshape(len(cards), -1) + state.CARD_IDS * np.arange(len(cards))[:, None]
    weights = np.broadcast_to(copies, slots.shape)
    counts = np.bincount(slots.ravel(), weights.ravel(), len(cards) * state.CARD_IDS)
    return counts.reshape(len(cards), -1)


def check_cards(setup: Setup, s: Array) -> None:
    r, place = setup.rules[0], np.arange(s["pile"].shape[1])
    face_down = count_cards(s["pile"], (s["drawn"][:, None] <= place) & (place < s["pile_size"][:, None]))
    cards = face_down + count_cards(s["under"])
    if setup.labor:
        cards += count_cards(s["market"], s["copies"])
        cards[:, : s["cards"].shape[2]] += s["cards"].sum(axis=1)
    else:
        cards += count_cards(s["market"]) + count_cards(s["plants"])
    dealt = count_cards(s["pile"], place < s["dealt"][:, None])
    require((cards <= dealt)[:, 1:] & (dealt <= r.copies)[:, 1:], "a card is doubled")
    require(face_down <= s["unseen"], "a face-down card counts as seen")
    require((s["market"] > 0).sum(axis=1) == s["market_size"], "the market has a gap")
    require((np.diff(s["market"]) >= 0) | (s["market"][:, 1:] == 0), "the market is out of order")
    full = np.where(s["step"] == 3, 6, r.market_size)
    require(s["market_size"] <= full, "the market is too large")


def check_houses(setup: Setup, s: Array) -> None:
    r, seats = setup.rules[0], np.arange(setup.players + (setup.players == 2))
    houses = s["owners"][:, None, : r.city_count] >> seats[:, None] & 1
    off_map = s["on_outposts"][:, seats, HOUSE] if setup.labor else s["theme_park"][:, None] >> seats & 1
    placed = houses.sum(axis=2) + off_map
    require(placed[:, : r.players] == s["cities"][:, : r.players], "cities and houses differ")
    require(s["cities"] <= r.houses, "a player has too many houses")
    require(houses.sum(axis=1) <= r.space_count[: r.city_count], "a city is overfull")
    require(houses[:, : r.players].sum(axis=1) <= s["step"][:, None], "a space opened before its Step")
    in_zone = s["areas"][:, None] >> r.area[: r.city_count] & 1
    require(houses.max(axis=1) <= in_zone, "a house is outside the zone")
    if r.trust:
        require(placed[:, state.TRUST] + s["trust_houses"] == r.trust_houses, "the Trust lost a house")


def check(setup: Setup, s: Array) -> None:
    r = setup.rules[0]
    require(s["money"] >= 0, "money is negative")
    require((s["move_count"] >= 2) | (s["ending"] > 0), "a decision has no choice")
    require(np.sort(s["order"][:, : r.players]) == np.arange(r.players), "the order lacks a seat")
    if setup.labor:
        places, total = np.column_stack([s["workers"], s["labor_market"]]), r.worker_count
    else:
        places = np.concatenate([s["fuel"], s["fuel_market"][:, None], s["supply"][:, None]], axis=1)
        total = r.tokens
        require(s["fuel_market"] <= r.slots, "the resource market is overfull")
    require(places >= 0, "a count of tokens or workers is negative")
    require(places.sum(axis=1) == total, "tokens or workers are not conserved")
    check_cards(setup, s)
    check_houses(setup, s)


def draw_setup(variant: str, players: int, rng: np.random.Generator) -> Setup:
    rules, chance = RULE_SETS[variant], rng.choice([0, 0.5, 1])
    options = {
        "promos": [name for name in PROMOS if rules.promos and rng.random() < chance],
        "starting_cities": rules.starting_cities and rng.random() < 0.3,
        "max_rounds": int(rng.integers(1, 20)) if rng.random() < 0.1 else 100,
        "bids": "all" if rng.random() < 0.1 else "ladder",
        "hidden_money": rng.random() < 0.1,
    }
    return make_setup(variant, players, options)


def play_batch(setup: Setup, size: int, batch: int, rng: np.random.Generator) -> Array:
    roster = Roster(setup, [make_agent(name) for name in AGENTS])
    states, games = setup.new_states(size), np.arange(size)
    # The tables take turns, so each round of them moves on to the next way of playing.
    way = sum(divmod(batch, len(TABLES))) % 10
    lineups = np.full((size, setup.players), CALLER if way == 0 else 1)
    if way == 1:
        lineups = rng.integers(1, len(AGENTS) + 1, lineups.shape)
    moves = roster.deal(states, games, np.full(size, rng.integers(1 << 62)), games)
    roster.advance(states, lineups, games, moves)
    layout = layout_of(setup)
    bounds = layout._upper_bounds()
    for decision in itertools.count():
        games = games[states["ending"][games] == 0]
        if not len(games):
            break
        observations, masks = observe_batch(layout, states, games)
        if decision % CHECK_EVERY == 0:
            check(setup, states)
            require((observations >= 0) & (observations <= bounds), "an observation is out of bounds")
            require(masks.sum(axis=1) == states["move_count"][games], "a move has no action")
        choices = rng.integers(states["move_count"][games])
        roster.advance(states, lineups, games, states["moves"][games, choices].astype(np.int64))
    observe_batch(layout, states, np.arange(size))
    check(setup, states)
    return states


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("games", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.games < 1 or arguments.seed < 0:
        parser.error("games must be 1 or more, and the seed 0 or more")
    size = min(max(arguments.games // (10 * len(TABLES)), 1), LARGEST_BATCH)
    started, decisions, truncated = time.perf_counter(), 0, 0
    for batch, first in enumerate(range(0, arguments.games, size)):
        rng = np.random.default_rng([arguments.seed, batch])
        setup = draw_setup(*TABLES[batch % len(TABLES)], rng)
        try:
            states = play_batch(setup, min(size, arguments.games - first), batch, rng)
        except (Fault, IndexError) as fault:
            print(f"fault in batch {batch} ({setup}): {fault}")
            return 1
        decisions += int(states["decisions"].sum())
        truncated += int((states["ending"] == state.TRUNCATED).sum())
    seconds = time.perf_counter() - started
    print(f"no fault in {arguments.games:,} games, of which {truncated:,} were truncated")
    print(f"{decisions:,} decisions in {seconds:.0f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
