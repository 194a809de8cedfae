import json
import os
import pickle
import re
import shutil
import stat
import tracemalloc
from pathlib import Path

import gymnasium
import pytest
from cases import CASES, play_randomly
from files.made_boards import grid_board, written

from pg_env import Game, make_agent
from pg_env.cli import main
from pg_env.components import built_in
from pg_env.engine import setup
from pg_env.games.outcomes import Forfeit

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = SAMPLES / "record-format-1.json"
RESULT = {"powered": [17, 13, 17], "money": [4, 49, 131], "winners": [2]}
FORFEIT = {"seat": 2, "decision": 5, "cause": "illegal move", "detail": "cannot play 'no idea'"}


def sample():
    return json.loads(SAMPLE.read_text(encoding="utf-8"))


def test_the_samples_of_format_1_still_open():
    game = Game.load(SAMPLE)
    assert game.names == ("Zoë", "greedy", "heuristic")
    assert {key: game.result()[key] for key in ("powered", "money", "winners")} == RESULT
    game = Game.load(SAMPLES / "record-format-1-own-board.json")
    assert game.board()["name"] == "Île Verte"
    assert (game.to_move, game.snapshot()["houses"]) == (
        1,
        [["Port Écume", "São Roque"], ["Ås", "Łąka", "Weißsand"], ["Mühlbach", "Cap Nord"]],
    )


@pytest.mark.parametrize("case", [case for case in CASES if case.players == 2 or case.options], ids=str)
def test_a_record_replays_without_its_seed(case, tmp_path):
    game, path = play_randomly(case.game(seed=3)), tmp_path / "game.json"
    game.save(path)
    loaded = Game.load(written(tmp_path, json.loads(path.read_bytes()) | {"seed": 1}))
    assert (loaded.snapshot(), loaded.result(), loaded.deal()) == (
        game.snapshot(),
        game.result(),
        game.deal(),
    )
    assert loaded.layout.hash == game.layout.hash


@pytest.mark.parametrize("variant", ["germany", "manhattan", "outpost"])
@pytest.mark.parametrize("decisions", [0, 120])
def test_a_game_saved_midway_goes_on_as_the_original(variant, decisions, tmp_path):
    original = play_randomly(Game(variant, 3, seed=1), decisions=decisions)
    for game in (original, original.determinize(2)):
        game.save(tmp_path / "game.json")
        loaded = Game.load(tmp_path / "game.json")
        assert loaded.history() == game.history()
        assert play_randomly(loaded).snapshot() == play_randomly(game.clone()).snapshot()


def test_a_record_of_revision_1_replays_plays_on_and_saves_under_it(tmp_path):
    """Its last move runs a hybrid on tokens that lie on another plant."""
    data = json.loads((SAMPLES / "record-rules-revision-1.json").read_bytes())
    with pytest.raises(ValueError, match=f"move {len(data['moves'])}: .* burns only tokens that lie on it"):
        Game.load(written(tmp_path, data | {"rules_revision": 2}))
    earlier = Game.load(written(tmp_path, data | {"moves": data["moves"][:-1], "reached": None}))
    for game in (earlier.clone(), earlier.determinize(0), pickle.loads(pickle.dumps(earlier))):
        game.play(data["moves"][-1])
        play_randomly(game).save(tmp_path / "again.json")
        assert json.loads((tmp_path / "again.json").read_bytes())["rules_revision"] == 1
        assert Game.load(tmp_path / "again.json").result() == game.result()
    Game().save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_bytes())["rules_revision"] == 3


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("scrap", {"rules_revision": 3}, "move 237: "),
        ("warehouse", {"rules_revision": 3}, "move 149: .* asked for a 'drop' move"),
        ("spain", {"rules_revision": 3}, "a shuffle of other cards"),
        ("outpost", {"board_revision": 2}, "link_costs: must give"),
    ],
)
def test_a_record_of_revision_2_replays_whole_where_a_correction_would_change_it(
    name, edit, message, tmp_path
):
    path = SAMPLES / f"record-rules-revision-2-{name}.json"
    data, game = json.loads(path.read_bytes()), Game.load(path)
    assert game.result() == data["result"]
    game.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == data
    with pytest.raises(ValueError, match=message):
        Game.load(written(tmp_path, data | edit))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"moves": [0] * 200_000}, "moves[0]: Input should be a valid string"),
        ({"names": [0] * 200_000}, "names[0]: Input should be a valid string"),
        ({"variant": None, "board": grid_board() | {"required_areas": [0] * 200_000}}, "required_areas[0]: "),
        (dict.fromkeys(map(str, range(100_000))), "more than the limit of 20,000 keys"),
        ({"moves": [[]] * 200_000}, "moves[0]: Input should be a valid string"),
    ],
    ids=["moves", "names", "board", "keys", "lists"],
)
def test_refusing_a_record_takes_little_more_memory_than_reading_it(edit, message, tmp_path):
    path = written(tmp_path, sample() | edit)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=re.escape(message)):
            Game.load(path)
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()


def test_a_record_carries_its_own_board(tmp_path):
    board = written(tmp_path, grid_board())
    game = play_randomly(Game(board, 4, seed=0), decisions=90)
    game.save(tmp_path / "game.json")
    board.unlink()
    loaded = Game.load(tmp_path / "game.json")
    assert (loaded.board(), loaded.snapshot()) == (game.board(), game.snapshot())


@pytest.fixture
def corrected_germany(tmp_path, monkeypatch):
    """As if a release had added revision 2, with dearer links."""
    shutil.copytree(built_in.BOARDS_FOLDER, tmp_path / "boards")
    data = json.loads((tmp_path / "boards/germany-1.json").read_bytes())
    data |= {"revision": 2, "links": [[a, b, cost + 9] for a, b, cost in data["links"]]}
    written(tmp_path, data, "boards/germany-2.json")
    caches = (built_in.built_in_board, setup._checked_board, setup._shared_setup)
    monkeypatch.setattr(built_in, "BOARDS_FOLDER", tmp_path / "boards")
    built_in.built_in_board.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


@pytest.mark.usefixtures("corrected_germany")
def test_a_corrected_board_leaves_old_records_playable(tmp_path):
    assert Game("germany").board()["revision"] == 2
    old = Game.load(SAMPLE)
    assert old.result()["money"] == RESULT["money"]
    old.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes())["board_revision"] == 1


def test_a_seat_that_forfeited_ranks_last_in_the_game_and_in_its_record(tmp_path):
    game = Game.load(SAMPLE)
    game.raw.note_forfeit(Forfeit(**FORFEIT))
    game.save(tmp_path / "game.json")
    stored = Game.load(SAMPLES / "record-with-forfeit.json")
    for other in (game.clone(), pickle.loads(pickle.dumps(game)), Game.load(tmp_path / "game.json"), stored):
        result = other.result()
        assert (result["winners"], result["ranks"]) == ([0], [1, 2, 3])
        assert other.forfeits == result["forfeits"] == [FORFEIT]
        assert other.events()[-1]["tie_break"] is None


def test_an_environment_writes_records(tmp_path):
    env = gymnasium.make("PowerGrid/Bremen-v0", opponents="greedy", record_dir=tmp_path)
    env.reset(seed=0)
    game = env.unwrapped.game
    while game.to_move is not None:
        env.step(game.action_of(make_agent("greedy").choose(game)))
    (path,) = tmp_path.iterdir()
    assert Game.load(path).result() == game.result()


MOVES, DEAL = sample()["moves"], sample()["deal"]
EDITS = [
    ({"moves": [*MOVES[:11], "build Atlantis", *MOVES[12:]]}, "move 12: cannot play 'build Atlantis': "),
    ({"moves": [*MOVES, "pass"]}, f"move {len(MOVES) + 1}: cannot play 'pass': the game is over"),
    ({"moves": MOVES[:-1]}, "result: the moves stop before the game is over"),
    ({"moves": [*MOVES[:3], 4]}, "moves[3]: Input should be a valid string (got 4)"),
    ({"result": sample()["result"] | {"winners": [0, 1, 2]}}, "result: the moves lead to 'winners' "),
    ({"format": 2}, "format: version 2 is newer than this pg_env reads (1); upgrade it"),
    ({"rules_revision": 99}, "rules_revision: 99 is newer than this pg_env's"),
    ({"board_revision": 99}, "this pg_env has no revision 99 of germany"),
    ({"board_revision": None}, "board_revision: is required with a variant"),
    ({"variant": str(SAMPLES / "board-format-1.json")}, "variant: choose from germany, "),
    ({"board": grid_board()}, "variant: a record has either a variant or a board"),
    ({"variant": None, "board": grid_board() | {"links": []}}, "board: links: 'Süd 0-1' is cut off"),
    ({"players": 7}, "players must be a whole number from 2 to 6, not 7"),
    ({"names": ["alone"]}, "names: must be 3 texts, one for each seat"),
    ({"forfeits": [FORFEIT | {"seat": 3}]}, "forfeits: a seat must be a whole number from 0 to 2"),
    ({"forfeits": [FORFEIT | {"decision": 9999}]}, "forfeits: a decision must be"),
    ({"forfeits": [FORFEIT, FORFEIT]}, "forfeits: a seat forfeits only once"),
    ({"forfeits": [FORFEIT]}, "result: the moves lead to 'winners' [0], not [2]"),
    ({"options": {"speed": 1}}, "unknown option 'speed'"),
    ({"deal": DEAL | {"order": [0, 0, 1]}}, "deal: order: must hold each seat"),
    ({"deal": DEAL | {"deck": DEAL["deck"][1:]}}, "deal: deck: with the market it must hold"),
    ({"deal": {key: DEAL[key] for key in DEAL.keys() - {"areas"}}}, "deal: areas: is required in a record"),
    ({"deal": DEAL | {"shuffles": []}}, "deal: shuffles: the moves lead to a shuffle of other cards"),
]


@pytest.mark.parametrize(("edit", "message"), EDITS, ids=[message[:40] for _, message in EDITS])
def test_an_edited_record_is_refused_with_the_cause(edit, message, tmp_path):
    path = written(tmp_path, sample() | edit)
    with pytest.raises(ValueError, match=f"^{re.escape(f'{path}: {message}')}"):
        Game.load(path)


def test_an_unfinished_record_notices_lost_moves_unless_told(tmp_path):
    Game.load(written(tmp_path, sample() | {"moves": MOVES[:50], "result": None})).save(
        tmp_path / "game.json"
    )
    data = json.loads((tmp_path / "game.json").read_bytes()) | {"moves": MOVES[:20]}
    with pytest.raises(ValueError, match=r"reached: the moves lead to .* delete 'reached'"):
        Game.load(written(tmp_path, data))
    del data["reached"]
    assert len(Game.load(written(tmp_path, data)).history()) == 20


def test_a_cut_off_record_gets_one_line_from_the_commands(tmp_path, capsys):
    (path := tmp_path / "cut.json").write_bytes(SAMPLE.read_bytes()[:900])
    for command in (["replay"], ["play", "--resume"]):
        assert main([*command, str(path)]) == 2
        assert re.fullmatch(
            r"pg-env: .*cut\.json: is not valid JSON, or is cut off: .*\n", capsys.readouterr().err
        )
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_save_leaves_the_old_record(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "game.json").write_bytes(b"old")
    with pytest.raises(ValueError, match="names: must be 4 texts"):
        Game().save(path, names=["one"])
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        Game().save(path)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_errors_name_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"game\.json"):
        Game().save(tmp_path / "missing" / "game.json")
    with pytest.raises(ValueError, match=r"none\.json: cannot be read"):
        Game.load(tmp_path / "none.json")
    for path in (None, 0, ""):
        for use in (Game.load, Game().save):
            with pytest.raises(ValueError, match="a file's path is needed"):
                use(path)


@pytest.mark.skipif(os.name != "posix", reason="links, modes and pipes")
def test_saving_keeps_links_modes_and_pipes(tmp_path):
    real, link, pipe = tmp_path / "real.json", tmp_path / "link.json", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    Game(seed=0).save(link)
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o600)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        Game(seed=0).save(pipe)
        assert reader.read() == real.read_bytes()


def test_names_are_checked_when_they_are_set():
    game = Game(players=2)
    game.names = ["a", "b"]
    for names in ("ab", ["a"], ["a", 1], ["a", "b" * 501]):
        with pytest.raises(ValueError, match="names"):
            game.names = names
    assert game.clone().names == ("a", "b")


def test_hints_and_undos_stay_with_a_game_and_its_record(tmp_path):
    game, path = Game("usa", 3, seed=0), tmp_path / "game.json"
    game.save(path)
    assert not {"hints", "undos"} & json.loads(path.read_text()).keys()
    game.aids["hints"][1] += 2
    game.clone().aids["undos"][0] += 1
    game.save(path)
    for other in (Game.load(path), game.clone(), pickle.loads(pickle.dumps(game))):
        assert other.aids == {"hints": [0, 2, 0], "undos": [0, 0, 0]}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"undos": [1]}))
    with pytest.raises(ValueError, match="undos: must be 3 counts"):
        Game.load(path)


@pytest.mark.parametrize(
    ("variant", "key"),
    [("germany", "order"), ("germany", "areas"), ("manhattan", "blocked"), ("outpost", "link_costs")],
)
def test_a_history_follows_a_deal_that_differs_from_the_seeds_in_one_key(variant, key):
    given = Game(variant, 3, seed=5).deal()[key]
    assert given != Game(variant, 3, seed=0).deal()[key]
    game = Game(variant, 3, seed=0, deal={key: given})
    assert play_randomly(game.clone()).raw.first_position().snapshot() == game.snapshot()
