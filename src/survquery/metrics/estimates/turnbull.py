"""Turnbull's estimator for intervals, extended to other events.

Each subject's outcome is a set of (kind, time) pairs. Lay out the times of the event in ascending order,
then "never", then the times of the other event in descending order. Every such set is then one stretch of
that line, even that of a censored subject, so one ordinary Turnbull problem covers both kinds. With exact
times its solution is the Aalen-Johansen estimator.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.optimize import brentq

from survquery._kernel import kernel
from survquery._types import FloatArray, IntArray
from survquery.metrics.estimates.estimate import Z_95, Estimate
from survquery.metrics.estimates.sample import Sample

#: How far the log-likelihood may stay below its maximum: for each subject, and besides for an interval's end.
_SUBJECT_TOLERANCE, _PROFILE_TOLERANCE = 1e-7, 1e-2
_MAX_STEPS = 1000
_EDGE = 1e-6
#: The share of a warm start that is spread evenly, since EM can't revive an empty cell.
_SPREAD = 0.01


class Turnbull:
    """The cumulative incidence of greatest likelihood."""

    def __init__(self, sample: Sample) -> None:
        self._times = np.unique(np.concatenate([sample.lower, sample.upper]))
        # Place 2k + 1 is the k-th time itself, and place 2k + 2 the gap after it.
        first = 2 * np.searchsorted(self._times, sample.lower) + 1 + (sample.vague | ~sample.happened)
        last = 2 * np.searchsorted(self._times, sample.upper) + 1
        self._end = end = 4 * len(self._times) + 1
        left = np.where(sample.other, end - last, first)
        right = np.where(sample.event, last, end - first)
        stretches, counts = np.unique(left * (end + 1) + right, return_counts=True)
        self._left, self._right = np.divmod(stretches, end + 1)
        self._counts = counts.astype(np.float64)

        opens, closes, start, stop = _find_cells(self._left, self._right)
        total = np.linspace(0, 1, len(opens) + 1)
        self._best = self._maximise(total, start, stop, len(opens), 0.0)
        of_event = closes < end / 2
        self._from, self._to = (self._times[(places[of_event] - 1) // 2] for places in (opens, closes))
        self._total = total[: of_event.sum() + 1]

    def curve(self, times: FloatArray) -> FloatArray:
        """The incidence at each time. It rises evenly where the answers can't place a rise more exactly."""
        before, unplaced, passed = self._read(times)
        return before + unplaced * passed

    def unplaced(self, times: FloatArray) -> FloatArray:
        """The share of subjects whose event the answers put neither before each time nor after it."""
        return self._read(times)[1]

    def estimate(self, time: float) -> Estimate:
        """The incidence, with every value that a likelihood-ratio test at 5% keeps.

        The estimator is not normal, and resampling does not give its spread. The chi-squared limit holds
        where times are exact or inspections fall on few days, and is on the safe side elsewhere.
        """
        cut = np.searchsorted(self._times, time, "left") + np.searchsorted(self._times, time, "right")
        inside_gap = cut % 2 == 0  # Then each side of ``time`` needs a place of its own in that gap.
        left, right = 2 * self._left, 2 * self._right + 1
        border = 2 * cut + (not inside_gap)
        opens, closes, start, stop = _find_cells(
            np.append(left, [0, border + 1]), np.append(right, [border, 2 * self._end + 2])
        )
        n_before = int((closes <= border).sum())
        start, stop = start[:-2], stop[:-2]

        total = np.linspace(0, 1, len(opens) + 1)

        @cache
        def excess(share: float) -> float:
            _rescale(total[: n_before + 1], total[n_before:], share)
            best = self._maximise(total, start, stop, n_before, _PROFILE_TOLERANCE)
            return (2 * max(self._best - best, 0.0)) ** 0.5 - Z_95

        point = float(self.curve(np.array([time]))[0])
        inner = min(max(point, _EDGE), 1 - _EDGE)
        step = 1.25 / self._counts.sum() ** 0.5  # A little over the reach of a plain share's interval.
        low, high = (_find_end(excess, inner, side) for side in (-step, step))
        return Estimate(point, min(low, point), max(high, point))

    def _maximise(
        self, total: FloatArray, start: IntArray, stop: IntArray, fixed: int, tolerance: float
    ) -> float:
        """Fit the cumulative masses ``total`` in place, keeping ``total[fixed]``, and return the fit."""
        tolerance += _SUBJECT_TOLERANCE * self._counts.sum()
        return _climb(total, start, stop, self._counts, fixed, tolerance, np.empty((5, len(total))))

    def _read(self, times: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The mass before each time, that of the cell around it, and how much of that cell has passed."""
        cell = np.searchsorted(self._to, times, side="right")
        since, until = np.append(self._from, np.inf)[cell], np.append(self._to, np.inf)[cell]
        inside = since < times
        passed = np.zeros(len(times))
        passed[inside] = (times - since)[inside] / (until[inside] - since[inside])
        return self._total[cell], np.append(np.diff(self._total), 0.0)[cell] * inside, passed


def _rescale(before: FloatArray, after: FloatArray, share: float) -> None:
    """Move the cumulative mass that two stretches have in common to ``share``, and keep their shapes."""
    first, second = (
        (1 - _SPREAD) * (part - part[0]) / (part[-1] - part[0]) + np.linspace(0, _SPREAD, len(part))
        for part in (before, after)
    )
    before[:], after[:] = share * first, share + (1 - share) * second


def _find_end(excess: Callable[[float], float], inside: float, step: float) -> float:
    """Where ``excess`` turns positive, in doubling steps from ``inside``: far shares are slow to fit."""
    while excess(outside := min(max(inside + step, _EDGE), 1 - _EDGE)) <= 0:
        if outside in (_EDGE, 1 - _EDGE):
            return float(round(outside))
        inside, step = outside, 2 * step
    return float(brentq(excess, outside, inside, xtol=1e-4))


def _find_cells(left: IntArray, right: IntArray) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """The innermost stretches, which alone can hold mass, and the range of them that each subject covers."""
    lefts, rights = np.unique(left), np.unique(right)
    closes = rights[np.searchsorted(rights, lefts)]
    innermost = np.append(closes[1:] > closes[:-1], True)
    opens, closes = lefts[innermost], closes[innermost]
    return opens, closes, np.searchsorted(opens, left), np.searchsorted(closes, right, side="right")


@kernel
def _climb(
    total: FloatArray,
    start: IntArray,
    stop: IntArray,
    counts: FloatArray,
    fixed: int,
    tolerance: float,
    work: FloatArray,
) -> float:
    """Raise the log-likelihood of ``total`` in place, keeping its ends and ``total[fixed]``.

    Steps of EM alternate with steps of the iterative convex minorant, as Wellner and Zhan proposed.
    """
    slope, bend, target, trial, sizes = work[0], work[1], work[2], work[3], work[4]
    last = len(total) - 1
    for _ in range(_MAX_STEPS):
        _differentiate(total, start, stop, counts, slope, bend)
        reachable = _redistribute(total, slope, target, 0, fixed)
        reachable += _redistribute(total, slope, target, fixed, last)
        if reachable - counts.sum() < tolerance:  # By concavity, this bounds what is left to gain.
            break
        _differentiate(total, start, stop, counts, slope, bend)
        _project(total, slope, bend, target, sizes, 0, fixed)
        _project(total, slope, bend, target, sizes, fixed, last)
        reached, step = _log_likelihood(total, start, stop, counts), 0.99  # EM can't revive an empty cell.
        while step > 1e-3:
            for j in range(last + 1):
                trial[j] = total[j] + step * (target[j] - total[j])
            if _log_likelihood(trial, start, stop, counts) > reached:
                for j in range(last + 1):
                    total[j] = trial[j]
                break
            step /= 2
    return _log_likelihood(total, start, stop, counts)


@kernel
def _log_likelihood(total: FloatArray, start: IntArray, stop: IntArray, counts: FloatArray) -> float:
    result = 0.0
    for i in range(len(counts)):
        result += counts[i] * np.log(total[stop[i]] - total[start[i]])
    return result


@kernel
def _differentiate(
    total: FloatArray,
    start: IntArray,
    stop: IntArray,
    counts: FloatArray,
    slope: FloatArray,
    bend: FloatArray,
) -> None:
    """The first derivative, and minus the second, in each cumulative mass."""
    for j in range(len(total)):
        slope[j], bend[j] = 0.0, 1e-9
    for i in range(len(counts)):
        chance = total[stop[i]] - total[start[i]]
        slope[stop[i]] += counts[i] / chance
        slope[start[i]] -= counts[i] / chance
        bend[stop[i]] += counts[i] / chance**2
        bend[start[i]] += counts[i] / chance**2


@kernel
def _redistribute(total: FloatArray, slope: FloatArray, summed: FloatArray, low: int, high: int) -> float:
    """One EM step within cells ``low`` to ``high``. Returns their mass times their steepest derivative."""
    gain, steepest, mass = 0.0, 0.0, total[high] - total[low]
    summed[low] = 0.0
    for j in range(high):
        gain -= slope[j]
        if j >= low:
            steepest = max(steepest, gain)
            summed[j + 1] = summed[j] + max(gain, 0.0) * (total[j + 1] - total[j])
    if summed[high] > 0:
        for j in range(low + 1, high):
            total[j] = total[low] + mass * summed[j] / summed[high]
    return mass * steepest


@kernel
def _project(
    total: FloatArray,
    slope: FloatArray,
    bend: FloatArray,
    target: FloatArray,
    sizes: FloatArray,
    low: int,
    high: int,
) -> None:
    """Newton's step between ``low`` and ``high``, made monotone by pooling adjacent violators.

    The pools are stacked in the places of ``target`` and ``bend`` that have been read already.
    """
    top = low
    for j in range(low + 1, high):
        value, weight, size = total[j] + slope[j] / bend[j], bend[j], 1.0
        while top > low and target[top] >= value:
            value = (value * weight + target[top] * bend[top]) / (weight + bend[top])
            weight, size, top = weight + bend[top], size + sizes[top], top - 1
        top += 1
        target[top], bend[top], sizes[top] = value, weight, size
    for j in range(high - 1, low, -1):
        target[j] = min(max(target[top], total[low]), total[high])
        sizes[top] -= 1
        if sizes[top] == 0:
            top -= 1
    target[low], target[high] = total[low], total[high]
