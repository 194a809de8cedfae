"""A game as the people at the screen may see it, and the choices of the one whose turn it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pg_env.engine.outpost.auctions import DATA_LIBRARY_SAVING
from pg_env.games.events import events_of
from pg_env.games.game import Game
from pg_env.render.map import map_of
from pg_env.render.panel import panel_height
from pg_env.render.position import PositionView
from pg_env.render.rules_text import rules_text
from pg_env.render.svg import element
from pg_env.web import fixed_parts
from pg_env.web.folder import names_in, people_in, version_of
from pg_env.web.move_list import brief_list
from pg_env.web.panel import panel_sections

Table = dict[str, Any]

LISTED_MOVES = 120
_SEVERAL = ("buy", "drop", "build", "run", "hire")  # In these, a person picks several things at once.


def goes_on(before: Table, game: Game) -> bool:
    """Tell whether the turn that began at a snapshot still lasts. An offer's includes its opening bid."""
    now = game.snapshot()
    if (now["to_move"], now["round"]) != (before["to_move"], before["round"]):
        return False
    if before["decision"] == "offer" and now["auction"]:
        return now["auction"]["high_bid"] is None and now["market"] == before["market"]
    return now["decision"] == before["decision"] and now["decision"] in _SEVERAL


def view(game: Game, seat: int | None = None) -> dict[str, Any]:
    """Describe a game. Where people share a screen and hide their money, `seat` says who is looking."""
    people, setup, shown = people_in(game), game.raw.setup, game.clone()
    shown.names = names_in(game)
    position, hides = PositionView(shown), setup.options.hidden_money and game.to_move is not None
    viewer = people[0] if len(people) == 1 else game.to_move if seat == game.to_move or not hides else None
    viewer = viewer if viewer in people else None
    if hides:
        money: dict[Any, int] = {} if viewer is None else {viewer: game.snapshot(viewer)["money"][viewer]}
        position.companies = [replace(each, money=money.get(each.seat)) for each in position.companies]
    sheet = map_of(setup, panel_height(setup))
    return fixed_parts(shown, sheet, [position]) | {
        "version": version_of(game),
        "people": people,
        "toMove": game.to_move,
        "headline": position.turn(),
        "pieces": "".join(map(element, sheet.pieces(position))),
        "panel": [*panel_sections(position)],
        "log": brief_list(setup, events_of(game.raw, max(len(game.raw.moves()) - LISTED_MOVES, 0))),
        "rules": rules_text(setup).splitlines(),
        **game.aids,
        "turn": turn(game, []) if viewer == game.to_move is not None else None,
    }


def editor_parts(game: Game) -> dict[str, Any]:
    """Give the editor a position to start from, and the places of the map's sites and link costs."""
    setup = game.raw.setup
    return {
        "snapshot": game.snapshot(),
        "cities": [
            city.model_dump(include={"name", "area", "site", "spaces"}) for city in setup.board.cities
        ],
        "links": [link[:2] for link in setup.board.links],
        "badges": map_of(setup, panel_height(setup)).placement.badges.tolist(),
    }


def turn(game: Game, picks: Sequence[str]) -> dict[str, Any]:
    """Price the picks of the seat to move, and list what it could add to them. Nothing is played."""
    position = PositionView(game, game.to_move)
    snapshot, own = position.snapshot, position.companies[position.snapshot["to_move"]]
    # With the unseen cards dealt anew, trying a move tells nothing of the next draw.
    trial, priced, is_open = game.determinize(0), [], True
    for move in picks:
        if not is_open:
            raise ValueError(f"the turn is over before {move!r:.80}")
        priced.append({"move": move, "cost": trial.cost(move)})
        trial.play(move)
        is_open = goes_on(snapshot, trial)
    legal = trial.legal_moves() if is_open else []
    bids = [int(move[4:]) for move in legal if move.startswith("bid ")]
    cards = {
        str(card.name): card for card in (*(slot.card for slot in position.market), *own.cards, *own.spare)
    }
    if snapshot["auction"]:
        cards[str(snapshot["auction"]["card"])] = position.card(snapshot["auction"]["card"])
    options = [{"move": m, "cost": trial.cost(m)} for m in legal if m != "pass" and not m.startswith("bid ")]
    for move in _conceivable(position):
        if not any(
            f"{each} ".startswith(f"{move} ") if move[:4] == "run " else each == move for each in legal
        ):
            options.append({"move": move, "why": _why_not(trial if is_open else None, move)})
    output = sum(cards[move.split()[1]].powers for move in picks if move.startswith("run "))
    powered, payments = min(output, own.cities), position.board.payments
    return {
        "decision": snapshot["decision"],
        "several": snapshot["decision"] in _SEVERAL,
        "picks": priced,
        "options": options,
        "bids": bids and [bids[0], bids[-1]],
        "mayPass": "pass" in legal,
        "auction": snapshot["auction"],
        "isLastBuyer": snapshot["may_buy"] == [own.seat],
        "cards": {name: {"effect": card.effect, "title": card.title} for name, card in cards.items()},
        "plants": [str(card.name) for card in own.cards if card.powers],
        "saving": DATA_LIBRARY_SAVING * any(card.title == "Data Library" for card in own.cards),
        "holdings": own.holdings,
        "money": own.money,
        "cities": own.cities,
        "capacity": own.capacity,
        "powered": powered,
        "income": payments[min(powered, len(payments) - 1)],
    }


def _conceivable(position: PositionView) -> Iterator[str]:
    """Yield a move for each thing on the table that a person might try to pick."""
    snapshot, verb = position.snapshot, position.snapshot["decision"]
    if verb == "offer":
        yield from (f"offer {slot.card.name}" for slot in position.market)
    elif verb == "buy":
        yield from (f"buy {fuel}" for fuel in snapshot["fuels"])
    elif verb in ("run", "scrap"):
        yield from (f"{verb} {plant}" for plant in snapshot["plants"][snapshot["to_move"]])
    elif verb in ("build", "trust", "mark"):
        for city in position.board.cities:
            yield f"{verb} {city.name}"
            if city.site and verb == "build":
                yield f"{city.site} {city.name}"


def _why_not(trial: Game | None, move: str) -> str:
    if trial is None:
        return "the rules let you add nothing to what you have picked"
    if move.startswith("run "):
        return "you hold too little fuel for it"
    if move.startswith("scrap "):
        return "the plant that you have just bought must stay"
    try:
        trial.cost(move)
    except ValueError as error:
        return str(error).removeprefix(f"cannot play {move!r:.80}: ").rpartition("; the legal moves")[0]
    raise AssertionError(f"{move} is legal")
