"""Fit any model to events that are only known to lie in an interval."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from survquery._types import FloatArray, IntArray, Outcome
from survquery.metrics.estimates import Sample, incidence_curve
from survquery.models.base import SurvivalModel
from survquery.models.features import Features
from survquery.models.named import make_model
from survquery.models.seeds import Seed, draw_seeds

_GRID_SIZE = 48
#: The first imputation needs only the rough shape of the cohort's curve.
_FIRST_CURVE_ROWS = 2000
#: Mass spread evenly over time, so that an interval in which the model expects nothing still gets a time.
_EVEN_MASS = 0.01
_BLOCK_ROWS = 50_000


def _has_committee(wrapper: "Wrapper") -> bool:
    return hasattr(wrapper._template(), "predict_per_tree")


class Wrapper(SurvivalModel):
    """A model built from copies of ``model``, the default model if that is None.

    Attributes
    ----------
    model_ : SurvivalModel
        The fitted plain model of the event of interest.
    """

    model: Any
    model_: SurvivalModel

    @available_if(_has_committee)
    def predict_per_tree(self, X: Any, survived: ArrayLike | None = None) -> FloatArray:
        """The risks from the committee of ``model_``, of shape (n, n_members)."""
        features, since = self._subjects(X, survived)
        return self.model_.predict_per_tree(features, since)

    def _template(self) -> SurvivalModel:
        return make_model("default" if self.model is None else self.model)

    def _fit_copy(self, features: Features, sample: Sample, weight: FloatArray) -> SurvivalModel:
        return clone(self._template()).fit(features, sample.outcome(), weight)

    @staticmethod
    def _plain(fitted: SurvivalModel) -> SurvivalModel:
        return fitted.model_ if isinstance(fitted, Wrapper) else fitted


class IntervalModel(Wrapper):
    """Fits a model to intervals, by drawing a time within each and refitting.

    The first times come from Turnbull's curve for the whole cohort, and later ones from the model's own
    curve for each subject. Without intervals in ``y``, it is the model itself.

    Parameters
    ----------
    model : estimator or name, optional
        Any of the package's models, :class:`CompetingRisksModel` included.
    n_fits : int, default=3
        How often the model is fitted. Very wide intervals gain from more.
    random_state : int, Generator or RandomState, optional
        Seeds the times that are drawn.

    Attributes
    ----------
    fitted_ : SurvivalModel
        The last fit, which makes the predictions.
    model_ : SurvivalModel
        The plain model of the event of interest: ``fitted_``, or the one inside it.
    """

    def __init__(self, model: Any = None, *, n_fits: int = 3, random_state: Seed = None) -> None:
        self.model = model
        self.n_fits = n_fits
        self.random_state = random_state

    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None:
        sample = Sample.of(y)
        rng = np.random.default_rng(draw_seeds(self.random_state, 1))
        luck = 1 - rng.random(len(sample))  # The same in every round, so that the rounds settle.
        some = sample[rng.permutation(np.flatnonzero(weight > 0))[:_FIRST_CURVE_ROWS]]
        grid = np.unique(np.quantile(np.append(sample.lower, sample.upper), np.linspace(0, 1, _GRID_SIZE)))
        fitted = None
        for _ in range(max(self.n_fits, 1) if sample.vague.any() else 1):
            time = sample.upper.copy()
            for other, kind in enumerate((sample.event, sample.other)):
                for rows in blocks(np.flatnonzero(sample.vague & kind)):
                    if fitted is None:
                        curves = incidence_curve(some.swapped() if other else some, grid)[None, :]
                    elif other:
                        curves = fitted.predict_other_incidence(features[rows], grid)
                    else:
                        curves = 1 - fitted.predict_survival_function(features[rows], grid)
                    time[rows] = _draw_times(sample[rows], grid, curves, luck[rows])
            fitted = self._fit_copy(features, Sample(time, time, sample.event, sample.other), weight)
        assert fitted is not None
        self.fitted_, self.model_, self.event_times_ = fitted, self._plain(fitted), fitted.event_times_

    def _risk(self, features: Features, survived: FloatArray) -> FloatArray:
        return self.fitted_._risk(features, survived)

    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self.fitted_._survival(features, times, survived)

    def _cumulative_hazard(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self.fitted_._cumulative_hazard(features, times, survived)


def blocks(rows: IntArray) -> list[IntArray]:
    """Runs of rows whose curves on a grid take little memory."""
    return [rows[start : start + _BLOCK_ROWS] for start in range(0, len(rows), _BLOCK_ROWS)]


def _draw_times(sample: Sample, grid: FloatArray, incidence: FloatArray, luck: FloatArray) -> FloatArray:
    """The quantile ``luck`` of each subject's curve within its interval. Curves are linear between times."""
    rising = incidence + _EVEN_MASS * (grid - grid[0]) / (grid[-1] - grid[0])
    # Each curve is lifted above the one before and moved to its right, so that one call reads them all.
    row = np.arange(len(rising))
    levels, places = (rising + 2 * row[:, None]).ravel(), np.arange(rising.size)
    steps, first = np.arange(len(grid)), row * len(grid)
    low, high = (
        np.interp(first + np.interp(t, grid, steps), places, levels) for t in (sample.lower, sample.upper)
    )
    time = np.interp(np.interp(low + luck * (high - low), levels, places) - first, steps, grid)
    return np.clip(time, sample.lower, sample.upper)
