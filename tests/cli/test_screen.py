import json

import numpy as np

from tests.simulation.cohorts import write_cohort, y


def test_screen_says_which_criteria_each_cohort_meets(run):
    rare = write_cohort("rare.csv", event=np.arange(len(y)) < 4)
    result = run("screen", "synthetic-1", write_cohort(), rare, "--jobs", 1)
    _, synthetic, small, unscored = (line.split() for line in result.stdout.splitlines())
    assert synthetic[-4:] == ["yes"] * 4
    assert (small[0], small[-4], small[-1]) == ("cohort", "no", "no")
    assert unscored[3:6] == ["-"] * 3
    assert "rare was not scored: its 4 events are too few" in result.stderr


def test_screen_prints_json(run):
    (row,) = json.loads(run("screen", write_cohort(), "--jobs", 1, "--json").stdout)
    assert (row["dataset"], row["subjects"], row["passes"]) == ("cohort", 150, False)
