"""Filling the compile cache, by using each interface once on each family of rules."""

import multiprocessing
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from importlib.util import find_spec
from typing import Any

from pg_env.agents.analysis import analyse, review
from pg_env.agents.simulation import simulate
from pg_env.agents.specs import make_agent
from pg_env.encoding.encoders import OBSERVATIONS
from pg_env.envs.multi_agent import PowerGridAEC, PowerGridParallel
from pg_env.envs.self_play import SelfPlayEnv
from pg_env.envs.single_agent import PowerGridEnv
from pg_env.envs.vector import PowerGridVectorEnv
from pg_env.games.event_table import event_table
from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.support.cache import cache_folders, is_writable
from pg_env.support.threads import core_count

# Kernels are compiled for the classic rules, for Outpost's, and for a batch that mixes the two.
_FAMILIES = ("germany", "outpost")
_MIXED = list(_FAMILIES)
_WITH_EXTRAS = "korea"
_SHORT: dict[str, Any] = {"max_rounds": 1}

Task = Callable[[], None]


def fill_cache(report: Callable[[int, int], object], stop: int | None = None) -> None:
    """Compile every kernel on all cores, or those of the stages before `stop`.

    `report` hears how many tasks are done, and of how many.
    """
    folder = cache_folders()[-1]
    if not is_writable(folder):
        raise ValueError(f"{folder} cannot be written: set NUMBA_CACHE_DIR to a folder that can")
    stages = list(_stages())[:stop]
    total = sum(map(len, stages))
    done = 0
    report(done, total)
    workers = min(core_count(), max(map(len, stages)))
    quiet = partial(warnings.simplefilter, "ignore")  # Some tasks forfeit games on purpose.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), quiet)
    try:
        for tasks in stages:
            for future in as_completed([pool.submit(task) for task in tasks]):
                future.result()
                done += 1
                report(done, total)
    finally:
        pool.shutdown(cancel_futures=True)


def _stages() -> Iterator[list[Task]]:
    """A stage builds on the kernels of those before it, so that no two processes compile the same."""
    yield [partial(_rules, variant) for variant in _FAMILIES]
    yield [partial(use, variant) for use in (_policies, _bots, _records) for variant in _FAMILIES]
    tasks: list[Task] = [partial(_search, variant) for variant in _FAMILIES]
    for observation in OBSERVATIONS:
        tasks += [partial(_environments, variant, observation) for variant in _FAMILIES]
    yield tasks
    # A board with larger changes has further tables of entities, and prices of its own.
    tasks = [partial(_environments, _WITH_EXTRAS, name) for name in OBSERVATIONS if "entities" in name]
    tasks.append(partial(_records, _WITH_EXTRAS))
    tasks += [partial(_batches, _MIXED, observation) for observation in ("choices", "choices+recent")]
    if find_spec("torch"):
        tasks += [partial(_trainer, variant) for variant in _FAMILIES]
    yield tasks


def _rules(variant: str) -> None:
    game = Game(variant, seed=0)
    game.cost(game.legal_moves()[0])
    game.play(game.legal_moves()[0])
    game.determinize(0)


def _bots(variant: str) -> None:
    make_agent("heuristic").choose(Game(variant, seed=0))
    simulate(variant, ["heuristic"] * 4, 1, **_SHORT)
    Positions(variant, 4, 1, **_SHORT).determinize().play_out(["random"] * 4, seed=0)


def _policies(variant: str) -> None:
    for name in ("champion", "champion-1", "champion:temperature=1"):
        make_agent(name).choose(Game(variant, seed=0))


def _records(variant: str) -> None:
    game = Game(variant, seed=0, hidden_money=True)
    greedy = make_agent("greedy")
    Positions.of([game]).determinize(money=game.snapshot()["money"])
    while game.to_move is not None:
        Game.from_snapshot(game.snapshot(), variant, hidden_money=True)
        game.determinize(money=game.snapshot()["money"])
        game.prompt()
        game.play(greedy.choose(game))
    Game.from_snapshot(game.snapshot(), variant, hidden_money=True)
    event_table(game)
    game.events()
    with tempfile.TemporaryDirectory() as folder:
        game.save(f"{folder}/game.json")
        Game.load(f"{folder}/game.json")


def _search(variant: str) -> None:
    for name in ("search:playouts=4", "search:policy=champion,playouts=4"):
        make_agent(name).choose(Game(variant, seed=0))
    analyse(Game(variant, seed=0))
    review(simulate(variant, ["champion"] * 4, 1, keep_moves=True, **_SHORT).game(0))


def _environments(variant: str, observation: str) -> None:
    game = Game(variant, seed=0)
    game.observe(observation=observation)
    game.step(int(game.action_mask(observation).argmax()), observation)
    PowerGridParallel(variant, observation=observation).reset()
    aec = PowerGridAEC(variant, observation=observation)
    aec.reset()
    aec.step(0)  # In the first auction this forfeits, or else plays a choice.
    for opponents in ("greedy", "champion"):
        single = PowerGridEnv(variant, observation=observation, opponents=opponents, **_SHORT)
        info = single.reset()[1]
        truncated = False
        while not truncated:
            *_, truncated, info = single.step(info["action_mask"].argmax())
    _batches(variant, observation)


def _batches(variant: Any, observation: str) -> None:
    for opponents in (None, {"self": 1, "greedy": 1, "champion": 1}):
        envs = SelfPlayEnv(variant, num_envs=8, observation=observation, opponents=opponents, **_SHORT)
        batch = envs.reset(seed=0)
        for _ in range(100):
            batch = envs.step(batch.action_mask.argmax(axis=1))
    leaves = envs.positions().determinize()
    leaves.observe(observation)
    leaves.step(leaves.action_mask(observation).argmax(axis=1), observation)
    leaves.play_out(["heuristic"] * 4, seed=0)
    vector = PowerGridVectorEnv(variant, num_envs=2, observation=observation, **_SHORT)
    info = vector.reset(seed=0)[1]
    for step in range(40):
        masks = info["action_mask"]
        info = vector.step(masks.argmax(axis=1) if step else masks.argmin(axis=1))[4]


def _trainer(variant: str) -> None:
    from pg_env.training.run import train

    with tempfile.TemporaryDirectory() as folder:
        train(variant, out=folder, steps=1, eval_games=1, hyperparameters={"envs": 8}, progress=False)
