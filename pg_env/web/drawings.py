"""Houses, tokens and cards as HTML. The page's style sheets give them their shapes."""

from functools import lru_cache

from markupsafe import Markup, escape

from pg_env.render import palette
from pg_env.render.cards import Card
from pg_env.render.rules_text import card_effect
from pg_env.render.words import counted, sentence
from pg_env.web.table_view import TableView

Child = str | int

NOTHING = Markup()

_MOST_TOKENS_ON_A_CARD = 4


def tag(element: str, classes: str, *children: Child, **attributes: str) -> Markup:
    """Return an element. Whatever is not markup already is escaped, and an empty attribute is left out."""
    named = ({"class": classes} | attributes).items()
    given = "".join([f' {name.replace("_", "-")}="{escape(value)}"' for name, value in named if value])
    return Markup(f"<{element}{given}>{''.join(map(escape, children))}</{element}>")


def colored(seat: int | None) -> str:
    """Return the style that gives an element the colour of a seat, or of the Trust."""
    color = palette.seat_color(seat)
    return f"--color:{color};--ink-on:{palette.ink_on(color)}"


def house(position: TableView, seat: int | None) -> Markup:
    return _house(seat, position.sign(seat), "The Trust" if seat is None else position.who(seat))


@lru_cache(maxsize=64)
def _house(seat: int | None, sign: str, name: str) -> Markup:
    return tag("span", "house", sign, style=colored(seat), title=name)


@lru_cache(maxsize=256)
def tokens(kind: str, count: int) -> Markup:
    return tag("span", f"token {kind}") * count


def label_of(card: Card) -> str:
    return str(card).replace("->", "→")


def effect_of(card: Card) -> str:
    """Say what a promo card or a technology does. Any other card's picture says all."""
    if card.kind == "technology":
        return card_effect(card.title.lower().replace(" ", "_"))
    if isinstance(card.name, str) and card.name != "step3":
        return card_effect(card.name)
    return ""


@lru_cache(maxsize=1024)
def card_picture(card: Card, classes: str = "", note: str = "") -> Markup:
    """Draw a card: its number, a drawing of its kind, and what it needs and gives."""
    kinds = card.fuels or (card.kind,)
    first = palette.KINDS[kinds[0]]
    second = palette.KINDS[kinds[-1]]
    if isinstance(card.name, int):
        heading = tag("b", "", card.name)
    else:
        heading = tag("b", "word", "Step 3" if card.name == "step3" else card.title or sentence(card.name))
    return tag(
        "div",
        f"card {classes}".strip(),
        heading,
        Markup('<svg><use href="#art-{}"/></svg>').format(kinds[0]),
        tag("span", "works", *_works(card)),
        tag("span", "tag", note) if note else NOTHING,
        style=f"--first:{first};--second:{second};--ink-on:{palette.ink_on(first)}",
        title=f"{sentence(label_of(card))}. {effect_of(card)}".strip(),
        role="img",
        data_card=str(card.name),
    )


def _works(card: Card) -> list[Child]:
    if card.mines:
        return [f"mines {card.mines}", tokens("uranium", 1)]
    if card.kind == "technology":
        return [card.title]
    if not card.powers:
        return [counted(card.beds, "bed")] if card.beds else []
    kind = "workers" if card.kind == "plant" else card.kind
    needs: list[Child] = [tokens(kind, card.needs)]
    if card.needs > _MOST_TOKENS_ON_A_CARD:
        needs = [card.needs, tokens(kind, 1)]
    return [*needs, tag("span", "arrow", "→"), tag("span", "house", card.powers)]
