import ast
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from children import PATIENCE

import pg_env

PACKAGE = Path(pg_env.__file__).parent
ROOT = Path(__file__).parents[2]
SOURCES = sorted(PACKAGE.rglob("*.py"))


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names(source):
    """The private names that a module defines, and those that it uses as attributes or imports."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Attribute):
            sets_its_own = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
            (defined if sets_its_own else used).add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            used.update(alias.name for alias in node.names)
    return set(filter(is_private, defined)), set(filter(is_private, used))


def trespasses(packages):
    """Each use of a private name that belongs to another package. `packages` holds the sources of each."""
    names = {package: [private_names(source) for source in sources] for package, sources in packages.items()}
    owned = {package: set().union(*(defined for defined, _ in modules)) for package, modules in names.items()}
    return [
        f"{package} uses {name}"
        for package, modules in names.items()
        for _, used in modules
        for name in sorted(used - owned[package])
        if any(name in others for others in owned.values())
    ]


def test_no_package_or_script_touches_anothers_private_members():
    packages = defaultdict(list)
    for path in SOURCES:
        packages[path.relative_to(PACKAGE).parts[0]].append(path.read_text(encoding="utf-8"))
    for folder in ("agents", "benchmarks", "scripts"):
        for path in (ROOT / folder).glob("*.py"):
            packages[f"{folder}/{path.name}"].append(path.read_text(encoding="utf-8"))
    assert trespasses(packages) == []


@pytest.mark.parametrize("use", ["game._setup", "game._setup = 1", "self._setup", "from game import _setup"])
def test_the_check_of_private_members_notices(use):
    assert trespasses({"game": ["self._setup = 0", use], "envs": [use, "os._exit"]}) == ["envs uses _setup"]


def test_the_layers_hold():
    pytest.importorskip("importlinter")
    lint = "import sys; from importlinter.cli import lint_imports; sys.exit(lint_imports(no_cache=True))"
    linted = subprocess.run([sys.executable, "-c", lint], cwd=ROOT, capture_output=True, timeout=PATIENCE)
    assert linted.returncode == 0, linted.stdout.decode()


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
