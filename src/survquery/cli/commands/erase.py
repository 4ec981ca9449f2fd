import sys
from pathlib import Path

import click

from survquery.cli import studies
from survquery.tables.text import counted


@click.command()
@studies.study_argument
@click.argument("subjects", metavar="ID...", nargs=-1)
@click.option("--id", "named", metavar="ID", multiple=True, help="Another way to give an ID. Repeatable.")
@click.option("--yes", "-y", is_flag=True, help="At a terminal, don't ask first.")
@studies.by_option
def command(path: Path, subjects: tuple[str, ...], named: tuple[str, ...], yes: bool, by: str | None) -> None:
    """Remove people for good: their IDs, details, answers and notes. This can't be undone.

    \b
    Example:
      survquery erase study.db 00731
    """
    ids = list(dict.fromkeys(subjects + named))
    if not ids:
        raise click.UsageError("Give the ID of the subject to erase.")
    study = studies.open_study(path)
    if sys.stdin.isatty() and not yes:
        click.confirm(f"Erase {', '.join(ids)} for good?", abort=True, err=True)
    study.erase(*ids, by=by)
    studies.say(
        f"Erased {counted(len(ids), 'subject')} from {path}. "
        "Backups, worklists, exports and the cohort file still hold their data."
    )
    if study.worklists(open_only=True):
        studies.say("If they are on a list that was handed out, tell its caller not to contact them.")
