"""The update: proximal policy optimization (Schulman et al., 2017), with a value for each seat."""

from collections.abc import Callable

import torch
from torch import Tensor

from pg_env.agents.policies.module import Outputs
from pg_env.training.learner import Learner
from pg_env.training.rollouts import Rollout, log_softmax, probabilities
from pg_env.training.settings import Hyperparameters

RIVALS_WEIGHT = 0.2  # The other seats' values count for this much beside the mover's own.
WINS_WEIGHT = 0.5


def update(
    network: Learner,
    rollout: Rollout,
    tuning: Hyperparameters,
    entropy_weight: float,
    step: Callable[[Tensor], None],
) -> dict[str, float]:
    """Learn from a rollout, by a call of `step` with each minibatch's loss. Return the figures to log."""
    figures = []
    network.train()
    for _ in range(tuning.epochs):
        order = torch.randperm(rollout.size).to(rollout.columns["choices"].device)
        for rows in order.tensor_split(max(rollout.size // tuning.batch_size, 1)):
            inputs, seen = (
                {name: tensor.index_select(0, rows) for name, tensor in tensors.items()}
                for tensors in (rollout.inputs, rollout.columns)
            )
            outputs = network(inputs, seen["allowed"])
            log_probs = log_softmax(outputs.logits, seen["allowed"])
            log_ratios = log_probs.gather(1, seen["choices"][:, None])[:, 0] - seen["log_probs"]
            ratios, advantages = log_ratios.exp(), seen["advantages"]
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            clipped = ratios.clamp(1 - tuning.clip_range, 1 + tuning.clip_range)
            policy_loss = -torch.min(ratios * advantages, clipped * advantages).mean()
            entropy = -(probabilities(log_probs) * log_probs * seen["allowed"]).sum() / len(rows)
            value_loss, win_loss = outcome_losses(outputs, seen["values"], seen["chances"], seen["seated"])
            step(
                policy_loss
                - entropy_weight * entropy
                + tuning.value_weight * (value_loss + WINS_WEIGHT * win_loss)
            )
            with torch.no_grad():
                drift, clips = (ratios - 1 - log_ratios).mean(), (ratios != clipped).float().mean()
                figures.append(torch.stack([policy_loss, value_loss, win_loss, -entropy, drift, clips]))
    names = ("policy_gradient_loss", "value_loss", "win_loss", "entropy_loss", "approx_kl", "clip_fraction")
    return dict(
        zip((f"train/{name}" for name in names), torch.stack(figures).mean(dim=0).tolist(), strict=True)
    )


def outcome_losses(
    outputs: Outputs, values: Tensor, chances: Tensor, seated: Tensor
) -> tuple[Tensor, Tensor]:
    weights = seated * RIVALS_WEIGHT
    weights[:, 0] = 1
    value_loss = ((outputs.values - values).square() * weights).sum() / len(values)
    return value_loss, -(log_softmax(outputs.wins, seated) * chances).sum() / len(values)
