import numpy as np
import pytest
from scipy import stats

from survquery.datasets import make_synthetic
from survquery.errors import InputError


def true_eta(X, seed):
    coefficients = np.random.default_rng(seed).uniform(-2, 2, 10)
    return 5 * stats.logistic.cdf(X.to_numpy() @ coefficients / 2) - 2.5


def test_event_times_follow_the_papers_weibull():
    X, y = make_synthetic(40_000, noise=0, random_state=3)
    hazard = (y["time"] * 0.1 * np.exp(true_eta(X, 3))) ** 1.2
    # Under the right hazard, events match their expected number in every group and period.
    for group in np.array_split(np.argsort(true_eta(X, 3)), 3):
        assert y["event"][group].sum() == pytest.approx(hazard[group].sum(), rel=0.06)
    early = (y["event"] & (hazard < 0.1)).sum()
    assert early == pytest.approx(np.minimum(hazard, 0.1).sum(), rel=0.06)


def test_the_first_and_third_predictors_are_products():
    X, _ = make_synthetic(2000, random_state=0)
    for normal in (X.x1 / X.x2, X.x3 / X.x4, X.x2, X.x10):
        assert stats.kstest(normal, "norm").pvalue > 0.001


def test_noise_weakens_the_link_between_predictors_and_times():
    cohorts = [make_synthetic(3000, noise=noise, random_state=1) for noise in (0.01, 0.3, 3)]
    links = [-stats.spearmanr(true_eta(X, 1), y["time"]).statistic for X, y in cohorts]
    assert links[0] > links[1] > links[2] > 0


def test_a_seed_fixes_the_cohort_and_more_columns_only_add_noise():
    narrow, wide = (make_synthetic(50, n_features=n, random_state=4) for n in (10, 25))
    assert wide.X.shape == (50, 25)
    assert wide.X.iloc[:, :10].equals(narrow.X)
    assert np.array_equal(wide.y, narrow.y)
    assert not np.array_equal(make_synthetic(50, random_state=5).y, narrow.y)


@pytest.mark.parametrize("option", [{"n_subjects": 0}, {"n_features": 9}, {"noise": -1}, {"noise": np.nan}])
def test_impossible_settings_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        make_synthetic(**option)
