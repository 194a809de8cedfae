"""A pytest plugin that leaves out the tests that have already passed, as listed in the file $PASSED_TESTS."""

import os
from pathlib import Path

PASSED = Path(os.environ["PASSED_TESTS"])


def pytest_collection_modifyitems(config, items):
    passed = set(PASSED.read_text(encoding="utf-8").splitlines())
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid in passed])
    items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter, config):
    if not hasattr(config, "workerinput"):
        with PASSED.open("a", encoding="utf-8") as file:
            file.writelines(f"{report.nodeid}\n" for report in terminalreporter.stats.get("passed", []))
