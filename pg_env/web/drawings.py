"""Houses, tokens and cards as HTML. The page's style sheets give them their shapes."""

from collections.abc import Sequence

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
    given = NOTHING.join(
        Markup(' {}="{}"').format(name.replace("_", "-"), value)
        for name, value in ({"class": classes} | attributes).items()
        if value
    )
    return Markup("<{0}{1}>{2}</{0}>").format(element, given, NOTHING.join(map(escape, children)))


def colored(seat: int | None) -> str:
    """Return the style that gives an element the colour of a seat, or of the Trust."""
    color = palette.seat_color(seat)
    return f"--color:{color};--ink-on:{palette.ink_on(color)}"


def house(position: TableView, seat: int | None) -> Markup:
    name = "The Trust" if seat is None else position.who(seat)
    return tag("span", "house", position.sign(seat), style=colored(seat), title=name)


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


def card_picture(card: Card, classes: str = "", tags: Sequence[str] = ()) -> Markup:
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
        tag("span", "tag", " ".join(tags)) if tags else NOTHING,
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
