"""The native vector environment beside SyncVectorEnv, given the same calls."""

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from driving import pick, same
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import pg_env

pytestmark = pytest.mark.filterwarnings("ignore:An action outside the mask")

ARGUMENTS = [
    {},
    {"reward": "shaped", "seat": 1, "players": 3, "max_rounds": 3},
    {"reward": "rank", "max_episode_steps": 17, "strict": True},
    {"observation": "entities", "max_rounds": 2},
    {"observation": "choices", "opponents": "random", "bids": "all", "max_rounds": 3},
    {"mask_in_observation": True, "max_rounds": 2, "opponents": ["random", "greedy", "heuristic"]},
    {"render_mode": "ansi", "max_episode_steps": 4},
    {"render_mode": "human", "max_episode_steps": 4},
]


class Pair:
    """Makes each call on both environments, and asserts that they return and print the same."""

    def __init__(self, capsys, mode=AutoresetMode.NEXT_STEP, **arguments):
        make = gymnasium.make_vec
        self.ours = make("PowerGrid/Germany-v0", 3, autoreset_mode=mode, **arguments)
        self.theirs = make("PowerGrid/Germany-v0", 3, "sync", {"autoreset_mode": mode}, **arguments)
        self.capsys, self.rng, self.strict = capsys, np.random.default_rng(0), arguments.get("strict")

    def both(self, call):
        ours, printed = call(self.ours), self.capsys.readouterr().out
        assert same(ours, call(self.theirs))
        assert printed == self.capsys.readouterr().out
        return ours

    def reset(self, seed=None, **options):
        def call(envs):
            observations, info = envs.reset(seed=seed, options=dict(options))
            # Where Sync leaves zeros for the slots that were not reset, the native batch has their values.
            return observations, {key: info[key][info.get(f"_{key}", ...)] for key in info}

        self.both(call)

    def play(self, steps):
        ended = 0
        for step in range(steps):
            masks = np.array(self.both(lambda envs: envs.call("action_masks")))
            actions = pick(masks if self.strict or step % 9 else np.ones_like(masks), self.rng)
            _, _, terminated, truncated, _ = self.both(lambda envs, actions=actions: envs.step(actions))
            ended += (over := terminated | truncated).sum()
            if over.any() and self.ours.autoreset_mode == AutoresetMode.DISABLED:
                self.reset(reset_mask=over)
        return ended


@pytest.mark.parametrize("mode", AutoresetMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("arguments", ARGUMENTS, ids=lambda arguments: ",".join(arguments))
def test_every_call_gives_what_the_reference_gives(mode, arguments, capsys):
    pair, steps = Pair(capsys, mode, **arguments), 6 if "render_mode" in arguments else 40
    start = play_randomly(pair_game(arguments), decisions=20)
    for name in ("num_envs", "render_mode", "observation_space", "action_space", "single_observation_space"):
        pair.both(lambda envs, name=name: getattr(envs, name))
    pair.reset([5, 6, 7])
    pair.both(lambda envs: envs.np_random_seed)
    assert pair.play(steps if arguments else 150)
    pair.reset([9, 6, None], reset_mask=np.array([True, False, True]))
    pair.play(3)
    pair.reset([None] * 3, unknown=1)
    pair.reset(game=start, reset_mask=np.array([False, True, True]))
    pair.play(steps)
    pair.reset([1, 2, 3], game=start)
    pair.play(steps)
    pair.both(lambda envs: envs.render())
    pair.both(lambda envs: [game.snapshot() for game in envs.get_attr("game")])
    for name in ("seat", "np_random_seed", "render_mode", "observation_space", "action_space"):
        pair.both(lambda envs, name=name: envs.get_attr(name))
    pair.both(lambda envs: (envs.set_attr("note", [1, 2, 3]), envs.get_attr("note")))
    pair.both(lambda envs: (envs.close(), envs.closed))


def pair_game(arguments):
    options = {key: arguments[key] for key in ("players", "max_rounds", "bids") if key in arguments}
    return pg_env.Game(seed=8, **options)


def test_pictures_are_those_of_the_reference(capsys):
    pytest.importorskip("matplotlib")
    pair = Pair(capsys, render_mode="rgb_array")
    pair.reset([0, 1, 2])
    pair.both(lambda envs: envs.render())


def test_every_public_member_of_the_reference_is_there():
    envs = gymnasium.make_vec("PowerGrid/Germany-v0", 2)
    assert [name for name in dir(SyncVectorEnv) if not name.startswith("_") and not hasattr(envs, name)] == []


def test_a_partial_reset_with_one_seed_leaves_the_other_slots_on_their_run():
    envs, twin = (gymnasium.make_vec("PowerGrid/Germany-v0", 2) for _ in range(2))
    first = envs.reset(seed=5)[0]
    twin.reset(seed=5)
    assert same(envs.reset(seed=5, options={"reset_mask": np.array([True, False])})[0], first)
    assert same(envs.reset()[0], twin.reset()[0])


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda envs: envs.call("step", 0), "on the batch itself"),
        (lambda envs: envs.set_attr("seat", 0), "cannot be set"),
        (lambda envs: envs.set_attr("np_random", [np.random.default_rng(0)] * 2), "cannot be set"),
        (lambda envs: envs.set_attr("render_mode", ["ansi", None]), "for all of them"),
        (lambda envs: envs.set_attr("note", [1]), "a list of 2"),
        (lambda envs: envs.reset(seed=[1, -1]), "0 or more"),
        (lambda envs: envs.reset(seed=[1]), "a list of 2"),
        (lambda envs: envs.reset(seed=1, options={"reset_mask": [1, 0]}), "2 booleans"),
        (lambda envs: envs.reset(seed=1, options={"game": pg_env.Game("usa")}), "USA"),
        (lambda envs: gymnasium.make_vec("PowerGrid/Germany-v0", render_mode="ansi_list"), "choose from"),
    ],
)
def test_what_it_cannot_match_is_refused_and_changes_nothing(misuse, cause):
    envs, twin = (gymnasium.make_vec("PowerGrid/Germany-v0", 2) for _ in range(2))
    actions = envs.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    twin.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        misuse(envs)
    assert same(envs.step(actions), twin.step(actions))
    assert same(envs.reset(), twin.reset())
