"""What a run shows: its progress, and its learning curve."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from torch.utils.tensorboard import SummaryWriter

from pg_env.support.files import replacing
from pg_env.training.settings import RunRecord


class Report(Progress):
    """A progress bar on standard error, or where that is no terminal a line for each evaluation; and logs."""

    def __init__(self, shown: bool, logs: SummaryWriter | None) -> None:
        console = Console(stderr=True, force_jupyter=False, quiet=not shown)
        columns = (
            BarColumn(20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
        )
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._logs = logs
        self._task, self._evaluations = self.add_task("", total=1), 0

    def show(self, record: RunRecord) -> None:
        status = f"{record.steps:,} steps{' of cloning' * record.cloning}"
        if record.curve:
            status += f", {record.curve[-1].win_rate:.0%} wins"
        self.update(self._task, completed=record.progress(), description=status)
        if self.disable and len(record.curve) > self._evaluations:
            self.say(f"{min(record.progress(), 1):4.0%}  {status}")
        self._evaluations = len(record.curve)

    def chart(self, figures: dict[str, float], steps: int) -> None:
        if self._logs:
            for name, value in figures.items():
                self._logs.add_scalar(name, value, steps)

    def say(self, text: str) -> None:
        self.console.out(text, highlight=False)


def plot_curve(record: RunRecord, chance: float, path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    steps, rates, lows, highs = (
        [getattr(point, name) for point in record.curve] for name in ("steps", "win_rate", "low", "high")
    )
    axes.fill_between(steps, lows, highs, alpha=0.2, linewidth=0)
    axes.plot(steps, rates, label="held-out games, with 95% intervals")
    if result := record.result:
        errors = [[max(result.win_rate - result.low, 0)], [max(result.high - result.win_rate, 0)]]
        axes.errorbar(result.steps, result.win_rate, errors, fmt="o", label=f"final: {result}")
    axes.axhline(chance, color="gray", linestyle=":", label="chance")
    axes.set(xlabel="steps", ylabel="win rate", ylim=(0, 1.02))
    axes.set_title(
        f"{record.recipe.game}, against {record.recipe.evaluate_against}", parse_math=False, wrap=True
    )
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    with replacing(path) as file:
        figure.savefig(file, format="png")
