"""``survquery simulate``: replay active learning on cohorts whose outcomes are known."""

from pathlib import Path
from typing import Any

import click

from survquery.cli.columns import column_options
from survquery.cli.formatting import format_table
from survquery.cli.progress import jobs_option, showing_progress, stopping_with

CARRY_ON = "Stopped. The finished runs are saved: run the same command again to carry on."
_HEADINGS = {
    "mean_c_index": "mean C",
    "sd_c_index": "sd",
    "start_c_index": "start",
    "final_c_index": "final",
    "queries": "queries",
}


def _share(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    try:
        return float(value.removesuffix("%")) / (100 if value.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"{value!r} is no share. Give one such as 20% or 0.2.") from None


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The results' folder."
)
@click.option(
    "--preset",
    metavar="paper",
    help="The paper's forest, five strategies and oracle, for 200 rounds of 1%. Other options override it.",
)
@click.option(
    "--strategy",
    "strategies",
    metavar="NAME",
    multiple=True,
    help="default, random, uncertainty, variance, uncertainty+density, variance+density, longest-overdue "
    "or highest-risk. Repeatable.",
)
@click.option("--model", "models", metavar="NAME", multiple=True, help="default or forest. Repeatable.")
@click.option(
    "--oracle",
    metavar="NAME",
    help="What a query reveals: window (the default), calendar, inspection, full or fraction.",
)
@click.option("--rounds", type=int, metavar="N", help="Batches to ask (default: 100).")
@click.option(
    "--batch-size", metavar="N|N%", help="Queries a round, or their share of the pool (default: 2%)."
)
@click.option("--start-size", metavar="N|N%", help="Subjects labelled before the first round (default: 5%).")
@click.option("--folds", type=int, metavar="N", help="Folds of cross-validation (default: 5).")
@click.option("--repeats", type=int, default=1, metavar="N", help="Times to draw the folds (default: 1).")
@click.option("--seed", type=int, default=0, metavar="N", help="Decides every random choice (default: 0).")
@click.option("--failure-share", metavar="SHARE", callback=_share, help="Contacts that fail, such as 20%.")
@click.option(
    "--span", type=float, metavar="TIME", help="What a window reveals (default: a fifth of the longest time)."
)
@click.option("--step", type=float, metavar="TIME", help="Time between rounds, under calendar or inspection.")
@click.option("--cost", metavar="COLUMN", help="The cost of a query to each subject.")
@click.option(
    "--entry",
    metavar="COLUMN",
    help="When each subject enters the calendar: numbers in the unit of --time, or dates if that is days.",
)
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask cluster.")
@column_options()
def command(
    data: tuple[str, ...],
    strategies: tuple[str, ...],
    models: tuple[str, ...],
    oracle: str | None,
    **options: Any,
) -> None:
    """Replay active learning on cohorts whose outcomes are known.

    Each DATA is a CSV, TSV or xlsx file, or a name from `survquery datasets`. By default, the default
    model and strategy are compared with the paper's best and with random follow-up. The folder gets
    curves.csv, summary.csv and report.html. After an interruption, the same command carries on.

    \b
    Example:
      survquery simulate cohort.csv --time days --event status --event-value 2 --out results
      survquery simulate paper --preset paper --out replication
    """
    with stopping_with(CARRY_ON):
        from survquery.simulation.oracles import make_oracle
        from survquery.simulation.plan import find_preset

        given = {name: options.pop(name) for name in ("failure_share", "span", "step")}
        chosen = make_oracle(
            find_preset(options["preset"]).oracle if oracle is None else oracle,
            **{name: value for name, value in given.items() if value is not None},
        )
        simulate_and_report(
            data, strategies=strategies or None, models=models or None, oracle=chosen, **options
        )


def simulate_and_report(data: Any, *, out: Path, jobs: int, **options: Any) -> None:
    """Simulate with progress, print the table and the answer, and write the report."""
    from survquery.simulation import simulate

    with showing_progress() as progress:
        results = simulate(data, out=out, n_jobs=jobs, progress=progress, **options)

    from survquery.report import answer, write_report

    report = write_report(results, out)
    table = results.summary[["dataset", "model", "strategy", *_HEADINGS]].round({"queries": 0})
    click.echo(format_table(table.astype({"queries": int}).rename(columns=_HEADINGS)))
    for paragraph in answer(results):
        click.echo(f"\n{click.wrap_text(paragraph)}")
    click.echo(f"\nThe report is in {report}, beside curves.csv and summary.csv.", err=True)
