"""Positions that would take many rounds to reach, written straight into a game's state.

Only `position` and its helpers know the state's fields. Tests play on from there with public moves.
"""

from pg_env import Game
from pg_env.engine import state
from pg_env.engine.classic import state as classic
from pg_env.engine.outpost import state as outpost

MARKET = [12, 13, 14, 15, 16, 18, 19, 21]
DECK = [24, 25, 26, 27, 29, 30, 32, 33, 35, 40, 42, 44]
OUTPOST_MARKET = [12, 14, 16, 17, 19, 20, 22, 23]
OUTPOST_DECK = [25, 27, 29, 32, 34, 36, 40, 44, 50]
OPTIONS = ("promos", "starting_cities", "max_rounds", "overrides")
AREAS = {  # the first three, four or five are connected
    "germany": ["red", "cyan", "yellow", "green", "brown"],
    "north_america": ["red", "yellow", "blue", "green", "orange"],
    "bremen": ["red", "orange", "pink", "purple", "blue"],
    "baden_wurttemberg": ["green", "purple", "yellow", "blue", "red"],
    "central_europe": ["blue", "green", "yellow", "brown", "red"],
    "spain_portugal": ["green", "purple", "yellow", "red", "brown"],
    "northern_europe": ["purple", "red", "yellow"],
    "south_africa": ["brown", "green", "orange"],
    "uk_ireland": ["green", "pink", "red"],
    "japan": ["brown", "green", "purple"],
    "australia": ["brown", "pink", "red"],
}
WITHOUT_PROMOS = {"china", "middle_east", "korea", "india", "australia"}


def play(game, moves):
    for move in moves.split(", "):
        game.play(move)
    return game


def see(game, *keys):
    snapshot = game.snapshot()
    return snapshot[keys[0]] if len(keys) == 1 else tuple(snapshot[key] for key in keys)


def idle_until(game, **wanted):
    """Pass wherever that is legal, until the snapshot has these values."""
    while any(game.snapshot()[key] != value for key, value in wanted.items()):
        assert game.to_move is not None, f"the game ended before {wanted}"
        moves = game.legal_moves()
        game.play("pass" if "pass" in moves else moves[0])
    return game


def idle_to_end(game):
    return idle_until(game, phase="over").result()


def buy(game, card):
    """The seat to move offers a card and gets it for the minimum."""
    game.play(f"offer {card}")
    return win_auction(game) if (see(game, "auction") or {}).get("card") == card else game


def win_auction(game):
    """The seat to move makes the lowest bid, and the others pass."""
    card = see(game, "auction")["card"]
    game.play(game.legal_moves()[0])
    while (auction := see(game, "auction")) and auction["card"] == card and auction["high_bid"]:
        game.play("pass")
    return game


def position(variant="germany", players=3, phase="auctions", *, step=1, round=6, houses=(), **given):
    """A game at the start of a phase, with the seats in player order unless `order` says otherwise.

    `given` holds options, `areas`, `link_costs`, `blocked`, and values for the snapshot's keys. `deck` is the
    face-down cards, top first. `cities` changes the count alone. The Trust is the third company.
    """
    options = {key: given.pop(key) for key in OPTIONS if key in given}
    deal = {key: given.pop(key) for key in ("areas", "link_costs", "blocked") if key in given}
    deal["order"] = list(range(players))
    if variant in AREAS:
        deal.setdefault("areas", AREAS[variant][: min(max(players, 3), 5)])
    game = idle_until(Game(variant, players, seed=0, deal=deal, **options), phase="auctions")
    market, deck = (OUTPOST_MARKET, OUTPOST_DECK) if variant == "outpost" else (MARKET, DECK)
    if variant == "europe" and step == 1:
        market = [*market, 22]
    if variant == "china":
        market, deck = [12, 13], [25, 26, 27, 29, 32, 35, 40, 42, 44]
    plain = {"round_number": round, "order": range(players), "money": [50] * players, "deck": deck}
    plain |= {"market": market[:6] if step == 3 else market, "under": []}
    if step > 1:
        _write(game, plain | {"market": market, "cities": [7]})
        _write(game, {"deck": ["step3"], "under": deck} if step == 3 or variant == "middle_east" else {})
        idle_until(_begin(game, "bureaucracy"), step=step)
        _write(game, {"cities": [0]})
    for seat, cities in enumerate(houses):
        _write(game, {"money": [999] * players, "order": [*set(range(players)) - {seat}, seat]})
        _begin(game, "building")
        for city in cities:
            game.play(f"build {city}")
    _write(game, plain | given)
    return _begin(game, phase)


def _write(game, values):
    s, setup = game.raw.states[0], game.raw.setup
    for key, value in values.items():
        if key in _WRITERS:
            _WRITERS[key](s, setup, value)
        elif isinstance(value, int):
            s[key] = value
        else:
            s[key][: len(value)] = value


def _write_market(s, setup, market):
    spaces = [space if isinstance(space, list) else [space, 1, 0] for space in market]
    s.market[:], s.market_size = 0, len(spaces)
    for slot, (card, copies, discount) in enumerate(spaces):
        s.market[slot] = setup.cards_in_zone(s.areas)[card]
        if setup.is_outpost:
            s.copies[slot], s.discount[slot] = copies, discount
            s.was_current[slot] = slot < state.CURRENT_MARKET or s.market_open
    if (r := setup.rules[0]).dtype == classic.RULES and r.next_ecological_on_sale:
        s.sale_slots = r.current_market + (r.fuel_of[s.market[r.current_market]] == classic.ECOLOGICAL)


def _write_deck(s, setup, deck):
    s.pile[s.drawn :], s.unseen[:], s.pile_size = 0, 0, s.drawn + len(deck)
    s.stacked = 0
    for at, card in enumerate(deck, s.drawn):
        s.pile[at] = setup.cards_in_zone(s.areas)[card]
        s.unseen[s.pile[at]] += 1


def _write_under(s, setup, under):
    s.under[:], s.under_size = 0, len(under)
    s.under[: len(under)] = [setup.cards_in_zone(s.areas)[card] for card in under]


def _write_plants(s, setup, plants):
    r = setup.rules[0]
    for seat, numbers in enumerate(plants):
        s.plant_count[seat] = len(numbers)
        for slot, card in enumerate(sorted(setup.cards_in_zone(s.areas)[number] for number in numbers)):
            s.plants[seat, slot] = card
            s.burned[seat, r.fuel_of[card]] += r.burns[card]
            s.storage[seat, r.fuel_of[card]] += r.stores[card]


def _write_fuel(s, setup, fuel):
    """The tokens come from the supply, and from the market once that is empty."""
    for seat, tokens in enumerate(fuel):
        s.fuel[seat, : len(tokens)] = tokens
    room = setup.r.tokens - s.north_market - s.fuel.sum(axis=0)
    _write_fuel_market(s, setup, [min(pair) for pair in zip(s.fuel_market, room, strict=True)])


def _write_fuel_market(s, setup, tokens):
    s.fuel_market[: len(tokens)] = tokens
    s.supply[:] = setup.r.tokens - s.fuel_market - s.north_market - s.fuel.sum(axis=0)


def _write_mines(s, setup, mines):
    for seat, numbers in enumerate(mines):
        cards = [setup.card_ids[number] for number in numbers]
        s.mines[seat] = setup.r.mine_bit[cards].sum()
        s.biggest_mine[seat] = max(cards, default=0)


def _write_cards(s, setup, cards):
    for seat, numbers in enumerate(cards):
        for number in numbers:
            s.cards[seat, setup.card_ids[number]] += 1
            s.plants_owned[seat] |= setup.rules[0].plant_bit[setup.card_ids[number]]
            s.card_counts[seat, setup.rules[0].kind[setup.card_ids[number]]] += 1


def _write_workers(s, setup, workers):
    s.workers[: len(workers)] = workers
    s.labor_market -= sum(workers)


_WRITERS = {
    "market": _write_market,
    "deck": _write_deck,
    "under": _write_under,
    "plants": _write_plants,
    "fuel": _write_fuel,
    "fuel_market": _write_fuel_market,
    "mines": _write_mines,
    "cards": _write_cards,
    "workers": _write_workers,
}


def _begin(game, phase):
    s = game.raw.states[0]
    if game.raw.setup.is_outpost:
        tasks = {
            "auctions": outpost.START_AUCTIONS,
            "building": outpost.START_EXPANSION,
            "bureaucracy": outpost.BUREAUCRACY_BEGINS,
        }
    else:
        tasks = {"auctions": classic.START_AUCTIONS, "resources": classic.START_RESOURCES}
        tasks |= dict.fromkeys(["building", "bureaucracy"], classic.NEXT_BUILDER)
        s.discounted = state.NO_CARD
    s.phase, s.turn = state.BUILDING, game.players if phase == "building" else 0
    s.tasks[0], s.task_count, s.decision, s.in_phase = tasks[phase], 1, state.NO_DECISION, 0
    game.raw.play_move(state.PASS)
    return game
