"""The transposition table saves predictions, and changes no result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pg_env
from pg_env.agents import playouts
from pg_env.agents.evaluators import Evaluator
from pg_env.agents.predictors import PolicyAgent, Predictor
from pg_env.engine.moves import NO_MOVE
from pg_env.games.batch import UNKNOWN

CHAMPION = pg_env.load_policy("champion")


class Counted(Predictor):
    """It predicts as the champion does."""

    interface = CHAMPION.interface

    def __init__(self, is_repeatable):
        self.is_repeatable, self.rows, self.calls_left = is_repeatable, 0, np.inf

    def predict(self, batch, rows):
        self.rows, self.calls_left = self.rows + len(rows), self.calls_left - 1
        if self.calls_left == 0:
            raise KeyboardInterrupt
        return CHAMPION.predict(batch, rows)


def worlds_of(variant="germany", players=4, **options):
    """Return 12 deals each of positions from all over one game."""
    game, agent, seen = pg_env.Game(variant, players, seed=0, **options), pg_env.make_agent("heuristic"), []
    while game.to_move is not None:
        seen.append(game.clone())
        game.play(agent.choose(game))
    roots = pg_env.Positions.of(seen[:: len(seen) // 6] + seen[-1:]).raw
    worlds = roots.take(roots.all_rows.repeat(12))
    worlds.make_up_secrets(worlds.all_rows + 1)
    return worlds


def played(predictor, worlds, phases=4):
    copies = worlds.take(worlds.all_rows)
    evaluator = Evaluator(predictor, getattr(predictor, "is_repeatable", True))
    chances = evaluator.play_out(copies, np.full(len(copies), NO_MOVE), phases)
    return chances.tolist(), copies.states["decisions"].tolist()


def played_with_no_table(worlds, phases=4):
    """Ask the champion about every position, one step at a time."""
    copies, agent = worlds.take(worlds.all_rows), CHAMPION.agent(temperature=1)
    states = copies.states

    def clock():
        return 4 * states["round_number"] + states["phase"]

    horizons = clock() + phases
    copies.settle(copies.all_rows)
    while len(rows := np.flatnonzero((clock() < horizons) & (states["ending"] == 0))):
        copies.play(rows, agent.moves(copies, rows), settle=True)
    chances, rows = np.zeros((len(copies), 6), np.float32), np.flatnonzero(states["ending"] == 0)
    chances[:, : copies.players] = copies.outcomes().win_shares
    chances[rows] = CHAMPION.predict(copies, rows).chances
    return chances.tolist(), states["decisions"].tolist()


@pytest.mark.parametrize(
    ("variant", "players", "options"),
    [
        ("germany", 4, {}),
        ("usa", 2, {"promos": "all", "hidden_money": True}),
        ("manhattan", 3, {}),
        ("quebec", 5, {}),
        ("outpost", 3, {}),
    ],
)
def test_playouts_are_those_of_a_loop_that_asks_about_every_position(variant, players, options):
    worlds, keeping, forgetting = worlds_of(variant, players, **options), Counted(True), Counted(False)
    expected = played_with_no_table(worlds)
    assert played(keeping, worlds) == played(forgetting, worlds) == expected
    first = keeping.rows, forgetting.rows
    assert first[0] < first[1]
    assert played(keeping, worlds) == played(forgetting, worlds) == expected
    assert keeping.rows < 1.2 * first[0]
    assert forgetting.rows == 2 * first[1]


def test_a_table_with_fewer_slots_than_worlds_changes_nothing(monkeypatch):
    monkeypatch.setattr(playouts, "_SLOTS", 8)
    worlds = worlds_of()
    assert played(Counted(True), worlds) == played_with_no_table(worlds)


def test_nothing_is_carried_over_to_other_rules_or_past_an_error():
    predictor = Counted(True)
    for worlds in (worlds_of(), worlds_of(max_rounds=3), worlds_of(hidden_money=True)):
        assert played(predictor, worlds) == played_with_no_table(worlds)
    predictor.calls_left = 5
    with pytest.raises(KeyboardInterrupt):
        played(predictor, worlds, 8)
    assert played(predictor, worlds, 8) == played_with_no_table(worlds, 8)


def test_threads_may_share_a_policy():
    worlds = worlds_of()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(played, [CHAMPION] * 6, [worlds] * 6)) == [played_with_no_table(worlds)] * 6


def test_a_log_that_runs_full_is_widened():
    worlds = worlds_of()
    expected = played_with_no_table(worlds)
    worlds.log = np.full((len(worlds), worlds.states["decisions"].max() // 2), UNKNOWN, np.int32)
    assert played(Counted(True), worlds) == expected


def test_an_agent_decides_each_purchase_of_a_game_once():
    game, predictor = pg_env.Game(seed=0, max_rounds=4), Counted(True)
    agent, asked = PolicyAgent("counted", predictor), []
    while game.to_move is not None:
        before = predictor.rows
        game.play(agent.choose(game))
        asked.append(predictor.rows - before)
    in_a_batch = pg_env.simulate("germany", [agent] * 4, 1, seed=0, keep_moves=True, max_rounds=4)
    assert (max(asked), game.history()) == (1, in_a_batch.game(0).history())
