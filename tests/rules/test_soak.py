"""A tiny soak. It has its own process, because it compiles the kernels with bounds checks."""

import children
import pytest


@pytest.mark.slow
def test_a_few_games_of_every_board_show_no_fault():
    with children.python(children.ROOT / "scripts" / "soak.py", 250) as soak:
        report, errors = soak.communicate()
    assert soak.returncode == 0, report + errors
    assert report.startswith("no fault in 250 games")
