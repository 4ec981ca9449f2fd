"""Score a model on a test fold."""

from typing import Any

import numpy as np

from survquery._types import Outcome
from survquery.metrics import concordance_index, integrated_brier_score
from survquery.outcome import make_outcome

_BRIER_PERCENTILES = (5, 90)
_BRIER_TIMES = 20


class Scorer:
    """The final outcomes of a test fold, and its predictors encoded once."""

    def __init__(self, features: Any, y_train: Outcome, y_test: Outcome) -> None:
        self._features = features
        self._y_train = y_train
        self._y = for_concordance(y_test)
        first, last = np.percentile(y_train["time"], _BRIER_PERCENTILES)
        self._times = np.unique(np.linspace(first, last, _BRIER_TIMES))

    def c_index(self, model: Any) -> float:
        """Harrell's C, or Wolbers' with a competing event. NaN without a model or a comparable pair."""
        return np.nan if model is None else concordance_index(self._y, model.predict(self._features))

    def brier(self, model: Any) -> float:
        """The Brier score, integrated from the 5th to the 90th percentile of the follow-up times."""
        if model is None or len(self._times) < 2:
            return np.nan
        survival = model.predict_survival_function(self._features, times=self._times)
        return integrated_brier_score(self._y_train, self._y, survival, self._times)


def for_concordance(y: Outcome) -> Outcome:
    """Outcomes on which Harrell's C is the concordance of Wolbers et al. (2009) for the event of interest.

    A subject with a competing event will never have the event, so it counts as event-free for longer
    than anybody. Censoring it would score the cause-specific hazard instead of the chance of the event.
    """
    if "other_event" not in (y.dtype.names or ()):
        return y
    return make_outcome(np.where(y["other_event"], 2 * y["time"].max() + 1, y["time"]), y["event"])
