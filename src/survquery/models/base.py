"""What all survival models share: their methods, and the checks on what those are given."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from survquery._types import FloatArray, IntArray, Outcome
from survquery.errors import InputError, LimitError
from survquery.metrics import concordance_index
from survquery.models.features import Features
from survquery.outcome import as_numbers, check_outcome

#: The most numbers that one call returns as curves: 4 GB.
MAX_CURVE_CELLS = 500_000_000


class SurvivalModel(BaseEstimator, ABC):
    """A scikit-learn estimator of time to an event, whose predictions can be conditional.

    A subclass implements ``_fit``, ``_risk``, ``_survival`` and ``_cumulative_hazard``. They receive
    validated arguments: encoded features, sorted times, and ``survived`` as one float a row.

    Attributes
    ----------
    event_times_ : ndarray of shape (n_event_times,)
        The distinct times of the events seen in training, in ascending order.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only when ``X`` has column names.
    """

    event_times_: FloatArray

    def fit(self, X: Any, y: Outcome, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from follow-up.

        Parameters
        ----------
        X : array-like or data frame of shape (n, n_features)
            Numbers, text, categories and missing values, as they come.
        y : ndarray of shape (n,)
            From :func:`survquery.make_outcome`, or one of scikit-survival's arrays.
        sample_weight : array-like of shape (n,), optional
            Frequencies. If some lie between 0 and 1, all are scaled so that the smallest of those is 1.
        """
        # A refit that is refused halfway must not leave parts of two models.
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        features, y = Features.encode(X), check_outcome(y)
        if len(features) != len(y):
            raise InputError(f"X has {len(features)} rows but y has {len(y)}. Give one outcome a row.")
        weight = _frequencies(sample_weight, len(y))
        self.event_times_ = np.unique(y["time"][y["event"] & (weight > 0)])
        self._fit(features, y, weight)
        self.encoder_ = features.encoder
        self.n_features_in_ = features.encoder.n_columns
        if features.encoder.names:
            self.feature_names_in_ = np.array(features.encoder.names, dtype=object)
        return self

    def predict(self, X: Any, survived: ArrayLike | None = None) -> FloatArray:
        """Risk: the cumulative hazard, summed over ``event_times_``. Higher means sooner.

        Parameters
        ----------
        X : array-like or data frame of shape (n, n_features)
        survived : float or array-like of shape (n,), optional
            Condition on being event-free at this time, ``T > survived``. NaN means no condition.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._risk(*self._subjects(X, survived))

    def predict_survival_function(
        self, X: Any, times: ArrayLike | None = None, survived: ArrayLike | None = None
    ) -> FloatArray:
        """The chance of being event-free after each time: ``S(t) / S(survived)``, and 1 up to ``survived``.

        Curves are flat after the last event seen in training. So a subject who has outlived
        everybody like it keeps a survival of 1.

        Parameters
        ----------
        X : array-like or data frame of shape (n, n_features)
        times : array-like of shape (n_times,), optional
            On the original clock, in any order. By default ``event_times_``.
        survived : float or array-like of shape (n,), optional
            As for :meth:`predict`.

        Returns
        -------
        ndarray of shape (n, n_times)
        """
        return self._curves(self._survival, X, times, survived)

    def predict_cumulative_hazard_function(
        self, X: Any, times: ArrayLike | None = None, survived: ArrayLike | None = None
    ) -> FloatArray:
        """The cumulative hazard at each time: ``H(t) - H(survived)``, and 0 up to ``survived``.

        Arguments and shape are those of :meth:`predict_survival_function`.
        """
        return self._curves(self._cumulative_hazard, X, times, survived)

    def score(self, X: Any, y: Outcome) -> float:
        """Harrell's concordance index of the predicted risks. Higher is better, and 0.5 is chance."""
        return concordance_index(y, self.predict(X))

    @abstractmethod
    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None: ...

    @abstractmethod
    def _risk(self, features: Features, survived: FloatArray) -> FloatArray: ...

    @abstractmethod
    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray: ...

    @abstractmethod
    def _cumulative_hazard(
        self, features: Features, times: FloatArray, survived: FloatArray
    ) -> FloatArray: ...

    def _subjects(self, X: Any, survived: ArrayLike | None) -> tuple[Features, FloatArray]:
        """Encoded rows, and the time that each has survived: minus infinity for no condition."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        features = Features.encode(X, self.encoder_)
        times = as_numbers(np.nan if survived is None else survived, "survived")
        if survived is not None and np.ndim(survived) and len(times) != len(features):
            raise InputError(
                f"survived has {len(times)} values but X has {len(features)} rows. Give one, or one a row."
            )
        if ((times < 0) & np.isfinite(times)).any():
            raise InputError("survived holds a negative time. Give 0 or more, or NaN for no condition.")
        return features, np.fmax(times, np.full(len(features), -np.inf))

    def _curves(self, curve: Any, X: Any, times: ArrayLike | None, survived: ArrayLike | None) -> FloatArray:
        features, since = self._subjects(X, survived)
        asked = self.event_times_ if times is None else as_numbers(times, "times")
        if np.isnan(asked).any():
            raise InputError("times holds NaN. Give the times at which to read the curves.")
        if len(features) * len(asked) > MAX_CURVE_CELLS:
            raise LimitError(
                f"{len(features):,} curves at {len(asked):,} times are over {MAX_CURVE_CELLS:,} numbers. "
                "Pass fewer `times`, or fewer rows at once."
            )
        if (asked[1:] > asked[:-1]).all():
            return curve(features, asked, since)
        distinct, columns = np.unique(asked, return_inverse=True)
        return curve(features, distinct, since)[:, columns]

    def _n_past(self, times: FloatArray) -> IntArray:
        """How many of the training set's event times have passed by each time."""
        return np.searchsorted(self.event_times_, times, side="right")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "encoder_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _frequencies(sample_weight: ArrayLike | None, n: int) -> FloatArray:
    if n == 0:
        raise InputError("There are no rows to learn from.")
    if sample_weight is None:
        return np.ones(n)
    weight = as_numbers(sample_weight, "sample_weight")
    if len(weight) != n or not (np.isfinite(weight) & (weight >= 0)).all() or not weight.any():
        raise InputError(f"sample_weight must be {n} finite numbers of 0 or more, and not all 0.")
    if weight.max() > 1e12 * min(weight[weight > 0].min(), 1.0):
        raise InputError("sample_weight spans more than 12 orders of magnitude. Set negligible weights to 0.")
    return weight / min(weight[weight > 0].min(), 1.0)
