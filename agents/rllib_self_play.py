"""Multi-agent RLlib with action masks: one PPO policy plays every seat of the PettingZoo environment.

    python agents/rllib_self_play.py --iterations 10                      # on this machine only
    python agents/rllib_self_play.py --ray HOST:6379 --env-runners 64     # on a cluster that has pg_env

Needs `pip install "ray[rllib]" torch`.
"""

import argparse

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import nn

import pg_env
from pg_env.tournament.local_ray import local_ray, on_cluster

WIDTH = 128


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    observation = "choices"

    def setup(self):
        size = self.observation_space["observation"].shape[0]
        self.body = nn.Sequential(nn.Linear(size, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        self.logits = nn.Linear(WIDTH, self.action_space.n)
        self.value = nn.Linear(WIDTH, 1)

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.logits(self.body(seen["observation"]))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e4)}

    def compute_values(self, batch, embeddings=None):
        return self.value(self.body(batch[Columns.OBS]["observation"])).squeeze(-1)

    @torch.no_grad()
    def act(self, observations, masks):
        """With this method the module is an agent, for simulate, tournaments and opponents."""
        seen = {"observation": torch.from_numpy(observations), "action_mask": torch.from_numpy(masks)}
        return self._forward({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS].argmax(dim=1).numpy()


def train(arguments):
    # With strict=True an action outside the mask raises. RLlib's check sends one, so it is turned off.
    settings = {"observation": MaskedModule.observation, "reward": "shaped", "strict": True}
    register_env("power_grid", lambda options: PettingZooEnv(pg_env.env(**options, **settings)))
    config = (
        PPOConfig()
        .environment("power_grid", env_config={"variant": arguments.variant, "players": arguments.players})
        .environment(disable_env_checking=True)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .env_runners(num_env_runners=arguments.env_runners, sample_timeout_s=600)
        .training(
            train_batch_size_per_learner=arguments.batch_size,
            minibatch_size=min(512, arguments.batch_size),
            num_epochs=3,
            lr=1e-3,
            gamma=0.999,
            lambda_=0.9,
            entropy_coeff=0.01,
            grad_clip=0.5,
        )
        .debugging(seed=arguments.seed)
    )
    algorithm = config.build_algo()
    try:
        for _ in range(arguments.iterations):
            steps = algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"]
            print(f"{steps:,.0f} steps", flush=True)
        return algorithm.get_module("shared")
    finally:
        algorithm.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--variant", default="germany")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=4096)
    parser.add_argument("--env-runners", type=int, default=1)
    parser.add_argument("--eval-games", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ray", metavar="ADDRESS", help="of a cluster; by default Ray starts on 127.0.0.1")
    arguments = parser.parse_args()
    if arguments.ray is None:
        with local_ray(arguments.env_runners + 1):
            module = train(arguments)
    else:
        with on_cluster(arguments.ray):
            module = train(arguments)
    agents = [module] + ["random"] * (arguments.players - 1)
    games = pg_env.simulate(arguments.variant, agents, arguments.eval_games, seed=arguments.seed + 1)
    print(f"against random: {games.win_rates[0]:.1%} wins in {len(games):,} games")


if __name__ == "__main__":
    main()
