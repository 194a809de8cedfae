import io
import subprocess
import sys

import gymnasium
import pytest
from cases import CASES, play_randomly, positions
from children import PATIENCE

from pg_env import Game
from pg_env.render import render
from pg_env.render.position import PositionView
from pg_env.render.text import WIDTH, text_of
from pg_env.render.words import NAME_LENGTH, short_names


@pytest.mark.parametrize("case", [case for case in CASES if case.players == 2 or case.options], ids=str)
def test_the_text_holds_the_position(case):
    for played, game in enumerate(positions(case.game(max_rounds=12))):
        if played % 9:
            continue
        text, table = str(game), game.snapshot()
        assert f"Round {table['round']}" in text
        assert f"Seat {game.to_move} to " in text
        assert ("Stand-in" in text) == (case.variant == "outpost")
        assert ("Trust:" in text) == (case.players == 2)
        assert ("Auction" in text) == (table["auction"] is not None)
        assert max(map(len, text.splitlines())) <= WIDTH
        for seat, money in enumerate(table["money"]):
            assert (f"Seat {seat}: {money} Elektro" in text) != game.raw.setup.options.hidden_money
        for city in [*table["houses"][0], *table.get("marked", ()), *table.get("blocked", ())]:
            assert city in text
        for_mover = text_of(PositionView(game, game.to_move))
        assert str(game.determinize(played)) == for_mover
        assert (for_mover == text) != game.raw.setup.options.hidden_money
    assert "game over" in str(game)


def test_an_opening_in_full():
    deck = Game("germany", 5, seed=0).deal()
    cards = sorted(card for card in deck["market"] + deck["deck"] if card != "step3")
    areas = ["brown", "cyan", "green", "red", "yellow"]
    deal = {"order": [4, 3, 2, 1, 0], "areas": areas, "market": cards[:8], "deck": [*cards[8:], "step3"]}
    game = Game("germany", 5, deal=deal)
    for move in ("offer 5", "bid 7", "pass"):
        game.play(move)
    assert str(game).splitlines()[:9] == [
        "Germany. Round 1, Step 1: auctions. Seat 1 to bid.",
        "Order     seat 4, seat 3, seat 2, seat 1, seat 0",
        "Auction   5 (2 coal/oil -> 1); high bid 7 by seat 4; still in: 1 2 3 4",
        "",
        "Market    3 (2 oil -> 1) [min 1], 4 (2 coal -> 1), 5 (2 coal/oil -> 1), 6 (1 garbage -> 1)",
        "Future    7 (3 oil -> 2), 8 (3 coal -> 2), 9 (1 oil -> 1), 10 (2 coal -> 2)",
        "Deck      35 face down, plug on top (15 or lower)",
        "Fuel      coal 24 from 1, oil 18 from 3, garbage 9 from 6, uranium 2 from 14",
        "",
    ]


def test_promo_cards_are_shown_with_their_owners():
    seen = set()
    for seed in range(4):
        game = play_randomly(Game("usa", 3, seed=seed, promos="all"))
        table = game.snapshot()
        for company, promos in zip(PositionView(game).companies, table["promos"], strict=True):
            assert [note.split(" on ")[0].lower().replace(" ", "_") for note in company.notes] == promos
            assert all(note in str(game) for note in company.notes)
            seen.update(promos)
    assert len(seen) >= 3


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_capacity_bounds_what_is_powered(variant):
    for seed in range(5):
        game = play_randomly(Game(variant, 4, seed=seed))
        for company, powered in zip(PositionView(game).companies, game.result()["powered"], strict=True):
            assert powered <= company.capacity


def test_names_cannot_steer_the_terminal():
    game = Game(players=2, seed=0)
    game.names = ["\x1b[2Jred\nalert", "b"]
    assert "Seat 0 ([2Jred alert):" in str(game)


def test_environments_render_text(capsys):
    env = gymnasium.make("PowerGrid/Europe-v0", render_mode="ansi")
    env.reset(seed=0)
    assert env.render() == str(env.unwrapped.game)
    env = gymnasium.make("PowerGrid/Europe-v0", render_mode="human")
    env.reset(seed=0)
    assert capsys.readouterr().out.strip() == str(env.unwrapped.game)
    assert render(Game(), None) is None
    with pytest.raises(ValueError, match="choose from ansi, human, rgb_array"):
        render(Game(), "film")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "shift_jis"])
def test_a_narrow_stream_gets_the_text_with_marks_for_what_it_lacks(encoding, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", stream)
    game = Game(players=2, seed=0)
    game.names = ["Łukasz", "b"]
    render(game, "human")
    assert stream.buffer.getvalue().decode(encoding).strip() == str(game).replace("Ł", "?")


@pytest.mark.parametrize(
    "names",
    [
        (
            "runs/self-play-with-league/checkpoints/000100.npz",
            "runs/self-play-with-league/checkpoints/000200.npz",
        ),
        tuple(f"/home/ann/runs/{run}/evaluations/checkpoints/best/policy.npz" for run in ("lr-3", "lr-4")),
        tuple(f"runs/{run}/many/more/folders/in/between/step-{n}/policy.npz" for run in "ab" for n in (1, 2)),
        ("a" * 500, "a" * 250 + "b" + "a" * 249, "greedy"),
    ],
)
def test_long_names_are_shortened_and_still_differ(names):
    short = short_names(names)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= NAME_LENGTH


def test_the_end_gives_the_ranks_and_the_tie_break():
    game = Game(players=3, seed=0, max_rounds=1)
    while game.to_move is not None:
        game.play("pass" if "pass" in game.legal_moves() else game.legal_moves()[0])
    ranks = game.result()["ranks"]
    assert f"seat {ranks.index(1)} leads on money, after a tie at 0 cities powered" in " ".join(
        str(game).split()
    )
    assert f"Seat {ranks.index(3)}: 3rd, 0 powered" in str(game)


def test_capacity_holds_while_plants_are_placed_anew():
    installs = 0
    for game in positions(Game("outpost", 3, seed=0)):
        if game.snapshot()["decision"] == "install":
            installs += 1
            assert PositionView(game).companies[game.to_move].capacity > 0
    assert installs > 10


def test_no_drawing_library_is_imported_for_text_or_svg():
    code = "import sys, pg_env.render.pictures; print({'PIL', 'matplotlib'} & {*sys.modules})"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, timeout=PATIENCE).strip() == "set()"
    )
