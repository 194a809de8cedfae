"""The ecosystem's own checkers, over every variant, player count and option."""

import gymnasium
import pytest
from cases import CASES, Case
from driving import gym_arguments
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test

import pg_env

ON_CHOICES = [Case(c.variant, c.players, c.options | {"observation": "choices"}) for c in CASES[::7]]

pytestmark = [
    pytest.mark.parametrize("case", CASES + ON_CHOICES, ids=str),
    pytest.mark.filterwarnings("ignore:An action outside the mask"),
    pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo"),
]


def test_gymnasium(case):
    check_env(gymnasium.make(**gym_arguments(case)).unwrapped, skip_render_check=True)


def test_stable_baselines(case):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make(**gym_arguments(case)))


def test_pettingzoo(case):
    def aec():
        return pg_env.env(case.variant, case.players, **case.options)

    def parallel():
        return pg_env.parallel_env(case.variant, case.players, **case.options)

    api_test(aec(), num_cycles=150)
    parallel_api_test(parallel(), num_cycles=150)
    seed_test(aec, num_cycles=20)
    parallel_seed_test(parallel, num_cycles=20)
    state_test(aec(), parallel(), num_cycles=5)
