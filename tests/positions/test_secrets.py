"""What an agent's copy, the text and the pictures keep hidden."""

import pickle

import numpy as np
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
    for same in (copy, copy.determinize(0), pg_env.Positions.of([copy]).game(0)):
        assert same.snapshot() == game.snapshot(seat)
        assert same.snapshot((seat + 1) % 3)["money"] == [None] * 3
        with pytest.raises(ValueError, match="hidden from this copy"):
            same.observe((seat + 1) % 3)
    richer = copy.clone()
    richer.raw.states["money"][0, [rival for rival in range(3) if rival != seat]] = 777
    for shown in (str(richer), richer._repr_svg_(), *(richer.prompt(other) for other in range(3))):
        assert "777 Elektro" not in shown
    assert (copy.history(), copy.events(), copy.prompt()) == (game.history(), game.events(), game.prompt())
    assert str(copy).count(" Elektro") == 1
    with pytest.raises(ValueError, match="hidden money"):
        copy.save(tmp_path / "game.json")


def test_the_copy_of_a_game_from_a_snapshot_keeps_its_history_but_not_the_rivals_money():
    snapshot = mid_game(hidden_money=True).snapshot()
    bot = pg_env.make_agent("heuristic")
    seat = snapshot["to_move"]
    copies = []
    for extra in (200, 300):
        money = [own if other == seat else own + extra for other, own in enumerate(snapshot["money"])]
        game = pg_env.Game.from_snapshot(snapshot | {"money": money}, seed=0, hidden_money=True)
        if copies:
            for _, move in copies[0].history():
                game.play(move)
        while game.to_move != seat or game.snapshot()["phase"] != "building":
            game.play(bot.choose(game))
        copies.append(agents_copy(game))
        assert (copies[-1].history(), copies[-1].events()) == (game.history(), game.events())
    assert pickle.dumps(copies[0]) == pickle.dumps(copies[1])


def test_determinize_hides_the_money_as_an_agents_copy_does():
    game = mid_game(hidden_money=True)
    batch = pg_env.Positions.of([game], keep_moves=True)
    for world in (game.determinize(0), batch.determinize(0).game(0)):
        assert world.snapshot() == agents_copy(game).snapshot()
        assert world.raw.states["money"].tolist() == agents_copy(game).raw.states["money"].tolist()
        assert world.history() == game.history()


def test_a_searchers_belief_takes_the_place_of_the_guess_and_stays():
    game = mid_game(hidden_money=True)
    belief = [own if seat == game.to_move else 7 + seat for seat, own in enumerate(game.snapshot()["money"])]
    world = game.determinize(0, money=belief)
    forks = pg_env.Positions.of([game, game], keep_moves=True).determinize(0, money=np.array([belief] * 2))
    for other in (world, world.determinize(1), forks.game(1), forks.determinize(1).game(0)):
        assert other.snapshot()["money"] == belief
    played = forks.play_out(["greedy"] * 3, seed=0).game(1)
    assert played.events()[-1]["elektro"] == played.result()["money"]
    assert len(played.history()) > len(game.history())


def test_a_belief_that_cannot_be_true_is_refused():
    game = mid_game(hidden_money=True)
    game.play(game.legal_moves()[0])
    game.play(game.legal_moves()[0])
    money = game.snapshot()["money"]
    bidder = game.snapshot()["auction"]["high_bidder"]
    for wrong, cause in [
        (money[:2], "must be 3 whole numbers"),
        ([0.5] * 3, "must be 3 whole numbers"),
        ([-1] * 3, "from 0 to"),
        ([amount + 1 for amount in money], "is to move"),
        ([0 if seat == bidder else amount for seat, amount in enumerate(money)], "has bid"),
    ]:
        for games in (game, pg_env.Positions.of([game] * 2)):
            with pytest.raises(ValueError, match=cause):
                games.determinize(0, money=wrong)
    with pytest.raises(ValueError, match="hidden_money=True"):
        mid_game().determinize(0, money=money)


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


def test_outcomes_show_no_guess_as_money():
    game = mid_game(hidden_money=True)
    money = game.snapshot()["money"]
    own = [amount if seat == game.to_move else -1 for seat, amount in enumerate(money)]
    positions = pg_env.Positions.of([game, agents_copy(game), game.determinize(0, money=money)])
    assert positions.outcomes().money.tolist() == [money, own, money]
    assert (positions.play_out(["greedy"] * 3, seed=0).money >= 0).all()


def test_an_agents_copy_has_none_of_the_true_streams():
    game = mid_game()
    assert not np.isin(agents_copy(game).raw.states["streams"], game.raw.states["streams"]).any()
