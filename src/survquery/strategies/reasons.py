"""The default strategy's reasons, in words. Each clause is a comparison with the rest of the pool."""

import numpy as np

from survquery._types import FloatArray, IntArray
from survquery.strategies.pool import Pool
from survquery.strategies.prospects import revealable

#: A factor is named when it is at least this many times the pool's median.
NOTABLE = 1.2


def explain(pool: Pool, chosen: IntArray, chance: FloatArray, least_known: IntArray) -> list[str]:
    """A sentence for each pick. ``least_known`` is the column that makes its risk uncertain, or -1."""
    likely, span, cost = (_against_median(values, chosen) for values in (chance, revealable(pool), pool.cost))
    reasons = []
    for pick, column in enumerate(least_known):
        clauses = []
        if likely[pick] >= NOTABLE:
            clauses.append(f"an event is {_times(likely[pick])} as likely to be found as usual")
        if column >= 0:
            clauses.append(
                f"its risk is less certain than most, above all for its {pool.cohort.encoder.name(column)}"
            )
        if span[pick] >= NOTABLE:
            clauses.append(f"{_times(span[pick])} the usual follow-up is unknown")
        if cost[pick] <= 1 / NOTABLE:
            clauses.append("it costs less than most")
        sentence = "; ".join(clauses) or "of those left, it adds most to this batch for its cost"
        reasons.append(f"{sentence[0].upper()}{sentence[1:]}.")
    return reasons


def _against_median(values: FloatArray, chosen: IntArray) -> FloatArray:
    return (values[chosen] + 1e-300) / (np.median(values) + 1e-300)


def _times(ratio: float) -> str:
    return f"{ratio:.1f} times" if ratio < 10 else "over 10 times"
