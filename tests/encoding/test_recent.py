"""The table of what just happened, and the count of hidden money that it allows."""

from operator import itemgetter

import numpy as np
import pytest
from driving import pick, same

import pg_env
from pg_env import Game, SelfPlayEnv
from pg_env.encoding.encoder import map_arrays
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.recent import RECENT_SCALES

BOARDS = [*pg_env.VARIANTS, *pg_env.EXPANSIONS]
PHASES = ("auctions", "resources", "building", "bureaucracy")


def recent(layout, observation):
    """Return the table by column, in whole numbers, for either observation."""
    table = layout.split(observation)["recent"]
    whole = table if isinstance(observation, dict) else np.rint(table / RECENT_SCALES).astype(int)
    return {name: whole[..., i] for i, name in enumerate(layout.columns["recent"])}


class Counter:
    """It keeps count of everybody's money, clockwise from its own seat, from one seat's observations."""

    def __init__(self, players, money):
        self.players = players
        self.round = 1
        self.at_start_of_round = np.full(players, money)

    def money(self, table):
        rows = np.argsort(table["clockwise"][: self.players])
        if table["round"][0] > self.round:
            self.round += 1
            self.at_start_of_round += self.gain(table, "last_")[rows]
        return self.at_start_of_round + self.gain(table, "")[rows]

    def gain(self, table, prefix):
        return table[f"{prefix}earned"] - sum(table[f"{prefix}paid_{phase}"] for phase in PHASES)


def hidden_games(family):
    if family == "outpost":
        return [Game("outpost", players, hidden_money=True) for players in (2, 4)]
    boards = [board for board in BOARDS if board != "outpost"]
    games = [Game(board, 3 + i % 3, hidden_money=True) for i, board in enumerate(boards)]
    return [*games, Game("germany", 2, hidden_money=True, promos="all", bids="all")]


@pytest.mark.parametrize(
    ("observation", "family"),
    [
        ("choices+recent", "classic"),
        ("choices+recent", "outpost"),
        ("entities+recent", "classic"),
        pytest.param("entities+recent", "outpost", marks=pytest.mark.slow),
    ],
)
def test_a_plain_counter_knows_every_rivals_hidden_money_on_every_board(observation, family):
    games = hidden_games(family)
    envs = SelfPlayEnv(games, num_envs=len(games), observation=observation)
    batch, rng = envs.reset(seed=0), np.random.default_rng(0)
    counters = {slot: Counter(game.players, game.board()["money"]) for slot, game in enumerate(games)}
    latest_round = dict.fromkeys(counters, 0)
    while counters:
        tables = recent(envs.layout, batch.observation)
        truth = envs.positions().raw.states["money"]
        for slot, counter in list(counters.items()):
            table = {name: column[slot] for name, column in tables.items()}
            if table["round"][0] > counter.round + 1:  # The seat had nothing to decide for a whole round.
                del counters[slot]
            elif batch.seat[slot] == 0:
                assert counter.money(table).tolist() == truth[slot, : counter.players].tolist()
                latest_round[slot] = counter.round
        batch = envs.step(pick(batch.action_mask, rng))
        for slot in np.flatnonzero(batch.terminated | batch.truncated):
            counters.pop(slot, None)
    assert min(latest_round.values()) >= 5


def test_it_shows_how_each_player_bid_in_this_round_and_the_last():
    game = Game("germany", 3, seed=0, deal={"order": [1, 2, 0]}, hidden_money=True)
    lowest = game.cost(offer := game.legal_moves()[1])
    for move in (offer, f"bid {lowest}", "bid 30", "pass", "bid 32", "pass"):
        game.play(move)
    seen = recent(game.layout_of("entities+recent"), game.observe(0, "entities+recent"))
    assert (seen["paid_auctions"].tolist(), seen["highest_bid"].tolist()) == ([0, 32, 0], [0, 32, 30])
    assert (seen["bids"].tolist(), seen["largest_raise"].tolist()) == ([0, 2, 1], [0, 1, 29 - lowest])
    while game.snapshot()["round"] == 1:
        before = recent(game.layout_of("entities+recent"), game.observe(0, "entities+recent"))
        game.play(game.legal_moves()[0])
    after = recent(game.layout_of("entities+recent"), game.observe(0, "entities+recent"))
    assert same(after["last_highest_bid"], before["highest_bid"]) and not after["bids"].any()
    assert after["last_earned"].min() == 10 and not after["earned"].any()


@pytest.mark.parametrize("observation", ["choices", "entities"])
def test_it_only_adds_a_table_whose_rows_are_those_of_the_players(observation):
    plain, envs = (
        SelfPlayEnv(["germany", "japan"], [2, 5], 4, observation=name, hidden_money=True, copy=False)
        for name in (observation, f"{observation}+recent")
    )
    expected, batch, rng = plain.reset(seed=0), envs.reset(seed=0), np.random.default_rng(0)
    for _ in range(100):
        blocks = envs.layout.split(batch.observation)
        assert same(
            {name: blocks[name] for name in blocks if name != "recent"},
            plain.layout.split(expected.observation),
        )
        table, order = recent(envs.layout, batch.observation), envs.seat_order()
        for slot, players in enumerate((order >= 0).sum(axis=1)):
            seats = (batch.seat[slot] + table["clockwise"][slot, :players]) % players
            assert seats.tolist() == order[slot, :players].tolist()
            assert not table["round"][slot, players:].any()
        actions = pick(batch.action_mask, rng)
        expected, batch = plain.step(actions), envs.step(actions)
    last = map_arrays(itemgetter(3), batch.observation)
    assert envs.single_observation_space.contains(last)


def counted(game, seat):
    encoder = encoder_of(game.raw.setup, "choices", counts_money=True)
    return encoder.observe_one(game.raw.states, seat)[0]


@pytest.mark.parametrize("variant", ["germany", "outpost", "india", "australia"])
def test_counting_money_shows_nothing_that_does_not_follow_from_public_moves(variant):
    """An onlooker has open money, but sets it from its own count, and makes up the deck."""
    game, onlooker = Game(variant, 3, seed=0, hidden_money=True), Game(variant, 3, seed=0)
    counter, agent = Counter(3, game.board()["money"]), pg_env.make_agent("heuristic")
    while game.to_move is not None:
        money = counter.money(recent(game.layout_of("choices+recent"), game.observe(0, "choices+recent")))
        belief = onlooker.determinize(seed=1)
        belief.raw.states["money"][0, :3] = money
        assert np.array_equal(counted(game, 0), belief.observe(0, "choices"))
        move = agent.choose(game)
        game.play(move)
        onlooker.play(move)
    assert not np.array_equal(counted(game, 0), game.observe(0, "choices"))
