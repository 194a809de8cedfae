"""Files as people save them give the same game, and no file gives anything but a game or a ValueError."""

import json
import random
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from cases import play_randomly, random_action
from files.made_boards import random_board, second_outpost, written
from hypothesis import given, settings
from hypothesis import strategies as st

from pg_env import VARIANTS, Game, simulate
from pg_env.components.rule_sets import RULE_SETS

SAMPLES = Path(__file__).parent / "samples"
FILES = sorted(path.name for path in SAMPLES.glob("*.json"))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)


def opened(name, path):
    return Game(path, 3, seed=0, max_rounds=6) if name.startswith("board") else Game.load(path)


def mapped(value, change):
    if isinstance(value, dict):
        return {change(key): mapped(value[key], change) for key in reversed(value)}
    return [mapped(item, change) for item in value] if isinstance(value, list) else change(value)


def redumped(change):
    return lambda text: json.dumps(mapped(json.loads(text), change)).encode()


SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "escapes and reversed keys": redumped(lambda value: value),
    "upper case": redumped(lambda value: value.upper() if isinstance(value, str) else value),
    "stray spaces": redumped(lambda value: f" {value}\xa0" if isinstance(value, str) else value),
    "10.0": redumped(lambda value: float(value) if type(value) is int else value),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_saved_another_way_gives_the_same_game(name, way, tmp_path):
    (path := tmp_path / name).write_bytes(SAVED_AS[way]((SAMPLES / name).read_text(encoding="utf-8")))
    varied, clean = (play_randomly(opened(name, file)) for file in (path, SAMPLES / name))
    assert str(varied.snapshot()).casefold() == str(clean.snapshot()).casefold()
    assert varied.layout.hash == clean.layout.hash


@pytest.mark.parametrize("name", ["board", "record"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not valid JSON"),
        (b"[]", "must hold a JSON object"),
        ('{"name": "Köln"}'.encode("cp1252"), "is not UTF-8 text"),
        (b'{"format": 1, "FORMAT": 1}', "has the key 'FORMAT' twice"),
        (b'{"format": ' + b"[" * 500_000, "is nested deeper than the limit of 12 levels"),
        (b'{"format": ' + b"[" * 12 + b"]" * 12 + b"}", "is nested deeper than the limit of 12 levels"),
        (b'{"format": ' + b"9" * 500_000 + b"}", "has a number of 500,000 digits"),
        (b'{"format": "' + b'\\"[' * 300_000, "is not valid JSON, or is cut off"),
        (b" " * (17 << 20), "is larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_json_object_is_refused(name, content, cause, tmp_path):
    (path := tmp_path / "odd.json").write_bytes(content)
    with pytest.raises(ValueError, match=f"odd.json: {cause}"):
        opened(name, path)


def plays_or_is_refused(name, path):
    try:
        game = opened(name, path)
    except ValueError as error:
        assert type(error) is ValueError
        assert str(error).startswith(f"{path}: ")
        assert str(error).isprintable()
        return
    assert play_randomly(game).result()
    assert str(game)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 60)
    | st.sampled_from([128, 999, 2**15, 2**31, 2**64, "pass", "step3", "north", "Ås", "outpost", "\ud800"])
    | st.floats()
    | st.text(max_size=4),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=3), values, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize("name", [*FILES, "board-outpost"])
@seeded
@given(choices=st.data())
def test_edited_values(name, tmp_path_factory, choices):
    data = json.loads((SAMPLES / name).read_bytes()) if name in FILES else second_outpost()
    rng = random.Random(choices.draw(st.integers(0, 2**32)))
    holder, key = data, rng.choice(list(data))
    while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85:
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = choices.draw(VALUES)
    (path := tmp_path_factory.getbasetemp() / "edited.json").write_text(json.dumps(data))
    plays_or_is_refused(name, path)


@pytest.mark.parametrize("name", FILES[::2])
@seeded
@given(seed=st.integers(0, 2**32), lost=st.sampled_from([0, 1, 9, 10**6]), noise=st.binary(max_size=3))
def test_damaged_bytes(name, tmp_path_factory, seed, lost, noise):
    raw = (SAMPLES / name).read_bytes()
    at = random.Random(seed).randrange(len(raw))
    (path := tmp_path_factory.getbasetemp() / "damaged.json").write_bytes(raw[:at] + noise + raw[at + lost :])
    plays_or_is_refused(name, path)


@pytest.mark.parametrize("rules", VARIANTS)
def test_any_accepted_board_plays_to_the_end(rules, tmp_path):
    accepted = 0
    for seed in range(10):
        path, players, rng = written(tmp_path, random_board(rules, seed)), 2 + seed % 5, random.Random(seed)
        options = {"max_rounds": 12, "promos": "all" if RULE_SETS[rules].has_promos and seed % 3 else ()}
        try:
            game = Game(path, players, seed=seed, **options)
        except ValueError:
            continue
        accepted += 1
        spaces = {name: game.layout_of(name).encoder.space() for name in ("floats", "choices")}
        while game.to_move is not None:
            legal = {move for move in game.legal_moves() if not move.startswith("bid ")}
            assert legal <= {*map(game.move_of, game.action_mask().nonzero()[0])} <= {*game.legal_moves()}
            assert all(game.observe(None, name) in space for name, space in spaces.items())
            assert game.action_mask("choices").sum() == len(game.choices())
            trial = game.clone()
            for move in rng.choice(game.choices()):
                trial.play(move)
            game.step(random_action(game, rng))
        assert min(game.snapshot()["money"]) >= 0
        assert np.isfinite(game.observe()).all()
        assert str(game)
        game.save(tmp_path / "game.json")
        assert Game.load(tmp_path / "game.json").snapshot() == game.snapshot()
        agents = ["heuristic", "greedy", "random"] * 2
        assert simulate(path, agents[:players], games=10, seed=seed, **options).winners.any(axis=1).all()
    assert accepted >= 4
