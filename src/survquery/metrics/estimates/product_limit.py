"""The Aalen-Johansen estimator for exact times. Without other events it is one minus Kaplan-Meier."""

import numpy as np

from survquery._types import FloatArray
from survquery.metrics.estimates.estimate import Estimate, wilson
from survquery.metrics.estimates.sample import Sample


class ProductLimit:
    """Incidence ``F(t) = sum over u <= t of S(u-) d(u) / n(u)``, with ``S`` free of both events."""

    def __init__(self, sample: Sample) -> None:
        self._times, step = np.unique(sample.upper, return_inverse=True)
        self._at_risk = np.bincount(step)[::-1].cumsum()[::-1].astype(np.float64)
        self._events = np.bincount(step, sample.event)
        self._ended = np.bincount(step, sample.happened)
        self._free = np.append(1.0, np.cumprod(1 - self._ended / self._at_risk)[:-1])
        self._incidence = np.append(0.0, np.cumsum(self._free * self._events / self._at_risk))

    def curve(self, times: FloatArray) -> FloatArray:
        """The incidence at each time."""
        return np.minimum(self._incidence[np.searchsorted(self._times, times, side="right")], 1.0)

    def estimate(self, time: float) -> Estimate:
        """The incidence with Wilson's interval on the delta-method (generalised Greenwood) variance."""
        steps = int(np.searchsorted(self._times, time, side="right"))
        n, events, ended, free = (a[:steps] for a in (self._at_risk, self._events, self._ended, self._free))
        to_come = self._incidence[steps] - self._incidence[1 : steps + 1]
        variance = (
            to_come**2 * ended / (n * np.maximum(n - ended, 1))
            + free**2 * events * (n - events) / n**3
            - 2 * to_come * free * events / n**2
        ).sum()
        observed = self._at_risk[self._times >= time].max(initial=0) + ended[self._times[:steps] < time].sum()
        return wilson(self._incidence[steps], variance, observed)
