"""The rules that a board may switch, and what each edition makes of them.

A field says what it does, never which map wants it. docs/overrides.md describes every one.
"""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from pg_env.components import limits
from pg_env.components.fields import AnyFuel, AreaName, Elektro, LinkCost, Name, Number, Part, Switch, between

PROMOS = ("flux", "transformer", "warehouse", "shortage", "surplus", "theme_park", "supply_contract")

_Sorted = AfterValidator(lambda items: tuple(sorted(items)))
_Stack = Annotated[tuple[Number, ...], Field(max_length=limits.MAX_MARKET)]
_Cards = Annotated[tuple[Number, ...], Field(max_length=limits.MAX_CARD_NUMBERS), _Sorted]
_Houses = Annotated[int, between(0, 20)]
_Cities = Annotated[tuple[Name, ...], Field(max_length=limits.MAX_CITIES), _Sorted]
_Fuels = Annotated[tuple[AnyFuel, ...], Field(max_length=limits.MAX_FUELS), _Sorted]


class PlannedMarket(Part):
    """The order of a deck that feeds a small market, all of which is on sale."""

    in_order_to: Number  # The plants up to this one top the deck, in ascending order.
    with_step3_to: Number  # The next ones, up to this, are shuffled with the Step 3 card.


class RuleSet(Part):
    """The rules that differ between editions and maps. The defaults are those of Recharged."""

    is_outpost: ClassVar[bool] = False

    # These shape the market and the deck at set-up.
    market_size: Annotated[int, between(4, limits.MAX_MARKET)] = 8
    market_cards: Annotated[_Stack, _Sorted] = ()
    opening_plugs: _Cards = ()
    plugs_on_top: Annotated[int, between(0, limits.MAX_MARKET)] = 1
    top_cards: _Stack = ()
    never_boxed: _Cards = ()
    step2_cards: _Stack = ()
    cards_under_step3: Annotated[int, between(0, limits.MAX_MARKET)] = 0
    planned_market: PlannedMarket | None = None

    # These govern the auctions.
    current_market: Annotated[int, between(1, limits.MAX_MARKET)] = 4
    next_ecological_on_sale: Switch = False
    discount: Switch = True
    undercutting_plant_stays: Switch = False
    second_purchase: Switch = False
    first_pass_replaces_lowest: Switch = False
    replace_lowest_if_unsold: Annotated[int, between(0, 2)] = 0
    order_after_auctions: Switch = False
    uranium_areas: Annotated[tuple[AreaName, ...], Field(max_length=limits.MAX_AREAS), _Sorted] = ()

    # These change the market between auctions.
    remove_too_small: Switch = False
    step2_shrinks_market: Switch = False
    ecological_plants_stay: Switch = False
    lowest_leaves_each_round: Switch = False
    staged_deck: Switch = False
    step1_barred_fuels: _Fuels = ()
    boxed_when_barred: _Cards = ()
    step2_updates_twice: Switch = False

    # These start Step 2.
    full_map_starts_step2: Switch = False
    step3_card_starts_step2: Switch = False

    # These govern fuel.
    hybrid_fuels: Annotated[tuple[AnyFuel, AnyFuel], _Sorted] = ("coal", "oil")
    phase_out_plant: Annotated[int, between(0, 999)] = 0
    storage_coal_price: Elektro = 0
    cheaper_fuel: Annotated[dict[AnyFuel, Name], Field(max_length=limits.MAX_FUELS)] = Field(
        default_factory=dict
    )
    oil_glut: Switch = False
    one_token_at_a_time: Switch = False
    price_limits: tuple[Elektro, Elektro, Elektro] | None = None
    step3_surcharge: Annotated[int, between(0, 99)] = 0

    # These govern income.
    outage_penalty: Elektro = 0
    must_power: Switch = False

    # These govern building, the Trust and the end.
    houses: Annotated[int, between(1, 20)] = 20
    district_costs: Switch = False
    transit_cost: LinkCost = 0
    link_cost_limit: LinkCost = 0
    crossing_cost: LinkCost = 0
    foreign_cities: _Cities = ()
    first_cities: _Cities = ()
    jump: Switch = False
    round1_needs_jump: Switch = False
    trust_houses: _Houses = 16
    trust_setup_houses: _Houses = 6
    trust_builds_by_cost: Switch = False
    cities_break_ties: Switch = False

    # These say which options a game may take.
    has_promos: Switch = True
    has_starting_cities: Switch = True

    @property
    def random_plugs(self) -> int:
        """Set-up draws this many plugs at random, for the market and the top of the deck."""
        if self.planned_market:
            return 0
        return self.market_size - len(self.market_cards) + self.plugs_on_top

    @property
    def placed_cards(self) -> tuple[int, ...]:
        """Set-up has a place for each of these cards, so they are neither shuffled nor boxed."""
        return self.market_cards + self.top_cards + self.step2_cards

    @property
    def offer_slots(self) -> int:
        """An action table has room for this many offers: the usual six of Step 3, or more if needed."""
        if self.staged_deck:
            return self.market_size
        in_step_3 = self.market_size - 2 - self.step2_shrinks_market
        return max(6, in_step_3, min(self.current_market + self.next_ecological_on_sale, self.market_size))


class OutpostRuleSet(RuleSet):
    """Outpost's rules, which replace fuel with workers and have a market of their own."""

    is_outpost: ClassVar[bool] = True


# Outpost's kernels read no other rule.
OUTPOST_RULES = ("houses", "trust_houses", "trust_setup_houses", "cities_break_ties")

_DELUXE = RuleSet(
    hybrid_fuels=("gas", "oil"), remove_too_small=True, has_promos=False, has_starting_cities=False
)

# Each of the seven variants has a rulebook, and so is a base of its own.
_RULEBOOKS = {
    "germany": RuleSet(phase_out_plant=39),
    "usa": RuleSet(storage_coal_price=8),
    "europe": _DELUXE.model_copy(
        update={
            "market_size": 9,
            "plugs_on_top": 0,
            "discount": False,
            "replace_lowest_if_unsold": 1,
            "step2_shrinks_market": True,
        }
    ),
    "north_america": _DELUXE.model_copy(update={"undercutting_plant_stays": True}),
    "bremen": RuleSet(district_costs=True, trust_houses=12, trust_setup_houses=4),
    "manhattan": RuleSet(second_purchase=True, staged_deck=True, transit_cost=5, trust_builds_by_cost=True),
    "outpost": OutpostRuleSet(houses=18, discount=False, has_promos=False, has_starting_cities=False),
}

RULE_SETS = _RULEBOOKS | {
    "recharged": RuleSet(),
    "deluxe": _DELUXE,
    "original": RuleSet(
        market_cards=(3, 4, 5, 6, 7, 8, 9, 10),
        plugs_on_top=0,
        top_cards=(13,),
        discount=False,
        replace_lowest_if_unsold=1,
        remove_too_small=True,
        cities_break_ties=True,
    ),
}

# A board that names an edition takes the sections that it leaves out from this built-in board.
EDITION_BOARDS = {"recharged": "germany", "deluxe": "north_america", "original": "germany_2004"}
