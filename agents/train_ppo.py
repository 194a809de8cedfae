"""The recipe behind the shipped `ppo`: clone `heuristic`, then PPO in the league. See ppo.md.

python agents/train_ppo.py && cp runs/ppo/policy.npz pg_env/agents/ppo.npz
"""

import pg_env

if __name__ == "__main__":
    run = pg_env.train(
        "germany",
        players=4,
        out="runs/ppo",
        minutes=38,
        clone="heuristic",
        opponents="league",
        seed=0,
        hyperparameters={
            "hidden": [256, 256, 256],
            "envs": 2048,
            "learning_rate": 0.0015,
            "clone_share": 0.05,
            "league_size": 30,
            "checkpoint_steps": 1_000_000,
        },
    )
    print(run)
