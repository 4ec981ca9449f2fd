"""Small cohorts and models that the simulation's tests share."""

from pathlib import Path

import numpy as np

from survquery import RandomSurvivalForest, make_outcome
from survquery.datasets import make_synthetic
from survquery.simulation.cohorts import gather
from survquery.simulation.plan import PRESETS, Part
from survquery.simulation.run import Run

X, y = make_synthetic(150, random_state=0)
SMALL = {"small": RandomSurvivalForest(n_estimators=5)}
QUICK = {"models": SMALL, "strategies": ["random", "variance"], "rounds": 4, "folds": 2, "batch_size": 10}


def with_other_events():
    """The same cohort, with half of its censorings turned into competing events."""
    return make_outcome(y["time"], y["event"], other_event=~y["event"] & (np.arange(len(y)) % 2 == 0))


def make_run(strategy="random", model=SMALL["small"], outcome=y, cost=None, entry=None, **settings):
    (cohort,) = gather(X, outcome, cost=cost, entry=entry)
    protocol = PRESETS["default"].protocol(**{"rounds": 10, "batch_size": 10} | settings)
    return Run(cohort, protocol, Part("model", model), Part("strategy", strategy), 0, 0)


def write_cohort(path="cohort.csv", **columns):
    X.assign(**{"time": y["time"], "event": y["event"].astype(int)} | columns).to_csv(path, index=False)
    return path


def contents(folder):
    """Every file under a folder, hidden ones too."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
