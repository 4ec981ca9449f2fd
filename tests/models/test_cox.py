import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survquery.models import Features
from survquery.models.cox import likelihood
from survquery.models.cox.fitting import fit_cox
from survquery.models.cox.likelihood import RiskSets, maximise
from tests.cohorts import generated, tied_cohorts


def slow_efron(y, weight, score):
    total, ratio = 0.0, weight * np.exp(score)
    for time in np.unique(y["time"][y["event"]]):
        tied = y["event"] & (y["time"] == time)
        at_risk = ratio[y["time"] >= time].sum() - np.arange(tied.sum()) / tied.sum() * ratio[tied].sum()
        total += weight[tied] @ score[tied] - weight[tied].mean() * np.log(at_risk).sum()
    return total


@given(tied_cohorts())
def test_likelihood_and_derivatives_follow_efrons_definition(cohort):
    X, y, weight = cohort
    X, sets = X / 100, RiskSets(y["time"], y["event"], weight)
    terms, coefficients, small = X[sets.order], np.ones(X.shape[1]), 1e-5

    def gradient(at):
        return (sets.observed - sets.evaluate(terms @ at).expected) @ terms

    at = sets.evaluate(terms @ coefficients)
    assert at.log_likelihood == pytest.approx(slow_efron(y, weight, X @ coefficients), abs=1e-9)
    for column, nudge in enumerate(small * np.eye(X.shape[1])):
        rise = slow_efron(y, weight, X @ (coefficients + nudge)) - slow_efron(
            y, weight, X @ (coefficients - nudge)
        )
        assert gradient(coefficients)[column] == pytest.approx(rise / 2 / small, abs=1e-5)
        bend = (gradient(coefficients - nudge) - gradient(coefficients + nudge)) / 2 / small
        assert_allclose(sets.information(terms, at)[column], bend, atol=1e-5)


def test_ridge_agrees_with_scikit_survival():
    X, y = generated(300)
    y["time"] = y["time"].round(1)
    sets = RiskSets(y["time"], y["event"], np.ones(300))
    theirs = CoxPHSurvivalAnalysis(alpha=5.0, ties="efron").fit(X, y).coef_
    assert_allclose(maximise(sets, X[sets.order], np.full(4, 1 / 5)).coefficients, theirs, atol=1e-3)


def test_left_out_scores_are_close_to_those_of_refits():
    X, y = generated(80)
    features, sets = Features.encode(X), RiskSets(y["time"], y["event"], np.ones(80))
    cox, left_out = fit_cox(features, sets)
    refits = [
        fit_cox(features, RiskSets(y["time"], y["event"], 1.0 * (np.arange(80) != row)))[0]
        for row in sets.order
    ]
    truth = np.array([refit.score(features)[row] for refit, row in zip(refits, sets.order, strict=True)])
    assert np.std(left_out - truth) < np.std(cox.score(features)[sets.order] - truth) / 2


def test_information_is_the_same_in_small_blocks(monkeypatch):
    X, y = generated(200)
    sets = RiskSets(y["time"].round(1), y["event"], np.ones(200))
    at = sets.evaluate(X[:, 0])
    whole = sets.information(X, at)
    monkeypatch.setattr(likelihood, "BLOCK_ROWS", 7)
    assert_allclose(sets.information(X, at), whole)
