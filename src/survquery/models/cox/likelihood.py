"""Cox's partial likelihood with Efron's rule for ties, and its maximum under a normal prior."""

from typing import NamedTuple

import numpy as np

from survquery._kernel import kernel
from survquery._threads import blocks
from survquery._types import BoolArray, FloatArray, IntArray

#: How many coefficients' worth of evidence holds each predictor's prior variance at its default.
PRIOR_STRENGTH = 2.0
#: The fit stops when a step would gain less log-likelihood than this.
TOLERANCE = 0.02
MAX_STEPS = 30
#: Rows of terms that are worked on at once.
BLOCK_ROWS = 4096


class Evaluation(NamedTuple):
    """The likelihood at some log hazard ratios. Rows are in the order of their :class:`RiskSets`."""

    log_likelihood: float
    #: By row: its weight times its hazard ratio, and the events expected of it.
    ratio: FloatArray
    expected: FloatArray
    #: By event: the sum of ``ratio`` over those at risk.
    at_risk: FloatArray


class RiskSets:
    """Follow-up sorted latest first, so that a sum over those at risk is a cumulative sum.

    Attributes
    ----------
    order : ndarray of int
        The rows that have weight, in that order. Arrays passed to methods must follow it.
    """

    def __init__(self, time: FloatArray, event: BoolArray, weight: FloatArray) -> None:
        order = np.lexsort((event, -time))
        self.order = order[weight[order] > 0]
        time, event, self._weight = time[self.order], event[self.order], weight[self.order]
        self.observed = self._weight * event
        self._events = np.flatnonzero(event)
        _, first, self._tie, size = np.unique(
            -time[self._events], return_index=True, return_inverse=True, return_counts=True
        )
        # Efron: the k-th of d tied events sees the risk set less k / d of the tied rows.
        self._gone = (np.arange(len(self._events)) - first[self._tie]) / size[self._tie]
        self._start = self._events[first][self._tie]
        self._stop = self._start + size[self._tie]
        self._share = (np.bincount(self._tie, self._weight[self._events]) / size)[self._tie]
        self._first_tie = np.searchsorted(-time[self._events[first]], -time)

    def evaluate(self, score: FloatArray) -> Evaluation:
        """The likelihood of these log hazard ratios."""
        ratio = self._weight * hazard_ratio(score)
        cumulative = np.append(0.0, ratio.cumsum())
        at_risk = cumulative[self._stop] + (cumulative[self._start] - cumulative[self._stop]) * self._gone
        steps = self._share / at_risk
        hazard = np.append(np.bincount(self._tie, steps)[::-1].cumsum()[::-1], 0.0)[self._first_tie]
        hazard[self._events] -= np.bincount(self._tie, steps * self._gone)[self._tie]
        log_likelihood = self.observed @ np.log(ratio / self._weight) - self._share @ np.log(at_risk)
        return Evaluation(float(log_likelihood), ratio, ratio * hazard, at_risk)

    def baseline(self, at: Evaluation) -> FloatArray:
        """The cumulative hazard of a score of 0, at each distinct event time in ascending order."""
        return np.bincount(self._tie, self._share / at.at_risk)[::-1].cumsum()

    def information(self, terms: FloatArray, at: Evaluation) -> FloatArray:
        """Minus the second derivatives of the log-likelihood by the terms' coefficients."""
        information = weighted_products(terms, at.expected)
        scale, sums, n_summed = np.sqrt(self._share) / at.at_risk, np.zeros((2, terms.shape[1])), 0
        for part in blocks(len(self._events), BLOCK_ROWS):
            means = np.empty((part.stop - part.start, terms.shape[1]))
            ties = self._start[part], self._stop[part], self._gone[part]
            n_summed = _sum_at_risk(terms, at.ratio, *ties, n_summed, sums[0], sums[1], means)
            means *= scale[part, None]
            information -= means.T @ means
        return information


def weighted_products(terms: FloatArray, weight: FloatArray) -> FloatArray:
    """``terms.T @ diag(weight) @ terms`` for weights of 0 or more, without a copy of all the rows."""
    products = np.zeros((terms.shape[1], terms.shape[1]))
    for part in blocks(len(terms), BLOCK_ROWS):
        scaled = terms[part] * np.sqrt(weight[part])[:, None]
        products += scaled.T @ scaled
    return products


@kernel
def _sum_at_risk(
    terms: FloatArray,
    ratio: FloatArray,
    start: IntArray,
    stop: IntArray,
    gone: FloatArray,
    n_summed: int,
    before: FloatArray,
    through: FloatArray,
    sums: FloatArray,
) -> int:
    """For each event, sum ``ratio * terms`` over those at risk. A later call carries on from this one.

    ``before`` and ``through`` are running sums up to the first and the last of an event's ties.
    """
    for event in range(len(sums)):
        for row in range(n_summed, stop[event]):
            if row == start[event]:
                for term in range(len(through)):
                    before[term] = through[term]
            values, factor = terms[row], ratio[row]
            for term in range(len(through)):
                through[term] += factor * values[term]
        n_summed = stop[event]
        result, share = sums[event], gone[event]
        for term in range(len(through)):
            result[term] = through[term] + (before[term] - through[term]) * share
    return n_summed


def hazard_ratio(score: FloatArray) -> FloatArray:
    """``exp(score)``, kept so far within range that sums and quotients of it are finite."""
    return np.exp(np.clip(score, -200.0, 200.0))


class Posterior(NamedTuple):
    """A normal approximation around the most probable coefficients."""

    coefficients: FloatArray
    covariance: FloatArray
    information: FloatArray
    at: Evaluation


def maximise(
    sets: RiskSets,
    terms: FloatArray,
    prior_variance: FloatArray,
    *,
    prior_mean: FloatArray | float = 0.0,
    groups: IntArray | None = None,
    start: FloatArray | None = None,
) -> Posterior:
    """Newton's method on the penalised likelihood.

    With ``groups``, the prior variance of each group of terms is scaled to fit its evidence (MacKay,
    1992), so that a few strong predictors are not shrunk along with many idle ones.
    """
    coefficients = np.zeros(len(prior_variance)) + (prior_mean if start is None else start)
    at, variance = sets.evaluate(terms @ coefficients), prior_variance
    for _ in range(MAX_STEPS):
        information = sets.information(terms, at)
        evidence = (sets.observed - at.expected) @ terms + information @ (coefficients - prior_mean)
        covariance = np.linalg.inv(information + np.diag(1 / variance))
        if groups is not None:
            size = np.bincount(groups, (covariance @ evidence) ** 2 / prior_variance)
            freedom = np.bincount(groups, 1 - covariance.diagonal() / variance)
            variance = prior_variance * ((size + PRIOR_STRENGTH) / (freedom + PRIOR_STRENGTH))[groups]
            covariance = np.linalg.inv(information + np.diag(1 / variance))
        step = prior_mean + covariance @ evidence - coefficients
        gain = (step @ information @ step + step**2 @ (1 / variance)) / 2

        before = at.log_likelihood - (coefficients - prior_mean) ** 2 @ (0.5 / variance)
        for _ in range(MAX_STEPS):
            trial = coefficients + step
            at = sets.evaluate(terms @ trial)
            if at.log_likelihood - (trial - prior_mean) ** 2 @ (0.5 / variance) >= before - TOLERANCE:
                break
            step /= 2
        coefficients = trial
        if gain < TOLERANCE:
            break
    return Posterior(coefficients, covariance, information, at)
