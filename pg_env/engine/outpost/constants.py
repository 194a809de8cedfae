"""Filling in Outpost's own constants."""

import numpy as np

from pg_env.components.board import TECHNOLOGIES, Board
from pg_env.engine.cards import CardName
from pg_env.engine.outpost.state import PLANT, SHELTER, TECHNOLOGY, Rules

_KINDS = {"plant": PLANT, "shelter": SHELTER, "technology": TECHNOLOGY}


def fill(r: Rules, board: Board, players: int, cards: dict[CardName, int], links: list[int]) -> None:
    """`links` has the link of each edge."""
    _fill_cards(r, board, cards)
    r.edge_slot[: len(links)] = links
    r.site[: len(board.cities)] = [_KINDS[str(city.site)] for city in board.cities]
    r.tile_count = len(board.link_cost_tiles)
    r.tiles[: r.tile_count] = sorted(board.link_cost_tiles)
    wages = np.repeat(board.wages[::-1], board.table(players).workers_per_wage or 0)
    r.worker_count = len(wages)
    r.wages[1 : len(wages) + 1] = wages


def _fill_cards(r: Rules, board: Board, cards: dict[CardName, int]) -> None:
    in_play = [card for card in board.cards if card.number in cards]
    ids = [cards[card.number] for card in in_play]
    r.kind[ids] = [_KINDS[card.kind] for card in in_play]
    r.workers[ids] = [card.workers for card in in_play]
    r.powers[ids] = [card.powers for card in in_play]
    r.beds[ids] = [card.beds for card in in_play]
    for card in in_play:
        if card.name:
            r.technology[TECHNOLOGIES.index(card.name)] = cards[card.number]
    best_first = sorted(in_play, key=lambda card: (-card.powers, card.workers, -card.beds, card.number))
    plants = [cards[card.number] for card in best_first if card.kind == "plant"]
    shelters = [cards[card.number] for card in best_first if card.kind == "shelter"]
    r.plant_count = len(plants)
    r.plants[: len(plants)] = plants
    r.plant_bit[plants] = 1 << np.arange(len(plants), dtype=np.int64)
    r.shelter_count = len(shelters)
    r.shelters[: len(shelters)] = shelters
