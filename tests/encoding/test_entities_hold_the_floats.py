"""Every float can be worked out from the entities and the layout's constants."""

import numpy as np
from rules.sampling import every_case, sample

from pg_env import PROMOS
from pg_env.components.board import FUELS
from pg_env.engine.state import BUY_NORTH, JUMP, PASS, PLANT_SITE, SHELTER_SITE


class Entities:
    """One observation by table and column, with the constants of its board under the same names."""

    def __init__(self, game, seat):
        self.layout = layout = game.layout_of("entities")
        tables = layout.split(game.observe(seat, "entities"))
        for name, columns in layout.constant_columns.items():
            constants = dict(zip(columns, layout.constants[name][0].T, strict=True))
            tables[name] = constants | tables.get(name, {})
        for name in [name for name in tables if name.startswith("extra_")]:
            tables[name.removeprefix("extra_")] |= tables.pop(name)
        for name, table in tables.items():
            setattr(self, name, {column: values.astype(int) for column, values in table.items()})
        self.count = game.players
        self.companies = [*map(str, range(game.players)), *["trust"] * (game.players == 2)]
        self.in_market = np.array(
            [isinstance(name, int) or name == "flux" for name in layout.boards[0].cards]
        )

    def card(self, column, cards):
        return np.append(0, self.cards[column])[cards]


def columns(*values):
    return np.stack(np.broadcast_arrays(*values), axis=-1)


def shared_blocks(e):
    g, players, cities, cards = (
        e.game,
        {name: column[: e.count] for name, column in e.players.items()},
        e.cities,
        e.cards,
    )
    kinds = sorted({*e.layout.action_kinds} - {PASS, PLANT_SITE, SHELTER_SITE, JUMP, BUY_NORTH})
    flags = (players[name] for name in ("to_move", "in_phase", "bidding", "high_bidder", "connected"))
    order = (players["order"] - 1) / (e.count - 1)
    return {
        "decision": np.equal(kinds, g["decision"]),
        "phase": np.arange(5) == g["phase"],
        "step": np.arange(1, 4) == g["step"],
        "progress": [
            *(g["round"] == 1, g["round"] / 10, g["round"] / g["max_rounds"], g["cities_to_end"] / 10),
            *(g["step3_card"] == 1, g["step3_card"] == 2, g["market_open"], g["turn"] / 10),
        ],
        "areas": np.bincount(cities["area"] - 1, cities["in_zone"]) > 0,
        "players": columns(
            players["money"] / 100, players["cities"] / 10, players["capacity"] / 10, order, *flags
        ),
        "lowest_bid": [g["lowest_bid"] / 50],
        "deck": [*(np.arange(3) == g["top_back"]), g["deck_size"] / 50, g["shuffled"]],
        "unseen": cards["unseen"][e.in_market],
        "under": under(e)[e.in_market],
        "houses": [cities[f"house_{company}"] for company in e.companies],
        "connection": cities["connection"] / 50,
        "price": cities["price"] / 50,
    }


def under(e):
    if not e.game["shuffled"]:
        return e.cards["under"]
    face_down = e.game["deck_size"] - e.cards["under"].sum() - (e.game.get("step3_place", 0) > 0)
    return e.cards["under"] / np.maximum(e.cards["deck_place"] - face_down, 1)


def classic_blocks(e):
    g, fuels = e.game, [name for name, real in zip(FUELS, e.fuels["real"], strict=True) if real]
    market = {name: column[e.fuels["real"] == 1] for name, column in e.fuels.items()}
    held = np.maximum(market["on_market"], 1) + market.get("shut_slots", 0) * (market["on_market"] > 0)
    slots = np.minimum(held, market["slots"])
    prices = np.array([e.prices[name][count] for name, count in zip(fuels, slots, strict=True)])
    prices += g.get("step3_surcharge", 0) * (g["step"] == 3)
    # The floats have the price that is printed, and the entities the observer's own.
    printed = np.where(market["on_market"] > 0, prices, market["storage_price"] * (market["supply"] > 0))
    printed *= printed <= (g.get(f"price_limit_{g['step']}") or 999)

    def plants(cards, last, transformed=0):
        burnable = columns(*(e.card(name, cards) for name in fuels))
        tokens = burnable * e.card("burns", cards)[..., None]
        cost = np.where(burnable, prices, 999).min(axis=-1) * e.card("burns", cards)
        most = [*np.moveaxis(tokens / 4, -1, 0), *[0] * (4 - len(fuels))]
        powers = e.card("powers", cards) + (cards == transformed) * (cards > 0)
        return columns(e.card("number", cards) / 50, powers / 5, *most, cost / 50, last)

    owned = columns(*(e.players[f"plant_{slot}"] for slot in range(3)))
    promos = [
        PROMOS.index(name) + 1 for name in ("transformer", "warehouse", "theme_park", "supply_contract")
    ]
    promos += [PROMOS.index(name) + 1 for name in ("shortage", "surplus")]
    is_promo = np.equal.outer(promos, e.cards["promo"])
    return {
        "trust": [
            g["trust_houses"] / 10,
            g["trust_served"],
            g["trust_lowest_cost"] / 50,
            g["trust_highest_cost"] / 50,
        ],
        "plants": plants(owned, e.card("ran", owned), g["transformed"]),
        "fuel": columns(*(e.players[name] for name in fuels)) / 4,
        "fuel_missing": market["missing"] / 4,
        "fuel_market": columns(printed, market["on_market"], market["supply"]) / 10,
        "status": [
            g["output"] / 10,
            e.market["discounted"].any(),
            g["sold"],
            g["phased_out"],
            g["depleted_twice"],
        ],
        "promos": np.equal.outer(np.arange(1, e.count + 1), is_promo[:4] @ e.cards["owner"]),
        "promo_lot": np.equal(promos[:4], e.card("promo", g["lot"])),
        "unseen_promos": is_promo @ e.cards["unseen"],
        "lot": plants(g["lot"], 0),
        "market": plants(e.market["card"], e.market["minimum_bid"] / 50),
        "marked": e.cities["marked"],
        "blocked": e.cities["blocked"],
    } | (extra_blocks(e, fuels, market) if "outage" in g else {})


def extra_blocks(e, fuels, market):
    g, mines = e.game, e.cards["mine_output"] > 0
    held = market["north_on_market"]
    north = [e.prices[f"north_{name}"][count] for name, count in zip(fuels, held, strict=True)]
    return {
        "returned": e.cards["returned"],
        "jumped": e.players["jumped"][: e.count],
        "oil_shift": [market["shut_slots"].sum() / 10],
        "north_market": columns(north, held) / 10,
        "buying_in": np.equal([1, 2], g["buying_in"]),
        "buying": e.players["buying"][: e.count],
        "outage": [g["houses_built"] / 10, g["outage"] / 10],
        "mines": np.equal.outer(np.arange(1, e.count + 1), e.cards["owner"][mines]),
        "mines_named": e.cards["ran"][mines],
        "uranium_market": [g["uranium_price"] / 10, g["uranium_on_market"] / 10],
    }


def outpost_blocks(e):
    g, p, cards = e.game, e.players, e.market["card"]
    market = columns(
        *(
            e.card(name, cards) / scale
            for name, scale in (("number", 50), ("powers", 5), ("workers", 5), ("beds", 5))
        ),
        *(e.card("technology", cards) == technology for technology in range(1, 8)),
        *(e.market["copies"] / 4, e.market["discount"] / 10, e.market["minimum_bid"] / 50),
    )
    held = np.array([e.cards[f"held_{company}"] for company in e.companies])
    installed = columns(*(p[f"installed_{space}"] for space in range(5)))
    shelter = g["trust_wants_shelter"]
    return {
        "trust": [g["trust_houses"] / 10, g["trust_served"], 1 - shelter, shelter],
        "company": columns(
            *(p[name] / 5 for name in ("workers", "robots", "beds", "workers_needed")),
            *(p[name] / 4 for name in ("plant_spaces", "shelter_spaces", "plant_cards", "shelter_cards")),
            *(p[name] for name in ("outpost_plants", "outpost_shelters", "outpost_houses", "moon_base")),
        ),
        "installed": columns(e.card("powers", installed), e.card("workers", installed)) / 5,
        "technologies": held @ np.equal.outer(e.cards["technology"], range(1, 8)),
        "cards": held,
        "to_install": e.cards["to_install"],
        "labor": [g["for_hire"] / 50, g["wage"] / 10, g["hired"] / 5, g["second_auction"]],
        "lot": e.market["at_auction"] @ market,
        "market": market,
        "sites": np.equal.outer(range(1, len(e.companies) + 1), e.cities["site_owner"]),
        "site_price": e.cities["site_price"] / 50,
        "link_costs": e.links["cost"] / 50,
    }


@every_case
def test_the_floats_follow_from_the_entities(case):
    for index, game in enumerate(sample(case, 5)):
        entities = Entities(game, index % case.players)
        own = outpost_blocks if case.variant == "outpost" else classic_blocks
        expected = shared_blocks(entities) | own(entities)
        for name, block in game.layout.split(game.observe(index % case.players)).items():
            assert np.allclose(block, np.array(expected[name], float), atol=1e-5), name
