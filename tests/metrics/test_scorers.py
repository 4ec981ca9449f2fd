import pickle

import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis

from survquery import RandomSurvivalForest, metrics
from tests.cohorts import generated


@pytest.mark.parametrize(
    "scorer",
    [
        metrics.concordance_scorer(),
        metrics.uno_concordance_scorer(1.0),
        metrics.brier_scorer(0.5),
        metrics.integrated_brier_scorer([0.2, 0.5, 1.0]),
    ],
)
def test_a_search_over_a_pipeline_prefers_the_model_that_learns(scorer):
    X, y = generated(300)
    pipeline = make_pipeline(StandardScaler(), RandomSurvivalForest(20, random_state=0))
    grid = {"randomsurvivalforest__max_depth": [0, 4]}
    search = GridSearchCV(
        pipeline, grid, scoring=pickle.loads(pickle.dumps(scorer)), cv=2, error_score="raise"
    )
    assert search.fit(X, y).best_index_ == 1
    assert scorer(search, X, y) == scorer(search.best_estimator_, X, y)


def test_brier_scorers_take_scikit_survivals_models():
    X, y = generated(100)
    cox = CoxPHSurvivalAnalysis().fit(X, y)
    survival = [curve(0.5) for curve in cox.predict_survival_function(X)]
    assert metrics.brier_scorer(0.5)(cox, X, y) == pytest.approx(-metrics.brier_score(y, y, survival, 0.5)[0])
