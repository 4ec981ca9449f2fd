"""Scorers for ``GridSearchCV``, ``cross_val_score`` and ``permutation_importance``.

Higher is better, so Brier scores are negated. A scorer sees only the test fold, and estimates the
censoring curve from it, unless it is given ``y_train``.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import Outcome
from survquery.metrics.brier import brier_score, integrated_brier_score
from survquery.metrics.concordance import concordance_index, uno_concordance_index
from survquery.metrics.curves import SURVIVAL, read_curves, unwrap
from survquery.outcome import as_numbers

Scorer = Callable[[Any, Any, Outcome], float]


def concordance_scorer() -> Scorer:
    """Score with Harrell's C."""
    return _harrell


def uno_concordance_scorer(horizon: float | None = None, *, y_train: Outcome | None = None) -> Scorer:
    """Score with Uno's C, over events before ``horizon``."""
    return partial(_uno, horizon=horizon, y_train=y_train)


def brier_scorer(time: float, *, y_train: Outcome | None = None) -> Scorer:
    """Score with minus the Brier score at ``time``."""
    return partial(_brier, measure=brier_score, times=[time], y_train=y_train)


def integrated_brier_scorer(times: ArrayLike, *, y_train: Outcome | None = None) -> Scorer:
    """Score with minus the Brier score integrated over ``times``."""
    return partial(_brier, measure=integrated_brier_score, times=times, y_train=y_train)


def _harrell(estimator: Any, X: Any, y: Outcome) -> float:
    return concordance_index(y, estimator.predict(X))


def _uno(estimator: Any, X: Any, y: Outcome, *, horizon: float | None, y_train: Outcome | None) -> float:
    return uno_concordance_index(y if y_train is None else y_train, y, estimator.predict(X), horizon)


def _brier(
    estimator: Any, X: Any, y: Outcome, *, measure: Any, times: ArrayLike, y_train: Outcome | None
) -> float:
    survival = read_curves(*unwrap(estimator, X), SURVIVAL, as_numbers(times, "times"))
    return -float(np.squeeze(measure(y if y_train is None else y_train, y, survival, times)))
