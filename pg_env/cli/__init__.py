"""The `pg-env` command. Each module here that has a function of its own name is a subcommand."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from pg_env._version import __version__
from pg_env.extras import MissingExtraError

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
    """Bad input gets one line on standard error, and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        return app(arguments, prog_name="pg-env", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except (ValueError, OSError, MissingExtraError) as error:
        message = str(error)
    except Exception as error:
        if not hasattr(error, "format_message"):  # a usage error, whose class Typer does not export
            raise
        message = error.format_message()
    print(f"pg-env: {' '.join(message.splitlines())}", file=sys.stderr)
    return 2
