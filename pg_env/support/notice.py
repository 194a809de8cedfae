"""Telling the user, once for each command, that kernels are being compiled."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_NOTICE_VARIABLE = "PG_ENV_COMPILING_NOTICE"


@cache
def announce_compiling() -> None:
    """Tell the user why nothing seems to happen, unless another process of this command has."""
    if notice := os.environ.get(_NOTICE_VARIABLE):
        try:
            Path(notice).touch(exist_ok=False)
        except OSError:
            return
    print("pg_env: compiling the rules; later runs start from the cache.", file=sys.stderr)


@contextmanager
def one_compiling_notice() -> Iterator[None]:
    """Let this process, and those that it starts meanwhile, say "compiling" once between them."""
    if _NOTICE_VARIABLE in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="pg_env-") as folder:
        notice = Path(folder, "compiling")
        if announce_compiling.cache_info().currsize:
            notice.touch()
        os.environ[_NOTICE_VARIABLE] = str(notice)
        try:
            yield
        finally:
            del os.environ[_NOTICE_VARIABLE]
