import json
import random

import numpy as np
import pytest
from cases import CASES, random_action

from pg_env import Game

OBSERVATIONS = ("floats", "choices", "entities")


def rest_of_deal(game, final):
    """The cards that are face down in `game`, and the shuffle that is yet to come on its way to `final`."""
    s, names = game.raw.states[0], game.raw.setup.card_names
    deck = [names[card] for card in s.pile[s.drawn : s.pile_size]]
    return {"deck": deck, "shuffles": [] if s.shuffled else final.deal()["shuffles"]}


def seen(game):
    observations = []
    for name in OBSERVATIONS:
        observation = game.observe(observation=name)
        tables = observation.values() if isinstance(observation, dict) else [observation]
        observations.append([np.asarray(table).tobytes() for table in tables])
    return game.snapshot(), game.legal_moves(), game.result(), observations


def whole_game(case, seed):
    game, rng, games, actions = case.game(seed), random.Random(seed), [], []
    while game.to_move is not None:
        games.append(game.clone())
        actions.append(random_action(game, rng))
        game.step(actions[-1])
    return [*games, game], actions


def kind_of_position(snapshot):
    return str([snapshot.get(key) for key in ("phase", "decision", "pending", "step", "step3_drawn")])


def check_whole_game(case, seed, every):
    games, actions = whole_game(case, seed)
    kinds = set()
    for i, game in enumerate(games):
        snapshot = json.loads(json.dumps(game.snapshot()))
        is_new = kind_of_position(snapshot) not in kinds
        if not is_new and i % every:
            continue
        kinds.add(kind_of_position(snapshot))
        deal = rest_of_deal(game, games[-1])
        twin = Game.from_snapshot(snapshot, case.variant, seed=i, deal=deal, **case.options)
        assert seen(twin) == seen(game)
        ahead = len(actions) if is_new else min(i + 20, len(actions))
        for action in actions[i:ahead]:
            twin.step(action)
        assert seen(twin) == seen(games[ahead])
    return kinds


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_position_comes_back_and_plays_on_as_the_original(case):
    assert len(check_whole_game(case, 0, every=60)) > 3
