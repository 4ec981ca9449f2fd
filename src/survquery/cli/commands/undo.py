from pathlib import Path

import click

from survquery.cli import studies


@click.command()
@studies.study_argument
@click.argument("answers", metavar="[ANSWER]...", type=studies.NUMBER, nargs=-1)
@click.option(
    "--action",
    type=studies.NUMBER,
    metavar="NUMBER",
    help="Withdraw every answer of one action, such as a whole file.",
)
@click.option("--reason", metavar="TEXT", default="", help="Why, for the history.")
@studies.by_option
def command(path: Path, answers: tuple[int, ...], action: int | None, reason: str, by: str | None) -> None:
    """Withdraw answers, by the numbers that `survquery history` shows.

    The history keeps them. Their queries are open again, ready for the right answer.

    \b
    Example:
      survquery undo study.db 88 --reason "wrong row"
    """
    withdrawn = studies.open_study(path).undo(*answers, action=action, reason=reason, by=by)
    studies.say(f"Withdrew {studies.count(withdrawn, 'answer')}.")
