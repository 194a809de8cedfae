"""Self-play PPO in one file, to copy and change: one network plays every seat, on the choices.

    python agents/self_play_ppo.py --steps 3000000

Turns do not alternate evenly, and a seat is also rewarded while others move. So the network predicts a
value for every seat, and advantages are computed for all of them; each decision takes its mover's.
"""

import argparse
from dataclasses import asdict, dataclass

import torch
from torch import nn

import pg_env


@dataclass
class Settings:
    variant: str = "germany"
    players: int = 4
    steps: int = 3_000_000
    envs: int = 256
    rollout_steps: int = 64
    batch_size: int = 2048
    width: int = 128
    learning_rate: float = 3e-3
    gamma: float = 0.9997  # for each decision of any seat
    gae_lambda: float = 0.97
    clip_range: float = 0.2
    entropy: float = 0.01
    eval_games: int = 400
    seed: int = 0


class Network(nn.Module):
    observation = "choices"

    def __init__(self, layout, players, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(layout.observation_size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.logits = nn.Linear(width, layout.action_count)
        self.values = nn.Linear(width, players)

    def forward(self, observations, masks):
        """The log-probabilities of the actions, and the seats' values in the observation's order."""
        hidden = self.body(observations)
        return self.logits(hidden).masked_fill(~masks, -1e4).log_softmax(dim=1), self.values(hidden)

    @torch.no_grad()
    def act(self, observations, masks):
        """With this method the network is an agent, for simulate, tournaments and opponents."""
        return self(torch.from_numpy(observations), torch.from_numpy(masks))[0].argmax(dim=1).numpy()


@torch.no_grad()
def collect(network, envs, batch, settings):
    """Play a rollout. Returns the batch that it ends at, and the samples."""

    def look(batch):
        seen = torch.from_numpy(batch.observation), torch.from_numpy(batch.action_mask)
        log_probs, values = network(*seen)
        seats = torch.from_numpy(envs.seat_order()[:, : settings.players])
        return seen, log_probs, seats, torch.empty_like(values).scatter(1, seats, values)

    steps = []
    for _ in range(settings.rollout_steps):
        seen, log_probs, seats, values = look(batch)
        actions = torch.multinomial(log_probs.exp(), 1)
        batch = envs.step(actions[:, 0].numpy())
        rewards = torch.from_numpy(batch.rewards)
        ended = batch.terminated | batch.truncated
        if batch.truncated.any():  # the game would have gone on: add each seat's value of where it stopped
            views = torch.from_numpy(batch.final_observation[batch.truncated[ended]])
            rewards[batch.truncated] += settings.gamma * network.values(network.body(views))[..., 0]
        discount = settings.gamma * torch.from_numpy(~ended)[:, None]
        decision = (*seen, actions, log_probs.gather(1, actions))
        steps.append((decision, seats, values, rewards, discount))

    samples = []
    *_, following = look(batch)
    advantages = 0
    for decision, seats, values, rewards, discount in reversed(steps):
        advantages = rewards + discount * (following + settings.gae_lambda * advantages) - values
        movers_advantages = advantages.gather(1, seats[:, :1])
        returns = (values + advantages).gather(1, seats)
        samples.append((*decision, movers_advantages, returns))
        following = values
    return batch, [torch.cat(column) for column in zip(*samples, strict=True)]


def update(network, optimizer, samples, settings):
    for rows in torch.randperm(len(samples[0])).split(settings.batch_size):
        observations, masks, actions, old_log_probs, advantages, returns = (
            column[rows] for column in samples
        )
        log_probs, values = network(observations, masks)
        ratio = (log_probs.gather(1, actions) - old_log_probs).exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
        loss = -torch.min(ratio * advantages, clipped * advantages).mean()
        loss += (values - returns).square().mean() - settings.entropy * entropy
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def train(settings):
    torch.manual_seed(settings.seed)
    options = {"observation": Network.observation, "reward": "shaped", "gamma": settings.gamma}
    envs = pg_env.SelfPlayEnv(settings.variant, settings.players, settings.envs, strict=True, **options)
    network = Network(envs.layout, settings.players, settings.width)
    optimizer = torch.optim.Adam(network.parameters())
    batch = envs.reset(seed=settings.seed)
    for step in range(0, settings.steps, settings.envs * settings.rollout_steps):
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - step / settings.steps)
        batch, samples = collect(network, envs, batch, settings)
        update(network, optimizer, samples, settings)
        print(f"\r{step + len(samples[0]):,} steps", end="", flush=True)
    return network


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in asdict(Settings()).items():
        parser.add_argument("--" + name.replace("_", "-"), type=type(default), default=default)
    settings = Settings(**vars(parser.parse_args(arguments)))
    network = train(settings)
    for opponent in ("random", "greedy"):
        agents = [network] + [opponent] * (settings.players - 1)
        games = pg_env.simulate(settings.variant, agents, settings.eval_games, seed=settings.seed + 1)
        print(f"\nagainst {opponent}: {games.win_rates[0]:.1%} wins in {len(games):,} games", end="")
    print()


if __name__ == "__main__":
    main()
