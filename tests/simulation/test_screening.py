import numpy as np
import pytest

from survquery import make_outcome, simulate
from survquery.datasets import Dataset, make_synthetic
from survquery.simulation import screen
from tests.simulation.cohorts import X, y


def test_each_criterion_is_judged_on_the_papers_protocol():
    strong = make_synthetic(1000, random_state=1)
    noise = Dataset("noise", strong.X[::-1], strong.y)
    plain = Dataset("plain", strong.X[["x5"]] > 0, make_outcome(2 - (strong.X["x5"] > 0), np.ones(1000)))
    rare = Dataset("rare", X, make_outcome(y["time"], np.arange(len(y)) < 4))
    table = screen([strong, noise, plain, Dataset("small", X, y), rare]).set_index("dataset")

    assert table.index[table["passes"]].tolist() == ["synthetic"]
    assert table["enough_subjects"].tolist() == [True, True, True, False, False]
    assert table["good_start"].tolist()[:3] == [True, False, True]
    assert not table.loc["plain", "enough_gain"]
    assert "4 events are too few" in table.loc["rare", "problem"]
    summary = simulate(strong, preset="paper", strategies="random", rounds=1).summary
    scores = table.loc["synthetic", ["start_c_index", "full_c_index"]]
    assert scores.tolist() == pytest.approx(summary["start_c_index"].tolist())
