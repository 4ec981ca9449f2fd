"""Uno's concordance and the Brier score up to a horizon, with standard errors from influence functions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from survquery._kernel import kernel
from survquery._types import BoolArray, FloatArray, IntArray, Outcome
from survquery.errors import InputError
from survquery.metrics.censoring import CensoringCurve, inverse
from survquery.metrics.estimates.estimate import Estimate, wilson
from survquery.metrics.estimates.sample import Sample


@dataclass(frozen=True, eq=False)
class Score:
    """A measure between 0 and 1, or NaN if it is undefined.

    Attributes
    ----------
    influence : ndarray of shape (n,)
        Each subject's part in its error. The squares sum to the variance, and two scores of the same
        subjects can be subtracted term by term.
    events : int
        The events that it rests on.
    """

    value: float
    influence: FloatArray
    events: int

    def estimate(self) -> Estimate:
        """The 95% interval, on the logit scale and with Student's quantile for that many events."""
        if np.isnan(self.value):
            return Estimate(reason="No two subjects can be compared.")
        error, spread = float(np.linalg.norm(self.influence)), self.value * (1 - self.value)
        if min(error, spread) < 1e-9:
            return wilson(self.value, 0.0, self.events)
        reach = stdtrit(max(self.events - 1, 1), 0.975) * error / spread
        low, high = expit(logit(self.value) + np.array([-reach, reach]))
        return Estimate(self.value, float(low), float(high))


def concordance(y: Outcome | Sample, risk: FloatArray, horizon: float) -> Score:
    """Uno's C for the events up to and at ``horizon``.

    As Wolbers and others proposed, a subject with an other event counts as never having the event.
    """
    seen = _Seen(Sample.of(y), horizon)
    cases, others = seen.event * seen.weight, seen.other * seen.weight
    # At equal times, a subject who is event-free outlasts an event, and an other event does not.
    order = 2.0 * np.unique(seen.time, return_inverse=True)[1] + ~(seen.event | seen.other)
    outlasting = _pairs(order, cases**2, order, np.ones(len(risk)), risk)
    ruled_out = _pairs(-order, cases, 0.5 - order, others, risk)
    value, total = _share(outlasting + ruled_out)
    (case, control), (other_case, other_control) = (
        p[:, 0] - value * p[:, 1] for p in (outlasting, ruled_out)
    )
    weighted = 2 * case + other_case + other_control
    influence = case + control + other_case + other_control + seen.through_weights(weighted)
    return Score(value, influence / total, int(seen.event.sum()))


def ordered_pairs(y: Outcome | Sample, risk: FloatArray) -> Score:
    """Concordance among the pairs whose order the answers settle, even where times are only intervals.

    Such pairs lie far apart, so this flatters a model. It serves to compare models on the same subjects.
    """
    sample = Sample.of(y)
    times = np.unique(np.concatenate([sample.lower, sample.upper]))
    free_until = np.searchsorted(times, sample.lower) + 0.5 * (sample.vague | ~sample.happened)
    free_until[sample.other] = np.inf
    happened_by = np.searchsorted(times, sample.upper).astype(np.float64)
    pairs = _pairs(happened_by, sample.event.astype(np.float64), free_until, np.ones(len(risk)), risk)
    value, total = _share(pairs)
    return Score(value, (pairs[:, 0] - value * pairs[:, 1]).sum(axis=0) / total, int(sample.event.sum()))


def brier(y: Outcome | Sample, chance: FloatArray, horizon: float) -> Score:
    """The mean squared error of each subject's predicted ``chance`` of the event by ``horizon``."""
    seen = _Seen(Sample.of(y), horizon)
    loss = seen.weight * (seen.event - chance) ** 2
    value = float(loss.mean())
    return Score(value, (loss - value + seen.through_weights(loss)) / len(loss), int(seen.event.sum()))


class _Seen:
    """Follow-up cut at a horizon. A subject whose state is known by then weighs ``1 / G(time-)``."""

    def __init__(self, sample: Sample, horizon: float) -> None:
        if sample.vague.any():
            raise InputError("y holds intervals, and this measure needs exact times.")
        self.time = np.minimum(sample.upper, horizon)
        self.event, self.other = (flag & (sample.upper <= horizon) for flag in (sample.event, sample.other))
        self.complete: BoolArray = sample.happened | (sample.upper >= horizon)
        self.weight = self.complete * inverse(CensoringCurve.fit(self.time, self.complete).before(self.time))

    def through_weights(self, terms: FloatArray) -> FloatArray:
        """Each subject's influence on a sum of weighted ``terms``, by way of the estimate of ``G``."""
        step = np.unique(self.time, return_inverse=True)[1]
        censored = np.bincount(step, ~self.complete)
        at_risk = np.maximum(len(step) - np.bincount(step).cumsum() + censored, 1)
        later = (terms.sum() - np.bincount(step, terms).cumsum()) / at_risk
        expected = np.append(0.0, np.cumsum(later * censored / at_risk))
        return ~self.complete * later[step] - expected[step + ~self.complete]


def _share(pairs: FloatArray) -> tuple[float, float]:
    concordant, total = pairs[0].sum(axis=1).tolist()
    return (min(concordant / total, 1.0), total) if total > 0 else (np.nan, np.nan)


def _pairs(
    case_key: FloatArray, case_weight: FloatArray, key: FloatArray, weight: FloatArray, risk: FloatArray
) -> FloatArray:
    """Weights of the pairs of a case and a subject whose key is greater, of shape (2, 2, n).

    The first axis is a subject's role, case or control. The second is the concordant pairs, or all.
    """
    rank = np.unique(risk, return_inverse=True)[1]
    sums = np.zeros((2, 2, len(risk)))
    roles = [(case_key, key, weight, rank), (-key, -case_key, case_weight, rank.max(initial=0) - rank)]
    for role, (own, theirs, their_weight, ranks) in enumerate(roles):
        orders = np.argsort(-own), np.argsort(-theirs)
        _sum_pairs(own, theirs, *orders, their_weight, ranks, np.zeros((2, len(risk) + 1)), sums[role])
    return sums * np.array([case_weight, weight])[:, None, :]


@kernel
def _sum_pairs(
    own: FloatArray,
    theirs: FloatArray,
    own_order: IntArray,
    their_order: IntArray,
    weight: FloatArray,
    rank: IntArray,
    work: FloatArray,
    sums: FloatArray,
) -> None:
    """For each subject, the weight of those with a greater key: of lower rank (ties half), and in all."""
    tree, equal = work[0], work[1]
    n_added, total = 0, 0.0
    for row in own_order:
        while n_added < len(theirs) and theirs[their_order[n_added]] > own[row]:
            partner = their_order[n_added]
            at = rank[partner] + 1
            equal[at] += weight[partner]
            while at < len(tree):
                tree[at] += weight[partner]
                at += at & -at
            n_added, total = n_added + 1, total + weight[partner]
        lower, at = equal[rank[row] + 1] / 2, rank[row]
        while at:
            lower += tree[at]
            at &= at - 1
        sums[0, row], sums[1, row] = lower, total
