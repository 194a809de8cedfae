"""The docs of the rules state what the code does."""

from pathlib import Path

import pytest
from cases import MAPS

from pg_env import EXPANSIONS, VARIANTS, Game
from pg_env.components.board import Board, City, Table
from pg_env.components.rule_sets import RuleSet
from pg_env.envs.registry import env_id

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_variants_page_has_each_ones_id(variant):
    assert f"| `{variant}` | `{env_id(variant, 1)}` |" in (DOCS / "variants.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("variant", EXPANSIONS)
def test_the_expansions_page_has_each_ones_id_and_players(variant):
    row = f"| `{variant}` | `{env_id(variant, 1)}` | {min(Game(variant).board()['players'])} to 6 |"
    assert row in (DOCS / "expansions.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("overrides.md", [*RuleSet.model_fields]),
        ("boards.md", [*Board.model_fields, *Table.model_fields, *City.model_fields]),
    ],
)
def test_every_field_of_a_board_has_a_row(name, fields):
    rows = [line for line in (DOCS / name).read_text(encoding="utf-8").splitlines() if line.startswith("| `")]
    described = " ".join(row.split("|")[1] for row in rows)
    assert [field for field in fields if f"`{field}`" not in described] == []


@pytest.mark.parametrize("variant", ["germany", "outpost", *MAPS])
def test_every_key_of_the_snapshot_and_the_deal_is_described(variant):
    page, game = (DOCS / "data.md").read_text(encoding="utf-8"), Game(variant)
    assert [key for key in game.snapshot() | game.deal() if f"`{key}`" not in page] == []
