import sys
from itertools import islice
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from cases import PLAIN_CASES, Case, play_randomly, positions
from files.made_boards import grid_board, random_board, second_outpost, written
from PIL import Image

from pg_env import EXPANSIONS, VARIANTS, Game, generate_board
from pg_env.render import palette, panel
from pg_env.render.map import map_of
from pg_env.render.pictures import scene_of
from pg_env.render.pixels import SCALE, stamp_of
from pg_env.render.placement import links_under_cities
from pg_env.render.position import PositionView
from pg_env.render.shapes import Box, Polygon, Text
from pg_env.support import extras

SVG = "{http://www.w3.org/2000/svg}"
PROMOS = {"promos": "all", "starting_cities": True}
SHOWN = [case for case in PLAIN_CASES if case.players in (2, 6)]
SHOWN += [
    Case("germany", 6, PROMOS | {"areas": ["brown", "cyan", "green", "red", "yellow"]}),
    Case("bremen", 2, PROMOS),
    Case("europe", 3, {"overrides": {"current_market": 1}}),
]


def extent(shape):
    """For a text, that of the ink which the real font leaves."""
    if isinstance(shape, Text):
        stamp, (left, top) = stamp_of(shape)
        return np.array([left, top, left + stamp.width, top + stamp.height]) / SCALE
    if isinstance(shape, Box):
        return shape.x, shape.y, shape.x + shape.width, shape.y + shape.height
    return *np.min(shape.points, axis=0), *np.max(shape.points, axis=0)


def overlaps(game):
    """Texts that touch another, leave the picture, lie under a later shape or spill from their box."""
    scene = scene_of(PositionView(game))
    shapes = [shape for layer in scene.layers for shape in layer if isinstance(shape, Text | Box | Polygon)]
    shapes = [shape for shape in shapes if not isinstance(shape, Text) or shape.words]
    edges = np.array([extent(shape) for shape in shapes])
    is_box = np.array([isinstance(shape, Box) for shape in shapes])
    found = []
    for i, text in enumerate(shapes):
        if isinstance(text, Text):
            low, high = edges[i, :2], edges[i, 2:]
            touched = (edges[:, :2] < high).all(axis=1) & (edges[:, 2:] > low).all(axis=1)
            inside = (edges[:, :2] <= low + 0.5).all(axis=1) & (edges[:, 2:] >= high - 0.5).all(axis=1)
            later = np.arange(len(shapes)) > i
            found += [(text, shapes[j]) for j in np.flatnonzero(touched & (later | is_box & ~inside))]
            found += [(text, "off the paper")] * (not inside[0])
    return found


@pytest.mark.parametrize("case", SHOWN, ids=str)
def test_nothing_overlaps(case):
    game = case.game(seed=2, max_rounds=15)
    game.names = ["W" * 80, *["Ünïcödé player"] * (case.players - 1)]
    for position in islice(positions(game), 1, None, 110):
        assert overlaps(position) == []
    assert overlaps(game) == []
    sheet = map_of(game.raw.setup, panel.panel_height(game.raw.setup))
    assert links_under_cities(sheet.placement.cities, sheet.boxes, sheet.links) == 0


@pytest.mark.parametrize("board", [*EXPANSIONS, 0, 1])
def test_nothing_overlaps_on_expansions_and_generated_boards(board):
    game = Game(generate_board(board) if isinstance(board, int) else board, 5, seed=0, max_rounds=8)
    assert overlaps(game) == overlaps(play_randomly(game)) == []
    sheet = map_of(game.raw.setup, panel.panel_height(game.raw.setup))
    assert links_under_cities(sheet.placement.cities, sheet.boxes, sheet.links) == 0


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ("spain_portugal", "Uranium plants need a city in "),
        ("spain_portugal", "18, 22 and 27 at Step 2"),
        ("spain_portugal", "may not buy uranium plants"),
        ("central_europe", "A house in Wien takes 1 off garbage"),
        ("japan", "Starting cities: "),
        ("south_africa", "No first house in "),
        ("uk_ireland", "A first house on another island costs 20"),
        ("china", "in order from "),
        ("korea", "garbage north"),
        ("india", "Sold up to a price of 3"),
        ("australia", "uranium sold"),
        ("baden_wurttemberg", "Closed until Step 2: "),
    ],
)
def test_special_rules_are_shown(board, words):
    game = Game(board, 6, seed=0)
    assert words in game._repr_svg_()
    assert words in " ".join(str(game).split())


def test_a_long_account_of_the_deck_is_not_cut():
    game = play_randomly(Game("spain_portugal", 3, seed=0, max_rounds=2))
    assert "under the deck, 18, 22 and 27 at Step 2<" in game._repr_svg_()
    assert overlaps(game) == []


def crowded_board():
    """Long names, and every city but one on the same spot."""
    data = grid_board(columns=5, rows=4, areas=1)
    for i, city in enumerate(data["cities"]):
        city["at"] = [9999, 9999] if i == 0 else [1, 1]
    for row in data["links"]:
        row[:] = [row[0] + " an der Weinstraße" * 2, row[1] + " an der Weinstraße" * 2, 200]
    return data | {
        "cities": [city | {"name": city["name"] + " an der Weinstraße" * 2} for city in data["cities"]]
    }


def one_city():
    table = {"areas": 1, "step2_cities": 1, "end_cities": 1}
    return grid_board(1, 1, 1) | {"players": {"3": table}}


@pytest.mark.parametrize(
    "data",
    [grid_board(8, 16, 4), second_outpost(), crowded_board(), one_city(), random_board("bremen", 3)],
    ids=["128 cities", "second outpost", "crowded", "one city", "random"],
)
def test_nothing_overlaps_on_boards_of_users(data, tmp_path):
    assert overlaps(play_randomly(Game(written(tmp_path, data), 3, seed=0, max_rounds=8))) == []


def test_the_check_notices_an_overlap(monkeypatch):
    monkeypatch.setattr(panel, "_CARD_WIDTH", 50)
    assert overlaps(Game(seed=0))


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_picture_holds_every_city_cost_and_house(variant):
    game = play_randomly(Game(variant, 2, seed=0), decisions=150)
    table, board = game.snapshot(), game.board()
    ground, pieces, legend, *_ = scene_of(PositionView(game)).layers
    in_play = {city["name"] for city in board["cities"] if city["area"] in table["areas"]}
    costs = table.get("link_costs") or [link[2] if len(link) > 2 else None for link in board["links"]]
    wanted = [cost for link, cost in zip(board["links"], costs, strict=True) if set(link[:2]) <= in_play]
    wanted = [str(cost) for cost in wanted if cost is not None] + [city["name"] for city in board["cities"]]
    assert sorted(shape.words for shape in ground if isinstance(shape, Text)) == sorted(wanted)
    fills = [shape.fill for shape in pieces if isinstance(shape, Polygon)]
    for seat, houses in [*enumerate(table["houses"]), (None, table["trust"]["houses"])]:
        assert fills.count(palette.seat_color(seat)) == len(houses) > 0
    assert any("Stand-in" in text.words for text in legend) == (variant == "outpost")
    assert game._repr_svg_() == game.determinize(1)._repr_svg_()


def test_frames_have_one_size_and_differ():
    env = gymnasium.make("PowerGrid/Bremen-v0", players=2, render_mode="rgb_array")
    frames = []
    for seed in range(2):
        _, info = env.reset(seed=seed)
        for _ in range(2):
            frames.append(env.render())
            *_, info = env.step(int(info["action_mask"].argmax()))
    frames.append(play_randomly(env.unwrapped.game.clone()).picture())
    ((height, width, colors),) = {frame.shape for frame in frames}
    assert (height % 16, width % 16, colors, frames[0].dtype) == (0, 0, 3, np.uint8)
    assert len({frame.tobytes() for frame in frames}) == len(frames)


def test_record_video(tmp_path):
    pytest.importorskip("moviepy")
    env = gymnasium.make("PowerGrid/Bremen-v0", players=2, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    _, info = env.reset(seed=0)
    env.step(int(info["action_mask"].argmax()))
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 10_000


def test_saving_pictures(tmp_path):
    game = Game("bremen", 2, seed=0)
    game.names = ["<b>&\ufffe\x00", "x"]
    game.save_picture(tmp_path / "a.PNG")
    with Image.open(tmp_path / "a.PNG") as image:
        assert np.array_equal(image, game.picture())
    game.save_picture(tmp_path / "a.svg")
    assert "Seat 0 (<b>&)" in [text.text for text in ElementTree.parse(tmp_path / "a.svg").iter(f"{SVG}text")]
    with pytest.raises(ValueError, match=r"must end in \.svg or \.png"):
        game.save_picture(tmp_path / "a.jpg")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.PNG", "a.svg"]


def test_pixels_name_the_missing_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "pg_env.render.pixels")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="'plot' extra"):
        Game().picture()
    assert Game("bremen", 2)._repr_svg_().startswith("<svg")
