"""Plants that an area brings with it, as in Northern Europe. Each is a card of its own."""

from pg_env.engine.classic.state import Rules, State
from pg_env.engine.state import NO_CARD, has
from pg_env.support.jit import kernel


@kernel
def exchange_plants(s: State, r: Rules) -> None:
    """Put the plants of the areas in play in the place of the usual ones, wherever those were dealt."""
    for card in range(1, r.card_count + 1):
        usual = r.replaces[card]
        if usual == NO_CARD or not has(s.areas, r.card_area[card]):
            continue
        s.unseen[card] = s.unseen[usual]
        s.unseen[usual] = 0
        for i in range(len(s.pile)):
            if s.pile[i] == usual:
                s.pile[i] = card
