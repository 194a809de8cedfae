import itertools
import json
import random
import re
import socket
import threading

import numpy as np
import pytest
from files.made_boards import grid_board
from werkzeug.serving import make_server

from pg_env import Game, make_agent
from pg_env.agents.analysis import Review
from pg_env.cli import main
from pg_env.web import server
from pg_env.web.folder import Folder

MARKUP = "<img src=x onerror='window.ran=1'>"
ANN, GREEDY = {"person": "Ann"}, {"agent": "greedy"}
SHORT = {"overrides": {"end_cities": 3, "step2_cities": 2}}
TABLE = {
    "money": [41, 30, 55],
    "areas": ["green", "brown", "red"],
    "market": [11, 12, 14, 15, 20, 23, 26, 31],
    "round": 3,
    "phase": "resources",
    "to_move": 0,
    "plants": [[4, 10], [5, 13], [8]],
    "houses": [["Essen"], ["Hamburg", "Kiel"], ["Berlin"]],
    "fuel_market": [20, 17, 0, 4],
}


def app_in(path):
    folder = Folder(path, "germany")
    form = {"board": "germany", "seats": [None, "greedy", "greedy"], "seed": "1", "options": SHORT}
    return server.make_app(server.Server(folder, {"greedy": "greedy"}, make_agent("greedy"), form), folder)


@pytest.fixture
def ask(tmp_path):
    """Requests go in turn to two servers on one folder, so neither can keep a game to itself."""
    clients = itertools.cycle([app_in(tmp_path).test_client() for _ in range(2)])

    def post(name, status=200, **body):
        response = next(clients).post(f"/api/{name}", json=body, headers={"Origin": "http://localhost"})
        assert response.status_code == status, response.text
        return response.json

    return post


@pytest.fixture
def quick_analysis(monkeypatch):
    """The real one is tested elsewhere, and compiles for a minute."""

    def review(game, policy, progress):
        return Review(np.full((len(game.history()) + 1, game.players), 1 / game.players), [])

    def analyse(game, policy):
        return [{"moves": [move], "chance": 0.25, "error": 0.01} for move in game.legal_moves()]

    monkeypatch.setattr(server, "ANALYST", "greedy")
    monkeypatch.setattr(server, "review", review)
    monkeypatch.setattr(server, "analyse", analyse)


def start(ask, seats=(ANN, GREEDY, GREEDY), board="germany", **more):
    return ask("new", board=board, seats=seats, seed=1, **more)["game"]


def until_a_person(ask, name, view=None):
    view = view or ask("show", game=name)
    while view["toMove"] not in (None, *view["people"]):
        view = ask("advance", game=name, version=view["version"])
    return view


def play_out(ask, name, choose):
    view = until_a_person(ask, name)
    while view["toMove"] is not None:
        at = {"game": name, "version": view["version"]}
        view = until_a_person(ask, name, ask("play", moves=choose(at, view["turn"]), **at))
    return view


@pytest.mark.parametrize(
    ("board", "players", "options"),
    [("germany", 2, {"promos": "all", "starting_cities": True}), ("outpost", 2, {}), ("manhattan", 2, {})],
)
def test_the_page_offers_the_legal_moves_at_their_prices(board, players, options, ask, tmp_path):
    name = start(ask, [ANN] * players, board, options=options | {"max_rounds": 2})
    rng = random.Random(0)

    def choose(at, turn):
        game = Game.load(tmp_path / f"{name}.json")
        priced = {option["move"]: option["cost"] for option in turn["options"] if "why" not in option}
        bids = [f"bid {n}" for n in range(turn["bids"][0], turn["bids"][1] + 1)] if turn["bids"] else []
        assert [*priced, *bids, *["pass"] * turn["mayPass"]] == game.legal_moves()
        assert priced == {move: game.cost(move) for move in priced}
        assert not any("legal moves" in option.get("why", "") for option in turn["options"])
        return [rng.choice([*priced, *bids[:1], *["pass"] * turn["mayPass"]])]

    assert "round limit" in play_out(ask, name, choose)["headline"]


def test_picks_are_priced_and_refusals_explained_before_anything_is_played(ask, tmp_path):
    name = start(ask, snapshot=TABLE)
    saved = (tmp_path / f"{name}.json").read_bytes()
    turn = ask("pick", game=name, version="0.0", moves=["buy coal"] * 3)
    assert [pick["cost"] for pick in turn["picks"]] == [2, 2, 3]
    assert {option["move"]: option.get("why") or option["cost"] for option in turn["options"]} == {
        "buy coal": 3,
        "buy oil": "seat 0's plants have no room for oil",
        "buy garbage": "garbage is sold out",
        "buy uranium": "seat 0's plants have no room for uranium",
    }
    assert "no room" in ask("play", 400, game=name, version="0.0", moves=["buy coal", "buy oil"])["problem"]
    assert "is over" in ask("play", 400, game=name, version="0.0", moves=["pass", "pass"])["problem"]
    assert (tmp_path / f"{name}.json").read_bytes() == saved


def test_no_move_is_played_twice_and_aids_are_counted(ask, tmp_path):
    name = start(ask, snapshot=TABLE)
    at = {"game": name, "version": "0.0"}
    assert ask("hint", **at)["hints"] == [1, 0, 0]
    view = ask("play", moves=["buy coal", "buy coal", "pass"], **at)
    ask("play", 409, moves=["buy coal", "buy coal", "pass"], **at)
    view = ask("undo", game=name, version=until_a_person(ask, name, view)["version"])
    ask("play", 409, moves=["pass"], **at)
    game = Game.load(tmp_path / f"{name}.json")
    assert (game.history(), game.aids) == ([], {"hints": [1, 0, 0], "undos": [1, 0, 0]})
    assert "no move" in ask("undo", 400, game=name, version=view["version"])["problem"]


def test_nothing_hidden_reaches_the_page(ask, tmp_path):
    table = TABLE | {"money": [7001, 7002, 7003], "deck": {"top_back": "socket"}}
    seats, options = [ANN, {"person": "Bo"}, GREEDY], {"hidden_money": True}
    names = [
        ask("new", board="germany", seats=seats, seed=s, snapshot=table, options=options) for s in (1, 2)
    ]
    for seat, seen in ((None, set()), (0, {"7001"}), (1, set()), (2, set())):
        one, other = (ask("show", seat=seat, **name) for name in names)
        assert one == other
        assert set(re.findall(r"700\d", json.dumps(one))) == seen
    assert len({str(Game.load(file).deal()) for file in tmp_path.glob("*.json")}) == 2
    for request in ("review", "analyse", "branch"):
        assert "once it is over" in ask(request, 400, **names[0])["problem"]


def test_results_tell_aided_games_apart(ask, tmp_path):
    def choose(at, turn):
        return [make_agent("greedy").choose(Game.load(tmp_path / f"{at['game']}.json"))]

    name = start(ask, [{"person": "greedy"}, GREEDY], options=SHORT)
    play_out(ask, name, choose)
    game = Game.load(tmp_path / f"{name}.json")
    branch = ask("branch", game=name, move=len(game.history()) - 2)["game"]
    assert Game.load(tmp_path / f"{branch}.json").history() == game.history()[:-2]
    play_out(ask, branch, choose)
    (tmp_path / "cut.json").write_text("{")
    home, won = ask("home"), int(game.result()["winners"] == [0])
    counts = {
        f"{kind}{what}": won if what else 1 for kind in ("aided", "unaided") for what in ("", "Won", "Ahead")
    }
    assert home["results"] == [{"person": "greedy", "agent": "greedy", **counts}]
    assert "is not valid JSON" in home["games"][0]["problem"]


def test_requests_name_no_code_and_no_file_outside_the_folder(ask, tmp_path_factory, tmp_path):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "board.json").write_text(json.dumps(grid_board()))
    (outside / "agent.py").write_text("raise SystemExit")
    Game().save(outside / "game.json")
    agent = f"{outside / 'agent.py'}:Agent"
    assert "no board" in ask("new", 400, board=str(outside / "board.json"), seats=[ANN] * 3)["problem"]
    assert "no agent" in ask("new", 400, board="usa", seats=[ANN, {"agent": agent}])["problem"]
    assert (
        "unknown option" in ask("new", 400, board="usa", seats=[ANN] * 3, options={"variant": ""})["problem"]
    )
    for name in (str(outside / "game"), f"../{outside.name}/game"):
        assert "no game" in ask("show", 400, game=name)["problem"]
    Game().save(tmp_path / "sent.json", names=[agent] * 4)
    assert "no agent" in ask("advance", 400, game="sent", version="0.0")["problem"]
    assert app_in(tmp_path).test_client().get("/server.py").status_code == 404


def test_another_site_cannot_drive_the_server(tmp_path):
    client, body = app_in(tmp_path).test_client(), {"board": "usa", "seats": [ANN] * 3}
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Origin": "http://other.example", "Host": "other.example"},
    ):
        assert client.post("/api/new", json=body, headers=headers).status_code in (400, 403)
    assert client.get("/review", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    assert "default-src 'none'; script-src 'self';" in client.get("/").headers["Content-Security-Policy"]
    assert not [*tmp_path.glob("*.json")]


def test_the_command_takes_its_flags_to_the_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with socket.create_server((server.HOST, 0)) as busy:
        assert main(["play", "greedy", "--browser", "--port", str(busy.getsockname()[1])]) == 2
    assert main(["play", "--browser", "--save", "x.json"]) == main(["play", "--port", "1"]) == 2
    assert re.search("cannot use port.*\n.*--save cannot go.*\n.*--port goes only", capsys.readouterr().err)
    apps = []
    monkeypatch.setattr(server, "serve", lambda app, port: apps.append(app))
    assert (
        main(["play", "mine=greedy", "--browser", "--players", "2", "--seat", "1", "--promos", "flux"]) == 0
    )
    home = apps[0].test_client().post("/api/home", json={}, headers={"Origin": "http://localhost"}).json
    assert (home["form"]["seats"], home["form"]["options"]) == (["mine", None], {"promos": ["flux"]})
    assert {"mine", "champion-1", "search:policy=champion-1"} <= {*home["agents"]} - {"champion"}


@pytest.fixture
def page(browser, tmp_path):
    """The page at a phone's width. It may ask only its own server for anything, and must raise no error."""
    served = make_server(server.HOST, 0, app_in(tmp_path), threaded=True)
    threading.Thread(target=served.serve_forever).start()
    address, faults = f"http://{server.HOST}:{served.port}/", []
    context = browser.new_context(viewport={"width": 390, "height": 720}, reduced_motion="reduce")
    context.set_default_timeout(120_000)
    context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "status of 40" in message.text or faults.append(message.text))
    page = context.new_page()
    page.goto(address)
    yield page
    context.close()
    served.shutdown()
    assert faults == []


def settled(page):
    page.wait_for_selector("#turn[aria-busy=false]")
    return page


def test_a_whole_game_on_the_page(page, tmp_path, quick_analysis):
    def saved():
        return Game.load(tmp_path / "img-src-x-onerror-window-ran-1-1.json")

    board = json.dumps(grid_board(6, 6) | {"name": MARKUP}, ensure_ascii=False).replace("Süd 0-0", "<i>&")
    page.wait_for_selector("#start")
    page.set_input_files("#upload", {"name": "b.json", "mimeType": "", "buffer": board.encode("utf-8-sig")})
    page.wait_for_function("() => byId('board').value.startsWith('boards/')")
    page.get_by_label("The name of seat 0").fill(MARKUP)
    page.fill("#seed", str(next(s for s in range(99) if Game(json.loads(board), 3, seed=s).to_move == 0)))
    page.click("#start")
    settled(page).locator(".market .future").first.click()
    assert "is not in the current market" in page.text_content("#remark")

    other = page.context.new_page()
    other.goto(page.url)
    settled(other).locator(".market [data-card]").first.click()
    page.locator("#choices button").first.press("Enter")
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
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.dispatch_event("#hint", "click")
        passes = re.fullmatch("Pass|.* no.*", settled(page).text_content("#advice button"))
        page.dispatch_event("#pass" if passes else "#confirm", "click")
    assert saved().result() and saved().aids["hints"][0] > 5
    assert (page.evaluate("window.ran"), page.locator("img, i").count()) == (None, 0)
    assert "<i>&" in page.locator("#map text").all_text_contents()

    page.click("#review")
    replay = page.frame_locator("#replay")
    replay.locator("#chances").wait_for()
    replay.locator("#slider").fill("7")
    page.click("#branch")
    page.wait_for_url("**/?game=*-2")
    assert Game.load(next(tmp_path.glob("*-2.json"))).history()[:7] == saved().history()[:7]


def test_the_editor_names_the_impossible_and_plays_the_rest(page, tmp_path, quick_analysis):
    page.click("#edit")
    settled(page).fill("[name='plants.1']", page.input_value("[name=market]").split()[0])
    assert "is in two places" in settled(page).text_content("#verdict")
    assert page.is_disabled("#begin")
    page.fill("[name='plants.1']", "20, 25")
    page.select_option("[name=phase]", "building")
    page.select_option("[name=to_move]", "0")
    page.click("#choices [data-key='1']")
    city = page.locator("#targets [role=button]").first
    city.press("Enter")
    settled(page).reload()
    name = settled(page) and city.get_attribute("data-key")
    page.click("#analyse")
    assert "25.0% ± 1.0" in page.text_content("#best-lines p")
    page.click("#begin")
    page.wait_for_url("**/?game=germany-1")
    table = Game.load(tmp_path / "germany-1.json").snapshot()
    assert (table["plants"][1], table["houses"][1], table["decision"]) == ([20, 25], [name], "build")
    settled(page).locator(f"#targets [data-key='build {name}']").press("Enter")
    assert page.text_content("#remark") == f"{name}: {name} has no space open to you in Step 1."
