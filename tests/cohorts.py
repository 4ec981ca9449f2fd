"""Small cohorts for tests."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from survquery import make_outcome


def outcome(text):
    """``"2e 4c"`` is an event at time 2 and a censoring at time 4."""
    return make_outcome(
        [float(word[:-1]) for word in text.split()], [word[-1] == "e" for word in text.split()]
    )


def generated(n, n_columns=4, seed=0):
    """Risk rises with the first column and falls with the second. float32 holds every value exactly."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, n_columns)).astype(np.float32).astype(float)
    event_time = random.exponential(np.exp(X[:, 1] / 2 - X[:, 0]))
    censoring_time = random.exponential(2.0, n)
    return X, make_outcome(np.minimum(event_time, censoring_time), event_time <= censoring_time)


def messy(n, seed=0):
    """A frame with text, categories, flags and missing values."""
    X, y = generated(n, seed=seed)
    frame = pd.DataFrame(
        {
            "age": np.where(X[:, 3] > 1, np.nan, X[:, 0]),
            "stage": pd.cut(X[:, 1], [-9, -1, 0, 1, 9], labels=["IV", "I", "III", "II"]),
            "site": np.where(X[:, 2] > 0.5, "north", np.where(X[:, 2] < -0.5, "south", None)),
            "smoker": pd.array(np.where(X[:, 3] < -1, None, X[:, 3] > 0), dtype="boolean"),
        }
    )
    return frame, y


@st.composite
def tied_cohorts(draw, max_rows=30, missing=False):
    """``X, y, weight`` with many ties, times of 0 and perhaps no event."""
    n, n_columns = draw(st.integers(2, max_rows)), draw(st.integers(1, 3))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = random.integers(draw(st.sampled_from([2, 5, 100])), size=(n, n_columns)).astype(float)
    if missing:
        X[random.random(X.shape) < 0.25] = np.nan
    time = random.integers(draw(st.sampled_from([1, 3, 8, 100])), size=n)
    event = random.random(n) < draw(st.sampled_from([0.1, 0.6, 1.0]))
    weight = 1 + 3 * random.random(n) if draw(st.booleans()) else np.ones(n)
    return X, make_outcome(time, event), weight
