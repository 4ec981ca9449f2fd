from pathlib import Path
from typing import Any

import click

from survquery.cli import studies
from survquery.cli.columns import column_options
from survquery.tables.columns import Columns


@click.command()
@studies.study_argument
@click.argument("cohort", type=studies.FILE)
@column_options(require_id=True)
@click.option("--entry", metavar="COLUMN", help="Each subject's date of entry. Answers are then dates.")
@click.option(
    "--contact", metavar="COLUMN", multiple=True, help="Shown on worklists, never modelled. Repeatable."
)
@click.option("--event-date", metavar="COLUMN", help="The date of the event, where it is known.")
@click.option("--other-event-date", metavar="COLUMN", help="The date of something that rules the event out.")
@click.option("--last-contact", metavar="COLUMN", help="The last date known event-free.")
@click.option("--earliest", metavar="COLUMN", help="Where filled in, the event came after this time or date.")
@click.option("--final", metavar="COLUMN", help="Yes where a censored subject can't be followed any further.")
@studies.follow_up_option
@studies.setting_options
@click.option("--cost-column", metavar="COLUMN", help="The cost of a query, for each subject.")
@click.option(
    "--validation-share",
    type=float,
    metavar="SHARE",
    help="The share of subjects set aside at random for honest estimates (default: 0.2). "
    "With 0, there are none.",
)
@click.option("--seed", type=int, help="Makes the arm and the picks repeatable (default: random).")
@click.option("--dry-run", is_flag=True, help="Show how the file is understood, and write nothing.")
@studies.as_of_option
@studies.by_option
def command(
    path: Path,
    cohort: Path,
    columns: Columns,
    follow_up: str | None,
    dry_run: bool,
    by: str | None,
    **options: Any,
) -> None:
    """Start a live study from a file with one row a subject.

    \b
    Example:
      survquery init study.db cohort.xlsx --id record_id --entry enrolled_on \\
          --contact name --contact phone --budget 2000
    """
    from survquery.study import Study

    options = studies.given(options) | vars(columns)
    if dry_run:
        enrolment = Study.read_cohort(cohort, **options)
        enrolment.source(follow_up or "held")
        click.echo(enrolment.describe())
        studies.say("This was a dry run; nothing was written.")
        return
    study = Study.create(path, cohort, follow_up=follow_up or studies.ask_how_gathered, by=by, **options)
    share = study.settings.validation_share
    arm = (
        f"a random {share:.0%} set aside for honest estimates"
        if share
        else "no validation arm, so no estimates"
    )
    studies.say(f"Started {path}, with {arm}. Draw a worklist with `survquery next {path} -n 50 --out FILE`.")
