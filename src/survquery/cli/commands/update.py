from pathlib import Path
from typing import Any

import click

from survquery.cli import studies
from survquery.cli.columns import file_options
from survquery.tables.text import counted

_CLEARABLE = ("budget", "end", "max-follow-up", "min-gap", "retry-after", "validation-effort")


@click.command()
@studies.study_argument
@click.argument("file", type=studies.FILE, required=False)
@click.option("--id", metavar="ID", help="The subject whose details --set changes.")
@click.option("--set", "details", metavar="COLUMN=VALUE", multiple=True, help="A new detail. Repeatable.")
@studies.setting_options
@click.option(
    "--clear", type=click.Choice(_CLEARABLE), multiple=True, help="Put a setting back to its default."
)
@click.option(
    "--follow-up",
    type=click.Choice(["checked-alike"]),
    help="The cohort files' events and survivors were checked alike after all, so let that follow-up count.",
)
@file_options
@studies.by_option
def command(
    path: Path,
    file: Path | None,
    id: str | None,
    details: tuple[str, ...],
    clear: tuple[str, ...],
    sheet: str | None,
    decimal: str | None,
    date_order: str | None,
    by: str | None,
    **options: Any,
) -> None:
    """Change settings, one subject's details, or the details in a file. Each change is logged.

    A FILE has the ID column and any contact, predictor, cost or entry columns. Its blank cells change
    nothing; --set phone= clears a detail.

    \b
    Examples:
      survquery update study.db --budget 3000
      survquery update study.db --id 00731 --set phone="555 0142"
      survquery update study.db new-addresses.xlsx
    """
    settings = studies.given(options) | {name.replace("-", "_"): None for name in clear}
    if date_order and not (file or details):
        settings["date_order"] = date_order
    if bool(id) != bool(details) or not all("=" in detail for detail in details):
        raise click.UsageError("Give a subject's details as --id ID --set COLUMN=VALUE.")
    if sum(map(bool, (settings, details, file))) != 1:
        raise click.UsageError(
            "Give one thing to change: settings such as --budget, --id with --set, or a file."
        )
    study = studies.open_study(path)
    if settings:
        study.update(by=by, **settings)
        studies.say(f"Updated {', '.join(name.replace('_', '-') for name in settings)}.")
        return
    if id:
        changes = dict(detail.split("=", 1) for detail in details)
        changed = study.update_subject(id, changes, date_order=date_order, by=by)
    else:
        changed = study.update_subjects(file, sheet=sheet, decimal=decimal, date_order=date_order, by=by)
    studies.say(f"Changed {counted(changed, 'detail')}.")
