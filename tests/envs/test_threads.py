"""A batch's helper threads: they stop using their cores, and outlast a fork, Ctrl-C and an error."""

import multiprocessing
import os
import signal
import threading
import time

import psutil
import pytest
from children import python, wait_for

import pg_env
from pg_env.encoding import encoder
from pg_env.support import threads as support


def stepped(threads, steps=150):
    """Step with no pause, so that the helpers stay awake."""
    env, seats = pg_env.SelfPlayEnv(num_envs=500, threads=threads, max_rounds=2), 0
    batch = env.reset(seed=0)
    for _ in range(steps):
        batch = env.step(batch.action_mask.argmax(axis=1))
        seats += batch.seat
    return seats.tolist(), batch.observation.tobytes()


@pytest.fixture
def always_awake(monkeypatch):
    monkeypatch.setattr(support._team, "cores", 64)
    monkeypatch.setattr(support, "_SHORT_PAUSE", float("inf"))


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("polls", [1, 150_000])
def test_results_do_not_depend_on_how_long_helpers_wait(threads, polls, monkeypatch, always_awake):
    monkeypatch.setattr(support, "_MOST_POLLS", polls)
    assert stepped(threads, 60) == stepped(1, 60)


def test_a_batch_beyond_one_call_of_the_kernel_is_stepped_whole(monkeypatch):
    expected = stepped(1)
    monkeypatch.setattr(encoder, "_GAMES_PER_CALL", 70)
    assert stepped(1) == stepped(2) == expected


def test_helpers_use_no_core_once_the_caller_is_idle(always_awake):
    stepped(2)
    helpers = {thread.native_id for thread in threading.enumerate() if thread.name.startswith("pg_env")}

    def used():
        return sum(one.user_time + one.system_time for one in psutil.Process().threads() if one.id in helpers)

    def rests():
        before = used()
        time.sleep(0.2)
        return used() == before

    assert helpers
    wait_for(rests)


def test_each_calling_thread_has_its_own_helpers_which_end_with_it():
    results, before = [], set(threading.enumerate())
    callers = [threading.Thread(target=lambda: results.append(stepped(2))) for _ in range(2)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert results == [stepped(1)] * 2
    wait_for(lambda: set(threading.enumerate()) <= before)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_batch_steps_on_threads_after_a_fork():
    expected = stepped(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(stepped, [2]).get(120) == expected


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_on_either_thread_is_raised_once_both_have_stopped(failing):
    begun, ended = threading.Barrier(2), []

    def work(shares, calls, thread):
        begun.wait()
        if thread == failing:
            raise ZeroDivisionError
        time.sleep(0.05)
        ended.append(thread)

    with pytest.raises(ZeroDivisionError):
        support.run_in_shares(work, 100, 2)
    assert ended == [1 - failing]


INTERRUPTED = """
import random, signal, pg_env

env = pg_env.SelfPlayEnv(num_envs=300, threads=2, max_rounds=2, opponents={opponents!r})
batch = first = env.reset(seed=0)
for _ in range(100):  # This compiles what a step needs.
    batch = env.step(batch.action_mask.argmax(axis=1))
signal.signal(signal.SIGALRM, signal.default_int_handler)
random.seed(0)
for _ in range(1500):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.0002, 0.001))
        for _ in range(100):
            batch = env.step(batch.action_mask.argmax(axis=1))
            env.step_async(batch.action_mask.argmax(axis=1))
            batch = env.step_wait()
    except KeyboardInterrupt:
        pass
    batch = env.reset(seed=0)
    assert (batch.observation == first.observation).all()
env.step_async(batch.action_mask.argmax(axis=1))
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
@pytest.mark.parametrize("opponents", [None, "greedy"])
def test_wherever_ctrl_c_falls_a_reset_gives_the_same_games_and_the_program_ends(opponents):
    with python("-c", INTERRUPTED.format(opponents=opponents)) as child:
        errors = child.communicate()[1]
        assert child.returncode == 0, errors
