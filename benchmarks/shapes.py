"""Generated cohorts of awkward shapes. The plain one has 20 numeric columns, and no tied times."""

import numpy as np
import pandas as pd

from survquery import make_outcome

SHAPES = ["plain", "500 columns", "1,000 levels", "1% events", "heavy ties", "a third missing"]


def generate(shape, n, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 500 if shape == "500 columns" else 20)).round(4)).add_prefix("x")
    log_hazard = (X["x0"] - X["x1"].abs() + X["x2"] * (X["x3"] > 0)).to_numpy(copy=True)
    if shape == "1,000 levels":
        level = random.integers(1000, size=n)
        X["x19"] = pd.Categorical.from_codes(level, [f"site {number}" for number in range(1000)])
        log_hazard += random.normal(0, 0.5, 1000)[level]
    if shape == "a third missing":
        X = X.mask(random.random(X.shape) < 1 / 3)
    event_time = random.exponential(np.exp(-log_hazard))
    censoring_time = random.exponential(0.009 if shape == "1% events" else 2.0, n)
    time = np.minimum(event_time, censoring_time)
    return X, make_outcome(
        np.ceil(2 * time).clip(max=10) if shape == "heavy ties" else time, event_time <= time
    )
