"""What holds in every position of every case."""

import heapq
from collections import Counter
from itertools import chain

from cases import positions
from rules.sampling import every_case, face_down, sample


def tally(lists, *more):
    return Counter(chain(*lists, *more))


def companies(snapshot, key):
    return snapshot[key] + ([snapshot["trust"][key]] if snapshot["trust"] else [])


@every_case
def test_there_is_always_a_choice_and_nobody_is_in_debt(case):
    for game in positions(case.game(seed=99), seed=99):
        assert game.action_mask().sum() >= 2
        assert game.raw.states["money"].min() >= 0
    assert (game.to_move, game.legal_moves()) == (None, [])
    assert game.result()["truncated"] == ("max_rounds" in case.options)


@every_case
def test_tokens_and_workers_are_conserved(case):
    board = sample(case)[0].board()
    for snapshot in (game.snapshot() for game in sample(case)):
        if case.variant == "outpost":
            places = [[snapshot["labor_market"]], *([n] for n in companies(snapshot, "workers"))]
            totals = [len(board["wages"]) * board["players"][str(case.players)]["workers_per_wage"]]
            assert sum(snapshot["robots"]) <= 9
        else:
            places = [snapshot["fuel_market"], snapshot["fuel_supply"], *companies(snapshot, "fuel")]
            places += [[*snapshot["north_market"], 0]] if "north_market" in snapshot else []
            totals = [board["fuels"][fuel]["tokens"] for fuel in snapshot["fuels"]]
        assert [sum(column) for column in zip(*places, strict=True)] == totals
        assert min(map(min, places)) >= 0


def cards_in_play(snapshot):
    if "cards" in snapshot:
        market = [number for number, copies, _ in snapshot["market"] for _ in range(copies)]
        return tally(companies(snapshot, "cards"), market, snapshot["deck"]["under"])
    owned = companies(snapshot, "plants") + snapshot["promos"] + snapshot.get("mines", [])
    return tally(owned, snapshot["market"], snapshot["deck"]["under"])


@every_case
def test_no_card_is_doubled_or_comes_back_from_the_box(case):
    deal = sample(case)[0].deal()
    left = Counter(deal["market"] + deal["deck"])
    waiting = Counter(sample(case)[0].board().get("rule_changes", {}).get("step2_cards", []))
    for game in sample(case):
        snapshot, hidden = game.snapshot(), Counter(face_down(game))
        at_auction = Counter([snapshot["auction"]["card"]] if snapshot["auction"] else [])
        now = (cards_in_play(snapshot) | at_auction) + hidden
        if snapshot["decision"] == "attach":
            now["transformer"] += 1
        if case.variant == "middle_east":  # Its Step 3 card waits beside the market, and then returns.
            del now["step3"]
        assert now <= left + waiting
        assert hidden.total() == snapshot["deck"]["face_down"]
        assert hidden <= Counter(snapshot["deck"]["unseen"])
        left, waiting = now, Counter() if now & waiting else waiting


@every_case
def test_houses_are_conserved_and_stand_on_open_spaces(case):
    cities = {city["name"]: city for city in sample(case)[0].board()["cities"]}
    for snapshot in (game.snapshot() for game in sample(case)):
        if case.variant == "outpost":
            off_map = [pieces["house"] for pieces in companies(snapshot, "on_outposts")]
        else:
            off_map = [promos.count("theme_park") for promos in companies(snapshot, "promos")]
        placed = [len(houses) + n for houses, n in zip(companies(snapshot, "houses"), off_map, strict=True)]
        assert placed[: case.players] == snapshot["cities"]
        assert max(snapshot["cities"]) <= (18 if case.variant == "outpost" else 20)
        if snapshot["trust"]:
            assert placed[2] + snapshot["trust"]["houses_left"] == (12 if case.variant == "bremen" else 16)
        taken = tally(companies(snapshot, "houses"), snapshot.get("blocked", []))
        for name, houses in taken.items():
            assert houses <= len(cities[name]["spaces"])
            assert cities[name]["area"] in snapshot["areas"]
        for name, houses in tally(snapshot["houses"]).items():
            assert cities[name].get("opens", [1, 2, 3])[houses - 1] <= snapshot["step"]


def cheapest_connections(board, snapshot, network):
    """Dijkstra's algorithm, from the board file and the snapshot alone."""
    cities = {city["name"]: city for city in board["cities"] if city["area"] in snapshot["areas"]}
    steps = {name: [] for name in cities}
    for index, (a, b, *printed) in enumerate(board["links"]):
        for here, there in [(a, b), (b, a)] if a in cities and b in cities else []:
            if board["rules"] == "manhattan":
                cost = 0 if here in network else 5
            elif board["rules"] == "bremen":
                cost = cities[there]["district_cost"]
            else:
                cost = printed[0] if printed else snapshot["link_costs"][index]
            steps[here].append((cost, there))
    rules = board.get("rule_changes", {})
    first_cities = set(cities).intersection(rules.get("first_cities", cities)) - set(
        rules.get("foreign_cities", [])
    )
    if not network:
        return dict.fromkeys(first_cities, 0)
    found, frontier = {}, [(0, name) for name in sorted(network)]
    while frontier:
        cost, here = heapq.heappop(frontier)
        if here not in found:
            found[here] = cost
            for step, there in steps[here]:
                heapq.heappush(frontier, (cost + step, there))
    if limit := rules.get("link_cost_limit"):
        return {name: min(found.get(name, limit), limit) for name in cities}
    return {name: found.get(name, rules.get("crossing_cost")) for name in cities}


@every_case
def test_connections_are_the_cheapest_paths(case):
    board, checked = sample(case)[0].board(), 0
    spaces = {city["name"]: city["spaces"] for city in board["cities"]}
    for game in sample(case):
        snapshot, seat = game.snapshot(), game.to_move
        if snapshot["decision"] != "build":
            continue
        network = snapshot["houses"][seat] + (snapshot["site_cities"][seat] if "sites" in snapshot else [])
        connections = cheapest_connections(board, snapshot, network)
        taken = tally(companies(snapshot, "houses"))
        blocks = game.layout.split(game.observe())
        for name, seen in zip(spaces, blocks["connection"].tolist(), strict=True):
            if network or name in connections:
                assert round(seen * 50) == connections.get(name, 0)
        for move in game.legal_moves()[:-1:4]:
            verb, _, name = move.partition(" ")
            if name != "outpost":
                space = 0 if name in snapshot.get("marked", []) else taken[name]
                links = 0 if verb == "jump" else connections[name]
                assert game.cost(move) == links + (spaces[name][space] if verb in ("build", "jump") else 5)
                checked += 1
    assert checked
