"""Self-play PPO with a memory, in one file: the money is hidden, and the network learns to count it.

    python agents/recurrent_ppo.py
    python agents/recurrent_ppo.py --no-memory

Each seat remembers each player in a GRU, which reads that player's payments once a round. A head guesses
every player's money from it, and the policy reads the guesses. Only the critic sees the true money.
Advantages are computed for every seat, as in self_play_ppo.py.
"""

import argparse
from dataclasses import asdict, dataclass
from typing import NamedTuple

import torch
from torch import nn

import pg_env

ELEKTRO = 100  # The network counts in hundreds, as the observation does.


@dataclass
class Settings:
    variant: str = "germany"
    players: int = 4
    memory: bool = True  # Without it, the same network forgets everything after each decision.
    steps: int = 2_000_000
    envs: int = 128
    rollout_steps: int = 128
    batch_envs: int = 16  # A minibatch has the whole rollout of so many games.
    width: int = 128
    memory_size: int = 32
    learning_rate: float = 3e-3
    gamma: float = 0.9997  # for each decision of any seat
    gae_lambda: float = 0.97
    clip_range: float = 0.2
    entropy: float = 0.01
    eval_games: int = 400
    seed: int = 0


class Network(nn.Module):
    observation = "choices+recent"

    def __init__(self, layout, settings):
        super().__init__()
        self.layout = layout
        self.settings = settings
        columns = layout.columns["recent"]
        self.clockwise = columns.index("clockwise")
        self.round = columns.index("round")
        self.last_round = [i for i, name in enumerate(columns) if name.startswith("last_")]
        width = settings.width
        about_a_player = len(layout.columns["players"]) + len(columns) + settings.memory_size
        self.gru = nn.GRUCell(len(self.last_round), settings.memory_size)
        self.body = nn.Sequential(nn.Linear(layout.observation_size, width), nn.ReLU())
        self.money = head(width + about_a_player, width // 2, 1)
        self.policy = head(width + settings.players, width, layout.action_count)
        self.critic = head(width + settings.players, width, settings.players)

    def table(self, observations, name):
        """A block of the observations that has a row for each player."""
        block = observations[:, self.layout.slices[name]].unflatten(1, self.layout.shapes[name])
        return block[:, : self.settings.players]

    def blank_memory(self, *shape):
        """A row for each player, clockwise from the seat. Its last number is the round of its reading."""
        return torch.zeros(*shape, self.settings.players, self.settings.memory_size + 1)

    def remember(self, observations, memory):
        """Return the seats' memory after these observations. It changes only when a new round has begun."""
        if not self.settings.memory:
            memory = torch.zeros_like(memory)
        recent = self.table(observations, "recent")
        recent = recent.take_along_dim(recent[:, :, [self.clockwise]].argsort(dim=1), dim=1)
        rounds = recent[:, :, [self.round]]
        hidden = self.gru(recent[:, :, self.last_round].flatten(0, 1), memory[:, :, :-1].flatten(0, 1))
        updated = torch.cat([hidden.unflatten(0, recent.shape[:2]), rounds], dim=2)
        return torch.where(rounds != memory[:, :, -1:], updated, memory)

    def forward(self, observations, masks, memory):
        """The actions' log-probabilities, the guessed money in the observation's order, and the features."""
        features = self.body(observations)
        recent = self.table(observations, "recent")
        places = recent[:, :, [self.clockwise]].argsort(dim=1).argsort(dim=1)
        remembered = memory[:, :, :-1].take_along_dim(places, dim=1)
        shared = features[:, None].expand(-1, self.settings.players, -1)
        about_each = torch.cat([shared, self.table(observations, "players"), recent, remembered], dim=2)
        guesses = self.money(about_each).squeeze(2)
        logits = self.policy(torch.cat([features, guesses.detach()], dim=1))
        return logits.masked_fill(~masks, -1e4).log_softmax(dim=1), guesses, features

    def values(self, features, money):
        return self.critic(torch.cat([features, money], dim=1))

    def initial_state(self, count):
        """With this method and `act` the network is an agent, for simulate, tournaments and opponents."""
        return self.blank_memory(count).numpy()

    @torch.no_grad()
    def act(self, observations, masks, state):
        observations = torch.from_numpy(observations)
        memory = self.remember(observations, torch.from_numpy(state))
        log_probs, _, _ = self(observations, torch.from_numpy(masks), memory)
        return log_probs.argmax(dim=1).numpy(), memory.numpy()


def head(inputs, width, outputs):
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


class Step(NamedTuple):
    """One decision in each game. `seats`, `money` and `guesses` follow the observation, mover first."""

    observations: torch.Tensor
    masks: torch.Tensor
    seats: torch.Tensor
    money: torch.Tensor
    guesses: torch.Tensor
    actions: torch.Tensor
    log_probs: torch.Tensor
    values: torch.Tensor  # by absolute seat, as the rewards are
    rewards: torch.Tensor
    ended: torch.Tensor


def remember_as_mover(network, observations, movers, memories):
    """`memories` has every seat's in each game. Return the movers' new memory, and all of them with it."""
    places = (torch.arange(len(movers)), movers)
    memory = network.remember(observations, memories[places])
    return memory, memories.index_put(places, memory)


def forget(memories, ended):
    return memories.masked_fill(ended[:, None, None, None], 0)


class SelfPlay:
    """A batch of games in which the network plays every seat, each with a memory of its own."""

    def __init__(self, settings, seed):
        self.envs = pg_env.SelfPlayEnv(
            settings.variant,
            settings.players,
            settings.envs,
            observation=Network.observation,
            reward="shaped",
            gamma=settings.gamma,
            hidden_money=True,
            final_observations=False,
        )
        self.batch = self.envs.reset(seed=seed)
        self.memories = None

    @torch.no_grad()
    def play(self, network, steps):
        """Return the memories before these steps, and the steps as tensors of steps x games."""
        if self.memories is None:
            self.memories = network.blank_memory(self.envs.num_envs, self.envs.players)
        before = self.memories
        played = [self.step(network) for _ in range(steps)]
        return before, Step(*map(torch.stack, zip(*played, strict=True)))

    def step(self, network):
        observations = torch.from_numpy(self.batch.observation)
        masks = torch.from_numpy(self.batch.action_mask)
        seats = torch.from_numpy(self.envs.seat_order()[:, : self.envs.players])
        money = torch.from_numpy(self.envs.positions().outcomes().money).gather(1, seats) / ELEKTRO
        memory, memories = remember_as_mover(network, observations, seats[:, 0], self.memories)
        log_probs, guesses, features = network(observations, masks, memory)
        values = torch.empty_like(money).scatter(1, seats, network.values(features, money))
        actions = torch.multinomial(log_probs.exp(), 1)
        self.batch = self.envs.step(actions[:, 0].numpy())
        rewards = torch.from_numpy(self.batch.rewards)
        ended = torch.from_numpy(self.batch.terminated | self.batch.truncated)
        self.memories = forget(memories, ended)
        chosen = log_probs.gather(1, actions)
        return Step(observations, masks, seats, money, guesses, actions, chosen, values, rewards, ended)


def advantages_of(rollout, settings):
    """Every seat's advantage at each step. The last step only gives the values that the others end in."""
    advantages = torch.zeros_like(rollout.values)
    for t in reversed(range(len(advantages) - 1)):
        ahead = rollout.values[t + 1] + settings.gae_lambda * advantages[t + 1]
        ahead = ahead.masked_fill(rollout.ended[t, :, None], 0)
        advantages[t] = rollout.rewards[t] + settings.gamma * ahead - rollout.values[t]
    return advantages


def replay(network, memories, rollout):
    """Each mover's memory at each step once more, so that gradients flow back through the rounds."""
    remembered = []
    for observations, seats, ended in zip(rollout.observations, rollout.seats, rollout.ended, strict=True):
        memory, memories = remember_as_mover(network, observations, seats[:, 0], memories)
        memories = forget(memories, ended)
        remembered.append(memory)
    return torch.cat(remembered)


def loss_of(network, memories, rollout, advantages, settings):
    memory = replay(network, memories, rollout)
    steps = Step(*(column.flatten(0, 1) for column in rollout))
    advantages = advantages.flatten(0, 1)
    returns = (steps.values + advantages).gather(1, steps.seats)
    advantages = advantages.gather(1, steps.seats[:, :1])
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    log_probs, guesses, features = network(steps.observations, steps.masks, memory)
    ratio = (log_probs.gather(1, steps.actions) - steps.log_probs).exp()
    clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
    policy_loss = -torch.min(ratio * advantages, clipped * advantages).mean()
    value_loss = (network.values(features, steps.money) - returns).square().mean()
    money_loss = (guesses - steps.money).abs().mean()
    entropy = -(log_probs.exp() * log_probs).sum(dim=1).mean()
    return policy_loss + value_loss + money_loss - settings.entropy * entropy


def update(network, optimizer, memories, rollout, settings):
    advantages = advantages_of(rollout, settings)
    for games in torch.randperm(settings.envs).split(settings.batch_envs):
        part = Step(*(column[:-1, games] for column in rollout))
        loss = loss_of(network, memories[games], part, advantages[:-1, games], settings)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def error_of(rollout):
    """The mean error of the guesses at the rivals' money, in Elektro."""
    return ELEKTRO * (rollout.guesses - rollout.money)[:, :, 1:].abs().mean().item()


def train(settings):
    torch.manual_seed(settings.seed)
    games = SelfPlay(settings, settings.seed)
    network = Network(games.envs.layout, settings)
    optimizer = torch.optim.Adam(network.parameters())
    for step in range(0, settings.steps, settings.envs * settings.rollout_steps):
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - step / settings.steps)
        memories, rollout = games.play(network, settings.rollout_steps)
        update(network, optimizer, memories, rollout, settings)
        print(f"\r{step + rollout.ended.numel():,} steps, error {error_of(rollout):5.1f}", end="", flush=True)
    return network


def money_error(network, settings, steps=1000):
    """The error in self-play on deals that it did not train on."""
    games = SelfPlay(settings, settings.seed + 1)
    errors = [error_of(games.play(network, 1)[1]) for _ in range(steps)]
    return sum(errors) / steps


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in asdict(Settings()).items():
        kind = {"action": argparse.BooleanOptionalAction} if name == "memory" else {"type": type(default)}
        parser.add_argument("--" + name.replace("_", "-"), default=default, **kind)
    settings = Settings(**vars(parser.parse_args(arguments)))
    network = train(settings)
    print(f"\nerror on the rivals' money: {money_error(network, settings):.1f} Elektro")
    agents = [network] + ["greedy"] * (settings.players - 1)
    games = pg_env.simulate(
        settings.variant, agents, settings.eval_games, seed=settings.seed + 1, hidden_money=True
    )
    print(f"against greedy: {games.win_rates[0]:.1%} wins in {len(games):,} games")


if __name__ == "__main__":
    main()
