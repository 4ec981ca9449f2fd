"""The chance of the event by a given time, by the estimator that the answers call for."""

import numpy as np
from numpy.typing import ArrayLike

from survquery._types import FloatArray, Outcome
from survquery.metrics.estimates.estimate import Estimate
from survquery.metrics.estimates.product_limit import ProductLimit
from survquery.metrics.estimates.sample import Sample
from survquery.metrics.estimates.turnbull import Turnbull
from survquery.outcome import as_numbers

#: No figure is given at a time that more than this share of the subjects' events could lie either side of.
MAX_UNPLACED = 0.25


def estimator_name(y: Outcome | Sample) -> str:
    """What a methods section would call the estimator for these outcomes."""
    sample = Sample.of(y)
    if not sample.vague.any():
        return "the Aalen-Johansen estimator" if sample.other.any() else "the Kaplan-Meier estimator"
    if sample.other.any():
        return "Turnbull's estimator for competing events (the Aalen-Johansen estimator for intervals)"
    return "Turnbull's estimator"


def incidence_curve(y: Outcome | Sample, times: ArrayLike) -> FloatArray:
    """Cumulative incidence of the event at each time. Without other events, it is one minus survival."""
    return _fit(Sample.of(y)).curve(as_numbers(times, "times"))


def unplaced_share(y: Outcome | Sample, times: FloatArray) -> FloatArray:
    """At each time, the share of subjects whose event the answers put neither before it nor after it."""
    sample = Sample.of(y)
    return Turnbull(sample).unplaced(times) if sample.vague.any() else np.zeros(len(times))


def estimate_incidence(y: Outcome | Sample, time: float, when: str = "") -> Estimate:
    """Cumulative incidence at one time, with its 95% interval. A reason calls that time ``when``."""
    fitted = _fit(Sample.of(y))
    if isinstance(fitted, Turnbull) and (share := fitted.unplaced(np.array([time]))[0]) > MAX_UNPLACED:
        return Estimate(
            reason=f"For about {share:.0%} of the subjects, the answers can't tell whether the event came "
            f"before or after {when or f'time {time:g}'}. Choose a time nearer to when they were checked."
        )
    return fitted.estimate(time)


def bound_incidence(y: Outcome | Sample, missed_until: FloatArray, time: float) -> tuple[Estimate, Estimate]:
    """The lowest and the highest incidence at ``time``, whatever became of the subjects who were missed.

    Parameters
    ----------
    y : outcomes of every subject who was tried
        One who never answered is event-free at time 0.
    missed_until : ndarray of shape (n,)
        The time that a subject's last, failed attempt would have revealed. NaN where it succeeded.

    Notes
    -----
    The worst case puts each missed subject's event as late as it can lie, not as early: a late event also
    stands for the subjects censored before it, and so weighs more.

    Among inspections, a missed subject gets the answer that the inspection could have given. An exact time
    there would draw the other subjects' wide intervals to itself.
    """
    sample = Sample.of(y)
    inspected = np.isfinite(missed_until) & sample.inspected
    end = np.where(inspected, missed_until, np.minimum(missed_until, time))
    missed = ~sample.happened & (end > sample.upper)
    lower, upper = np.where(missed & ~inspected, end, sample.lower), np.where(missed, end, sample.upper)
    worst = Sample(lower, upper, sample.event | missed, sample.other)
    best = Sample(lower, upper, sample.event, sample.other | missed)
    if not sample.other.any():
        best = Sample(np.where(missed, end, lower), upper, sample.event, sample.other)
    return _fit(best).estimate(time), _fit(worst).estimate(time)


def _fit(sample: Sample) -> ProductLimit | Turnbull:
    return Turnbull(sample) if sample.vague.any() else ProductLimit(sample)
