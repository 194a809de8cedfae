"""Tune the trainer with Optuna, then run the best settings and the defaults on several seeds.

python agents/sweep.py
pg-env report runs/sweep/best-* runs/sweep/default-*
"""

from pathlib import Path
from typing import Any

import optuna

import pg_env


def sweep(out: Path, steps: int = 1_000_000, trials: int = 12, seeds: int = 3, **settings: Any) -> None:
    fixed = {"checkpoint_steps": steps // 5} | settings.pop("hyperparameters", {})

    def train(name: str, seed: int, tuned: dict[str, float], callback: Any = None) -> float:
        run = pg_env.train(
            out=out / name,
            steps=steps,
            seed=seed,
            hyperparameters=fixed | tuned,
            callback=callback,
            **settings,
        )
        return run.result.win_rate

    def objective(trial: optuna.Trial) -> float:
        def prune(figures: dict[str, float]) -> None:
            if "eval/win_rate" in figures:
                trial.report(figures["eval/win_rate"], int(figures["steps"]))
                if trial.should_prune():
                    raise optuna.TrialPruned

        tuned = {
            "learning_rate": trial.suggest_float("learning_rate", 5e-4, 1e-2, log=True),
            "entropy": trial.suggest_float("entropy", 0.01, 0.3, log=True),
        }
        return train(f"trial-{trial.number}", 0, tuned, prune)

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, trials)
    # The best trial was also lucky, so it is judged on seeds that the sweep never used.
    for seed in range(1, seeds + 1):
        train(f"best-{seed}", seed, study.best_params)
        train(f"default-{seed}", seed, {})


if __name__ == "__main__":
    sweep(Path("runs/sweep"))
