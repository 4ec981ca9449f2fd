from pathlib import Path

import click

from survquery.cli import studies


@click.command()
@studies.study_argument
@click.argument("subject", metavar="[ID]", required=False)
@click.option("--id", metavar="ID", help="Only this subject, with all of its answers.")
@click.option("--worklist", type=studies.NUMBER, metavar="NUMBER", help="Only this worklist.")
@studies.json_option
def command(path: Path, subject: str | None, id: str | None, worklist: int | None, as_json: bool) -> None:
    """Show every query, answer and correction, with who, when, and the reason for each pick.

    It shows who is in the validation arm, so keep it from the callers.

    \b
    Example:
      survquery history study.db --id 00731
    """
    entries = studies.open_study(path).history(id or subject, worklist)
    if as_json:
        studies.print_json(entries)
        return
    lines, action = [], None
    for entry in entries:
        if entry["action"] != action:
            action = entry["action"]
            lines.append("action {action}, {at}, by {by}".format(**entry))
        if "id" in entry:
            lines.append(f"    {entry['id'] or '-'}: {entry['text']}")
        else:
            lines[-1] += f": {entry['type']}" + (f" ({entry['text']})" if entry["text"] else "")
    # A note must not move the cursor, or pass for a line of the history.
    click.echo("\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines))
