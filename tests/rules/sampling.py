"""Positions from one seeded random game of each case, played once for all the generic tests."""

from functools import cache

import pytest
from cases import CASES, positions

every_case = pytest.mark.parametrize("case", CASES, ids=str)


def sample(case, every=1):
    """From the first position to the last. Tests must not play on them."""
    games = _sample(CASES.index(case))
    return games[:-1:every] + games[-1:]


@cache
def _sample(index):
    game = CASES[index].game(seed=index)
    return [*(game.clone() for i, _ in enumerate(positions(game, index)) if i % 3 == 0), game]


def face_down(game):
    s = game.raw.states[0]
    return [game.raw.setup.card_names[card] for card in s.pile[s.drawn : s.pile_size]]
