import numpy as np
import pandas as pd
import pytest

from survquery import ActiveLearner
from survquery.strategies.prospects import prospects
from tests.cohorts import generated


def learner_with(candidates, strategy="default", n=300):
    """Rows from ``n`` on are the candidates; everybody before is fully labelled."""
    X, y = generated(n)
    frame = pd.DataFrame(np.vstack([X, candidates]), columns=["age", "weight", "dose", "height"])
    learner = ActiveLearner(frame, strategy, random_state=0)
    learner.tell(np.arange(n), y["time"], y["event"], True)
    return learner


def for_last(values, n=300):
    return np.append(np.ones(n), values)


def test_of_twins_it_takes_the_cheaper_or_the_one_with_more_to_reveal():
    learner = learner_with(np.full((5, 4), 0.5))
    cheap = learner.pick(1, cost=for_last([3, 3, 1, 3, 3]))
    assert (cheap.rows, cheap.reasons) == ([302], ["It costs less than most."])
    overdue = learner.pick(1, until=for_last([0.1, 0.1, 0.1, 0.4, 0.1]))
    assert overdue.rows == [303]
    assert "4.0 times the usual follow-up is unknown" in overdue.reasons[0]
    assert learner.ask(1, cost=for_last([1, 0, 1, 1, 1])) == [301]


def test_it_prefers_a_likely_event_and_names_what_is_unusual():
    batch = learner_with([[-1, 0, 0, 0], [-1, 0, 0, 0], [-1, 0, 2.5, 0], [1, 0, 2.5, 0], [-1, 0, 0, 0]]).pick(
        1, until=0.2
    )
    assert batch.rows == [303]
    assert batch.reasons[0].startswith("An event is")
    assert "above all for its dose" in batch.reasons[0]


def test_a_batch_covers_more_than_one_kind_of_subject():
    learner = learner_with(np.repeat([[1, 0, 2, 0], [1, 0, 0, 2]], 20, axis=0), n=40)
    assert 2 <= np.sum(learner.ask(8) < 60) <= 6


def test_the_chance_of_an_event_is_near_the_truth_and_goes_on_past_the_last_event():
    X, y = generated(3000)
    found = []
    learner = ActiveLearner(
        X, lambda pool: found.append(prospects(pool, pool.model).chance) or pool.cost, random_state=0
    )
    known = y[:2000]
    seen = known["time"] <= 0.5
    learner.tell(np.arange(2000), np.minimum(known["time"], 0.5), known["event"] & seen, seen)
    for start in (0.0, 0.5):
        rows = np.flatnonzero(~seen) if start else np.arange(2000, 3000)
        learner.ask(1, eligible=rows, until=start + 0.3)
        truth = 1 - np.exp(-0.3 * np.exp(X[rows, 0] - X[rows, 1] / 2))
        assert found[-1].mean() == pytest.approx(truth.mean(), abs=0.03)


def test_from_zero_labels_it_favours_long_cheap_follow_up():
    learner, first_half = ActiveLearner(generated(400)[0], random_state=0), np.arange(400) < 200
    assert np.mean(learner.pick(40, until=np.where(first_half, 10.0, 1.0)).rows < 200) > 0.75
    assert np.mean(learner.pick(40, cost=np.where(first_half, 10.0, 1.0)).rows < 200) < 0.25
