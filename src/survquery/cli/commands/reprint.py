from pathlib import Path

import click

from survquery.cli import studies


@click.command()
@studies.study_argument
@click.argument("worklist", type=studies.NUMBER)
@studies.out_option
@click.option("--caller", metavar="NAME", help="Only this caller's part.")
def command(path: Path, worklist: int, out: Path | None, caller: str | None) -> None:
    """Print a worklist's open queries again, at no cost.

    \b
    Example:
      survquery reprint study.db 3 --out week3-rest.xlsx
    """
    rest = studies.open_study(path).worklist(worklist, open_only=True)
    rest = rest if caller is None else rest.of(caller)
    studies.hand_out(path, rest, studies.name_list_files(out, []))
    if not len(rest):
        studies.say(f"Worklist {worklist} has no open queries{f' for {caller}' if caller else ''}.")
