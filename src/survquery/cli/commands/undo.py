from pathlib import Path

import click

from survquery.cli import studies
from survquery.tables.text import counted


def _refuse_ids(context: click.Context, _: click.Parameter, words: tuple[str, ...]) -> list[int]:
    """A padded ID reads as a number too, and would withdraw a stranger's answer."""
    for word in words:
        if not word.isdecimal() or word.startswith("0"):
            raise click.BadParameter(
                f"{word} is not an answer's number. If it is a subject's ID, `survquery history STUDY --id "
                f"{word}` shows the numbers of that subject's answers."
            )
    return [studies.NUMBER.convert(int(word), None, context) for word in words]


@click.command()
@studies.study_argument
@click.argument("answers", metavar="[ANSWER]...", callback=_refuse_ids, nargs=-1)
@click.option(
    "--action",
    type=studies.NUMBER,
    metavar="NUMBER",
    help="Withdraw every answer of one action, such as a whole file.",
)
@click.option("--reason", metavar="TEXT", default="", help="Why, for the history.")
@studies.by_option
def command(path: Path, answers: list[int], action: int | None, reason: str, by: str | None) -> None:
    """Withdraw answers, by the numbers that `survquery history` shows.

    The history keeps them. Their queries are open again, ready for the right answer.

    \b
    Example:
      survquery undo study.db 88 --reason "wrong row"
    """
    study = studies.open_study(path)
    withdrawn = study.undo(*answers, action=action, reason=reason, by=by)
    studies.say(f"Withdrew {counted(withdrawn, 'answer')}.")
    for subject in study.subjects_of(*answers):
        for answer in subject.answers:
            if answer.number in answers:
                studies.say(
                    f"Answer {answer.number} was {answer.text!r}, of subject {subject.id}. "
                    f"Known now: {subject.last_known or 'nothing'}."
                )
