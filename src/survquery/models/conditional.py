"""Conditional predictions from any scikit-survival model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from survquery._threads import blocks
from survquery._types import BoolArray, FloatArray, Outcome
from survquery.errors import InputError
from survquery.metrics.curves import HAZARD, SURVIVAL, read_curves, unwrap
from survquery.models.base import SurvivalModel
from survquery.models.expansion import Expansion
from survquery.models.features import Features
from survquery.outcome import make_outcome, split_outcome

#: scikit-survival returns a dense curve for each row, so rows are passed in blocks of this many numbers.
_BLOCK_CELLS = 5_000_000


def _is_forest(wrapper: "ConditionalModel") -> bool:
    model = unwrap(wrapper.estimator)[0]
    return hasattr(model, "predict_per_tree") or hasattr(getattr(model, "estimator", None), HAZARD)


class ConditionalModel(SurvivalModel):
    """Give a scikit-survival model the methods of survquery's own, ``survived`` included.

    Parameters
    ----------
    estimator : estimator
        Anything that predicts survival curves, or a pipeline or search that ends in such a model. A
        ``Pipeline`` receives ``X`` as you gave it. Any other estimator receives numbers only: medians for
        missing values, and indicators for levels and missingness. Forests keep their committee.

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
        if self.estimator_ is None:
            return np.zeros((len(features), 1))
        forest, inputs = unwrap(self.estimator_, self._inputs(features))
        if hasattr(forest, "predict_per_tree"):
            return forest.predict_per_tree(inputs, since)
        return np.column_stack(
            [self._sum_hazard(tree, np.asarray(inputs), since) for tree in forest.estimators_]
        )

    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None:
        estimator = clone(self.estimator)
        name = type(unwrap(estimator)[0]).__name__
        if not hasattr(unwrap(estimator)[0], SURVIVAL):
            raise InputError(f"{name} predicts no survival curves. Choose a model that has {SURVIVAL}.")
        weights = {} if (weight == 1).all() else {"sample_weight": weight}
        if weights and not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(f"{type(estimator).__name__} takes no sample_weight. Leave the weights out.")
        # Coxnet predicts curves only on request.
        estimator.set_params(
            **{key: True for key in estimator.get_params() if key.endswith("fit_baseline_model")}
        )
        self._expansion = Expansion.of(features)
        self._columns = _informative(self._expansion.matrix(features), len(self._expansion.numeric))
        self._n_steps = len(np.unique(y["time"]))
        y = make_outcome(*split_outcome(y))
        self.estimator_ = (
            estimator.fit(self._inputs(features), y, **weights) if len(self.event_times_) else None
        )

    def _inputs(self, features: Features) -> Any:
        if isinstance(getattr(self.estimator, "estimator", self.estimator), Pipeline):
            return features.original
        return self._expansion.matrix(features)[:, self._columns]

    def _read(
        self, model: Any, inputs: Any, method: str, times: FloatArray, survived: FloatArray
    ) -> Iterator[tuple[slice, FloatArray]]:
        """Conditional curves, block by block."""
        for block in blocks(len(survived), min(_BLOCK_CELLS // self._n_steps, 1000)):
            starts, own = np.unique(survived[block], return_inverse=True)
            rows, at = getattr(inputs, "iloc", inputs)[block], np.append(times, starts)
            if hasattr(model, method):
                levels = read_curves(model, rows, method, at)
            else:
                levels = -np.log(np.maximum(read_curves(model, rows, SURVIVAL, at), np.finfo(float).tiny))
            curves, start = levels[:, : len(times)], levels[np.arange(len(own)), len(times) + own, None]
            if method == SURVIVAL:
                yield block, np.divide(curves, start, out=np.ones_like(curves), where=curves < start)
            else:
                yield block, np.maximum(curves - start, 0.0)

    def _sum_hazard(self, model: Any, inputs: Any, survived: FloatArray) -> FloatArray:
        parts = self._read(model, inputs, HAZARD, self.event_times_, survived)
        return np.concatenate([hazard.sum(axis=1) for _, hazard in parts])

    def _gather(self, features: Features, method: str, times: FloatArray, survived: FloatArray) -> FloatArray:
        curves = np.full((len(features), len(times)), float(method == SURVIVAL))
        if self.estimator_ is not None and len(features):
            for block, part in self._read(
                *unwrap(self.estimator_, self._inputs(features)), method, times, survived
            ):
                curves[block] = part
        return curves

    def _risk(self, features: Features, survived: FloatArray) -> FloatArray:
        if self.estimator_ is None or not len(features):
            return np.zeros(len(features))
        return self._sum_hazard(*unwrap(self.estimator_, self._inputs(features)), survived)

    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self._gather(features, SURVIVAL, times, survived)

    def _cumulative_hazard(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self._gather(features, HAZARD, times, survived)


def _informative(matrix: FloatArray, n_numeric: int) -> BoolArray:
    """All columns but constants and indicators that repeat earlier ones: no plain Cox model can fit those."""
    kept = np.ptp(matrix, axis=0) > 0
    flags = matrix[:, n_numeric:] - matrix[:, n_numeric:].mean(axis=0)
    if 0 < flags.shape[1] < len(flags):
        kept[n_numeric:] &= np.abs(np.linalg.qr(flags).R.diagonal()) > 1e-8
    kept[0] |= not kept.any()
    return kept
