"""The cohorts on which the defaults are judged. None of them was used to choose the defaults."""

import numpy as np
import pandas as pd

from survquery import load_dataset, make_outcome
from survquery.datasets import Dataset, list_datasets


def held_out():
    """Every SurvSet cohort of 500 to 3,000 subjects that the paper did not use, then one generated cohort."""
    listed = list_datasets().query("problem == '' and not paper and 500 <= subjects <= 3000", engine="python")
    return [*map(load_dataset, listed["dataset"]), interactions_only()]


def interactions_only(n=1000, seed=0):
    """Two products of columns set the hazard, so no column matters on its own."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 6))
    event_time = random.weibull(1.2, n) * np.exp(-X[:, 0] * X[:, 1] - np.sign(X[:, 2] * X[:, 3]) / 2)
    censoring_time = random.uniform(0, 3, n)
    y = make_outcome(np.minimum(event_time, censoring_time), event_time <= censoring_time)
    return Dataset("interactions", pd.DataFrame(X).add_prefix("x"), y)
