import numpy as np
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survquery.metrics.estimates import incidence_curve
from survquery.models import RandomSurvivalForest
from survquery.models.competing import CompetingRisksModel, adapt_to
from survquery.models.intervals import IntervalModel
from survquery.outcome import make_outcome

FOREST = RandomSurvivalForest(20, min_samples_leaf=40, random_state=0)
ONE_LEAF = RandomSurvivalForest(1, max_depth=0, bootstrap=False)
# The event's rate is the same for both kinds of subject, so only the other event tells them apart.
OTHER_RATES = np.array([0.2, 1.5])
TRUTH = 0.6 / (0.6 + OTHER_RATES) * -np.expm1(-(0.6 + OTHER_RATES))


def cohort(n=4000, *, inspected=False):
    rng = np.random.default_rng(0)
    kind, seen = rng.integers(2, size=n), rng.uniform(0, 3, n)
    first, second = rng.exponential(1 / 0.6, n), rng.exponential(1 / OTHER_RATES[kind])
    time = np.minimum(np.minimum(first, second), seen)
    earliest = np.where((time < seen) & inspected, np.floor(time / seen * 2) * seen / 2, np.nan)
    y = make_outcome(
        np.fmax(time, earliest + seen / 2), time == first, earliest=earliest, other_event=time == second
    )
    return kind[:, None], y


@pytest.mark.parametrize("inspected", [False, True])
def test_it_predicts_cumulative_incidence(inspected):
    X, y = cohort(inspected=inspected)
    model = adapt_to(FOREST, y).fit(X, y)
    assert 1 - model.predict_survival_function([[0], [1]], [1])[:, 0] == pytest.approx(TRUTH, abs=0.03)
    assert np.diff(model.predict([[0], [1]])) < 0
    assert isinstance(model.model_, RandomSurvivalForest)
    assert (model.predict_per_tree(X[:3], 0.5) == model.model_.predict_per_tree(X[:3], 0.5)).all()


def test_the_wrappers_also_nest_the_other_way_round():
    X, y = cohort(inspected=True)
    model = CompetingRisksModel(IntervalModel(FOREST, random_state=0)).fit(X, y)
    assert 1 - model.predict_survival_function([[0], [1]], [1])[:, 0] == pytest.approx(TRUTH, abs=0.04)


@pytest.mark.parametrize(("n", "error"), [(14, 1e-6), (2000, 5e-3)])
def test_one_leaf_is_the_aalen_johansen_estimator(n, error):
    X, y = cohort(n)
    times = np.linspace(0, 4, 41)
    model = CompetingRisksModel(ONE_LEAF).fit(X, y)
    assert 1 - model.predict_survival_function(X[:1], times)[0] == pytest.approx(
        incidence_curve(y, times), abs=error
    )
    later = y[y["time"] > 0.5]
    conditional = 1 - model.predict_survival_function(X[:1], times, survived=0.5)[0]
    assert conditional == pytest.approx(incidence_curve(later, times), abs=2 * error)


def test_curves_rise_add_up_and_do_not_depend_on_the_other_times_asked():
    X, y = cohort(500)
    model, times = CompetingRisksModel(FOREST).fit(X, y), np.linspace(0, 4, 200)
    incidence = 1 - model.predict_survival_function(X[:9], times)
    assert (np.diff(incidence) >= -1e-12).all()
    assert 1 - model.predict_survival_function(X[:9], times[[50]]) == pytest.approx(incidence[:, [50]])
    free = np.prod([part.predict_survival_function(X[:9], [4]) for part in model.models_], axis=0)
    assert incidence[:, [-1]] + model.predict_other_incidence(X[:9], [4]) + free == pytest.approx(
        np.ones((9, 1))
    )


@pytest.mark.parametrize("other", [[0, 0, 0], [1, 0, 1]])
def test_without_events_nobody_is_at_risk(other):
    model = CompetingRisksModel(FOREST).fit(
        [[0], [1], [2]], make_outcome([1, 2, 3], [0, 0, 0], other_event=other)
    )
    assert model.predict([[1]]) == 0
    assert model.predict_survival_function([[1]], [2]) == 1


def test_another_library_s_model_has_no_committee():
    X, y = cohort(1500, inspected=True)
    model = IntervalModel(CompetingRisksModel(CoxPHSurvivalAnalysis()), random_state=0).fit(X, y)
    assert not hasattr(model, "predict_per_tree")
    assert 1 - model.predict_survival_function([[0], [1]], [1])[:, 0] == pytest.approx(TRUTH, abs=0.05)


def test_a_model_is_wrapped_only_as_far_as_needed_and_for_four_fits_at_most(monkeypatch):
    assert adapt_to(FOREST, make_outcome([1], [1])) is FOREST
    X, y = cohort(200, inspected=True)
    wrapped = adapt_to(FOREST, y)
    assert adapt_to(wrapped, y) is wrapped
    fits, fit = [], RandomSurvivalForest.fit
    monkeypatch.setattr(RandomSurvivalForest, "fit", lambda *given: fits.append(1) or fit(*given))
    wrapped.fit(X, y)
    assert len(fits) == 4
