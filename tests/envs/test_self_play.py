import copy
import multiprocessing
import os
import pickle

import numpy as np
import pytest
from cases import CASES
from driving import pick

import pg_env


def run(env, batch, steps, seed=0):
    rng, batches = np.random.default_rng(seed), []
    for _ in range(steps):
        batch = env.step(pick(batch.action_mask, rng))
        batches.append(batch)
    return batches


def assert_equal(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        assert all(np.array_equal(x, y) for x, y in zip(a, b, strict=True))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_slot_plays_as_a_game_does(case):
    env, game = pg_env.SelfPlayEnv(case.variant, case.players, 1, **case.options), case.game(seed=4)
    batch, rng = env.reset(seed=4), np.random.default_rng(0)
    while game.to_move is not None:
        assert batch.seat[0] == game.to_move
        assert (batch.observation[0] == game.observe()).all()
        assert (batch.action_mask[0] == game.action_mask()).all()
        actions = pick(batch.action_mask, rng)
        game.step(actions[0])
        batch = env.step(actions)
    result = game.result()
    assert (batch.terminated[0], batch.truncated[0]) == (not result["truncated"], result["truncated"])
    assert np.flatnonzero(batch.rewards[0] > 0).tolist() == ([] if result["truncated"] else result["winners"])
    assert (batch.final_observation == [[game.observe(seat) for seat in range(case.players)]]).all()
    assert env.game(0).snapshot()["round"] == 1


def test_game_i_depends_only_on_the_seed_and_i():
    wide, narrow = pg_env.SelfPlayEnv(num_envs=6), pg_env.SelfPlayEnv(num_envs=2, max_rounds=1)
    wide.reset(seed=9)
    batch, deals = narrow.reset(seed=9), [narrow.game(1).deal()]
    while len(deals) < 3:
        batch = narrow.step(batch.action_mask.argmax(axis=1))
        if batch.truncated[1]:
            deals.append(narrow.game(1).deal())
    assert deals == [wide.game(i).deal() for i in (1, 3, 5)]


def test_interleaved_environments_agree_whatever_their_threads():
    envs = [pg_env.SelfPlayEnv(num_envs=100, threads=threads, max_rounds=2) for threads in (1, 2, 5)]
    batches, rng = [env.reset(seed=1) for env in envs], np.random.default_rng(0)
    for _ in range(120):
        actions = pick(batches[0].action_mask, rng)
        batches = [env.step(actions) for env in envs]
        assert_equal(batches[1:], batches[:1] * 2)


def _threaded_games():
    return pg_env.simulate("germany", ["random"] * 4, 600, seed=0, threads=2).rounds.sum()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_after_a_fork():
    expected = _threaded_games()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_threaded_games).get(120) == expected


def test_state_and_copies_continue_identically():
    env = pg_env.SelfPlayEnv(num_envs=8, reward="shaped", max_rounds=3)
    batch = run(env, env.reset(seed=0), 50)[-1]
    state, twins = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = run(env, batch, 150)
    for twin in twins:
        assert_equal(run(twin, batch, 150), expected)
    for other in (env, pg_env.SelfPlayEnv(num_envs=8, reward="shaped", max_rounds=3)):
        restored = other.set_state(pickle.loads(pickle.dumps(state)))
        assert_equal([restored[:3]], [batch[:3]])
        assert_equal(run(other, restored, 150), expected)
    with pytest.raises(ValueError, match="8 games of Germany"):
        pg_env.SelfPlayEnv("usa", num_envs=8).set_state(state)


@pytest.mark.parametrize("fresh", [True, False])
def test_arrays_are_fresh_unless_copy_is_off(fresh):
    env = pg_env.SelfPlayEnv(num_envs=2, copy=fresh)
    first, second = run(env, env.reset(seed=0), 2)
    assert np.shares_memory(first.observation, second.observation) != fresh
    assert np.shares_memory(first.action_mask, second.action_mask) != fresh


def test_memory_is_not_reused_while_any_view_of_it_is_held():
    env, rng = pg_env.SelfPlayEnv(num_envs=2), np.random.default_rng(0)
    batch = env.reset(seed=0)
    held, expected = memoryview(batch.observation[1, 5:]), batch.observation[1, 5:].tolist()
    for _ in range(10):
        batch = env.step(pick(batch.action_mask, rng))
    assert held.tolist() == expected != batch.observation[1, 5:].tolist()


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([1, 1], r"shape \(3,\)"),
        ([[1], [1], [1]], r"shape \(3,\)"),
        ([1, [1, 2], 1], "array of 3 integers"),
        ([1.0, 1.0, 1.0], "integers from 0 to 76"),
        ([True, True, True], "integers from 0 to 76"),
        ([1, -1, 1], r"actions\[1\] is -1"),
        ([1, 1, 77], r"actions\[2\] is 77"),
        (np.array([1, 1, 2**64 - 1], np.uint64), r"actions\[2\]"),
        ([1, 1, 0], r"actions\[2\]: action 0 \(pass\) is not legal"),
    ],
)
def test_bad_actions_raise_and_change_nothing(actions, cause):
    env = pg_env.SelfPlayEnv(num_envs=3, strict=True)
    env.reset(seed=0)
    before = pickle.dumps(env.get_state())
    with pytest.raises(ValueError, match=cause):
        env.step(actions)
    assert pickle.dumps(env.get_state()) == before


def test_any_integer_array_will_do_and_illegal_actions_are_flagged():
    env = pg_env.SelfPlayEnv(num_envs=3)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="outside the mask"):
        batch = env.step(np.array([1, 9, 0, 9, 2, 9], np.int8)[::2])
    assert batch.illegal.tolist() == [False, True, False]


def test_a_batch_too_large_for_memory_is_refused_at_once():
    with pytest.raises(ValueError, match="GB"):
        pg_env.SelfPlayEnv(num_envs=10**11)


@pytest.mark.parametrize("settings", [{}, {"observation": "choices", "opponents": "greedy"}], ids=str)
def test_a_step_in_the_background_gives_what_a_step_does_whatever_the_threads(settings):
    plain, other = (pg_env.SelfPlayEnv(num_envs=300, threads=n, max_rounds=2, **settings) for n in (1, 3))
    batch, rng = plain.reset(seed=0), np.random.default_rng(0)
    other.reset(seed=0)
    for _ in range(60):
        batch = plain.step(actions := pick(batch.action_mask, rng))
        other.step_async(actions)
        actions[:] = 0
        assert other.game(7).snapshot() == plain.game(7).snapshot()
        assert_equal([batch], [other.step_wait()])


def test_a_step_in_the_background_is_waited_for_once_and_survives_close():
    env = pg_env.SelfPlayEnv(num_envs=8, strict=True)
    actions = env.reset(seed=0).action_mask.argmax(axis=1)
    for refused, cause in [(env.step_wait, "no step"), (lambda: env.step_async(actions * 0), "not legal")]:
        with pytest.raises(ValueError, match=cause):
            refused()
    env.step_async(actions)
    for refused in (env.step, env.step_async, lambda _: copy.deepcopy(env)):
        with pytest.raises(ValueError, match="step_wait"):
            refused(actions)
    env.close()
    assert env.game(0).snapshot()["decision"] == "bid"
    env.step_async(env.reset(seed=0).action_mask.argmax(axis=1))
    assert env.reset(seed=0).seat.shape == (8,)


def test_an_opponents_error_in_the_background_is_raised_by_step_wait():
    class Breaks:
        armed = False

        def act(self, observations, masks):
            return masks.argmax(axis=1) + 1000 * self.armed

    env = pg_env.SelfPlayEnv(num_envs=8, opponents=(opponent := Breaks()))
    actions, opponent.armed = env.reset(seed=0).action_mask.argmax(axis=1), True
    with pytest.raises(ValueError, match="actions run from"):
        for _ in range(9):
            env.step_async(actions)
            actions = env.step_wait().action_mask.argmax(axis=1)
    with pytest.raises(ValueError, match="call reset"):
        env.step_async(actions)
