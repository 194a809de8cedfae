"""The arrays of the -v0 environments, on which saved policies depend. A change needs a new version."""

import zlib

import numpy as np
import pytest
from cases import positions

from pg_env.engine.setup import setup_from_source
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame

ALL_OPTIONS = {"promos": "all", "starting_cities": True}

PINNED = [
    ("germany", 4, {}, "e0cb412ca5a4f724", 3009736942),
    ("usa", 2, ALL_OPTIONS, "abf69dd021267274", 713870804),
    ("europe", 3, {}, "f23037ef47ba3ff1", 2430541729),
    ("north_america", 6, {}, "d6a14eb7b7171197", 1543041307),
    ("bremen", 5, ALL_OPTIONS, "bb2fb148888b6164", 1808792438),
    ("manhattan", 2, {}, "faa0bec03659f79a", 2111891216),
    ("outpost", 2, {}, "9f8653b43a14f614", 4053252324),
    ("outpost", 4, {}, "621784ce2a46fe2a", 1613425361),
]


def fingerprint(variant, players, options):
    setup = setup_from_source((variant, 1), players, options, rules_revision=1)
    game, checksum = game_of(RawGame.dealt(setup, 0)), 0
    for _ in positions(game):
        values = np.concatenate([game.observe() * 600, game.action_mask()])
        checksum = zlib.crc32(np.floor(values + 0.37).astype("<i4").tobytes(), checksum)
    return game.layout.hash, checksum


@pytest.mark.parametrize(("variant", "players", "options", "layout_hash", "checksum"), PINNED)
def test_observations_and_masks_have_not_changed(variant, players, options, layout_hash, checksum):
    assert fingerprint(variant, players, options) == (layout_hash, checksum)
