"""The Brier score: the mean squared error of predicted survival, weighted for censoring."""

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import FloatArray, Outcome
from survquery.errors import InputError
from survquery.metrics.censoring import CensoringCurve, inverse
from survquery.outcome import as_numbers, split_outcome


def brier_score(y_train: Outcome, y: Outcome, survival: ArrayLike, times: ArrayLike) -> FloatArray:
    """The Brier score at each time. Lower is better, and predicting 0.5 for all gives 0.25.

    An event by time ``t`` weighs ``1 / G(T-)``, a subject followed beyond ``t`` weighs ``1 / G(t)``, and
    one censored before weighs 0.

    Parameters
    ----------
    y_train : ndarray of shape (n_train,)
        The follow-up from which the censoring curve ``G`` is estimated. It may be ``y``.
    y : ndarray of shape (n,)
    survival : array-like of shape (n, n_times)
        Predicted chances of being event-free after each time.
    times : float or array-like of shape (n_times,)

    Returns
    -------
    ndarray of shape (n_times,)
    """
    time, event = split_outcome(y)
    horizons, predicted = as_numbers(times, "times"), np.asarray(survival, dtype=np.float64)
    if predicted.ndim == 1 and len(horizons) == 1:
        predicted = predicted[:, None]
    if predicted.shape != (len(time), len(horizons)) or not len(time):
        raise InputError(
            f"survival has shape {predicted.shape}, but needs a row for each of {len(time)} subjects "
            f"and a column for each of {len(horizons)} times."
        )
    if not ((predicted >= 0) & (predicted <= 1)).all() or np.isnan(horizons).any():
        raise InputError("survival must hold probabilities from 0 to 1, and times must hold no NaN.")
    censoring = CensoringCurve.fit(*split_outcome(y_train))
    beyond = time[:, None] > horizons
    event_weight = event * inverse(censoring.before(time))
    weight = np.where(beyond, inverse(censoring.at(horizons)), event_weight[:, None])
    error = predicted - beyond
    return np.einsum("ij,ij,ij->j", weight, error, error) / len(time)


def integrated_brier_score(y_train: Outcome, y: Outcome, survival: ArrayLike, times: ArrayLike) -> float:
    """The mean of :func:`brier_score` over the span of ``times``, by the trapezoid rule. Lower is better."""
    horizons = as_numbers(times, "times")
    if len(np.unique(horizons)) < 2:
        raise InputError("The integrated Brier score needs at least two different times.")
    order = np.argsort(horizons)
    scores = brier_score(y_train, y, survival, horizons)
    return float(np.trapezoid(scores[order], horizons[order]) / np.ptp(horizons))
