"""The learner, and what every strategy promises through it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survquery import ActiveLearner
from survquery.errors import ContradictionError, InputError
from survquery.strategies import STRATEGIES
from tests.cohorts import generated, messy

every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


def started(strategy, model="default", n=150, **options):
    X, y = messy(n)
    learner = ActiveLearner(X, strategy, model, **{"random_state": 0, **options})
    learner.tell(np.arange(n // 2), y["time"][: n // 2], y["event"][: n // 2], y["event"][: n // 2])
    return learner


@every_strategy
@pytest.mark.parametrize("model", ["default", "forest"])
def test_asking_changes_nothing_and_threads_do_not_matter(strategy, model):
    learner = started(strategy, model, n=600)
    rows = learner.ask(20)
    assert len(set(rows)) == 20
    assert not learner.labels.exhausted[rows].any()
    assert_array_equal(learner.ask(20), rows)
    batch = started(strategy, model, n=600, n_jobs=2).pick(20)
    assert_array_equal(batch.rows, rows)
    assert len(batch.reasons) == 20
    assert all(reason.endswith(".") for reason in batch.reasons)


@every_strategy
def test_only_subjects_with_possible_news_are_asked(strategy):
    learner = started(strategy)
    labels = learner.labels
    censored, dead = np.flatnonzero(labels.answered & ~labels.exhausted)[:2], labels.event.argmax()
    eligible, until = [*censored, dead, 100, 101], np.full(150, 50.0)
    until[[censored[0], 101]] = labels.time[censored[0]], -1
    assert set(learner.ask(5, eligible=eligible, until=until)) == {censored[1], 100}
    assert len(learner.ask(5, eligible=np.zeros(150, dtype=bool))) == len(learner.ask(0)) == 0


@every_strategy
def test_identical_subjects_are_told_apart_by_the_seed(strategy):
    batches = set()
    for seed in range(4):
        learner = ActiveLearner(np.zeros((10, 2)), strategy, random_state=seed)
        learner.tell([0, 1], [1, 2], True, True)
        batches.add(frozenset(learner.ask(5)))
    assert len(batches) > 1
    assert all(len(batch) == 5 for batch in batches)


@every_strategy
def test_a_subject_who_outlived_every_event_can_be_asked(strategy):
    learner = ActiveLearner(np.arange(4.0)[:, None], strategy, random_state=0)
    learner.tell([0, 1, 2], [1, 2, 3], [1, 1, 0], [1, 1, 0])
    assert set(learner.ask(5)) == {2, 3}


@pytest.mark.parametrize("strategy", ["default", "variance+density"])
@pytest.mark.parametrize("answered", [[], [0, 1, 2]])
def test_without_events_it_asks_at_random_and_says_so(strategy, answered):
    learner = ActiveLearner(generated(30)[0], strategy, random_state=0)
    learner.tell(answered, 1.0, False, False)
    with pytest.warns(UserWarning, match="at random"):
        assert len(set(learner.ask(5))) == 5


def test_random_draws_afresh_each_round():
    learner = ActiveLearner(generated(500)[0], "random", random_state=0)
    first = learner.ask(20)
    learner.tell(first, 1.0, False, False)
    assert len(set(first) & set(learner.ask(20))) < 5


def test_picks_depend_on_labels_and_not_on_their_history():
    direct, stepwise = started("default"), started("default")
    stepwise.tell([101, 100], 0.2, False, False)
    stepwise.ask(3)
    for learner in (direct, stepwise):
        learner.tell([100, 101], [0.5, 0.7], [True, False], [True, False])
    assert_array_equal(direct.ask(10), stepwise.ask(10))


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (([3, 0], [1, 4], [0, 0], [0, 0]), ContradictionError),
        (([3, 0], [1, 4], [0, 1], [0, 1]), ContradictionError),
        (([3, 1], [1, 6], [0, 0], [0, 0]), ContradictionError),
        (([3, 2], [1, 6], [0, 1], [0, 1]), ContradictionError),
        (([3], [1], [1], [0]), InputError),
        (([3], [-1], [0], [0]), InputError),
        (([3, 3], [1, 2], [0, 0], [0, 0]), InputError),
        (([3, -1], 9, 0, 0), InputError),
        (([3, 4], 9, 0, 0), InputError),
        (([3.5], 9, 0, 0), InputError),
        (([3], [1, 2], 0, 0), InputError),
    ],
)
def test_a_refused_answer_changes_nothing(answer, error):
    learner = ActiveLearner(np.eye(4))
    learner.tell([0, 1, 2], 5.0, [0, 1, 0], [0, 1, 1])
    before, model = learner.labels, learner.model_
    with pytest.raises(error):
        learner.tell(*answer)
    np.testing.assert_equal(vars(learner.labels), vars(before))
    assert learner.model_ is model


def test_a_strategy_is_any_function():
    def oldest(pool):
        """It is among the oldest."""
        return pool.X["age"].fillna(-9)

    batch = started(oldest).pick(1, eligible=np.arange(75, 150))
    assert batch.rows == [messy(150)[0]["age"][75:].idxmax()]
    assert batch.reasons == ["It is among the oldest."]
    with pytest.raises(InputError, match="a score for each"):
        started(lambda pool: np.full(len(pool), np.nan)).ask(1)


def test_a_strategy_that_needs_a_committee_says_so():
    cox = CoxPHSurvivalAnalysis(alpha=1.0)
    assert len(started("uncertainty", cox).ask(3)) == len(started("default", cox).ask(3)) == 3
    with pytest.raises(InputError, match=r"committee.*CoxPHSurvivalAnalysis"):
        started("variance", cox).ask(3)


def test_unknown_names_are_refused_at_once():
    with pytest.raises(InputError, match="Did you mean 'variance'"):
        ActiveLearner(np.eye(2), "varience")
    with pytest.raises(InputError, match="no model named"):
        ActiveLearner(np.eye(2), model="tree")


def test_a_mask_of_zeros_and_ones_is_a_mask():
    assert set(started("random").ask(5, eligible=1 * (np.arange(150) > 147))) == {148, 149}


def test_changing_the_table_afterwards_changes_nothing():
    X, y = generated(100)
    learner = ActiveLearner(X, "highest-risk", "forest", random_state=0)
    learner.tell(np.arange(50), y["time"][:50], y["event"][:50], True)
    before = learner.ask(5)
    X *= -1
    assert_array_equal(learner.ask(5), before)
