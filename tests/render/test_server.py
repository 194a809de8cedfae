import errno
import itertools
import json
import random
import re
import socket

import filelock
import pytest
from cases import MAPS, play_randomly
from files.made_boards import grid_board
from render.serving import ANN, BO, GREEDY, SHORT, TABLE, app_in

from pg_env import Game, make_agent, simulate
from pg_env.cli import main
from pg_env.games.outcomes import Forfeit
from pg_env.web import server
from pg_env.web.lines import best_lines
from pg_env.web.log import Log
from pg_env.web.picking import Picking
from pg_env.web.table_view import TableView

ORIGIN = {"Origin": "http://localhost"}


@pytest.fixture
def ask(tmp_path):
    """Requests go in turn to two servers on one folder, so neither can keep a game to itself."""
    clients = itertools.cycle([app_in(tmp_path).test_client() for _ in range(2)])

    def post(name, status=200, **body):
        response = next(clients).post(f"/api/{name}", json=body, headers=ORIGIN)
        assert response.status_code == status, response.text
        return response.json

    return post


def start(ask, seats=(ANN, GREEDY, GREEDY), board="germany", **more):
    return ask("new", board=board, seats=seats, seed=1, **more)["game"]


def until_a_person(ask, name, view):
    while view["toMove"] not in (None, *view["people"]):
        view = ask("advance", game=name, version=view["version"])
    return view


def finished(tmp_path, name, names, **options):
    game = Game("germany", len(names), seed=1, **options)
    while game.to_move is not None:
        game.play(make_agent("greedy").choose(game))
    game.save(tmp_path / f"{name}.json", names)
    return game


def words_of(log):
    return [row["words"] for row in log]


@pytest.mark.parametrize(
    ("board", "players", "options"),
    [
        ("germany", 2, {"promos": "all", "starting_cities": True}),
        ("outpost", 2, {}),
        ("manhattan", 2, {}),
        *((board, 3, {}) for board in MAPS),
    ],
)
def test_a_turn_offers_the_legal_moves_at_their_prices(board, players, options):
    game = Game(board, players, seed=1, max_rounds=3, **options)
    rng = random.Random(0)
    while game.to_move is not None:
        turn = Picking(game).describe()
        priced = {option["move"]: option["cost"] for option in turn["options"] if "why" not in option}
        amounts = range(turn["bids"]["lowest"], turn["bids"]["highest"] + 1) if turn["bids"] else []
        bids = [f"bid {amount}" for amount in amounts]
        passes = ["pass"] if turn["pass"] else []
        assert sorted([*priced, *bids, *passes]) == sorted(game.legal_moves())
        assert priced == {move: game.cost(move) for move in priced}
        assert not re.search(r"[Ss]eat \d|legal moves|None", json.dumps(turn))
        move = rng.choice([*priced, *priced, *bids[:1], *passes])
        if move in priced:
            picked = Picking(game, [move]).describe()
            assert picked["bids"] or picked["confirm"]["moves"][0] == move
        game.play(move)


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ("japan", r"jumps to \w+ for 10"),
        ("korea", r"buys \d \w+ in the North for \d+"),
        ("middle_east", r"The oil market moves \d tokens? to its cheap end"),
        ("india", "There is an outage"),
        ("australia", r"sells from mines? \d+.*, earns \d+ for uranium"),
    ],
)
def test_the_log_tells_a_maps_own_moves(board, words):
    batch = simulate(board, ["heuristic"] * 3, games=3, seed=0, keep_moves=True)
    logs = [Log(TableView(game), range(3)).rows(game.events()) for game in map(batch.game, range(3))]
    assert any(re.search(words, row["words"]) for log in logs for row in log)


def test_picks_are_priced_and_refusals_explained_before_anything_is_played(ask, tmp_path):
    name = start(ask, snapshot=TABLE)
    saved = (tmp_path / f"{name}.json").read_bytes()
    turn = ask("pick", game=name, version="0.0", moves=["buy coal"] * 3)
    assert turn["confirm"] == {"words": "Buy 3 coal for 7", "moves": [*["buy coal"] * 3, "pass"]}
    assert turn["facts"] == ["With this fuel and yours, your plants can power 2 cities."]
    assert {option["move"]: option.get("why") or option["price"] for option in turn["options"]} == {
        "buy coal": "for 2 + 2 + 3; next costs 3",
        "buy oil": "your plants have no room for oil",
        "buy garbage": "garbage is sold out",
        "buy uranium": "your plants have no room for uranium",
    }
    assert "no room" in ask("play", 400, game=name, version="0.0", moves=["buy coal", "buy oil"])["problem"]
    assert "is over" in ask("play", 400, game=name, version="0.0", moves=["pass", "pass"])["problem"]
    assert (tmp_path / f"{name}.json").read_bytes() == saved


@pytest.mark.parametrize(
    ("plants", "fuel", "cities", "best", "words"),
    [
        ([7, 12], [2, 3, 0, 0], 4, ["run 12 coal coal", "run 7"], "Power 4 cities and earn 54"),
        ([4, 7, 35], [2, 4, 0, 0], 3, ["run 35"], "Power 3 cities and earn 44"),
    ],
)
def test_the_best_run_is_the_engines(plants, fuel, cities, best, words):
    houses = [["Essen", "Duisburg", "Düsseldorf", "Dortmund"][:cities], ["Kiel"], ["Berlin"]]
    own = {"plants": [plants, [5], [6]], "fuel": [fuel, [0] * 4, [0] * 4], "houses": houses}
    game = Game.from_snapshot(TABLE | own | {"phase": "bureaucracy"}, seed=0)
    picks = Picking(game).describe()["best"]
    assert sorted(picks) == best
    assert Picking(game, picks).describe()["confirm"]["words"] == words


def test_a_decision_comes_with_its_facts():
    own = {"plants": [[4, 10, 13, 18], [5], [8]], "fuel": [[4, 0, 0, 0], [0] * 4, [0] * 4], "new_plant": 18}
    game = Game.from_snapshot(TABLE | own | {"phase": "auctions"}, seed=0)
    assert "You have bought 18 (no fuel → 2)" in Picking(game).describe()["facts"][0]
    own |= {"plants": [[4, 5, 7, 18], [13], [8]], "fuel": [[5, 7, 0, 0], [0] * 4, [0] * 4]}
    game = Game.from_snapshot(TABLE | own | {"phase": "auctions", "fuel_market": [9, 9, 0, 4]}, seed=0)
    game.play("scrap 5")
    assert Picking(game).describe()["facts"][1] == "2 tokens must still go."

    facts = {}
    for board, options in (("outpost", {}), ("germany", {"promos": ["warehouse", "theme_park"]})):
        game = Game(board, 3, seed=2, **options)
        while game.to_move is not None:
            table = game.snapshot()
            subject = table["auction"]["card"] if table["auction"] else table["decision"]
            if subject in ("hire", "warehouse", "theme_park", 8) and subject not in facts:
                facts[subject] = " ".join(Picking(game).describe()["facts"])
            game.play(make_agent("heuristic").choose(game))
    assert re.match(r"Hire nobody: power \d+ cit.* and earn \d+\. Hire 1 for \d+: power", facts["hire"])
    assert "3 more tokens" in facts.get("warehouse", "") or "as a city" in facts["theme_park"]


def test_no_move_is_played_twice_and_aids_are_counted(ask, tmp_path):
    name = start(ask, snapshot=TABLE)
    at = {"game": name, "version": "0.0"}
    assert ask("hint", **at)["aids"] == {"hints": 1, "undos": 0}
    view = ask("play", moves=["buy coal", "buy coal", "pass"], **at)
    ask("play", 409, moves=["buy coal", "buy coal", "pass"], **at)
    ask("undo", 409, **at)
    until_a_person(ask, name, view)
    undone = ask("undo", game=name, version=view["version"])  # It was pressed while an agent thought.
    ask("advance", 409, game=name, version=view["version"])
    ask("play", 409, moves=["pass"], **at)
    game = Game.load(tmp_path / f"{name}.json")
    assert (game.history(), game.aids) == ([], {"hints": [1, 0, 0], "undos": [1, 0, 0]})
    assert "no move" in ask("undo", 400, game=name, version=undone["version"])["problem"]


def test_undo_takes_back_an_offer_with_its_opening_bid(ask):
    name = start(ask, snapshot=TABLE | {"phase": "auctions", "order": [0, 1, 2]})
    view = ask("play", game=name, version="0.0", moves=["offer 14", "bid 15"])
    assert ask("undo", game=name, version=view["version"])["turn"]["decision"] == "offer"


def test_nothing_hidden_reaches_the_page(ask, tmp_path):
    table = TABLE | {"money": [7001, 7002, 7003], "deck": {"top_back": "socket"}}
    made = {"board": "germany", "seats": [ANN, BO, GREEDY], "snapshot": table}
    names = [ask("new", seed=seed, options={"hidden_money": True}, **made) for seed in (1, 2)]
    for seat, seen in ((None, set()), (0, {"7001"}), (1, set()), (2, set())):
        one, other = (ask("show", seat=seat, **name) for name in names)
        assert one == other
        assert set(re.findall(r"700\d", json.dumps(one))) == seen
    assert len({str(Game.load(file).deal()) for file in tmp_path.glob("*.json")}) == 2
    for request in ("replay", "review", "analyse", "branch", "try_line", "try_picks", "try_turn"):
        assert "once it is over" in ask(request, 400, **names[0])["problem"]


def test_a_hint_keeps_count_of_hidden_money():
    agent = make_agent("greedy")
    hints = []
    for is_hidden in (False, True):
        game = Game("germany", 3, seed=1, hidden_money=is_hidden)
        while game.snapshot()["round"] < 4:
            game.play(agent.choose(game))
        hints.append(best_lines(game))
    assert hints[0] == hints[1] != []


@pytest.mark.parametrize("is_hidden", [False, True])
def test_the_log_joins_turns_and_tells_of_skipped_ones_unless_that_shows_money(is_hidden, ask):
    table = TABLE | {"money": [41, 0, 55], "order": [0, 1, 2], "to_move": 2}
    name = start(ask, [ANN, GREEDY, GREEDY], snapshot=table, options={"hidden_money": is_hidden})
    view = ask("advance", game=name, version="0.0")
    skipped = "buys no fuel" if is_hidden else "is skipped, and can buy no fuel"
    assert words_of(view["log"]) == ["Round 3", "Resources", "buys 3 coal for 7", skipped]
    view = until_a_person(ask, name, ask("play", game=name, version=view["version"], moves=["pass"]))
    built = [row for row in view["log"][view["seen"] :] if row["words"].startswith("builds in")]
    assert [row["seat"] for row in built] == [2]
    assert [piece["seat"] for piece in view["newPieces"]] == [2] * (1 + built[0]["words"].count(" and "))


def test_everybody_has_a_name_of_their_own(ask, tmp_path):
    name = start(ask, [{}, {}, GREEDY, GREEDY, {"agent": "heuristic"}])
    view = ask("show", game=name)
    assert [(player["name"], player["role"]) for player in view["players"]] == [
        ("Blue", ""),
        ("Orange", ""),
        ("Green", "Greedy"),
        ("Yellow", "Greedy"),
        ("Heuristic", ""),
    ]
    assert "two people are called" in ask("new", 400, board="usa", seats=[ANN, {"person": "ann "}])["problem"]
    finished(tmp_path, "old", ["you", "you", "greedy"], **SHORT)
    assert [(row["person"], row["played"]) for row in ask("saved")["results"]] == [("Blue", 1), ("Orange", 1)]
    record = ask("replay", game="old")
    del record["rules"]
    assert not re.search(r"(?i)seat \d", json.dumps(record))


def test_results_keep_unusual_games_apart(ask, tmp_path):
    names = ["greedy (person)", "greedy", "greedy"]
    game = finished(tmp_path, "normal", names)
    finished(tmp_path, "short", names, **SHORT)
    finished(tmp_path, "stopped", names, max_rounds=2)
    game.aids["hints"][0] = 1
    game.save(tmp_path / "aided.json", names)
    (tmp_path / "cut.json").write_text("{")
    saved = ask("saved")
    assert [(row["marks"], row["played"]) for row in saved["results"]] == [
        ([], 1),
        (["aided"], 1),
        (["overrides"], 1),
        (["round limit"], 1),
    ]
    assert saved["results"][0]["first"] == (game.result()["winners"] == [0])
    games = {each["game"]: each for each in saved["games"]}
    assert games["stopped"]["state"].startswith("stopped with ")
    assert "is not valid JSON" in games["cut"]["problem"]

    again = Game.load(tmp_path / f"{ask('again', game='short')['game']}.json")
    assert (again.names, again.history(), again.raw.setup.changed_options()) == (tuple(names), [], SHORT)
    ask("delete", game="short")
    ask("delete", 400, game="cut")
    assert {file.stem for file in tmp_path.glob("*.json")} == {
        "normal",
        "stopped",
        "aided",
        "cut",
        "germany-1",
    }


def test_a_line_is_tried_without_a_file_and_a_branch_seats_a_person(ask, tmp_path):
    game = finished(tmp_path, "bots", ["mine.py:Bot", "greedy", "random"], **SHORT)
    at = {"game": "bots", "move": 0}
    offer = ask("try_picks", **at)["options"][1]["move"]
    line = ask("try_turn", moves=[offer, "bid 20"], **at)["played"]
    assert "bids 20" in ask("try_line", line=line, **at)["turn"]["facts"][0]
    assert len([*tmp_path.glob("*.json")]) == 1

    at["move"] = 9
    assert "a person" in ask("branch", 400, seats=[GREEDY] * 3, **at)["problem"]
    assert "no agent" in ask("branch", 400, seats=[{"agent": "mine.py:Bot"}, ANN, GREEDY], **at)["problem"]
    branch = Game.load(tmp_path / f"{ask('branch', seats=[GREEDY, ANN, GREEDY], **at)['game']}.json")
    assert (branch.history(), branch.aids["undos"]) == (game.history()[:9], [0, 1, 0])


def test_a_forfeit_shows_in_the_review(ask, tmp_path):
    game = play_randomly(Game("germany", 3, seed=0, max_rounds=2))
    game.raw.note_forfeit(Forfeit(decision=4, seat=1, cause="illegal move", detail="<b>no idea"))
    game.save(tmp_path / "lost.json", ["a", "mute", "b"])
    record = ask("replay", game="lost")
    assert record["notice"] == "mute forfeited (illegal move), and ranks last: greedy took over from move 5."
    assert "3rd</td><td>" in record["ending"].partition(">mute<")[0]
    assert "forfeits (illegal move), and greedy takes over" in words_of(record["log"])
    noted = [turn for turn in record["turns"] if "note" in turn]
    assert {turn["seat"] for turn in noted} == {1}
    assert noted[0]["note"] == "Greedy plays for mute, who forfeited (illegal move: <b>no idea)."


@pytest.mark.parametrize(
    ("auction", "field", "words"),
    [
        ({"card": 14, "high_bid": 30}, ["auction", "high_bidder"], "bid"),
        ({"card": 14, "high_bid": 35, "high_bidder": 1}, ["auction", "high_bid"], "Bo "),
    ],
)
def test_an_impossible_position_names_its_field_and_its_players(auction, field, words, ask):
    table = {key: value for key, value in TABLE.items() if key not in ("to_move", "phase")}
    answer = ask("edit", 400, board="germany", seats=[ANN, BO, GREEDY], snapshot=table | {"auction": auction})
    assert answer["field"] == field
    assert words in answer["problem"]
    assert not re.search(r"seat \d|None|_", answer["problem"])


def test_an_uploaded_board_keeps_its_name(tmp_path):
    client = app_in(tmp_path).test_client()
    unnamed = {key: value for key, value in grid_board().items() if key != "name"}
    for board in (grid_board() | {"name": "Łódź & 東京"}, unnamed, unnamed):
        client.post("/api/upload?name=My Isle.json", data=json.dumps(board), headers=ORIGIN)
    boards = client.post("/api/home", json={}, headers=ORIGIN).json["boards"]
    assert [board["title"] for board in boards if board["group"] == "Your boards"] == [
        "My Isle",
        "Łódź & 東京",
    ]


def test_a_folder_without_flock_works(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    body = {"board": "usa", "seats": [GREEDY] * 3}
    assert app_in(tmp_path).test_client().post("/api/new", json=body, headers=ORIGIN).json == {
        "game": "usa-1"
    }


def test_requests_name_no_code_and_no_file_outside_the_folder(ask, tmp_path_factory, tmp_path):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "board.json").write_text(json.dumps(grid_board()))
    (outside / "agent.py").write_text("raise SystemExit")
    Game().save(outside / "game.json")
    agent = f"{outside / 'agent.py'}:Agent"
    assert "no board" in ask("new", 400, board=str(outside / "board.json"), seats=[GREEDY] * 3)["problem"]
    assert "no agent" in ask("new", 400, board="usa", seats=[ANN, {"agent": agent}])["problem"]
    refused = ask("new", 400, board="usa", seats=[GREEDY] * 3, options={"variant": ""})
    assert "unknown option" in refused["problem"]
    for request, name in itertools.product(("show", "delete"), (outside / "game", f"../{outside.name}/game")):
        assert "no game" in ask(request, 400, game=str(name))["problem"]
    Game().save(tmp_path / "sent.json", names=[agent] * 4)
    assert "no agent" in ask("advance", 400, game="sent", version="0.0")["problem"]
    assert app_in(tmp_path).test_client().get("/server.py").status_code == 404


def test_another_site_cannot_drive_the_server(tmp_path):
    client = app_in(tmp_path).test_client()
    body = {"board": "usa", "seats": [GREEDY] * 3}
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Origin": "http://other.example", "Host": "other.example"},
    ):
        assert client.post("/api/new", json=body, headers=headers).status_code in (400, 403)
    assert client.get("/play.js", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    assert "default-src 'none'; script-src 'self';" in client.get("/").headers["Content-Security-Policy"]
    assert not [*tmp_path.glob("*.json")]


def test_the_command_takes_its_flags_to_the_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with socket.create_server((server.HOST, 0)) as busy:
        assert main(["play", "greedy", "--browser", "--port", str(busy.getsockname()[1])]) == 2
    assert main(["play", "--browser", "--save", "x.json"]) == main(["play", "--port", "1"]) == 2
    assert re.search("cannot use port.*\n.*--save cannot go.*\n.*--port goes only", capsys.readouterr().err)
    clients = []
    monkeypatch.setattr(server, "serve", lambda made, _: clients.append(server.make_app(made).test_client()))
    flags = ["--players", "2", "--seat", "1", "--variant", "generated:7", "--hidden-money"]
    assert main(["play", "mine=greedy", "--browser", *flags]) == 0
    home = clients[0].post("/api/home", json={}, headers=ORIGIN).json
    assert (home["form"]["seats"], home["form"]["options"]) == (
        [{"agent": "mine"}, {}],
        {"hidden_money": True},
    )
    assert clients[0].post("/api/new", json=home["form"], headers=ORIGIN).status_code == 200
    *built_in, mine = home["opponents"]
    assert (mine["name"], built_in[0]["name"]) == ("mine", "random")
    assert built_in[-1]["name"] == make_agent("search:policy=champion").name
    assert all(opponent["about"] for opponent in built_in)
