"""What a query is likely to bring: the follow-up that it can reveal, and the chance of an event in it."""

from typing import Any, NamedTuple

import numpy as np

from survquery._types import FloatArray
from survquery.metrics.censoring import CensoringCurve
from survquery.strategies.pool import Pool

#: The hazard is taken as constant between this many quantiles of the event times.
N_PIECES = 8
#: The share of a subject's hazard that is spread evenly over time, since few events leave gaps.
EVEN_SHARE = 0.1
#: What a late event is still worth when almost nobody is followed that long.
LEAST_WORTH = 0.05
#: A gap in which this many events were expected occurs by chance one time in twenty.
MISSED_BY_CHANCE = 3


class Prospects(NamedTuple):
    """One value for each subject of the pool."""

    #: The chance of an event in the follow-up that a query can reveal.
    chance: FloatArray
    #: That chance, with each event weighted by the share of the cohort that it can be compared with.
    worth: FloatArray


def revealable(pool: Pool) -> FloatArray:
    """The length of follow-up that a query can reveal. With no limit, as much as is known of anybody."""
    usual = pool.labels.time.max() or 1.0
    if pool.until is None:
        return np.full(len(pool), usual)
    span = pool.until - np.nan_to_num(pool.survived)
    return np.where(np.isfinite(span), span, span.max(where=np.isfinite(span), initial=usual))


def prospects(pool: Pool, model: Any) -> Prospects:
    """Read them off a smoothed version of the model's hazard, which goes on beyond the last event."""
    known = pool.labels[pool.labels.answered]
    ends = np.unique(np.quantile(model.event_times_, np.linspace(0, 1, N_PIECES + 1)[1:]))
    ends = ends[ends > 0] if ends[-1] else np.array([known.time.max() or 1.0])
    hazard = model.predict_cumulative_hazard_function(pool.features, ends).T
    average = hazard[-1] / ends[-1]
    rates = (1 - EVEN_SHARE) * np.diff(hazard, axis=0, prepend=0) / np.diff(ends, prepend=0)[:, None]
    # Later on, the average rate holds, unless follow-up there should have shown events and has not.
    missed = known.event.sum() * np.maximum(known.time - ends[-1], 0).sum() / (known.time.sum() or 1.0)
    rates = [*(rates + EVEN_SHARE * average), average / max(missed / MISSED_BY_CHANCE, 1)]

    # The reverse Kaplan-Meier curve of "not exhausted" is the share of the cohort that is still followed.
    followed = CensoringCurve.fit(known.time, ~known.exhausted)
    starts = np.append(0.0, ends)
    shares = followed.at((starts + np.append(ends, max(known.time.max(), ends[-1]))) / 2) + LEAST_WORTH

    since = np.nan_to_num(pool.survived)
    until = since + revealable(pool)
    spared, worth = np.ones(len(pool)), np.zeros(len(pool))
    for start, end, rate, share in zip(starts, np.append(ends, np.inf), rates, shares, strict=True):
        struck = spared * -np.expm1(-rate * np.maximum(np.minimum(until, end) - np.maximum(since, start), 0))
        spared -= struck
        worth += struck * share
    return Prospects(1 - spared, worth)
