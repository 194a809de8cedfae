"""Optional dependencies."""

from importlib.util import find_spec


class MissingExtraError(ImportError):
    """Says which extra to install."""


def require(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs {module}, from the '{extra}' extra: "
                f'in pg_env\'s folder, run pip install ".[{extra}]"'
            )
