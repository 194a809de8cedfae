"""Boards as users might write them."""

import json
import random

from pg_env.components import limits
from pg_env.components.board import TECHNOLOGIES
from pg_env.components.fields import FUELS
from pg_env.components.rule_sets import RULE_SETS


def written(folder, data, name="board.json"):
    path = folder / name
    path.write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8")
    return path


def grid_board(columns=7, rows=6, areas=6):
    """No drawing positions. Each area is a band of rows."""
    name = "Süd {}-{}".format
    cells = [(row, column) for row in range(rows) for column in range(columns)]
    return {
        "format": 1,
        "name": "Grid",
        "rules": "germany",
        "cities": [{"name": name(r, c), "area": f"band {r * areas // rows}"} for r, c in cells],
        "links": [
            [name(r, c), name(*other), (3 * r + 5 * c) % 14]
            for r, c in cells
            for other in ((r + 1, c), (r, c + 1))
            if other in cells
        ],
    }


def random_board(rules, seed):
    """Every section its own, with numbers from all over their ranges. Not every one is valid."""
    rng, rule_set = random.Random(seed), RULE_SETS[rules]

    def number(low, usual, high):
        return (
            rng.choice([low, high, rng.randint(low, high)])
            if rng.random() < wild
            else rng.randint(low, usual)
        )

    def rising(count):
        return sorted(number(0, 12, 999) for _ in range(count))

    wild = rng.choice([0.02, 0.2, 0.6])
    areas = 1 if rule_set.staged_deck else number(1, 4, limits.MAX_AREAS)
    most_spaces = 1 if rule_set.staged_deck else 3
    cities = [
        {"name": f"c{i}", "area": f"a{i % areas}", "spaces": rising(rng.randint(1, most_spaces))}
        for i in range(number(areas, 40, limits.MAX_CITIES))
    ]
    pairs = {(i - areas if i >= areas else i - 1, i) for i in range(1, len(cities))}
    for _ in range(number(0, 30, limits.MAX_LINKS - len(pairs)) if pairs else 0):
        pairs.add(tuple(sorted(rng.sample(range(len(cities)), 2))))
    links = [[f"c{a}", f"c{b}"] for a, b in sorted(pairs)]
    numbers = sorted(rng.sample(range(1, rng.choice([70, 1000])), number(9, 45, limits.MAX_CARD_NUMBERS)))
    plugs = rng.randint(9, len(numbers))
    table = {
        "areas": rng.randint(1, areas),
        "end_cities": number(1, min(12, len(cities)), rule_set.houses),
        "boxed_plugs": rng.randint(0, plugs - 9),
        "boxed_sockets": number(0, 0, len(numbers) - plugs),
    }
    if not rule_set.staged_deck:
        table["step2_cities"] = min(number(1, 8, 20), max(table["end_cities"] - 1, 1))
    if not rule_set.is_outpost and table["areas"] == areas and rng.random() < 0.3:
        table["blocked"] = {str(cities[0]["spaces"][0]): 1}
    board = {
        "format": 1,
        "rules": rules,
        "money": number(0, 100, 999) or rng.choice([0, 50]),
        "payments": [number(0, 150, 999) for _ in range(rng.randint(1, 21))],
        "largest_plug": numbers[plugs - 1],
        "players": {str(count): table for count in range(2, 7)},
        "cities": cities,
        "links": links,
    }
    if rule_set.is_outpost:
        table["workers_per_wage"] = number(1, 6, 20)
        for city in cities:
            city["site"] = rng.choice(["plant", "shelter"])
        tiles = [number(0, 15, limits.MAX_LINK_COST) for _ in links]
        cards = _outpost_cards(rng, number, numbers)
        return board | {"cards": cards, "wages": rising(number(1, 10, 20)), "link_cost_tiles": tiles}
    if rule_set.district_costs:
        for city in cities:
            city["district_cost"] = number(0, 15, limits.MAX_LINK_COST)
    elif not rule_set.transit_cost:
        for link in links:
            link.append(number(0, 15, limits.MAX_LINK_COST))
    fuels = {}
    for name in rng.sample(FUELS, rng.randint(1, limits.MAX_FUELS)):
        tokens, prices = number(0, 30, limits.MAX_TOKENS), rising(number(1, 30, limits.MAX_TOKENS))
        refill = [number(0, 8, limits.MAX_TOKENS) for _ in range(3)]
        fuels[name] = {
            "tokens": tokens,
            "start": rng.randint(0, min(tokens, len(prices))),
            "prices": prices,
            "refill": dict.fromkeys(board["players"], refill),
        }
    kinds = [*fuels, "none", *["hybrid"] * (set(rule_set.hybrid_fuels) <= set(fuels))]
    plants = [{"number": n, "fuel": rng.choice(kinds), "powers": number(0, 7, 20)} for n in numbers]
    for plant in plants:
        plant["burns"] = 0 if plant["fuel"] == "none" else number(1, 3, limits.MAX_BURNS)
    return board | {"fuels": fuels, "plants": plants}


def _outpost_cards(rng, number, numbers):
    technologies = rng.sample(TECHNOLOGIES, rng.randint(0, len(TECHNOLOGIES)))
    names = dict(zip(rng.sample(numbers, len(technologies)), technologies, strict=True))
    cards, spare = [], limits.MAX_CARDS - len(numbers)
    for n in numbers:
        name = names.get(n)
        card = {"number": n, "kind": "technology" if name else rng.choice(["plant", "shelter"]), "name": name}
        if card["kind"] == "plant" or name == "moon_base":
            card |= {"workers": number(0, 5, 20), "powers": number(1, 7, 20)}
        if card["kind"] == "shelter" or name == "moon_base":
            card["beds"] = number(1, 4, 20)
        if name in (None, "outpost"):
            card["copies"] = min(number(1, 2, 9), 1 + spare)
            spare -= card["copies"] - 1
        cards.append(card)
    return cards


def second_outpost():
    """Shares no card, city, tile list or wage list with the stand-in. Two rings of craters, with spokes."""
    rings = {"rim": [f"Rim {i}" for i in range(14)], "basin": [f"Basin {i}" for i in range(14)]}
    links = [[ring[i - 1], ring[i]] for ring in rings.values() for i in range(14)]
    links += [[f"Rim {i}", f"Basin {i}"] for i in range(0, 14, 2)]
    plants = [
        {"number": 1 + 3 * i, "kind": "plant", "workers": 1 + i % 4, "powers": 2 + i // 3} for i in range(20)
    ]
    shelters = [{"number": 3 + 15 * i, "copies": 5, "kind": "shelter", "beds": 2 + i} for i in range(4)]
    technologies = [
        {"number": 5 + 6 * i, "kind": "technology", "name": name} for i, name in enumerate(TECHNOLOGIES[::-1])
    ]
    technologies[0] |= {"workers": 2, "powers": 3, "beds": 2}
    technologies[2]["copies"] = 2
    table = {"areas": 2, "step2_cities": 5, "end_cities": 11, "boxed_sockets": 2}
    return {
        "format": 1,
        "name": "Far Side",
        "rules": "outpost",
        "money": 75,
        "largest_plug": 19,
        "players": {str(count): table | {"workers_per_wage": count + 2} for count in range(2, 7)},
        "cards": plants + shelters + technologies,
        "wages": [1, 3, 5, 7, 11, 13, 17],
        "link_cost_tiles": [1 + 5 * i % 13 for i in range(40)],
        "cities": [
            {"name": name, "area": area, "spaces": [9, 13, 19], "site": ("plant", "shelter")[i % 2]}
            for area, ring in rings.items()
            for i, name in enumerate(ring)
        ],
        "links": links,
    }
