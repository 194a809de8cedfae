"""Each agent sees its own files, and a tournament notices an edit to any of them."""

import json
import pickle
import sys
from pathlib import Path

import children
import pytest

import pg_env

pytestmark = pytest.mark.usefixtures("no_plots")

# Each way of importing must give the name of the agent's own folder.
AGENT = """
import importlib, os, pickle, runpy, sys
HERE = os.path.dirname(__file__)
sys.path.insert(0, os.path.join(HERE, "vendor"))
import helper

class Agent:
    def __init__(self):
        self.brain = helper.Brain()

    def choose(self, game):
        import vendored
        from late import WHO
        from loose import part
        from package.inner import name
        found = [self.brain.who(), WHO, vendored.WHO, part.WHO, name(), importlib.import_module("named").WHO]
        found += [pickle.loads(b"chelper\\nBrain\\n)R.").who(), runpy.run_path(HERE + "/script.py")["WHO"]]
        assert set(found) == {os.path.basename(HERE)}, found
        return game.legal_moves()[0]
"""
PLAIN = ("late.py", "named.py", "script.py", "vendor/vendored.py", "loose/part.py", "package/__init__.py")
SPECS = ["north/agent.py:Agent", "south/agent.py:Agent"]


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for who in ("north", "south"):
        files = dict.fromkeys(PLAIN, f"WHO = {who!r}") | {
            "agent.py": AGENT,
            "helper.py": f"class Brain:\n    def who(self): return {who!r}",
            "package/inner.py": "def name():\n    import package\n    return package.WHO",
            "random.py": "raise ImportError('Python has its own')",
        }
        for name, text in files.items():
            Path(who, name).parent.mkdir(parents=True, exist_ok=True)
            Path(who, name).write_text(text)
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if name == "loose" or str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


def test_outside_a_tournament_an_agent_never_gets_anothers_module():
    game = pg_env.Game("germany", seed=0)
    assert pg_env.make_agent(SPECS[0]).choose(game) == game.legal_moves()[0]
    with pytest.raises(ValueError, match=r"would be .*north.*rename one"):
        pg_env.make_agent(SPECS[1])


def test_an_agent_from_a_file_survives_pickling():
    Path("agent.pkl").write_bytes(pickle.dumps(pg_env.make_agent(SPECS[0])))
    script = "import pickle, pg_env; print(pickle.load(open('agent.pkl', 'rb')).choose(pg_env.Game(seed=0)))"
    with children.python("-c", script) as child:
        printed, error = child.communicate()
    assert printed.strip() == pg_env.Game(seed=0).legal_moves()[0], error


def test_an_entrant_lacking_a_module_does_not_get_anothers():
    Path("south/helper.py").unlink()
    pg_env.make_agent(SPECS[0])
    with pytest.raises(ValueError, match="No module named 'helper'"):
        pg_env.run_tournament(SPECS[1:], games=4)


def test_a_module_that_the_program_imports_from_the_same_file_is_shared(tmp_path):
    Path("beside.py").write_text("import knob\nclass Agent:\n    def choose(self, game): return knob.move")
    Path("knob.py").write_text("move = None")
    sys.path.insert(0, str(tmp_path))
    agent, game = pg_env.make_agent("beside.py:Agent"), pg_env.Game("germany", seed=0)
    sys.modules.pop("knob").move = game.legal_moves()[-1]
    assert agent.choose(game) == game.legal_moves()[-1]


def test_modules_and_objects_keep_to_their_own_files_in_a_tournament():
    for who in ("north", "south"):
        Path(who, "module.py").write_text(AGENT.replace("import helper", "sys.path += [HERE]\nimport helper"))
    agents = ["north.module:Agent", "south.module:Agent", pg_env.make_agent(SPECS[0]), SPECS[1]]
    assert pg_env.run_tournament(agents, games=4, max_rounds=1, workers=1)["forfeits"] == []


def test_an_edit_to_any_file_that_an_entrant_imported_is_refused():
    settings = {"agents": SPECS, "players": 2, "games": 4, "max_rounds": 1, "out": "out"}
    summary = pg_env.run_tournament(**settings)
    assert summary["forfeits"] == []
    watched = {
        tuple(entry[:2]) for entry in json.loads(Path("out/settings.json").read_text())["agent_imports"]
    }
    imported = {*PLAIN, "helper.py", "package/inner.py"} - {"script.py"}
    assert watched == {(spec, name) for spec in SPECS for name in imported}
    for file in (Path("south/agent.py"), Path("south/named.py")):
        original = file.read_text()
        file.write_text(original + "\nLEVEL = 2")
        with pytest.raises(ValueError, match=r"the agent south/agent\.py:Agent has changed"):
            pg_env.run_tournament(**settings)
        file.write_text(original)
    Path("south/notes.py").write_text("Nothing imports this.")
    assert pg_env.run_tournament(**settings) == summary
