from datetime import datetime
from pathlib import Path

import click

from survquery.cli import studies


@click.command()
@studies.study_argument
@click.argument("copy", type=studies.FILE, required=False)
@click.option("--out", type=studies.FILE, help="Another way to name the copy.")
def command(path: Path, copy: Path | None, out: Path | None) -> None:
    """Copy a study safely, even while it is in use. The copy is a study like any other.

    By default, it goes beside the study with the date and time in its name. No file is overwritten.

    \b
    Example:
      survquery backup study.db backups/week1.db
    """
    study = studies.open_study(path)
    copy = copy or out or path.with_stem(f"{path.stem}-{datetime.now():%Y%m%d-%H%M%S}")
    study.backup(copy)
    studies.say(f"Copied {path} to {copy}.")
