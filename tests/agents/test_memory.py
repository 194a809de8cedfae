"""An agent with `initial_state` has a row of state for each seat of each game, wherever it plays."""

import gymnasium
import numpy as np
import pytest

import pg_env

SHORT = {"max_rounds": 4}


class Remembering:
    """Each of its moves depends on all that its seat has seen in the game."""

    observation = "choices"

    def __init__(self):
        self.sizes = []

    def initial_state(self, count):
        return np.ones((count, 2), np.int64)

    def act(self, observations, masks, state):
        self.sizes.append(len(masks))
        seen = np.rint(observations * 64).astype(np.int64).sum(axis=1)
        state = np.column_stack([(state[:, 0] * 31 + seen) % 1009, state[:, 1] + 1])
        return state.sum(axis=1) % masks.sum(axis=1), state


class OneAtATime:
    """It plays as `Remembering` does, with an instance for each seat of each game."""

    observation = "choices"

    def __init__(self):
        self.inner = Remembering()
        self.state = self.inner.initial_state(1)

    def act(self, observations, masks):
        actions, self.state = self.inner.act(observations, masks, self.state)
        return actions

    def on_game_end(self, game, seat):
        pass


def histories(agent, games):
    played = pg_env.simulate("germany", [agent, "greedy", agent], games, seed=0, keep_moves=True, **SHORT)
    return [played.game(index).history() for index in range(games)]


def test_it_is_asked_in_batches_and_plays_as_it_would_alone():
    agent = Remembering()
    assert histories(agent, 6) == histories(OneAtATime, 6)
    assert np.mean(agent.sizes) > 2
    assert histories(agent, 2) == histories(Remembering, 6)[:2]


def test_it_plays_the_same_through_choose_and_is_asked_once_for_each_decision():
    inner = Remembering()
    agents = [pg_env.make_agent(inner), pg_env.make_agent("greedy")]
    game = pg_env.Game("germany", 3, seed=0, **SHORT)
    earlier = []
    while game.to_move is not None:
        earlier.append(game.clone())
        game.play(agents[game.to_move == 1].choose(game))
    in_a_batch = Remembering()
    assert game.history() == histories(in_a_batch, 1)[0]
    assert len(inner.sizes) == len(in_a_batch.sizes)
    for number in range(len(earlier) - 1, 0, -7):  # as after an undo
        seat, move = game.history()[number]
        assert agents[seat == 1].choose(earlier[number]) == move


def test_as_an_opponent_it_begins_each_game_anew():
    def observations(opponent):
        envs = gymnasium.make_vec("PowerGrid/Germany-v1", 3, opponents=opponent, max_rounds=2)
        envs.reset(seed=0)
        return [envs.step(np.full(3, step % 2))[0].tolist() for step in range(40)]

    assert observations(Remembering()) == observations(OneAtATime)


def test_advance_refuses_to_lose_its_memory():
    with pytest.raises(ValueError, match="would lose it"):
        pg_env.Positions("germany", 3, 2, seed=0).advance([None, Remembering(), "greedy"])


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"initial_state": lambda self, count: (np.zeros(count), np.zeros(count))}, "one array"),
        ({"initial_state": lambda self, count: np.zeros(count + 1)}, "a row for each"),
        ({"act": lambda self, observations, masks, state: masks.argmax(axis=1)}, r"\(actions, state\)"),
        ({"act": lambda self, observations, masks, state: (masks.argmax(axis=1), state / 2)}, "of float64"),
        ({"act": lambda self, observations, masks, state: (masks.argmax(axis=1), state[:, 0])}, "with shape"),
    ],
)
def test_a_state_that_cannot_be_kept_is_refused(members, cause):
    with pytest.raises(ValueError, match=cause):
        histories(type("Faulty", (Remembering,), members), 2)
