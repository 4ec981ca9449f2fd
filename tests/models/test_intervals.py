import numpy as np
import pytest
from sklearn.base import clone

from survquery.errors import InputError
from survquery.models import RandomSurvivalForest
from survquery.models.intervals import IntervalModel
from survquery.outcome import make_outcome

FOREST = RandomSurvivalForest(20, min_samples_leaf=40, random_state=0)
RATES = np.array([0.3, 1.2])


def inspected(n=3000):
    """Two kinds of pump, each inspected once."""
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=n)
    seen = rng.uniform(0, 3, n)
    failed = rng.exponential(1 / RATES[kind]) <= seen
    return kind[:, None], make_outcome(seen, failed, earliest=np.where(failed, 0, np.nan))


def test_it_finds_curves_that_the_day_of_discovery_misses():
    X, y = inspected()
    truth = np.exp(-RATES)
    model = IntervalModel(FOREST, random_state=0).fit(X, y)
    assert model.predict_survival_function([[0], [1]], [1])[:, 0] == pytest.approx(truth, abs=0.04)
    naive = clone(FOREST).fit(X, make_outcome(y["time"], y["event"]))
    assert (naive.predict_survival_function([[0], [1]], [1])[:, 0] > truth + 0.15).all()


def test_drawn_times_stay_in_their_intervals_and_exact_ones_stay_put():
    y = make_outcome([2, 5, 9, 9.5, 20], [1, 1, 1, 0, 1], earliest=[0, np.nan, 8, np.nan, 19.99])
    times = IntervalModel(FOREST, random_state=1).fit(np.zeros((5, 1)), y).event_times_
    assert (times >= [0, 5, 8, 19.99]).all()
    assert (times <= [2, 5, 9, 20]).all()


def test_without_intervals_it_is_the_model_itself():
    X, y = inspected(300)
    y = make_outcome(y["time"], y["event"])
    wrapped, plain = IntervalModel(FOREST).fit(X, y), clone(FOREST).fit(X, y)
    assert (wrapped.predict(X, survived=1) == plain.predict(X, survived=1)).all()
    assert (wrapped.predict_per_tree(X) == plain.predict_per_tree(X)).all()


def test_the_seed_settles_the_fit():
    X, y = inspected(300)
    first, again, other = (
        IntervalModel(FOREST, random_state=seed).fit(X, y).predict(X) for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_other_events_are_refused_with_the_remedy():
    y = make_outcome([2, 5], [1, 0], earliest=[0, 1], other_event=[0, 1])
    with pytest.raises(InputError, match="CompetingRisksModel"):
        IntervalModel(FOREST).fit([[0], [1]], y)
