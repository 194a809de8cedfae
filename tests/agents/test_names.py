"""A name means one agent in every function, and its files are read once."""

import hashlib
import pickle
from pathlib import Path

import pytest

import pg_env
from pg_env.agents.loading import read
from pg_env.agents.names import SHIPPED, ClassName, Search, parse, split_names
from pg_env.agents.specs import make_agents

PASSER = "class Mine:\n    def choose(self, game):\n        return game.legal_moves()[{}]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.npz").write_bytes(SHIPPED["champion-2"].read_bytes())


def test_a_name_has_typed_fields():
    spec = parse(r"me = search:playouts=9,policy=C:\bots\my.py:Judge")
    assert (spec.kind, spec.label, spec.search) == ("class", "me", Search(playouts=9))
    assert spec.class_name == ClassName(r"C:\bots\my.py", "Judge") and spec.class_name.is_file
    assert parse("Champion-1: temperature = 0.5").temperature == 0.5


@pytest.mark.parametrize(
    "name", [" Champion-2", "me=champion-2", Path("champion-2"), "me=mine.npz", Path("mine.npz")]
)
def test_what_names_a_policy_as_an_agent_names_it_everywhere(name):
    game, policy = pg_env.Game(seed=0), pg_env.load_policy("champion-2")
    agent = pg_env.make_agent(name)
    assert agent.policy.digest == pg_env.load_policy(name).digest == policy.digest
    assert pg_env.PolicySearch(name).policy.digest == policy.digest
    for given in (name, agent):
        assert pg_env.analyse(game, policy=given, playouts=8) == pg_env.analyse(
            game, policy=policy, playouts=8
        )


@pytest.mark.parametrize("name", ["champion:temperature=1", "search:policy=champion"])
def test_settings_that_a_policy_alone_cannot_honour_are_refused(name):
    with pytest.raises(ValueError, match="make_agent takes"):
        pg_env.load_policy(name)
    with pytest.raises(ValueError, match="name the policy alone"):
        pg_env.analyse(pg_env.Game(), policy=name)


def test_a_file_that_several_agents_name_is_read_once(monkeypatch):
    whole = hashlib.sha256(Path("mine.npz").read_bytes()).hexdigest()
    read_bytes = Path.read_bytes

    def read_and_replace(path):
        content = read_bytes(path)
        Path("mine.npz").write_bytes(read_bytes(SHIPPED["champion-1"]))
        return content

    monkeypatch.setattr(Path, "read_bytes", read_and_replace)
    agents = make_agents(["mine.npz", "./mine.npz:temperature=1", f"search:policy={Path.cwd()}/mine.npz"])
    assert len({agent.policy.digest for agent in agents}) == 1
    assert [[*agent.files.values()] for agent in agents] == [[whole]] * 3


def test_a_spec_that_was_read_needs_its_files_no_longer():
    Path("mine.py").write_text(PASSER.format(-1))
    specs = pickle.loads(pickle.dumps([read(parse(name)) for name in ("mine.py:Mine", "mine.npz")]))
    Path("mine.py").write_text(PASSER.format(0))
    Path("mine.npz").unlink()
    game = pg_env.Game(seed=0)
    assert [pg_env.make_agent(spec).choose(game) for spec in specs] == [
        game.legal_moves()[-1],
        pg_env.make_agent("champion-2").choose(game),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["sweep/lr=0.1,seed=2/policy.npz"],
        ["self", "sweep/lr=0.1,seed=2/policy.npz:temperature=1", "a.npz", "league"],
        ["exec:perl bot.pl --weights 1,2"],
        ["bot=exec:perl bot.pl --weights 1,2", "self", "exec:./other", "greedy"],
        ["nobody", "greedy"],
    ],
)
def test_a_list_is_split_only_between_its_names(names):
    assert split_names(",".join(names)) == names
