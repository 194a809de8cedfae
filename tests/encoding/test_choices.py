"""The choices: what they show, what they play, and that every interface agrees on both."""

import copy
import pickle

import children
import gymnasium
import numpy as np
import pytest
from cases import CASES, Case
from driving import pick, same

import pg_env
from pg_env import Game, Positions, SelfPlayEnv
from pg_env.engine.state import BUILDING

LAYOUT = Game().layout_of("choices")
SOME_CASES = CASES[::4]
MIXED = {"variant": ["germany", "outpost", "manhattan"], "players": [2, 5], "observation": "choices"}


def column(observation, block, name):
    return LAYOUT.split(observation)[block][..., LAYOUT.columns[block].index(name)]


def decisions(game, agent="heuristic"):
    agent = pg_env.make_agent(agent)
    while game.to_move is not None:
        yield game
        game.play(agent.choose(game))


def afresh(game, seat=None):
    """Observe with none of the prices that a state keeps."""
    other = game.clone()
    other.raw.states["next_houses_known"] = 0
    return other.observe(seat, "choices")


def test_the_layout_names_every_number_and_is_the_same_everywhere():
    blocks = LAYOUT.split(np.arange(LAYOUT.observation_size))
    assert np.array_equal(np.concatenate([block.ravel() for block in blocks.values()]), np.arange(864))
    assert blocks["choices"].shape == (LAYOUT.action_count, 28) == (12, 28)
    for name, block in blocks.items():
        assert len({*LAYOUT.columns[name]} - {""}) == block.shape[-1]
    for other in (Game("outpost", 2).layout_of("choices"), SelfPlayEnv(num_envs=6, **MIXED).layout):
        assert (other.hash, other.shapes, other.columns) == (LAYOUT.hash, LAYOUT.shapes, LAYOUT.columns)


@pytest.mark.parametrize("case", SOME_CASES, ids=str)
def test_each_choice_is_legal_moves_at_its_cost_and_the_kept_prices_are_fresh(case):
    space = gymnasium.spaces.Box(-4, 4, (864,))
    for game in decisions(case.game()):
        seen, choices, mask = game.observe(None, "choices"), game.choices(), game.action_mask("choices")
        assert space.contains(seen) and np.array_equal(seen, afresh(game))
        assert (
            mask.tolist() == column(seen, "choices", "real").tolist() == [i < len(choices) for i in range(12)]
        )
        assert len({tuple(moves) for moves in choices}) == len(choices)
        assert (choices[0] == ["pass"]) == ("pass" in game.legal_moves()) or len(choices) == 1
        for moves, shown in zip(choices, column(seen, "choices", "cost"), strict=False):
            trial, cost = game.clone(), 0
            for move in moves:
                assert trial.to_move == game.to_move
                cost += trial.cost(move)
                trial.play(move)
            assert shown == pytest.approx(min(cost / 30, 4))


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_the_kept_prices_are_fresh_after_forks_resets_and_determinizing(variant):
    envs, rng = SelfPlayEnv(variant, 3, 4, observation="choices", max_rounds=4), np.random.default_rng(0)
    batch, ended = envs.reset(seed=0), 0
    for step in range(200):
        batch = envs.step(pick(batch.action_mask, rng))
        ended += batch.truncated.sum()
        assert np.array_equal(batch.observation, [afresh(envs.game(i)) for i in range(4)])
        forks = envs.positions().take([0, 0, 1]).determinize(step)
        forks.step(pick(forks.action_mask("choices"), rng), "choices")
        assert np.array_equal(forks.observe("choices", seat=1), [afresh(forks.game(i), 1) for i in range(3)])
    assert ended > 4


@pytest.mark.parametrize("variant", ["germany", "germany_2004", "outpost"])
def test_it_shows_neither_the_deck_nor_hidden_money(variant):
    options = {} if variant == "outpost" else {"promos": "all"}
    for number, game in enumerate(decisions(Game(variant, 3, seed=1, hidden_money=True, **options))):
        for seat in range(3):
            other = game.clone()
            other.raw.make_up_secrets(np.array([number]))
            other.raw.states["guessed"] = 0
            other.raw.states["money"] = game.raw.states["money"] + 37 * (np.arange(6) != seat)
            assert np.array_equal(game.observe(seat, "choices"), other.observe(seat, "choices"))


def test_the_order_of_a_boards_cities_changes_nothing():
    game = Game("germany", 4, seed=2)
    board = game.board()
    other = Game(board | {"cities": board["cities"][::-1]}, 4, seed=2, deal=game.deal())
    rng = np.random.default_rng(0)
    for _ in range(200):
        assert game.choices() == other.choices()
        assert np.allclose(game.observe(None, "choices"), other.observe(None, "choices"))
        action = pick(game.action_mask("choices"), rng)
        game.step(action, "choices"), other.step(action, "choices")


def test_the_cheapest_city_is_a_choice_however_dear_houses_are():
    towns = [f"Town {i}" for i in range(20)]
    board = {
        "format": 1,
        "rules": "germany",
        "money": 700,
        "players": {"3": {"areas": 1, "step2_cities": 3, "end_cities": 6}},
        "cities": [{"name": town, "area": "all", "spaces": [99] * 3} for town in towns],
        "links": [[towns[i - 1], towns[i], 150 + i] for i in range(20)],
    }
    seen = 0
    for game in decisions(Game(board, 3, seed=0), "greedy"):
        view = game.snapshot()
        if view["decision"] == "build" and view["houses"][game.to_move] and len(game.legal_moves()) > 1:
            costs = {move: game.cost(move) for move in game.legal_moves() if move != "pass"}
            listed = [moves[0] for moves in game.choices() if moves != ["pass"]]
            assert costs[listed[0]] == min(costs.values())
            seen += 1
    assert seen


def choices_of_two_rounds():
    return [game.choices() for game in decisions(Game("germany", 4, seed=1, max_rounds=2))]


def test_the_kernels_list_and_play_the_same_as_plain_python():
    code = "from encoding import test_choices as t; print(ascii(t.choices_of_two_rounds()))"
    with children.python("-c", code, env={"NUMBA_DISABLE_JIT": "1"}, cwd=children.ROOT / "tests") as child:
        printed, errors = child.communicate()
    assert printed.strip() == ascii(choices_of_two_rounds()), errors


def test_a_layout_refuses_to_split_an_array_of_another_size():
    with pytest.raises(ValueError, match="864 floats, not 972"):
        LAYOUT.split(Game().observe(None, "choices+recent"))


def test_the_switches_show():
    def shown(name, variant="germany", **options):
        return column(Game(variant, seed=0, **options).observe(None, "choices"), "rules", name)

    assert (shown("discount"), shown("discount", overrides={"discount": False})) == (1, 0)
    assert (shown("outpost"), shown("outpost", "outpost")) == (0, 1)
    assert (shown("starting_cities", starting_cities=True), shown("cities_break_ties", "usa_2004")) == (1, 1)


WINNING = [Case("germany", 4, {}), Case("manhattan", 2, {}), Case("usa", 3, {"hidden_money": True})]
LAST_PAYMENTS = [Case("india", 3, {}), Case("australia", 3, {})]


@pytest.mark.parametrize("case", [*WINNING, Case("outpost", 3, {}), *LAST_PAYMENTS], ids=str)
def test_a_flagged_win_is_won_whatever_the_rivals_do_and_no_win_in_one_choice_is_missed(case):
    rng, flagged = np.random.default_rng(0), 0
    for seed in range(12):
        for game in decisions(case.game(seed)):
            if game.raw.states[0].phase != BUILDING or game.raw.states[0].cities.max() < 10:
                continue
            seen, seat = game.observe(None, "choices"), game.to_move
            for action in np.flatnonzero(game.action_mask("choices")):
                trial, wins = game.clone(), column(seen, "choices", "wins")[action]
                trial.step(action, "choices")
                if trial.to_move is None:
                    assert column(seen, "choices", "ends_game")[action]
                    last = game.snapshot()["order"][0] == seat and not case.options
                    assert wins or not (last and trial.result()["winners"] == [seat])
                while wins and trial.to_move is not None:
                    mask = trial.action_mask("choices")
                    flags = column(trial.observe(None, "choices"), "choices", "wins")
                    trial.step(pick(flags if trial.to_move == seat and flags.any() else mask, rng), "choices")
                flagged += wins
                assert not wins or (trial.result()["winners"], trial.result()["rounds"]) == (
                    [seat],
                    game.snapshot()["round"],
                )
    assert flagged >= 5


def test_the_warehouses_drops_are_choices_and_forced_ones_are_routine():
    seen = set()
    for seed in range(60):
        for game in decisions(Game("germany", 3, seed=seed, promos="warehouse", max_rounds=12), "random"):
            if game.raw.states[0].scrapped:
                legal, choices = game.legal_moves(), game.choices()
                seen.add("pass" in legal)
                assert (
                    sorted(choices) == sorted([move] for move in legal)
                    if "pass" in legal
                    else len(choices) == 1
                )
                worth = column(game.observe(None, "choices"), "choices", "dropped_worth")
                assert "pass" not in legal or (worth[0] == 0 and worth[1] > 0)
    assert seen == {False, True}


@pytest.mark.slow
def test_a_mixed_batch_plays_what_its_single_games_would_and_keeps_every_move(tmp_path):
    envs = SelfPlayEnv(num_envs=6, max_rounds=3, record_dir=tmp_path, **MIXED)
    batch, rng = envs.reset(seed=0), np.random.default_rng(0)
    for _ in range(120):
        games, positions, actions = (
            [envs.game(i) for i in range(6)],
            envs.positions(),
            pick(batch.action_mask, rng),
        )
        assert np.array_equal(batch.observation, [game.observe(None, "choices") for game in games])
        assert np.array_equal(batch.observation, positions.observe("choices"))
        assert all(len(game.choices()) > 1 for game in games)
        assert envs.seat_order()[:, 0].tolist() == batch.seat.tolist()
        batch = envs.step(actions)
        positions.step(actions, "choices")
        for i, game in enumerate(games):
            game.step(actions[i], "choices")
            assert game.history() == positions.game(i).history()
            assert game.to_move is None if batch.truncated[i] else game.history() == envs.game(i).history()
        assert len(envs.outcomes()) == batch.truncated.sum() == len(batch.final_observation)
    assert len({Game.load(path).board()["name"] for path in tmp_path.iterdir()}) == 3
    assert same(pickle.loads(pickle.dumps(envs)).step(actions * 0), envs.step(actions * 0))


class Second:
    """It takes the second choice, which is often several tokens."""

    observation = "choices"

    def act(self, observations, masks):
        assert (masks.sum(axis=1) > 1).all(), "a routine decision"
        return np.ones(len(masks), int)


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_an_agent_on_the_choices_plays_as_a_learner_does_also_move_by_move(variant):
    env = gymnasium.make("PowerGrid/Custom-v0", board=variant, observation="choices", seat=0, max_rounds=5)
    env.reset(seed=3)
    while not any(env.step(1)[2:4]):
        pass
    seated = [Second, "greedy", "greedy", "greedy"]
    played = pg_env.simulate(variant, seated, 1, seed=3, keep_moves=True, max_rounds=5).game(0).history()
    game, agents = Game(variant, seed=3, max_rounds=5), [pg_env.make_agent(agent) for agent in seated]
    while game.to_move is not None:
        game.play(agents[game.to_move].choose(game))
    assert env.unwrapped.game.history() == played == game.history()


@pytest.mark.slow
def test_self_play_with_opponents_gives_the_caller_its_seats_alone():
    opponents = {"self": 1, "heuristic": 1, Second: 1}
    envs = SelfPlayEnv(
        num_envs=4, opponents=opponents, draw_boards=True, reward="shaped", gamma=1, max_rounds=3, **MIXED
    )
    batch, rng, boards, seats = envs.reset(seed=0), np.random.default_rng(0), set(), set()
    twin = copy.deepcopy(envs)
    for _ in range(200):
        seats |= set((batch.seat == envs.learner_seats).tolist())
        boards |= {(envs.game(0).board()["name"], envs.game(0).players)}
        batch = envs.step(actions := pick(batch.action_mask, rng))
        assert same(batch, twin.step(actions)) and np.allclose(batch.rewards.sum(axis=1), 0, atol=1e-6)
    assert seats == {False, True} and len(boards) > 2
    alone = SelfPlayEnv(num_envs=8, opponents="greedy", observation="choices", final_observations=False)
    batch = alone.reset(seed=0)
    for _ in range(100):
        assert np.array_equal(batch.seat, alone.learner_seats) and batch.final_observation is None
        batch = alone.step(pick(batch.action_mask, rng))


def test_games_bring_their_own_options_and_bad_mixes_are_refused():
    envs = SelfPlayEnv([Game("usa", 3, promos="all"), Game("italy", 5)], num_envs=2, observation="choices")
    envs.reset()
    assert [envs.game(i).players for i in range(2)] == [3, 5]
    for make, cause in [
        (lambda: SelfPlayEnv([Game(), "usa"], observation="choices"), "brings its own"),
        (lambda: SelfPlayEnv([Game()], 3, observation="choices"), "brings its own"),
        (lambda: SelfPlayEnv(["usa", "outpost"], observation="entities"), "observation='choices'"),
        (lambda: envs.positions().observe(), "observation='choices'"),
        (lambda: Positions.of([envs.positions()]), "mixes boards"),
        (lambda: gymnasium.make("PowerGrid/USA-v0", opponents="self"), "SelfPlayEnv"),
        (lambda: Game(seed=0).step(11, "choices"), "not legal"),
    ]:
        with pytest.raises(ValueError, match=cause):
            make()


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_demonstrations_of_a_bot_keep_its_strength_and_replay(variant):
    shown = pg_env.demonstrations(variant, "heuristic", 2, 3, seed=0, observation="choices")
    assert shown.action_masks[np.arange(len(shown)), shown.actions].all() and shown.terminated.sum() == 6
    game, rows = (
        Game(variant, 3, seed=0),
        [list(np.flatnonzero((shown.games == 0) & (shown.seats == s))) for s in range(3)],
    )
    while game.to_move is not None:
        row = rows[game.to_move].pop(0)
        assert np.array_equal(shown.observations[row], game.observe(None, "choices"))
        game.step(shown.actions[row], "choices")
    assert max(game.result()["powered"]) >= 14


def test_the_deck_counts_the_last_card_of_the_largest_deck():
    plants = [{"number": n, "fuel": "coal", "burns": 1, "powers": 5} for n in range(3, 66)]
    game = pg_env.Game("germany_2004", 4, seed=0, promos=["flux"], overrides={"plants": plants})
    deck = LAYOUT.split(game.observe(observation="choices"))["deck"]
    assert deck[LAYOUT.columns["deck"].index("strong_unseen")] == 4.0  # the limit
    state = game.raw.states[0]
    assert state.unseen[64] == 1
    state.unseen[:64] = 0
    deck = LAYOUT.split(game.observe(observation="choices"))["deck"]
    assert deck[LAYOUT.columns["deck"].index("strong_unseen")] == 1 / 8
