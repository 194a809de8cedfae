"""The work that is timed through the calls that users make: on one game, on records and in tournaments."""

import itertools
import random
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.simulation import simulate
from pg_env.agents.specs import make_agent
from pg_env.bench.workloads import Work, timed
from pg_env.components.generator import generate_board
from pg_env.envs.multi_agent import PowerGridParallel
from pg_env.games.event_table import event_table
from pg_env.games.game import Game
from pg_env.support.structs import Array
from pg_env.tournament.run import run_tournament
from pg_env.training.demonstrations import demonstrations

_RECORDED_GAMES = 16
_TABLE_GAMES = 256
_BATCH_GAMES = 64

# It plays the first legal move, in the protocol of docs/bots.md.
_PROGRAM = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        print(json.dumps({"protocol": 1}), flush=True)
    elif message["type"] == "move":
        print(json.dumps({"move": message["legal_moves"][0]}), flush=True)
"""


class FirstMove:
    """An agent with a trivial `choose`."""

    def choose(self, game: Game) -> str:
        return game.legal_moves()[0]


class FirstChoice:
    """An agent with a trivial `act`."""

    observation = "choices"

    def act(self, observations: Array, masks: Array) -> Array:
        return masks.argmax(axis=1)


@cache
def _finished_games(variant: str, players: int) -> list[Game]:
    played = simulate(variant, ["heuristic"] * players, _RECORDED_GAMES, seed=0, keep_moves=True)
    return [played.game(index) for index in range(_RECORDED_GAMES)]


def _once(call: Callable[[], object], count: int = 1) -> Work:
    def work() -> int:
        call()
        return count

    return timed(work)


def on_finished_games(variant: str, players: int, method: Callable[[Game], object]) -> Work:
    """Call a function on a copy of one whole game after another."""
    games = itertools.cycle(_finished_games(variant, players))
    return _once(lambda: method(next(games).clone()))


def save(variant: str, players: int) -> Work:
    folder = tempfile.TemporaryDirectory()  # The closure keeps it for as long as the work lives.
    return on_finished_games(variant, players, lambda game: game.save(Path(folder.name, "game.json")))


def load(variant: str, players: int) -> Work:
    folder = tempfile.TemporaryDirectory()
    for index, game in enumerate(_finished_games(variant, players)):
        game.save(Path(folder.name, f"{index}.json"))
    indexes = itertools.cycle(range(_RECORDED_GAMES))
    return _once(lambda: Game.load(Path(folder.name, f"{next(indexes)}.json")))


def events_as_a_table(variant: str, players: int) -> Work:
    played = simulate(variant, ["heuristic"] * players, _TABLE_GAMES, seed=0, keep_moves=True)
    return _once(lambda: event_table(played), _TABLE_GAMES)


def moves_by(variant: str, players: int, agent: str) -> Work:
    """Play whole games through `choose` and `play`."""
    made = make_agent(agent)
    seeds = itertools.count()

    def work() -> int:
        game = Game(variant, players, seed=next(seeds))
        moves = 0
        while game.to_move is not None:
            game.play(made.choose(game))
            moves += 1
        return moves

    return timed(work)


def games_with(variant: str, players: int, agent: Any) -> Work:
    """Simulate games of one agent against `greedy`."""
    agents = [make_agent(agent)] + ["greedy"] * (players - 1)
    seeds = itertools.count()
    return _once(lambda: simulate(variant, agents, _BATCH_GAMES, next(seeds)), _BATCH_GAMES)


def new_overrides(variant: str, players: int) -> Work:
    amounts = itertools.cycle(range(50, 999))  # They are more than any cache of set-ups holds.
    return _once(lambda: Game(variant, players, seed=0, overrides={"money": next(amounts)}))


def new_generated_board(variant: str, players: int) -> Work:
    """Generate a board with as many cities as this one, and start a game on it."""
    cities = len(Game(variant, players).board()["cities"])
    seeds = itertools.count()
    return _once(lambda: Game(generate_board(next(seeds), max(cities, 14)), players, seed=0))


def tournament(variant: str, players: int, agent: Any, games: int, records: bool = False) -> Work:
    """Play a whole tournament of one agent against `greedy` with one worker, its start-up included."""

    def work() -> int:
        with tempfile.TemporaryDirectory() as folder:
            entrant = _program_in(Path(folder)) if agent == "exec" else agent
            agents = [entrant] + ["greedy"] * (players - 1)
            out = Path(folder, "results")
            played = games // players * players
            run_tournament(
                agents, variant, players, games=played, seed=0, workers=1, out=out, records=records
            )
        return played

    return timed(work)


def _program_in(folder: Path) -> str:
    (folder / "bot.py").write_text(_PROGRAM)
    return f'exec:"{sys.executable}" "{folder / "bot.py"}"'


def recorded_demonstrations(variant: str, players: int) -> Work:
    seeds = itertools.count()
    return _once(
        lambda: demonstrations(variant, "heuristic", _BATCH_GAMES, players, next(seeds)), _BATCH_GAMES
    )


def parallel_env(variant: str, players: int) -> Work:
    env = PowerGridParallel(variant, players)
    choose = random.Random(0).choice
    env.reset(seed=0)

    def work() -> int:
        observations = env.reset()[0]
        steps = 0
        while env.agents:
            masks = {name: observations[name]["action_mask"] for name in env.agents}
            actions = {name: choose(mask.nonzero()[0].tolist()) for name, mask in masks.items()}
            observations = env.step(actions)[0]
            steps += 1
        return steps

    return timed(work)


def open_spiel(variant: str, players: int) -> Work:
    """Each step lists the legal actions, takes the observation's tensor and applies an action."""
    from pg_env.open_spiel import load_game

    game = load_game(variant, players)
    choose = random.Random(0).choice

    def work() -> int:
        state = game.new_initial_state()
        steps = 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                steps += 1
            state.apply_action(choose(state.legal_actions()))
        return steps

    return timed(work)


def sb3_env(variant: str, players: int) -> Work:
    from pg_env.sb3 import make_vec_env

    envs = make_vec_env(
        variant, players, num_envs=_BATCH_GAMES, observation="choices", any_action=True, seed=0
    )
    envs.reset()
    rng = np.random.default_rng(0)
    return _once(lambda: envs.step(rng.integers(12, size=_BATCH_GAMES)), _BATCH_GAMES)
