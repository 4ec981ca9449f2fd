"""What the commands of a live study share."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from survquery import tables
from survquery.cli.columns import Command, add_options
from survquery.errors import InputError, SurvqueryError
from survquery.tables.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from survquery.study import Study, Worklist

FILE = click.Path(dir_okay=False, path_type=Path)
NUMBER = click.IntRange(1, 2**62)

study_argument = click.argument("path", metavar="STUDY", type=FILE)
by_option = click.option(
    "--by",
    metavar="NAME",
    envvar="SURVQUERY_BY",
    help="Who does this, for the history (default: the login name).",
)
as_of_option = click.option("--as-of", metavar="DATE", help="The day to take for today.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
out_option = click.option("--out", type=FILE, help="Write an .xlsx or .csv file, instead of printing CSV.")
follow_up_option = click.option(
    "--follow-up",
    type=click.Choice(["checked-alike", "held"]),
    help="How the file's known follow-up was gathered. 'checked-alike': events and survivors were checked in "
    "the same way, so it counts at once. 'held' (the default): they were not, or may not be, so it counts "
    "only as subjects are drawn.",
)
_SETTINGS = (
    click.option("--budget", type=float, help="The most to spend: queries, or money if queries have a cost."),
    click.option("--cost", type=float, help="The cost of one query."),
    click.option("--end", metavar="DATE", help="The last day of the study; follow-up closes there."),
    click.option("--max-follow-up", type=float, metavar="TIME", help="The longest time to follow a subject."),
    click.option(
        "--min-gap",
        type=float,
        metavar="DAYS",
        help="The rest after an answer (default: 30, or without dates, one list).",
    ),
    click.option(
        "--retry-after",
        type=float,
        metavar="DAYS",
        help="The rest after a failed attempt (default: 7, or without dates, one list).",
    ),
    click.option("--max-attempts", type=int, help="Failed attempts in a row before giving up (default: 3)."),
    click.option(
        "--validation-effort",
        type=float,
        metavar="SHARE",
        help="The share of each list spent on the validation arm (default: its share of the subjects).",
    ),
    click.option(
        "--strategy", metavar="NAME", help="How subjects are picked; `simulate --help` has the names."
    ),
    click.option(
        "--model", metavar="NAME", help="The model behind picks and predictions: default or forest."
    ),
    click.option(
        "--unit", metavar="TEXT", help="The unit of plain durations, such as months, to tell callers."
    ),
)


def setting_options(command: Command) -> Command:
    """Add the settings that ``init`` gives and ``update`` changes."""
    return add_options(command, _SETTINGS)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}


def open_study(path: Path) -> "Study":
    """The study at ``path``."""
    from survquery.study import Study

    return Study(path)


def say(message: str) -> None:
    """Print a message, as opposed to data."""
    if message:
        click.echo(message, err=True)


def print_json(value: Any) -> None:
    """Print plain values as JSON."""
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def print_table(frame: "pd.DataFrame") -> None:
    """Print a table as CSV."""
    click.echo(tables.table_bytes(frame).removeprefix(b"\xef\xbb\xbf"), nl=False)


def ask_how_gathered() -> str:
    """Ask a person at a terminal how known follow-up was gathered. Programs get the safe answer."""
    question = (
        "Were all these subjects checked in the same way, whether or not they had had the event? "
        "(Say no if, for example, deaths were reported to you but survivors were last seen long ago.)"
    )
    return "checked-alike" if sys.stdin.isatty() and click.confirm(question, err=True) else "held"


def check_result_file(out: Path | None, mark: str) -> None:
    """Let a result replace only an earlier one, which is known by the start of one of its headings."""
    if out is None or not out.is_file() or not out.stat().st_size:
        return
    with out.open("rb") as file:
        top = file.read() if out.suffix.lower() == ".xlsx" else file.readline(2**20)
    try:
        headings = tables.read_table(top).columns
    except InputError:
        headings = []
    if not any(heading.startswith(mark) for heading in headings):
        raise InputError(
            f"{out} exists and is not an earlier result, so it is left alone. Choose another name."
        )


def write_result(frame: "pd.DataFrame", out: Path | None) -> None:
    """Print a table, or write it to a file that only its owner can read."""
    if out is None:
        print_table(frame)
    else:
        tables.write_table(frame, out, private=True)
        say(f"Wrote {counted(len(frame), 'subject')} to {out}.")


def name_list_files(out: Path | None, callers: Sequence[str]) -> dict[str, Path]:
    """The file of each caller, or of nobody in particular (``""``), once it is sure to be free."""
    from survquery.study.worklists import check_new_files

    if out is None:
        return {}
    files = {caller: out.with_stem(out.stem + "-" + re.sub(r"[^\w.-]+", "-", caller)) for caller in callers}
    if len({str(file).casefold() for file in files.values()}) < len(callers):
        raise InputError("--split names a caller twice. Give each a name of their own.")
    check_new_files((files or {"": out}).values())
    return files or {"": out}


def hand_out(study: Path, worklist: "Worklist", files: dict[str, Path]) -> None:
    """Write each caller's part of a worklist, or print the whole."""
    if not files:
        print_table(worklist.frame())
    for caller, file in files.items():
        part = worklist.of(caller) if caller else worklist
        try:
            part.write(file)
        except (OSError, SurvqueryError) as error:
            again = (
                f" The list is kept: print it with `survquery reprint {study} {worklist.number} --out FILE`."
            )
            raise InputError(
                f"{file} could not be written: {error}{again if worklist.number else ''}"
            ) from error
        say(f"Wrote {counted(len(part), 'subject')} to {file}.")


def describe_budget(budget: dict[str, Any]) -> str:
    """The budget in one sentence."""
    amount = "{:,.2f}" if budget["in_money"] else "{:,.0f}"
    spent, reserved = amount.format(budget["spent"]), amount.format(budget["reserved"])
    start = (
        f"Budget{'' if budget['in_money'] else ' in queries'}: {spent} spent, {reserved} on open worklists"
    )
    if budget["total"] is None:
        return f"{start}, no limit."
    return f"{start}, {amount.format(budget['left'])} left of {amount.format(budget['total'])}."
