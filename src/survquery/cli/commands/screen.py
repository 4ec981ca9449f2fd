"""``survquery screen``: apply the paper's three criteria to cohorts."""

from typing import Any

import click

from survquery.cli.columns import column_options
from survquery.cli.formatting import format_table
from survquery.cli.progress import jobs_option, showing_progress, stopping_with


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--model", default="forest", metavar="NAME", help="forest (the paper's) or default.")
@click.option("--repeats", type=int, default=1, metavar="N", help="Times to draw the folds (default: 1).")
@click.option("--seed", type=int, default=0, metavar="N", help="Decides every random choice (default: 0).")
@jobs_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@column_options()
def command(data: tuple[str, ...], jobs: int, as_json: bool, **options: Any) -> None:
    """Say which cohorts meet the paper's criteria for active learning.

    A cohort passes if it has at least 500 subjects, a model of 5% of them has a C-index of at least
    0.65, and full labels add at least 0.02. Each DATA is a file, or a name from `survquery datasets`.

    \b
    Example:
      survquery screen grace vlbw
      survquery screen cohort.csv --time days --event status --event-value 2
    """
    with stopping_with("Stopped. Screening saves nothing, so run it again, perhaps on fewer cohorts."):
        from survquery.simulation import screening

        with showing_progress() as progress:
            table = screening.screen(data, n_jobs=jobs, progress=progress, **options)
    if as_json:
        click.echo(table.to_json(orient="records", indent=2))
        return
    headings = {
        "start_c_index": "start C",
        "full_c_index": "full C",
        "enough_subjects": f"subjects>={screening.MIN_SUBJECTS}",
        "good_start": f"start>={screening.MIN_START}",
        "enough_gain": f"gain>={screening.MIN_GAIN}",
    }
    click.echo(format_table(table.drop(columns="problem").rename(columns=headings)))
    for row in table[table["problem"] != ""].itertuples():
        click.echo(f"{row.dataset} was not scored: {row.problem}.", err=True)
    click.echo(f"\nPassing all three criteria: {table['passes'].sum()} of {len(table)}.", err=True)
