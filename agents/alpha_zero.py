"""An AlphaZero-style loop: the search improves on the network, and the network learns from the search.

python agents/alpha_zero.py --iterations 60
"""

import argparse

import numpy as np
import torch
from torch import nn

import pg_env

PLAYERS = 4
LOOKING_BACK = 0.98  # A value's target is the search's next value, and by this share the target after that.


class Network(nn.Module):
    def __init__(self, layout, width=128):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(layout.observation_size, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, layout.action_count + PLAYERS),
        )

    def forward(self, observations, masks, movers):
        """The log-probabilities of the actions, and of each seat's winning."""
        logits, wins = self.layers(observations).split([masks.shape[1], PLAYERS], dim=1)
        by_seat = (torch.arange(PLAYERS) - movers[:, None]) % PLAYERS  # An observation starts with its mover.
        return logits.masked_fill(~masks, -1e4).log_softmax(dim=1), wins.gather(1, by_seat).log_softmax(dim=1)

    @torch.no_grad()
    def evaluate(self, positions):
        """With this method the network can guide a search."""
        return [output.clamp(min=-30).exp().numpy() for output in self(*inputs_of(positions))]

    @torch.no_grad()
    def act(self, observations, masks):
        """And with this one it is an agent. It draws, as its wish to build is spread over many cities."""
        movers = torch.zeros(len(masks), dtype=torch.int64)
        log_priors, _ = self(torch.from_numpy(observations), torch.from_numpy(masks), movers)
        return torch.multinomial(log_priors.exp(), 1)[:, 0].numpy()


def inputs_of(positions):
    return [torch.from_numpy(a) for a in (positions.observe(), positions.action_mask(), positions.to_move)]


def self_play(search, games, seed):
    """Play by the search's probabilities. Return the inputs, those probabilities and the values' targets."""
    positions = pg_env.Positions("germany", PLAYERS, games, seed, max_rounds=12)
    steps = []
    while (playing := torch.from_numpy(positions.to_move >= 0)).any():
        probabilities, chances = map(torch.from_numpy, search.improve(positions))
        steps.append(([*inputs_of(positions), probabilities], chances, playing))
        positions.step(torch.multinomial(probabilities, 1)[:, 0].numpy())
    samples = []
    targets = torch.from_numpy(positions.outcomes().win_shares).float()
    for seen, chances, playing in reversed(steps):
        samples.append([column[playing] for column in (*seen, targets)])
        targets = chances.lerp(targets, LOOKING_BACK)
    return [torch.cat(column) for column in zip(*samples, strict=True)]


def train(iterations, games):
    torch.manual_seed(0)
    network = Network(pg_env.Game("germany", PLAYERS, max_rounds=12).layout)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, iterations)
    search = pg_env.PolicySearch(network, playouts=4, phases=0)
    for iteration in range(iterations):
        samples = self_play(search, games, seed=iteration)
        for rows in torch.randperm(len(samples[0])).split(512):
            *inputs, probabilities, chances = (column[rows] for column in samples)
            log_priors, log_chances = network(*inputs)
            optimizer.zero_grad()
            policy_loss = -(probabilities * log_priors).sum() / len(rows)
            value_loss = -(chances * log_chances).sum() / len(rows)
            (policy_loss + value_loss).backward()
            optimizer.step()
        schedule.step()
    return network


def win_rate(agent, games=400):
    agents = [agent, *["random"] * (PLAYERS - 1)]
    played = pg_env.simulate("germany", agents, games, seed=10**6, max_rounds=12)
    return float(np.mean(played.win_shares[:, 0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--iterations", type=int, default=60)
    parser.add_argument("--games", type=int, default=128, help="in each iteration")
    torch.set_num_threads(1)
    trained = train(**vars(parser.parse_args()))
    print(f"Against three random, the network wins {win_rate(trained):.1%} of 400 games,")
    print(f"and with its search {win_rate(pg_env.PolicySearch(trained, playouts=4, phases=0)):.1%}.")
