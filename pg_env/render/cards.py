"""The cards of a game, as text and pictures describe them."""

from dataclasses import dataclass

from pg_env.components.board import Plant
from pg_env.engine.cards import FLUX_BURNS, FLUX_POWERS, CardName
from pg_env.engine.setup import Setup
from pg_env.render.words import counted, title


@dataclass(frozen=True)
class Card:
    name: CardName
    kind: str  # a plant's fuel, "mine" or "promo"; in Outpost "plant", "shelter" or "technology"
    title: str = ""
    needs: int = 0  # fuel tokens or workers
    fuels: tuple[str, ...] = ()
    powers: int = 0
    beds: int = 0
    mines: int = 0  # the uranium that a mine sells each round
    stores: int | None = None  # It is given only where it is not twice what the plant burns.

    def __str__(self) -> str:
        return f"{self.name} ({self.effect})" if self.effect else self.title

    @property
    def input(self) -> str:
        """Say what the card needs in order to run."""
        if self.fuels:
            return f"{self.needs} {'/'.join(self.fuels)}"
        if self.kind == "none":
            return "no fuel"
        if self.kind == "any":
            return f"{self.needs} any"
        return counted(self.needs, "worker")

    @property
    def effect(self) -> str:
        parts = []
        if self.kind == "technology":
            parts.append(self.title)
        if self.powers:
            parts.append(f"{self.input} -> {self.powers}")
        if self.stores:
            parts.append(f"stores {self.stores}")
        if self.beds:
            parts.append(counted(self.beds, "bed"))
        if self.mines:
            parts.append(f"mines {self.mines} uranium")
        return ", ".join(parts)


@dataclass(frozen=True)
class Slot:
    """A space of the market."""

    card: Card
    current: bool
    copies: int = 1
    discount: str = ""

    @property
    def tags(self) -> list[str]:
        """List what lies on the card: a discount, and more copies of it."""
        tags = [self.discount] if self.discount else []
        if self.copies > 1:
            tags.append(f"x{self.copies}")
        return tags


def card_of(setup: Setup, areas: int, name: CardName, has_transformer: bool) -> Card:
    """Return the card of this name in a game on these areas, which are bits as in a state."""
    if name == "flux":
        return Card(name, "any", needs=FLUX_BURNS, powers=FLUX_POWERS + has_transformer)
    if isinstance(name, str):
        return Card(name, "promo", "the Step 3 card" if name == "step3" else title(name))
    if setup.is_outpost:
        card = next(card for card in setup.board.cards if card.number == name)
        words = title(card.name or "")
        return Card(name, card.kind, words, needs=card.workers, powers=card.powers, beds=card.beds)
    plant = setup.plants[setup.cards_in_zone(areas)[name]]
    if name in setup.board.mines:
        return Card(name, "mine", mines=plant.powers)
    powers = plant.powers + has_transformer
    fuels = _fuels_of(setup, plant)
    return Card(name, plant.fuel, needs=plant.burns, fuels=fuels, powers=powers, stores=plant.stores)


def _fuels_of(setup: Setup, plant: Plant) -> tuple[str, ...]:
    if plant.fuel == "hybrid":
        return setup.board.rule_set.hybrid_fuels
    return () if plant.fuel == "none" else (plant.fuel,)
