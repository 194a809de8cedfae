import ast
import re
from pathlib import Path

import pytest

import pg_env

PACKAGE = Path(pg_env.__file__).parent
LAYERS = ["_version", "extras", "components", "engine", "encoding", "records", "game", "render", "agents"]
LAYERS += ["envs", "sb3", "tournament", "training", "bench", "cli", "__init__", "__main__"]
SOURCES = sorted(PACKAGE.rglob("*.py"))


def test_each_layer_imports_only_those_above_it():
    for path in SOURCES:
        layer = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pg_env."):
                assert LAYERS.index(node.module.split(".")[1]) <= layer, f"{path} imports {node.module}"


def test_no_kernel_tests_a_boards_name():
    kernels = [text for path in SOURCES if "\n@kernel" in (text := path.read_text(encoding="utf-8"))]
    assert len(kernels) > 20
    for text in kernels:
        assert not re.search(rf"""["']({"|".join(pg_env.VARIANTS)})["']""", text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["board", "mars"], "choose from germany, usa"),
        (["bench", "--players", "9"], "from 2 to 6"),
        (["bench", "--players", "many"], "--players"),
        (["bench", "--only", "everything"], "choose from simulate"),
        (["juggle"], "juggle"),
    ],
)
def test_the_command_refuses_bad_input_in_one_line(arguments, cause, capsys):
    from pg_env.cli import main

    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert len(printed.err.strip().splitlines()) == 1
    assert cause in printed.err
