"""`--out`: carrying on, refusing, and the files."""

import csv
import json
import signal
import sys

import children
import pytest
from children import wait_for
from filelock import FileLock, Timeout

import pg_env
from pg_env.cli import main
from pg_env.tournament.entrants import enter

AGENTS = ["greedy", "random"]
SMALL = {"players": 2, "games": 1100, "max_rounds": 2}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix not in (".png", "")}


def is_held(lock):
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_a_stopped_tournament_carries_on(agent_file, start, tmp_path, no_plots, stop):
    hold, held, out = tmp_path / "hold", tmp_path / "held", tmp_path / "out"
    file = agent_file(f"""
        from filelock import FileLock
        class Waits:
            def choose(self, game):
                if os.path.exists({str(hold)!r}):
                    pg_env.calls = getattr(pg_env, "calls", 0) + 1
                    if pg_env.calls > 100:
                        with FileLock({str(held)!r}):
                            time.sleep(600)
                return random.choice(game.legal_moves())
    """)
    agents, settings = [f"{file}:Waits", "greedy"], {"players": 2, "games": 40, "max_rounds": 3}
    hold.touch()
    process = start(*agents, "--players=2", "--games=40", "--max-rounds=3", "--workers=1", "--out", out)
    wait_for(lambda: is_held(held) and (out / "games.jsonl").stat().st_size)
    process.send_signal(stop)
    process.wait()
    wait_for(lambda: not is_held(held))  # no worker outlives the tournament
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop
        assert process.stderr.read().endswith(f"Stopped. The same command carries on from {out}.\n")
    assert 0 < (out / "games.jsonl").read_text().count("\n") < 40
    hold.unlink()
    seed = pg_env.run_tournament(agents, out=out, workers=1, **settings)["seed"]
    pg_env.run_tournament(agents, out=tmp_path / "whole", workers=1, seed=seed, **settings)
    assert contents(out) == contents(tmp_path / "whole")


@pytest.mark.parametrize("length", [0, -1, -2, 100_000])
def test_games_that_were_cut_off_are_played_again(tmp_path, no_plots, length):
    summary = pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path)
    whole = contents(tmp_path)
    (tmp_path / "games.jsonl").write_bytes(whole["games.jsonl"][:length])
    (tmp_path / "games.csv").write_text("game,vari")
    (tmp_path / "summary.json").unlink()
    assert pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path) == summary
    assert contents(tmp_path) == whole


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        (lambda text: text.replace(b"\n", b"\n\n", 1), 0),
        (lambda text: text + text, 0),
        (lambda text: text + bytes(5000), 0),
        (lambda text: text.replace(b'{"game": 700,', b'{"game": 790,'), 1),
        (lambda text: text.replace(b'"order": [0', b'"order": [9', 1), 1),
        (lambda text: text.replace(b'{"game": 5,', b"\xff" + b"[" * 5000), 1),
    ],
)
def test_a_damaged_line_loses_only_its_own_game(tmp_path, no_plots, damage, lost):
    summary = pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path)
    journal = tmp_path / "games.jsonl"
    journal.write_bytes(damaged := damage(journal.read_bytes()))
    assert pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path) == summary
    assert journal.read_bytes().startswith(damaged)
    assert journal.read_bytes()[len(damaged) :].count(b'"game"') == lost


def test_repeating_or_reporting_a_finished_run_replaces_no_file(tmp_path):
    pg_env.run_tournament(AGENTS, games=4, out=tmp_path, cross_play=True)
    files = [path for path in tmp_path.iterdir() if path.name != ".lock"]
    for path in files:
        path.write_bytes(path.read_bytes() + b"\n")
    before = [path.read_bytes() for path in files]
    pg_env.run_tournament(AGENTS, games=4, out=tmp_path, cross_play=True)
    assert main(["report", str(tmp_path)]) == 0
    assert [path.read_bytes() for path in files] == before


def test_a_failed_write_names_the_file_and_loses_nothing(tmp_path, no_plots):
    pytest.importorskip("resource")
    script = "import resource, sys, pg_env.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (150_000,) * 2); "
    command = ["tournament", *AGENTS, "--players=2", "--games=1100", "--max-rounds=2", f"--out={tmp_path}"]
    summary = pg_env.run_tournament(AGENTS, **SMALL)
    with children.python("-c", f"{script}sys.exit(pg_env.cli.main({command}))") as child:
        lines = child.communicate()[1].splitlines()
    assert (child.returncode, len(lines), "games.jsonl" in lines[-1]) == (2, 1, True), lines
    assert pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path) == summary


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"games": 12}, "games was 8"),
        ({"players": 2}, "players was 4"),
        ({"variant": "usa"}, "variants was"),
        ({"agents": ["greedy", "greedy", "random"]}, "agents was"),
        ({"agents": {"greedy": "heuristic", "random": "random"}}, "the agent greedy has changed"),
        ({"max_rounds": 50}, "options was"),
        ({"time_limit": 1}, "time_limit was null"),
        ({"time_bank": 1}, "time_bank was null"),
        ({"records": True}, "records was false"),
        ({"retries": 1}, "retries was 0"),
        ({"fresh_deals": False}, "fresh_deals was true"),
        ({"cross_play": True}, "cross_play was false"),
    ],
)
def test_different_settings_are_refused(tmp_path, no_plots, change, message):
    settings = {"agents": AGENTS, "games": 8, "out": tmp_path}
    pg_env.run_tournament(**settings)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=message):
        pg_env.run_tournament(**settings | change)
    assert contents(tmp_path) == before


def test_a_folder_goes_on_with_the_deals_that_it_began_with(tmp_path, no_plots):
    summary = pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path, fresh_deals=False)
    whole = contents(tmp_path)
    (tmp_path / "games.jsonl").write_bytes(whole["games.jsonl"][:50_000])
    assert pg_env.run_tournament(AGENTS, **SMALL, out=tmp_path) == summary
    assert "fresh_deals" not in summary
    assert contents(tmp_path) == whole


def test_a_changed_board_is_refused(tmp_path, no_plots):
    board = tmp_path / "board.json"
    data = pg_env.Game("germany").board()
    board.write_text(json.dumps(data))
    pg_env.run_tournament(AGENTS, board, games=4, out=tmp_path / "out")
    board.write_text(json.dumps(data | {"links": data["links"][1:]}))
    with pytest.raises(ValueError, match=r"the board .*board\.json has changed"):
        pg_env.run_tournament(AGENTS, board, games=4, out=tmp_path / "out")


def test_an_objects_state_is_part_of_the_settings():
    class Weighted:
        def __init__(self, weight):
            self.weight, self.kinds = weight, {"coal", "oil"}

    first, same, other = (entrant.digest for entrant in enter([Weighted(1), Weighted(1), Weighted(2)]))
    assert first == same != other


def test_a_folder_in_use_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(ValueError, match="in use by another tournament"):
        pg_env.run_tournament(AGENTS, games=4, out=tmp_path)
    assert contents(tmp_path) == {}


def test_somebody_elses_files_are_left_alone(tmp_path):
    (tmp_path / "games.csv").write_text("mine")
    for out, message in ((tmp_path, "but no settings"), (tmp_path / "games.csv", "is a file")):
        with pytest.raises(ValueError, match=message):
            pg_env.run_tournament(AGENTS, games=4, out=out)
    assert contents(tmp_path) == {"games.csv": b"mine"}


def test_names_stay_text(tmp_path, games_in):
    pytest.importorskip("matplotlib")
    cells = {"=1+1": "'=1+1", "007": "'007", "@$\\x$": "'@$\\x$", 'Zoë, "%s"\n龍': 'Zoë, "%s"\n龍'}
    summary = pg_env.run_tournament(dict.fromkeys(cells, "greedy"), games=8, out=tmp_path)
    with open(tmp_path / "games.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, strict=True))
    for row, game in zip(rows, games_in(tmp_path), strict=True):
        assert [row[f"agent_{seat}"] for seat in range(4)] == [cells[name] for name in game["agents"]]
        assert [int(row[f"money_{seat}"]) for seat in range(4)] == game["money"]
        assert (int(row["rounds"]), row["forfeit_3"]) == (game["rounds"], "")
    assert json.loads((tmp_path / "summary.json").read_text()) == summary
    assert (tmp_path / "summary.png").read_bytes().startswith(b"\x89PNG")


def test_without_matplotlib_only_the_plots_are_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    pg_env.run_tournament(AGENTS, games=4, out=tmp_path)
    assert "Plots were skipped" in capsys.readouterr().err
    assert set(contents(tmp_path)) == {"settings.json", "games.jsonl", "games.csv", "summary.json"}


def test_records_replay_the_same_games(tmp_path, games_in, no_plots):
    plain = pg_env.run_tournament(AGENTS, games=4)
    assert pg_env.run_tournament(AGENTS, games=4, out=tmp_path, records=True) == plain
    for row in games_in(tmp_path):
        game = pg_env.Game.load(tmp_path / "records" / f"{row['game']}.json")
        assert (list(game.names), game.result()["money"]) == (row["agents"], row["money"])


def test_a_record_that_a_crash_of_the_machine_left_empty_is_made_again(tmp_path, no_plots):
    settings = {"agents": AGENTS, "games": 8, "out": tmp_path, "records": True}
    summary = pg_env.run_tournament(**settings)
    before = contents(tmp_path), contents(tmp_path / "records")
    (tmp_path / "records/5.json").write_bytes(b"")
    assert pg_env.run_tournament(**settings) == summary
    assert (contents(tmp_path), contents(tmp_path / "records")) == before
