import numpy as np
import pytest
from hypothesis import given
from sksurv import metrics as theirs

from survquery import metrics
from survquery.errors import InputError
from tests import reference
from tests.cohorts import generated, outcome, tied_cohorts


@given(tied_cohorts())
def test_both_indices_follow_their_definitions(cohort):
    X, y, _ = cohort
    risk, train = X[:, 0], y[::2]
    expected = reference.concordance(y, risk, np.ones(len(y)))
    assert metrics.concordance_index(y, risk) == pytest.approx(expected, nan_ok=True)
    chances = [reference.followed(train, time, just_before=True) for time in y["time"]]
    weight = np.array([chance**-2 if chance else 0 for chance in chances]) * (y["time"] < 6)
    expected = reference.concordance(y, risk, weight)
    assert metrics.uno_concordance_index(train, y, risk, horizon=6) == pytest.approx(expected, nan_ok=True)


def test_agreement_with_scikit_survival():
    (X, y), (_, train) = generated(300), generated(900, seed=1)
    risk = X[:, 0].round(1)
    expected = theirs.concordance_index_censored(y["event"], y["time"], risk)[0]
    assert metrics.concordance_index(y, risk) == pytest.approx(expected)
    expected = theirs.concordance_index_ipcw(train, y, risk, tau=2)[0]
    assert metrics.uno_concordance_index(train, y, risk, horizon=2) == pytest.approx(expected)


def test_ties():
    assert metrics.concordance_index(outcome("2e 2e 2c 5c"), [3, 1, 1, 2]) == 0.625
    y = outcome("1e 2e 3e 3c")
    assert metrics.uno_concordance_index(y, y, [4, 3, 2, 1]) == 1


@pytest.mark.parametrize("text", ["1c 2c 3e", "5e 5e 5e"])
def test_without_a_comparable_pair_the_index_is_nan(text):
    y = outcome(text)
    assert np.isnan(metrics.concordance_index(y, [1, 2, 3]))
    assert np.isnan(metrics.uno_concordance_index(y, y, [1, 2, 3]))


@pytest.mark.parametrize("risk", [[1], [1, np.nan], [[1, 2], [3, 4]]])
def test_bad_risks_are_refused(risk):
    with pytest.raises(InputError, match="risk"):
        metrics.concordance_index(outcome("1e 2e"), risk)
