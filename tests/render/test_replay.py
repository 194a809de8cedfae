import re

import numpy as np
import pytest
from cases import play_randomly
from files.made_boards import second_outpost, written
from render.miser import Miser

from pg_env import Game, load_policy
from pg_env.agents.analysis import review
from pg_env.cli import main
from pg_env.render.position import PositionView, games_so_far
from pg_env.web import replay_page

LAPTOP, TABLET, PHONE = (1366, 650), (900, 700), (390, 720)
CHECKPOINTS = [f"/home/ann/runs/self-play/checkpoints/{step}/policy.npz" for step in ("000100", "000200")]
SMALLEST_TEXT = """(root) => Math.min(...[...root.querySelectorAll("*")]
    .filter((node) => [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE))
    .filter((node) => node.getClientRects().length)
    .map((node) => parseFloat(getComputedStyle(node).fontSize) * (node.getScreenCTM?.().a ?? 1)))"""
MARKUP = ["</script><script>window.ran=1</script>", '<img src=x onerror="window.ran=1">', "<!--$GAME&amp;"]


def page_of(game, folder, *flags):
    game.save(folder / "game.json")
    assert main(["replay", str(folder / "game.json"), *flags]) == 0
    return folder / "game.html"


@pytest.fixture
def visit(browser):
    """Opens a page, which must make no request of its own and log no error."""
    page, events, opened = browser.new_page(), [], []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.on("console", events.append)

    def open_page(path, address="", size=LAPTOP):
        opened.append(path.as_uri())
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    page.close()
    assert set(events) == set(opened)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def shown(page):
    return int(page.text_content("#counter").split()[1])


@pytest.fixture(scope="module")
def game():
    """It has both later Steps, and ends in a tie on cities powered."""
    game = play_randomly(Game("bremen", 3, seed=23, promos=["warehouse", "shortage"]), seed=23)
    game.names = [*CHECKPOINTS, "greedy"]
    return game


@pytest.fixture(scope="module")
def path(game, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "game.html"
    path.write_text(replay_page(game, review(game, Miser(), 32), "miser"), encoding="utf-8")
    return path


def test_the_controls_move_through_the_game(visit, game, path):
    positions = [PositionView(earlier) for earlier in games_so_far(game)]
    page, last = visit(path), len(positions) - 1

    def expect(played):
        position = positions[played]
        assert page.text_content("#counter") == f"Move {played} of {last}"
        assert (page.input_value("#slider"), page.evaluate("location.hash")) == (str(played), f"#{played}")
        assert texts(page, ".stage, .turn") == [position.stage, position.turn()]
        assert texts(page, "#money .values span")[1::2] == list(map(str, position.snapshot["money"]))
        assert page.locator("#log [aria-current]").count() == 1

    round_2 = [position.snapshot["round"] for position in positions].index(2)
    expect(0)
    buttons = [("back", 0), ("next", 1), ("last", last), ("next", last), ("back", last - 1), ("first", 0)]
    for button, played in buttons:
        page.click(f"#{button}")
        expect(played)
    keys = [("ArrowRight", 1), ("ArrowDown", round_2), ("ArrowLeft", round_2 - 1), ("ArrowUp", 0)]
    for key, played in [*keys, ("End", last), ("Home", 0), ("ArrowDown", round_2)]:
        page.keyboard.press(key)
        expect(played)
    assert texts(page, "#log [aria-current]") == ["Round 2"]
    assert page.text_content("#now").startswith("Round 2 begins")
    page.click("#money svg", position={"x": 2, "y": 30})
    expect(0)
    page.locator("#slider").fill(str(last - 5))
    page.keyboard.press("ArrowRight")
    expect(last - 4)
    page.select_option("#speed", "20")
    page.click("#play")
    page.locator("#counter", has_text=f"Move {last} of").wait_for()
    assert page.text_content("#play") == "Play"


def test_keys_and_clicks_do_one_thing(visit, path):
    page = visit(path, "#30")
    page.focus("#speed")
    page.select_option("#speed", "1")
    page.keyboard.press("ArrowRight")
    assert (shown(page), page.input_value("#speed")) == (31, "1")
    page.focus("#next")
    page.keyboard.press("Space")
    assert (shown(page), page.text_content("#play")) == (32, "Play")
    page.click("#view")
    for label in ("Pause", "Play"):
        page.keyboard.press("Space")
        assert page.text_content("#play") == label
    row = page.locator("#log > .row:has(small)").nth(60)
    row.dblclick()
    assert shown(page) == int(row.locator("small").text_content())


def test_the_address_opens_the_move(visit, path):
    page = visit(path, "#40")
    page.keyboard.press("ArrowRight")
    page.reload()
    assert shown(page) == 41
    page.evaluate("location.hash = '#7'")
    page.locator("#counter", has_text="Move 7 of").wait_for()
    page.evaluate("for (let i = 0; i < 300; i++) jump(i % 2 ? 9 : 8); jump(12)")
    page.wait_for_url("**/game.html#12")


def test_the_list_says_what_happened(visit, game, path):
    page, events = visit(path), game.events()
    sales = [event for event in events if event["kind"] == "purchase"]
    folded = [text for text in texts(page, "#log summary") if "buys " in text]
    for sale, line in zip(sales, folded, strict=True):
        assert re.search(
            rf"{sale['seat']}buys (plant {sale['card']}|the Warehouse) for {sale['price']}(?!\d)", line
        )
    auction = page.locator("#log details").first
    assert not auction.locator("div").first.is_visible()
    auction.locator("summary").click()
    assert "offers plant" in auction.locator("div").first.inner_text()
    assert texts(page, "#log .round") == [f"Round {n + 1}" for n in range(game.result()["rounds"])]
    assert texts(page, "#log .phase")[1:4] == ["Auctions", "Resources", "Building"]
    assert texts(page, "#log .step") == ["Step 2 begins", "Step 3 begins"]
    assert page.locator(".step-mark").count() == 2 * page.locator(".chart").count() == 8
    log = page.text_content("#log")
    assert log.count(" and earns ") == sum(event["kind"] == "income" for event in events)
    assert "The Shortage is drawn: the market loses 3 " in log
    assert "wins on money, after a tie at" in page.text_content("#log .result")
    by_rank = sorted(range(3), key=game.result()["ranks"].__getitem__)
    assert [row[:4] for row in texts(page, "#log .rank")] == [
        f"{by_rank[0]}1st",
        f"{by_rank[1]}2nd",
        f"{by_rank[2]}3rd",
    ]
    page.click("#panel summary")
    page.keyboard.press("ArrowRight")
    assert all(word in page.inner_text("#panel details") for word in ("(a plug)", "(a socket)", "go under"))
    assert page.title() == "Bremen, 3 players; promos: warehouse, shortage"


def test_the_charts_show_estimates_and_hide_no_line(visit, game, path):
    page, worst = visit(path), review(game, Miser(), 32).mistakes[0]
    assert "as miser estimates" in page.text_content("#chances h2")
    assert texts(page, "#chances .values span")[1::2] == ["33%"] * 3
    starts = page.locator("#cities .line").evaluate_all(
        "lines => lines.map((line) => line.getPointAtLength(0).y)"
    )
    assert np.diff(sorted(starts)).min() > 1.5
    page.click("#slips summary")
    page.locator("#slips .row").first.click()
    assert shown(page) == worst.move
    assert f"“{worst.better}” was better than “{worst.played}”" in page.text_content("#now")
    assert page.locator("#chances circle").count() == page.locator("#slips .row").count()


@pytest.mark.parametrize("size", [LAPTOP, TABLET, PHONE], ids=str)
def test_the_page_can_be_read_in_any_window(size, visit, path):
    page = visit(path, "#99999", size)
    for part in ("header", "#panel", "aside"):
        assert page.locator(part).evaluate(SMALLEST_TEXT) >= 11
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    for part in ("#now", "#map"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= size[1]
    is_stacked = page.locator("#panel").bounding_box()["y"] > box["y"] + box["height"]
    assert is_stacked == (size == PHONE)
    assert len(set(texts(page, ".figures > b"))) == 3
    assert "000200" in texts(page, ".figures > b")[1]
    for _ in range(3):
        page.click("#closer")
    assert page.locator("#map").evaluate(SMALLEST_TEXT) >= 11
    page.click("#fit")
    assert page.locator("#map").bounding_box() == box


def test_the_command_charts_the_champions_estimates(visit, game, tmp_path):
    page = visit(page_of(game, tmp_path), "#50")
    assert "as champion estimates" in page.text_content("#chances h2")
    chances = load_policy("champion").evaluate(games_so_far(game)[50])[1]
    values = [int(value.rstrip("%")) for value in texts(page, "#chances .values span")[1::2]]
    assert values == pytest.approx(100 * chances, abs=0.6)
    page.keyboard.press("End")
    assert texts(page, "#chances .values span")[1::2][game.result()["winners"][0]] == "100%"


def test_names_stay_text(visit, tmp_path):
    data = second_outpost() | {"name": MARKUP[0], "stand_in": True}
    data["links"] = [["<i>&" if end == "Rim 0" else end for end in link] for link in data["links"]]
    data["cities"][0]["name"] = "<i>&"
    game = play_randomly(Game(written(tmp_path, data), 3, seed=0), decisions=40)
    game.names = MARKUP
    page = visit(page_of(game, tmp_path, "--no-analyse"))
    page.keyboard.press("End")
    assert page.locator("#chances, .slip").count() == 0
    assert page.evaluate("window.ran") is None
    assert (page.locator("img, i").count(), page.locator("script").count()) == (0, 2)
    assert page.title() == f"{MARKUP[0]}, 3 players"
    assert texts(page, ".figures > b")[2] == f"Seat 2 ({MARKUP[2]})"
    assert page.locator("#money .chip").evaluate_all("chips => chips.map((chip) => chip.title)") == MARKUP
    assert "<i>&" in texts(page, "#map text")
    assert "Stand-in" in page.text_content("#notice")


def test_a_game_with_no_moves(visit, tmp_path):
    page = visit(page_of(Game("bremen", 3, seed=0), tmp_path))
    page.keyboard.press("End")
    assert page.text_content("#counter") == "Move 0 of 0"


def test_the_page_goes_where_asked_but_never_over_the_record(tmp_path, capsys):
    record, page = tmp_path / "game.html", tmp_path / "page.html"
    game = Game("bremen", 3, seed=0)
    game.save(record, names=MARKUP)
    assert main(["replay", str(record)]) == 2
    assert "would replace the record" in capsys.readouterr().err
    assert main(["replay", str(record), "--out", str(page)]) == 0
    text = page.read_text(encoding="utf-8")
    assert (text.count("</script>"), text.count("<img")) == (2, 0)
    assert Game.load(record).snapshot() == game.snapshot()
