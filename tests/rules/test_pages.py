"""The docs of the rules state what the code does."""

from pathlib import Path

import pytest

from pg_env import VARIANTS, Game
from pg_env.envs.registry import env_id

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variants_page_has_its_id_and_spaces(variant):
    page = (DOCS / "variants" / f"{variant}.md").read_text(encoding="utf-8")
    layouts = [Game(variant, players).layout for players in range(2, 7)]
    assert f"`{env_id(variant)}`" in page
    assert f"| Observation size | {' | '.join(str(each.observation_size) for each in layouts)} |" in page
    assert f"| Actions | {' | '.join(str(each.action_count) for each in layouts)} |" in page


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_every_key_of_the_snapshot_and_the_deal_is_described(variant):
    page, game = (DOCS / "rules.md").read_text(encoding="utf-8"), Game(variant)
    assert [key for key in game.snapshot() | game.deal() if f"`{key}`" not in page] == []
