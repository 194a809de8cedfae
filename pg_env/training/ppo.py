"""The update: the loss of proximal policy optimization (Schulman et al., 2017), and the optimizer."""

from typing import Any

import torch
from torch import Tensor

from pg_env.agents.policies.modules import Outputs
from pg_env.training.rollouts import Samples, log_softmax, probabilities
from pg_env.training.settings import Hyperparameters

RIVALS_WEIGHT = 0.2  # The other seats' values count for this much beside the mover's own.
WINS_WEIGHT = 0.5


def ppo_loss(
    outputs: Outputs, samples: Samples, tuning: Hyperparameters, entropy_weight: float
) -> tuple[Tensor, dict[str, Tensor]]:
    """Return a minibatch's loss, and the figures to log."""
    log_probs = log_softmax(outputs.logits, samples.masks)
    log_ratios = log_probs.gather(1, samples.actions[:, None])[:, 0] - samples.log_probs
    ratios = log_ratios.exp()
    advantages = (samples.advantages - samples.advantages.mean()) / (samples.advantages.std() + 1e-8)
    clipped = ratios.clamp(1 - tuning.clip_range, 1 + tuning.clip_range)
    policy_loss = -torch.min(ratios * advantages, clipped * advantages).mean()
    entropy_loss = (probabilities(log_probs) * log_probs * samples.masks).sum() / len(log_probs)
    value_loss, win_loss = outcome_losses(outputs, samples)
    critic_loss = value_loss + WINS_WEIGHT * win_loss
    loss = policy_loss + entropy_weight * entropy_loss + tuning.value_weight * critic_loss
    return loss, {
        "train/policy_gradient_loss": policy_loss,
        "train/value_loss": value_loss,
        "train/win_loss": win_loss,
        "train/entropy_loss": entropy_loss,
        "train/approx_kl": (ratios - 1 - log_ratios).mean(),
        "train/clip_fraction": (ratios != clipped).float().mean(),
    }


def outcome_losses(outputs: Outputs, samples: Samples) -> tuple[Tensor, Tensor]:
    """Return the losses of the seats' values, and of their chances of winning."""
    weights = samples.seated * RIVALS_WEIGHT
    weights[:, 0] = 1
    value_loss = ((outputs.values - samples.values).square() * weights).sum() / len(weights)
    win_loss = -(log_softmax(outputs.wins, samples.seated) * samples.chances).sum() / len(weights)
    return value_loss, win_loss


class Muon(torch.optim.Adam):
    """Orthogonalized momentum (Jordan et al., 2024) for a network's hidden matrices, and Adam for the rest.

    torch.optim.Muon takes only matrices and always computes in bfloat16, which most processors emulate.
    """

    def __init__(self, network: Any) -> None:
        self._dtype = network.dtype
        matrices = network.hidden_matrices()
        others = [parameter for parameter in network.parameters() if parameter not in set(matrices)]
        super().__init__([{"params": others}, {"params": matrices}], eps=1e-6, fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        for matrix in group["params"]:
            state = self.state[matrix]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
            momentum = state["momentum"].lerp_(matrix.grad, 0.1)
            update = _orthogonalize(matrix.grad.lerp(momentum, 0.9).to(self._dtype))
            matrix.add_(update, alpha=-0.2 * max(matrix.shape) ** 0.5 * group["lr"])  # as large as Adam's
            matrix.grad = None  # so that Adam skips it
        super().step()


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Take Newton-Schulz steps, which bring every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T.contiguous()).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
