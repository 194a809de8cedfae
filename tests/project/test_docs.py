"""Run the docs' Python blocks and `pg-env` lines, and follow their links."""

import json
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.request import Request, urlopen

import children
import pytest

import pg_env

ROOT = Path(__file__).parents[2]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "agents").glob("*.md"))]
RUN_ELSEWHERE = {"libraries.md", "tutorial.md"}  # tests/libraries also judges what its examples learn.
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A test changes nothing in a page but these budgets.
SHORTER = {
    "learn(1_500_000)": "learn(4096)",
    "1000, seed=10**6": "8, seed=10**6",
    "2000, seed=10**6": "8, seed=10**6",
    "evaluate model.zip": "evaluate model.zip --games 1 --workers 1",
}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def script(page):
    """One program for the page, so that its blocks share their names and their files. It starts no server."""
    parts = []
    for language, block in blocks(page):
        for long, short in SHORTER.items():
            block = block.replace(long, short)
        if language == "python":
            parts.append(block)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("pg-env ") and "--browser" not in line:
                command = f"{shlex.quote(sys.executable)} -m pg_env {line.removeprefix('pg-env ')}"
                parts.append(f"__import__('subprocess').run({command!r}, shell=True, check=True)")
    return "\n".join(parts)


def name(page):
    return page.relative_to(ROOT).as_posix()


def run(page, folder):
    if re.search(r"sb3|train", script(page)) and not find_spec("sb3_contrib"):
        pytest.skip("needs the train extra")
    (folder / "page.py").write_text(script(page), encoding="utf-8")
    with children.python("page.py", cwd=folder, stdin=subprocess.DEVNULL) as child:
        output, errors = child.communicate()
    assert child.returncode == 0, errors
    return output


@pytest.mark.parametrize("page", [p for p in PAGES if script(p) and p.name not in RUN_ELSEWHERE], ids=name)
def test_snippets_run(page, tmp_path):
    run(page, tmp_path)


@pytest.mark.slow
def test_the_tutorial_trains_and_scores_a_model_and_seats_it_in_the_browser(tmp_path):
    assert "champion-1" in run(TUTORIAL, tmp_path)
    (play,) = [block.split()[1:] for _, block in blocks(TUTORIAL) if "--browser" in block]
    no_window = {"BROWSER": f"{shlex.quote(sys.executable)} -c '' %s"}
    with children.python("-m", "pg_env", *play, "--port", 0, cwd=tmp_path, env=no_window) as server:
        address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
        assert address, server.communicate()[1]
        headers = {"Origin": address[0], "Content-Type": "application/json"}
        with urlopen(Request(f"{address[0]}/api/home", b"{}", headers), timeout=children.PATIENCE) as answer:
            assert json.load(answer)["form"]["seats"] == [{}] + [{"agent": "model.zip"}] * 3


def test_the_stock_learners_have_the_settings_that_are_measured():
    (_, measured), *_ = blocks(README)
    assert measured.partition("import pg_env\n\n")[2].partition("print(")[0] in TUTORIAL.read_text("utf-8")
    masked = (ROOT / "agents" / "maskable_ppo.py").read_text(encoding="utf-8")
    for pattern in (r"num_envs=\d+", r"settings = .*", r"PPO\(.*?\)", r"\d_\d00_000"):
        assert re.findall(pattern, measured) == re.findall(pattern, masked) != []


def test_the_readmes_first_command_plays_a_tournament_and_ends(tmp_path):
    command = re.search(r"^pip install \. && pg-env (.*)", README.read_text(encoding="utf-8"), re.MULTILINE)
    with children.python(
        "-m", "pg_env", *command[1].split(), cwd=tmp_path, stdin=subprocess.DEVNULL
    ) as child:
        table, errors = child.communicate()
    assert child.returncode == 0, errors
    assert table.count("%") >= 4 and "champion" in table


def test_the_readme_counts_the_boards():
    assert f" {len(pg_env.VARIANTS + pg_env.EXPANSIONS)} built-in boards" in README.read_text(
        encoding="utf-8"
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text(encoding="utf-8"))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [to for to, _ in targets if not to.exists()] == []
    assert [(to, anchor) for to, anchor in targets if anchor and anchor not in anchors(to)] == []


def test_the_citation_names_this_version():
    assert f"\nversion: {pg_env.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
