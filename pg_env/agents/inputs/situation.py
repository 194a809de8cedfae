"""The inputs about the game's progress and the players. Rows go by `ledger.seats`."""

from pg_env.agents.inputs import classic, outpost
from pg_env.agents.inputs.auctions import biggest_card, powered_with
from pg_env.agents.inputs.ledger import SURE_RUNGS, near
from pg_env.agents.inputs.state import SWITCHES, Atlas, Inputs, Ledger
from pg_env.engine.network import most_cities
from pg_env.engine.state import BID, DRAWN, RESOLVED, Rules, State, has
from pg_env.support.jit import by_family, kernel

_CITY = 4096  # In a standing, a powered city counts so much.

_write_company = by_family(classic.write_company, outpost.write_company)


@kernel
def write_progress(s: State, r: Rules, atlas: Atlas, inputs: Inputs) -> None:
    out, most = inputs.progress, most_cities(s, r)
    out[s.decision] = out[16 + s.phase] = out[20 + s.step] = out[22 + r.players] = 1
    out[29], out[30] = s.round_number == 1, min(s.round_number, 20) / 10
    out[31] = max(4 - (r.max_rounds - s.round_number), 0) / 4
    out[32], out[33] = (r.end_cities - most) / 10, (r.end_cities - 16) / 3
    if s.step == 1:
        out[34], out[35] = max(near(most + 4 - r.step2_cities, 4), 0), most >= r.step2_cities
    out[36], out[37], out[38] = s.step3_card == DRAWN, s.step3_card == RESOLVED, s.market_open
    out[39], out[40] = s.trust_houses / 10, r.trust and not s.trust_served
    for switch in range(SWITCHES):
        inputs.switches[switch] = atlas.switches[switch]


@kernel
def write_players(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    mover = s.seat
    for row in range(r.players):
        seat, out = ledger.seats[row], inputs.players[row]
        cities, money, powered = s.cities[seat], ledger.money[seat], ledger.powered[seat]
        out[0], out[1], out[2] = 1 + ledger.place[seat] / (r.players - 1), money / 100, cities / 8
        out[3], out[4], out[5] = ledger.capacity[seat] / 8, ledger.ready[seat] / 8, ledger.bill[seat] / 25
        out[6], out[7] = ledger.houses[seat] / 3, near(powered - r.end_cities + 3, 3)
        out[8] = near(powered - ledger.powered[mover], 3) if row else powered / 8
        out[9] = near(ledger.left[seat] - ledger.left[mover], 30) if row else ledger.left[seat] / 40
        out[10] = near(cities - s.cities[mover], 2) if row else min(money, 40) / 20
        out[11] = near(cities + ledger.houses[seat] - r.end_cities + 1, 2)
        out[12], out[13] = (
            min(ledger.ladder[seat, 1], 50) / 25,
            min(ledger.ladder[seat, SURE_RUNGS], 150) / 70,
        )
        out[14] = biggest_card(s, r, seat) / 30
        out[15] = ledger.built[seat] + ledger.supplied[seat] / 2
        out[16] = has(s.in_phase, seat)
        if s.decision == BID and has(s.bidders, seat):
            capacity, _, reach = powered_with(s, r, ledger, seat, s.lot, s.lowest_bid)
            out[17] = 1 + (seat == s.high_bidder) / 2
            out[18], out[19] = (capacity - ledger.capacity[seat]) / 3, near(min(capacity, reach) - powered, 3)
        _write_company(s, r, atlas, ledger, seat, inputs.companies[row])


@kernel
def write_margins(s: State, r: Rules, ledger: Ledger, inputs: Inputs) -> None:
    """The differences of a city or two that decide a game, which a network is slow to find by itself."""
    seat, cities, capacity = s.seat, s.cities[s.seat], ledger.capacity[s.seat]
    their_cities = their_reach = their_capacity = their_standing = 0
    for row in range(1, r.players):
        rival = ledger.seats[row]
        their_cities, their_capacity = (
            max(their_cities, s.cities[rival]),
            max(their_capacity, ledger.capacity[rival]),
        )
        their_reach = max(their_reach, s.cities[rival] + ledger.houses[rival] * (1 - ledger.built[rival]))
        their_standing = max(their_standing, _standing(ledger, rival))
    reach, lead = cities + ledger.houses[seat], _standing(ledger, seat) - their_standing
    margins = (
        capacity - cities - 1,
        ledger.ready[seat] - cities,
        capacity - reach,
        capacity - r.end_cities,
        reach - r.end_cities + 1,
        their_reach - r.end_cities + 1,
        max(cities, their_cities) - r.end_cities + 2,
        capacity - their_capacity,
        2 * ((lead + _CITY // 2) // _CITY) + (lead > 0),
    )
    for i in range(len(margins)):
        for step in range(5):
            inputs.margins[i, step] = margins[i] > step - 2


@kernel
def _standing(ledger: Ledger, seat: int) -> int:
    """Cities powered and then money, so spaced that a lead in money alone counts as half a city."""
    return ledger.powered[seat] * _CITY + min(max(ledger.left[seat], 0), _CITY // 2 - 1)
