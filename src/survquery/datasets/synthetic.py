"""The generator of Dedja, Nakano and Vens (2023), whose censoring partly depends on the risk."""

import numpy as np
import pandas as pd

from survquery._types import FloatArray
from survquery.datasets.dataset import Dataset
from survquery.errors import InputError
from survquery.outcome import make_outcome

SOURCE = "generated as in Dedja, Nakano and Vens (2023)"
_N_ACTIVE = 10
_N_SHARED = 4
_EVENT_SHAPE = 1.2
_CENSORING_SHAPE = 1.1


def make_synthetic(
    n_subjects: int = 1000,
    *,
    noise: float = 0.01,
    n_features: int = _N_ACTIVE,
    random_state: int | np.random.Generator | None = None,
) -> Dataset:
    """Generate a cohort with Weibull event and censoring times.

    Ten standard normal predictors, with ``x1 *= x2`` and ``x3 *= x4``, get coefficients ``b`` that are
    uniform on [-2, 2]. With ``eta = 5 sigmoid(x . b / 2) - 2.5`` plus noise, the event time has shape 1.2
    and scale ``1 / (0.1 exp(eta))``. The censoring time is built likewise, with shape 1.1, from four of
    those predictors and six that are not observed.

    Parameters
    ----------
    n_subjects : int
        Number of rows.
    noise : float
        Standard deviation of the Gaussian noise on ``eta``, as a multiple of that of ``eta``.
    n_features : int
        Number of predictors, at least 10. Those past the tenth have no bearing on the outcome.
    random_state : int or Generator, optional
        One seed gives the same coefficients at every size.
    """
    if n_subjects < 1:
        raise InputError(f"n_subjects is {n_subjects}, but must be at least 1.")
    if n_features < _N_ACTIVE:
        raise InputError(f"n_features is {n_features}, but must be at least {_N_ACTIVE}.")
    if not 0 <= noise < np.inf:
        raise InputError(f"noise is {noise}, but must be finite, and 0 or more.")
    rng = np.random.default_rng(random_state)
    coefficients = rng.uniform(-2, 2, _N_ACTIVE)
    shared = rng.choice(_N_ACTIVE, _N_SHARED, replace=False)
    hidden_coefficients = rng.uniform(-2, 2, _N_ACTIVE - _N_SHARED)

    columns = np.empty((n_features, n_subjects))
    active = rng.standard_normal(out=columns[:_N_ACTIVE])
    active[0] *= active[1]
    active[2] *= active[3]
    hidden = rng.standard_normal((len(hidden_coefficients), n_subjects))
    event_time = _draw_times(_dot(coefficients, active), _EVENT_SHAPE, noise, rng)
    censoring_score = _dot(coefficients[shared], active[shared]) + _dot(hidden_coefficients, hidden)
    censoring_time = _draw_times(censoring_score, _CENSORING_SHAPE, noise, rng)
    rng.standard_normal(out=columns[_N_ACTIVE:])

    X = pd.DataFrame(columns.T, columns=[f"x{i + 1}" for i in range(n_features)], copy=False)
    y = make_outcome(np.minimum(event_time, censoring_time), event_time <= censoring_time)
    return Dataset("synthetic", X, y, SOURCE)


def _dot(coefficients: FloatArray, columns: FloatArray) -> FloatArray:
    # Not `@`: the last digits from BLAS vary with its threads, and saved results check their data's checksum.
    return (coefficients[:, None] * columns).sum(axis=0)


def _draw_times(score: FloatArray, shape: float, noise: float, rng: np.random.Generator) -> FloatArray:
    eta = 5 / (1 + np.exp(-score / 2)) - 2.5
    eta += noise * eta.std() * rng.standard_normal(len(eta))
    return rng.weibull(shape, len(eta)) / (0.1 * np.exp(eta))
