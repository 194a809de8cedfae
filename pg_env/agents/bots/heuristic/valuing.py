"""The worth of a purchase, from what it changes about a company."""

from pg_env.agents.bots.heuristic.planning import blend, game_progress
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.engine.state import Rules, State
from pg_env.support.jit import inlined


@inlined
def worth_of_output(s: State, r: Rules, w: Weights, before: int, after: int) -> float:
    progress, cities = game_progress(s, r), s.cities[s.seat]
    needed, final = cities + blend(w.growth, progress), r.end_cities + 1
    worth = blend(w.needed_output, progress) * (min(after, needed) - min(before, needed))
    worth += blend(w.final_output, progress) * (min(after, final) - min(before, final))
    return worth + blend(w.last_plant, progress) * (before < r.end_cities <= after)


@inlined
def worth_of_card(s: State, r: Rules, w: Weights, card: int, extra_running_cost: float) -> float:
    progress = game_progress(s, r)
    worth = blend(w.card_bias, progress) + blend(w.card_number, progress) * r.number[card]
    worth += blend(w.lasting_output, progress) * max(r.powers[card] - r.end_cities / 5, 0)
    worth += blend(w.spare_cash, progress) * min(s.money[s.seat], 200)
    return worth - blend(w.running_cost, progress) * extra_running_cost
