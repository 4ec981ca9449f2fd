from pathlib import Path

import click

from survquery.cli import studies
from survquery.cli.columns import file_options


@click.command()
@studies.study_argument
@click.argument("file", type=studies.FILE, required=False)
@click.option(
    "--at",
    type=click.FloatRange(min=0),
    metavar="TIME",
    multiple=True,
    help="A horizon, counted from entry (in days, with dates). Repeatable.",
)
@studies.out_option
@file_options
def command(
    path: Path, file: Path | None, at: tuple[float, ...], out: Path | None, **options: str | None
) -> None:
    """Give each subject's risk, and the chance of the event by each horizon.

    Without a FILE of new subjects, it is for the study's own, and the chances allow for the follow-up of
    each. The risk is a score at entry, where higher means sooner.

    \b
    Examples:
      survquery predict study.db --at 365 --at 730 --out risks.csv
      survquery predict study.db new-patients.xlsx --at 365
    """
    study = studies.open_study(path)
    studies.check_result_file(out, "event_by_")
    studies.write_result(study.predict(at, file, **options), out)
