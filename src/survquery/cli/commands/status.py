from pathlib import Path
from typing import Any

import click

from survquery.cli import studies

_COUNTS = {
    "subjects": "Subjects",
    "validation_arm": "  in the validation arm",
    "answered": "  with follow-up that counts",
    "events": "  with the event",
    "other_events": "  with an other event",
    "lost": "  lost",
    "do_not_contact": "  not to be contacted",
    "not_reached": "  not reached at the last attempt",
    "given_up": "    of whom no longer tried",
    "held": "  with unasked news that is held",
    "exhausted": "  closed, for any reason",
    "pending": "  on an open worklist",
    "eligible": "  eligible today",
    "queries": "Queries issued",
}
_ALWAYS_SHOWN = ("subjects", "answered", "events", "pending", "eligible", "queries")


@click.command()
@studies.study_argument
@studies.json_option
@studies.as_of_option
def command(path: Path, as_json: bool, as_of: str | None) -> None:
    """Show a study's progress, budget and open worklists.

    These are counts, not estimates: for the cohort's survival, use `survquery evaluate`.

    \b
    Example:
      survquery status study.db
    """
    status = studies.open_study(path).status(as_of)
    if as_json:
        studies.print_json(status)
        return
    click.echo(f"{path}, as of {status['as_of']}")
    for name, label in _COUNTS.items():
        if status[name] or name in _ALWAYS_SHOWN:
            click.echo(f"{label:<36}{status[name]:>10,}")
    click.echo(studies.describe_budget(status["budget"]))
    for worklist in status["worklists"]:
        if worklist["open"]:
            click.echo(_describe_open(worklist))


def _describe_open(worklist: dict[str, Any]) -> str:
    return "Worklist {number}, drawn on {day} by {by}: {open:,} of {queries:,} still open.".format(**worklist)
