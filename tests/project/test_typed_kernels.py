"""The records that kernels read are declared once, for NumPy and for mypy."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import pg_env
from pg_env.engine.moves import argument_of, kind_of, pack, run_argument, slot_and_mix
from pg_env.engine.state import RUN
from pg_env.support.structs import Flag, Int16s, Int32, Struct, dtype_of

KERNEL = """
from pg_env.engine.classic.state import Rules, State

def funds(s: State, r: Rules) -> int:
    return s.monney[s.seet] + s.workers[0] + r.end_city + s.money[s.seat] + s.fuel[0, 0] + r.end_cities
"""


def test_mypy_refuses_misspelt_fields_and_those_of_the_other_family(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(Path(pg_env.__file__).parents[1]))
    settings = tmp_path / "mypy.ini"
    settings.write_text(
        "[mypy]\nfollow_imports = silent\nignore_missing_imports = True\nno_site_packages = True\n"
        "[mypy-pg_env,pg_env.support.jit,pg_env.engine.moves]\nfollow_imports = skip\n"
    )
    report, _, _ = api.run(["--config-file", str(settings), "--cache-dir", str(tmp_path), "-c", KERNEL])
    refused = [line.split('"')[3] for line in report.splitlines() if "has no attribute" in line]
    assert sorted(refused) == ["end_city", "monney", "seet", "workers"], report


def test_a_dtype_has_the_fields_of_its_class_and_of_its_bases():
    class Company(Struct):
        money: Int32

    class Utility(Company):
        fuel: Annotated[Int16s, 2, 3]
        bankrupt: Flag
        parent: Company

    dtype = dtype_of(Utility)
    expected = {"money": "i4", "fuel": ("i2", (2, 3)), "bankrupt": "?", "parent": dtype_of(Company)}
    assert {name: dtype[name] for name in dtype.names} == {k: np.dtype(v) for k, v in expected.items()}


def test_a_packed_move_unpacks():
    move = pack(RUN, run_argument(2, 19))
    assert (kind_of(move), slot_and_mix(argument_of(move))) == (RUN, (2, 19))
