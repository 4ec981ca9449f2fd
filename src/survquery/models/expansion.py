"""A complete numeric matrix, for methods that take neither categories nor missing values."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from survquery._types import FloatArray, IntArray
from survquery.models.features import Features

#: Only a category's most frequent levels get a column of their own.
MAX_INDICATORS = 32
#: Summaries of a larger cohort come from this many evenly spaced rows.
SUMMARY_ROWS = 20_000


def summary_rows(values: NDArray[Any]) -> NDArray[Any]:
    """Enough rows to estimate a column's quantiles and frequencies."""
    return values[:: len(values) // SUMMARY_ROWS + 1]


@dataclass(frozen=True, eq=False)
class Expansion:
    """Numeric columns with their median for missing values, then indicators of levels and of missingness."""

    numeric: IntArray
    medians: FloatArray
    #: For each indicator, its column and its level; NaN for "missing".
    flagged: IntArray
    levels: FloatArray

    @classmethod
    def of(cls, features: Features) -> "Expansion":
        """The expansion of the whole cohort that ``features`` belongs to."""
        return features.derived(
            cls, lambda: cls._learn(summary_rows(features.cohort), features.encoder.n_levels)
        )

    @classmethod
    def _learn(cls, values: FloatArray, n_levels: IntArray) -> Self:
        missing = np.isnan(values)
        numeric = np.flatnonzero(n_levels <= 2)
        indicators = [
            (column, np.nan) for column in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
        ]
        for column in np.flatnonzero(n_levels > 2):
            levels, counts = np.unique(values[~missing[:, column], column], return_counts=True)
            indicators += [
                (column, level) for level in levels[np.argsort(-counts, kind="stable")[:MAX_INDICATORS]]
            ]
        middle = (len(values) - missing[:, numeric].sum(axis=0)) // 2
        medians = np.sort(values[:, numeric], axis=0)[middle, np.arange(len(numeric))]
        flagged, levels = np.array(indicators).reshape(-1, 2).T
        return cls(numeric, np.nan_to_num(medians), flagged.astype(np.intp), levels)

    @property
    def sources(self) -> IntArray:
        """For each column of the matrix, the column of ``X`` that it comes from."""
        return np.concatenate([self.numeric, self.flagged])

    def apply(self, values: FloatArray) -> FloatArray:
        """The matrix for some encoded rows."""
        matrix = values.take(self.sources, axis=1)
        numbers, flags = np.split(matrix, [len(self.numeric)], axis=1)
        np.copyto(numbers, self.medians, where=np.isnan(numbers))
        flags[:] = (flags == self.levels) | (np.isnan(flags) & np.isnan(self.levels))
        return matrix

    def matrix(self, features: Features) -> FloatArray:
        """The matrix for ``features``, computed once for its whole cohort."""
        return features.select(features.derived(self, lambda: self.apply(features.cohort)))
