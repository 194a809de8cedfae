import io
import re
import signal
import sys
from pathlib import Path

import pytest
from files.made_boards import grid_board, written

from pg_env import Game
from pg_env.cli import main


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
        assert main(["play", "--hint", "greedy", *map(str, arguments)]) == status
        return [*printed, "".join(capsys.readouterr())]

    return run


def follow_hint(printed):
    return printed.partition("would play: ")[2].strip().upper()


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
    printed = sit(["greedy", "--seed", 1], ["undo", "hint", follow_hint, "UNDO", "quit"])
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


def test_the_commands_run_on_a_cp1252_stream(tmp_path, monkeypatch):
    stream, record = io.TextIOWrapper(io.BytesIO(), "cp1252"), str(tmp_path / "Łódź.json")
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Łódź\nquit\n"))
    assert main(["play", "greedy", "--hint", "greedy", "--save", record]) == 0
    assert main(["replay", record, "--no-analyse"]) == 0
    stream.flush()
    assert stream.buffer.getvalue().decode("cp1252").count(r"\u0141ód\u017a.") == 2


def test_sigterm_saves_as_ctrl_c_does(sit):
    with pytest.raises(SystemExit, match="143"):
        sit(
            ["greedy", "--seed", 3],
            ["hint", follow_hint, "hint", lambda _: signal.raise_signal(signal.SIGTERM)],
        )
    assert Game.load("game.json").aids["hints"][0] == 2


def test_no_other_record_is_replaced(sit):
    Path("game.json").write_text("mine")
    printed = sit(["greedy", "--seed", 0], ["save game.json", "save no/where.json", "save Other One.json"])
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
    sit(["greedy", "--variant", board, "--picture", "now.svg", "--seed", 0], ["hint", follow_hint])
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


def test_a_hint_is_an_analysis_and_the_record_counts_it(tmp_path, monkeypatch, capsys):
    typed = iter(["hint", "offer 4", "undo", "quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    seat = Game(seed=0).to_move
    assert (
        main(["play", "greedy", "--seed", "0", "--seat", str(seat), "--save", str(tmp_path / "a.json")]) == 0
    )
    assert len(re.findall(r"\d+% ± \d%  offer \d", capsys.readouterr().out)) == 4
    assert [counts[seat] for counts in Game.load(tmp_path / "a.json").aids.values()] == [1, 1]
