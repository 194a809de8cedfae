"""What a run is asked to do, and what it has done. Stored as `run.json`."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pg_env.components.fields import Part
from pg_env.encoding.rewards import check_reward
from pg_env.support.files import check_format, validate
from pg_env.support.folding import fold

RECORD = "run.json"
RUN_FORMAT = 4
FLOAT_NETWORK = "floats"  # This names the network of `ppo`, and of the oldest runs.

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
    one_opponent_share: Share = 0
    checkpoint_steps: Count = 500_000
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0


# A trained network would be wrecked by the steps that suit a new one, and a user's trains with plain Adam.
_GOING_ON = {"learning_rate": 4e-4, "entropy": 0.01, "clone_learning_rate": 1e-3}
_USERS_NETWORK = {"learning_rate": 1e-3, "entropy": 0.02, "clone_learning_rate": 1e-3, "batch_size": 1024}
_FLOAT_NETWORK = {"entropy": 0.02, "margin": 0}


def check_hyperparameters(
    given: object, from_weights: bool = False, network: str | None = None
) -> Hyperparameters:
    """Return the given ones, with the defaults that suit the network and its start."""
    if not isinstance(given, dict):
        raise ValueError(f"hyperparameters must be a dict, not {given!r:.60}")
    for name in given:
        if name not in Hyperparameters.model_fields:
            known = ", ".join(Hyperparameters.model_fields)
            raise ValueError(f"unknown hyperparameter {name!r}: choose from {known}")
    defaults: dict[str, Any] = {}
    if network not in (None, FLOAT_NETWORK):
        defaults |= _USERS_NETWORK
    if from_weights:
        defaults |= _GOING_ON
    elif network == FLOAT_NETWORK:
        defaults |= _FLOAT_NETWORK
    if fold(str(given.get("reward", "shaped"))) != "shaped":
        defaults["margin"] = 0
    tuning = validate(Hyperparameters, defaults | given)
    check_reward(tuning.reward, tuning.gamma)
    return tuning


class Recipe(Part):
    """All that a resumed run must share with its start.

    `digests` has the contents behind the names, for each setting where they are known. Where a setting names
    source files, "SETTING code" has their whole contents. `network` is None for the trainer's own, and
    `observation` is None unless that reads more than the choices.
    """

    game: str
    network: str | None = None
    observation: str | None = None
    init: str | None = None
    opponents: str
    evaluate_against: str
    evaluate_on: str | None = None
    clone: str | None
    seed: int
    hyperparameters: Hyperparameters
    digests: dict[str, str] = Field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        """Return the names and the hyperparameters in one dict."""
        return self.model_dump(exclude={"hyperparameters", "digests"}) | self.hyperparameters.model_dump()

    def evaluation_text(self) -> str:
        """Say against whom the run is judged, and where if that is not on its own boards."""
        if self.evaluate_on is None:
            return f"against {self.evaluate_against}"
        return f"on {self.evaluate_on}, against {self.evaluate_against}"

    def differences(self, other: "Recipe") -> list[str]:
        """Say what this has that the other has not. Names count only where the contents are unknown."""
        differences = []
        their_settings = other.settings()
        known = self.digests.keys() & other.digests.keys()
        for setting, ours in self.settings().items():
            theirs = their_settings[setting]
            if setting in known:
                keys = known & {setting, f"{setting} code"}
                is_same = all(self.digests[key] == other.digests[key] for key in keys)
            else:
                is_same = ours == theirs
            if is_same:
                continue
            if ours != theirs:
                differences.append(f"{setting} {ours!r}, not {theirs!r}")
            elif setting in ("game", "evaluate_on"):
                differences.append(f"other boards, values or options than {ours} has now")
            else:
                differences.append(f"other weights or code than {setting} {ours!r} has now")
        return differences


class PlayedGame(Part):
    """One of the games of a run.

    Attributes:
        board: The board's own name.
        variant: What names the board in a call, such as "germany" or "generated:7". A dict has no such name.
        digest: It tells apart games whose boards have one name.
        weight: How many times it is listed.
    """

    board: str
    variant: str | None
    players: int
    options: dict[str, Any]
    digest: str
    weight: int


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
        games = f"{self.games:,} games"
        if self.truncated:
            games += f", {self.truncated:,} of them truncated"
        return f"{self.win_rate:.1%} wins ({self.low:.1%} to {self.high:.1%}) in {games}"


class RunRecord(BaseModel):
    """What `run.json` holds.

    Attributes:
        games: Every game that it trains on. A run of an earlier release has none until it is resumed.
        evaluation_games: Every game that `evaluate_on` names.
        cloning: Whether it is still imitating its teacher.
        jump_bids: Whether its network has been offered jump bids among its choices.
        counts_money: Whether it keeps count of hidden money, as the policy that it started from did.
    """

    model_config = ConfigDict(extra="forbid")

    format: int = RUN_FORMAT
    recipe: Recipe
    budget: dict[str, Any]
    versions: dict[str, str]
    steps: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    cloning: bool = False
    jump_bids: bool = False
    counts_money: bool = False
    result: Evaluation | None = None
    curve: list[Evaluation] = []
    games: list[PlayedGame] = []
    evaluation_games: list[PlayedGame] = []

    def progress(self) -> float:
        """Return the share of the budget that is spent."""
        if "steps" in self.budget:
            return self.steps / self.budget["steps"]
        return self.seconds / 60 / self.budget["minutes"]


def parse_run_record(data: dict[str, Any]) -> RunRecord:
    """Return a stored record of any format as one of the current format."""
    check_format(data, RUN_FORMAT)
    if data["format"] < 3 and isinstance(data.get("recipe"), dict):
        _upgrade_recipe(data["recipe"], data["format"])
    return validate(RunRecord, data | {"format": RUN_FORMAT})


def _upgrade_recipe(recipe: dict[str, Any], version: int) -> None:
    """Change a recipe of format 1 or 2 in place."""
    recipe.pop("layout_hash", None)
    if digest := recipe.pop("digest", None):
        recipe["digests"] = {"game": digest}
    for setting in ("opponents", "evaluate_against", "clone"):
        if isinstance(recipe.get(setting), str):  # There was only one champion then.
            recipe[setting] = re.sub(r"(?<![^ =])champion(?![^ ,:])", "champion-1", recipe[setting])
    if version == 1:
        recipe["network"] = FLOAT_NETWORK
        recipe["hyperparameters"] = {"margin": 0} | recipe.get("hyperparameters", {})
    elif recipe.get("network") == "format 1":
        recipe["network"] = FLOAT_NETWORK
