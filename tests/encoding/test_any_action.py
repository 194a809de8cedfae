"""With `any_action`, action a picks choice a modulo their number."""

import pickle

import numpy as np
import pytest

from pg_env import Game, SelfPlayEnv
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.kernels import Results, Slots


def step(encoder, games, actions):
    count = len(games)
    tables, masks = encoder.empty(count), encoder.new_masks(count)
    listed = encoder.listed(games.states, games.all_rows)
    potentials = np.zeros((count, games.players))
    slots = Slots(
        games.states, games.setup_ids, games.log, games.all_rows.copy(), potentials, listed, 0, 0, 1.0
    )
    flags = np.zeros((3, count), np.bool_)
    results = Results(tables, masks, np.zeros(count, np.int64), potentials.astype(np.float32), *flags)
    encoder.step(slots, games.all_rows, actions, results, 1)
    return results


def test_every_way_of_resolving_an_action_wraps_it_round():
    envs = SelfPlayEnv("germany", 4, 12, observation="choices")
    batch = envs.reset(seed=0)
    encoder = encoder_of(envs.layout.encoder.setups, "choices", any_action=True)
    rng = np.random.default_rng(0)
    for _ in range(60):
        games, actions = envs.positions().raw, rng.permutation(12)
        wrapped = actions % batch.action_mask.sum(axis=1)
        wanted = encoder.listed(games.states, games.all_rows)[games.all_rows, wrapped]
        moves, illegal = encoder.resolve(games.states, games.all_rows, actions, True)
        assert np.array_equal(moves, wanted) and not illegal.any()
        assert encoder.resolve_one(games.states[:1], int(actions[0])) == (wanted[0], True)
        results, batch = step(encoder, games, actions), envs.step(wrapped)
        assert np.array_equal(results.tables[0], batch.observation) and not results.illegal.any()
        assert np.array_equal(results.masks, batch.action_mask)


def test_it_is_for_the_choices_only_and_survives_pickling():
    setup = Game().raw.setup
    with pytest.raises(ValueError, match="choices only"):
        encoder_of(setup, "floats", any_action=True)
    with pytest.raises(ValueError, match="any_action"):
        encoder_of(setup, "choices", any_action="yes")
    layout = encoder_of(setup, "choices", any_action=True).layout
    assert pickle.loads(pickle.dumps(layout)) is layout
    assert layout.hash == Game().layout_of("choices").hash
