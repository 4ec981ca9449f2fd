"""The chance of still being followed, which weights the subjects who are."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import BoolArray, FloatArray


@dataclass(frozen=True, eq=False)
class CensoringCurve:
    """``G``, the reverse Kaplan-Meier curve. Events go first at ties, and it is flat after the end."""

    times: FloatArray
    #: 1, then the value from each of ``times`` on.
    levels: FloatArray

    @classmethod
    def fit(cls, time: FloatArray, event: BoolArray) -> Self:
        """Estimate it from follow-up times and event flags."""
        times, censored = np.unique(time[~event], return_counts=True)
        later = len(time) - np.searchsorted(np.sort(time), times, side="right")
        return cls(times, np.append(1.0, np.cumprod(later / (later + censored))))

    def at(self, times: ArrayLike) -> FloatArray:
        """``G(t)``: the chance of being followed beyond each time."""
        return self.levels[np.searchsorted(self.times, np.asarray(times), side="right")]

    def before(self, times: ArrayLike) -> FloatArray:
        """``G(t-)``: the chance of being followed up to each time."""
        return self.levels[np.searchsorted(self.times, np.asarray(times), side="left")]


def inverse(chance: FloatArray) -> FloatArray:
    """Weights ``1 / G``. Where ``G`` is 0 the training set says nothing, and the weight is 0."""
    return np.divide(1.0, chance, out=np.zeros(np.shape(chance)), where=chance > 0)
