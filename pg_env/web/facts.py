"""The facts that bear on a person's decision, as sentences."""

from collections.abc import Iterator

from pg_env.agents.turns import goes_on
from pg_env.engine import queries
from pg_env.games.game import Game
from pg_env.render.rules_text import card_effect
from pg_env.render.words import counted, sentence, series
from pg_env.web.drawings import effect_of, label_of
from pg_env.web.table_view import TableView


def facts_of(position: TableView, before: Game, after: Game) -> Iterator[str]:
    """Yield the facts for the seat to move, given the game before its picks and after them."""
    setup = position.setup
    seat = before.raw.seat
    match position.snapshot["decision"]:
        case "offer" | "bid":
            yield from _auction(position)
        case "scrap":
            new = label_of(position.card(position.snapshot["new_plant"]))
            yield f"You have bought {new}, and one of your other plants must go."
        case "drop":
            left = queries.tokens_to_drop(setup, after.raw.states) if goes_on(before.raw, after.raw) else 0
            yield f"You hold {series(position.companies[seat].holdings)}."
            yield f"{counted(left, 'token')} must still go." if left else "No more tokens must go."
        case "buy":
            output = queries.best_output(setup, after.raw.states, seat)
            fuel = "this fuel and yours" if _has_picks(before, after) else "the fuel that you hold"
            yield f"With {fuel}, your plants can power {_cities(output)}."
            if setup.board.rule_set.one_token_at_a_time:
                yield "Everybody buys one token in turn. Once you buy none, you are out of this phase."
            if setup.board.north_fuels:
                yield "Your first token decides whether you buy in the South or in the North."
        case "build":
            yield from _building(position, before, after)
        case "hire":
            yield from _hiring(position, before)
        case "sell":
            price = position.snapshot["uranium_price"]
            yield f"Each uranium pays {price}. Each mine that sells adds a token, which lowers the price."
        case "attach":
            yield card_effect("transformer")
        case "moon":
            yield card_effect("moon_base")


def is_last_buyer(position: TableView) -> bool:
    snapshot = position.snapshot
    return snapshot["decision"] == "offer" and snapshot["may_buy"] == [snapshot["to_move"]]


def _auction(position: TableView) -> Iterator[str]:
    if auction := position.snapshot["auction"]:
        card = position.card(auction["card"])
        yield f"{sentence(label_of(card))}: {position.bidding}."
        if effect := effect_of(card):
            yield effect
    if saving := queries.card_saving(position.setup, position.raw.states, position.raw.seat):
        yield f"Your Data Library takes {saving} off what you pay."
    if is_last_buyer(position):
        yield "Nobody else may bid, so you pay the minimum."


def _building(position: TableView, before: Game, after: Game) -> Iterator[str]:
    setup = position.setup
    seat = before.raw.seat
    if not setup.is_outpost:
        output = queries.best_output(setup, before.raw.states, seat)
        have = "will have" if _has_picks(before, after) else "have"
        yield f"You {have} {_cities(after.snapshot()['cities'][seat])}, and fuel to power {output}."
    if not setup.board.rule_set.outage_penalty:
        return
    if cut := queries.outage(setup, after.raw.states):
        yield f"This round has an outage, which costs everybody {cut} for each of their cities."
    elif after.snapshot()["phase"] == "building":
        room = queries.houses_before_outage(setup, after.raw.states) or 0
        yield f"{counted(room, 'more house')} may be built in this round without an outage."


def _hiring(position: TableView, before: Game) -> Iterator[str]:
    """Say what each number of workers costs, powers and earns."""
    setup = position.setup
    seat = before.raw.seat
    trial = before.clone()
    hired = 0
    wages = 0
    while True:
        powered = queries.powered_with_hired(setup, before.raw.states, hired)
        income = queries.income(setup, before.raw.states, seat, powered)
        how = f"Hire {hired} for {wages}" if hired else "Hire nobody"
        yield f"{how}: power {_cities(powered)} and earn {income}."
        if not goes_on(before.raw, trial.raw) or "hire" not in trial.legal_moves():
            return
        hired += 1
        wages += trial.cost("hire")
        trial.play("hire")


def _has_picks(before: Game, after: Game) -> bool:
    return after.raw.decisions > before.raw.decisions


def _cities(count: int) -> str:
    return counted(count, "city", "cities")
