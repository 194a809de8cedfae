import re
from pathlib import Path

import pytest
from cases import positions
from files.made_boards import grid_board, written

from pg_env import Game, make_agent
from pg_env.cli import main
from pg_env.cli.typed_moves import meant_move

ISLAND = Path(__file__).parents[1] / "files" / "samples" / "board-format-1.json"


@pytest.fixture
def sit(tmp_path, monkeypatch, capsys):
    """Runs `pg-env play` in an empty folder. A line may be a function of the output, or an exception."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, lines=(), status=0):
        printed, lines = [], iter(lines)

        def type_a_line(prompt):
            printed.append(capsys.readouterr().out)
            line = next(lines, EOFError())
            if isinstance(line, BaseException):
                raise line
            return line(printed[-1]) if callable(line) else line

        monkeypatch.setattr("builtins.input", type_a_line)
        assert main(["play", *map(str, arguments)]) == status
        return [*printed, "".join(capsys.readouterr())]

    return run


def follow_hint(printed):
    return printed.partition("would play: ")[2].strip().upper()


def first_position(game, wanted):
    return next(position for position in positions(game) if wanted(position.legal_moves()))


@pytest.mark.parametrize("variant", ["bremen", "outpost"])
def test_a_whole_game_by_hints(variant, sit):
    printed = sit(["greedy", "--variant", variant, "--players", 2, "--seed", 1], ["hint", follow_hint] * 999)
    game = Game.load("game.json")
    assert game.names == ("you", "greedy")
    assert not game.result()["truncated"]
    assert "game over" in printed[-1]
    assert "pg-env replay game.json" in printed[-1]
    assert ("Stand-in" in printed[0]) == (variant == "outpost")
    assert any(re.search(r"build [\w -]+ \(\d+\)", text) for text in printed)


def test_undo_takes_back_a_move_and_the_replies(sit):
    printed = sit(["--seed", 1], ["undo", "hint", follow_hint, "UNDO", "quit"])
    assert "no move of yours" in printed[1]
    assert printed[4].strip() in printed[0]
    assert 0 not in [seat for seat, _ in Game.load("game.json").history()]


@pytest.mark.parametrize(("leaving", "status"), [("quit", 0), (EOFError(), 0), (KeyboardInterrupt(), 130)])
def test_leaving_saves_and_resuming_goes_on(leaving, status, sit):
    sit(["random", "greedy", "--seat", 2, "--seed", 3], [*["hint", follow_hint] * 3, leaving], status)
    before = Game.load("game.json").history()
    assert [seat for seat, _ in before].count(2) == 3
    sit(["--resume", "game.json"], ["undo"])
    after = Game.load("game.json")
    assert (after.names, after.to_move) == (("random", "greedy", "you"), 2)
    assert after.history() == before[: len(after.history())] != before


def test_no_other_record_is_replaced(sit):
    Path("game.json").write_text("mine")
    printed = sit(["--seed", 0], ["save game.json", "save no/where.json", "save Other One.json"])
    assert "game.json exists" in printed[1]
    assert "No such file" in printed[2]
    assert Game.load("Other One.json").history() == Game.load("game-2.json").history()
    assert "game.json exists" in sit(["--save", "game.json"], status=2)[0]
    assert Path("game.json").read_text() == "mine"


def test_a_name_in_a_record_is_never_imported(sit):
    Path("bot.py").write_text("open('ran', 'w')")
    Game(players=2).save("theirs.json", names=["you", "bot.py:Bot"])
    assert "name the opponents" in sit(["--resume", "theirs.json"], status=2)[0]
    assert not Path("ran").exists()


def test_a_picture_follows_a_game_on_a_board_file(sit, tmp_path):
    board = written(tmp_path, grid_board())
    sit(["--variant", board, "--picture", "now.svg", "--seed", 0], ["hint", follow_hint])
    assert Path("now.svg").read_text(encoding="utf-8") == Game.load("game.json")._repr_svg_()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["clever"], "unknown agent 'clever'"),
        (["greedy", "greedy", "--players", 4], "one for each of the 3 other seats, not 2"),
        (["--seat", 4], "--seat must be a whole number from 0 to 3"),
        (["--variant", "europe", "--promos", "all"], "have no promo cards"),
        (["--resume", "a.json", "--variant", "usa"], "--variant cannot go with --resume"),
        (["--picture", "a.gif"], "must end in .svg or .png"),
        (["--save", "no/where.json"], "No such file"),
    ],
)
def test_bad_arguments_stop_it_before_the_first_move(arguments, cause, sit, tmp_path):
    (printed,) = sit(arguments, status=2)
    assert cause in printed
    assert (printed.count("\n"), list(tmp_path.iterdir())) == (1, [])


@pytest.fixture(scope="module")
def building():
    game = Game("germany", 3, seed=0, areas=["cyan", "red", "yellow"])
    return first_position(game, lambda moves: "build Düsseldorf" in moves)


@pytest.mark.parametrize(
    "typed",
    ["build dusseldorf", "  BUILD   Düsseldorf", "build Du\u0308sseldorf", "dusseldorf", "builddusseldorf"],
)
def test_case_spaces_and_accents_are_forgiven(typed, building):
    assert meant_move(building, typed) == "build Düsseldorf"


def test_strokes_and_hyphens_are_forgiven(building):
    assert meant_move(building, "frankfurt m") == "build Frankfurt-M"
    game = first_position(Game(ISLAND, 3, seed=0), lambda moves: "build Łąka" in moves)
    assert [meant_move(game, typed) for typed in ("laka", "weisssand")] == ["build Łąka", "build Weißsand"]


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("build duesseldorf", "there is no city 'duesseldorf'. Did you mean 'build Düsseldorf'?"),
        ("esen", "Did you mean 'build Essen'?"),
        ("biuld essen", "Did you mean 'build Essen'?"),
        ("build munchen", "München is outside the playing zone."),
        ("frankfurt o", "Frankfurt-O is outside the playing zone."),
        ("buy coal", "is asked for a 'build' move."),
        ("?!", "there is no city '?!'."),
    ],
)
def test_a_refusal_says_why_and_what_is_near(typed, answer, building):
    with pytest.raises(ValueError, match=f"{re.escape(answer)}$"):
        meant_move(building, typed)


def test_bids_are_never_guessed():
    game = Game(seed=0)
    game.play(game.legal_moves()[0])
    assert meant_move(game, "15") == "bid 15"
    for typed in ("bid -5", "bid 1.5", "51"):
        with pytest.raises(ValueError, match=r"has 50 Elektro\.$"):
            meant_move(game, typed)


def test_names_that_differ_only_in_accents_are_never_guessed(tmp_path):
    text = ISLAND.read_text(encoding="utf-8").replace("Cap Nord", "Äs")
    (path := tmp_path / "twins.json").write_text(text, encoding="utf-8")
    game = Game(path, 3, seed=0)
    while "build Ås" not in game.legal_moves():
        game.play(make_agent("greedy").choose(game))
    assert meant_move(game, "build ås") == "build Ås"
    with pytest.raises(ValueError, match="could be 'build Äs' or 'build Ås'"):
        meant_move(game, "build as")
