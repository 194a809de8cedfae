"""The games that generic tests run over, and seeded random play."""

import random
from typing import NamedTuple

from pg_env import VARIANTS, Game
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import setup_from_source
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame


class Case(NamedTuple):
    variant: str
    players: int
    options: dict

    def __str__(self):
        options = (name if value is True else f"{name}={value}" for name, value in self.options.items())
        return "-".join([self.variant, str(self.players), *options])

    def game(self, seed=0, **changes):
        return Game(self.variant, self.players, seed=seed, **self.options | changes)

    def game_of_revision_2(self, seed=0):
        """As it was on the first board under those rules, for figures that were pinned then."""
        setup = setup_from_source((self.variant, 1), self.players, self.options, rules_revision=2)
        return game_of(RawGame.dealt(setup, seed_of_game(seed, 0)))


# These boards change the rules the most.
MAPS = [
    "northern_europe",
    "south_africa",
    "uk_ireland",
    "japan",
    "china",
    "middle_east",
    "korea",
    "india",
    "australia",
]
PLAIN_CASES = [Case(variant, players, {}) for variant in VARIANTS for players in range(2, 7)]
OPTION_CASES = [
    Case("germany", 2, {"promos": "all", "starting_cities": True}),
    Case("germany", 4, {"promos": "all"}),
    Case("germany", 5, {"starting_cities": True}),
    Case("usa", 3, {"promos": ["flux", "warehouse"], "hidden_money": True}),
    Case("usa", 6, {"promos": "all", "starting_cities": True}),
    Case("europe", 3, {"bids": "all"}),
    Case("north_america", 4, {"max_rounds": 3}),
    Case("bremen", 2, {"promos": "all", "starting_cities": True}),
    Case("bremen", 6, {"promos": "all"}),
    Case("manhattan", 2, {"promos": "all"}),
    Case("manhattan", 5, {"promos": "all", "starting_cities": True}),
    Case("germany_2004", 3, {"promos": "all", "starting_cities": True}),
    Case("outpost", 3, {"bids": "all", "hidden_money": True}),
]
EXPANSION_CASES = [
    Case("australia", 4, {}),
    Case("baden_wurttemberg", 4, {}),
    Case("benelux", 2, {}),
    Case("brazil", 3, {}),
    Case("central_europe", 4, {}),
    Case("china", 5, {}),
    Case("france", 5, {}),
    Case("germany_2004", 4, {}),
    Case("india", 3, {}),
    Case("italy", 3, {}),
    Case("japan", 4, {}),
    Case("korea", 4, {}),
    Case("middle_east", 4, {}),
    Case("northern_europe", 3, {}),
    Case("quebec", 4, {}),
    Case("russia", 2, {}),
    Case("south_africa", 4, {}),
    Case("spain_portugal", 2, {}),
    Case("uk_ireland", 2, {}),
    Case("usa_2004", 6, {}),
]
CASES = PLAIN_CASES + OPTION_CASES + EXPANSION_CASES


def random_action(game, rng):
    """Uniform over the mask. `random()` is the one method whose stream Python promises to keep."""
    actions = game.action_mask().nonzero()[0]
    return int(actions[int(rng.random() * len(actions))])


def positions(game, seed=0):
    """Play `game` at random to its end, in place, and yield it before each decision."""
    rng = random.Random(seed)
    while game.to_move is not None:
        yield game
        game.step(random_action(game, rng))


def play_randomly(game, seed=0, decisions=None):
    """Play `game` at random, in place, for some decisions or to its end. Returns it."""
    for played, _ in enumerate(positions(game, seed)):
        if played == decisions:
            break
    return game
