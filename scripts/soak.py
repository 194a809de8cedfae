"""Play many games of every board, player count and option with bounds checks on, and look for faults.

    python scripts/soak.py [GAMES] [--seed SEED] [--observation entities]

Most games are random, and run to their end in one call. One batch in ten seats the greedy and
heuristic agents too, and another goes decision by decision, with observations. Three batches in ten
also override a few rules at random, which mixes the rules of different maps.
"""

import argparse
import itertools
import os
import sys
import time
from pathlib import Path
from typing import Any

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it on import.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from pg_env import PROMOS, make_agent
from pg_env.agents.seating import Seating
from pg_env.components.board import Board
from pg_env.components.built_in import built_in_board
from pg_env.components.fields import FUELS
from pg_env.components.names import BUILT_IN
from pg_env.components.rule_sets import RuleSet
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.encoders import OBSERVATIONS, encoder_of
from pg_env.engine import state
from pg_env.engine.classic.planned_market import STEP_3_MARKET
from pg_env.engine.outpost.state import HOUSE
from pg_env.engine.setup import Setup, make_setup
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array

AGENTS = ("random", "greedy", "heuristic")
TABLES = [(name, int(players)) for name in BUILT_IN for players in built_in_board(name).players]
LARGEST_BATCH = 256
WAYS, BY_DECISION, ALL_AGENTS = 10, 0, 1  # In the other ways, `random` plays whole games.
CHECK_EVERY = 16  # The games that go by decision are checked after so many.

SWITCHES = [name for name, field in RuleSet.model_fields.items() if field.annotation is bool]
NUMBERS = {
    "market_size": (4, 9),
    "current_market": (1, 9),
    "plugs_on_top": (0, 4),
    "replace_lowest_if_unsold": (0, 2),
    "trust_houses": (0, 20),
    "houses": (14, 20),
    "money": (0, 200),
    "step2_cities": (1, 20),
    "end_cities": (1, 20),
    "cards_under_step3": (0, 9),
    "step3_surcharge": (0, 5),
    "outage_penalty": (0, 9),
    "link_cost_limit": (0, 30),
    "crossing_cost": (0, 30),
}
OVERRIDE_ATTEMPTS = 10


class Fault(Exception):
    pass


def require(holds: Array, what: str) -> None:
    """`holds` has a row for each game."""
    if not holds.all():
        raise Fault(f"game {np.argwhere(~holds)[0][0]} of the batch: {what}")


def count_cards(cards: Array, copies: Array | int = 1) -> Array:
    """Count how often each game's row has each card."""
    slots = cards.reshape(len(cards), -1) + state.CARD_IDS * np.arange(len(cards))[:, None]
    weights = np.broadcast_to(copies, slots.shape)
    counts = np.bincount(slots.ravel(), weights.ravel(), len(cards) * state.CARD_IDS)
    return counts.reshape(len(cards), -1)


def check_cards(setup: Setup, s: Array) -> None:
    r = setup.r
    place = np.arange(s["pile"].shape[1])
    face_down = count_cards(s["pile"], (s["drawn"][:, None] <= place) & (place < s["pile_size"][:, None]))
    cards = face_down + count_cards(s["under"])
    if setup.is_outpost:
        cards += count_cards(s["market"], s["copies"])
        cards[:, : s["cards"].shape[2]] += s["cards"].sum(axis=1)
    else:
        cards += count_cards(s["market"]) + count_cards(s["plants"])
        for mine in r.mines[: r.mine_count]:
            cards[:, mine] += np.count_nonzero(s["mines"] & r.mine_bit[mine], axis=1)
    tape = s["dealt"]
    if r.step2_cards.any():
        is_spliced = (s["step2_cards_at"] > 0) & (s["step2_cards_at"] <= s["dealt"])
        on_top = np.where(s["step2_cards_shuffled"], 1, np.count_nonzero(r.step2_cards))
        tape = tape + np.where(is_spliced, on_top, 0)
    dealt = np.maximum(count_cards(s["pile"], place < tape[:, None]), r.dealt_as == state.SET_ASIDE)
    require((cards <= dealt)[:, 1:] & (dealt <= r.copies)[:, 1:], "a card is doubled")
    require(face_down <= s["unseen"], "a face-down card counts as seen")
    usual = np.flatnonzero(r.replaces)
    require(dealt[:, usual] + dealt[:, r.replaces[usual]] <= 1, "a plant is dealt beside the one it replaces")


def check_market(setup: Setup, s: Array) -> None:
    r = setup.r
    require((s["market"] > 0).sum(axis=1) == s["market_size"], "the market has a gap")
    require((np.diff(s["market"]) >= 0) | (s["market"][:, 1:] == 0), "the market is out of order")
    if r.planned_market:
        require(s["market_size"] <= max(r.players, STEP_3_MARKET), "the market is too large")
        return
    in_step_3 = r.market_size - 2 - setup.board.rule_set.step2_shrinks_market
    full = np.where(s["step"] == 3, in_step_3, r.market_size)
    require(s["market_size"] <= full, "the market is too large")


def check_houses(setup: Setup, s: Array) -> None:
    r = setup.r
    seats = np.arange(setup.players + r.trust)
    houses = s["owners"][:, None, : r.city_count] >> seats[:, None] & 1
    off_map = s["on_outposts"][:, seats, HOUSE] if setup.is_outpost else s["theme_park"][:, None] >> seats & 1
    placed = houses.sum(axis=2) + off_map
    require(placed[:, : r.players] == s["cities"][:, : r.players], "cities and houses differ")
    require(s["cities"] <= r.houses, "a player has too many houses")
    require(houses.sum(axis=1) <= r.space_count[: r.city_count], "a city is overfull")
    opens = r.opens[: r.city_count]
    open_spaces = ((opens > 0) & (opens <= s["step"][:, None, None])).sum(axis=2)
    require(houses[:, : r.players].sum(axis=1) <= open_spaces, "a space opened before its Step")
    in_zone = s["areas"][:, None] >> r.area[: r.city_count] & 1
    require(houses.max(axis=1) <= in_zone, "a house is outside the zone")
    if r.trust:
        require(placed[:, state.TRUST] + s["trust_houses"] == r.trust_houses, "the Trust lost a house")


def check(setup: Setup, s: Array) -> None:
    r = setup.r
    require(s["money"] >= 0, "money is negative")
    require((s["move_count"] >= 2) | (s["ending"] > 0), "a decision has no choice")
    require(np.sort(s["order"][:, : r.players]) == np.arange(r.players), "the order lacks a seat")
    if setup.is_outpost:
        places = np.column_stack([s["workers"], s["labor_market"]])
        total = r.worker_count
    else:
        stocks = np.stack([s["fuel_market"], s["north_market"], s["supply"]], axis=1)
        places = np.concatenate([s["fuel"], stocks], axis=1)
        total = r.tokens
        require(s["fuel_market"] <= r.slots, "the resource market is overfull")
        require(s["north_market"] <= r.north_slots, "the North's market is overfull")
        require(s["uranium_market"] <= r.uranium_slots, "the uranium market is overfull")
        require(s["uranium_market"] >= 0, "the uranium market is negative")
    require(places >= 0, "a count of tokens or workers is negative")
    require(places.sum(axis=1) == total, "tokens or workers are not conserved")
    check_cards(setup, s)
    check_market(setup, s)
    check_houses(setup, s)


def draw_overrides(board: Board, rng: np.random.Generator) -> dict[str, Any]:
    """Change a few rules at random. They may not work together."""

    def cards(most: int, highest: int = 40) -> list[int]:
        return rng.choice(range(3, highest + 1), rng.integers(1, most + 1), replace=False).tolist()

    values: dict[str, Any] = {name: bool(rng.integers(2)) for name in SWITCHES}
    values |= {name: int(rng.integers(low, high + 1)) for name, (low, high) in NUMBERS.items()}
    values |= {name: cards(4) for name in ("market_cards", "top_cards", "step2_cards", "never_boxed")}
    values |= {"opening_plugs": cards(13, 15), "without": cards(20), "uranium_areas": ["red"]}
    values["price_limits"] = sorted(rng.integers(1, 10, 3).tolist())
    values["step1_barred_fuels"] = rng.choice(FUELS, rng.integers(1, 3), replace=False).tolist()
    for name in ("first_cities", "foreign_cities"):
        values[name] = rng.choice([city.name for city in board.cities], 10, replace=False).tolist()
    names = rng.choice(list(values), rng.integers(1, 7), replace=False).tolist()
    overrides = {name: values[name] for name in names}
    if rng.random() < 0.3:  # Some rules work only as a set.
        other = built_in_board(rng.choice(BUILT_IN))
        overrides = dict(list(overrides.items())[:2]) | other.changed_rules()
    return overrides


def draw_setup(variant: str, players: int, rng: np.random.Generator) -> Setup:
    board = built_in_board(variant)
    chance = rng.choice([0, 0.5, 1])
    extras = {
        "promos": [name for name in PROMOS if rng.random() < chance],
        "starting_cities": rng.random() < 0.3,
    }
    options: dict[str, Any] = {
        "max_rounds": int(rng.integers(1, 20)) if rng.random() < 0.1 else 100,
        "bids": "all" if rng.random() < 0.1 else "ladder",
        "hidden_money": rng.random() < 0.1,
    }
    if rng.random() < 0.3:
        for _ in range(OVERRIDE_ATTEMPTS):
            if add_if_accepted(variant, players, options, "overrides", draw_overrides(board, rng)):
                break
    for name, value in extras.items():
        add_if_accepted(variant, players, options, name, value)
    return make_setup(variant, players, options)


def add_if_accepted(variant: str, players: int, options: dict[str, Any], name: str, value: object) -> bool:
    try:
        make_setup(variant, players, options | {name: value})
    except ValueError:
        return False
    options[name] = value
    return True


def check_observations(encoder: Encoder, states: Array, games: Array) -> None:
    observations, masks = encoder.observe(states, games)
    space: Any = encoder.space()
    tables = observations if isinstance(observations, dict) else {None: observations}
    for name, table in tables.items():
        box = space[name] if name else space
        require((box.low <= table) & (table <= box.high), f"{name or 'an observation'} is out of bounds")
    require(masks.sum(axis=1) == np.maximum(states["move_count"][games], 1), "a move has no action")


def play_batch(setup: Setup, size: int, way: int, observation: str, rng: np.random.Generator) -> Array:
    batch = RawBatch.empty([setup], size)
    encoder = encoder_of(setup, observation)
    table = Seating(batch, [make_agent(name) for name in AGENTS])
    states = batch.states
    games = batch.all_rows
    if way == ALL_AGENTS:
        table.lineups[:] = rng.integers(1, len(AGENTS) + 1, table.lineups.shape)
    elif way != BY_DECISION:
        table.lineups[:] = 1
    table.deal(games, np.full(size, rng.integers(1 << 62)), games)
    for decision in itertools.count():
        games = games[states["ending"][games] == 0]
        if not len(games):
            break
        if decision % CHECK_EVERY == 0:
            check(setup, states)
            check_observations(encoder, states, games)
            check(setup, batch.determinize(games, decision).states)
        else:
            encoder.observe(states, games)
        choices = rng.integers(states["move_count"][games])
        table.advance(games, states["moves"][games, choices].astype(np.int64))
    check_observations(encoder, states, batch.all_rows)
    check(setup, states)
    return states


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("games", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--observation", choices=OBSERVATIONS, default="floats")
    arguments = parser.parse_args()
    if arguments.games < 1 or arguments.seed < 0:
        parser.error("games must be 1 or more, and the seed 0 or more")
    size = min(max(arguments.games // (WAYS * len(TABLES)), 1), LARGEST_BATCH)
    started = time.perf_counter()
    decisions = 0
    truncated = 0
    for batch, first in enumerate(range(0, arguments.games, size)):
        rng = np.random.default_rng([arguments.seed, batch])
        setup = draw_setup(*TABLES[batch % len(TABLES)], rng)
        way = sum(divmod(batch, len(TABLES))) % WAYS  # Each round of the tables moves on to the next way.
        try:
            states = play_batch(setup, min(size, arguments.games - first), way, arguments.observation, rng)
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
