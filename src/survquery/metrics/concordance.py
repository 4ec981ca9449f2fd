"""Concordance indices in O(n log n)."""

import numpy as np
from numpy.typing import ArrayLike

from survquery._kernel import kernel
from survquery._types import BoolArray, FloatArray, IntArray, Outcome
from survquery.errors import InputError
from survquery.metrics.censoring import CensoringCurve, inverse
from survquery.outcome import as_numbers, split_outcome


def concordance_index(y: Outcome, risk: ArrayLike) -> float:
    """Harrell's C: the share of comparable pairs in which the earlier event has the higher risk.

    An event is comparable with any later time, and with a censoring at the same time. Equal risks
    count a half.

    Parameters
    ----------
    y : ndarray of shape (n,)
        From :func:`survquery.make_outcome`.
    risk : array-like of shape (n,)
        Higher means sooner.

    Returns
    -------
    float
        From 0 to 1, where 0.5 is chance. NaN if no pair is comparable.
    """
    time, event = split_outcome(y)
    return _share_concordant(time, event, risk, np.ones(len(time)))


def uno_concordance_index(
    y_train: Outcome, y: Outcome, risk: ArrayLike, horizon: float | None = None
) -> float:
    """Uno's C: Harrell's, with each event weighted by ``1 / G(T-)^2`` to undo the effect of censoring.

    Parameters
    ----------
    y_train : ndarray of shape (n_train,)
        The follow-up from which the censoring curve ``G`` is estimated. It may be ``y``.
    y, risk
        As for :func:`concordance_index`.
    horizon : float, optional
        Count only events before this time.

    Returns
    -------
    float
        NaN if no pair is comparable.
    """
    time, event = split_outcome(y)
    weight = inverse(CensoringCurve.fit(*split_outcome(y_train)).before(time)) ** 2
    return _share_concordant(time, event, risk, weight if horizon is None else weight * (time < horizon))


def count_pairs(time: FloatArray, event: BoolArray, risk: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each subject, the concordant and the comparable pairs in which it is the earlier event."""
    order = np.lexsort((event, -time))
    distinct, rank = np.unique(risk, return_inverse=True)
    concordant, comparable = np.zeros((2, len(time)))
    _count_pairs(order, time, event, rank, np.zeros((2, len(distinct) + 1), np.int32), concordant, comparable)
    return concordant, comparable


def _share_concordant(time: FloatArray, event: BoolArray, risk: ArrayLike, weight: FloatArray) -> float:
    risks = as_numbers(risk, "risk")
    if len(risks) != len(time):
        raise InputError(f"y has {len(time)} rows but risk has {len(risks)}. Give one risk a row.")
    if np.isnan(risks).any():
        raise InputError(f"risk is NaN in row {np.isnan(risks).argmax()} (counting from 0). Give a number.")
    concordant, comparable = (float((weight * pairs).sum()) for pairs in count_pairs(time, event, risks))
    return concordant / comparable if comparable else np.nan


@kernel
def _count_pairs(
    order: IntArray,
    time: FloatArray,
    event: BoolArray,
    rank: IntArray,
    counts: IntArray,
    concordant: FloatArray,
    comparable: FloatArray,
) -> None:
    """Walk back in time, with the ranks of those who outlasted the row in a Fenwick tree."""
    tree, equal = counts[0], counts[1]
    n_added = 0
    for i in range(len(order)):
        row = order[i]
        if not event[row]:
            continue
        while not (event[order[n_added]] and time[order[n_added]] == time[row]):
            at = rank[order[n_added]] + 1
            equal[at] += 1
            while at < len(tree):
                tree[at] += 1
                at += at & -at
            n_added += 1
        lower, at = 0, rank[row]
        while at:
            lower += tree[at]
            at &= at - 1
        concordant[row], comparable[row] = lower + equal[rank[row] + 1] / 2, n_added
