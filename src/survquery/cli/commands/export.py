from pathlib import Path

import click

from survquery.cli import studies


@click.command()
@studies.study_argument
@studies.out_option
@click.option(
    "--predictors/--no-predictors", default=True, help="Whether to add the predictors (default: yes)."
)
def command(path: Path, out: Path | None, predictors: bool) -> None:
    """Write one row a subject: ID, time, event, exhausted, pending, arm and more.

    Contact details are left out. For a survival curve of the cohort, use only the rows whose arm is
    'validation'.

    \b
    Example:
      survquery export study.db --out outcomes.csv
    """
    study = studies.open_study(path)
    studies.check_result_file(out, "held_outcome")
    table = study.export(predictors=predictors)
    studies.write_result(table, out)
    studies.say(
        "Subjects of the active arm were picked by a model, so a survival curve that includes them is biased."
    )
    if (table["held_outcome"] != "").any():
        studies.say(
            "Unasked news that does not count yet is in the held_ columns, and not in time and event."
        )
    if table["earliest"].notna().any():
        studies.say(
            "Where earliest is filled in, the event lies between it and time: use a method for intervals."
        )
    if table["other_event"].any():
        studies.say("Some subjects had an other event (event_code 2): use a method for competing risks.")
