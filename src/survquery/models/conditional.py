"""Conditional predictions from any scikit-survival model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from survquery._threads import blocks
from survquery._types import FloatArray, Outcome
from survquery.errors import InputError
from survquery.models.base import SurvivalModel
from survquery.models.expansion import Expansion
from survquery.models.features import Features
from survquery.outcome import make_outcome, split_outcome

#: scikit-survival returns a dense curve for each row, so rows are passed in blocks of this many numbers.
_BLOCK_CELLS = 5_000_000


def _is_forest(model: "ConditionalModel") -> bool:
    return hasattr(getattr(model.estimator, "estimator", None), "predict_cumulative_hazard_function")


class ConditionalModel(SurvivalModel):
    """Give a scikit-survival model the methods of survquery's own, ``survived`` included.

    Parameters
    ----------
    estimator : estimator
        Anything with scikit-survival's ``predict_survival_function``. A ``Pipeline`` receives ``X`` as you
        gave it. Any other estimator receives numbers only: medians for missing values, and indicators for
        levels and missingness. scikit-survival's forests keep their committee, ``predict_per_tree``.

    Attributes
    ----------
    estimator_ : estimator
        The fitted copy; None if there was no event to learn from, in which case survival is 1.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @available_if(_is_forest)
    def predict_per_tree(self, X: Any, survived: ArrayLike | None = None) -> FloatArray:
        """Each tree's risk, of shape (n, n_trees)."""
        features, since = self._subjects(X, survived)
        trees = self.estimator_.estimators_ if self.estimator_ is not None else [None]
        return np.column_stack([self._risk_from(tree, features, since) for tree in trees])

    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None:
        if not hasattr(self.estimator, "predict_survival_function"):
            raise InputError(
                f"{type(self.estimator).__name__} predicts no survival curves, so it can't be used. "
                "Choose a model that has predict_survival_function."
            )
        self.expansion_ = Expansion.of(features)
        weights = {} if (weight == 1).all() else {"sample_weight": weight}
        self.estimator_: Any = None
        if len(self.event_times_):
            y = make_outcome(*split_outcome(y))
            self.estimator_ = clone(self.estimator).fit(self._inputs(features), y, **weights)
        self._n_steps = len(np.unique(y["time"]))

    def _inputs(self, features: Features) -> Any:
        return features.original if isinstance(self.estimator, Pipeline) else self.expansion_.matrix(features)

    def _read(
        self, estimator: Any, features: Features, times: FloatArray, survived: FloatArray, *, survival: bool
    ) -> Iterator[tuple[slice, FloatArray]]:
        """Conditional curves, block by block."""
        if estimator is None:
            yield slice(None), np.full((len(features), len(times)), float(survival))
            return
        from_hazard = not survival and hasattr(estimator, "predict_cumulative_hazard_function")
        predict = (
            estimator.predict_cumulative_hazard_function
            if from_hazard
            else estimator.predict_survival_function
        )
        for block in blocks(len(features), _BLOCK_CELLS // self._n_steps):
            steps = predict(self._inputs(features[block]))
            levels = np.insert(
                [step.a * step.y + step.b for step in steps], 0, float(not from_hazard), axis=1
            )
            if not survival and not from_hazard:
                levels = -np.log(np.maximum(levels, np.finfo(float).tiny))
            start = levels[
                np.arange(len(levels)), np.searchsorted(steps[0].x, survived[block], side="right"), None
            ]
            curves = levels[:, np.searchsorted(steps[0].x, times, side="right")]
            if survival:
                yield block, np.divide(curves, start, out=np.ones_like(curves), where=curves < start)
            else:
                yield block, np.maximum(curves - start, 0.0)

    def _risk_from(self, estimator: Any, features: Features, survived: FloatArray) -> FloatArray:
        risk = np.empty(len(features))
        for block, hazard in self._read(estimator, features, self.event_times_, survived, survival=False):
            risk[block] = hazard.sum(axis=1)
        return risk

    def _gather(
        self, features: Features, times: FloatArray, survived: FloatArray, *, survival: bool
    ) -> FloatArray:
        curves = np.empty((len(features), len(times)))
        for block, part in self._read(self.estimator_, features, times, survived, survival=survival):
            curves[block] = part
        return curves

    def _risk(self, features: Features, survived: FloatArray) -> FloatArray:
        return self._risk_from(self.estimator_, features, survived)

    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self._gather(features, times, survived, survival=True)

    def _cumulative_hazard(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self._gather(features, times, survived, survival=False)
