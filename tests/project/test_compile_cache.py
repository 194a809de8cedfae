"""On a copy of the package, through its smallest kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from children import PATIENCE

import pg_env
from pg_env.engine.play import seed_of_game
from pg_env.support.notice import announce_compiling, one_compiling_notice

pytestmark = pytest.mark.skipif("NUMBA_DISABLE_JIT" in os.environ, reason="nothing is compiled")

SEED_OF_GAME = "from pg_env.engine.play import seed_of_game; print(seed_of_game(1, 2))"
CALLEE, CONSTANTS = "pg_env/engine/chance.py", ("0xBF58476D1CE4E5B9", "0xBF58476D1CE4E5B7")


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(Path(pg_env.__file__).parent, tmp_path / "pg_env", ignore=lambda *_: ["__pycache__"])
    return tmp_path


def change_the_callee(folder):
    (folder / CALLEE).write_text((folder / CALLEE).read_text().replace(*CONSTANTS))


def run(folder, program=SEED_OF_GAME, **variables):
    """Returns the kernel's result, and whether it was compiled."""
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    settings = {"capture_output": True, "text": True, "check": True, "timeout": PATIENCE}
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, **settings)
    return int(done.stdout), "compiling" in done.stderr


def test_the_cache_is_used_until_a_callee_is_edited_or_it_is_damaged(copy):
    first, compiled = run(copy)
    assert compiled
    assert run(copy) == (first, False)
    for cached in copy.rglob("*.nbc"):
        cached.write_bytes(cached.read_bytes()[:40])
    assert run(copy) == (first, True)
    change_the_callee(copy)
    edited, compiled = run(copy)
    assert compiled
    assert edited != first


def test_code_that_could_not_be_saved_leaves_no_stale_code(copy):
    first, _ = run(copy)
    change_the_callee(copy)
    disk_is_full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); "
    # Python itself would leave its bytecode files cut short.
    edited, _ = run(copy, disk_is_full + SEED_OF_GAME, PYTHONDONTWRITEBYTECODE="1")
    assert edited != first
    assert run(copy) == (edited, True)


def test_code_imported_before_an_edit_is_not_kept_as_the_edited_code(copy):
    edit = f"import pg_env.engine.play, pathlib; callee = pathlib.Path({CALLEE!r}); "
    edit += f"callee.write_text(callee.read_text().replace{CONSTANTS}); "
    assert run(copy, edit + SEED_OF_GAME)[0] != run(copy)[0]


def test_the_processes_of_one_command_announce_compiling_once(capfd):
    announce_compiling.cache_clear()
    worker = [sys.executable, "-c", "from pg_env.support import notice; notice.announce_compiling()"]
    with one_compiling_notice():
        subprocess.run(worker, check=True, timeout=PATIENCE)
        announce_compiling()
    assert capfd.readouterr().err.count("compiling") == 1


def test_it_works_with_nowhere_to_write(copy):
    # A file in each folder's place stops even root, whom permissions do not.
    for folder in [path for path in copy.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (copy / "home").touch()
    seed, compiled = run(copy, HOME=str(copy / "home"), XDG_CACHE_HOME=str(copy / "home"))
    assert (seed, compiled) == (seed_of_game(1, 2), True)
    assert not list(copy.rglob("*.nbc"))


def test_a_read_only_cache_is_read_and_new_kernels_go_to_the_users(copy):
    first, _ = run(copy)
    stored = sorted(copy.rglob("*.nbc"))
    # Permissions do not stop root, so the test of the package's folder is made to fail.
    read_only = "from pg_env.support import cache; real = cache.is_writable; "
    read_only += "cache.is_writable = lambda folder: folder.name != 'kernels' and real(folder); "
    home = {"HOME": str(copy / "home"), "XDG_CACHE_HOME": str(copy / "home")}
    assert run(copy, read_only + SEED_OF_GAME, **home) == (first, False)
    change_the_callee(copy)
    edited, _ = run(copy, read_only + SEED_OF_GAME, **home)
    assert run(copy, read_only + SEED_OF_GAME, **home) == (edited, False)
    assert len(list((copy / "home").rglob("*.nbc"))) == len(stored)


def test_one_more_entry_does_not_compile_its_callees_again(copy):
    first, _ = run(copy)
    for cached in copy.rglob("pg_env.engine.play.*.nbc"):
        cached.unlink()
    loaded = "; from pg_env.engine.chance import game_seed; assert game_seed.stats.cache_hits"
    assert run(copy, SEED_OF_GAME + loaded) == (first, True)
