"""A cohort with its final outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from survquery._types import Outcome


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A cohort with one row a subject. It unpacks as ``X, y``.

    Attributes
    ----------
    name : str
        What results and reports call the cohort.
    X : DataFrame of shape (n, n_features)
        The predictors: numbers and categories, with NaN where a value is missing.
    y : structured array of shape (n,)
        The outcomes, as from :func:`survquery.make_outcome`.
    source : str
        Where the data and their description come from.
    """

    name: str
    X: pd.DataFrame
    y: Outcome
    source: str = ""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def __repr__(self) -> str:
        subjects, predictors = self.X.shape
        events = self.y["event"].sum()
        return f"<Dataset {self.name!r}: {subjects:,} subjects, {predictors:,} predictors, {events:,} events>"
