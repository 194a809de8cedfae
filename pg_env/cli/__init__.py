"""The `pg-env` command. Each module here that has a function of its own name is a subcommand."""

import errno
import importlib
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

from pg_env._version import __version__
from pg_env.support.extras import MissingExtraError
from pg_env.support.notice import one_compiling_notice
from pg_env.support.signals import sigterm_as_interrupt

_FAILED_WRITES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _found in pkgutil.iter_modules(__path__):
    if _command := getattr(importlib.import_module(f"{__name__}.{_found.name}"), _found.name, None):
        app.command()(_command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Power Grid as a reinforcement-learning environment."""
    if version or context.invoked_subcommand is None:
        print(__version__ if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input or a failed write gets one line on standard error, and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"pg-env: warning: {message}\n"
    try:
        with one_compiling_notice(), sigterm_as_interrupt():
            status = app(arguments, prog_name="pg-env", standalone_mode=False) or 0
        print(end="", flush=True)
        return status
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except (Exception, SystemExit) as error:
        message = _explain(error)
        if message is None:
            raise
    with suppress(OSError):
        print(f"pg-env: {' '.join(message.splitlines())}", file=sys.stderr)
    for stream, descriptor in ((sys.__stdout__, 1), (sys.__stderr__, 2)):
        try:
            print(end="", file=stream, flush=True)
        except OSError:  # Python would try again as it exits, complain, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return 2


def _explain(error: BaseException) -> str | None:
    if isinstance(error, OSError) and error.errno in _FAILED_WRITES and error.filename is None:
        return f"{error}: standard output"  # Every file's writer has given its name.
    if isinstance(error, ValueError | OSError | MissingExtraError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if hasattr(error, "format_message"):  # A usage error, whose class Typer does not export.
        return error.format_message()
    # Typer and Rich answer a closed pipe by exiting, and PyTorch a full disk by a RuntimeError.
    cause = error.__context__
    failed_write = isinstance(cause, OSError) and cause.errno in _FAILED_WRITES
    return _explain(cause) if cause and failed_write else None
