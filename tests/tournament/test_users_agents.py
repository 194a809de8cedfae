"""Users' agents: repeatable whatever they remember, and harmless whatever they do."""

import json
import random
import signal
import sys
import time

import numpy as np
import psutil
import pytest
from children import wait_for

import pg_env
from pg_env.agents.importing import find_file
from pg_env.agents.policies.policy import Policy
from pg_env.cli import main
from pg_env.engine.play import seed_of_game
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame

pytestmark = pytest.mark.usefixtures("no_plots")

FAULTY = """
class Faulty:
    moves = 0

    def choose(self, game):
        self.moves += 1
        return self.fault() if self.moves == 3 and game.to_move == 0 else GREEDY.choose(game)

class Raises(Faulty):
    def fault(self):
        return 1 / 0

class Cheats(Faulty):
    def fault(self):
        return "build Atlantis"

class Silent(Faulty):
    def fault(self):
        print("{ not json")
        os.write(1, b"nor this")

class Asks(Faulty):
    def fault(self):
        return input()

class Exits(Faulty):
    def fault(self):
        sys.exit(0)

class Kills(Faulty):
    def fault(self):
        os.kill(os.getpid(), signal.SIGKILL)

class Forks(Faulty):
    def fault(self):
        if os.fork() == 0:
            time.sleep(600)
        os._exit(0)

class Loops(Faulty):
    def fault(self):
        while True:
            try:
                time.sleep(1)
            except Exception:
                pass

class Sticks(Faulty):
    def fault(self):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        return sum(range(10**15))  # holds the interpreter's lock

print("imported")
"""

CAUSES = {
    "Raises": "error",
    "Cheats": "illegal move",
    "Silent": "illegal move",
    "Asks": "error",
    "Exits": "error",
    "Kills": "crash",
    "Forks": "crash",
    "Loops": "time limit",
    "Sticks": "time limit",
}


@pytest.mark.slow
def test_every_fault_forfeits_its_game_and_nothing_more(agent_file, start, tmp_path, games_in):
    file, out = agent_file(FAULTY), tmp_path / "out"
    agents = [f"{file}:{name}" for name in CAUSES]
    process = start(
        *agents, "--players=3", "--games=9", "--time-limit=1", "--seed=0", "--json", "--out", out, "--records"
    )
    printed, error = process.communicate()
    assert process.returncode == 0, error
    assert "nor this" in error
    forfeits = {forfeit["agent"].rpartition(":")[2]: forfeit for forfeit in json.loads(printed)["forfeits"]}
    assert {name: (f["cause"], f["count"]) for name, f in forfeits.items()} == {
        name: (cause, 1) for name, cause in CAUSES.items()
    }
    assert "mine.py, line 17: ZeroDivisionError" in forfeits["Raises"]["first_detail"]
    for row in games_in(out):
        standings = list(zip(row["powered"], row["money"], strict=True))
        assert row["ranks"] == [3, 1 + (standings[2] > standings[1]), 1 + (standings[1] > standings[2])]
        record = pg_env.Game.load(out / "records" / f"{row['game']}.json")
        assert all(record.result()[key] == row[key] for key in ("money", "ranks", "forfeits"))
        game = game_of(RawGame.dealt(record.raw.setup, seed_of_game(0, row["deal"])))
        for decision, (seat, move) in enumerate(record.history()):
            if seat == 0 and decision >= row["forfeits"][0]["decision"]:
                assert move == pg_env.make_agent("greedy").choose(game)
            game.play(move)


def test_nobody_wins_a_game_that_all_forfeit(agent_file, capsys):
    file = agent_file("class Broken:\n    def choose(self, game): raise KeyError('[red]x\\x1b')")
    assert main(["tournament", f"{file}:Broken", "--games=4"]) == 0
    printed = capsys.readouterr().out
    assert printed.splitlines()[4].split()[1] == "0.0%"
    assert "forfeited 16 time(s) by error, first in game 0" in printed
    assert "[red]x" in printed


STATEFUL = """
shared = random.Random(1)

class Moody:
    calls = 0

    def __init__(self):
        self.mine = 0

    def choose(self, game):
        Moody.calls += 1
        self.mine += 1
        mood = Moody.calls + self.mine + shared.randrange(9) + random.randrange(9) + np.random.randint(9)
        moves = game.legal_moves()
        return moves[(mood + hash("text")) % len(moves)]

class Noisy:
    def act(self, observations, masks):
        return (masks * (np.random.random(masks.shape) + shared.random())).argmax(axis=1)
"""


def test_a_module_in_the_working_folder_comes_before_one_beside_an_earlier_agent(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    for folder, place in (("earlier", 0), ("here", -1)):
        (tmp_path / folder).mkdir()
        source = f"class Agent:\n    def choose(self, game):\n        return game.legal_moves()[{place}]\n"
        (tmp_path / folder / "namesake.py").write_text(source)
    pg_env.make_agent(f"{tmp_path / 'earlier' / 'namesake.py'}:Agent")
    monkeypatch.chdir(tmp_path / "here")
    assert find_file("namesake") == tmp_path / "here" / "namesake.py"
    game = pg_env.Game(seed=0)
    assert pg_env.make_agent("namesake:Agent").choose(game) == game.legal_moves()[-1]


@pytest.mark.parametrize("agents", [["mine.py:Moody", "mine:Moody"], ["mine.py:Noisy", "random"]])
def test_stateful_agents_repeat_for_any_number_of_workers(agent_file, tmp_path, monkeypatch, agents):
    agent_file(STATEFUL)
    monkeypatch.chdir(tmp_path)
    for workers in (1, 2):
        summary = pg_env.run_tournament(
            agents, players=2, games=48, max_rounds=5, seed=0, workers=workers, out=f"out{workers}"
        )
        assert summary["forfeits"] == []
    assert (tmp_path / "out1/games.jsonl").read_text() == (tmp_path / "out2/games.jsonl").read_text()


SPY = """
class Spy:
    def choose(self, game):
        assert len(game.history()) == game.raw.decisions
        with open(__file__ + ".log", "a") as log:
            print(json.dumps([os.getpid(), game.deal()["deck"], int(game.raw.states[0].seed)]), file=log)
        return GREEDY.choose(game)
"""


def test_users_code_gets_fresh_deals_a_drawn_seed_and_a_process_of_its_own(agent_file, tmp_path, games_in):
    file, out = agent_file(f"import json{SPY}"), tmp_path / "out"
    agents = [f"a={file}:Spy", f"b={file}:Spy"]
    summary = pg_env.run_tournament(
        agents, players=2, games=4, max_rounds=1, workers=1, records=True, out=out
    )
    assert summary["forfeits"] == []
    assert summary["fresh_deals"] and summary["seed"] > 10**6
    assert json.loads((out / "settings.json").read_text())["seed"] == summary["seed"]
    real = [json.loads(path.read_text()) for path in (out / "records").iterdir()]
    assert len({str(record["deal"]["deck"]) for record in real}) == 4
    processes, decks, seeds = zip(
        *map(json.loads, file.with_suffix(".py.log").read_text().splitlines()), strict=True
    )
    assert len(set(processes)) == 2 and not any(map(psutil.pid_exists, processes))
    assert not any(record["deal"]["deck"] in decks or record["seed"] in seeds for record in real)


def test_the_clock_counts_only_thinking_and_the_bank_runs_out(agent_file):
    file = agent_file("""
        from numba.core.compiler_lock import global_compiler_lock

        class Compiles:
            def __init__(self):
                self.has_compiled = time.sleep(0.6)

            def choose(self, game):
                if not self.has_compiled:
                    with global_compiler_lock:  # as Numba holds it
                        self.has_compiled = not time.sleep(1.6)
                    exec("import slow_library", {"__name__": "pg_env.late"})
                return game.legal_moves()[0]

        class Ponders:
            def choose(self, game):
                time.sleep(0.3)
                return game.legal_moves()[-1]
    """)
    agent_file("time.sleep(0.6)", "slow_library.py")
    agents = [f"compiles={file}:Compiles", f"ponders={file}:Ponders"]
    summary = pg_env.run_tournament(agents, players=2, games=2, max_rounds=2, time_limit=5, time_bank=0.5)
    (forfeit,) = summary["forfeits"]
    assert (forfeit["agent"], forfeit["cause"], forfeit["count"]) == ("ponders", "time limit", 2)
    assert "time bank of 0.5 s" in forfeit["first_detail"]


def test_objects_and_classes_play_as_copies():
    class Dice:
        def __init__(self, seed=0):
            self.random, self.moves = random.Random(seed), 0

        def choose(self, game):
            self.moves += 1
            return self.random.choice(game.legal_moves())

    one, other = Dice(1), Dice(2)
    summary = pg_env.run_tournament([one, other, one, Dice], games=4, max_rounds=3)
    assert [(a["name"], a["truncated"]) for a in summary["agents"]] == [
        ("Dice", 8),
        ("Dice #2", 4),
        ("Dice #3", 4),
    ]
    assert (summary["forfeits"], one.moves) == ([], 0)


@pytest.mark.parametrize(("fault", "cause"), [("return -1", "illegal move"), ("os._exit(3)", "crash")])
def test_a_fault_in_a_batch_falls_on_its_own_game(agent_file, tmp_path, games_in, fault, cause):
    opening = pg_env.Game("germany", 2, seed=0, max_rounds=3)
    file = agent_file(f"""
        class Policy:
            def act(self, observations, masks):
                return np.array([self.one(*row) for row in zip(observations, masks)])

            def one(self, observation, mask):
                if observation.tolist() == {opening.observe().tolist()}:
                    {fault}
                return np.flatnonzero(mask)[-1]
    """)
    out = tmp_path / "out"
    pg_env.run_tournament(
        [f"{file}:Policy", "greedy"], players=2, games=8, max_rounds=3, seed=0, fresh_deals=False, out=out
    )
    forfeits = [(game["deal"], f["seat"], f["cause"]) for game in games_in(out) for f in game["forfeits"]]
    assert forfeits == [(0, opening.to_move, cause)]


def test_a_worker_killed_from_outside_is_not_the_agents_fault(agent_file, tmp_path):
    file = agent_file(f"""
        class Unlucky:
            def choose(self, game):
                if game.to_move == 1 and not os.path.exists({str(tmp_path / "once")!r}):
                    open({str(tmp_path / "once")!r}, "w").close()
                    os.kill(os.getpid(), signal.SIGKILL)
                game.history()
                return GREEDY.choose(game)
    """)
    agents = [f"{file}:Unlucky", "heuristic"]
    killed, calm = (pg_env.run_tournament(agents, players=2, games=2, seed=0, workers=1) for _ in range(2))
    assert (tmp_path / "once").exists()
    assert killed == calm


@pytest.mark.parametrize(
    ("source", "message"),
    [("sys.exit(0)", "SystemExit"), ("os._exit(0)", "process ended"), ("", "has no Mine")],
)
def test_an_agent_that_cannot_load_is_refused_before_anything_is_written(
    agent_file, tmp_path, source, message
):
    with pytest.raises(ValueError, match=f"mine.py:Mine.*{message}"):
        pg_env.run_tournament([f"{agent_file(source)}:Mine", "greedy"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_entrant_exits_as_a_program_does_and_its_children_get_the_users_environment(
    agent_file, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    file = agent_file("""
        import atexit, builtins
        LOG = open(__file__ + ".log", "a")
        atexit.register(open, __file__ + ".exited", "w")

        class Logs:
            def choose(self, game):
                assert "PYTHONPATH" not in os.environ and builtins.__import__.__module__ == "builtins"
                return game.legal_moves()[0]

            def on_game_end(self, game, seat):
                print(seat, file=LOG)
    """)
    summary = pg_env.run_tournament([f"{file}:Logs", "greedy"], players=2, games=20, max_rounds=1, workers=1)
    assert summary["forfeits"] == []
    assert len(file.with_suffix(".py.log").read_text().split()) == 20
    assert file.with_suffix(".py.exited").exists()


@pytest.mark.parametrize("with_entrants", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_pause_of_the_command_forfeits_nothing(agent_file, start, tmp_path, with_entrants):
    file = agent_file("""
        class Quick:
            def choose(self, game):
                if not os.path.exists(__file__ + ".moving"):
                    open(__file__ + ".moving", "w").close()
                    time.sleep(0.3)
                return game.legal_moves()[0]
    """)
    words = ["--players=2", "--games=2", "--max-rounds=1", "--workers=1", "--time-limit=1", "--json"]
    command = start(f"{file}:Quick", "greedy", *words)
    wait_for(file.with_suffix(".py.moving").exists)
    paused = [psutil.Process(command.pid)]
    if with_entrants:  # as a scheduler does, while Ctrl-Z reaches only the command
        paused += paused[0].children()
    for process in paused:
        process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    for process in paused:
        process.send_signal(signal.SIGCONT)
    assert json.loads(command.communicate()[0])["forfeits"] == []


class Counts:
    """It has memory, and what it plays depends on all that it has seen."""

    observation = "choices"

    def initial_state(self, count):
        return np.zeros(count, np.int64)

    def act(self, observations, masks, state):
        state = state + masks.sum(axis=1)
        return state % masks.sum(axis=1), state


@pytest.mark.parametrize("time_limit", [None, 60])
def test_an_agent_with_memory_plays_the_games_of_simulate(tmp_path, games_in, time_limit):
    agents = {"counts": Counts, "greedy": "greedy"}
    options = {"max_rounds": 4, "bids": "all"}
    pg_env.run_tournament(agents, games=8, seed=0, workers=1, time_limit=time_limit, out=tmp_path, **options)
    for game in games_in(tmp_path):
        same = pg_env.simulate(
            "germany", [agents[name] for name in game["agents"]], game["deal"] + 1, 0, **options
        )
        assert (game["money"], game["forfeits"]) == (same.money[-1].tolist(), [])


def test_a_pool_of_built_in_agents_plays_the_games_of_simulate(tmp_path, games_in):
    agents = {"pool": pg_env.OpponentPool(["random", "heuristic"]), "greedy": "greedy"}
    pg_env.run_tournament(agents, players=2, games=6, out=tmp_path)
    for game in games_in(tmp_path):
        same = pg_env.simulate("germany", [agents[name] for name in game["agents"]], game["deal"] + 1, 0)
        assert game["money"] == same.money[-1].tolist()


def test_a_pool_with_a_users_code_draws_one_agent_for_a_whole_game(agent_file):
    file = agent_file("""
        class Quits:
            def choose(self, game):
                assert game.snapshot()["round"] == 1, "it has come in late"
                return "hm"
    """)
    pool = {f"{file}:Quits": 1, "greedy": 3}
    (forfeit,) = pg_env.run_tournament([pool, "greedy"], players=2, games=100, seed=0, workers=1)["forfeits"]
    assert forfeit["cause"] == "illegal move"
    assert 12 < forfeit["count"] < 38


def test_retries_are_refused_where_no_entrant_can_be_asked_again(tmp_path):
    with pytest.raises(ValueError, match="retries are for agents with choose"):
        pg_env.run_tournament([Counts, "greedy"], retries=1, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


class Peeks:
    def choose(self, game):
        assert game.snapshot()["money"].count(None) == game.players - 1
        return "seen nothing"


def test_in_a_pool_a_policy_counts_hidden_money_and_a_users_code_sees_none(tmp_path, games_in):
    counter = Policy(pg_env.load_policy("champion-2").network, "", {}, counts_money=True)
    agents = {"pool": pg_env.OpponentPool([counter, Peeks], [3, 1]), "a": "heuristic", "b": "heuristic"}
    summary = pg_env.run_tournament(
        agents, players=3, games=12, seed=0, workers=1, out=tmp_path, hidden_money=True
    )
    assert [forfeit["cause"] for forfeit in summary["forfeits"]] == ["illegal move"]
    counted = [game for game in games_in(tmp_path) if not game["forfeits"]]
    assert counted
    for game in counted:
        table = [counter if name == "pool" else "heuristic" for name in game["agents"]]
        same = pg_env.simulate("germany", table, game["deal"] + 1, 0, hidden_money=True)
        assert game["money"] == same.money[-1].tolist()


class KeepsItsStreams:
    streams = None

    def choose(self, game):
        streams = game.raw.states["streams"][0, : game.players].tolist()
        assert self.streams in (None, streams)
        self.streams = streams
        return game.legal_moves()[0]


def test_an_agent_that_an_entrant_asks_draws_alike_all_game():
    summary = pg_env.run_tournament([KeepsItsStreams, "greedy"], players=2, games=2, max_rounds=3, workers=1)
    assert summary["forfeits"] == []
