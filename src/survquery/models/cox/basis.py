"""The terms of the Cox model. They are learned from predictors alone, so unlabelled subjects help."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from survquery._kernel import advance, kernel
from survquery._threads import blocks
from survquery._types import FloatArray, IntArray
from survquery.models.cox.likelihood import BLOCK_ROWS
from survquery.models.expansion import Expansion, summary_rows
from survquery.models.features import Features

#: The prior variance of the log hazard ratio, shared out among the columns.
PRIOR_VARIANCE = 0.2
#: The prior variance of a bend, against that of its column's slope.
BEND_VARIANCE = 0.3
#: Where a column's effect may bend, in standard deviations, if at most ``MAX_BENT`` columns can.
BENDS = (-0.8, 0.0, 0.8)
MAX_BENT = 60
#: Beyond this many columns, the terms are their leading principal components.
MAX_COLUMNS = 256
N_COMPONENTS = 128
#: A cohort's terms are kept between rounds if they take no more than this many numbers.
_CACHED_CELLS = 20_000_000
_KNOT_SHARES = np.linspace(0.005, 0.995, 45)
#: Knots are padded to 2 to this power, so that every search in ``_interpolate`` takes this many steps.
_KNOT_BITS = 6


@dataclass(frozen=True, eq=False)
class Basis:
    """Each column on a common scale, then bends in the numeric ones.

    A number's scale is halfway between its own and its normal score, and flat in the far tails, so that
    neither skew nor an outlier dominates. An indicator is not standardised, so a rare level is shrunk more.
    """

    expansion: Expansion
    #: For each column of the expansion, a piecewise linear map to its scale: the places, levels and slopes
    #: of its knots, the last repeated to fill shape (n_columns, 3, n_knots).
    knots: FloatArray
    #: For each bend: its column, its place, and the intercept and slope that make it orthogonal to that.
    bent: IntArray
    bends: FloatArray
    #: For wide data, shape (n_columns, n_components).
    components: FloatArray | None

    @classmethod
    def of(cls, features: Features) -> "Basis":
        """The basis of the whole cohort that ``features`` belongs to."""
        expansion = Expansion.of(features)
        return features.derived(cls, lambda: cls._learn(expansion, summary_rows(features.cohort)))

    @classmethod
    def _learn(cls, expansion: Expansion, values: FloatArray) -> Self:
        scales = [_scale(column) for column in np.sort(expansion.apply(values).T)]
        knots = np.array([_padded(*scale) for scale in scales])
        columns = cls(expansion, knots, np.empty(0, np.intp), np.empty((3, 0)), None).columns(values)
        components = None
        curved = np.flatnonzero([len(places) > 2 for places, _ in scales])
        if len(knots) > MAX_COLUMNS:
            components = randomized_svd(columns, min(N_COMPONENTS, len(columns)), n_iter=2, random_state=0)[
                2
            ].T
        if len(knots) > MAX_COLUMNS or len(curved) > MAX_BENT:
            curved = curved[:0]
        bent, places = curved.repeat(len(BENDS)), np.tile(BENDS, len(curved))
        distance = np.abs(columns[:, bent] - places)
        bends = np.array([places, distance.mean(axis=0), (distance * columns[:, bent]).mean(axis=0)])
        return cls(expansion, knots, bent, bends, components)

    @property
    def n_slopes(self) -> int:
        """The number of terms before the bends."""
        return len(self.knots) if self.components is None else self.components.shape[1]

    @property
    def sources(self) -> IntArray:
        """For each term, the column of ``X`` that it comes from, or -1 for a principal component."""
        if self.components is not None:
            return np.full(self.n_slopes, -1)
        return np.append(self.expansion.sources, self.expansion.sources[self.bent])

    @property
    def prior_variance(self) -> FloatArray:
        """Of each term's coefficient."""
        share = PRIOR_VARIANCE / max(len(set(self.expansion.sources)), 1)
        return share * np.repeat([1.0, BEND_VARIANCE], [self.n_slopes, len(self.bent)])

    def columns(self, values: FloatArray) -> FloatArray:
        """The expansion's columns for some encoded rows, each on its scale."""
        columns = self.expansion.apply(values)
        _interpolate(columns, self.knots)
        return columns

    def terms(self, features: Features) -> FloatArray:
        """Shape (n, n_terms), with a mean of about 0 in the cohort."""
        if len(features.cohort) * (self.n_slopes + len(self.bent)) > _CACHED_CELLS:
            return self._terms(features.values)
        return features.select(features.derived(self, lambda: self._terms(features.cohort)))

    def _terms(self, values: FloatArray) -> FloatArray:
        terms = np.empty((len(values), self.n_slopes + len(self.bent)))
        place, intercept, slope = self.bends
        for part in blocks(len(values), BLOCK_ROWS):
            columns, block = self.columns(values[part]), terms[part]
            block[:, : self.n_slopes] = columns if self.components is None else columns @ self.components
            bent = columns[:, self.bent]
            block[:, self.n_slopes :] = np.abs(bent - place) - intercept - slope * bent
        return terms


def _scale(ordered: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Knots that map a sorted column to its scale."""
    places = np.unique(ordered[(_KNOT_SHARES * len(ordered)).astype(np.intp)])
    if len(places) == 1:
        places = np.unique(ordered[[0, -1]])
    span = (places - places[0]) / (np.ptp(places) or 1.0)
    if len(places) <= 2:
        return places, 2 * (span - np.interp(ordered, places, span).mean())
    rank = (np.searchsorted(ordered, places) + np.searchsorted(ordered, places, side="right")) / 2

    def standardised(levels: FloatArray) -> FloatArray:
        mapped = np.interp(ordered, places, levels)
        return (levels - mapped.mean()) / mapped.std()

    return places, standardised(standardised(span) + standardised(ndtri((rank + 0.5) / (len(ordered) + 1))))


def _padded(places: FloatArray, levels: FloatArray) -> FloatArray:
    slopes = np.append(np.diff(levels) / np.maximum(np.diff(places), 1e-300), 0.0)
    return np.array([places, levels, slopes]).take(np.arange(2**_KNOT_BITS), axis=1, mode="clip")


@kernel
def _interpolate(columns: FloatArray, knots: FloatArray) -> None:
    """``np.interp`` on every column, in place. A search of fixed length leaves no branch to guess."""
    for first in range(0, len(columns), 16):
        rows = columns[first : first + 16]
        for column in range(len(knots)):
            places, levels, slopes = knots[column, 0], knots[column, 1], knots[column, 2]
            for row in range(len(rows)):
                value, knot = max(rows[row, column], places[0]), 0
                for bit in range(_KNOT_BITS - 1, -1, -1):
                    half = 1 << bit
                    knot = advance(knot, half, places[knot + half] <= value)
                rows[row, column] = slopes[knot] * (value - places[knot]) + levels[knot]
