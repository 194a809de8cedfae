import shutil

import pytest
from cases import play_randomly
from files.made_boards import second_outpost, written

from pg_env import Game
from pg_env.cli import main
from pg_env.render.position import Position

MARKUP = ["</script><script>window.ran=1</script>", '<img src=x onerror="window.ran=1">', "<!--$GAME&amp;"]
FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


def page_of(game, folder):
    game.save(folder / "game.json")
    assert main(["replay", str(folder / "game.json")]) == 0
    return folder / "game.html"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page, which must make no request of its own and log no error."""
    page, events, opened = browser.new_page(), [], []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.on("console", events.append)

    def open_page(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == opened


def words(page):
    return page.locator("#picture text").all_text_contents()


def test_the_controls_move_through_the_game(visit, tmp_path):
    game = play_randomly(Game("bremen", 3, seed=0, max_rounds=4))
    history = game.history()
    earlier = [Position(before) for before, _ in game._replay()] + [Position(game)]
    page, last = visit(page_of(game, tmp_path)), len(history)

    def expect(played):
        assert page.text_content("#counter") == f"Move {played} of {last}"
        assert page.input_value("#slider") == str(played)
        shown, position = words(page), earlier[played]
        assert position.stage in shown
        assert position.turn in shown
        assert [text.split()[0] for text in shown if "Elektro" in text] == list(
            map(str, position.table["money"])
        )
        current = page.locator("#log [aria-current]").all_text_contents()
        assert [row.split(" (")[0] for row in current] == [
            f"{played}{s}{m}" for s, m in history[:played][-1:]
        ]

    round_2 = [position.table["round"] for position in earlier].index(2)
    expect(0)
    for button, played in [
        ("back", 0),
        ("next", 1),
        ("last", last),
        ("next", last),
        ("back", last - 1),
        ("first", 0),
    ]:
        page.click(f"#{button}")
        expect(played)
    keys = [
        ("ArrowRight", 1),
        ("ArrowDown", round_2),
        ("ArrowLeft", round_2 - 1),
        ("ArrowUp", 0),
        ("End", last),
    ]
    for key, played in [*keys, ("Home", 0)]:
        page.keyboard.press(key)
        expect(played)
    page.locator("#slider").fill("30")
    expect(30)
    page.keyboard.press("ArrowRight")
    expect(31)
    page.locator("#log .move").nth(last - 6).click()
    expect(last - 5)
    page.select_option("#speed", "20")
    page.click("#play")
    page.locator("#counter", has_text=f"Move {last} of").wait_for()
    assert page.text_content("#play") == "Play"
    page.keyboard.press("Space")
    assert page.text_content("#play") == "Pause"
    page.keyboard.press("Space")
    assert page.text_content("#play") == "Play"
    for chart in ("money", "cities", "capacity"):
        assert page.locator(f"#{chart} .line").count() == 3
    page.click("#money", position={"x": 2, "y": 30})
    expect(0)


def test_names_stay_text(visit, tmp_path):
    data = second_outpost() | {"name": MARKUP[0], "stand_in": True}
    data["links"] = [["<i>&" if end == "Rim 0" else end for end in link] for link in data["links"]]
    data["cities"][0]["name"] = "<i>&"
    game = play_randomly(Game(written(tmp_path, data), 3, seed=0), decisions=40)
    game.names = MARKUP
    page = visit(page_of(game, tmp_path))
    page.keyboard.press("End")
    assert page.evaluate("window.ran") is None
    assert (page.locator("img, i").count(), page.locator("script").count()) == (0, 2)
    assert page.title() == f"{MARKUP[0]}, 3 players"
    assert page.locator("#seats div").all_text_contents() == [
        f"{i}Seat {i} ({n})" for i, n in enumerate(MARKUP)
    ]
    assert "<i>&" in words(page)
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
