"""Compiling what a tournament's agents will call: in one process, and on no agent's clock."""

from contextlib import suppress

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, Bot
from pg_env.agents.importing import Scoped
from pg_env.agents.search import Search
from pg_env.agents.specs import make_agent
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawGame
from pg_env.games.game import Game
from pg_env.support.structs import Array

TIMED_MOVES = 40  # A policy may call other kernels for other kinds of decision.


def rehearse(agent: Agent, setup: Setup, timed: bool) -> None:
    """Open a game as the agent would. A user's agent is not run: a stand-in takes its place."""
    if isinstance(agent, Bot):
        return
    if isinstance(agent, Chooser):
        agent = Chooser("", _StandIn(timed))
    elif isinstance(agent, Actor) and not _is_our_policy(agent.inner):
        agent = Actor("", _StandIn(timed))
    with suppress(Exception):  # A fault shows again in a game, where it is counted.
        game = RawGame.dealt(setup, seed_of_game(0, 0))
        for _ in range(TIMED_MOVES if timed and not isinstance(agent, Search) else 1):
            game.play_move(agent.move(game))


def _is_our_policy(policy: object) -> bool:
    return type(policy).__module__.startswith("pg_env.") and not isinstance(policy, Scoped)


class _StandIn:
    """Calls the kernels that a user's agent is likely to."""

    def __init__(self, timed: bool) -> None:
        self._timed = timed

    def choose(self, game: Game) -> str:
        game.cost(game.legal_moves()[-1])
        game.step(int(game.action_mask().argmax()))
        make_agent("greedy").choose(game)
        if self._timed:
            game.prompt(game.to_move)
        return "Not a move."

    def act(self, observations: Array, masks: Array) -> Array:
        return masks.argmax(axis=1)
