import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv import metrics as theirs

from survquery import metrics
from survquery.errors import InputError
from tests.cohorts import generated, outcome


def test_test_times_may_run_past_the_training_set():
    score = metrics.brier_score(outcome("1e 2c 4e 5e"), outcome("1e 4e 9c"), [0.2, 0.6, 0.9], 3)
    assert_allclose(score, [0.098333], atol=1e-6)


def test_an_event_tied_with_a_censoring_goes_first():
    y = outcome("1e 2e 2c 3e 4c 5e")
    assert_allclose(metrics.brier_score(y, y, np.full((6, 1), 0.5), [2.5]), [0.25])


def test_agreement_with_scikit_survival():
    (X, y), (_, train) = generated(200), generated(2000, seed=1)
    times = np.array([0.1, 0.4, 0.5, 1.5])
    survival = np.exp(-np.exp(X[:, :1]) * times)
    assert_allclose(
        metrics.brier_score(train, y, survival, times), theirs.brier_score(train, y, survival, times)[1]
    )
    unsorted = metrics.integrated_brier_score(train, y, survival[:, ::-1], times[::-1])
    assert unsorted == pytest.approx(theirs.integrated_brier_score(train, y, survival, times))


@pytest.mark.parametrize(
    ("survival", "times"), [([[0.5, 0.5]], [1, 2]), ([[2, 0], [0, 0]], [1, 2]), ([[1, 1], [1, 1]], [1, 1])]
)
def test_bad_curves_are_refused(survival, times):
    y = outcome("1e 2e")
    with pytest.raises(InputError):
        metrics.integrated_brier_score(y, y, survival, times)
