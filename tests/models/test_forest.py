import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sksurv import ensemble

from survquery import RandomSurvivalForest, make_outcome
from survquery.errors import InputError, LimitError
from survquery.models.trees import workspace
from tests.cohorts import generated, messy


@pytest.mark.parametrize("criterion", ["fast", "logrank"])
def test_accuracy_matches_scikit_survival(criterion):
    (X, y), test = generated(300), generated(1500, seed=1)
    theirs = ensemble.RandomSurvivalForest(60, low_memory=True, random_state=0).fit(X, y)
    ours = RandomSurvivalForest(60, criterion=criterion, random_state=0).fit(X, y)
    assert ours.score(*test) == pytest.approx(theirs.score(*test), abs=0.01)


@pytest.mark.parametrize("criterion", ["fast", "logrank"])
def test_threads_change_no_bit(criterion):
    X, y = messy(900)
    one, two = (
        RandomSurvivalForest(41, criterion=criterion, oob_score=True, n_jobs=n_jobs, random_state=3).fit(X, y)
        for n_jobs in (1, 2)
    )
    assert_array_equal(one.oob_prediction_, two.oob_prediction_)
    assert_array_equal(one.predict_per_tree(X, 0.3), two.predict_per_tree(X, 0.3))
    assert_array_equal(one.predict_survival_function(X, [1, 2]), two.predict_survival_function(X, [1, 2]))


def test_the_seed_matters():
    X, y = generated(100)
    first, second = (RandomSurvivalForest(5, random_state=seed).fit(X, y).predict(X) for seed in (0, 1))
    assert not np.allclose(first, second)


def test_out_of_bag_score_is_honest():
    X, y = generated(800)
    forest = RandomSurvivalForest(oob_score=True, random_state=0).fit(X, y)
    assert forest.oob_score_ == pytest.approx(forest.score(*generated(4000, seed=1)), abs=0.03)
    assert forest.score(X, y) > forest.oob_score_ + 0.05


def test_one_tree_leaves_about_a_third_out_of_bag():
    forest = RandomSurvivalForest(1, oob_score=True, random_state=0).fit(*generated(3000))
    assert np.isfinite(forest.oob_prediction_).mean() == pytest.approx(np.exp(-1), abs=0.03)


@pytest.mark.parametrize("scale", [1.0, 0.125])
def test_weights_act_as_frequencies(scale):
    X, y = generated(90)
    counts = np.arange(90) % 3
    forest = RandomSurvivalForest(
        2,
        max_depth=3,
        min_samples_leaf=1,
        min_samples_split=2,
        bootstrap=False,
        criterion="logrank",
        random_state=0,
    )
    repeated = forest.fit(X.repeat(counts, axis=0), y.repeat(counts)).predict(X)
    assert_allclose(forest.fit(X, y, sample_weight=counts * scale).predict(X), repeated)


def test_a_noisy_category_with_many_levels_does_not_take_over():
    X, y = generated(3000)
    frame = pd.DataFrame(X).assign(code=np.random.default_rng(5).integers(300, size=3000).astype(str))
    plain, noisy = (
        RandomSurvivalForest(random_state=0).fit(table[:1500], y[:1500]).score(table[1500:], y[1500:])
        for table in (X, frame)
    )
    assert noisy > plain - 0.01


def test_saved_size_grows_with_the_rows_and_not_with_their_square():
    small, large = (len(pickle.dumps(RandomSurvivalForest(10).fit(*generated(n)))) for n in (500, 2000))
    assert 3 < large / small < 5


def test_shares_stand_for_counts():
    X, y = generated(200)
    by_share = RandomSurvivalForest(3, min_samples_leaf=0.05, max_features=0.6, random_state=0).fit(X, y)
    by_count = RandomSurvivalForest(3, min_samples_leaf=10, max_features=2, random_state=0).fit(X, y)
    assert_array_equal(by_share.predict(X), by_count.predict(X))


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_estimators": 0},
        {"max_depth": -1},
        {"min_samples_leaf": 0},
        {"min_samples_split": 1},
        {"max_features": "half"},
        {"max_features": 0},
        {"max_features": 1.5},
        {"criterion": "gini"},
        {"random_state": -1},
        {"oob_score": True, "bootstrap": False},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        RandomSurvivalForest(**parameters).fit([[0], [1]], make_outcome([1, 2], [1, 1]))


def test_growing_subtrees_on_a_copy_changes_no_bit(monkeypatch):
    X, y = messy(600)
    in_place = RandomSurvivalForest(5, random_state=0).fit(X, y).predict(X)
    monkeypatch.setattr(workspace, "PART_ROWS", 50)
    assert_array_equal(RandomSurvivalForest(5, random_state=0).fit(X, y).predict(X), in_place)


def test_huge_parameters_are_refused_or_mean_no_limit():
    X, y = generated(50)
    with pytest.raises(LimitError, match="n_estimators"):
        RandomSurvivalForest(10**30).fit(X, y)
    deep, full = (RandomSurvivalForest(3, max_depth=depth, random_state=0) for depth in (10**30, None))
    assert_array_equal(deep.fit(X, y).predict(X), full.fit(X, y).predict(X))
    assert np.ptp(RandomSurvivalForest(3, min_samples_leaf=10**30).fit(X, y).predict(X)) == 0
