"""The predictors that the model leans on most."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau

from survquery._types import FloatArray, IntArray
from survquery.metrics.estimates import Estimate
from survquery.metrics.estimates.estimate import Z_95
from survquery.models import Features
from survquery.study.evaluation.judging import Judge

_SUBJECTS = 1000
#: Of many columns, this many are shortlisted on fewer subjects.
_SHORTLIST, _SHORTLIST_SUBJECTS = 40, 100


@dataclass(frozen=True)
class Importance:
    """What shuffling one predictor among subjects does.

    Attributes
    ----------
    reordered : float
        The share of pairs of subjects whose risks change order.
    loss : Estimate
        The fall in concordance on the validation arm.
    """

    name: str
    reordered: float
    loss: Estimate


def rank_predictors(judge: Judge, n: int = 10) -> list[Importance]:
    """Up to ``n`` predictors of the model that was fitted without the arm, the weightiest first."""
    model, cohort = judge.fits.judged, judge.fits.features
    if model is None:
        return []
    rng = np.random.default_rng(judge.arm.snapshot.settings.seed)
    some = cohort[rng.permutation(len(cohort))[:_SUBJECTS]]
    risk = model.predict(some)

    def shuffled_risk(features: Features, column: int) -> FloatArray:
        values = features.values
        values[:, column] = rng.permutation(values[:, column])
        return model.predict(Features(cohort.encoder, values, values))

    def loss(column: int) -> Estimate:
        if judge.objection:
            return Estimate(reason=judge.objection)
        before, after = judge.current, judge.score(shuffled_risk(cohort[judge.arm.rows], column))
        fall, reach = (
            before.value - after.value,
            Z_95 * float(np.linalg.norm(before.influence - after.influence)),
        )
        return Estimate(fall, fall - reach, fall + reach) if np.isfinite(fall) else before.estimate()

    def reordered(columns: IntArray, n_subjects: int) -> FloatArray:
        risks = (shuffled_risk(some[:n_subjects], column) for column in columns.tolist())
        agreement = [kendalltau(risk[:n_subjects], shuffled).statistic for shuffled in risks]
        return (1 - np.nan_to_num(agreement, nan=1.0)) / 2

    columns = np.arange(cohort.shape[1])
    if len(columns) > _SHORTLIST:
        columns = np.argsort(-reordered(columns, _SHORTLIST_SUBJECTS), kind="stable")[:_SHORTLIST]
    shares = reordered(columns, _SUBJECTS)
    return [
        Importance(cohort.encoder.name(columns[place]), float(shares[place]), loss(columns[place]))
        for place in np.argsort(-shares, kind="stable")[:n]
        if shares[place] > 1e-9
    ]
