"""The `wins` flag: whoever follows it, along any path, wins in this round."""

import json
from pathlib import Path

import numpy as np
import pytest
from driving import pick

import pg_env
from pg_env import Game, Positions, SelfPlayEnv
from pg_env.engine.state import BID, BUILDING

LAYOUT = Game().layout_of("choices")
WINS = LAYOUT.columns["choices"].index("wins")
MOST_PATHS = 300


def flags(observations):
    return LAYOUT.split(observations)["choices"][..., WINS] > 0


def with_dear_links(least):
    board = Game("germany").board()
    links = [[one, other, least + cost] for one, other, cost in board["links"]]
    cities = [city | {"spaces": [90, 95, 99]} for city in board["cities"]]
    payments = [900 + income // 2 for income in board["payments"]]
    return board | {"links": links, "cities": cities, "money": 999, "payments": payments}


def flagged_positions(game, steps):
    """Yield the positions of `champion-2`'s own games in which a choice is flagged."""
    envs, policy = SelfPlayEnv([game], num_envs=24, observation="choices"), pg_env.load_policy("champion-2")
    batch = envs.reset(seed=0)
    for _ in range(steps):
        if len(rows := np.flatnonzero(flags(batch.observation).any(axis=1))):
            yield envs.positions().take(rows)
        batch = envs.step(policy.act(batch.observation, batch.action_mask))


def follow_every_flag(positions, rng):
    """Let the movers take every flagged choice until their turns end, and the rivals play at random."""
    states = positions.raw.states
    movers, turns, rounds = states["seat"].copy(), states["turn"].copy(), states["round_number"].copy()
    origins = np.arange(len(positions))
    while len(origins):
        states = positions.raw.states
        assert (states["round_number"] == rounds[origins]).all(), "the game goes on"
        over = states["ending"] != 0
        assert (positions.outcomes().win_shares[over, movers[origins[over]]] == 1).all()
        own_turn = ~over & (states["seat"] == movers[origins]) & (states["turn"] == turns[origins])
        taken = flags(positions.observe("choices")) & own_turn[:, None]
        assert taken[own_turn].any(axis=1).all(), "the flag vanishes"
        others = np.flatnonzero(~over & ~own_turn)
        taken[others, pick(positions.action_mask("choices"), rng)[others]] = True
        rows, actions = rng.permutation(np.argwhere(taken))[:MOST_PATHS].T
        if not len(rows):
            return
        positions, origins = positions.take(rows), origins[rows]
        positions.step(actions, "choices")


GAMES = {
    "germany": lambda: Game("germany", 4),
    "dear links": lambda: Game(with_dear_links(165), 3),
    "hidden money": lambda: Game(with_dear_links(60), 2, hidden_money=True),
    "manhattan": lambda: Game("manhattan", 2),
    "outpost": lambda: Game("outpost", 2),
    "australia": lambda: Game("australia", 3),
    "india": lambda: Game("india", 3),
    "japan": lambda: Game("japan", 2),
    "south africa": lambda: Game("south_africa", 3),
    "uk": lambda: Game("uk_ireland", 4),
    "promos": lambda: Game("germany_2004", 3, promos="all"),
}


@pytest.mark.parametrize("name", GAMES)
def test_every_flagged_path_wins(name):
    rng, followed = np.random.default_rng(0), 0
    for positions in flagged_positions(GAMES[name](), 400):
        follow_every_flag(positions, rng)
        followed += len(positions)
        if followed > 20:
            break
    assert followed > 10


def test_the_flag_stays_where_the_prospects_expect_too_few_houses():
    snapshot = json.loads(Path(__file__).with_name("outpost_ending.json").read_text())
    positions = Positions.of([Game.from_snapshot(snapshot, "outpost", seed=0)])
    follow_every_flag(positions, np.random.default_rng(0))


def test_a_win_on_money_is_not_certain_where_the_money_is_only_a_guess():
    positions = next(flagged_positions(GAMES["germany"](), 400))
    states = positions.raw.states[:1]
    seat = states[0].seat
    for name in ("plants", "plant_count", "fuel", "burned"):
        states[name][0, :4] = states[name][0, seat]
    states["cities"][0, :4] = 17
    states["money"][0, :4] = 200 * (np.arange(4) == seat)
    assert flags(positions.observe("choices"))[0, 0]
    states["guessed"] = 15 & ~(1 << seat)
    assert not flags(positions.observe("choices"))[0].any()


def test_nothing_is_certain_while_a_promo_card_is_at_auction_in_the_movers_turn():
    positions = next(flagged_positions(GAMES["germany"](), 400))
    state = positions.raw.states[0]
    assert state.phase == BUILDING
    state.cities[state.seat] = 17
    assert flags(positions.observe("choices"))[0].any()
    state.decision, state.bidders, state.lot, state.lowest_bid = BID, 15, state.market[0], 10
    state.move_count, state.moves[1] = 2, BID
    assert not flags(positions.observe("choices"))[0].any()
