"""What schedulers, containers and shared file systems require."""

import errno
import os
import signal

import pytest

from pg_env.support.locks import lock_folder
from pg_env.support.signals import sigterm_as_interrupt
from pg_env.support.threads import core_count


def test_sigterm_unwinds_as_ctrl_c_does_and_then_ends_the_program():
    saved = []
    with pytest.raises(SystemExit, match="143"), sigterm_as_interrupt():
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)
            saved.append("work")
            raise
    assert saved == ["work"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_ctrl_c_stays_ctrl_c():
    with pytest.raises(KeyboardInterrupt), sigterm_as_interrupt():
        raise KeyboardInterrupt


@pytest.mark.parametrize("fault", [errno.ENOLCK, errno.ENOSYS])
def test_a_folder_without_flock_is_locked_and_a_refusal_names_the_lock(fault, tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(fault, os.strerror(fault))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with (
        lock_folder(tmp_path, "in use"),
        pytest.raises(ValueError, match=r"in use; .* delete the lock .*\.lock"),
    ):
        lock_folder(tmp_path, "in use")
    with lock_folder(tmp_path, "in use"):
        pass


def test_the_cores_keep_to_a_containers_quota(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert core_count() == 1
