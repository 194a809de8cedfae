"""The entity observation: what it shows, what its layout says, and what a mixed batch makes of it."""

import pickle
import random
import zlib

import children
import numpy as np
import pytest
from cases import Case, play_randomly, positions
from driving import pick, same
from rules.sampling import every_case, sample

import pg_env
from pg_env import Game, Positions
from pg_env.components.board import FUELS
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import make_setup

LARGE = pg_env.generate_board(1, cities=100)


def named(game, seat=None):
    return game.layout_of("entities").split(game.observe(seat, "entities"))


@every_case
def test_every_value_is_written_and_in_the_space_and_tells_nothing_of_the_deck(case):
    games = Positions.of(sample(case, 4))
    seen, space = games.observe("entities"), games.layout_of("entities").encoder.space()
    assert all((table <= space[name].high).all() and table.min() >= 0 for name, table in seen.items())
    assert same(games.observe("entities", out={name: np.full_like(seen[name], 99) for name in seen}), seen)
    assert same(games.determinize(1).observe("entities"), seen)


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_hidden_money_leaves_no_trace_of_an_opponents(variant):
    game = play_randomly(Game(variant, seed=0, hidden_money=True), decisions=60)
    before = game.observe(1, "entities")
    game.raw.states["money"][0, [0, 2, 3]] += 7
    assert same(game.observe(1, "entities"), before)


@every_case
def test_each_legal_action_points_at_what_its_move_names(case):
    layout = sample(case)[0].layout_of("entities")
    names = {
        "game": [None],
        "cities": layout.boards[0].cities,
        "cards": layout.boards[0].cards,
        "fuels": FUELS,
    }
    for game in sample(case, 4)[:-1]:
        rows, snapshot = layout.action_rows(game.observe(observation="entities")), game.snapshot()
        for action in np.flatnonzero(game.action_mask())[:12]:
            table, (verb, _, word) = layout.action_tables[action], game.move_of(action).partition(" ")
            assert (layout.kinds[layout.action_kinds[action]], rows[action] >= 0) == (verb, True)
            target = names[table][rows[action]]
            if verb == "bid":
                assert target == snapshot["auction"]["card"]
            elif verb == "moon" or word == "outpost":
                cards = {card.get("name"): card["number"] for card in game.board()["cards"]}
                assert target == cards["moon_base" if verb == "moon" else "outpost"]
            else:
                assert str(target) == (word.split()[0] if verb in ("run", "buy") else word or "None")


@pytest.mark.parametrize("variant", ["germany", "quebec", LARGE, "outpost"], ids=lambda v: str(v)[:7])
def test_the_edges_are_the_links_in_both_directions(variant):
    game = Game(variant, seed=0)
    graph, links = game.layout_of("entities").boards[0], game.board()["links"]
    costs = graph.edge_cost
    if variant == "outpost":
        links = [(*link, cost) for link, cost in zip(links, game.deal()["link_costs"], strict=True)]
        costs = named(game)["links"]["cost"][graph.edge_link]
    edges = [
        (graph.cities[a], graph.cities[b], cost) for a, b, cost in zip(*graph.edge_index, costs, strict=True)
    ]
    assert sorted(edges) == sorted(edge for a, b, cost in links for edge in ((a, b, cost), (b, a, cost)))
    assert graph.edge_index.dtype == np.int64


def test_the_constants_have_every_rule_that_a_board_may_set():
    # These are spread over the rows of the entities that they concern, or lie on the edges.
    elsewhere = {"market_cards", "opening_plugs", "plugs_on_top", "top_cards", "never_boxed", "step2_cards"}
    elsewhere |= {"uranium_areas", "hybrid_fuels", "phase_out_plant", "storage_coal_price", "cheaper_fuel"}
    elsewhere |= {"district_costs", "has_promos", "has_starting_cities"}
    elsewhere |= {"step1_barred_fuels", "boxed_when_barred", "oil_glut", "foreign_cities", "first_cities"}
    elsewhere |= {"trust_houses", "trust_setup_houses", "trust_builds_by_cost"}
    games = [Game(variant, 3) for variant in ("germany", "europe", "manhattan", *pg_env.EXPANSIONS)]
    for game in [*games, Game(overrides={"discount": False, "current_market": 3})]:
        layout, rules = game.layout_of("entities"), game.raw.setup.board.rule_set
        constants = {}
        for table in {"game", "extra_game"} & layout.constants.keys():
            constants |= dict(zip(layout.constant_columns[table], layout.constants[table][0], strict=True))
        expected = dict(rules) | {"planned_market": bool(rules.planned_market)}
        for step, limit in enumerate(expected.pop("price_limits") or (0, 0, 0), 1):
            expected[f"price_limit_{step}"] = limit
        if rules.planned_market:
            expected["market_size"] = game.players
        for name in expected.keys() - elsewhere:
            assert constants.get(name, 0) == expected[name], name


def test_values_saturate_and_never_wrap():
    board = Game().board()
    board["links"] = [[a, b, 200] for a, b, _ in board["links"]]
    game = Game(board, seed=0)
    while not named(game)["players"]["cities"][0]:
        game.raw.states["money"][0, :4] = 100_000
        mask = game.action_mask()
        game.step(mask.argmax() if game.snapshot()["decision"] != "build" else np.flatnonzero(mask)[1])
    seen = named(game)
    assert seen["players"]["money"].tolist() == [32_767] * 4
    assert (seen["cities"]["connection"].max(), seen["cities"]["price"].max()) == (255, 255)
    assert set(seen["cities"]["connection"]) == {0, 200, 255}
    assert seen["cities"]["affordable"].sum() == game.action_mask().sum() - 1


@pytest.mark.parametrize(
    "case",
    [
        Case("germany", 2, {"starting_cities": True}),
        Case("manhattan", 3, {}),
        Case("central_europe", 4, {}),
        Case("outpost", 3, {}),
    ],
    ids=str,
)
def test_reordering_the_cities_only_reorders_the_rows_and_the_actions(case):
    game = case.game(seed=5)
    board = game.board()
    order = random.Random(0).sample(range(len(board["cities"])), len(board["cities"]))
    board["cities"] = [board["cities"][city] for city in order]
    twin = Game(board, case.players, seed=5, deal=game.deal(), **case.options)
    ours, theirs = (one.layout_of("entities") for one in (game, twin))
    actions = [ours.action_names.index(name) for name in theirs.action_names]
    assert same(theirs.constants, ours.constants | {"cities": ours.constants["cities"][:, order]})
    assert {*zip(*np.take(order, theirs.edge_index), strict=True)} == {*zip(*ours.edge_index, strict=True)}
    rng = np.random.default_rng(0)
    while game.to_move is not None:
        seen = game.observe(observation="entities")
        assert same(twin.observe(observation="entities"), seen | {"cities": seen["cities"][order]})
        assert same(twin.action_mask(), game.action_mask()[actions])
        action = pick(twin.action_mask(), rng)
        twin.step(action)
        game.step(actions[action])


@pytest.mark.parametrize(
    ("boards", "options"),
    [
        (["bremen", "manhattan", "france", LARGE], {}),
        (["outpost"], {}),
        (["usa", "bremen"], {"promos": "all"}),
    ],
    ids=["classic", "outpost", "promos"],
)
def test_a_mixed_batch_shows_each_game_as_it_is_alone_with_zeros_after(boards, options):
    envs = pg_env.SelfPlayEnv(boards, [2, 6], 2 * len(boards), observation="entities", copy=False, **options)
    batch, rng, layout = envs.reset(seed=0), np.random.default_rng(0), envs.layout
    for step in range(400):
        for table in batch.observation.values():
            table[:] = 99
        batch = envs.step(pick(batch.action_mask, rng))
        if step % 20:
            continue
        rows = layout.action_rows(batch.observation)
        for slot, board in enumerate(layout.split(batch.observation)["game"]["board"]):
            game = envs.game(slot)
            own, alone = game.layout_of("entities"), game.observe(observation="entities")
            assert (layout.boards[board].cities, layout.boards[board].players) == (
                own.boards[0].cities,
                game.players,
            )
            assert same(rows[slot][batch.action_mask[slot]], own.action_rows(alone)[game.action_mask()])
            alone["game"][layout.columns["game"].index("board")] = board
            pairs = [(batch.observation[name][slot], table) for name, table in alone.items()]
            for padded, table in pairs + [
                (layout.constants[n][board], t[0]) for n, t in own.constants.items()
            ]:
                assert same(padded[: len(table)], table)
                assert not padded[len(table) :].any()


def test_a_layout_pickles_and_a_mixed_one_has_no_single_graph():
    layout = encoder_of([make_setup(name, 4, {}) for name in ("usa", "bremen")], "entities").layout
    assert pickle.loads(pickle.dumps(layout)).hash == layout.hash
    with pytest.raises(AttributeError, match=r"layout.boards\[board\].edge_index"):
        _ = layout.edge_index


PINNED = [
    (Case("usa", 2, {"promos": "all", "starting_cities": True}), "f931b71e1a674ca2", 1138885268),
    (Case("central_europe", 5, {}), "3fd9f07ffc6b0e66", 2502252632),
    (Case("outpost", 2, {}), "50fa39340811b363", 3646273472),
]


def fingerprint(case):
    game, checksum = case.game_of_revision_2(), 0
    for decision, _ in enumerate(positions(game)):
        for table in game.observe(observation="entities").values() if decision % 10 == 0 else ():
            checksum = zlib.crc32(table.astype("<i4").tobytes(), checksum)
    return game.layout_of("entities").hash, checksum


def test_the_tables_have_not_changed():
    """Users' programs index them, so a change takes a new observation's name."""
    assert [(case, *fingerprint(case)) for case, _, _ in PINNED] == PINNED


def test_the_plain_python_twins_write_the_same_tables():
    code = "from encoding import test_entities as t; t.test_the_tables_have_not_changed()"
    with children.python("-c", code, env={"NUMBA_DISABLE_JIT": "1"}, cwd=children.ROOT / "tests") as child:
        _, errors = child.communicate()
    assert child.returncode == 0, errors
