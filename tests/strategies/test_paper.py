import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.ensemble import IsolationForest

from survquery import ActiveLearner, RandomSurvivalForest
from survquery.strategies import STRATEGIES, paper
from survquery.strategies.isolation import isolation_scores
from survquery.strategies.ranks import rank_spread
from tests.cohorts import generated, tied_cohorts


@pytest.fixture
def pool():
    X, y = generated(120)
    seen = []
    learner = ActiveLearner(
        X, lambda pool: seen.append(pool) or pool.cost, RandomSurvivalForest(15), random_state=0
    )
    learner.tell(np.arange(60), y["time"][:60], y["event"][:60], y["event"][:60])
    learner.ask(1, until=np.linspace(20, 30, 120))
    return seen[0]


def slow_rank_spread(tree_risks, reference):
    return (tree_risks[:, :, None] >= reference).sum(axis=2).std(axis=1)


def test_scores_follow_their_formulas(pool):
    X, y = generated(120)
    survived = np.where(pool.rows < 60, y["time"][pool.rows], np.nan)
    training = pool.model.predict(X[:60])
    by_tree = pool.model.predict_per_tree(X[pool.rows], survived)
    assert_allclose(paper.uncertainty(pool), -np.abs(by_tree.mean(axis=1) - training.mean()))
    assert_allclose(paper.variance(pool), slow_rank_spread(by_tree, training))
    assert_allclose(STRATEGIES["highest-risk"](pool), pool.model.predict(X[pool.rows]))
    assert_allclose(STRATEGIES["longest-overdue"](pool), pool.until - np.nan_to_num(survived))


@pytest.mark.parametrize("name", ["uncertainty", "variance"])
def test_density_adds_abnormality_on_the_same_scale(pool, name):
    plain = STRATEGIES[name](pool)
    added = STRATEGIES[f"{name}+density"](pool) - (plain - plain.min()) / np.ptp(plain)
    assert (added.min(), added.max()) == pytest.approx((0, 1))
    assert np.corrcoef(added, np.linalg.norm(pool.X, axis=1))[0, 1] > 0.8


@given(tied_cohorts())
def test_rank_spread_with_ties_and_skew(cohort):
    X, y, _ = cohort
    assert_allclose(rank_spread(X**4, y["time"] ** 4), slow_rank_spread(X**4, y["time"] ** 4), atol=1e-9)


@pytest.mark.parametrize("n", [40, 600])
def test_isolation_agrees_with_scikit_learn(n):
    training, candidates = generated(n)[0].round(), generated(200, seed=1)[0] * 1.5
    ours = np.mean(
        [isolation_scores(training, candidates, np.random.default_rng(seed)) for seed in range(5)], axis=0
    )
    assert_allclose(
        ours,
        -IsolationForest(n_estimators=300, random_state=0).fit(training).score_samples(candidates),
        atol=0.035,
    )
