"""Fuels whose plants do not stay on sale in Step 1, as garbage and uranium in the Middle East."""

from pg_env.engine.bidding import current_market_size
from pg_env.engine.classic.market import move_under, remove_from_market
from pg_env.engine.classic.state import DRAW, Rules, State
from pg_env.engine.state import has, push
from pg_env.support.jit import kernel


@kernel
def _burns_barred_fuel(r: Rules, card: int) -> bool:
    return has(r.step1_barred_fuels, r.fuel_of[card])


@kernel
def _deck_has_other_card(s: State, r: Rules) -> bool:
    """Until its shuffle the deck has the Step 3 card, and after it everybody knows the deck's cards."""
    for i in range(s.drawn, s.pile_size):
        if not _burns_barred_fuel(r, s.pile[i]):
            return True
    for i in range(s.under_size):
        if not _burns_barred_fuel(r, s.under[i]):
            return True
    return False


@kernel
def replace_barred_plant(s: State, r: Rules) -> None:
    """Replace the lowest such plant on sale. The draw looks again."""
    if s.step > 1 or not _deck_has_other_card(s, r):
        return
    for slot in range(current_market_size(s)):
        card = s.market[slot]
        if _burns_barred_fuel(r, card):
            if r.boxed_when_barred[card]:
                remove_from_market(s, r, slot)
            else:
                move_under(s, r, slot)
            push(s, DRAW)
            return
