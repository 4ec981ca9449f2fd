from pathlib import Path

import click

from survquery.cli import studies
from survquery.tables.text import counted


@click.command()
@studies.study_argument
@click.argument("worklist", type=studies.NUMBER)
@studies.by_option
def command(path: Path, worklist: int, by: str | None) -> None:
    """Cancel a worklist's open queries, which frees their subjects and their cost.

    Answers that are already recorded stay.

    \b
    Example:
      survquery cancel study.db 3
    """
    study = studies.open_study(path)
    cancelled = study.cancel(worklist, by=by)
    studies.say(f"Cancelled {counted(cancelled, 'open query', 'open queries')} of worklist {worklist}.")
    studies.say(studies.describe_budget(study.budget()._asdict()))
