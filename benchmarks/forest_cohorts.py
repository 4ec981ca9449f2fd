"""The cohorts on which forests are timed, as the complete numeric matrices that every peer accepts."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from survquery import load_dataset, make_outcome
from survquery.datasets import make_synthetic

COHORTS = ["grace", "Framingham", "NHANES", "generated"]


def load(name, seed=0):
    X, y = (
        make_synthetic(62_500, n_features=20, random_state=seed)
        if name == "generated"
        else load_dataset(name)
    )
    X = pd.get_dummies(X, drop_first=True, dtype=float)
    # rftvc refuses a time of 0, and scikit-survival works in float32.
    return X.fillna(X.median()).to_numpy(np.float32).astype(float), make_outcome(y["time"] + 1e-3, y["event"])


def split(name, seed):
    """``X_train, X_test, y_train, y_test``, with a fifth of the rows for the test."""
    X, y = load(name, seed)
    return train_test_split(X, y, test_size=0.2, stratify=y["event"], random_state=seed)
