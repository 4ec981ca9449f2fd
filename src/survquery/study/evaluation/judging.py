"""How the validation arm judges the model that was fitted without it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from survquery._types import FloatArray
from survquery.metrics.estimates import (
    Calibration,
    Estimate,
    Sample,
    Score,
    brier,
    calibrate,
    concordance,
    ordered_pairs,
)
from survquery.models import SurvivalModel
from survquery.study.evaluation.arm import Arm, finished
from survquery.study.evaluation.fits import Fits
from survquery.study.evaluation.words import show_span

#: Events in the arm by the horizon, for a figure about the model.
MIN_JUDGING_EVENTS = 15
#: Intervals count as their midpoints while the mean width is at most this share of the horizon.
_NARROW = 0.1
_MAX_POINTS = 8


@dataclass(frozen=True)
class CurvePoint:
    """The model as it stood after a worklist, judged by the arm's answers of today.

    ``queries`` and ``spent`` are totals over both arms, and ``events`` are those that the model learnt from.
    """

    worklist: int
    queries: int
    spent: float
    events: int
    c_index: Estimate


class Judge:
    """Scores models on the arm, up to a horizon."""

    def __init__(self, arm: Arm, fits: Fits, horizon: float | None) -> None:
        self.arm, self.fits, self.horizon = arm, fits, horizon or 0.0
        #: Why no model can be judged, or nothing.
        self.objection = arm.objection(horizon, MIN_JUDGING_EVENTS)
        if not self.objection and not (arm.snapshot.labels.event & ~arm.snapshot.arm).any():
            self.objection = "No event is known outside the validation arm, so there is no model to judge."

    @cached_property
    def exact(self) -> Sample | None:
        """The arm's outcomes at exact times, or None if its intervals are too wide to stand for those."""
        sample = self.arm.sample
        widths = (sample.upper - sample.lower)[sample.happened & (sample.lower <= self.horizon)]
        return sample.at_midpoints() if widths.sum() <= _NARROW * self.horizon * len(widths) else None

    @property
    def measure(self) -> str:
        """The name of what :meth:`score` gives."""
        return "Share of ordered pairs ranked right" if self.exact is None else "C-index"

    @cached_property
    def model(self) -> SurvivalModel:
        """The model that is judged. There is one unless ``objection`` says otherwise."""
        assert self.fits.judged is not None
        return self.fits.judged

    @cached_property
    def current(self) -> Score:
        """That model's score."""
        return self.score(self.risk(self.model))

    def risk(self, model: SurvivalModel) -> FloatArray:
        """The risks of the arm's subjects at entry."""
        return model.predict(self.fits.features[self.arm.rows])

    def score(self, risk: FloatArray) -> Score:
        """Uno's C or, where intervals rule it out, a measure that can still compare two models."""
        if self.exact is None:
            return ordered_pairs(self.arm.sample, risk)
        return concordance(self.exact, risk, self.horizon)

    def c_index(self) -> Estimate:
        """Uno's C."""
        if self.objection or self.exact is None:
            return Estimate(reason=self.objection or self._too_rough)
        return self.current.estimate()

    def brier(self) -> Estimate:
        """The Brier score at the horizon. Wide intervals are no bar if everybody's state then is known."""
        if self.objection or (self.exact is None and not self.arm.sample.settled_at(self.horizon)):
            return Estimate(reason=self.objection or self._too_rough)
        return brier(self.arm.sample.at_midpoints(), self._chance, self.horizon).estimate()

    def calibration(self) -> Calibration:
        """Observed against predicted risk at the horizon."""
        if self.objection:
            return Calibration(Estimate(reason=self.objection))
        when = show_span(self.horizon, self.arm.snapshot.settings.unit)
        return calibrate(self.arm.sample, self._chance, self.horizon, when)

    def curve(self) -> list[CurvePoint]:
        """The learning curve, at up to eight worklists."""
        if self.objection:
            return []
        snapshot, points = self.arm.snapshot, []
        lists = snapshot.worklists
        numbers = np.append(0, lists["number"][lists["queries"] > lists["open"]])
        for number in np.unique(numbers[np.linspace(len(numbers) - 1, 0, _MAX_POINTS).round().astype(int)]):
            latest = number == numbers[-1]
            labels = snapshot.labels if latest else snapshot.labels_after(number)
            model = self.model if latest else self.fits.fit(~snapshot.arm, labels)
            if model is not None:
                made = snapshot.queries[(snapshot.queries["worklist"] <= number) & finished(snapshot)]
                events, score = int(labels.event[~snapshot.arm].sum()), self.score(self.risk(model))
                spent = float(made["cost"].sum())
                points.append(CurvePoint(int(number), len(made), spent, events, score.estimate()))
        return points

    @property
    def _too_rough(self) -> str:
        figures = "a C-index" if self.arm.sample.settled_at(self.horizon) else "a C-index or a Brier score"
        return f"The times of the events are known too roughly for {figures}."

    @cached_property
    def _chance(self) -> FloatArray:
        return (
            1 - self.model.predict_survival_function(self.fits.features[self.arm.rows], [self.horizon])[:, 0]
        )
