"""Bring a model's level of risk into line with a random sample."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from survquery._types import FloatArray
from survquery.metrics.estimates import Sample, incidence_curve
from survquery.models.base import SurvivalModel

_MAX_PERIODS = 4
_EVENTS_A_PERIOD = 15
_MAX_FACTOR = 20.0


@dataclass(frozen=True, eq=False)
class Recalibration:
    """A factor on everybody's hazard, for each of a few periods.

    The factors make the sample's mean predicted chance equal its observed incidence at the end of each
    period. They mend the level of risk, and not its spread. Curves stay monotone and can be conditional.

    Attributes
    ----------
    ends : ndarray of shape (k,)
        The end of each period.
    factors : ndarray of shape (k + 1,)
        Each period's factor, then the one for later times: that of all periods together.
    """

    ends: FloatArray
    factors: FloatArray

    @staticmethod
    def choose_ends(sample: Sample, horizon: float) -> FloatArray:
        """Periods up to ``horizon`` with about equal numbers of events."""
        times = sample.upper[sample.event & (sample.upper <= horizon)]
        n_periods = min(len(times) // _EVENTS_A_PERIOD, _MAX_PERIODS)
        if n_periods < 2:
            return np.array([horizon])
        return np.union1d(np.quantile(times, np.arange(1, n_periods) / n_periods), [horizon])

    @classmethod
    def fit(cls, sample: Sample, ends: FloatArray, survival: FloatArray) -> Self:
        """Learn from a random sample, and its curves at ``ends`` from models that never saw it."""
        steps, hazard, factors = _hazard_steps(survival), np.zeros(len(sample)), []
        observed = incidence_curve(sample, ends)
        for step, incidence in zip(steps.T, observed, strict=True):
            factors.append(_match(hazard, step, incidence))
            hazard = hazard + factors[-1] * step
        return cls(ends, np.array([*factors, _match(0 * hazard, steps.sum(axis=1), observed[-1])]))

    def survival(
        self, model: SurvivalModel, X: Any, times: FloatArray, survived: ArrayLike | None = None
    ) -> FloatArray:
        """``model.predict_survival_function``, recalibrated."""
        every = np.union1d(self.ends, times)
        steps = _hazard_steps(model.predict_survival_function(X, every, survived))
        hazard = np.cumsum(steps * self.factors[np.searchsorted(self.ends, every)], axis=1)
        return np.exp(-hazard[:, np.searchsorted(every, times)])


def _hazard_steps(survival: FloatArray) -> FloatArray:
    return np.maximum(np.diff(-np.log(np.maximum(survival, 1e-9)), prepend=0.0), 0.0)


def _match(hazard: FloatArray, step: FloatArray, incidence: float) -> float:
    """The factor on ``step`` that brings the mean chance of the event to ``incidence``, or nearest to it."""

    def excess(factor: float) -> float:
        return float(1 - np.exp(-hazard - factor * step).mean() - incidence)

    if not step.any():
        return 1.0
    if excess(1 / _MAX_FACTOR) >= 0:
        return 1 / _MAX_FACTOR
    return _MAX_FACTOR if excess(_MAX_FACTOR) <= 0 else brentq(excess, 1 / _MAX_FACTOR, _MAX_FACTOR)
