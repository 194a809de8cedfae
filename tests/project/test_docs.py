"""Run the docs' Python blocks and `pg-env` lines, and follow their links."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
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


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=name)
def test_snippets_run(page, tmp_path):
    if re.search(r"sb3|train", script(page)) and not find_spec("sb3_contrib"):
        pytest.skip("needs the train extra")
    (tmp_path / "page.py").write_text(script(page), encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "page.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
