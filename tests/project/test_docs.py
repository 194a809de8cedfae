"""Run the docs' Python blocks and `pg-env` lines, and follow their links."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import children
import pytest

import pg_env

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUN_ELSEWHERE = {"libraries.md"}  # by tests/libraries, which also judges what its examples learn
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script(page):
    """One program for the page, so that its blocks share their names and their files."""
    parts = []
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            parts.append(block)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("pg-env "):
                command = f"{shlex.quote(sys.executable)} -m pg_env {line.removeprefix('pg-env ')}"
                parts.append(f"__import__('subprocess').run({command!r}, shell=True, check=True)")
    return "\n".join(parts)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if script(p) and p.name not in RUN_ELSEWHERE], ids=name)
def test_snippets_run(page, tmp_path):
    if re.search(r"sb3|train", script(page)) and not find_spec("sb3_contrib"):
        pytest.skip("needs the train extra")
    (tmp_path / "page.py").write_text(script(page), encoding="utf-8")
    with children.python("page.py", cwd=tmp_path, stdin=subprocess.DEVNULL) as child:
        _, errors = child.communicate()
    assert child.returncode == 0, errors


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_citation_names_this_version():
    assert f"\nversion: {pg_env.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
