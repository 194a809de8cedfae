"""One sitting of a run: making its network, taking up what its folder holds, and training."""

from collections.abc import Container
from contextlib import ExitStack
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from pg_env.agents.policy import load_policy
from pg_env.training.checkpoints import CHECKPOINT, POLICY, claim, read_checkpoint
from pg_env.training.crew import check_device, join_crew
from pg_env.training.evaluation import training_seed
from pg_env.training.format1_network import Format1Network
from pg_env.training.games import digest_of
from pg_env.training.learner import Learner, fastest_dtype
from pg_env.training.network import Network
from pg_env.training.reports import Report
from pg_env.training.settings import FORMAT_1_DEFAULTS, FORMAT_1_NETWORK, RUN_FORMAT, Recipe, RunRecord
from pg_env.training.trainer import Job, Trainer
from pg_env.training.users_network import UsersNetwork


def sit(
    job: Job, record: RunRecord, start: Any, chosen: Container[str], device: object, shown: bool
) -> tuple[Any, RunRecord]:
    """Train until the budget is spent. `chosen` names the hyperparameters that the caller has set."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(job.threads)
        stack.enter_context(torch.random.fork_rng(devices=[]))
        crew = stack.enter_context(join_crew(check_device(device)))
        torch.manual_seed(training_seed(record.recipe.seed, 0))  # Every process makes the same weights.
        network = _make_network(job, record.recipe, crew.device)
        if start is not None:
            network.start_from(start)
        saved = None
        if crew.leads:
            stack.enter_context(claim(job.folder))
            if saved := read_checkpoint(job.folder):
                saved = saved._replace(record=_carried_on(job, saved.record, record, chosen))
        if saved := crew.from_leader(saved):
            record, network = saved.record, _make_network(job, saved.record.recipe, crew.device)
        trainer = Trainer(job, network, record, crew)
        if saved:
            try:
                network.load_state_dict(saved.network)
                trainer.optimizer.load_state_dict(saved.optimizer)
            except (RuntimeError, ValueError) as error:
                cause = str(error).splitlines()[-1].strip()
                raise ValueError(f"{job.folder / CHECKPOINT} does not fit the network: {cause}") from None
        logs = stack.enter_context(SummaryWriter(str(job.folder / "tensorboard"))) if crew.leads else None
        trainer.run(stack.enter_context(Report(shown and crew.leads, logs)))
        return trainer.policy(), record


def _make_network(job: Job, recipe: Recipe, device: torch.device) -> Learner:
    if recipe.network is None:
        return Network(job.setups, recipe.hyperparameters.hidden, fastest_dtype(device))
    if recipe.network == FORMAT_1_NETWORK:
        return Format1Network(job.setups[0], recipe.hyperparameters.hidden)
    return UsersNetwork(job.setups, recipe.network)


def _carried_on(job: Job, saved: RunRecord, asked: RunRecord, chosen: Container[str]) -> RunRecord:
    """Return the saved record with the budget that is asked for, or refuse a change of its recipe."""
    recipe, wanted = saved.recipe, asked.recipe
    if saved.format == 1:
        # Such a record has no digest, but the policy beside it has the whole board.
        policy = job.folder / POLICY
        home = getattr(load_policy(policy), "home", None) if policy.exists() else None
        recipe = _tuned(recipe, margin=0).model_copy(
            update={"network": FORMAT_1_NETWORK, "digest": digest_of((home,)) if home else wanted.digest}
        )
    if recipe.network == FORMAT_1_NETWORK and wanted.network is wanted.init is None:
        defaults = {name: value for name, value in FORMAT_1_DEFAULTS.items() if name not in chosen}
        wanted = _tuned(wanted, **defaults).model_copy(update={"network": FORMAT_1_NETWORK})
    if differences := recipe.differences(wanted):
        raise ValueError(
            f"{job.folder} holds a run with {'; '.join(differences)}: "
            "repeat its settings to resume it, or choose another folder"
        )
    return saved.model_copy(
        update={"format": RUN_FORMAT, "recipe": recipe, "budget": asked.budget, "versions": asked.versions}
    )


def _tuned(recipe: Recipe, **changes: Any) -> Recipe:
    return recipe.model_copy(update={"hyperparameters": recipe.hyperparameters.model_copy(update=changes)})
