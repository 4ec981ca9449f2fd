"""Predicted chances of the event beside the observed ones."""

from dataclasses import dataclass

import numpy as np

from survquery._types import FloatArray, Outcome
from survquery.metrics.estimates.estimate import Estimate
from survquery.metrics.estimates.incidence import estimate_incidence
from survquery.metrics.estimates.sample import Sample

_MAX_GROUPS = 5
_EVENTS_A_GROUP = 10


@dataclass(frozen=True)
class RiskGroup:
    """Subjects of similar predicted risk: their mean prediction, and their observed incidence."""

    subjects: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Calibration:
    """Observed over predicted risk, for all subjects, and by group from the lowest risk to the highest."""

    ratio: Estimate
    predicted: float | None = None
    groups: tuple[RiskGroup, ...] = ()


def calibrate(y: Outcome | Sample, chance: FloatArray, time: float, when: str = "") -> Calibration:
    """Compare each subject's predicted ``chance`` of the event by ``time`` with what happened."""
    sample, predicted = Sample.of(y), float(chance.mean())
    if predicted <= 0:
        return Calibration(Estimate(reason="The model predicts no event by this time."), predicted)
    n_groups = min(_MAX_GROUPS, sample.events_by(time) // _EVENTS_A_GROUP)
    cuts = np.quantile(chance, np.arange(1, n_groups) / max(n_groups, 1))
    group = np.searchsorted(cuts, chance)
    members = [group == value for value in np.unique(group)]
    groups = [
        RiskGroup(int(rows.sum()), float(chance[rows].mean()), _observe(sample[rows], time))
        for rows in (members if len(members) > 1 else [])
    ]
    observed = estimate_incidence(sample, time, when)
    return Calibration(observed.rescaled(1 / predicted), predicted, tuple(groups) if observed.known else ())


def _observe(sample: Sample, time: float) -> Estimate:
    ran_out = sample.followed(time) == 0 and not sample.happened[sample.upper == sample.upper.max()].all()
    if ran_out:
        return Estimate(reason="Nobody in this group was followed that long.")
    return estimate_incidence(sample, time)
