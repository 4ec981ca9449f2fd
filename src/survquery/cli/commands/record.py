from collections import Counter
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from survquery import tables
from survquery.cli import studies
from survquery.cli.columns import file_options
from survquery.tables.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from survquery.study import Receipt


@click.command()
@studies.study_argument
@click.argument("file", type=studies.FILE)
@click.option(
    "--unasked", is_flag=True, help="Nobody asked for this news. It is held until its subjects are drawn."
)
@click.option(
    "--complete-to",
    metavar="DATE",
    help="The file is a complete source, such as a registry linkage: it lists the cohort's events up to "
    "this date (or time). All of it counts at once, and everyone else is event-free until then.",
)
@click.option(
    "--outcome", metavar="OUTCOME", help="The outcome of rows that give none, as in a list of deaths."
)
@click.option(
    "--partial", is_flag=True, help="Record the sound rows, and write the others to a file to mend."
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and record nothing.")
@file_options
@studies.as_of_option
@studies.by_option
def command(path: Path, file: Path, dry_run: bool, **options: Any) -> None:
    """Take back a filled worklist, or news that nobody asked for.

    An outcome is event-free, event, event-by, other-event, not-reached, lost or do-not-contact. Blank rows
    stay open, and recording a file again changes nothing.

    \b
    Examples:
      survquery record study.db week1.xlsx
      survquery record study.db death-notices.csv --unasked
    """
    receipt = studies.open_study(path).record(file, dry_run=dry_run, **options)
    if dry_run:
        for answer in receipt.recorded:
            click.echo(f"row {answer.row}: subject {answer.id}, {answer.text}")
    for problem in receipt.problems:
        studies.say(f"{file}, row {problem.row}: {problem.message}")
    studies.say(_summary(receipt, dry_run))
    if options["unasked"] and options["complete_to"] is None and receipt.recorded:
        studies.say(
            "Unasked news is held: it trains and estimates nothing until the usual rule draws its subject."
        )
    if receipt.blank and not (receipt.recorded or receipt.unchanged or receipt.problems or receipt.implied):
        studies.say(f"No row of {file} has an answer. If it is open in a spreadsheet, save it first.")
    for note in receipt.notes:
        studies.say(note)
    if receipt.to_mend is not None and not dry_run:
        refused = _write_refused(receipt.to_mend, file)
        studies.say(f"Mend the refused rows in {refused}, and record that file{_same_options(options)}.")
    if receipt.problems and dry_run and not options["partial"]:
        raise click.ClickException("As it is, this file would be refused. Nothing was recorded.")


def _summary(receipt: "Receipt", dry_run: bool) -> str:
    outcomes = Counter(answer.outcome for answer in receipt.recorded)
    kinds = f" ({', '.join(f'{n:,} {outcome}' for outcome, n in outcomes.most_common())})" if outcomes else ""
    verb = "Would record" if dry_run else "Recorded"
    sentences = [f"{verb} {counted(len(receipt.recorded), 'answer')}{kinds}."]
    rest = {"recorded before": receipt.unchanged, "blank": receipt.blank, "refused": len(receipt.refused)}
    if any(rest.values()):
        sentences.append(f"Other rows: {', '.join(f'{n:,} {state}' for state, n in rest.items() if n)}.")
    if receipt.implied:
        sentences.append(f"The source also brings {counted(receipt.implied, 'other subject')} up to date.")
    return " ".join(sentences)


def _same_options(options: dict[str, Any]) -> str:
    """The options without which the refused rows would be read in another way."""
    words = ["--unasked"] if options["unasked"] else []
    words += [f"--outcome {options['outcome']}"] if options["outcome"] else []
    return " with " + " ".join(words) if words else ""


def _write_refused(frame: "pd.DataFrame", file: Path) -> Path:
    suffix = ".xlsx" if file.suffix.lower() == ".xlsx" else ".csv"
    names = (file.with_name(f"{file.stem}-refused{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
    out = next(name for name in names if not name.exists())
    tables.write_table(frame, out, overwrite=False, private=True)
    return out
