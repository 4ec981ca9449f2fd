from pathlib import Path

import click

from survquery import tables
from survquery.cli import studies
from survquery.errors import InputError
from survquery.tables.text import counted


@click.command()
@studies.study_argument
@click.option(
    "-n", type=click.IntRange(0, 10**9), default=20, show_default=True, help="How many subjects to list."
)
@studies.out_option
@click.option(
    "--split", metavar="NAME,NAME", default="", help="Deal the list out, with a file for each caller."
)
@click.option(
    "--include", type=studies.FILE, help="A file with the IDs of subjects to contact besides these."
)
@studies.as_of_option
@studies.by_option
def command(
    path: Path, n: int, out: Path | None, split: str, include: Path | None, as_of: str | None, by: str | None
) -> None:
    """Draw the next worklist: whom to contact, with blank columns for the answers.

    \b
    Example:
      survquery next study.db -n 50 --out week1.xlsx
    """
    study = studies.open_study(path)
    callers = [name.strip() for name in split.split(",") if name.strip()]
    if callers and out is None:
        raise InputError("--split writes a file for each caller, so it needs --out.")
    files = studies.name_list_files(out, callers)
    ids = _read_ids(include, study.settings.id_column) if include else []
    worklist = study.next(n, include=ids, split=callers, as_of=as_of, by=by)
    if len(worklist):
        studies.say(f"Worklist {worklist.number} has {counted(len(worklist), 'subject')}.")
    studies.say(worklist.note)
    studies.hand_out(path, worklist, files)
    studies.say(studies.describe_budget(study.budget()._asdict()))


def _read_ids(file: Path, id_column: str) -> list[str]:
    """The IDs in the study's ID column, or in a bare list of them."""
    table = tables.read_table(file, optional=[id_column, "id"])
    column = next((name for name in (id_column, "id") if name in table), None)
    if column is None and len(table.columns) == 1:
        return [*table.columns, *filter(None, table.text(table.columns[0]))]
    return list(filter(None, table.text(column or id_column)))
