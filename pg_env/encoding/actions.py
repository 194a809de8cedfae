"""The action table: which move each action of the `Discrete` space stands for."""

from pg_env.engine import state as kinds
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.notation import VERBS, fixed_move_text
from pg_env.engine.outpost.state import PLANT, SHELTER
from pg_env.engine.setup import Setup


def action_table(setup: Setup) -> list[int]:
    """The move of each action."""
    r, cities = setup.rules[0], range(len(setup.city_names))
    # Manhattan opens its whole market; elsewhere the most on offer are Step 3's six.
    slots = r.market_size if setup.board.rule_set.staged_deck else 6
    arguments = {kinds.PASS: [0], kinds.OFFER: range(slots), kinds.BID: r.raises[: r.raise_count].tolist()}
    if setup.labor:
        outpost = len(cities)
        arguments |= {
            kinds.BUILD: [*cities, outpost],
            kinds.PLANT_SITE: [*(city for city in cities if r.site[city] == PLANT), outpost],
            kinds.SHELTER_SITE: [*(city for city in cities if r.site[city] == SHELTER), outpost],
            kinds.MOON: [PLANT, SHELTER],
            kinds.INSTALL: sorted(r.plants[: r.plant_count].tolist()),
            kinds.HIRE: [0],
        }
    else:
        plants, fuels = range(MAX_PLANTS), range(r.fuel_count)
        arguments |= {
            kinds.SCRAP: plants,
            kinds.DROP: fuels,
            kinds.BUY: fuels,
            kinds.BUILD: cities,
            kinds.RUN: [slot | mix << 2 for slot in plants for mix in range(r.mix_count.max())],
        }
    if setup.players == 2:
        arguments[kinds.PLACE_TRUST] = cities
    if setup.options.starting_cities:
        arguments[kinds.MARK] = cities
    if "transformer" in setup.options.promos:
        arguments[kinds.ATTACH] = range(MAX_PLANTS)
    return [kind | argument << 4 for kind, choices in arguments.items() for argument in choices]


def action_name(setup: Setup, move: int) -> str:
    kind, argument = move & 15, move >> 4
    if kind in (kinds.OFFER, kinds.SCRAP, kinds.ATTACH):
        return f"{VERBS[kind]} slot {argument}"
    if kind == kinds.BID:
        return f"bid +{argument}"
    if kind == kinds.RUN:
        return f"run slot {argument & 3} mix {argument >> 2}"
    return fixed_move_text(setup, move)
