"""``survquery evaluate``: a live study's accuracy and survival, and whether to go on."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from survquery.cli import studies

if TYPE_CHECKING:
    from survquery.study.evaluation import Advice, Evaluation

at_option = click.option(
    "--at",
    type=float,
    multiple=True,
    metavar="TIME",
    help="A time since entry, in days if the study has dates. Repeatable. The model is judged up to the "
    "latest that follow-up reaches (default: a time that a fifth of the arm has been followed to).",
)


@click.command()
@studies.study_argument
@at_option
@studies.json_option
@studies.as_of_option
def command(path: Path, at: tuple[float, ...], as_json: bool, as_of: str | None) -> None:
    """Estimate the model's accuracy and the cohort's survival, and advise: go on, wait or stop.

    The figures come from the random validation arm alone, so they may be published. One that the answers
    can't support is left out, with the reason.

    \b
    Example:
      survquery evaluate study.db --at 365 --at 730
    """
    evaluation = studies.open_study(path).evaluate(at, as_of=as_of)
    if as_json:
        studies.print_json(evaluation.to_dict())
        return
    advice = evaluation.advice
    blocks = [
        _wrap(evaluation.summary),
        _figures(evaluation),
        *map(_wrap, evaluation.reasons + evaluation.notes),
        _curve(advice, in_money=evaluation.in_money),
        *map(_wrap, advice.sentences),
    ]
    click.echo("\n\n".join(filter(None, blocks)))


def _wrap(text: str) -> str:
    """Lines that leave each `command` whole, so that it can be copied."""
    parts = text.split("`")
    parts[1::2] = [part.replace(" ", "\0") for part in parts[1::2]]
    return textwrap.fill("`".join(parts), 78, break_on_hyphens=False).replace("\0", " ")


def _figures(evaluation: "Evaluation") -> str:
    rows = evaluation.rows()
    if all(row.reason for row in rows):
        return ""
    width = max(len(row.label) for row in rows)
    return "\n".join(
        [f"{'':{width}}  Estimate (95% interval)", *(f"{r.label:{width}}  {r.value}" for r in rows)]
    )


def _curve(advice: "Advice", *, in_money: bool) -> str:
    if len(advice.curve) < 2:
        return ""
    lines = [f"Worklist   Queries{'       Spent' * in_money}  Events learnt from  {advice.measure}"]
    for point in advice.curve:
        spent = f"{point.spent:12,.2f}" * in_money
        lines.append(
            f"{point.worklist:8}{point.queries:10,}{spent}{point.events:20,}  {point.c_index.text()}"
        )
    return "\n".join(lines)
