"""The default model: a penalised Cox model and a forest, weighted by how well each predicts unseen rows."""

from math import ceil, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from survquery._threads import single_threaded_blas
from survquery._types import FloatArray, Outcome
from survquery.models.base import SurvivalModel
from survquery.models.cox.fitting import fit_cox
from survquery.models.cox.likelihood import RiskSets, hazard_ratio, maximise
from survquery.models.features import Features
from survquery.models.forest import RandomSurvivalForest
from survquery.models.seeds import Seed
from survquery.outcome import split_outcome

#: The weights of the Cox model and the forest before any evidence, and their prior variance.
PRIOR_WEIGHTS = np.array([0.8, 0.25])
WEIGHT_VARIANCE = np.array([0.2, 0.2])
#: Neither half is ever switched off, so that there is always a ranking and a committee.
LEAST_WEIGHT = 0.03


class BlendedSurvivalModel(SurvivalModel):
    """A model that learns from a few events like a Cox model, and from thousands like a forest.

    The hazard is ``H0(t) exp(a * cox(x) + b * log forest(x))``. The Cox model is penalised, lets effects
    bend, and takes in products of columns once the data prove them. The weights ``a`` and ``b`` and the
    baseline ``H0`` are fitted to each row's leave-one-out and out-of-bag predictions, which calibrates the
    curves. Hazards are proportional: for curves that cross, use :class:`RandomSurvivalForest`.

    It takes missing values, categories and more columns than rows, and has nothing to tune. Only the
    ratios of sample weights matter.

    Parameters
    ----------
    n_estimators : int, default=100
        The forest's number of trees.
    n_jobs : int, optional
        The forest's threads; -1 is every core. Results do not depend on it.
    random_state : int, Generator or RandomState, optional

    Attributes
    ----------
    weights_ : ndarray of shape (2,)
        ``a`` and ``b``.
    forest_ : RandomSurvivalForest
    """

    def __init__(
        self, n_estimators: int = 100, *, n_jobs: int | None = None, random_state: Seed = None
    ) -> None:
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_per_tree(self, X: Any, survived: ArrayLike | None = None) -> FloatArray:
        """The risk, scaled by how each tree differs from the forest; shape (n, n_estimators).

        :meth:`predict` is its mean over trees.
        """
        features, since = self._subjects(X, survived)
        by_tree = self.forest_.predict_per_tree(features) + self._floor
        return by_tree * (self._risk(features, since) / by_tree.mean(axis=1))[:, None]

    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None:
        # The evidence that the priors are weighed against is the effective number of rows (Kish).
        sets = RiskSets(*split_outcome(y), weight * (weight.sum() / np.sum(weight**2)))
        self.forest_ = RandomSurvivalForest(
            self.n_estimators,
            min_samples_leaf=max(round(len(sets.order) ** (1 / 3)), 3),
            max_features=ceil(sqrt(features.shape[1])),
            oob_score=True,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        ).fit(features, y, weight)
        out_of_bag = self.forest_.oob_prediction_[sets.order]
        del self.forest_.oob_prediction_  # A saved model holds nothing by subject.
        seen_by_all = np.isnan(out_of_bag)
        typical = out_of_bag[~seen_by_all].sum() / max(np.sum(~seen_by_all), 1)
        # Leaves without an event have a risk of 0, whose logarithm would outweigh everything.
        self._floor = typical / 10 or 1.0

        with single_threaded_blas():
            self.cox_, left_out = fit_cox(features, sets)
            scores = np.column_stack(
                [left_out, np.log(np.where(seen_by_all, typical, out_of_bag) + self._floor)]
            )
            self._centre = scores.mean(axis=0)
            scores -= self._centre
            self.weights_ = _weigh(sets, scores)
            self._baseline = np.append(0.0, sets.baseline(sets.evaluate(scores @ self.weights_)))

    def _ratio(self, features: Features) -> FloatArray:
        cox, forest = self.cox_.score(features), np.log(self.forest_.predict(features) + self._floor)
        return hazard_ratio(
            self.weights_[0] * (cox - self._centre[0]) + self.weights_[1] * (forest - self._centre[1])
        )

    def _risk(self, features: Features, survived: FloatArray) -> FloatArray:
        steps = np.diff(self._baseline)
        later = np.append((steps * np.arange(len(steps), 0, -1))[::-1].cumsum()[::-1], 0.0)
        return self._ratio(features) * later[self._n_past(survived)]

    def _cumulative_hazard(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        hazard = self._baseline[self._n_past(times)] - self._baseline[self._n_past(survived), None]
        hazard *= self._ratio(features)[:, None]
        return np.maximum(hazard, 0.0, out=hazard)

    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        hazard = self._cumulative_hazard(features, times, survived)
        return np.exp(np.negative(hazard, out=hazard), out=hazard)


def _weigh(sets: RiskSets, scores: FloatArray) -> FloatArray:
    """The most probable weights. If one is below the least allowed, the other is fitted again without it."""
    weights = maximise(sets, scores, WEIGHT_VARIANCE, prior_mean=PRIOR_WEIGHTS).coefficients
    if weights.min() < LEAST_WEIGHT:
        pinned = weights == weights.min()
        variance, mean = (
            np.where(pinned, 1e-12, WEIGHT_VARIANCE),
            np.where(pinned, LEAST_WEIGHT, PRIOR_WEIGHTS),
        )
        weights = maximise(sets, scores, variance, prior_mean=mean).coefficients
    return np.maximum(weights, LEAST_WEIGHT)
