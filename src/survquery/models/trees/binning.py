"""Replace each value by the number of its bin, once per cohort."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from survquery._kernel import advance, kernel
from survquery._threads import blocks, map_threads
from survquery._types import BoolArray, FloatArray, IntArray

#: The most bins that a code can name. Up to here, every distinct value can have its own.
MAX_BINS = 65_535


class Bins(NamedTuple):
    """Binned predictors. Bin 0 holds the missing values, and a category's levels are its bins."""

    #: Shape (n_columns, n).
    codes: NDArray[np.uint16]
    categorical: BoolArray
    #: Where each column starts in ``bounds``; shape (n_columns + 1,).
    starts: IntArray
    #: The smallest and largest value in each bin; shape (total bins, 2).
    bounds: FloatArray


def make_bins(values: FloatArray, n_levels: IntArray, max_bins: int, n_threads: int) -> Bins:
    """Cut each numeric column into at most ``max_bins`` bins of about equal size."""
    n, n_columns = values.shape
    codes = np.empty((n_columns, n), dtype=np.uint16)
    categorical = n_levels > 2  # A threshold parts two levels just as well, and faster.

    def bin_columns(block: slice) -> list[FloatArray]:
        found = []
        for position, column in enumerate(np.array(values[:, block].T, order="C"), block.start):
            if categorical[position]:
                codes[position] = np.nan_to_num(column)
                found.append(np.zeros((n_levels[position] + 1, 2)))
            else:
                bounds = np.full((min(n, max_bins) + 1, 2), -np.inf)
                found.append(bounds[: _bin_column(column, np.sort(column), bounds, codes[position])])
        return found

    n_threads = n_threads if values.size > 50_000 else 1
    parts = map_threads(bin_columns, blocks(n_columns, 8, n_threads), n_threads)
    bounds = [column for part in parts for column in part]
    return Bins(codes, categorical, np.cumsum([0, *map(len, bounds)]), np.concatenate(bounds))


@kernel
def _bin_column(
    column: FloatArray, ordered: FloatArray, bounds: FloatArray, codes: NDArray[np.uint16]
) -> int:
    """Fill ``bounds`` and ``codes``, and return the number of bins, that of missing values included."""
    n = len(ordered)
    while n and np.isnan(ordered[n - 1]):
        n -= 1
    n_distinct = min(n, 1)
    for i in range(1, n):
        n_distinct += ordered[i] != ordered[i - 1]

    n_bins, first = 1, 0
    for i in range(n):
        if i + 1 == n or ordered[i + 1] != ordered[i]:
            n_distinct -= 1
            free = len(bounds) - n_bins
            if n_distinct < free or (i + 1 - first) * free >= n - first:
                bounds[n_bins, 0], bounds[n_bins, 1] = ordered[first], ordered[i]
                n_bins, first = n_bins + 1, i + 1

    # A binary search for all rows in step, which leaves the processor no branch to guess.
    for i in range(len(codes)):
        codes[i] = 0
    span = n_bins
    while span > 1:
        half = np.uint64(span // 2)
        for i in range(len(codes)):
            code = np.uint64(codes[i])
            codes[i] = advance(code, half, bounds[code + half, 0] <= column[i])
        span -= span // 2
    return n_bins
