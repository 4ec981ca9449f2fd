"""``survquery demo``: a small simulation on generated data."""

from pathlib import Path

import click

from survquery.cli.commands.simulate import CARRY_ON, simulate_and_report
from survquery.cli.progress import stopping_with


@click.command()
@click.option(
    "--out",
    default="survquery-demo",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The results' folder (default: survquery-demo).",
)
def command(out: Path) -> None:
    """Run a small simulation on generated data, offline.

    It compares the default model and strategy with the paper's best and with random follow-up, and
    ends with a table and a report.

    \b
    Example:
      survquery demo
    """
    with stopping_with(CARRY_ON):
        from survquery.datasets import load_dataset

        cohort = load_dataset("synthetic-2")
        click.echo(
            f"Following up a generated cohort of {len(cohort.y):,} subjects, with hidden outcomes.",
            err=True,
        )
        # Worker processes would take longer to start than these runs take.
        simulate_and_report(cohort, out=out, jobs=1, rounds=30)
