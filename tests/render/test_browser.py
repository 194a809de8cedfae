import json
import re
import threading

import numpy as np
import pytest
from files.made_boards import grid_board
from render.serving import MARKUP, SHORT, TABLE, app_in
from werkzeug.serving import make_server

from pg_env import Game, make_agent
from pg_env.agents.analysis import Mistake, Review
from pg_env.agents.turns import turns_of
from pg_env.web import lines, server, studying

LAPTOP = {"width": 1366, "height": 650}
PHONE = {"width": 390, "height": 720}
ANN = "Ann (person)"


class Slow:
    """It plays as greedy does, once it is let go."""

    def __init__(self):
        self.is_thinking = threading.Event()
        self.may_go = threading.Event()

    def choose(self, game):
        self.is_thinking.set()
        self.may_go.wait()
        return make_agent("greedy").choose(game)


@pytest.fixture
def slow():
    agent = Slow()
    yield agent
    agent.may_go.set()


@pytest.fixture
def quick_analysis(monkeypatch):
    """The real one compiles for a minute. This one calls each seat's first building a blunder."""

    def review(game, policy, progress):
        texts = [text for _, text in game.history()]
        mistakes = {}
        for number, position, moves in turns_of(game.raw):
            played = tuple(texts[number : number + len(moves)])
            if played[0].startswith("build") and position.seat not in mistakes:
                figures = (0.2, 0.01, "blunder", number, played, ("pass",))
                mistakes[position.seat] = Mistake(number + 1, position.seat, "", "", *figures)
        return Review(np.full((len(texts) + 1, game.players), 1 / game.players), [*mistakes.values()])

    def analyse_turns(game, played, policy):
        turns = [[move] for move in game.legal_moves()[::-1] if move not in played[:1]]
        turns += [played] if played else []
        return [{"moves": moves, "chance": 0.25, "error": 0.01, "played": moves == played} for moves in turns]

    monkeypatch.setattr(studying, "review", review)
    monkeypatch.setattr(lines, "analyse_turns", analyse_turns)


@pytest.fixture
def page(browser, tmp_path, slow):
    """The page at a phone's size. It may ask only its own server for anything, and must raise no error."""
    served = make_server(server.HOST, 0, app_in(tmp_path, make_agent(slow)), threaded=True)
    threading.Thread(target=served.serve_forever).start()
    address = f"http://{server.HOST}:{served.port}/"
    faults = []
    context = browser.new_context(viewport=PHONE, base_url=address, reduced_motion="reduce")
    context.set_default_timeout(120_000)
    context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "status of 40" in message.text or faults.append(message.text))
    yield context.new_page()
    context.close()
    served.shutdown()
    assert faults == []


def settled(page):
    page.wait_for_selector("#turn[aria-busy=false]")
    return page


def sit(page, tmp_path, names, changes=(), **options):
    Game.from_snapshot(TABLE | dict(changes), seed=0, **options).save(tmp_path / "game.json", names)
    page.goto("/?game=game")
    return settled(page)


def home(page):
    page.goto("/")
    page.wait_for_selector("#saved ul", state="attached")
    return page


def is_in_view(page, selector):
    """Tell whether the middle of an element is on the screen, and under nothing else."""
    return page.locator(selector).first.evaluate(
        """(node) => {
            const { x, y, width, height } = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def test_a_whole_game_on_the_page(page, tmp_path):
    def saved():
        return Game.load(tmp_path / "img-src-x-onerror-window-ran-1-1.json")

    board = json.dumps(grid_board(6, 6) | {"name": MARKUP}, ensure_ascii=False).replace("Süd 0-0", "<i>&")
    file = {"name": "b.json", "mimeType": "", "buffer": board.encode("utf-8-sig")}
    home(page).set_input_files("#upload", file)
    page.wait_for_function("() => byId('boards').value.startsWith('boards/')")
    assert page.text_content("#boards option:checked") == MARKUP
    page.get_by_label("The name of Blue").fill(MARKUP)
    page.fill("#seed", str(next(s for s in range(99) if Game(json.loads(board), 3, seed=s).to_move == 0)))
    page.click("#start")
    settled(page).locator(".market .future").first.click()
    assert "is not in the current market" in page.text_content("#remark")

    other = page.context.new_page()
    other.goto(page.url)
    settled(other).locator(".market [data-card]").first.click()
    page.locator("#turn .choices button").first.press("Enter")
    settled(page).locator("#amount").press_sequentially("2")
    page.keyboard.press("Tab")
    assert page.locator(":focus").get_attribute("aria-label") == "Bid more"
    bid = page.text_content("#confirm").removeprefix("Offer and ")
    page.dblclick("#confirm")
    history = settled(page) and saved().history()
    assert "2" in bid and [move for seat, move in history if seat == 0][1:] == [bid]
    settled(other).evaluate("byId('confirm').click()")
    assert settled(other) and saved().history() == history
    other.close()

    page.reload()
    while not settled(page).locator("#review").count():
        page.dispatch_event("#hint", "click")
        assert settled(page).evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert is_in_view(page, ".lines button")
        page.dispatch_event("#turn .main", "click")
    assert saved().aids["hints"][0] > 5
    assert page.locator(".score .winner").count() == len(saved().result()["winners"])
    assert (page.evaluate("window.ran"), page.locator("img, i").count()) == (None, 0)
    assert "<i>&" in page.locator("#map text").all_text_contents()

    assert home(page).get_by_label("The name of Blue").input_value() == MARKUP
    assert page.text_content("#boards option:checked") == MARKUP
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Delete")
    page.wait_for_selector("#saved li", state="detached")
    assert not [*tmp_path.glob("*.json")]


def test_a_hint_to_pass_makes_the_blue_button_pass(page, tmp_path):
    auction = {"card": 11, "high_bid": 40, "high_bidder": 2}
    sit(page, tmp_path, [ANN, "greedy", "greedy"], {"phase": "auctions", "auction": auction})
    assert page.text_content("#turn .main") == "Bid 41"
    page.click("#hint")
    assert settled(page).locator("#turn .main").all_text_contents() == ["Pass"]
    assert is_in_view(page, ".lines [aria-pressed=true]")


def test_hidden_money_survives_a_stray_tap_and_can_be_hidden_again(page, tmp_path):
    changes = {"money": [7001, 7002, 7003], "order": [2, 1, 0]}
    sit(page, tmp_path, [ANN, "Bo (person)", "greedy"], changes, hidden_money=True).click("#reveal")
    assert "7001" in settled(page).inner_text("body")
    spot = page.locator("#pass").bounding_box()
    for _ in range(3):
        page.mouse.click(spot["x"] + 9, spot["y"] + 9)
        settled(page).wait_for_timeout(500)
    assert "Pass the screen to Bo" in page.inner_text("#curtain")
    assert "700" not in page.text_content("#panel") + page.text_content("#turn")
    page.click("#reveal")
    assert re.findall(r"700\d", settled(page).text_content("#panel")) == ["7002"]
    page.click("#hide")
    assert "700" not in settled(page).text_content("#panel") + page.text_content("#turn")


def test_undo_does_not_wait_for_an_agent(page, tmp_path, slow):
    sit(page, tmp_path, [ANN, "Slow", "greedy"], {"order": [2, 1, 0]}).click("#pass")
    assert slow.is_thinking.wait(120)
    page.click("#undo")
    page.wait_for_selector("#pass")
    slow.may_go.set()
    assert settled(page).text_content("#undo") == "Undo (1)"
    assert Game.load(tmp_path / "game.json").history() == []


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_map_pans_from_a_city_and_the_news_is_in_view(size, page, tmp_path):
    page.set_viewport_size(size)
    sit(page, tmp_path, [ANN, "greedy", "greedy"], {"phase": "building", "order": [0, 1, 2], "to_move": 2})
    assert is_in_view(page, "#log .recent:has-text('builds in')")
    assert is_in_view(page, "#track .threshold")
    assert page.locator("#marks .new").count() > 0
    city = page.locator("#targets [data-key=Duisburg]")
    before = city.bounding_box()
    city.hover()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 40, before["y"] + before["height"] / 2, steps=3)
    page.mouse.up()
    assert city.bounding_box()["x"] == pytest.approx(before["x"] + 40, abs=3)
    assert settled(page).locator("#confirm").count() == 0
    city.click()
    assert settled(page).text_content("#confirm") == "Build in Duisburg for 10"
    page.locator("#targets [data-key=Kiel]").press("Enter")
    assert page.text_content("#remark") == "Kiel: Kiel has no space open to you in Step 1."


def test_a_review_leads_to_the_position_of_each_mistake(page, tmp_path, quick_analysis):
    game = Game("germany", 3, seed=1, **SHORT)
    while game.to_move is not None:
        game.play(make_agent("greedy").choose(game))
    game.save(tmp_path / "bots.json", ["mine.py:Bot", "greedy", "random"])
    page.set_viewport_size(LAPTOP)
    page.goto("/?review=bots")
    page.click(".sums button:has-text('Random')")
    page.click("#mistakes button.row")
    move = int(page.evaluate("location.hash.slice(1)"))
    assert game.history()[move][0] == 2
    assert page.text_content("#turn h2").startswith("RRandom to build")
    assert page.locator("#mistakes button.row").count() == 1
    page.reload()
    page.wait_for_selector("#turn .blunder")
    assert page.text_content(".lines [aria-pressed=true]") == "BetterBuild nothing"
    page.click("#analyse")
    assert settled(page).locator(".lines .played").count() == 1
    page.locator(".lines button").nth(1).click()
    assert page.locator("#marks .played").count() > 0 < page.locator("#marks .best").count()

    page.click("#try")
    settled(page).click("#turn .buttons button:last-child")
    page.wait_for_selector("#take-back")
    settled(page).click("#leave")
    assert len([*tmp_path.glob("*.json")]) == 1

    page.click("#branch")
    page.click("#begin")
    page.wait_for_url("**/?game=germany-1")
    branch = Game.load(tmp_path / "germany-1.json")
    assert (branch.names, branch.history()) == (("greedy", "greedy", "you"), game.history()[:move])
    page.go_back()
    page.wait_for_selector(f"#counter:has-text('Move {move} of')")


def test_the_editor_marks_the_impossible_and_keeps_the_rest(page, tmp_path, quick_analysis):
    def marked():
        return settled(page).locator("[aria-invalid=true]").evaluate_all("all => all.map((one) => one.name)")

    page.set_viewport_size(LAPTOP)
    home(page).click("#edit")
    with page.expect_navigation():
        settled(page).select_option("[name=areas]", index=3)
    areas = settled(page).input_value("[name=areas]")
    page.fill("[name='fuel.1.0']", "4-")
    assert (marked(), page.is_disabled("#begin")) == (["fuel.1.0"], True)
    page.fill("[name='fuel.1.0']", "0")
    page.fill("[name='auction.card']", page.input_value("[name=market]").split()[0])
    page.fill("[name='auction.high_bid']", "30")
    assert marked() == ["auction.high_bidder"]
    page.fill("[name='auction.card']", "")
    page.fill("[name='auction.high_bid']", "")
    page.select_option("[name=to_move]", "1")
    assert (marked(), page.text_content(".market .tag")) == ([], "min 1")
    page.fill("[name='plants.1']", "20, 25 31 21")
    page.click("#brushes [data-value='1']")
    city = page.locator("#targets [role=button]").first
    city.press("Enter")
    name = settled(page) and city.get_attribute("data-key")

    home(page).click("#edit")
    assert settled(page).input_value("[name=areas]") == areas
    assert "to scrap a plant" in page.text_content("#verdict")
    page.click("#analyse")
    assert "25.0% ±1.0" in page.text_content("#advice button")
    page.click("#begin")
    page.wait_for_url("**/?game=germany-1")
    table = Game.load(tmp_path / "germany-1.json").snapshot()
    assert table["houses"][1] == [name]
    assert json.dumps(table["areas"], separators=(",", ":")) == areas
