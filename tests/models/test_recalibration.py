import numpy as np
import pytest

from survquery.metrics.estimates import Sample, incidence_curve
from survquery.models import make_model
from survquery.models.recalibration import Recalibration
from survquery.outcome import make_outcome


@pytest.fixture(scope="module")
def fitted():
    """A model of times that are three times too long, and its recalibration on a fair sample."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 1))
    time = rng.exponential(np.exp(-0.7 * X[:, 0]))
    model = make_model("default", random_state=0).fit(X[:1000], make_outcome(3 * time[:1000], np.ones(1000)))
    sample = Sample.of(make_outcome(np.minimum(time[1000:], 2), time[1000:] < 2))
    ends = Recalibration.choose_ends(sample, 1.5)
    return (
        X[1000:],
        sample,
        model,
        Recalibration.fit(sample, ends, model.predict_survival_function(X[1000:], ends)),
    )


def test_mean_risk_matches_the_sample_and_each_risk_the_truth(fitted):
    X, sample, model, found = fitted
    assert 1 - found.survival(model, X, found.ends).mean(axis=0) == pytest.approx(
        incidence_curve(sample, found.ends)
    )
    times = np.array([1.8, 0.3, 1.0])
    assert np.abs(found.survival(model, X, times) - np.exp(-np.exp(0.7 * X) * times)).mean() < 0.03


def test_conditional_curves_are_ratios_of_the_plain_ones(fitted):
    X, _, model, found = fitted
    plain = found.survival(model, X[:5], np.array([0.4, 1.0]))
    assert found.survival(model, X[:5], np.array([1.0]), 0.4)[:, 0] == pytest.approx(
        plain[:, 1] / plain[:, 0]
    )


def test_a_model_that_expects_nothing_is_left_alone(fitted):
    found = Recalibration.fit(fitted[1], np.array([1.0]), np.ones((2000, 1)))
    assert found.factors.tolist() == [1, 1]
