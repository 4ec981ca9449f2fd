from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from survquery import RandomSurvivalForest, make_outcome
from survquery.models import MODELS
from survquery.outcome import Labels
from survquery.simulation import ORACLES, FractionOracle, FullOracle, WindowOracle
from survquery.simulation.run import Replay
from survquery.strategies import STRATEGIES
from tests.simulation.cohorts import make_run, y

TRAIN = make_run().split()[0]


def replay(rounds, **settings):
    """A replay after some rounds, and the batches that it asked."""
    played, batches = Replay(make_run(**settings), TRAIN), []
    for number in range(1, rounds + 1):
        batches.append(played.ask(number))
        played.answer(batches[-1])
    return played, batches


@pytest.mark.parametrize(
    ("oracle", "model", "strategy"),
    [(oracle, "default", "default") for oracle in ORACLES if oracle != "window"]
    + [("window", model, strategy) for model in MODELS for strategy in STRATEGIES],
)
def test_no_model_or_strategy_can_see_a_hidden_label(oracle, model, strategy):
    true = Labels.from_answers(y["time"], y["event"], np.ones(len(y)))[TRAIN]

    class SameAnswers(ORACLES[oracle]):
        """Holds the starting labels and the answers fixed, whatever the cohort's outcomes are."""

        def start(self, state, final):
            return super().start(state, true)

        def answer(self, query):
            return super().answer(replace(query, final=true[query.rows]))

    shuffled = np.random.default_rng(0).permutation(y)
    _, batches = replay(3, oracle=oracle, model=model, strategy=strategy)
    _, others = replay(3, oracle=SameAnswers(), model=model, strategy=strategy, outcome=shuffled)
    assert np.shape(batches) == (3, 10)
    assert_array_equal(others, batches)


@pytest.mark.parametrize("oracle", ["window", "full", "calendar"])
def test_a_whole_replay_is_blind_to_the_outcomes_of_those_never_asked(oracle):
    seen = []

    def spy(pool):
        seen.append((pool.rows, pool.until, pool.cost, pool.risk))
        return pool.risk

    played, _ = replay(3, oracle=oracle, strategy=spy)
    never = np.ones(len(y), dtype=bool)
    never[TRAIN[played.learner.labels.answered]] = never[y["time"].argmax()] = False
    # Folds and starting sets are stratified, so only times change, and only after the calendar's first day.
    never &= y["time"] > 0.3 * y["time"].max() if oracle == "calendar" else True
    assert never[TRAIN].sum() >= 3
    later = make_outcome(np.where(never, (y["time"] + y["time"].max()) / 2, y["time"]), y["event"])
    replay(3, oracle=oracle, strategy=spy, outcome=later)
    for first, second in zip(seen[:3], seen[3:], strict=True):
        assert_array_equal(first, second)


def test_under_fraction_the_learner_is_told_no_limit():
    limits = []
    replay(2, oracle="fraction", strategy=lambda pool: limits.append(pool.until) or pool.risk)
    assert limits == [None, None]


def test_strategies_meet_the_same_starting_labels_and_the_same_draws():
    def in_order(pool):
        return -pool.rows - 1000.0 * pool.labels.answered[pool.rows]

    def in_reverse(pool):
        return pool.rows - 1000.0 * pool.labels.answered[pool.rows]

    # Each asks every subject of the pool of 114 once, in different batches.
    first, _ = replay(3, oracle="fraction", strategy=in_order, batch_size=38)
    second, _ = replay(6, oracle="fraction", strategy=in_reverse, batch_size=19)
    assert first.learner.labels.answered.all()
    assert_array_equal(first.learner.labels.time, second.learner.labels.time)


def test_a_subject_takes_five_queries_on_average_under_fraction():
    played, _ = replay(60, oracle=FractionOracle(), batch_size="100%")
    histogram = played.histogram()
    assert histogram["subjects"] == histogram["exhausted"]
    assert np.average(histogram["n_queries"], weights=histogram["subjects"]) == pytest.approx(5, abs=1)


def test_failed_contacts_are_paid_for_and_reveal_nothing():
    cost = np.arange(len(y)) + 1.0
    played, (batch,) = replay(1, oracle=FullOracle(failure_share=0.3), batch_size="100%", cost=cost)
    assert (played.totals()["queries"], played.totals()["cost"]) == (114, cost[TRAIN][batch].sum())
    assert played.learner.labels.answered[batch].mean() == pytest.approx(0.7, abs=0.1)
    assert sorted(played.ask(2)) == np.flatnonzero(~played.learner.labels.answered).tolist()


def test_costs_reach_the_strategy():
    cost = np.random.default_rng(0).uniform(1, 2, len(y))
    played, (batch,) = replay(1, strategy=lambda pool: -pool.cost, cost=cost)
    assert cost[TRAIN][batch].max() < cost[TRAIN][~played.learner.labels.answered].min()


def test_the_calendar_never_knows_or_asks_beyond_today():
    longest = y["time"].max()
    entry = np.where(np.arange(len(y)) % 2, longest, 0)
    played = Replay(make_run(oracle="calendar", entry=entry), TRAIN)
    for number in range(11):
        today = longest * (0.4 + 0.16 * number)
        if number:
            played.answer(played.ask(number))
        labels = played.learner.labels
        assert (labels.time + entry[TRAIN] <= today + 1e-9)[labels.answered].all()
    assert labels.answered[entry[TRAIN] > 0].any()


def test_a_round_fits_one_model(monkeypatch):
    fits, fit = [], RandomSurvivalForest._fit
    monkeypatch.setattr(RandomSurvivalForest, "_fit", lambda *given: fits.append(1) or fit(*given))
    make_run("variance+density", oracle=WindowOracle(), rounds=6).play()
    assert len(fits) == 7
