"""What every model promises."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from sksurv import ensemble
from sksurv import metrics as their_metrics
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.svm import FastSurvivalSVM
from sksurv.util import Surv

from survquery import RandomSurvivalForest, make_outcome
from survquery.errors import InputError, LimitError
from survquery.models import ConditionalModel, Features, make_model
from tests.cohorts import generated, messy, outcome

MODELS = {
    "forest": RandomSurvivalForest(20),
    "default": "default",
    "wrapped": ConditionalModel(CoxPHSurvivalAnalysis(alpha=1.0)),
}


@pytest.fixture(params=MODELS)
def model(request):
    return make_model(MODELS[request.param], random_state=0)


def test_curves_are_conditional_probabilities(model):
    X, y = messy(200)
    model.fit(X, y)
    times = np.array([0.1, 0.3, 0.6, 1.2])
    survival, hazard = (
        model.predict_survival_function(X, times),
        model.predict_cumulative_hazard_function(X, times),
    )
    assert np.all((survival >= 0) & (survival <= 1))
    assert np.all(np.diff(survival) <= 0)
    alive = survival[:, 1] > 0
    expected = np.minimum(survival[alive] / survival[alive, 1:2], 1)
    assert_allclose(model.predict_survival_function(X[alive], times, 0.3), expected)
    expected = np.maximum(hazard - hazard[:, 1:2], 0)
    assert_allclose(model.predict_cumulative_hazard_function(X, times, 0.3), expected, atol=1e-12)
    assert_allclose(model.predict_survival_function(X, times[[2, 0, 2]]), survival[:, [2, 0, 2]])


def test_risk_sums_the_hazard_over_event_times(model):
    X, y = messy(200)
    survived = np.where(np.arange(200) % 2, y["time"], np.nan)
    risk = model.fit(X, y).predict(X, survived=survived)
    assert_allclose(
        risk, model.predict_cumulative_hazard_function(X, survived=survived).sum(axis=1), atol=1e-9
    )
    assert_array_equal(risk[::2], model.predict(X)[::2])
    if hasattr(model, "predict_per_tree"):
        assert_allclose(model.predict_per_tree(X, survived).mean(axis=1), risk, atol=1e-9)
    assert model.score(*messy(500, seed=1)) > 0.62


@pytest.mark.parametrize(
    "text", ["1c 2c 3c", "1e 2e", "2e 4e 4c 6e 8c", "5e 5e 5e", "0e 0c", "3e" + " 4c" * 29]
)
def test_degenerate_follow_up_gives_finite_curves(model, text):
    y = outcome(text)
    X = generated(len(y))[0]
    model.fit(X, y)
    for survived in (None, 0, 3, 8, np.inf):
        survival = model.predict_survival_function(X, [0, 2, 9], survived)
        assert np.all((survival >= 0) & (survival <= 1))
        assert np.isfinite(model.predict(X, survived)).all()
        if not y["event"].any() or (survived or 0) >= 8:
            assert_array_equal(survival, 1)


def test_a_row_is_predicted_alike_however_it_is_given(model):
    X, y = messy(150)
    risk = model.fit(X, y).predict(X)
    assert_array_equal(model.feature_names_in_, X.columns)
    assert_array_equal(model.predict(X[X.columns[::-1]]), risk)
    assert_allclose(model.predict(X.iloc[[7]].astype(object)), risk[[7]])
    assert_allclose(model.predict(Features.encode(X[::-1])[np.array([0])]), risk[-1:])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), risk)
    assert_array_equal(clone(model).fit(X, y).predict(X), risk)
    assert_array_equal(model.predict(X.assign(site="abroad")), model.predict(X.assign(site=None)))
    assert model.predict_survival_function(X[:0], [1.0]).shape == (0, 1)


@pytest.mark.parametrize("time", [-1.0, np.nan, np.inf])
def test_a_bad_time_is_refused_with_its_row(model, time):
    y = Surv.from_arrays([True, False, True], [1.0, 2.0, 3.0], name_event="dead", name_time="days")
    y["days"][1] = time
    with pytest.raises(InputError, match="row 1"):
        model.fit(np.eye(3), y)


def test_bad_calls_are_explained(model):
    X, y = messy(60)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(InputError, match="make_outcome"):
        model.fit(X, y["time"])
    with pytest.raises(InputError, match="60 rows but y has 59"):
        model.fit(X, y[1:])
    with pytest.raises(InputError, match="sample_weight"):
        model.fit(X, y, sample_weight=-np.ones(60))
    model.fit(X, y)
    with pytest.raises(InputError, match=r"lacks columns.*age"):
        model.predict(X.drop(columns="age"))
    with pytest.raises(InputError, match=r"'age'.*infinite"):
        model.predict(X.assign(age=np.inf))
    with pytest.raises(InputError, match="'age' must hold numbers"):
        model.predict(X.assign(age="old"))
    with pytest.raises(InputError, match="survived"):
        model.predict(X, survived=[1, 2])
    with pytest.raises(LimitError):
        model.predict_survival_function(X, np.zeros(9_000_000))


@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_repr",
    ],
)
def test_scikit_learn_conventions(model, check):
    getattr(estimator_checks, check)(type(model).__name__, model)


def test_scikit_learn_and_scikit_survival_tools(model):
    X, y = generated(200)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), model), {"standardscaler__with_mean": [True, False]}, cv=2
    )
    assert search.fit(X, y).best_score_ > 0.6
    importance = permutation_importance(model.fit(X, y), X, y, n_repeats=2, random_state=0)
    assert importance.importances_mean.argmax() == 0
    assert their_metrics.concordance_index_censored(y["event"], y["time"], model.predict(X))[0] > 0.7
    times = np.quantile(y["time"], [0.2, 0.5, 0.7])
    assert their_metrics.integrated_brier_score(y, y, model.predict_survival_function(X, times), times) < 0.2


def test_a_wrapped_forest_keeps_its_risks_and_committee():
    X, y = generated(80)
    wrapped = ConditionalModel(ensemble.RandomSurvivalForest(4, random_state=0)).fit(X, y)
    assert_allclose(wrapped.predict(X), wrapped.estimator_.predict(X))
    assert_allclose(wrapped.predict_per_tree(X, 0.4).mean(axis=1), wrapped.predict(X, 0.4))


def test_a_wrapped_pipeline_sees_the_users_columns():
    X, y = messy(150)
    X["age"] = X["age"].fillna(0)
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["age"])), CoxPHSurvivalAnalysis())
    assert ConditionalModel(pipeline).fit(X, y).score(X, y) == pytest.approx(pipeline.fit(X, y).score(X, y))


def test_a_model_without_curves_is_refused():
    with pytest.raises(InputError, match="no survival curves"):
        ConditionalModel(FastSurvivalSVM()).fit(*generated(20))


def test_a_refused_refit_leaves_no_half_of_a_model(model):
    model.fit(*generated(100))
    with pytest.raises(InputError):
        model.fit(np.eye(2), make_outcome([1, 2], [1, 1], earliest=[0, 0]))
    with pytest.raises(NotFittedError):
        model.predict_survival_function(generated(5)[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", [CoxPHSurvivalAnalysis(), CoxnetSurvivalAnalysis(n_alphas=5)])
def test_unpenalised_and_baseline_free_models_fit_messy_tables(estimator):
    X, y = messy(200)
    assert ConditionalModel(estimator).fit(X.assign(constant=1), y).score(X.assign(constant=1), y) > 0.65


def test_our_forest_inside_a_searched_pipeline_is_conditioned_as_on_its_own():
    X, y = generated(100)
    forest = RandomSurvivalForest(5, random_state=0)
    search = GridSearchCV(
        make_pipeline("passthrough", forest), {"randomsurvivalforest__max_depth": [None]}, cv=2
    )
    wrapped = ConditionalModel(search).fit(X, y)
    forest.fit(X, y)
    assert_allclose(wrapped.predict(X, y["time"]), forest.predict(X, y["time"]), atol=1e-9)
    assert_allclose(wrapped.predict_per_tree(X, 0.3), forest.predict_per_tree(X, 0.3))
