"""`pg-env bench`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pg_env.cli.options import VARIANTS_HELP, JsonFlag, split, split_variants
from pg_env.components.names import expand_variants

SECONDS = 0.1
REPEATS = 5
MAX_BOARDS = 100


def bench(
    variant: Annotated[
        list[str] | None,
        typer.Option(help=f"{VARIANTS_HELP} May be repeated. [default: germany]"),
    ] = None,
    players: Annotated[list[int] | None, typer.Option(help="2 to 6; may be repeated. [default: 4]")] = None,
    only: Annotated[
        str | None,
        typer.Option(help="Comma-separated measures, or all. By default, no cold start."),
    ] = None,
    seconds: Annotated[float, typer.Option(help="The length of one sample.")] = SECONDS,
    repeats: Annotated[int, typer.Option(help="Samples of each measure.")] = REPEATS,
    out: Annotated[Path | None, typer.Option(help="Save the run as JSON.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Save a plot, as PNG, SVG or PDF.")] = None,
    compare: Annotated[
        tuple[Path, Path] | None, typer.Option(metavar="BEFORE AFTER", help="Compare two saved runs instead.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure speed, memory and start-up time."""
    from rich.console import Console

    from pg_env.bench import results
    from pg_env.bench.harness import run_bench
    from pg_env.bench.measures import MEASURES, measures_here
    from pg_env.bench.plot import check_plot_path, plot_run
    from pg_env.support.checks import check_choice, check_int
    from pg_env.support.files import write_text

    if compare:
        if variant or players or only or out or plot or (seconds, repeats) != (SECONDS, REPEATS):
            raise ValueError("--compare measures nothing, so it takes no other option than --json")
        runs = [results.read_run(path) for path in compare]
        if as_json:
            print(json.dumps(results.comparison(*runs), indent=2))
        else:
            Console().print(results.comparison_table(*runs))
        return
    named = (
        measures_here(cold_starts=only == "all") if only is None or only == "all" else split(only) or [only]
    )
    measures = [check_choice("measure", name, MEASURES) for name in named]
    if not 0 < seconds <= 3600:
        raise ValueError(f"--seconds must be above 0 and at most 3600, not {seconds}")
    for path in (out, plot):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise ValueError(f"{path}: must be a file in a folder that exists")
    if plot:
        check_plot_path(plot)
    names = [name for words in variant or ["germany"] for name in split_variants(words) or [words]]
    variants = expand_variants(names, MAX_BOARDS)
    plan = {(name, count): measures for name in variants for count in players or [4]}
    with Console(stderr=True).status("Measuring", refresh_per_second=1):
        run = run_bench(plan, seconds, check_int("--repeats", repeats, 1))
    if as_json:
        print(run.model_dump_json(indent=2))
    else:
        Console().print(results.run_table(run))
    if out:
        write_text(out, run.model_dump_json(indent=2) + "\n")
    if plot:
        plot_run(run, plot)
