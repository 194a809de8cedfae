"""Uranium mines, as in Australia: cards that power nothing, and sell to a market of their own."""

from pg_env.engine.classic.state import NEXT_SELLER, Rules, State
from pg_env.engine.events import URANIUM_REMOVED, URANIUM_SALE, note, note_seat
from pg_env.engine.money import earn
from pg_env.engine.state import PASS, SELL_URANIUM, allow, ask, count_bits, has, push
from pg_env.support.jit import kernel


@kernel
def add_mine(s: State, r: Rules, seat: int, card: int) -> None:
    s.mines[seat] |= r.mine_bit[card]
    s.biggest_mine[seat] = max(s.biggest_mine[seat], card)


@kernel
def uranium_price(s: State, r: Rules) -> int:
    """Return what the market pays for each unit of a mine's output. It is 0 while the market is full."""
    return r.uranium_prices[s.uranium_market]


@kernel
def _output_of(r: Rules, mines: int) -> int:
    total = 0
    for place in range(r.mine_count):
        if has(mines, place):
            total += r.mine_output[r.mines[place]]
    return total


@kernel
def mine_output(s: State, r: Rules, seat: int) -> int:
    """Return the output of all the seat's mines."""
    return _output_of(r, s.mines[seat])


@kernel
def _may_sell(s: State, r: Rules, seat: int) -> bool:
    return s.mines[seat] != 0 and s.uranium_market < r.uranium_slots


@kernel
def ask_next_seller(s: State, r: Rules) -> None:
    """The players sell in reverse order."""
    while s.turn > 0:
        s.turn -= 1
        if _may_sell(s, r, s.order[s.turn]):
            push(s, NEXT_SELLER)
            ask(s, SELL_URANIUM, s.order[s.turn])
            return
    s.turn = r.players


@kernel
def list_sales(s: State, r: Rules) -> None:
    allow(s, PASS, 0, True)
    for place in range(r.mine_count):
        allow(s, SELL_URANIUM, place, has(s.mines[s.seat] & ~s.ran, place))


@kernel
def name_mine(s: State, place: int) -> None:
    s.ran |= 1 << place


@kernel
def sell_named_mines(s: State, r: Rules) -> None:
    if s.ran:
        _sell(s, r, s.seat, s.ran)
    s.ran = 0


@kernel
def sell_every_mine(s: State, r: Rules) -> None:
    """The last round asks nobody."""
    for turn in range(r.players - 1, -1, -1):
        seat = s.order[turn]
        if _may_sell(s, r, seat):
            _sell(s, r, seat, s.mines[seat])


@kernel
def _sell(s: State, r: Rules, seat: int, mines: int) -> None:
    price = uranium_price(s, r)
    output = _output_of(r, mines)
    note_seat(s, URANIUM_SALE, seat, output, price, output * price)
    earn(s, seat, output * price)
    s.uranium_market = min(s.uranium_market + count_bits(mines), r.uranium_slots)


@kernel
def remove_uranium(s: State, r: Rules) -> None:
    count = min(r.uranium_removed[s.step - 1], s.uranium_market)
    if count:
        s.uranium_market -= count
        note(s, URANIUM_REMOVED, count, 0)
