import json
import re
from pathlib import Path

import pytest
from cases import CASES, play_randomly, positions

import pg_env
from pg_env import Game, make_agent
from pg_env.render.text import priced_moves

ISLAND = Path(__file__).parents[1] / "files" / "samples" / "board-format-1.json"


def first_position(game, wanted):
    return next(position for position in positions(game) if wanted(position.legal_moves()))


@pytest.fixture(scope="module")
def building():
    game = Game("germany", 3, seed=0, areas=["cyan", "red", "yellow"])
    return first_position(game, lambda moves: "build Düsseldorf" in moves)


@pytest.mark.parametrize(
    "typed",
    ["build dusseldorf", "  BUILD   Düsseldorf", "build Du\u0308sseldorf", "dusseldorf", "builddusseldorf"],
)
def test_case_spaces_and_accents_are_forgiven(typed, building):
    assert building.parse_move(typed) == "build Düsseldorf"


def test_strokes_and_hyphens_are_forgiven(building):
    assert building.parse_move("frankfurt m") == "build Frankfurt-M"
    game = first_position(Game(ISLAND, 3, seed=0), lambda moves: "build Łąka" in moves)
    assert [game.parse_move(typed) for typed in ("laka", "weisssand")] == ["build Łąka", "build Weißsand"]


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("build duesseldorf", "there is no city 'duesseldorf'. Did you mean 'build Düsseldorf'?"),
        ("esen", "Did you mean 'build Essen'?"),
        ("biuld essen", "Did you mean 'build Essen'?"),
        ("build munchen", "München is outside the playing zone."),
        ("frankfurt o", "Frankfurt-O is outside the playing zone."),
        ("buy coal", "is asked for a 'build' move."),
        ("?!", "That names no move."),
        ("", "That names no move."),
        (None, "not None."),
        ("build Essen or build Köln", "'build Essen' or 'build Köln'. Give exactly one move."),
        ("build Essen\nbuild Köln", "That is more than one answer. Give exactly one move."),
        ("Move: pass\nMove: build Köln", "That is more than one answer. Give exactly one move."),
        ("I would never build Essen", "Give the move alone, or on a last line such as 'Move: build Essen'."),
        pytest.param("pass " * 50_000, "limit of 200,000 characters.", id="too long"),
    ],
)
def test_a_refusal_says_why_and_what_is_near(typed, answer, building):
    with pytest.raises(ValueError, match=f"{re.escape(answer)} The legal moves are: build "):
        building.parse_move(typed)


def test_bids_are_never_guessed():
    game = Game(seed=0)
    game.play(game.legal_moves()[0])
    assert game.parse_move("15") == "bid 15"
    for typed in ("bid -5", "bid \N{MINUS SIGN}5", "bid 1.5", "bid .5", "51"):
        with pytest.raises(ValueError, match=r"has 50 Elektro\. The legal moves are: bid 1 to bid 50\.$"):
            game.parse_move(typed)


def test_names_that_differ_only_in_accents_are_never_guessed(tmp_path):
    text = ISLAND.read_text(encoding="utf-8").replace("Cap Nord", "Äs")
    (path := tmp_path / "twins.json").write_text(text, encoding="utf-8")
    game = Game(path, 3, seed=0)
    while "build Ås" not in game.legal_moves():
        game.play(make_agent("greedy").choose(game))
    assert game.parse_move("build ås") == "build Ås"
    with pytest.raises(ValueError, match="could be 'build Äs' or 'build Ås'"):
        game.parse_move("build as")


@pytest.mark.parametrize(
    "typed",
    [
        *("build Essen.", "Build Essen!", '"build essen"', "“Build Essen”.", "'Essen'", "`build Essen`"),
        *("**build Essen**", "_build_ **Essen**", "- build Essen", "> # build Essen", "build Essen (10)"),
        *("```text\nbuild Essen\n```", "Move: build Essen", "**Move:**\n\n`build Essen`.", "build Essen。"),
        "Köln is dear, and I will not pass.\nbuild Essen",
        "Pass or build Köln?\n\n**Final answer**: build Essen\nGood luck!",
    ],
)
def test_what_a_model_writes_around_a_move_is_forgiven(typed, building):
    before = building.snapshot()
    assert building.parse_move(typed) == "build Essen"
    assert building.snapshot() == before


def test_a_range_of_bids_or_two_numbers_are_no_bid():
    game = Game(seed=0)
    game.play(game.legal_moves()[0])
    assert {game.parse_move(typed) for typed in ("bid 15.", "Bid 15 Elektro", "*15*")} == {"bid 15"}
    for typed in ("bid 1 to bid 50", "bid 1 5", "bid 1, 5", "bid 1-5", "bid"):
        with pytest.raises(ValueError, match="The legal moves are"):
            game.parse_move(typed)


@pytest.mark.parametrize("case", [case for case in CASES if case.players == 2 and case.options], ids=str)
def test_every_move_is_read_as_the_prompt_lists_it(case):
    for game in positions(case.game(max_rounds=8)):
        for listed in priced_moves(game)[-3:]:
            if " to " not in listed:
                assert game.parse_move(f"Move: {listed.upper()}.") == listed.partition(" (")[0]


def test_no_move_is_read_once_the_game_is_over():
    with pytest.raises(ValueError, match="The game is over"):
        play_randomly(Game(max_rounds=1)).parse_move("pass")


def test_the_exact_name_of_an_illegal_city_is_not_taken_for_a_legal_neighbor():
    game = pg_env.Game("germany", seed=0)
    board, areas = game.board(), game.snapshot()["areas"]
    inside, outside = (next(c for c in board["cities"] if (c["area"] in areas) == side) for side in (1, 0))
    text = json.dumps(board).replace(json.dumps(inside["name"]), '"Hallé-2"')
    game = pg_env.Game(
        json.loads(text.replace(json.dumps(outside["name"]), '"Halle 2"')), seed=0, areas=areas
    )
    while game.snapshot()["decision"] != "build":
        game.play(game.legal_moves()[-1] if "pass" not in game.legal_moves() else "pass")
    assert game.parse_move("build hallé-2") == "build Hallé-2"
    for typed in ("build Halle 2", "halle 2", "Move: Halle 2."):
        with pytest.raises(ValueError, match="legal moves"):
            game.parse_move(typed)


@pytest.mark.parametrize("run", ["!", "_", " ", "(1", "\N{COMBINING ACUTE ACCENT}\N{COMBINING DOT BELOW}"])
def test_a_long_run_of_anything_is_refused(run):
    with pytest.raises(ValueError, match="legal moves"):
        pg_env.Game(seed=0).parse_move(f"Hmm {run * 90_000} ok")


def test_the_moves_of_the_further_maps_are_read_loosely():
    korea = first_position(
        Game("korea", 3, seed=0), lambda moves: {"buy coal", "buy coal north"} <= set(moves)
    )
    for typed in ("Buy coal (North)", "buy north coal", "coal north", "buy coal in the north."):
        assert korea.parse_move(typed) == "buy coal north"
    for typed in ("coal", "buy coal south", "Buy coal from the South"):
        assert korea.parse_move(typed) == "buy coal"
    korea.play("buy coal")
    with pytest.raises(ValueError, match=r"^Cannot play 'buy coal north'"):
        korea.parse_move("buy coal north")
    japan = first_position(Game("japan", 3, seed=0), lambda moves: moves[0].startswith("build"))
    japan.play(japan.legal_moves()[0])
    jump = japan.legal_moves()[0]
    assert japan.parse_move(jump.upper()) == japan.parse_move(jump.removeprefix("jump ")) == jump
    australia = first_position(Game("australia", 3, seed=0), lambda moves: moves[0].startswith("sell"))
    sale = australia.legal_moves()[0]
    assert australia.parse_move(f"Move: **{sale}**") == sale
