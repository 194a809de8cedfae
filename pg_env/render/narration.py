"""Events in words, for the page and for prompts."""

from collections.abc import Callable
from typing import Any

from pg_env.engine.cards import CardName
from pg_env.engine.setup import Setup
from pg_env.games.events import Event
from pg_env.render.words import about_a_player, counted, printable, sentence, series, title

# An event with a seat is told without its subject. A template has the event's keys, as `_details` words them.
_TEMPLATES = {
    "offer": "offers {card}",
    "bid": "bids {amount} for {card}",
    "purchase": "buys {card} for {price}",
    "unsold": "Nobody bids for {card}",
    "scrap": "scraps {card}",
    "drop": "returns 1 {fuel}",
    "fuel": "buys 1 {fuel} for {money}",
    "house": "builds {city} for {money}",
    "site": "builds a {site} {city} for {money}",
    "jump": "jumps to {name} for {money}",
    "mark": "puts a starting mark {city}",
    "attach": "attaches the Transformer to {card}",
    "run": "runs {card}",
    "income": "powers {powered} and earns {money}",
    "sell": "sells the uranium of {card}",
    "uranium_sale": "earns {money} for uranium",
    "uranium_removed": "The uranium market loses {count}",
    "outage": "There is an outage, which cuts this round's incomes",
    "oil_glut": "The oil market moves {count} to its cheap end",
    "forfeit": "forfeits ({cause}), and greedy takes over",
    "moon": "puts the Moon Base on a {space} space",
    "install": "installs {card}",
    "wage": "hires a worker for {money}",
    "robot": "makes a robot",
    "trust_card": "The Trust takes {card}",
    "trust_scrap": "The Trust scraps {card}",
    "step": "Step {step} begins",
    "order": "Player order: {order}",
    "phase_out": "Uranium is no longer refilled",
    "refill": "The fuel market gets {tokens}",
    "card_enters": "{card} enters the market",
    "card_discarded": "{card} is drawn and leaves the game",
    "step3_card": "The Step 3 card is drawn",
    "shuffle": "The cards under the deck are shuffled into a new deck",
}
_PASSES = {
    "offer": "opts out of the auctions",
    "bid": "passes on {card}",
    "drop": "keeps the other tokens",
    "buy": "buys no more fuel",
    "build": "builds no more",
    "run": "runs no more plants",
    "sell": "sells no more uranium",
    "hire": "hires no more workers",
    "moon": "leaves the Moon Base off the board",
}
_TIE_BREAKS = {
    None: ", powering {}",
    "money": " on money, after a tie at {} powered",
    "cities": " on cities connected, after a tie at {} powered and on money",
    "shared": " together, tied at {} powered and on money",
}

Who = Callable[[int], str]


def by_number(seat: int) -> str:
    return f"seat {seat}"


def told(setup: Setup, event: Event, who: Who = by_number) -> str:
    """Tell an event. The words for one that has a seat begin with the verb."""
    if event["kind"] == "end":
        return verdict(event, event["tie_break"], who)
    words = _template(event).format_map(event | _details(setup, event, who))
    return words if event["seat"] is not None else sentence(words)


def verdict(result: dict[str, Any], tie_break: str | None, who: Who = by_number) -> str:
    """Say who won, and how."""
    if "forfeit" in result:
        return about_a_player(f"{who(result['forfeit'])} forfeits by an illegal action")
    winners = result["winners"]
    if not winners:
        return "Everybody forfeited, so nobody wins"
    verb = "lead" if result["truncated"] else "win"
    if len(winners) == 1:
        verb += "s"
    how = _TIE_BREAKS[tie_break].format(counted(result["powered"][winners[0]], "city", "cities"))
    words = f"{series([who(seat) for seat in winners])} {verb}{how}"
    if forfeits := result.get("forfeits"):
        words += f", after {series([who(forfeit['seat']) for forfeit in forfeits])} forfeited"
    return f"At the round limit, {words}" if result["truncated"] else about_a_player(words)


def place_words(setup: Setup, city: str) -> str:
    """Say where a piece goes, such as "in Essen"."""
    return "on an Outpost card" if setup.is_outpost and city == "outpost" else f"in {city}"


def card_words(setup: Setup, card: CardName) -> str:
    """Name a card, such as "plant 13" or "the Warehouse"."""
    if isinstance(card, int):
        noun = "mine" if card in setup.board.mines else "plant"
        return f"{'card' if setup.is_outpost else noun} {card}"
    return "the Flux-Generator" if card == "flux" else f"the {title(card)}"


def _template(event: Event) -> str:
    match event:
        case {"kind": "pass", "decision": decision}:
            return _PASSES[decision]
        case {"kind": "purchase", "price": price, "money": money} if price != -money:
            return "buys {card} for {price}, and pays {money}"
        case {"kind": "fuel", "market": "north"}:
            return "buys 1 {fuel} in the North for {money}"
        case {"kind": "refill", "market": "north"}:
            return "The North's fuel market gets {tokens}"
        case {"kind": "run", "tokens": tokens} if tokens:
            return "runs {card} on {tokens}"
        case {"kind": "workers", "count": count}:
            return "houses {count}" if count > 0 else "lets {count} go"
        case {"kind": "trust_workers", "count": count}:
            return "The Trust takes {count}" if count > 0 else "The Trust lets {count} go"
        case {"kind": "trust_fuel", "tokens": tokens}:
            return "The Trust takes {tokens}" if sum(tokens.values()) > 0 else "The Trust returns {tokens}"
        case {"kind": "trust_house" | "trust_site" as kind, "seat": seat}:
            piece = "a house" if kind == "trust_house" else "a site"
            return f"{'The Trust gets' if seat is None else 'gives the Trust'} {piece} {{city}}"
        case {"kind": "card_leaves", "to": to}:
            return "{card} goes under the deck" if to == "under" else "{card} leaves the game"
        case {"kind": "discount"}:
            return (
                "{card} costs {amount} less" if "amount" in event else "{card} is discounted: bids start at 1"
            )
        case {"kind": "promo", "tokens": tokens} if tokens:
            return (
                f"{{card}} is drawn: the market {'gets' if sum(tokens.values()) > 0 else 'loses'} {{tokens}}"
            )
        case {"kind": "promo"}:
            return "{card} is drawn"
    return _TEMPLATES[event["kind"]]


def _details(setup: Setup, event: Event, who: Who) -> dict[str, object]:
    details: dict[str, object] = {}
    for key, value in event.items():
        match key:
            case "card":
                details[key] = card_words(setup, value)
            case "city":
                details[key] = place_words(setup, value)
                details["name"] = value
            case "money":
                details[key] = abs(value)
            case "powered":
                details[key] = counted(value, "city", "cities")
            case "count":
                details[key] = counted(abs(value), "worker" if setup.is_outpost else "token")
            case "order":
                details[key] = ", ".join(map(who, value))
            case "cause":
                details[key] = printable(value)
            case "tokens" if value:
                details[key] = series([f"{abs(count)} {fuel}" for fuel, count in value.items()])
    return details
