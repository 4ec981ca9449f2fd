"""Put a live study's words, tables and figures together, and save them."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from survquery.errors import InputError
from survquery.report.page import Cell, Table, render_page
from survquery.report.study.figures import study_images
from survquery.report.study.methods import describe_methods
from survquery.study import Snapshot, Study
from survquery.study.clock import Day, to_date
from survquery.study.evaluation import Evaluation, evaluate
from survquery.study.evaluation.importance import Importance, rank_predictors
from survquery.study.evaluation.subgroups import Subgroup, count_asked
from survquery.tables import write_atomically

#: Predictors whose subgroups are shown, besides every one with a neglected group.
_SUBGROUP_TABLES = 8
_MARK = b"<footer>Made with survquery"


def write_study_report(
    study: Study, out: str | PathLike[str] | None = None, at: Sequence[float] = (), *, as_of: Day = None
) -> Path:
    """Write a study's report as one HTML file, by default ``STUDY-report.html`` beside the study.

    It replaces an earlier report, and no other file.
    """
    path = study.path.with_name(f"{study.path.stem}-report.html") if out is None else Path(out)
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 200, 0))
            if _MARK not in file.read():
                raise InputError(
                    f"{path} exists and is not an earlier report, so it is left alone. Use --out."
                )
    page = render_study_report(study.snapshot(as_of), at, name=study.path.stem, n_jobs=study.n_jobs)
    write_atomically(path, page.encode())
    return path


def render_study_report(
    snapshot: Snapshot, at: Sequence[float] = (), *, name: str = "Study", n_jobs: int | None = None
) -> str:
    """The report as a page that needs no other file. It holds no IDs and no contact details."""
    evaluation = evaluate(snapshot, at, n_jobs=n_jobs)
    predictors, subgroups = rank_predictors(evaluation.judge), count_asked(snapshot)
    neglected = [column for column, groups in subgroups.items() if any(group.neglected for group in groups)]
    categories = [str(column) for column, dtype in snapshot.X.dtypes.items() if dtype.kind == "O"]
    others = list(dict.fromkeys([p.name for p in predictors[:4]] + categories + list(subgroups)))
    rows = evaluation.rows()
    return render_page(
        "study.html",
        name=name,
        today=to_date(snapshot.today),
        evaluation=evaluation,
        advice=_advice(evaluation),
        images=study_images(evaluation),
        figures_table=None if all(row.reason for row in rows) else _figures_table(evaluation),
        curve_table=_curve_table(evaluation),
        progress_table=_progress_table(snapshot),
        budget=_budget(snapshot),
        predictors_table=_predictors_table(predictors),
        neglected=[f"{column}: {g.name}" for column in neglected for g in subgroups[column] if g.neglected],
        subgroup_tables=[
            _subgroup_table(column, subgroups[column])
            for column in dict.fromkeys(neglected + others[:_SUBGROUP_TABLES])
            if snapshot.attempts.any()
        ],
        methods=describe_methods(snapshot, evaluation),
    )


def _advice(evaluation: Evaluation) -> list[str]:
    """The verdict as a headline, then the rest."""
    first, *others = evaluation.advice.sentences
    return [*re.split(r"(?<=\.) ", first, maxsplit=1), *others]


def _with_interval(text: str) -> Cell:
    figure, bracket, interval = text.partition(" (")
    return Cell(figure, f"({interval}" if bracket else "")


def _figures_table(evaluation: Evaluation) -> Table:
    rows = [(row.label, _with_interval(row.value)) for row in evaluation.rows()]
    return Table(["Figure", "Estimate (95% interval)"], rows)


def _curve_table(evaluation: Evaluation) -> Table:
    money = evaluation.in_money
    rows: list[list[str | Cell]] = [
        [
            str(point.worklist or "start"),
            f"{point.queries:,}",
            *[f"{point.spent:,.2f}"] * money,
            f"{point.events:,}",
            _with_interval(point.c_index.text()),
        ]
        for point in evaluation.advice.curve
    ]
    return Table(
        ["Worklist", "Queries", *["Spent"] * money, "Events learnt from", evaluation.advice.measure], rows
    )


def _progress_table(snapshot: Snapshot) -> Table:
    labels, arm = snapshot.labels, snapshot.arm
    counted = {
        "Subjects": np.ones(len(arm)),
        "Queries made": snapshot.attempts,
        "Asked at least once": snapshot.attempts > 0,
        "With follow-up that counts": labels.answered,
        "Events": labels.event,
        "Other events": labels.other_event,
        "Lost": snapshot.lost,
        "Not reached at the last attempt": snapshot.not_reached,
        "With unasked news that is held": snapshot.standing.held,
        "On an open worklist": snapshot.listed,
    }
    rows = [
        [label, *(f"{part.sum():,.0f}" for part in (values[arm], values[~arm], values))]
        for k, (label, values) in enumerate(counted.items())
        if k < 5 or values.any()
    ]
    return Table(["Count", "Validation arm", "Active arm", "All"], rows)


def _budget(snapshot: Snapshot) -> dict[str, str]:
    budget, end = snapshot.budget, snapshot.settings.end
    amounts = {
        "Budget": budget.total,
        "Spent": budget.spent,
        "On open worklists": budget.reserved,
        "Left": budget.left,
    }
    form = "{:,.2f}" if budget.in_money else "{:,.0f} queries"
    facts = {name: "no limit" if amount is None else form.format(amount) for name, amount in amounts.items()}
    return facts if end is None else facts | {"Last day": str(to_date(end))}


def _predictors_table(predictors: list[Importance]) -> Table:
    judged = any(predictor.loss.known for predictor in predictors)
    rows: list[list[str | Cell]] = [
        [p.name, f"{p.reordered:.1%}", *[_with_interval(p.loss.text())] * judged] for p in predictors
    ]
    return Table(["Predictor", "Pairs reordered", *["Concordance lost (95% interval)"] * judged], rows)


def _subgroup_table(column: str, groups: list[Subgroup]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            group.name,
            f"{group.subjects:,}",
            Cell(f"{group.asked / group.subjects:.0%}", "low" * group.neglected, best=group.neglected),
            f"{group.queries / group.subjects:.2f}",
        ]
        for group in groups
    ]
    return Table([column, "Subjects", "Asked", "Queries each"], rows)
