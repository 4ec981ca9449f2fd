"""How much a committee disagrees on a subject's rank."""

import numpy as np

from survquery._kernel import advance, kernel
from survquery._types import FloatArray, IntArray


def rank_spread(tree_risks: FloatArray, reference: FloatArray) -> FloatArray:
    """For each row, the standard deviation over trees of the number of reference risks up to its own."""
    distinct, counts = np.unique(reference, return_counts=True)
    # An even grid over the reference risks narrows each search down to a few of them.
    n_cells = 4 * len(distinct)
    scale = n_cells / max(float(np.ptp(distinct)), 1e-200)
    cells = ((distinct - distinct[0]) * scale).astype(np.intp)
    cell_start = np.searchsorted(cells, np.arange(n_cells + 3))
    sums = np.zeros((2, len(tree_risks)))
    by_tree = np.ascontiguousarray(tree_risks.T, dtype=np.float64)
    ranks = np.append(0.0, counts.cumsum())
    _sum_ranks(by_tree, np.append(distinct, np.inf), ranks, cell_start, scale, sums[0], sums[1])
    return np.sqrt(np.maximum(len(by_tree) * sums[1] - sums[0] ** 2, 0.0)) / len(by_tree)


@kernel
def _sum_ranks(
    by_tree: FloatArray,
    distinct: FloatArray,
    ranks: FloatArray,
    cell_start: IntArray,
    scale: float,
    total: FloatArray,
    squares: FloatArray,
) -> None:
    for tree in range(len(by_tree)):
        for row in range(len(total)):
            risk = by_tree[tree, row]
            position = (risk - distinct[0]) * scale
            cell = np.uint32(min(position, len(cell_start) - 2.0) if position > 0 else 0.0)
            low, span = cell_start[cell], cell_start[cell + 1] - cell_start[cell]
            while span > 2:
                half = span >> 1
                low = advance(low, half, distinct[np.uint64(low + half - 1)] <= risk)
                span -= half
            low += distinct[np.uint64(low)] <= risk
            low += distinct[np.uint64(low)] <= risk
            total[row] += ranks[np.uint64(low)]
            squares[row] += ranks[np.uint64(low)] ** 2
