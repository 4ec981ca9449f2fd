import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import AalenJohansenFitter, KaplanMeierFitter

from survquery.metrics.estimates import (
    Sample,
    bound_incidence,
    calibrate,
    estimate_incidence,
    estimator_name,
    incidence_curve,
)
from survquery.metrics.estimates.product_limit import ProductLimit
from survquery.metrics.estimates.turnbull import Turnbull
from survquery.outcome import make_outcome

# Each row: the last time known event-free, the width of the interval, and the kind (0 censored, 2 other).
ROWS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=25)


def sample_of(rows, *, exact=False):
    lower, width, kind = np.array(rows, dtype=float).T
    return Sample(lower, lower + width * (kind > 0) * (not exact), kind == 1, kind == 2)


def slow_fit(sample, time=None, share=None):
    """The greatest log-likelihood, by plain EM over every half-integer time of each kind, and "never"."""
    times = np.arange(0, 10.5, 0.5)
    lower, upper = sample.lower[:, None], sample.upper[:, None]
    within = (times <= upper) & ((times > lower) | (times == upper))
    free = ~sample.happened[:, None]
    later = free & (times > lower)
    covers = np.hstack([within & sample.event[:, None] | later, within & sample.other[:, None] | later, free])
    before = np.append(times <= (time or 0), np.zeros(len(times) + 1, dtype=bool))
    mass = np.full(covers.shape[1], 1 / covers.shape[1])
    for _ in range(1500):
        mass = mass * (covers.T @ (1 / (covers @ mass))) / len(sample) + 1e-300
        if share is not None:
            mass *= np.where(before, share / mass[before].sum(), (1 - share) / mass[~before].sum())
    return np.log(covers @ mass).sum()


def draw(n, seed, *, other_rate=0.0):
    rng = np.random.default_rng(seed)
    first, second = rng.exponential(1, n), rng.exponential(1 / max(other_rate, 1e-9), n)
    return np.minimum(first, second), first < second, rng.uniform(0, 3, n)


def test_survival_and_its_variance_match_kaplan_meier_in_lifelines():
    time, _, seen = draw(300, 0)
    time, seen = time.round(1), seen.round(1)
    y = make_outcome(np.minimum(time, seen), time <= seen)
    peer = KaplanMeierFitter().fit(y["time"], y["event"])
    times = [0, 0.25, 1, 2]
    assert 1 - incidence_curve(y, times) == pytest.approx(peer.survival_function_at_times(times).to_numpy())
    survival = estimate_incidence(y, 1).complement()
    assert [survival.low, survival.high] == pytest.approx(
        peer.confidence_interval_.loc[1.0].tolist(), abs=0.004
    )


def test_incidence_and_its_interval_match_aalen_johansen_in_lifelines():
    time, first, seen = draw(300, 1, other_rate=1)
    kind = np.where(time <= seen, 2 - first, 0)
    y = make_outcome(np.minimum(time, seen), kind == 1, other_event=kind == 2)
    peer = AalenJohansenFitter().fit(y["time"], kind, event_of_interest=1)
    assert incidence_curve(y, peer.cumulative_density_.index) == pytest.approx(
        peer.cumulative_density_.iloc[:, 0]
    )
    ours = estimate_incidence(y, 1)
    assert ours.high - ours.low == pytest.approx(2 * 1.96 * peer.variance_.loc[:1].iloc[-1] ** 0.5, rel=0.02)


def test_intervals_match_turnbull_in_lifelines():
    time, _, seen = draw(60, 2)
    lower = np.where(time <= seen, np.floor(time * 2) / 2, seen.round(1))
    upper = np.where(time <= seen, lower + np.resize([0.5, 0.8, 1.1], 60), np.inf)
    y = make_outcome(np.where(time <= seen, upper, lower), time <= seen, earliest=lower)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Its intervals include their lower ends.
        peer = KaplanMeierFitter().fit_interval_censoring(lower + 1e-6, upper, tol=1e-7).survival_function_
    times = [0.5, 1.0, 1.5, 2.0]
    expected = [peer.loc[: t + 1e-7].iloc[-1].min() for t in times]
    assert 1 - incidence_curve(y, times) == pytest.approx(expected, abs=2e-3)


@given(ROWS)
def test_turnbull_on_exact_times_is_aalen_johansen(rows):
    sample, times = sample_of(rows, exact=True), np.arange(0, 8, 0.5)
    assert Turnbull(sample).curve(times) == pytest.approx(ProductLimit(sample).curve(times), abs=2e-3)


@given(ROWS, st.sampled_from([0.0, 2.0, 3.5]))
def test_the_ends_of_an_interval_are_where_the_likelihood_ratio_reaches_its_limit(rows, time):
    sample = sample_of(rows)
    found = Turnbull(sample).estimate(time if time != 3.5 else 3.75)
    assert 0 <= found.low <= found.estimate <= found.high <= 1
    if time == 2:
        best = slow_fit(sample)
        for end in {found.low, found.high} - {0, 1}:
            assert 2 * (best - slow_fit(sample, time, end)) == pytest.approx(3.84, abs=0.15)


@pytest.mark.parametrize(("other_rate", "truth"), [(0, 1 - np.exp(-1)), (1, (1 - np.exp(-2)) / 2)])
def test_one_inspection_of_each_subject_finds_the_truth(other_rate, truth):
    time, first, seen = draw(20_000, 3, other_rate=other_rate)
    over = time <= seen
    y = make_outcome(seen, over & first, earliest=np.where(over, 0, np.nan), other_event=over & ~first)
    found = estimate_incidence(y, 1)
    assert found.low < truth < found.high < found.low + 0.09


def test_a_time_between_distant_inspections_has_no_estimate():
    failed = np.arange(100) < 60
    y = make_outcome(np.full(100, 10), failed, earliest=np.where(failed, 0, np.nan))
    assert estimate_incidence(y, 10).estimate == pytest.approx(0.6)
    assert not estimate_incidence(y, 5).known
    assert "60%" in estimate_incidence(y, 5).reason
    assert estimator_name(y) == "Turnbull's estimator"


def test_no_events_yet_gives_an_interval_with_some_width():
    found = estimate_incidence(make_outcome(np.full(50, 9), np.zeros(50)), 5)
    assert (found.estimate, found.low, found.high) == pytest.approx((0, 0, 3.8415 / 53.8415), abs=1e-4)


@given(ROWS, st.data())
def test_bounds_hold_whatever_became_of_the_missed(rows, data):
    full = sample_of(rows, exact=True)
    missed = np.array(data.draw(st.lists(st.booleans(), min_size=len(full), max_size=len(full))))
    missed &= (full.upper > 0) & ~full.other
    until = np.where(missed, full.upper + 2 * full.happened, np.nan)
    time = np.where(missed, 0.0, full.upper)
    lowest, highest = bound_incidence(Sample(time, time, full.event & ~missed, full.other), until, 4)
    assert lowest.estimate - 1e-9 <= incidence_curve(full, [4])[0] <= highest.estimate + 1e-9


def test_calibration_shows_risks_that_are_half_the_truth():
    rng = np.random.default_rng(4)
    rate = rng.uniform(0.1, 1, 4000)
    time, seen = rng.exponential(1 / rate), rng.uniform(0, 4, 4000)
    found = calibrate(make_outcome(np.minimum(time, seen), time <= seen), -np.expm1(-rate) / 2, 1)
    assert found.ratio.low < 2 < found.ratio.high
    assert [group.subjects for group in found.groups] == [800] * 5
    assert [g.observed.estimate for g in found.groups] == pytest.approx(
        [2 * g.predicted for g in found.groups], abs=0.04
    )


def test_a_missed_inspection_moves_the_bounds_by_its_share_and_no_more():
    """At times 1, 2 and 3, ten are inspected and one is missed. Two more have failed each time."""
    day, place = np.repeat([1.0, 2.0, 3.0], 11), np.tile(np.arange(11), 3)
    failed, missed = place < 2 * day, place == 10
    upper = np.where(missed, 0, day)
    sample = Sample(np.where(failed, 0, upper), upper, failed, np.zeros(33, dtype=bool))
    found = [bound.estimate for bound in bound_incidence(sample, np.where(missed, day, np.nan), 1)]
    assert found == pytest.approx([2 / 11, 3 / 11], abs=1e-3)
