"""The sizes that a game's state has room for. Board files and records are held to them."""

MAX_PLAYERS = 6
MAX_CITIES = 128
MAX_LINKS = 384
MAX_AREAS = 12
MAX_LINK_COST = 200
MAX_FUELS = 4
MAX_TOKENS = 100
MAX_BURNS = 6
MAX_CARD_NUMBERS = 63
MAX_CARDS = 72
MAX_MARKET = 9
MAX_MINES = 6
MAX_ISLANDS = 4
MAX_ROUNDS = 10_000
MAX_BOARD_BYTES = 1 << 20

# A generated board has at least so many cities, and by default so many.
FEWEST_CITIES = 14
USUAL_CITIES = 42
