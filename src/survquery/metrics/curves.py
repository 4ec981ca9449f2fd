"""Curves as arrays, from our models or scikit-survival's, also inside pipelines and searches."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from survquery._types import FloatArray

SURVIVAL, HAZARD = "predict_survival_function", "predict_cumulative_hazard_function"


def unwrap(estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """The model inside searches and pipelines, and ``X``, if given, as it reaches that model."""
    if isinstance(estimator, Pipeline):
        passed = X if X is None or len(estimator) == 1 else estimator[:-1].transform(X)
        return unwrap(estimator[-1], passed)
    if hasattr(estimator, "refit"):
        return unwrap(getattr(estimator, "best_estimator_", estimator.estimator), X)
    return estimator, X


def read_curves(model: Any, X: Any, method: str, times: FloatArray) -> FloatArray:
    """The curves of ``method`` at ``times``; shape (n, len(times)). They are flat after their last step."""
    predict = getattr(model, method)
    if "times" in signature(predict).parameters:
        return predict(X, times=times)
    steps = predict(X)
    levels = np.insert([step.a * step.y + step.b for step in steps], 0, float(method == SURVIVAL), axis=1)
    return levels[:, np.searchsorted(steps[0].x, times, side="right")]
