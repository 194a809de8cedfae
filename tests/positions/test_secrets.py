"""What an agent's copy, the text and the pictures keep hidden."""

import pickle

import pytest

import pg_env


def mid_game(variant="germany", **options):
    game, bot = pg_env.Game(variant, 3, seed=0, **options), pg_env.make_agent("heuristic")
    while game.snapshot()["round"] < 4 or game.snapshot()["decision"] != "offer":
        game.play(bot.choose(game))
    return game


def agents_copy(game):
    class Keeper:
        def choose(self, copy):
            copies.append(copy)
            return copy.legal_moves()[0]

    copies = []
    pg_env.make_agent(Keeper).choose(game)
    return copies[0]


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_an_agents_copy_has_only_its_own_money(variant, tmp_path):
    game = mid_game(variant, hidden_money=True)
    copy, seat, real = (
        pickle.loads(pickle.dumps(agents_copy(game))).clone(),
        game.to_move,
        game.snapshot()["money"],
    )
    assert len(set(real)) > 1
    assert copy.snapshot() == game.snapshot(seat)
    assert copy.snapshot()["money"] == [real[seat] if other == seat else None for other in range(3)]
    assert [copy.snapshot(other)["money"][other] for other in range(3)] == [real[seat]] * 3
    assert (copy.history(), copy.events(), copy.prompt()) == (game.history(), game.events(), game.prompt())
    assert str(copy).count(" Elektro") == 1
    with pytest.raises(ValueError, match="hidden money"):
        copy.save(tmp_path / "game.json")


def test_a_copy_that_is_played_on_keeps_a_true_history():
    game = mid_game(hidden_money=True)
    copy, played, bot = agents_copy(game), game.history(), pg_env.make_agent("heuristic")
    while copy.to_move is not None:
        played.append((copy.to_move, bot.choose(copy)))
        copy.play(played[-1][1])
    assert copy.history() == played
    assert copy.events()[-2]["round"] == copy.result()["rounds"]


def test_the_champion_plays_from_a_copy_as_it_does_from_the_game():
    class Asks:
        def choose(self, copy):
            return champion.choose(copy)

    champion, asks, game = pg_env.make_agent("champion"), pg_env.make_agent(Asks), mid_game(hidden_money=True)
    for _ in range(60):
        move = asks.choose(game)
        assert move == champion.choose(game)
        game.play(move)


def test_text_and_pictures_show_hidden_money_only_at_the_end():
    game, bot = mid_game(hidden_money=True), pg_env.make_agent("heuristic")
    poorer = game.clone()
    poorer.raw.states["money"][:] = 0
    assert (str(game), game._repr_svg_()) == (str(poorer), poorer._repr_svg_())
    while game.to_move is not None:
        game.play(bot.choose(game))
    assert all(f"{money} Elektro" in str(game) for money in game.snapshot(0)["money"])


def test_a_copy_with_the_games_own_seed_does_not_repeat_its_shuffle():
    game, bot = pg_env.Game("germany", seed=0), pg_env.make_agent("heuristic")
    while not game.deal()["shuffles"]:
        before, move = game.clone(), bot.choose(game)
        game.play(move)
    for world in (before.determinize(0), pg_env.Positions.of([before]).determinize(0).game(0)):
        world.play(move)
        assert [] != world.deal()["shuffles"] != game.deal()["shuffles"]


def test_the_heuristic_does_not_read_hidden_money():
    bot = pg_env.make_agent("heuristic")
    for seed in range(8):
        game = pg_env.Game("germany", 3, seed=seed, hidden_money=True)
        while (seat := game.to_move) is not None:
            other, move = game.clone(), bot.choose(game)
            other.raw.states["money"][0, [rival for rival in range(3) if rival != seat]] = 500 * (seed % 2)
            assert bot.choose(other) == move
            game.play(move)
