from pathlib import Path
from typing import Any

import click

from survquery.cli import studies
from survquery.cli.columns import file_options
from survquery.tables.text import counted


@click.command()
@studies.study_argument
@click.argument("cohort", type=studies.FILE)
@studies.follow_up_option
@click.option("--dry-run", is_flag=True, help="Show how the file is understood, and add nobody.")
@file_options
@studies.as_of_option
@studies.by_option
def command(path: Path, cohort: Path, follow_up: str | None, dry_run: bool, **options: Any) -> None:
    """Enrol more subjects, from a file with the first cohort's columns.

    \b
    Example:
      survquery add study.db enrolled-in-march.xlsx
    """
    study = studies.open_study(path)
    added = study.add(cohort, follow_up=follow_up or studies.ask_how_gathered, dry_run=dry_run, **options)
    studies.say(f"{'Would add' if dry_run else 'Added'} {counted(added, 'subject')}.")
