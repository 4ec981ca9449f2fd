import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survquery import metrics
from survquery.metrics.censoring import CensoringCurve
from survquery.metrics.estimates import Sample, brier, concordance, ordered_pairs
from survquery.outcome import make_outcome

# Each row: time, kind (0 censored, 1 event, 2 other), risk, width of the interval.
ROWS = st.lists(st.tuples(*(st.integers(0, top) for top in (6, 2, 3, 2))), min_size=1, max_size=25)


def share(pairs, risk):
    total = sum(weight for _, _, weight in pairs)
    return sum(w * (np.sign(risk[i] - risk[j]) + 1) / 2 for i, j, w in pairs) / total if total else np.nan


def cohort(n, seed, other_rate=0.0):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n)
    first, second = rng.exponential(np.exp(-risk)), rng.exponential(1 / max(other_rate, 1e-9), n)
    seen = rng.uniform(0, 2, n)
    time = np.minimum(np.minimum(first, second), seen)
    return Sample(time, time, time == first, time == second), risk


@given(ROWS)
def test_concordance_follows_its_definition(rows):
    time, kind, risk, _ = np.array(rows, dtype=float).T
    followed = CensoringCurve.fit(time, kind > 0).before(time)
    pairs = []
    for i in np.flatnonzero((kind == 1) & (time <= 4)):
        for j in range(len(time)):
            if time[j] > time[i] or (time[j] == time[i] and kind[j] == 0):
                pairs.append((i, j, followed[i] ** -2))
            elif kind[j] == 2:
                pairs.append((i, j, 1 / (followed[i] * followed[j])))
    found = concordance(Sample(time, time, kind == 1, kind == 2), risk, 4)
    assert found.value == pytest.approx(share(pairs, risk), nan_ok=True)


@given(ROWS)
def test_ordered_pairs_follow_their_definition(rows):
    lower, kind, risk, width = np.array(rows, dtype=float).T
    upper = lower + width * (kind > 0)
    exact = (kind > 0) & (width == 0)
    pairs = [
        (i, j, 1)
        for i in np.flatnonzero(kind == 1)
        for j in range(len(kind))
        if kind[j] == 2 or lower[j] > upper[i] or (lower[j] == upper[i] and not exact[j])
    ]
    found = ordered_pairs(Sample(lower, upper, kind == 1, kind == 2), risk)
    assert found.value == pytest.approx(share(pairs, risk), nan_ok=True)


def test_plain_outcomes_give_the_usual_metrics():
    sample, risk = cohort(200, 0)
    y, chance = sample.outcome(), -np.expm1(-np.exp(risk))
    assert concordance(y, risk, 1).value == pytest.approx(metrics.uno_concordance_index(y, y, risk, 1))
    assert brier(y, chance, 1).value == pytest.approx(metrics.brier_score(y, y, 1 - chance[:, None], [1])[0])


def test_follow_up_that_ends_at_the_horizon_counts_as_survival():
    assert brier(make_outcome([1, 5, 5, 5], [1, 0, 0, 0]), np.full(4, 0.25), 5).value == pytest.approx(0.1875)


@pytest.mark.parametrize("other_rate", [0, 1])
@pytest.mark.parametrize("measure", [concordance, brier])
def test_influence_is_the_effect_of_leaving_a_subject_out(measure, other_rate):
    sample, risk = cohort(300, 1, other_rate)
    chance = -np.expm1(-np.exp(risk))
    score = measure(sample, chance, 1)
    left_out = [measure(sample[rows], chance[rows], 1).value for rows in ~np.eye(300, dtype=bool)]
    effect = score.value - np.array(left_out)
    assert np.linalg.norm(effect - score.influence) < 0.05 * np.linalg.norm(effect)


def test_a_perfect_score_still_has_an_interval():
    found = concordance(make_outcome(np.arange(20), np.ones(20)), -np.arange(20.0), 30).estimate()
    assert found.estimate == found.high == 1
    assert 0.8 < found.low < 0.9
