"""Stock MaskablePPO from sb3-contrib on the choices. It trains on Germany, and then plays any board.

python agents/maskable_ppo.py && pg-env tournament model.zip greedy greedy greedy --variant france
"""

import argparse

from sb3_contrib import MaskablePPO

import pg_env


def train(steps):
    envs = pg_env.sb3.make_vec_env("germany", num_envs=128, observation="choices", reward="shaped", seed=0)
    settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 2, "learning_rate": 1e-3, "gae_lambda": 0.85}
    return MaskablePPO("MlpPolicy", envs, ent_coef=0.01, seed=0, device="cpu", **settings).learn(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=1_500_000)
    train(parser.parse_args().steps).save("model.zip")
    for board in ("germany", "france"):
        games = pg_env.simulate(board, ["model.zip", "greedy", "greedy", "greedy"], 1000, seed=10**6)
        print(f"Against three greedy on {board}, model.zip wins {games.win_rates[0]:.1%} of 1,000 games.")
