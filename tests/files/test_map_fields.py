"""The fields that the larger maps brought: what they refuse, and the names of several boards."""

import re

import pytest

from pg_env import VARIANTS, Game, generate_board
from pg_env.components.built_in import built_in_board
from pg_env.components.names import expand_variants
from pg_env.components.zones import islands, zones

NORTH_COAL = {"coal": {"start": 0, "prices": [1, 2], "refill": {"4": [1, 1, 1]}}}
WIND = {"number": 7, "fuel": "none", "burns": 0, "powers": 1}


@pytest.mark.parametrize(
    ("variant", "overrides", "cause"),
    [
        ("china", {"discount": True}, "discount: cannot be combined with planned_market"),
        ("china", {"market_size": 6}, "market_size: cannot be combined with planned_market"),
        ("china", {"boxed": 2}, "planned_market boxes no card at random"),
        ("china", {"planned_market": {"in_order_to": 6, "with_step3_to": 9}}, "a plant for each player"),
        ("korea", {"oil_glut": True}, "oil_glut: cannot be combined with north_fuels"),
        ("india", {"step3_surcharge": 1}, "step3_surcharge: cannot be combined with price_limits"),
        ("india", {"price_limits": [5, 3, 8]}, "price_limits: must not fall"),
        ("australia", {"must_power": True}, "must_power: cannot be combined with uranium_market"),
        ("australia", {"link_cost_limit": 0}, "links must join every city"),
        ("uk_ireland", {"crossing_cost": 0}, "links must join every city"),
        ("middle_east", {"step2_cities": 7}, "step2_cities: cannot be combined with step3_card_starts_step2"),
        ("middle_east", {"boxed_when_barred": [4]}, "plant 4 burns none of the step1_barred_fuels"),
        ("germany", {"jump": True}, "jump: does nothing without first_cities"),
        ("germany", {"crossing_cost": 20}, "crossing_cost: needs a map of 2 to 4 islands"),
        ("germany", {"first_cities": ["Atlantis"]}, "first_cities: unknown city 'Atlantis'"),
        ("germany", {"first_cities": ["Berlin"]}, "and for everybody's first"),
        ("germany", {"foreign_cities": ["Kiel", "kiel"]}, "appears twice"),
        ("germany", {"area_plants": {"mauve": [WIND]}}, "area_plants: unknown area 'mauve'"),
        ("germany", {"area_plants": {"red": [WIND, WIND]}}, "red already replaces that plant"),
        (
            "germany",
            {"north_fuels": {"coal": NORTH_COAL["coal"] | {"start": 1}}},
            "more than the tokens left",
        ),
        ("outpost", {"north_fuels": NORTH_COAL}, "north_fuels: Outpost's rules take cards and wages"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_its_cause(variant, overrides, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        Game(variant, 4, overrides=overrides)


def test_a_borrowed_rule_brings_its_limits_on_players_and_options():
    with pytest.raises(ValueError, match=r"Trust.*one_token_at_a_time"):
        Game("germany", 2, overrides={"one_token_at_a_time": True})
    with pytest.raises(ValueError, match=r"promo cards.*oil_glut"):
        Game("germany", 4, promos="all", overrides={"oil_glut": True})


def test_a_zone_may_span_islands_and_in_australia_need_not_be_joined():
    britain = built_in_board("uk_ireland")
    assert [len(island) for island in islands(britain)] == [28, 12]
    assert ("green", "pink", "red") in zones(britain, 3)
    assert len(zones(built_in_board("australia"), 3)) == 10


def test_a_generated_board_has_a_name():
    assert Game("Generated: 7").board() == Game(generate_board(7)).board()
    with pytest.raises(ValueError, match="names several boards"):
        Game("generated:7-8")


def test_several_boards_are_counted_before_any_is_built():
    assert expand_variants(["generated:3-4", "All", "italy"], 10) == [
        "generated:3",
        "generated:4",
        *VARIANTS,
        "italy",
    ]
    with pytest.raises(ValueError, match="more than the limit of 10"):
        expand_variants(f"generated:0-{2**64 - 1}", 10)
