import json
import pickle
import random

import children
import numpy as np
import pytest

import pg_env

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.algorithms import evaluate_bots, generate_playthrough, ismcts, mcts  # noqa: E402
from open_spiel.python.bots.uniform_random import UniformRandomBot  # noqa: E402
from open_spiel.python.observation import make_observation  # noqa: E402

from pg_env.open_spiel import load_game, make_bot  # noqa: E402

SHORT = {"format": 1, "rules": "germany", "players": {"3": {"areas": 3, "step2_cities": 2, "end_cities": 4}}}
NEW_RULES = ["northern_europe", "uk_ireland", "japan", "china", "middle_east", "korea", "india", "australia"]


def dealt(game, seed=0, moves=0):
    state, rng = game.new_initial_state(), np.random.default_rng(seed)
    for byte in seed.to_bytes(4):
        state.apply_action(byte)
    while moves and not state.is_terminal():
        state, moves = after(state, rng.choice(state.legal_actions()), rng), moves - 1
    return state


def after(state, action, rng=None):
    state, rng = state.child(action), rng or np.random.default_rng(0)
    while state.is_chance_node():
        state.apply_action(rng.integers(256))
    return state


@pytest.mark.slow
@pytest.mark.parametrize("variant", pg_env.VARIANTS + pg_env.EXPANSIONS)
def test_every_variant_passes_the_random_simulation(variant):
    pyspiel.random_sim_test(load_game(variant), num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize(
    ("variant", "players", "options"),
    [
        ("germany", 2, {"promos": ["flux", "surplus"], "starting_cities": True, "hidden_money": True}),
        ("outpost", 6, {"bids": "all"}),
        ("quebec", 4, {"overrides": {"money": 80}}),
        (pg_env.generate_board(0, cities=14), 3, {}),
    ],
)
def test_options_and_boards_survive_the_random_simulation(variant, players, options):
    game = load_game(variant, players, max_rounds=np.int64(3), **options)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)
    expected = pg_env.Game(variant, players, seed=70_000, max_rounds=3, **options)
    assert dealt(game, seed=70_000).position.snapshot() == expected.snapshot()


def test_the_game_is_registered():
    game = pyspiel.load_game("power_grid(variant=usa,players=3)")
    assert game.num_players() == 3
    assert dealt(game).position.board() == pg_env.Game("usa").board()


def test_bad_arguments_are_refused_when_the_game_is_loaded():
    with pytest.raises(ValueError, match="mars"):
        load_game("mars")
    with pytest.raises(ValueError, match="colour"):
        load_game(colour="red")
    with pytest.raises(ValueError, match="seed"):
        load_game(seed=1)


def test_actions_tensors_and_returns_are_the_environments():
    state, env = dealt(load_game(players=3), seed=5), pg_env.env(players=3)
    bot, actions = make_bot("greedy"), []
    end = state
    while not end.is_terminal():
        actions.append(bot.step(end))
        end = after(end, actions[-1])
    env.reset(options={"game": pg_env.Game(players=3, deal=end.position.deal())})
    while not state.is_terminal():
        seen = env.observe(env.agent_selection)
        assert state.legal_actions() == np.flatnonzero(seen["action_mask"]).tolist()
        assert state.observation_tensor() == seen["observation"].tolist()
        env.step(action := actions.pop(0))
        state = after(state, action)
    assert state.returns() == pytest.approx(list(env.rewards.values()))
    assert max(state.returns()) == 1


def test_a_truncated_game_is_ranked_as_it_stands():
    state = dealt(load_game(max_rounds=1), moves=1000)
    assert [seat for seat, pay in enumerate(state.returns()) if pay > 0] == state.position.result()["winners"]


def test_an_illegal_action_changes_nothing():
    state = dealt(load_game())
    before = state.serialize()
    with pytest.raises(ValueError, match="not legal"):
        state.apply_action(state.num_distinct_actions() - 1)
    assert state.serialize() == before


@pytest.mark.parametrize("variant", ["germany", "outpost", "spain_portugal", *NEW_RULES])
def test_only_chance_nodes_decide_the_cards(variant):
    state, bot = dealt(load_game(variant)), make_bot("heuristic")
    while not state.is_terminal():
        world, action = state.clone(), bot.step(state)
        world.position = world.position.determinize(1)
        state, world = after(state, action), after(world, action)
        assert world.observation_string(0) == state.observation_string(0)


@pytest.mark.parametrize("variant", ["germany", *NEW_RULES])
def test_a_game_is_the_one_that_its_cards_and_moves_make_with_the_true_money(variant):
    game, bot, moves = load_game(variant, hidden_money=True), make_bot("heuristic"), []
    state = dealt(game)
    while not state.is_terminal():
        moves.append(bot.step(state))
        state = after(state, moves[-1])
    replayed = pg_env.Game(variant, deal=state.position.deal(), hidden_money=True)
    for action in moves:
        replayed.step(action)
    assert replayed.snapshot() == state.position.snapshot()
    assert len(state.history()) - len(moves) <= game.max_chance_nodes_in_history()


@pytest.mark.parametrize(
    ("variant", "options", "money"),
    [
        ("germany", {}, [15, 21, 81, 21]),
        ("outpost", {"hidden_money": True}, [1, 4, 0, 1]),
        ("spain_portugal", {"hidden_money": True, "promos": "all"}, [20, 19, 4, 13]),
    ],
)
def test_a_history_gives_the_game_that_it_gave_in_earlier_releases(variant, options, money):
    state, rng = load_game(variant, **options).new_initial_state(), random.Random(0)
    while not state.is_terminal():
        actions = state.legal_actions()
        state.apply_action(actions[int(rng.random() * len(actions))])
    assert state.position.result()["money"] == money


def test_the_answers_in_python_are_open_spiels_own():
    def answer(call, *arguments):
        try:
            return call(*arguments)
        except pyspiel.SpielError:
            return "refused"

    game = load_game(players=2, max_rounds=1)
    for state in (game.new_initial_state(), dealt(game), dealt(game, moves=1000)):
        assert state.is_chance_node() == pyspiel.State.is_chance_node(state)
        for name in ("legal_actions", "observation_tensor"):
            for seat in ([], [0], [1], [2]):
                expected = answer(getattr(pyspiel.State, name), state, *seat)
                assert answer(getattr(state, name), *seat) == expected


def test_information_states_part_when_the_cards_drawn_do():
    state = dealt(load_game())
    while not state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    worlds = [after(state, byte) for byte in range(40)]
    views = {(world.observation_string(0), world.information_state_string(0)) for world in worlds}
    assert 1 < len(views) == len(dict(views)) == len({information for _, information in views}) < 40


def test_a_public_observation_is_one_for_all_seats_and_a_private_one_has_the_seats_money():
    game = load_game(players=2, max_rounds=1, hidden_money=True)
    kind = pyspiel.IIGObservationType(perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE)
    (text,) = {make_observation(game, kind).string_from(dealt(game), seat) for seat in (0, 1)}
    assert json.loads(text)["money"] == [None, None]
    private = make_observation(game, pyspiel.IIGObservationType(public_info=False, perfect_recall=False))
    assert json.loads(private.string_from(dealt(game), 1)) == {"seat": 1, "money": [None, 50]}
    assert "Returns()" in generate_playthrough.playthrough(str(game), None, seed=0)


def test_games_and_bots_survive_pickling():
    game, bot = load_game("usa", 3, promos="all"), make_bot("heuristic")
    copied_game, copied_bot = pickle.loads(pickle.dumps((game, bot)))
    assert str(dealt(copied_game, moves=30)) == str(dealt(game, moves=30))
    assert copied_bot.step(dealt(copied_game)) == bot.step(dealt(game))


def test_hidden_money_is_left_out_of_the_observation_string():
    state = dealt(load_game(hidden_money=True))
    assert json.loads(state.observation_string(1))["money"] == [None, 50, None, None]


def test_a_pickled_state_plays_on_in_a_new_process(tmp_path):
    state = dealt(load_game("usa", promos="all"), moves=40)
    (tmp_path / "state").write_bytes(pickle.dumps(state))
    program = "import pickle; s = pickle.load(open('state', 'rb')); print(s.child(s.legal_actions()[0]))"
    with children.python("-X", "utf8", "-c", program, cwd=tmp_path) as child:
        printed, errors = child.communicate()
    assert (printed, child.returncode) == (f"{state.child(state.legal_actions()[0])}\n", 0), errors


def test_our_agents_beat_open_spiels_random_bots():
    game, rng = load_game(), np.random.RandomState(0)
    bots = [make_bot("heuristic"), *(UniformRandomBot(seat, rng) for seat in (1, 2, 3))]
    assert [evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)[0] for _ in range(3)] == [1] * 3


def test_a_bid_without_an_action_is_rounded_down():
    class BidsEight:
        def choose(self, game):
            return "bid 8"

    state = dealt(load_game())
    state.apply_action(state.legal_actions()[0])
    assert state.position.snapshot()["auction"]["lowest_bid"] == 1
    assert state.action_to_string(make_bot(BidsEight).step(state)) == "bid 6"


def ismcts_bot(game, simulations):
    rng = np.random.RandomState(0)
    return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 1.0, simulations, random_state=rng)


def test_ismcts_does_not_pass_away_a_won_game():
    game, greedy, tried = load_game(SHORT, players=3), make_bot("greedy"), 0
    for seed in range(20):
        states = [dealt(game, seed)]
        while not states[-1].is_terminal():
            states.append(after(states[-1], greedy.step(states[-1])))
        for state in states[-4:-1]:
            seat = state.current_player()
            if (
                states[-1].returns()[seat] == 1
                and 0 in state.legal_actions()
                and after(state, 0).returns()[seat] < 0
            ):
                assert state.action_to_string(ismcts_bot(game, 40).step(state)).startswith("build ")
                tried += 1
    assert tried


def test_ismcts_plays_a_whole_game():
    game = load_game(SHORT, players=3)
    state, bots = dealt(game), [ismcts_bot(game, 10), make_bot("greedy"), make_bot("random")]
    while not state.is_terminal():
        state = after(state, bots[state.current_player()].step(state))
    assert sorted(state.returns()) == [-0.5, -0.5, 1]


def test_a_bot_keeps_its_pools_member_for_a_whole_game():
    asked = set()

    class Member:
        def choose(self, game):
            asked.add((game.to_move, self))
            return game.legal_moves()[0]

    bot = make_bot(pg_env.OpponentPool([Member() for _ in range(4)]))
    state = dealt(load_game("germany", 3, max_rounds=3))
    while not state.is_terminal():
        state = after(state, bot.step(state))
    assert sorted(seat for seat, _ in asked) == [0, 1, 2]
