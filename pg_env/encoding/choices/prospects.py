"""Each player's prospects for this round: the houses that the money buys, and the cities then powered."""

from pg_env.encoding.choices.houses import houses_for, note_houses
from pg_env.encoding.choices.state import ChoiceLookups, Prospects
from pg_env.engine.state import BID, BUILDING, BUREAUCRACY, RESOURCES, Rules, State
from pg_env.support.jit import kernel


@kernel
def guessed_money(s: State, observer: int, seat: int) -> int:
    """A rival's hidden money is taken to be the observer's own, or enough for the rival's bid."""
    if s.decision == BID and seat == s.high_bidder and seat != observer:
        return max(s.money[observer], s.high_bid)
    return s.money[observer]


@kernel
def note_seats(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, observer: int) -> None:
    """Note each player's row, money, place in this round, and the costs of its next houses."""
    p.seat = observer
    p.seats[0] = observer
    row = 1
    for place in range(r.players):
        seat = s.order[place]
        if seat != observer:
            p.seats[row] = seat
            row += 1
        p.money[seat] = guessed_money(s, observer, seat) if r.hidden_money else s.money[seat]
        p.place[seat] = place
        p.supplied[seat] = s.phase == BUILDING or (s.phase == RESOURCES and place > s.turn)
        p.built[seat] = s.phase == BUREAUCRACY or (s.phase == BUILDING and place > s.turn)
        note_houses(s, r, lookups, p, seat)


@kernel
def note_prospects(s: State, p: Prospects, seat: int, capacity: int, ready: int, bill: int) -> None:
    """Note what the seat can afford and power, if it first buys all the supplies that it still may."""
    p.capacity[seat] = capacity
    p.ready[seat] = ready
    p.bill[seat] = bill
    output = ready if p.supplied[seat] else capacity
    money = p.money[seat] if p.supplied[seat] else p.money[seat] - bill
    p.houses[seat] = houses_for(p, seat, money)
    powered = min(output, reach_of(s, p, seat))
    p.powered[seat] = powered
    p.left[seat] = money - p.house_costs[seat, max(powered - s.cities[seat], 0)]


@kernel
def reach_of(s: State, p: Prospects, seat: int) -> int:
    """Return the cities that the seat can afford to have by the end of this round."""
    houses = 0 if p.built[seat] else p.houses[seat]
    return s.cities[seat] + houses
