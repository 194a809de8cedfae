"""Bots in other languages."""

import json
import os
import pickle
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

import pg_env
from pg_env.agents.programs import Program, ProgramError
from pg_env.cli import main

pytestmark = pytest.mark.usefixtures("no_plots")

BOT = """
import json, os, subprocess, sys, time
fault, log = sys.argv[1], open(sys.argv[0] + ".log", "a", buffering=1)
print(json.dumps({"pid": os.getpid()}), file=log)
for line in sys.stdin:
    message = json.loads(line)
    log.write(line)
    if message["type"] == "hello":
        print(json.dumps({"protocol": 2 if fault == "future" else 1}), flush=True)
    elif message["type"] == "move":
        print("thinking of", fault, file=sys.stderr, flush=True)
        if fault == "mute":
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            print(json.dumps({"pid": helper.pid}), file=log)
            time.sleep(600)
        while fault == "flood":
            sys.stdout.write("x" * 10000)
        if fault == "exit":
            sys.exit(3)
        move = "build Atlantis" if fault == "cheat" and not message["refused"] else message["legal_moves"][0]
        print({"nonsense": "hello?", "empty": "{}"}.get(fault, json.dumps({"move": move})), flush=True)
"""
FAULTS = {
    "mute": ("time limit", "no answer within 2 s"),
    "flood": ("error", "a line of more than"),
    "exit": ("crash", "status 3"),
    "nonsense": ("error", "'hello?', which is no JSON object"),
    "cheat": ("illegal move", "Atlantis"),
}


@pytest.fixture
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my bot.py").write_text(BOT)
    return lambda fault: f"exec:{shlex.quote(sys.executable)} 'my bot.py' {fault}"


def logged():
    return [json.loads(line) for line in Path("my bot.py.log").read_text().splitlines()]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(not shutil.which("perl"), reason="needs Perl")
def test_the_example_plays_every_family_wherever_an_agent_is_named(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    spec = "bob=exec:perl agents/example_bot.pl"
    summary = pg_env.run_tournament([spec, "random"], ["germany", "outpost"], 2, games=2, max_rounds=4)
    assert (summary["agents"][0]["name"], summary["forfeits"]) == ("bob", [])
    agent, game = pg_env.make_agent(spec), pg_env.Game(seed=0)
    assert agent.choose(game) == pickle.loads(pickle.dumps(agent)).choose(game) == game.legal_moves()[0]
    assert pg_env.simulate("usa", [spec, "greedy"], 2, 0, max_rounds=3).truncated.all()


@pytest.mark.slow
def test_each_fault_forfeits_with_its_cause_and_leaves_no_process(bot):
    agents = {fault: bot(fault) for fault in FAULTS}
    summary = pg_env.run_tournament(agents, players=5, games=5, max_rounds=1, time_limit=2, workers=1)
    assert [(f["agent"], f["cause"], f["count"]) for f in summary["forfeits"]] == [
        (fault, cause, 5) for fault, (cause, _) in FAULTS.items()
    ]
    for forfeit in summary["forfeits"]:
        assert FAULTS[forfeit["agent"]][1] in forfeit["first_detail"]
        assert forfeit["first_detail"].endswith(f"thinking of {forfeit['agent']}")
    assert not any(is_running(entry["pid"]) for entry in logged() if "pid" in entry)


def test_the_messages_and_the_folder(bot):
    settings = {
        "agents": [f"{bot('cheat')} ; echo > shell", "greedy"],
        "players": 2,
        "games": 2,
        "out": "out",
    }
    settings |= {"max_rounds": 2, "retries": 1, "hidden_money": True, "workers": 1}
    summary = pg_env.run_tournament(**settings)
    assert (summary["forfeits"], Path("shell").exists()) == ([], False)
    _, hello, board, move, again, *_, end = messages = logged()
    assert hello == {"type": "hello", "protocol": 1}
    assert (board["board"], board["options"]["hidden_money"]) == (pg_env.Game().board(), True)
    assert move.keys() == {"type", "seat", "snapshot", "legal_moves", "seconds", "refused"}
    assert (move["refused"], "Atlantis" in again["refused"], end["type"]) == (None, True, "end")
    assert str(summary["seed"]) not in json.dumps(messages)
    assert main(["report", "out"]) == 0
    assert (pg_env.run_tournament(**settings), logged()) == (summary, messages)  # It was not started again.
    Path("my bot.py").write_text(BOT + "\n# edited")
    with pytest.raises(ValueError, match=r"has changed, in .*my bot\.py"):
        pg_env.run_tournament(**settings)


@pytest.mark.parametrize(("fault", "message"), [("future", "it greeted with"), ("empty", 'as its "move"')])
def test_outside_a_tournament_a_fault_raises(bot, fault, message):
    with pytest.raises(ValueError, match=message):
        pg_env.simulate("germany", [bot(fault), "greedy"], 1, 0)


DILIGENT = """
import json, os, sys, time
log = open(sys.argv[1], "a")  # It is written only when the program exits.
print(json.dumps(dict(os.environ)), file=log)
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        print(json.dumps({"protocol": 1}), flush=True)
    elif message["type"] == "move":
        print(json.dumps({"move": message["legal_moves"][0]}), flush=True)
    elif message["type"] == "end":
        time.sleep(0.1)
        print(json.dumps(message["result"]), file=log)
"""


@pytest.mark.parametrize("where", ["tournament", "pool", "simulate"])
def test_a_bot_has_the_users_environment_hears_every_result_and_may_exit(tmp_path, monkeypatch, where):
    monkeypatch.chdir(tmp_path)
    for name in ("OMP_NUM_THREADS", "PYTHONPATH", "PYTHONHASHSEED"):
        monkeypatch.delenv(name, raising=False)
    Path("bot.py").write_text(DILIGENT)
    agents = [f"exec:{shlex.quote(sys.executable)} bot.py log", "greedy"]
    if where == "pool":
        agents[0] = pg_env.OpponentPool(agents[:1])
    if where == "simulate":
        pg_env.simulate("germany", agents, 2, 0, max_rounds=2)
    else:
        pg_env.run_tournament(agents, players=2, games=2, max_rounds=2, workers=1)
    environment, *results = map(json.loads, Path("log").read_text().splitlines())
    for name in ("OMP_NUM_THREADS", "PYTHONPATH", "PYTHONHASHSEED", "PATH"):
        assert environment.get(name) == os.environ.get(name)
    assert [result["rounds"] for result in results] == [2, 2]


@pytest.mark.parametrize(
    ("ending", "was_killed"),
    [("os.kill(os.getpid(), 9)", True), ("sys.exit('its process ended with status -9')", False)],
)
def test_what_a_bot_prints_has_no_say_in_whether_it_was_killed(ending, was_killed):
    script = f"import os, sys; print('farewell', file=sys.stderr, flush=True); {ending}"
    with pytest.raises(ProgramError, match="farewell") as caught:
        Program(shlex.join([sys.executable, "-c", script])).start()
    assert (caught.value.cause, caught.value.was_killed) == ("crash", was_killed)
