"""From a request to a trainer. Whatever can be refused is refused here, before the first step."""

import platform
from importlib.metadata import version
from typing import Any, NamedTuple

import torch

from pg_env._version import __version__
from pg_env.agents.base import Agent
from pg_env.agents.interface import Interface
from pg_env.agents.opponents import Opponents
from pg_env.agents.policies.users_module import UsersModule
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.support.checks import errors_prefixed
from pg_env.support.memory import check_memory
from pg_env.training import networks
from pg_env.training.checkpoints import INPUTS, LEAGUE, Checkpoint, RunFolder
from pg_env.training.devices import has_bfloat16
from pg_env.training.digests import digests_of, holds_our_objects
from pg_env.training.distributed import Processes
from pg_env.training.evaluation import Judge
from pg_env.training.games import digest_of, earlier_digest_of
from pg_env.training.inputs import Inputs
from pg_env.training.learner import Learner
from pg_env.training.networks import Start
from pg_env.training.opponents import (
    League,
    add_scripted,
    changes_as_it_trains,
    read_opponents,
    seat_opponents,
    share_of,
)
from pg_env.training.request import Request
from pg_env.training.settings import Hyperparameters, Recipe, RunRecord
from pg_env.training.trainer import Trainer

_PACKAGES = ("numpy", "numba", "torch")
_BYTES_BESIDE_OBSERVATION = 400  # A step of a rollout also has its seats, values and rewards.


class OtherAgents(NamedTuple):
    """The agents of a run beside the learner. `league` is None unless it is among the opponents."""

    opponents: Opponents
    league: League | None
    judge: Judge
    teacher: Agent | None

    def by_role(self, setups: tuple[Setup, ...]) -> dict[str, Opponents]:
        """Return the agents behind each setting of the recipe."""
        roles = {"opponents": self.opponents, "evaluate_against": self.judge.opponents}
        if self.teacher:
            roles["clone"] = Opponents(self.teacher, setups)
        return roles


def make_trainer(
    request: Request, folder: RunFolder, saved: Checkpoint | None, processes: Processes
) -> Trainer:
    """Return the trainer of a new run, or of the saved one if the request repeats its recipe."""
    inputs = Inputs(folder.path / INPUTS)
    dtype = torch.bfloat16 if all(processes.gather(has_bfloat16(processes.device))) else torch.float32
    start = networks.make_network(request, inputs, dtype, saved.record.recipe if saved else None)
    tuning = networks.tuning_for(start, request.hyperparameters)
    _check_memory(request, start.module, tuning)
    others = _other_agents(request, start.module, tuning, folder, inputs)
    record = _new_record(request, start, tuning, others)
    if saved:
        _update_digests(saved.record, request.games.setups, others)
        record = _carried_on(saved, record, folder)
        with errors_prefixed(f"{folder.path}: "):
            networks.restore(start.module, saved)
    else:
        _refuse_unused(tuning, networks.tuning_for(start, {}), others)
    _check_network(start.module, request)

    others.opponents.one_draw_share = tuning.one_opponent_share
    if others.league:
        add_scripted(others.opponents, others.league, tuning.league_share)
    learner = Learner(
        start.module,
        request.games.setups,
        record,
        processes,
        others.opponents,
        others.teacher,
        request.threads,
    )
    if saved:
        learner.resume(saved)
    processes.on_first(lambda: inputs.keep(is_new_run=saved is None))
    return Trainer(learner, others.judge, folder, others.league, request.keep_policies)


def _check_memory(request: Request, module: Any, tuning: Hyperparameters) -> None:
    setups = request.games.setups
    row = encoder_of(setups, module.observation).bytes_per_game + _BYTES_BESIDE_OBSERVATION
    state = max(setup.dtype.itemsize for setup in setups)
    steps = tuning.envs * (tuning.rollout_steps + 1)
    minibatch = min(2 * tuning.batch_size, steps) * (row + 12 * sum(tuning.hidden))
    check_memory(f"a rollout of {steps:,} steps", steps * row + 2 * tuning.envs * state + minibatch)
    check_memory(f"a batch of {request.eval_games:,} games", request.eval_games * 2 * state)


def _check_network(module: Any, request: Request) -> None:
    """Refuse a network that cannot be trained, saved or judged."""
    if isinstance(module, UsersModule):
        networks.check_users_module(module)
    frozen = networks.freeze(module, request.games.setups, with_class=request.evaluate_on is not None)
    if request.evaluate_on:
        with errors_prefixed("evaluate_on: the network "):
            for setup in request.evaluate_on.setups:
                frozen.check(setup)


def _other_agents(
    request: Request, module: Any, tuning: Hyperparameters, folder: RunFolder, inputs: Inputs
) -> OtherAgents:
    setups = request.games.setups
    interface = Interface(module.observation, jump_bids=True)
    league = League(folder.path / LEAGUE, tuning.league_size, interface)
    given = read_opponents(request.opponents, league, inputs)
    opponents = seat_opponents(given, setups)

    if request.evaluate_against is not None:
        against = read_opponents(request.evaluate_against, league, inputs)
    elif changes_as_it_trains(opponents):
        against = "heuristic"
    else:
        against = given
    judged_on = (request.evaluate_on or request.games).setups
    judge = Judge(judged_on, seat_opponents(against, judged_on), request.eval_games)
    if changes_as_it_trains(judge.opponents):
        raise ValueError("evaluate_against takes agents that stay the same, and so not self or league")

    teacher = None if request.clone is None else inputs.agent(request.clone)
    if teacher:
        for setup in setups:
            teacher.check(setup)
    return OtherAgents(opponents, league if league in opponents.agents else None, judge, teacher)


def _refuse_unused(tuning: Hyperparameters, defaults: Hyperparameters, others: OtherAgents) -> None:
    """Refuse a hyperparameter that was changed, but that this run has no use for."""
    lacks = {}
    if others.league is None or share_of(others.league, others.opponents) == 0:
        lacks["league_share"] = lacks["league_size"] = "league is not among the opponents"
    elif tuning.league_share == 0:
        lacks["league_size"] = "league_share is 0"
    if others.teacher is None:
        lacks["clone_share"] = lacks["clone_learning_rate"] = "there is no agent to clone"
    if others.league is None and others.opponents.odds.max() == 1:
        lacks["one_opponent_share"] = "the opponents are not drawn from a pool"
    for name, reason in lacks.items():
        if getattr(tuning, name) != getattr(defaults, name):
            raise ValueError(f"{name} would do nothing, since {reason}")


def _new_record(request: Request, start: Start, tuning: Hyperparameters, others: OtherAgents) -> RunRecord:
    digests = {"game": digest_of(request.games.setups)}
    for role, agents in others.by_role(request.games.setups).items():
        digests |= digests_of(role, agents)
    if request.evaluate_on:
        digests["evaluate_on"] = digest_of(request.evaluate_on.setups)
    if start.digest:
        digests["init"] = start.digest
    recipe = Recipe(
        game=str(request.games),
        network=networks.name_of(start.module),
        observation=networks.chosen_observation(start.module),
        init=start.init,
        opponents=others.opponents.name,
        evaluate_against=others.judge.opponents.name,
        evaluate_on=str(request.evaluate_on) if request.evaluate_on else None,
        clone=others.teacher.name if others.teacher else None,
        seed=request.seed,
        hyperparameters=tuning,
        digests=digests,
    )
    versions = {"pg_env": __version__, "python": platform.python_version()}
    return RunRecord(
        recipe=recipe,
        budget=request.budget,
        versions=versions | {package: version(package) for package in _PACKAGES},
        cloning=others.teacher is not None,
        counts_money=start.counts_money,
        games=request.games.in_full(),
        evaluation_games=request.evaluate_on.in_full() if request.evaluate_on else [],
    )


def _update_digests(saved: RunRecord, setups: tuple[Setup, ...], others: OtherAgents) -> None:
    """Replace or drop those digests of an earlier release's run that this one works out differently."""
    if saved.games:  # No earlier release listed them.
        return
    digests = saved.recipe.digests
    if digests.get("game") != digest_of(setups) and digests.get("game") == earlier_digest_of(setups):
        digests["game"] = digest_of(setups)
    for role, agents in others.by_role(setups).items():
        if holds_our_objects(agents):
            digests.pop(role, None)


def _carried_on(saved: Checkpoint, asked: RunRecord, folder: RunFolder) -> RunRecord:
    """Return the saved record with the budget that is asked for, or refuse a change of its recipe."""
    recipe = saved.record.recipe
    wanted = asked.recipe
    compared = recipe
    if recipe.network and wanted.network and saved.sample:  # A class is known by its outputs, so it may move.
        compared = recipe.model_copy(update={"network": wanted.network})
    if differences := compared.differences(wanted):
        raise ValueError(
            f"{folder.path} holds a run with {'; '.join(differences)}: "
            "repeat its settings to resume it, or choose another folder"
        )
    changes = {
        "recipe": recipe.model_copy(update={"digests": recipe.digests | wanted.digests}),
        "budget": asked.budget,
        "versions": asked.versions,
        "games": saved.record.games or asked.games,
    }
    return saved.record.model_copy(update=changes)
