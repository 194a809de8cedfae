"""Plain MaskablePPO from sb3-contrib, on the native vector environment.

python agents/maskable_ppo.py --steps 300000 && pg-env tournament model.zip random
"""

import argparse

from sb3_contrib import MaskablePPO

import pg_env


def train(steps):
    envs = pg_env.sb3.make_vec_env("germany", num_envs=128, opponents="random", reward="shaped", seed=0)
    settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 2, "learning_rate": 3e-3, "gae_lambda": 0.85}
    return MaskablePPO("MlpPolicy", envs, gamma=0.999, seed=0, device="cpu", **settings).learn(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=300_000)
    train(parser.parse_args().steps).save("model.zip")
    games = pg_env.simulate("germany", ["model.zip", "random", "random", "random"], 400, seed=10**6)
    print(f"Against three random, model.zip wins {games.win_rates[0]:.1%} of 400 games.")
