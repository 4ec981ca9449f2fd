"""``survquery demo``: a small simulation, or a study's page, on generated data."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from survquery.cli.commands.serve import port_option, serve
from survquery.cli.commands.simulate import CARRY_ON, simulate_and_report
from survquery.cli.progress import stopping_with


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The results' folder (default: survquery-demo).",
)
@click.option("--serve", "as_page", is_flag=True, help="Open the callers' page on a generated study instead.")
@port_option
def command(out: Path | None, as_page: bool, port: int | None) -> None:
    """Run a small simulation on generated data, offline.

    It compares the default model and strategy with the paper's best and with random follow-up, and
    ends with a table and a report.

    \b
    Examples:
      survquery demo
      survquery demo --serve
    """
    if as_page and out is not None:
        raise click.UsageError("--serve keeps nothing, so leave out --out.")
    if as_page:
        _serve_generated_study(port)
    elif port is not None:
        raise click.UsageError("--port is for the page, so add --serve.")
    else:
        _simulate(out or Path("survquery-demo"))


def _serve_generated_study(port: int | None) -> None:
    from survquery.web.demo import start_demo_study

    click.echo("Generating a study that is under way. It is deleted when you stop the page.", err=True)
    # How the cohort was read is of no interest here.
    logging.getLogger("survquery").setLevel(logging.WARNING)
    with TemporaryDirectory(prefix="survquery-demo-", ignore_cleanup_errors=True) as folder:
        serve(start_demo_study(Path(folder) / "demo.db"), port)


def _simulate(out: Path) -> None:
    with stopping_with(CARRY_ON):
        from survquery.datasets import load_dataset

        cohort = load_dataset("synthetic-2")
        click.echo(
            f"Following up a generated cohort of {len(cohort.y):,} subjects, with hidden outcomes.",
            err=True,
        )
        # Worker processes would take longer to start than these runs take.
        simulate_and_report(cohort, out=out, jobs=1, rounds=30)
