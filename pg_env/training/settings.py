"""What a run is asked to do, and what it has done. Stored as `run.json`."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pg_env.components.fields import Part
from pg_env.support.files import fold, validate

RUN_FORMAT = 2
FORMAT_1_NETWORK = "format 1"

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=100)]
Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...],
    Field(min_length=1, max_length=8),
    BeforeValidator(lambda widths: widths.split(",") if isinstance(widths, str) else widths),
]


class Hyperparameters(Part):
    """The learning rates and the entropy's weight fall linearly to zero over the budget."""

    hidden: Widths = (256, 256)
    envs: Count = 1024
    rollout_steps: Annotated[int, Field(ge=2)] = 32
    batch_size: Annotated[int, Field(ge=2)] = 4096
    epochs: Count = 1
    learning_rate: Positive = 4e-3
    reward: str = "shaped"
    gamma: Positive = 0.999
    gae_lambda: Share = 0.85
    margin: Weight = 0.5
    clip_range: Positive = 0.2
    entropy: Weight = 0.12
    value_weight: Weight = 2.0
    clone_share: Positive = 0.15
    clone_learning_rate: Positive = 4e-3
    league_share: Share = 0.5
    league_size: Count = 20
    checkpoint_steps: Count = 500_000


# A trained network would be wrecked by the steps that suit a new one, and a user's trains with plain Adam.
_GOING_ON = {"learning_rate": 4e-4, "entropy": 0.01, "clone_learning_rate": 1e-3}
_USERS_NETWORK = {"learning_rate": 1e-3, "entropy": 0.02, "clone_learning_rate": 1e-3, "batch_size": 1024}
FORMAT_1_DEFAULTS = {"entropy": 0.02, "margin": 0}


def check_hyperparameters(
    given: object, from_weights: bool = False, users_network: bool = False
) -> Hyperparameters:
    if not isinstance(given, dict):
        raise ValueError(f"hyperparameters must be a dict, not {given!r:.60}")
    for name in given.keys() - Hyperparameters.model_fields.keys():
        raise ValueError(
            f"unknown hyperparameter {name!r}: choose from {', '.join(Hyperparameters.model_fields)}"
        )
    defaults: dict[str, Any] = (_USERS_NETWORK if users_network else {}) | (_GOING_ON if from_weights else {})
    if fold(str(given.get("reward", "shaped"))) != "shaped":
        defaults["margin"] = 0
    return validate(Hyperparameters, defaults | given)


class Recipe(Part):
    """All that a resumed run must share with its start. Agents are given by name."""

    game: str
    digest: str | None = None  # A run of format 1 has none.
    layout_hash: str | None
    network: str | None = None
    init: str | None = None
    opponents: str
    evaluate_against: str
    clone: str | None
    seed: int
    hyperparameters: Hyperparameters

    def differences(self, other: "Recipe") -> list[str]:
        ours, theirs = (
            recipe.model_dump(exclude={"hyperparameters"}) | recipe.hyperparameters.model_dump()
            for recipe in (self, other)
        )
        named = [
            name for name in ours if ours[name] != theirs[name] and name not in ("digest", "layout_hash")
        ]
        differences = [f"{name} {ours[name]!r}, not {theirs[name]!r}" for name in named]
        if "game" not in named and (self.digest, self.layout_hash) != (other.digest, other.layout_hash):
            differences.insert(0, f"other boards, values or options than {other.game} has now")
        return differences


class Evaluation(Part):
    """Held-out games. `low` and `high` bound the win rate with 95% confidence."""

    steps: int
    seconds: float
    games: int
    win_rate: float
    low: float
    high: float
    truncated: int

    def __str__(self) -> str:
        return f"{self.win_rate:.1%} wins ({self.low:.1%} to {self.high:.1%}) in {self.games:,} games"


class RunRecord(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = RUN_FORMAT
    recipe: Recipe
    budget: dict[str, Any]
    versions: dict[str, str]
    steps: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    cloning: bool = False
    result: Evaluation | None = None
    curve: list[Evaluation] = []

    def progress(self) -> float:
        """The share of the budget that is spent."""
        if "steps" in self.budget:
            return self.steps / self.budget["steps"]
        return self.seconds / 60 / self.budget["minutes"]
