"""The two rules that studies use when they have no better one."""

import numpy as np

from survquery._types import FloatArray
from survquery.strategies.pool import Pool


def longest_overdue(pool: Pool) -> FloatArray:
    """It is among those with the longest stretch of follow-up still unknown."""
    known = np.nan_to_num(pool.survived)
    return -known if pool.until is None else pool.until - known


def highest_risk(pool: Pool) -> FloatArray:
    """It is among those with the highest predicted risk."""
    return pool.model.predict(pool.features)
