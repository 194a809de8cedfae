"""A small market that is stocked once a round from a sorted deck, as in China, until Step 3."""

from pg_env.engine.classic.market import remove_lowest
from pg_env.engine.classic.state import DRAW, DRAW_FOR_STOCK, FIT_MARKET, Rules, State
from pg_env.engine.deck import deck_size
from pg_env.engine.state import IN_DECK, push
from pg_env.support.jit import kernel

STEP_3_MARKET = 4


@kernel
def stock_market(s: State, r: Rules) -> None:
    """Draw up to one plant fewer than the players, and at least half as many as the players."""
    push(s, FIT_MARKET)
    for _ in range(max(r.players - 1 - s.market_size, r.players // 2)):
        push(s, DRAW_FOR_STOCK)


@kernel
def draw_for_stock(s: State) -> None:
    """The Step 3 card ends the drawing."""
    if s.step3_card == IN_DECK:
        push(s, DRAW)


@kernel
def fit_market(s: State, r: Rules) -> None:
    """Bring the market to its size for the next round."""
    size = r.players - 1 if s.step3_card == IN_DECK else STEP_3_MARKET
    while s.market_size > size:
        remove_lowest(s, r)
    if s.market_size < size and deck_size(s):
        push(s, FIT_MARKET)
        push(s, DRAW)
