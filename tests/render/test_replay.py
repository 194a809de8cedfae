import re

import numpy as np
import pytest
from cases import play_randomly
from files.made_boards import second_outpost, written
from render.miser import Miser

from pg_env import Game, load_policy
from pg_env.agents.analysis import review
from pg_env.agents.turns import turns_of
from pg_env.cli import main
from pg_env.games.outcomes import Forfeit
from pg_env.render.position import PositionView, games_so_far
from pg_env.web.replay import replay_page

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


def chart(page, name):
    page.dispatch_event(f"#chart [data-value={name}]", "click")
    return texts(page, "#chart output")


def test_the_controls_move_through_the_game(visit, game, path):
    positions = [PositionView(earlier) for earlier in games_so_far(game)]
    page = visit(path)
    last = len(positions) - 1
    stops = [turn.number for turn in turns_of(game.raw)]

    def expect(played):
        position = positions[played]
        assert page.text_content("#counter") == f"Move {played} of {last}"
        assert (page.input_value("#slider"), page.evaluate("location.hash")) == (str(played), f"#{played}")
        assert page.text_content("#stage b") == position.round_and_step
        assert chart(page, "money") == list(map(str, position.snapshot["money"]))
        assert page.locator("#log [aria-current]").count() == 1

    round_2 = [position.snapshot["round"] for position in positions].index(2)
    before_2 = stops[stops.index(round_2) - 1]
    expect(0)
    for button, played in [("back", 0), ("next", 1), ("last", last), ("back", stops[-1]), ("first", 0)]:
        page.click(f"#{button}")
        expect(played)
    keys = [("ArrowDown", round_2), ("ArrowLeft", before_2), ("Shift+ArrowRight", before_2 + 1)]
    for key, played in [*keys, ("End", last), ("Home", 0), ("ArrowDown", round_2), ("ArrowUp", 0)]:
        page.keyboard.press(key)
        expect(played)
    page.locator("#slider").fill(str(stops[-3]))
    page.keyboard.press("ArrowRight")
    expect(stops[-2])
    page.select_option("#speed", "10")
    page.click("#play")
    page.locator("#counter", has_text=f"Move {last} of").wait_for()
    assert page.text_content("#play") == "Play"
    page.click("#chart svg", position={"x": 2, "y": 30})
    expect(0)


def test_keys_and_clicks_do_one_thing(visit, path):
    page = visit(path)
    page.focus("#speed")
    page.keyboard.press("ArrowRight")
    assert (shown(page), page.input_value("#speed")) == (1, "1")
    page.focus("#next")
    page.keyboard.press("Space")
    assert (shown(page), page.text_content("#play")) == (2, "Play")
    page.click("#view")
    for label in ("Pause", "Play"):
        page.keyboard.press("Space")
        assert page.text_content("#play") == label
    page.click("#list-tabs [data-value=log]")
    row = page.locator("#log > .turn", has_text="builds in").nth(5)
    row.dblclick()
    assert row.get_attribute("aria-current") == "step"
    assert page.text_content(".lines .words").startswith("Build in")


def test_the_address_opens_the_move(visit, path):
    page = visit(path, "#40")
    page.keyboard.press("Shift+ArrowRight")
    page.reload()
    assert shown(page) == 41
    page.evaluate("location.hash = '#7'")
    page.locator("#counter", has_text="Move 7 of").wait_for()
    page.evaluate("for (let i = 0; i < 150; i++) byId(i % 2 ? 'first' : 'next').click()")
    page.wait_for_url("**/game.html#0")


def test_the_log_says_what_happened(visit, game, path):
    page = visit(path)
    events = game.events()
    page.click("#list-tabs [data-value=log]")
    names = texts(page, ".company .name")
    sales = [event for event in events if event["kind"] == "purchase"]
    lines = [text for text in texts(page, "#log summary, #log > .row") if re.search("buys (plant|the)", text)]
    for sale, line in zip(sales, lines, strict=True):
        card = "the Warehouse" if sale["card"] == "warehouse" else f"plant {sale['card']}"
        assert re.search(rf"{re.escape(names[sale['seat']])} buys {card} for {sale['price']}(?!\d)", line)
    auction = page.locator("#log details:not([open])").first.element_handle()
    auction.query_selector("summary").click()
    assert "offers plant" in auction.query_selector("div").inner_text()
    assert texts(page, "#log .round") == [f"Round {n + 1}" for n in range(game.result()["rounds"])]
    assert texts(page, "#log .phase")[1:4] == ["Auctions", "Resources", "Building"]
    assert texts(page, "#log .step") == ["Step 2 begins", "Step 3 begins"]
    assert page.locator(".step-mark").count() == 2
    log = page.text_content("#log")
    assert log.count(" and earns ") == sum(event["kind"] == "income" for event in events)
    assert "The Shortage is drawn: the market loses 3 " in log
    page.keyboard.press("End")
    assert "wins on money, after a tie at" in page.text_content("#turn .verdict")
    by_rank = sorted(range(3), key=game.result()["ranks"].__getitem__)
    assert [cell[1:] for cell in texts(page, ".score td:nth-child(2)")] == [names[seat] for seat in by_rank]
    assert page.title() == "Bremen, 3 players; promos: warehouse, shortage"
    page.click("#rules")
    assert texts(page, "#dialog h3")[:3] == ["Goal", "Order", "Auctions"]


def test_the_mistakes_come_first_and_their_lines_can_be_tried(visit, game, path):
    page = visit(path)
    mistakes = sorted(review(game, Miser(), 32).mistakes)
    assert chart(page, "chances") == ["33%"] * 3
    assert (
        page.locator("#chart circle").count() == page.locator("#mistakes button.row").count() == len(mistakes)
    )
    assert "playouts by miser" in page.inner_text("#mistakes")
    own = [mistake for mistake in mistakes if mistake.seat == 2 and mistake.position > 0]
    page.locator(".sums button").nth(2).click()
    for mistake in own[:2]:
        page.keyboard.press("n")
        assert shown(page) == mistake.position
        assert page.text_content("#turn h2 .tag").lower().startswith(mistake.grade)
    assert texts(page, ".lines .tag") == ["Played", "Better"]
    before = page.inner_html("#panel")
    page.click("#try")
    assert page.inner_html("#panel") != before
    page.click("#try")
    assert page.inner_html("#panel") == before
    page.keyboard.press("Home")
    chart(page, "cities")
    starts = page.locator("#chart .line").evaluate_all("all => all.map((line) => line.getPointAtLength(0).y)")
    assert np.diff(sorted(starts)).min() > 1.5


@pytest.mark.parametrize("size", [LAPTOP, TABLET, PHONE], ids=str)
def test_the_page_can_be_read_in_any_window(size, visit, path):
    page = visit(path, "#99999", size)
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    for part in ("#turn", "#map", "#controls"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= size[1]
    for part in ("panel", "lists", "chart", "board"):
        if size == PHONE:
            page.click(f"#tabs [data-value={part}]")
        assert page.locator("#track" if part == "board" else f"#{part}").evaluate(SMALLEST_TEXT) >= 11
        if part == "chart":
            assert page.locator("#chart svg").bounding_box()["height"] >= 140
    assert len(set(texts(page, ".company .name"))) == 3
    assert "000200" in texts(page, ".company .name")[1]
    whole = page.get_attribute("#map", "viewBox")
    for _ in range(3):
        page.click("#closer")
    assert page.locator("#map").evaluate(SMALLEST_TEXT) >= 11
    page.click("#fit")
    assert page.get_attribute("#map", "viewBox") == whole


def test_the_command_charts_the_champions_estimates(visit, game, tmp_path):
    page = visit(page_of(game, tmp_path), "#50")
    assert "playouts by champion" in page.text_content("#mistakes")
    chances = load_policy("champion").evaluate(games_so_far(game)[50])[1]
    values = [int(value.rstrip("%")) for value in chart(page, "chances")]
    assert values == pytest.approx(100 * chances, abs=0.6)
    page.keyboard.press("End")
    assert chart(page, "chances")[game.result()["winners"][0]] == "100%"


def test_names_stay_text(visit, tmp_path):
    data = second_outpost() | {"name": MARKUP[0], "stand_in": True}
    data["links"] = [["<i>&" if end == "Rim 0" else end for end in link] for link in data["links"]]
    data["cities"][0]["name"] = "<i>&"
    game = play_randomly(Game(written(tmp_path, data), 3, seed=0), decisions=40)
    game.names = MARKUP
    page = visit(page_of(game, tmp_path, "--no-analyse"))
    page.keyboard.press("End")
    assert page.locator("[data-value=chances], .sums").count() == 0
    assert page.evaluate("window.ran") is None
    assert (page.locator("img, i").count(), page.locator("script").count()) == (0, 2)
    assert page.title() == f"{MARKUP[0]}, 3 players"
    assert texts(page, ".company .name")[2] == MARKUP[2]
    assert "<i>&" in texts(page, "#map text")
    assert "Stand-in" in page.text_content("#notice")


def test_a_game_with_no_moves(visit, tmp_path):
    page = visit(page_of(Game("bremen", 3, seed=0), tmp_path))
    page.keyboard.press("End")
    assert page.text_content("#counter") == "Move 0 of 0"


def test_a_forfeit_shows_in_the_text_the_picture_and_the_command(tmp_path, capsys):
    game = play_randomly(Game("bremen", 3, seed=0, max_rounds=2))
    winner = game.result()["winners"][0]
    game.raw.note_forfeit(Forfeit(winner, 4, "illegal move", "no idea"))
    words = f"Seat {winner} forfeited (illegal move), and ranks last: greedy took over from move 5."
    assert words in str(game)
    assert f"seat {winner} lead" not in str(game)
    assert "forfeited to greedy at move 5" in game._repr_svg_()
    page_of(game, tmp_path, "--no-analyse")
    assert words in capsys.readouterr().out


@pytest.mark.parametrize(
    "flags", [["--analyse", "greedy"], ["--analyse", "none.npz"], ["--out", "no/a.html"]]
)
def test_what_cannot_be_honoured_is_refused(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Game("bremen", 3, seed=0).save("game.json")
    assert main(["replay", "game.json", *flags]) == 2
    assert not [*tmp_path.glob("*.html")]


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
