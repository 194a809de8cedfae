"""What each rulebook changes. A board file names one of these and supplies the components."""

from dataclasses import dataclass, replace

PROMOS = ("flux", "transformer", "warehouse", "shortage", "surplus", "theme_park", "supply_contract")


@dataclass(frozen=True)
class RuleSet:
    labor: bool = False  # Outpost's rules, which replace fuel with workers
    hybrid_fuels: tuple[str, str] = ("coal", "oil")
    houses: int = 20
    market_size: int = 8
    discount: bool = True
    undercutting_plant_stays: bool = False  # when it is drawn below the discounted plant
    second_purchase: bool = False  # for whoever buys the discounted plant
    replace_lowest_if_unsold: bool = False
    remove_too_small: bool = False
    step2_shrinks_market: bool = False
    staged_deck: bool = False  # the deck's two depletions take the place of the Steps
    phase_out_plant: int = 0
    storage_coal_price: int = 0
    district_costs: bool = False
    transit_cost: int = 0
    trust_houses: int = 16
    trust_setup_houses: int = 6
    trust_builds_by_cost: bool = False
    promos: bool = True
    starting_cities: bool = True


_DELUXE = RuleSet(hybrid_fuels=("gas", "oil"), remove_too_small=True, promos=False, starting_cities=False)

RULE_SETS = {
    "germany": RuleSet(phase_out_plant=39),
    "usa": RuleSet(storage_coal_price=8),
    "europe": replace(
        _DELUXE, market_size=9, discount=False, replace_lowest_if_unsold=True, step2_shrinks_market=True
    ),
    "north_america": replace(_DELUXE, undercutting_plant_stays=True),
    "bremen": RuleSet(district_costs=True, trust_houses=12, trust_setup_houses=4),
    "manhattan": RuleSet(
        second_purchase=True,
        staged_deck=True,
        transit_cost=5,
        trust_builds_by_cost=True,
        starting_cities=False,
    ),
    "outpost": RuleSet(labor=True, houses=18, discount=False, promos=False, starting_cities=False),
}

VARIANTS = tuple(RULE_SETS)
