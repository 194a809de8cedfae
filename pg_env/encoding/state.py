"""The record, called `at` in kernels, that says where each part of a layout lies."""

from pg_env.engine.state import CARD_IDS, record

BLOCKS = (
    *("decision", "phase", "step", "progress", "areas", "deck", "lowest_bid", "players", "trust"),
    *("market", "lot", "unseen", "under", "houses", "connection", "price"),
    *("plants", "fuel", "fuel_missing", "fuel_market", "status", "promos", "promo_lot", "unseen_promos"),
    *("marked", "blocked"),
    *("company", "cards", "technologies", "installed", "to_install", "labor", "sites", "site_price"),
    "link_costs",
)
ABSENT = 0xFFFF
PASS_ACTION = 0

# What is divided by what, to bring the usual values near 1.
MONEY, PRICE, CITIES, OUTPUT, TOKENS, WORKERS = 1 / 100, 1 / 50, 1 / 10, 1 / 5, 1 / 4, 1 / 5

PLAYER_FEATURES = 9
PLANT_FEATURES = 8
CARD_FEATURES = 14
COMPANY_FEATURES = 12

CODEC = record(
    [
        *((name, "u2") for name in BLOCKS),  # unsigned, so that indexing skips the test for negatives
        ("hidden_money", "?"),
        ("area_count", "i2"),
        ("decision_index", "i2", (16,)),
        ("features", "f4", (CARD_IDS, 16)),  # those of a card that never change
        ("action_of", "u2", (256 << 4,)),  # by move
        ("move_of", "i2", (1024,)),  # by action
    ]
)
