"""The measures that there are, by name."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from pg_env.agents.analysis import analyse, review
from pg_env.bench import jobs, kernels, searching, workloads
from pg_env.bench.workloads import Work
from pg_env.games.game import Game
from pg_env.web.replay import replay_page

Rates = dict[str, tuple[str, Callable[[str, int], Work]]]

floats = partial(workloads.self_play, alone=True)
entities = partial(workloads.self_play, alone=True, observation="entities")
choices = partial(workloads.self_play, alone=True, observation="choices")

# These time the kernels and the environments.
RATES: Rates = {
    "simulate": ("decisions/s", workloads.whole_games),
    "simulate_greedy": ("decisions/s", partial(workloads.whole_games, agent="greedy")),
    "simulate_heuristic": ("decisions/s", partial(workloads.whole_games, agent="heuristic")),
    "simulate_keep_moves": ("decisions/s", partial(workloads.whole_games, keep_moves=True)),
    "play_out": ("decisions/s", searching.play_out),
    "play_out_heuristic": ("decisions/s", partial(searching.play_out, agent="heuristic")),
    "self_play": ("steps/s", workloads.self_play),
    "self_play_no_copy": ("steps/s", partial(workloads.self_play, copy=False)),
    "self_play_keep_moves": ("steps/s", partial(workloads.self_play, keep_moves=True)),
    "floats": ("steps/s", floats),
    "entities": ("steps/s", entities),
    "choices": ("steps/s", choices),
    "rules_alone": ("steps/s", workloads.rules_alone),
    "copy_limit": ("steps/s", workloads.copy_limit),
    "copy_limit_entities": ("steps/s", partial(workloads.copy_limit, observation="entities")),
    "vector_env": ("steps/s", workloads.vector_env),
    "vector_env_keep_moves": ("steps/s", partial(workloads.vector_env, keep_moves=True)),
    "single_env": ("steps/s", workloads.single_env),
    "aec": ("steps/s", workloads.aec),
    "leaves": ("leaves/s", searching.leaves),
    "leaves_by_game": ("leaves/s", searching.leaves_by_game),
    "clone": ("calls/s", partial(searching.calls, method=Game.clone)),
    "snapshot": ("calls/s", partial(searching.calls, method=Game.snapshot)),
    "legal_moves": ("calls/s", partial(searching.hot_path, path=kernels.LEGAL_MOVES)),
    "connections": ("calls/s", partial(searching.hot_path, path=kernels.CONNECTIONS)),
    "refill": ("calls/s", partial(searching.hot_path, path=kernels.REFILL)),
}

_CHAMPION: dict[str, Any] = {"opponents": "champion", "observation": "choices"}

# These time the other jobs of the manual.
JOBS: Rates = {
    "game_legal_moves": ("calls/s", partial(searching.calls, method=Game.legal_moves)),
    "observe": ("calls/s", partial(searching.calls, method=Game.observe)),
    "determinize": ("calls/s", partial(searching.calls, method=Game.determinize)),
    "from_snapshot": ("calls/s", searching.restoring),
    "text": ("calls/s", partial(searching.calls, method=str, times=1)),
    "prompt": ("calls/s", partial(searching.calls, method=Game.prompt, times=1)),
    "picture": ("calls/s", partial(searching.calls, method=Game.picture, times=1)),
    "analyse": ("calls/s", partial(searching.calls, method=analyse, times=1)),
    "new_overrides": ("games/s", jobs.new_overrides),
    "new_generated_board": ("games/s", jobs.new_generated_board),
    "history": ("games/s", partial(jobs.on_finished_games, method=Game.history)),
    "events": ("games/s", partial(jobs.on_finished_games, method=Game.events)),
    "event_table": ("games/s", jobs.events_as_a_table),
    "save": ("games/s", jobs.save),
    "load": ("games/s", jobs.load),
    "replay_page": ("games/s", partial(jobs.on_finished_games, method=replay_page)),
    "review": ("games/s", partial(jobs.on_finished_games, method=review)),
    "move_heuristic": ("moves/s", partial(jobs.moves_by, agent="heuristic")),
    "move_champion": ("moves/s", partial(jobs.moves_by, agent="champion")),
    "move_search": ("moves/s", partial(jobs.moves_by, agent="search:policy=champion")),
    "simulate_champion": ("games/s", partial(jobs.games_with, agent="champion")),
    "simulate_choose": ("games/s", partial(jobs.games_with, agent=jobs.FirstMove)),
    "simulate_act": ("games/s", partial(jobs.games_with, agent=jobs.FirstChoice())),
    "demonstrations": ("games/s", jobs.recorded_demonstrations),
    "single_env_champion": ("steps/s", partial(workloads.single_env, **_CHAMPION)),
    "vector_env_champion": ("steps/s", partial(workloads.vector_env, num_envs=64, **_CHAMPION)),
    "choices_recent": ("steps/s", partial(workloads.self_play, alone=True, observation="choices+recent")),
    "parallel_env": ("steps/s", jobs.parallel_env),
    "open_spiel": ("steps/s", jobs.open_spiel),
    "sb3_env": ("steps/s", jobs.sb3_env),
    "tournament_records": ("games/s", partial(jobs.tournament, agent="heuristic", games=2000, records=True)),
    "tournament_choose": ("games/s", partial(jobs.tournament, agent=jobs.FirstMove, games=1000)),
    "tournament_exec": ("games/s", partial(jobs.tournament, agent="exec", games=100)),
}
_OTHERS = ("entities_mixed", "batch_sizes", "threads", "memory", "training", "help", "warm_start")
_COLD = ("cold_start", "cold_champion")
MEASURES = (*RATES, *JOBS, *_OTHERS, *_COLD)

# A measure that needs an extra, with that extra and a module of it.
EXTRAS = {
    "training": ("train", "torch"),
    "sb3_env": ("train", "stable_baselines3"),
    "open_spiel": ("open-spiel", "pyspiel"),
    "picture": ("plot", "PIL"),
}


def measures_here(cold_starts: bool) -> list[str]:
    """Return every measure that this installation can take."""
    left_out = [name for name, (_, module) in EXTRAS.items() if find_spec(module) is None]
    if not cold_starts:
        left_out += _COLD
    return [name for name in MEASURES if name not in left_out]
