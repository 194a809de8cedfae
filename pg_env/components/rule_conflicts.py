"""Rules that need one another, or that cannot stand together, since no rulebook says how they would."""

from pg_env.components.board import Board
from pg_env.components.rule_sets import OUTPOST_RULES, RuleSet

_NEEDS = {
    "undercutting_plant_stays": "discount",
    "second_purchase": "discount",
    "step1_barred_fuels": "step3_card_starts_step2",
    "boxed_when_barred": "step1_barred_fuels",
    "jump": "first_cities",
    "round1_needs_jump": "jump",
}
_OTHER_MARKET_UPDATES = ("ecological_plants_stay", "lowest_leaves_each_round", "staged_deck")
_OTHER_MARKETS = (
    *_OTHER_MARKET_UPDATES,
    "step2_cards",
    "cards_under_step3",
    "next_ecological_on_sale",
    "first_pass_replaces_lowest",
    "replace_lowest_if_unsold",
    "remove_too_small",
    "step2_shrinks_market",
)
_OTHER_OPENINGS = ("discount", "market_cards", "opening_plugs", "top_cards", "never_boxed")
_OTHER_PRICES = ("storage_coal_price", "cheaper_fuel")
_OTHER_LINKS = ("district_costs", "transit_cost", "trust_builds_by_cost", "first_cities")
_EXCLUDES = {
    "staged_deck": ("step2_cards", "step2_shrinks_market", "cards_under_step3", "full_map_starts_step2"),
    "cards_under_step3": ("step2_cards",),
    "planned_market": (*_OTHER_MARKETS, *_OTHER_OPENINGS, "step3_card_starts_step2", "step2_updates_twice"),
    "step3_card_starts_step2": (*_OTHER_MARKETS, "full_map_starts_step2", "second_purchase"),
    "step2_updates_twice": _OTHER_MARKET_UPDATES,
    "step3_surcharge": (*_OTHER_PRICES, "staged_deck"),
    "price_limits": (*_OTHER_PRICES, "step3_surcharge", "staged_deck"),
    "oil_glut": ("cheaper_fuel", "price_limits", "step3_surcharge"),
    "north_fuels": (*_OTHER_PRICES, "oil_glut", "one_token_at_a_time", "price_limits", "step3_surcharge"),
    "uranium_market": (
        "north_fuels",
        "area_plants",
        "planned_market",
        "step1_barred_fuels",
        "staged_deck",
        "second_purchase",
        "outage_penalty",
        "must_power",
    ),
    "district_costs": ("transit_cost",),
    "crossing_cost": (*_OTHER_LINKS, "link_cost_limit", "foreign_cities"),
    "link_cost_limit": (*_OTHER_LINKS, "foreign_cities"),
    "first_cities": ("trust_builds_by_cost", "foreign_cities"),
    "foreign_cities": ("trust_builds_by_cost",),
}
_SIZES_OF_A_USUAL_MARKET = ("market_size", "current_market", "plugs_on_top")

_NO_TRUST = (
    "planned_market",
    "north_fuels",
    "one_token_at_a_time",
    "price_limits",
    "outage_penalty",
    "uranium_market",
    "link_cost_limit",
)
_NO_PROMOS = (
    "planned_market",
    "step3_card_starts_step2",
    "oil_glut",
    "north_fuels",
    "one_token_at_a_time",
    "price_limits",
    "outage_penalty",
    "must_power",
    "uranium_market",
    "step3_surcharge",
)


def check_conflicts(board: Board) -> None:
    """Raise a ValueError of the form `field: cause` for two rules that cannot stand as they are."""
    rules = board.rule_set
    for name, value in board.changed_rules().items():
        if rules.is_outpost and name not in OUTPOST_RULES:
            raise ValueError(
                f"{_place(name)}: of Outpost's rules only {', '.join(OUTPOST_RULES)} can be changed"
            )
        if value and name in _NEEDS and not board.setting(_NEEDS[name]):
            raise ValueError(f"{_place(name)}: does nothing without {_NEEDS[name]}")
    for name, excluded in _EXCLUDES.items():
        if board.setting(name) and (other := _first_in_force(board, excluded)):
            raise ValueError(f"{_place(other)}: cannot be combined with {name}")
    for name in _SIZES_OF_A_USUAL_MARKET:
        if rules.planned_market and board.setting(name) != RuleSet.model_fields[name].default:
            raise ValueError(f"{_place(name)}: cannot be combined with planned_market")


def check_two_players(board: Board) -> None:
    """Raise a ValueError if the board has a rule that does not provide for the Trust."""
    if name := _first_in_force(board, _NO_TRUST):
        raise ValueError(f"players: two players face the Trust, and no rule says how it plays under {name}")


def check_promos(board: Board) -> None:
    """Raise a ValueError if the board has a rule that does not provide for the promo cards."""
    name = _first_in_force(board, _NO_PROMOS)
    if any(plant.stores for plants in (board.plants, *board.area_plants.values()) for plant in plants):
        name = name or "a plant's `stores`"
    if name:
        raise ValueError(f"promos: no rule says how the promo cards work with {name}, which {board.name} has")


def check_starting_cities(board: Board) -> None:
    """Raise a ValueError if the board has a rule that does not provide for default starting cities."""
    if board.rule_set.first_cities:
        raise ValueError(f"starting_cities: {board.name} has its own, which are its first_cities")


def _first_in_force(board: Board, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if board.setting(name)), None)


def _place(name: str) -> str:
    return f"rule_changes.{name}" if name in RuleSet.model_fields else name
