"""The cohorts on which forests are timed, as the complete numeric matrices that every peer accepts."""

import numpy as np
import pandas as pd
from shapes import SHAPES, generate
from sklearn.model_selection import train_test_split

from survquery import load_dataset, make_outcome
from survquery.datasets import make_synthetic

COHORTS = ["grace", "Framingham", "NHANES", "generated"]


def load(name, seed=0):
    if name in SHAPES:
        X, y = generate(name, 25_000, seed)
        # A column for each of 1,000 levels would only slow the peers down.
        X = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    elif name == "generated":
        X, y = make_synthetic(62_500, n_features=20, random_state=seed)
    else:
        X, y = load_dataset(name)
    X = pd.get_dummies(X, drop_first=True, dtype=float)
    # rftvc refuses a time of 0, and scikit-survival works in float32.
    return X.fillna(X.median()).to_numpy(np.float32).astype(float), make_outcome(y["time"] + 1e-3, y["event"])


def split(name, seed, native=False):
    """``X_train, X_test, y_train, y_test``, with a fifth of the rows for the test.

    With ``native``, a generated shape keeps its categories and missing values.
    """
    X, y = load(name, seed)
    if native and name in ("1,000 levels", "a third missing"):
        X, _ = generate(name, len(y), seed)
    return train_test_split(X, y, test_size=0.2, stratify=y["event"], random_state=seed)
