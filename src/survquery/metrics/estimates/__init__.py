"""Estimates with 95% intervals, from the outcomes of a random sample.

Outcomes may hold intervals and other events. Nothing here can tell whether a sample is random: that is
the business of :mod:`survquery.study.evaluation`.
"""

from survquery.metrics.estimates.accuracy import Score, brier, concordance, ordered_pairs
from survquery.metrics.estimates.calibration import Calibration, RiskGroup, calibrate
from survquery.metrics.estimates.estimate import Estimate
from survquery.metrics.estimates.incidence import (
    bound_incidence,
    estimate_incidence,
    estimator_name,
    incidence_curve,
    unplaced_share,
)
from survquery.metrics.estimates.sample import Sample

__all__ = [
    "Calibration",
    "Estimate",
    "RiskGroup",
    "Sample",
    "Score",
    "bound_incidence",
    "brier",
    "calibrate",
    "concordance",
    "estimate_incidence",
    "estimator_name",
    "incidence_curve",
    "ordered_pairs",
    "unplaced_share",
]
