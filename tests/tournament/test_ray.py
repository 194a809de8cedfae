"""On a real Ray, which binds to and contacts only 127.0.0.1."""

import json
import secrets
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from children import PATIENCE, wait_for

import pg_env
from pg_env.cli import main
from pg_env.support.signals import sigterm_as_interrupt
from pg_env.tournament.local_ray import local_ray

pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")


def test_a_ray_that_fails_to_start_gets_one_line(monkeypatch, capsys):
    def init(*_, **__):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr("ray.init", init)
    monkeypatch.setattr("ray.is_initialized", lambda: False)
    monkeypatch.setattr("ray.shutdown", lambda: None)
    assert main(["tournament", "greedy", "--games=4", "--ray=local"]) == 2
    assert capsys.readouterr().err.endswith(
        "pg-env: Ray at local: The current node timed out during startup.\n"
    )


@pytest.mark.parametrize("cluster", ["local", "127.0.0.1:6379", "head.invalid:6379"])
def test_ray_leaves_print_alone(monkeypatch, cluster):
    from ray._private.worker import hide_tqdm

    def init(*_, **__):
        hide_tqdm()  # as Ray does before it shows any message of a worker's
        raise Exception("no cluster")

    before = print
    monkeypatch.setattr("builtins.print", before)
    monkeypatch.setattr("ray.experimental.tqdm_ray._manager", None)
    monkeypatch.setattr("ray.init", init)
    monkeypatch.setattr("ray.is_initialized", lambda: False)
    monkeypatch.setattr("ray.shutdown", lambda: None)
    with pytest.raises(ChildProcessError, match="no cluster"):
        pg_env.run_tournament(["greedy"], games=4, ray=cluster)
    assert print is before


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one to the home folder
        with local_ray(2, object_store_memory=100 << 20, log_to_driver=False) as address:
            yield address


def test_the_command_gives_the_same_results_on_a_cluster(address, start):
    printed, error = start("greedy", "random", "--games=2100", "--json", "--ray", address).communicate()
    assert printed, error
    assert json.loads(printed) == pg_env.run_tournament(["greedy", "random"], games=2100)


def test_sigterm_still_lets_a_program_save_once_ray_has_started(address):
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    with pytest.raises(SystemExit, match="143"), sigterm_as_interrupt():
        signal.raise_signal(signal.SIGTERM)


def test_killing_a_worker_mid_run_changes_nothing(address, agent_file, tmp_path, no_plots):
    victim = tmp_path / "victim"
    file = agent_file(f"""
        class Mine:
            def choose(self, game):
                if game.to_move == 1 and game.snapshot()["round"] == 2 and random.random() < 0.2:
                    raise RuntimeError("a forfeit travels too")
                try:
                    os.symlink(str(os.getppid()), {str(victim)!r})
                    time.sleep(600)
                except FileExistsError:
                    return random.choice(game.legal_moves())
    """)
    settings = {"agents": [f"{file}:Mine", "greedy"], "players": 2, "games": 16, "max_rounds": 4, "seed": 0}

    def kill_the_worker():
        wait_for(victim.is_symlink)
        worker = psutil.Process(int(str(victim.readlink())))
        assert worker in psutil.Process().children(recursive=True)
        worker.kill()

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_the_worker)
        on_ray = pg_env.run_tournament(**settings, ray=address, out=tmp_path / "ray")
        killing.result(PATIENCE)
    assert on_ray == pg_env.run_tournament(**settings, workers=1, out=tmp_path / "local")
    assert on_ray["forfeits"]
    assert print.__module__ == "builtins"
    assert (tmp_path / "ray/games.jsonl").read_text() == (tmp_path / "local/games.jsonl").read_text()


def test_ray_stays_on_the_loopback_address(address):
    hosts, commands = set(), []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            commands += process.cmdline()
            hosts |= {end.ip for link in process.net_connections() for end in (link.laddr, link.raddr) if end}
    assert address.startswith("127.0.0.1:")
    assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}
    assert not any(word.endswith("dashboard.py") for word in commands)
