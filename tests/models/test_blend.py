import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from survquery import BlendedSurvivalModel, RandomSurvivalForest, make_outcome
from tests import reference
from tests.cohorts import generated, messy


def cohort(n, n_columns, log_hazard, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, n_columns))
    event_time, censoring_time = random.exponential(np.exp(-log_hazard(X.T))), random.exponential(3, n)
    return X, make_outcome(np.minimum(event_time, censoring_time), event_time < censoring_time)


@pytest.mark.parametrize(
    ("n", "n_columns", "log_hazard", "least_gain"),
    [
        (40, 8, lambda x: x[:4].sum(axis=0) / 2, 0.01),
        (600, 6, lambda x: x[0] * x[1], 0.02),
        (3000, 4, lambda x: np.sign(x[0] * x[1] * x[2]), -0.01),
        (120, 400, lambda x: x[0] - x[1], 0.05),
    ],
    ids=["few events", "a product", "beyond any Cox term", "more columns than rows"],
)
def test_it_beats_or_keeps_up_with_a_forest(n, n_columns, log_hazard, least_gain):
    test, gains = cohort(1500, n_columns, log_hazard, 9), []
    for seed in range(3):
        train = cohort(n, n_columns, log_hazard, seed)
        blend, forest = (
            kind(random_state=0).fit(*train) for kind in (BlendedSurvivalModel, RandomSurvivalForest)
        )
        gains.append(blend.score(*test) - forest.score(*test))
    assert np.mean(gains) > least_gain


def test_curves_are_calibrated_in_each_fifth_of_risk():
    model, (X, _) = BlendedSurvivalModel(random_state=0).fit(*generated(3000)), generated(3000, seed=1)
    predicted, truth = (
        model.predict_survival_function(X, [0.7])[:, 0],
        np.exp(-0.7 * np.exp(X[:, 0] - X[:, 1] / 2)),
    )
    fifths = predicted.argsort().reshape(5, -1)
    assert_allclose(predicted[fifths].mean(axis=1), truth[fifths].mean(axis=1), atol=0.03)


def test_noise_under_heavy_ties_gives_everybody_the_kaplan_meier_curve():
    X, y = cohort(1000, 10, lambda x: 0 * x[0], 0)
    y["time"] = np.ceil(y["time"])
    survival = BlendedSurvivalModel(random_state=0).fit(X, y).predict_survival_function(X, [1, 2])
    assert_allclose(survival.mean(axis=0), reference.curves(y, np.ones(1000), [1, 2])[0], atol=0.005)
    assert survival.std(axis=0).max() < 0.04


def test_a_wild_value_or_another_unit_does_no_harm():
    (X, y), (X_test, y_test) = generated(400), generated(1000, seed=1)
    plain = BlendedSurvivalModel(random_state=0).fit(X, y).score(X_test, y_test)
    X, X_test = X * [1e12, 1e-9, 1, 1], X_test * [1e12, 1e-9, 1, 1]
    X[0, 0] = X_test[0, 1] = 1e300
    assert BlendedSurvivalModel(random_state=0).fit(X, y).score(X_test, y_test) == pytest.approx(
        plain, abs=0.005
    )


def test_threads_change_no_bit():
    X, y = messy(900)
    one, two = (BlendedSurvivalModel(n_jobs=n_jobs, random_state=0).fit(X, y).predict(X) for n_jobs in (1, 2))
    assert_array_equal(one, two)


def test_one_small_weight_changes_little():
    X, y = generated(150, 20)
    plain, weighted = (
        BlendedSurvivalModel(random_state=0).fit(X, y, np.append(first, np.ones(149))) for first in (1, 0.01)
    )
    assert_allclose(weighted.weights_, plain.weights_, atol=0.15)
