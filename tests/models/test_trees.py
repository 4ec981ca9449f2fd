"""Single trees against brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sksurv.tree import SurvivalTree

from survquery import RandomSurvivalForest, make_outcome
from survquery.models.trees.binning import make_bins
from survquery.models.trees.reading import read_leaves
from tests import reference
from tests.cohorts import generated, outcome, tied_cohorts


def tree(**parameters):
    defaults = {"bootstrap": False, "criterion": "logrank", "max_features": None, "random_state": 0}
    return RandomSurvivalForest(1, **{**defaults, **parameters})


def leaves_of(forest, X):
    found = []
    read_leaves(forest.trees_, np.asarray(X, dtype=float), 1, lambda block, leaves: found.append(leaves))
    return np.hstack(found)


@pytest.mark.parametrize("criterion", ["logrank", "fast"])
@given(cohort=tied_cohorts() | tied_cohorts(missing=True), min_leaf=st.integers(1, 3))
def test_every_split_has_the_highest_statistic(criterion, cohort, min_leaf):
    X, y, weight = cohort
    shallow, deep = (
        tree(criterion=criterion, max_depth=depth, min_samples_leaf=min_leaf, min_samples_split=2).fit(
            X, y, weight
        )
        for depth in (1, 2)
    )
    sides, quarters = leaves_of(shallow, X)[0], leaves_of(deep, X)[0]
    exact = criterion == "logrank"
    for inside, children in [(sides >= 0, sides), *((sides == side, quarters) for side in set(sides))]:
        rows = np.flatnonzero(inside)
        candidates = reference.cuts(X[rows], min_leaf)
        best = max((reference.log_rank(y[rows], cut, weight[rows], exact) for cut in candidates), default=-1)
        taken = reference.log_rank(y[rows], children[rows] == children[rows[0]], weight[rows], exact)
        assert taken == pytest.approx(best, abs=1e-7)


def test_exact_split_among_more_values_than_the_fast_criterion_has_bins():
    X, y = generated(330, 2)
    y["time"] = y["time"].round(1)
    weight, sides = np.ones(len(y)), leaves_of(tree(max_depth=1).fit(X, y), X)[0]
    best = max(reference.log_rank(y, cut, weight) for cut in reference.cuts(X, 3))
    assert reference.log_rank(y, sides == 1, weight) == pytest.approx(best)


def test_the_reference_statistic_on_a_worked_example():
    statistic = reference.log_rank(outcome("2e 4e 4c 4e 6e 8c"), np.arange(6) < 3, np.ones(6))
    assert statistic == pytest.approx(0.896258, abs=1e-6)


@given(
    cohort=tied_cohorts(max_rows=60, missing=True),
    times=st.lists(st.integers(0, 100), min_size=1, max_size=6),
)
def test_conditional_predictions_follow_their_definitions(cohort, times):
    X, y, weight = cohort
    forest = RandomSurvivalForest(3, bootstrap=False, max_features=1, min_samples_leaf=8, random_state=0)
    forest.fit(X, y, weight)
    survived = np.where(np.arange(len(y)) % 3, np.roll(y["time"], 1), np.nan)
    survival = forest.predict_survival_function(X, times, survived)
    hazard = forest.predict_cumulative_hazard_function(X, times, survived)
    by_tree, leaves = forest.predict_per_tree(X, survived), leaves_of(forest, X)
    for row in range(min(len(y), 4)):
        at = np.concatenate([[np.nan_to_num(survived[row], nan=-1)], times, forest.event_times_])
        S, H = np.stack([reference.curves(y[t == t[row]], weight[t == t[row]], at) for t in leaves], axis=1)
        gained, S = np.maximum(H - H[:, :1], 0), S.mean(axis=0)
        asked = slice(1, len(times) + 1)
        assert_allclose(survival[row], np.minimum(S[asked] / S[0], 1) if S[0] > 1e-12 else 1, atol=1e-9)
        assert_allclose(hazard[row], gained[:, asked].mean(axis=0), atol=1e-9)
        assert_allclose(by_tree[row], gained[:, asked.stop :].sum(axis=1), atol=1e-9)


def test_a_tree_agrees_with_scikit_survival_on_new_rows():
    (X, y), (X_new, _) = generated(300), generated(100, seed=1)
    ours = tree(max_depth=4, min_samples_leaf=10).fit(X, y)
    theirs = SurvivalTree(max_depth=4, min_samples_leaf=10).fit(X, y)
    assert_allclose(ours.predict(X_new), theirs.predict(X_new))
    for method in ("predict_survival_function", "predict_cumulative_hazard_function"):
        expected = getattr(theirs, method)(X_new, return_array=True)
        assert_allclose(getattr(ours, method)(X_new, theirs.unique_times_), expected, atol=1e-12)


def test_curves_of_one_leaf():
    X = np.zeros((5, 1))
    leaf, times = tree().fit(X, outcome("2e 4e 4c 6e 8c")), [0, 1, 2, 4, 6, 9]
    assert_allclose(leaf.predict_survival_function(X[:1], times), [[1, 1, 0.8, 0.6, 0.3, 0.3]])
    assert_allclose(leaf.predict_cumulative_hazard_function(X[:1], times), [[0, 0, 0.2, 0.45, 0.95, 0.95]])
    assert_allclose(leaf.predict(X[:1]), [1.6])
    assert_allclose(leaf.predict_survival_function(X[:1], [2, 6], survived=4), [[1, 0.5]])


def test_surviving_time_zero_is_a_condition():
    leaf = tree().fit(np.zeros((3, 1)), outcome("0e 2e 4c"))
    assert_allclose(leaf.predict_survival_function(np.zeros((2, 1)), [2], [np.nan, 0]), [[1 / 3], [0.5]])


def test_a_split_on_missingness():
    X = np.array([[np.nan], [np.nan], [1], [2]])
    fitted = tree(min_samples_leaf=2, min_samples_split=4).fit(X, outcome("1e 2e 8e 9e"))
    assert_allclose(fitted.predict([[np.nan], [1], [-1e300]]), [5, 2, 2])


@pytest.mark.parametrize("n_early", [4, 8])
def test_what_a_node_never_saw_goes_with_the_larger_child(n_early):
    early, y = np.arange(12) < n_early, make_outcome(np.arange(12) >= n_early, np.ones(12))
    for column, unseen in [(1.0 * early, np.nan), (np.where(early, "a", ["b", "c"] * 6), "z")]:
        fitted = tree(max_depth=1).fit(pd.DataFrame({"x": column}), y)
        risks = fitted.predict(pd.DataFrame({"x": [column[0], column[-1], unseen]}))
        assert risks[0] != risks[1]
        assert risks[2] == risks[0 if n_early > 6 else 1]


@pytest.mark.parametrize("n_levels", [4, 150])
def test_one_split_parts_levels_into_any_two_groups(n_levels):
    level = np.arange(1200) % n_levels
    X = pd.DataFrame({"ward": [f"w{number:03}" for number in level]})
    risk = tree(max_depth=1).fit(X, make_outcome(1 + level % 2, np.ones(1200))).predict(X)
    assert_array_equal(risk == risk.max(), level % 2 == 0)


def test_neighbouring_floats_are_parted():
    X = np.repeat([[1.0 + 2e-16], [1.0 + 4e-16]], 3, axis=0)
    risk = tree().fit(X, outcome("1e 1e 1e 5e 5e 5e")).predict(X)
    assert risk[0] > risk[-1]


@given(cohort=tied_cohorts(max_rows=200, missing=True), max_bins=st.integers(2, 120))
def test_bins_keep_the_order_and_merge_only_when_they_must(cohort, max_bins):
    X = cohort[0]
    bins = make_bins(X, np.zeros(X.shape[1], dtype=int), max_bins, 1)
    for column, codes, start in zip(X.T, bins.codes, bins.starts, strict=False):
        known = ~np.isnan(column)
        assert_array_equal(codes > 0, known)
        low, high = bins.bounds[start + codes[known]].T
        assert np.all((low <= column[known]) & (column[known] <= high))
        assert len(set(codes[known])) == min(len(set(column[known])), max_bins)
