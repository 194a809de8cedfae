"""A tiny soak. It has its own process, because it compiles the kernels with bounds checks."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "soak.py"


def test_a_few_games_of_every_variant_show_no_fault():
    done = subprocess.run([sys.executable, SCRIPT, "105"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("no fault in 105 games")
