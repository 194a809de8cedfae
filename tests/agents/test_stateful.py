"""A user's class is fresh in each game and hears of its end, wherever it plays."""

import gymnasium
import pytest

import pg_env

SHORT = {"max_rounds": 2}


class Follower:
    ended = []  # noqa: RUF012

    def __init__(self):
        self.seen = []

    def choose(self, game):
        self.seen.append((game.to_move, game.legal_moves()[0]))
        return game.legal_moves()[0]

    def on_game_end(self, game, seat):
        assert self.seen == [entry for entry in game.history() if entry[0] == seat]
        self.ended.append(seat)


class Counter:
    def __init__(self):
        self.asked = 0

    def act(self, observations, masks):
        self.asked += len(masks)
        return masks.argmax(axis=1)

    def on_game_end(self, game, seat):
        assert self.asked == sum(mover == seat for mover, _ in game.history())
        Follower.ended.append(seat)


@pytest.fixture(params=[Follower, Counter])
def agent(request):
    Follower.ended.clear()
    return request.param


def test_simulate_and_play_out(agent):
    pg_env.simulate("germany", [agent, "greedy", agent], games=2, seed=0, **SHORT)
    pg_env.Positions("germany", 3, 2, seed=0, keep_moves=True, **SHORT).play_out(["greedy", agent, "greedy"])
    assert Follower.ended == [0, 2, 0, 2, 1, 1]


def test_an_environment_that_is_reset_in_mid_game(agent):
    env = gymnasium.make("PowerGrid/Germany-v0", players=3, seat=0, opponents=agent, **SHORT)
    for steps in (3, 1000):
        _, info = env.reset(seed=steps)
        while steps and not info["rank"]:
            info, steps = env.step(info["action_mask"].argmax())[4], steps - 1
    assert Follower.ended == [1, 2]


def test_a_batch(agent):
    env, ended = pg_env.SelfPlayEnv("germany", 3, 4, opponents=agent, **SHORT), 0
    batch = env.reset(seed=0)
    while ended < 8:
        batch = env.step(batch.action_mask.argmax(axis=1))
        ended += batch.truncated.sum()
    assert len(Follower.ended) == 2 * ended
