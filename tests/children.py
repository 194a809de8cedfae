"""Child processes for tests: they hear Ctrl-C even when pytest does not, and no wait on them is endless."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
PATIENCE = 600  # seconds: enough to compile from a cold cache on a busy machine


class _Child(subprocess.Popen):
    def wait(self, timeout=None):
        return super().wait(PATIENCE if timeout is None else timeout)

    def communicate(self, input=None, timeout=None):
        return super().communicate(input, PATIENCE if timeout is None else timeout)


@contextmanager
def python(*arguments, env=None, **settings):
    """Starts Python with these arguments and this checkout, its output piped as text. Kills it afterwards."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with hearing_ctrl_c():
        child = _Child(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}),
            **defaults | settings,
        )
    with child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def hearing_ctrl_c():
    """A background job ignores SIGINT, and so would its children. Meanwhile, both take it as usual."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
