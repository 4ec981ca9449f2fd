"""Everything that a live study may report, as numbers, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from survquery.metrics.estimates import Calibration, Estimate, estimator_name
from survquery.study.evaluation.advice import Advice, advise
from survquery.study.evaluation.arm import Arm, ArmCounts, SurvivalAt, check_times
from survquery.study.evaluation.cautions import find_cautions
from survquery.study.evaluation.fits import Fits
from survquery.study.evaluation.judging import Judge
from survquery.study.evaluation.words import show_span
from survquery.tables.text import counted

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot


class Row(NamedTuple):
    """A figure as text, with the reason if it is not estimated."""

    label: str
    value: str
    reason: str = ""


@dataclass(frozen=True)
class Evaluation:
    """A study's figures, each with its 95% interval, from the validation arm alone.

    Attributes
    ----------
    horizon : float or None
        The time up to which the model is judged.
    c_index, brier : Estimate
        Uno's concordance and the Brier score of the model that was fitted without the arm.
    calibration : Calibration
        That model's, before the recalibration that ``predict`` applies.
    survival : list of SurvivalAt
        The cohort's, at each time asked for.
    estimator : str
        The name of the estimator of survival.
    notes : list of str
        Cautions.
    """

    horizon: float | None
    c_index: Estimate
    brier: Estimate
    calibration: Calibration
    survival: list[SurvivalAt]
    estimator: str
    arm: ArmCounts
    advice: Advice
    notes: list[str]
    unit: str
    in_money: bool
    judge: Judge = field(repr=False, compare=False)

    @property
    def summary(self) -> str:
        """The arm in one sentence."""
        arm = self.arm
        if not arm.subjects:
            return "This study has no validation arm."
        others = f" and {counted(arm.other_events, 'other event')}" if arm.other_events else ""
        return (
            f"Of the {counted(arm.subjects, 'subject')} in the random validation arm, {arm.answered:,} have "
            f"follow-up that counts, with {counted(arm.events, 'event')}{others}; {arm.lost:,} lost, "
            f"{arm.not_reached:,} not reached."
        )

    def rows(self) -> list[Row]:
        """Every figure as text: the model's, then the cohort's."""
        span = f" {show_span(self.horizon, self.unit)}" if self.horizon is not None else " the horizon"
        rows = [
            _row(f"C-index (Uno's) up to{span}", self.c_index),
            _row(f"Brier score at{span}", self.brier),
            _row(f"Observed over predicted risk at{span}", self.calibration.ratio),
        ]
        for state in self.survival:
            rows += self._survival_rows(state)
        return rows if self.survival else [*rows, _row("Survival", self.c_index)]

    @property
    def reasons(self) -> list[str]:
        """Why figures are missing, each reason once."""
        return list(dict.fromkeys(row.reason for row in self.rows() if row.reason))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON. A figure that is not estimated has nulls, and a sentence in ``notes``."""
        states, calibration, advice = self.survival, self.calibration, self.advice
        groups = [asdict(group) | {"observed": group.observed.to_dict()} for group in calibration.groups]
        curve = [asdict(point) | {"c_index": point.c_index.to_dict()} for point in advice.curve]
        return {
            "horizon": self.horizon,
            "c_index": self.c_index.to_dict(),
            "brier": self.brier.to_dict(),
            "calibration": calibration.ratio.to_dict()
            | {"predicted": calibration.predicted, "groups": groups},
            "survival": [{"time": state.time} | state.survival.to_dict() for state in states],
            "incidence": [{"time": state.time} | state.incidence.to_dict() for state in states],
            "other_incidence": [
                {"time": state.time} | state.other_incidence.to_dict()
                for state in states
                if state.other_incidence
            ],
            "bounds": [
                {
                    "time": s.time,
                    "worst": s.worst.estimate,
                    "best": s.best.estimate,
                    "low": s.worst.low,
                    "high": s.best.high,
                }
                for s in states
            ],
            "estimator": self.estimator,
            "arm": asdict(self.arm),
            "advice": asdict(advice) | {"curve": curve},
            "notes": self.reasons + self.notes,
        }

    def _survival_rows(self, state: SurvivalAt) -> list[Row]:
        span = show_span(state.time, self.unit)
        name = "Survival" if state.other_incidence is None else "Survival (1 - incidence)"
        rows = [_row(f"{name} at {span}", state.survival, percent=True)]
        if state.worst.known and self.arm.lost + self.arm.not_reached:
            worst, best = state.worst, state.best
            bounds = f"{worst.estimate:.1%} to {best.estimate:.1%} ({worst.low:.1%} to {best.high:.1%})"
            rows.append(Row(f"Worst to best case at {span}", bounds))
        if state.other_incidence is not None:
            rows.append(_row(f"Incidence of the event by {span}", state.incidence, percent=True))
            rows.append(_row(f"Incidence of other events by {span}", state.other_incidence, percent=True))
        return rows


def evaluate(snapshot: "Snapshot", at: Sequence[float] = (), *, n_jobs: int | None = None) -> Evaluation:
    """Judge a study's model, estimate its cohort's survival, and advise.

    Parameters
    ----------
    snapshot : Snapshot
        From :meth:`survquery.Study.snapshot`.
    at : sequence of float, optional
        Times since entry. The model is judged up to the latest that follow-up reaches. By default, one
        time that a fifth of the arm's subjects have been followed to.
    n_jobs : int, optional
        Threads for fitting models.
    """
    times, arm = check_times(at), Arm(snapshot)
    horizon = arm.choose_horizon(times)
    judge = Judge(arm, Fits(snapshot, n_jobs), horizon)
    advice = advise(judge, float(times.max()) if len(times) else None)
    return Evaluation(
        horizon=horizon,
        c_index=judge.c_index(),
        brier=judge.brier(),
        calibration=judge.calibration(),
        survival=[arm.survival_at(time) for time in times.tolist() or ([] if horizon is None else [horizon])],
        estimator=estimator_name(arm.sample).removeprefix("the "),
        arm=arm.counts,
        advice=replace(advice, curve=tuple(judge.curve()), measure=judge.measure),
        notes=_method_notes(judge) + find_cautions(arm),
        unit=snapshot.settings.unit,
        in_money=snapshot.budget.in_money,
        judge=judge,
    )


def _method_notes(judge: Judge) -> list[str]:
    arm = judge.arm
    notes: list[str] = []
    if arm.objection(judge.horizon):
        return notes
    if arm.competing:
        notes.append(
            "Other events rule the event out, so the risk is its cumulative incidence. Survival here is one "
            "minus that: the share who have not had the event, including those who had an other event."
        )
    if arm.sample.vague.any():
        midpoints = judge.exact is not None and not judge.objection
        notes.append(
            f"For {arm.counts.intervals:,} of the validation arm, only an interval is known, so survival "
            f"comes from {estimator_name(arm.sample)}."
            + " The intervals are narrow, and the C-index and Brier score use their midpoints."
            * midpoints
        )
    if judge.exact is None and not judge.objection:
        notes.append(
            "The learning curve and the advice count only pairs of subjects whose order is certain. That "
            "flatters the model, so don't report it as a C-index."
        )
    return notes


def _row(label: str, figure: Estimate, *, percent: bool = False) -> Row:
    return Row(label, figure.text(percent=percent), figure.reason)
