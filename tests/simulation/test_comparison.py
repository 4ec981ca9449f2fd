from math import inf, nan, sqrt
from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from survquery.errors import InputError
from survquery.simulation import comparison
from survquery.simulation.comparison import BENCHMARK

A, B = ("m", "a"), ("m", "random")
COLUMNS = ["dataset", "model", "strategy", "repeat", "fold", "round_number", "queries", "c_index"]


def runs(arm, *folds, dataset="d", repeat=0):
    """The rows of one arm, from a list of C-indices for each fold, with batches of 10."""
    rows = [
        (dataset, *arm, repeat, fold, number, 10 * number, float(value))
        for fold, values in enumerate(folds)
        for number, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def stack(*frames):
    return pd.concat(frames, ignore_index=True)


def from_scores(scores):
    return stack(
        *(runs(("m", f"s{j}"), [score], dataset=f"d{i}") for (i, j), score in np.ndenumerate(scores))
    )


def step(at, length=100):
    return [0.6] * at + [0.8] * (length - at)


def test_summary_is_the_mean_and_spread_of_each_runs_mean():
    curves = stack(runs(B, [0.5, 0.7], [0.6, 0.8, 1.0], [nan, nan]), runs(("m", BENCHMARK), [0.9], [0.8]))
    random, benchmark = comparison.summarise(curves).to_dict("records")
    assert random == pytest.approx(
        {"dataset": "d", "model": "m", "strategy": "random", "runs": 2, "queries": 40 / 3}
        | {"mean_c_index": 0.7, "sd_c_index": stdev([0.6, 0.8]), "start_c_index": 0.55, "final_c_index": 0.85}
    )
    assert (benchmark["strategy"], benchmark["mean_c_index"]) == (BENCHMARK, pytest.approx(0.85))


def test_mean_curves_average_the_folds_whatever_the_order_of_rows():
    curves = stack(runs(A, [0.5, 0.7], [0.7, 0.7]), runs(("m", BENCHMARK), [0.9]))
    means = comparison.mean_curves(curves[::-1])
    assert means[["queries", "c_index", "standard_error"]].to_numpy() == pytest.approx(
        np.array([[0, 0.6, 0.1], [10, 0.7, 0]])
    )


def slow_saving(ours, theirs):
    target = mean(theirs[-20:])

    def cost(values):
        for number in range(len(values)):
            if mean(values[max(number - 4, 0) : number + 5]) >= target - 1e-12:
                return 10 * max(number, 1)
        return inf

    return nan if cost(theirs) == cost(ours) == inf else min(cost(theirs) / cost(ours), 20)


@given(st.integers(2, 60), st.integers(0, 10**6), st.sampled_from([-0.1, 0, 0.1]))
def test_query_saving_equals_its_definition(length, seed, lead):
    rng = np.random.default_rng(seed)
    ours, theirs = np.linspace(0.6, 0.8, length) + rng.normal(0, 0.03, (2, 3, length))
    result = comparison.query_saving(stack(runs(A, *ours + lead), runs(B, *theirs)), A, B)
    expected = slow_saving(list(ours.mean(axis=0) + lead), list(theirs.mean(axis=0)))
    assert result["saving"].item() == pytest.approx(expected, nan_ok=True)


def test_savings_are_capped_or_zero_and_have_a_median_and_a_worst():
    ours = {"twice": step(26), "capped": [0.9] * 100, "never": [0.7] * 100}
    curves = stack(
        *(stack(runs(A, v, dataset=name), runs(B, step(56), dataset=name)) for name, v in ours.items())
    )
    table = comparison.query_saving(curves, A, B)
    assert table["queries"].tolist() == [300, 10, inf]
    assert table["saving"].tolist() == [2, 20, 0]
    [row] = comparison.query_savings(curves).itertuples()
    assert (row.strategy, row.median_saving, row.worst_saving) == ("a", 2, 0)


def test_any_arm_can_be_the_baseline():
    other = ("other", "a")
    curves = stack(runs(A, step(26)), runs(B, step(56)), runs(other, step(11)))
    assert comparison.query_savings(curves)["model"].tolist() == ["m"]
    assert comparison.query_savings(curves, A)["median_saving"].tolist() == [0.5, 2]
    with pytest.raises(InputError, match=r"no arm \('m', 'b'\).*\('other', 'a'\)"):
        comparison.query_savings(curves, ("m", "b"))


def test_the_control_sets_an_arm_against_itself_and_needs_repeats():
    first = runs(B, step(56))
    assert comparison.control_saving(first, B).empty
    assert comparison.control_saving(stack(first, runs(B, step(26), repeat=1)), B)["saving"].item() == 2


def test_the_control_does_not_count_a_harder_test_fold_as_a_loss():
    easy = stack(runs(B, step(56)), runs(("m", BENCHMARK), [0.8]))
    hard = easy.assign(repeat=1, c_index=easy["c_index"] - 0.05)
    assert comparison.control_saving(stack(easy, hard), B)["saving"].item() == 1


def test_the_paired_interval_is_the_corrected_resampled_t():
    level, gains = np.array([0.6, 0.9, 0.7, 0.8, 0.5]), [0.01, 0.03, 0.02, 0.0, 0.04]
    curves = stack(runs(A, *(level + gains)[:, None]), runs(B, *level[:, None]))
    margin = 2.776445 * stdev(gains) * sqrt(1 / 5 + 1 / 4)
    result = comparison.paired_difference(curves, A, B)
    assert (result.gain, result.low, result.high) == pytest.approx((0.02, 0.02 - margin, 0.02 + margin))
    twice = comparison.paired_difference(stack(curves, curves.assign(dataset="e")), A, B)
    assert twice.high - 0.02 == pytest.approx(margin / 2.776445 * 2.306004 / sqrt(2), rel=1e-5)
    assert np.isnan(comparison.paired_difference(curves[curves["fold"] == 0], A, B).low)


@pytest.mark.parametrize(("n", "k", "decimals"), [(3, 3, 6), (8, 6, 6), (12, 4, 1)])
def test_friedman_and_nemenyi_agree_with_the_peers(n, k, decimals):
    scores = (np.random.default_rng(n).normal(0.7, 0.05, (n, k)) + 0.02 * np.arange(k)).round(decimals)
    result = comparison.rank_test(from_scores(scores))
    order = [("m", f"s{j}") for j in range(k)]
    assert result.p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert result.ranks[order].tolist() == pytest.approx(stats.rankdata(-scores, axis=1).mean(axis=0))
    peer = scikit_posthocs.posthoc_nemenyi_friedman(scores).to_numpy()
    assert result.pairwise.loc[order, order].to_numpy() == pytest.approx(peer, abs=1e-9)
    gaps = np.abs(np.subtract.outer(*[result.ranks[order].to_numpy()] * 2))
    assert np.array_equal(gaps > result.critical_difference, peer < 0.05)


@pytest.mark.parametrize(
    ("shape", "lacking"), [((1, 4), "datasets"), ((2, 4), "datasets"), ((8, 2), "methods")]
)
def test_too_little_for_a_test_gives_a_sentence(shape, lacking):
    result = comparison.rank_test(from_scores(np.random.default_rng(0).random(shape)))
    assert result.p_value is None
    assert f"too few {lacking}" in result.sentence


def test_ties_everywhere_and_an_undefined_dataset_give_no_difference():
    scores = np.full((4, 3), 0.7)
    scores[0, 0] = nan
    result = comparison.rank_test(from_scores(scores))
    assert (result.n_datasets, result.p_value) == (3, 1)
