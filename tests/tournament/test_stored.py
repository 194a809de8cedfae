"""Folders after an upgrade, and `pg-env report`."""

import json
import shutil
from pathlib import Path

import pytest

import pg_env
from pg_env.cli import main

HERE = Path(__file__).parent
AGENTS = ["greedy", "random"]
BUILT_IN = {"agents": ["heuristic", "greedy", "random", "search:playouts=2"], "games": 8, "retries": 1}

pytestmark = pytest.mark.usefixtures("no_plots")


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "samples", tmp_path / "samples"))


def edit_settings(folder, **changes):
    file = Path(folder, "settings.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def keep_games(folder, count):
    file = Path(folder, "games.jsonl")
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:count]))
    return file.read_bytes()


def reported(folder, capsys):
    capsys.readouterr()
    assert main(["report", str(folder), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def without_intervals(summary):
    """Earlier releases worked them out another way."""
    text = json.dumps(summary)
    return json.loads(
        text,
        parse_float=lambda number: round(float(number), 6),
        object_hook=lambda part: {
            key: value for key, value in part.items() if not key.startswith("interval")
        },
    )


@pytest.mark.parametrize("folder", ["format-1", "format-2", "format-2-league", "format-3"])
def test_a_sample_is_reported_as_it_was_stored_without_its_agents(samples, capsys, folder):
    shutil.rmtree("entry")
    stored = Path(folder, "summary.json").read_text()
    stored = stored.replace('"champion"', '"champion-1"')
    assert without_intervals(reported(folder, capsys)) == without_intervals(json.loads(stored))


def test_a_folder_of_format_2_is_only_reported(samples):
    agents = ["champion-1", "entry/agent.py:Cautious", "greedy"]
    before = {path: path.read_bytes() for path in Path("format-2-league").iterdir()}
    with pytest.raises(ValueError, match=r"0\.2\.0, which .* pg-env report format-2-league"):
        pg_env.run_tournament(agents, players=2, games=2, cross_play=True, out="format-2-league")
    assert before == {path: path.read_bytes() for path in Path("format-2-league").iterdir()}


def test_format_1_keeps_its_forfeits_and_is_only_reported(tmp_path, capsys):
    old = shutil.copytree(HERE / "folder_format_1", tmp_path / "old")
    summary = reported(old, capsys)
    assert [forfeit["first_detail"] for forfeit in summary["forfeits"]] == ["only in the sample"]
    games = (old / "games.jsonl").read_bytes()
    with pytest.raises(ValueError, match=r"0\.1\.0, which .* cannot carry on.* pg-env report"):
        pg_env.run_tournament(AGENTS, games=8, out=old)
    assert (old / "games.jsonl").read_bytes() == games


@pytest.mark.parametrize("version", ["0.0.9", pg_env.__version__])
def test_the_sample_of_format_3_carries_on_with_the_same_games(samples, version):
    """If other games are played, AGENTS_REVISION or RULES_REVISION must rise."""
    whole = Path("format-3/games.jsonl").read_bytes()
    keep_games("format-3", 4)
    edit_settings("format-3", version=version)
    pg_env.run_tournament(**BUILT_IN, out="format-3")
    assert Path("format-3/games.jsonl").read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, None),
        ({"rules_revision": 1}, "the rules have changed from revision 1"),
        ({"agent_contents": [["greedy", "older"], ["random", "older"]]}, "agent greedy, random has changed"),
        ({"board_contents": [["germany", "older"]]}, "the board germany has changed"),
    ],
)
def test_an_upgrade_forbids_only_further_games_that_it_would_change(tmp_path, change, message):
    settings = {"agents": AGENTS, "players": 2, "games": 600, "out": tmp_path}
    summary = pg_env.run_tournament(**settings) | {"version": "0.0.9"}
    edit_settings(tmp_path, version="0.0.9", **change)
    assert pg_env.run_tournament(**settings) == summary
    with pytest.raises(ValueError, match="the agent greedy has changed"):
        pg_env.run_tournament(**settings | {"agents": {"greedy": "heuristic", "random": "random"}})
    keep_games(tmp_path, 550)
    if message is None:
        assert pg_env.run_tournament(**settings) == summary
    else:
        with pytest.raises(ValueError, match=message):
            pg_env.run_tournament(**settings)


def test_an_unfinished_folder_is_reported_as_far_as_it_came(tmp_path, capsys):
    pg_env.run_tournament(AGENTS, ["germany", "usa"], games=40, out=tmp_path)
    games = keep_games(tmp_path, 20)
    summary = reported(tmp_path, capsys)
    assert (summary["games"], summary["planned_games"]) == (20, 80)
    assert summary["agents"] == pg_env.run_tournament(AGENTS, games=20)["agents"]
    assert main(["report", str(tmp_path)]) == 0
    assert "20 of the planned 80 games" in capsys.readouterr().out
    assert (tmp_path / "games.jsonl").read_bytes() == games


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "version 99 is newer"),
        ({"players": 0}, "players: "),
        ({"games": 9}, "must be a multiple of 4"),
        ({"agents": []}, "agents: "),
        ({"variants": [0] * 10**6}, "variants[0]: "),
        ({"seed": 1}, "nothing to report"),
    ],
)
def test_a_folder_that_cannot_be_read_gets_one_line(samples, capsys, change, message):
    edit_settings("format-3", **change)
    assert main(["report", "format-3"]) == 2
    assert message in capsys.readouterr().err
    assert main(["report", "entry"]) == 2
    assert "it has no settings.json" in capsys.readouterr().err


def test_games_that_an_editor_saved_again_are_the_same_games(samples, capsys):
    before, file = reported("format-1", capsys), Path("format-1/games.jsonl")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert reported("format-1", capsys) == before


def test_expansions_dict_boards_and_overrides_are_played_and_stored(tmp_path, capsys, games_in):
    boards = ["italy", pg_env.generate_board(1), pg_env.generate_board(2) | {"name": "italy"}]
    settings = {"agents": AGENTS, "variant": boards, "games": 4, "out": tmp_path}
    overrides = {"money": 80, "end_cities": 9}
    summary = pg_env.run_tournament(**settings, overrides=overrides)
    assert [part["variant"] for part in summary["variants"]] == ["italy", boards[1]["name"], "italy #2"]
    assert summary["options"] == {"overrides": overrides}
    stored = json.loads((tmp_path / "settings.json").read_text())
    for game in games_in(tmp_path)[4:]:
        board = stored["boards"][game["game"] // 4]
        same = pg_env.simulate(board, game["agents"], game["deal"] + 1, 0, **stored["options"])
        assert game["money"] == same.money[-1].tolist()
    assert reported(tmp_path, capsys) == summary == pg_env.run_tournament(**settings, overrides=overrides)
    with pytest.raises(ValueError, match=r"options was .*80.*, and is now .*81"):
        pg_env.run_tournament(**settings, overrides=overrides | {"money": 81})
    boards[1]["links"][0][2] += 1
    with pytest.raises(ValueError, match=f"the board {boards[1]['name']} has changed"):
        pg_env.run_tournament(**settings, overrides=overrides)


def test_the_command_takes_expansions_and_overrides(capsys):
    assert (
        main(["tournament", *AGENTS, "--variant=Quebec", "--override=money=80", "--games=4", "--json"]) == 0
    )
    same = pg_env.run_tournament(AGENTS, "quebec", games=4, overrides={"money": 80})
    assert json.loads(capsys.readouterr().out) == same


def test_every_expansion_is_played_and_its_records_agree(tmp_path, games_in):
    agents = ["champion", "heuristic", "greedy", "random"]
    summary = pg_env.run_tournament(
        agents, pg_env.EXPANSIONS, games=4, max_rounds=5, out=tmp_path, records=True
    )
    assert [part["variant"] for part in summary["variants"]] == list(pg_env.EXPANSIONS)
    for game, record in zip(games_in(tmp_path), sorted((tmp_path / "records").iterdir()), strict=True):
        assert pg_env.Game.load(record).result()["ranks"] == game["ranks"]
