"""An error or a second thread never leaves an environment playing on from half a step."""

import threading

import gymnasium
import numpy as np
import pytest
from children import PATIENCE
from driving import same

import pg_env

GERMANY = "PowerGrid/Germany-v0"


class Moody:
    """Takes the first legal action, after doing whatever `mood` holds."""

    mood = None

    def act(self, observations, masks):
        if self.mood:
            self.mood()
        return masks.argmax(axis=1)


def interrupt():
    raise KeyboardInterrupt


def first_actions(env):
    return env.action_masks().argmax(axis=-1)


@pytest.fixture(params=[gymnasium.make, lambda name, **rest: gymnasium.make_vec(name, 2, **rest)])
def make(request):
    return lambda opponent: request.param(GERMANY, opponents=opponent)


def test_after_an_opponent_raises_only_a_reset_goes_on(make):
    env, twin = make(opponent := Moody()), make(Moody())
    env.reset(seed=0)
    opponent.mood = interrupt
    with pytest.raises(KeyboardInterrupt):
        env.step(first_actions(env))
    opponent.mood = None
    with pytest.raises(ValueError, match=r"cut an earlier call short.*reset"):
        env.step(first_actions(env))
    assert same(env.reset(seed=1), twin.reset(seed=1))
    assert same(env.step(first_actions(env)), twin.step(first_actions(twin)))


def test_a_partial_reset_cannot_mend_a_batch_that_was_cut_short():
    envs = gymnasium.make_vec(GERMANY, 8, opponents=(opponent := Moody()))
    opponent.mood = interrupt
    with pytest.raises(KeyboardInterrupt):
        envs.reset(seed=0)
    with pytest.raises(ValueError, match="without a reset_mask"):
        envs.reset(options={"reset_mask": np.arange(8) == 0})


def test_a_second_thread_is_refused_and_disturbs_nothing(make):
    env, twin, errors = make(opponent := Moody()), make(Moody()), []
    env.reset(seed=0)
    twin.reset(seed=0)
    actions = first_actions(env)

    def intrude():
        for call in (lambda: env.step(actions), env.reset):
            with pytest.raises(RuntimeError, match="another thread") as error:
                call()
            errors.append(error)

    def send_intruder():
        thread = threading.Thread(target=intrude, daemon=True)
        thread.start()
        thread.join(PATIENCE)

    opponent.mood = send_intruder
    assert same(env.step(actions), twin.step(actions))
    assert len(errors) >= 2


@pytest.mark.parametrize("kind", ["self-play", "positions"])
def test_a_batch_refuses_a_step_in_the_middle_of_another(kind):
    batch = pg_env.Positions(count=1, seed=0) if kind == "positions" else pg_env.SelfPlayEnv(num_envs=1)
    if kind == "self-play":
        batch.reset(seed=0)

    class Intruder:
        def __array__(self, dtype=None, copy=None):
            with pytest.raises(RuntimeError, match="another thread"):
                batch.step([1])
            return np.array([1])

    batch.step(Intruder())
    assert batch.game(0).snapshot()["decision"] == "bid"


@pytest.mark.parametrize("env", [gymnasium.make(GERMANY), pg_env.env()], ids=["single", "aec"])
def test_a_move_on_the_environments_own_game_gives_nobody_anothers_action(env):
    env.reset(seed=0)
    seat = env.game.to_move
    while env.game.to_move == seat:
        env.game.play(env.game.legal_moves()[0])
    history = env.game.history()
    with pytest.raises(ValueError, match=f"seat {seat} is not to move"):
        env.step(0)
    assert env.game.history() == history
