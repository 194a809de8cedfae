"""A small graph network on the entity observation, trained by PPO on a batch that mixes boards.

    python agents/graph_network.py --steps 2000000

Cities pass messages along their links, and each legal action is scored from the entity that it points at.
No weight belongs to a board or to a seat, so the network is judged on boards that it has never seen.
"""

import argparse
from functools import cache

import gymnasium
import numpy as np
import torch
from torch import nn

import pg_env

BOARDS = ["germany", "usa", "bremen"]
PLAYERS = [3, 4, 5]
UNSEEN = {"north_america": "north_america", "a generated board": pg_env.generate_board(7, cities=36)}
TABLES = ("game", "cards", "cities", "fuels")  # Actions point at these, and each has constants too.
KINDS = 19  # Boards such as Japan and Korea have kinds of move that the others lack.
ENVS = 288
ROLLOUT = 32
BATCH = 512
GAMMA = 0.999
LAMBDA = 0.9


@cache
def fixed_parts(layout):
    """Return each board's matrix of neighbors, and for each action its kind, its table and its raise."""
    cities = layout.shapes["cities"][0]
    neighbors = torch.zeros(len(layout.boards), cities, cities)
    for matrix, board in zip(neighbors, layout.boards, strict=True):
        matrix[tuple(torch.from_numpy(board.edge_index))] = (
            torch.from_numpy(-board.edge_cost / 10).exp().float()
        )
    tables = [TABLES.index(table) for table in layout.action_tables]
    raises = [float(name.partition("+")[2] or 0) for name in layout.action_names]
    return neighbors, torch.tensor(layout.action_kinds), torch.tensor(tables), torch.tensor(raises)


def prepare(observations, masks, layout):
    """Return tensors with a row for each game. Each entity is joined to its constants."""
    named = layout.split(observations)
    boards = named["game"]["board"].astype(np.int64)
    seen = {name: np.concatenate([observations[name], layout.constants[name][boards]], -1) for name in TABLES}
    seen["game"][:, layout.columns["game"].index("board")] = 0
    summary = [
        *(seen["game"], seen["fuels"].reshape(len(masks), -1), observations["players"][:, 0]),
        mean(observations["players"], named["players"]["real"]),
        mean(observations["cities"], named["cities"]["in_zone"]),
        mean(seen["cards"], named["cards"]["on_sale"]),
        mean(seen["cards"], named["cards"]["owner"] == 1),
    ]
    seen |= {"game": seen["game"][:, None], "summary": np.concatenate(summary, 1), "boards": boards}
    seen |= {"masks": masks.astype(bool), "rows": layout.action_rows(observations)}
    return {name: torch.from_numpy(array) for name, array in seen.items()}


def mean(rows, chosen):
    chosen = chosen.astype(np.float32)[:, None]
    return (chosen @ rows.astype(np.float32))[:, 0] / chosen.sum(2).clip(1)


def layer(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU())


class GraphNetwork(nn.Module):
    observation = "entities"  # With this and `act`, the network plays wherever an agent does.

    def __init__(self, seen, width=64):
        super().__init__()
        self.embed = nn.ModuleDict({name: layer(seen[name].shape[-1], width) for name in TABLES})
        self.message = layer(width, width)
        self.kind = nn.Embedding(KINDS, width)
        self.context = nn.Sequential(layer(seen["summary"].shape[1], 2 * width), nn.Linear(2 * width, width))
        self.score = nn.Sequential(layer(3 * width + 1, width), nn.Linear(width, 1))
        self.value = nn.Sequential(layer(width, width), nn.Linear(width, 1))

    def forward(self, seen, layout):
        """Return the log-probabilities of the actions, and the observer's value."""
        neighbors, kinds, tables, raises = fixed_parts(layout)
        context = self.context(seen["summary"].log1p())
        logits = torch.full(seen["masks"].shape, -1e4)
        for table, name in enumerate(TABLES):
            games, actions = (seen["masks"] & (tables == table)).nonzero(as_tuple=True)
            rows = seen["rows"][games, actions]
            if name == "cities":  # Messages are passed only in the games that are choosing a city.
                choosing, places = games.unique(return_inverse=True)
                cities = self.embed[name](seen[name][choosing].log1p())
                heard = neighbors[seen["boards"][choosing]] @ cities
                targets = cities[places, rows] + self.message(heard[places, rows])
            else:
                targets = self.embed[name](seen[name][games, rows].log1p())
            inputs = [context[games], targets, self.kind(kinds[actions]), raises[actions, None].log1p()]
            logits[games, actions] = self.score(torch.cat(inputs, 1))[:, 0]
        return logits.log_softmax(1), self.value(context)[:, 0]

    @torch.no_grad()
    def act(self, observations, masks, layout):
        return self(prepare(observations, masks, layout), layout)[0].argmax(1).numpy()


@torch.no_grad()
def collect(network, envs, seen):
    """Play a rollout. Return what is seen at its end, and the samples."""
    steps = []
    for _ in range(ROLLOUT):
        log_probs, values = network(seen, envs.layout)
        actions = torch.multinomial(log_probs.exp(), 1)
        observations, rewards, terminated, truncated, info = envs.step(actions[:, 0].numpy())
        sample = seen | {"actions": actions, "log_probs": log_probs.gather(1, actions)[:, 0]}
        steps.append((sample, values, torch.tensor(rewards).float(), torch.tensor(terminated | truncated)))
        seen = prepare(observations, info["action_mask"], envs.layout)
    following = network(seen, envs.layout)[1]
    advantages = 0
    for sample, values, rewards, ended in reversed(steps):
        advantages = rewards + GAMMA * ~ended * (following + LAMBDA * advantages) - values
        sample["advantages"] = advantages
        sample["returns"] = values + advantages
        following = values
    return seen, {name: torch.cat([step[0][name] for step in steps]) for name in steps[0][0]}


def update(network, optimizer, samples, layout):
    for rows in torch.randperm(ENVS * ROLLOUT).split(BATCH):
        batch = {name: column[rows] for name, column in samples.items()}
        log_probs, values = network(batch, layout)
        ratio = (log_probs.gather(1, batch["actions"])[:, 0] - batch["log_probs"]).exp()
        advantages = (batch["advantages"] - batch["advantages"].mean()) / (batch["advantages"].std() + 1e-8)
        loss = -torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        loss += (values - batch["returns"]).square().mean() - 0.01 * entropy
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def train(steps, seed=0):
    torch.manual_seed(seed)
    game = {
        "board": BOARDS,
        "players": PLAYERS,
        "observation": "entities",
        "reward": "shaped",
        "gamma": GAMMA,
    }
    envs = gymnasium.make_vec("PowerGrid/Custom-v0", ENVS, autoreset_mode="SameStep", strict=True, **game)
    observations, info = envs.reset(seed=seed)
    seen = prepare(observations, info["action_mask"], envs.layout)
    network = GraphNetwork(seen)
    optimizer = torch.optim.Adam(network.parameters())
    for step in range(0, steps, ENVS * ROLLOUT):
        optimizer.param_groups[0]["lr"] = 3e-3 * (1 - step / steps)
        seen, samples = collect(network, envs, seen)
        update(network, optimizer, samples, envs.layout)
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"steps": 2_000_000, "eval-games": 400, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    for steps in (0, arguments.steps):
        network = train(steps, arguments.seed)
        for name, board in UNSEEN.items():
            for opponent in ("random", "greedy", "heuristic"):
                agents = [network] + [opponent] * 3
                games = pg_env.simulate(board, agents, arguments.eval_games, seed=arguments.seed + 1)
                print(f"after {steps:,} steps, on {name}, against {opponent}: {games.win_rates[0]:.1%} wins")


if __name__ == "__main__":
    main()
