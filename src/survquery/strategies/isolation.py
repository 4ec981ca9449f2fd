"""An isolation forest (Liu, Ting and Zhou, 2008), stored and read like the survival forest's trees.

scikit-learn's takes longer to set up than a whole round on a small cohort.
"""

from math import ceil, log2

import numpy as np

from survquery._kernel import kernel
from survquery._types import FloatArray, IntArray
from survquery.models.expansion import Expansion
from survquery.models.trees.layout import TEST_BITS, Trees, allocate
from survquery.models.trees.reading import mean_leaf_value
from survquery.strategies.pool import Pool

N_TREES = 100
SAMPLE_SIZE = 256


def abnormality(pool: Pool) -> FloatArray:
    """How unlike the subjects who have answered each one of the pool is, from 0 to 1."""
    expansion = Expansion.of(pool.cohort)
    training, candidates = expansion.matrix(pool.training_features), expansion.matrix(pool.features)
    return isolation_scores(training, candidates, pool.random, pool.n_threads)


def isolation_scores(
    training: FloatArray, candidates: FloatArray, random: np.random.Generator, n_threads: int = 1
) -> FloatArray:
    """``2 ** -(mean path length / expected path length)`` of each candidate. Higher is more abnormal."""
    size = min(len(training), SAMPLE_SIZE)
    # The expected depth at which a binary search among so many rows fails.
    counts = np.arange(3, size + 1)
    expected = np.append(
        [0.0, 0.0, 1.0], 2 * (np.log(counts - 1) + np.euler_gamma) - 2 * (counts - 1) / counts
    )
    max_depth = ceil(log2(max(size, 2)))
    trees = allocate(N_TREES, 2 * size)
    rows, columns = (np.arange(length, dtype=np.uint32) for length in training.shape)
    stack = np.empty((max_depth + 2, 4), dtype=np.int64)
    _grow(training, size, max_depth, expected, random, rows, columns, stack, trees)
    return 2 ** -(mean_leaf_value(trees, candidates, n_threads) / (expected[size] or 1.0))


@kernel
def _grow(
    values: FloatArray,
    size: int,
    max_depth: int,
    expected: FloatArray,
    random: np.random.Generator,
    rows: IntArray,
    columns: IntArray,
    stack: IntArray,
    trees: Trees,
) -> None:
    for tree in range(len(trees.starts) - 1):
        for i in range(size):
            other = i + int(random.random() * (len(rows) - i))
            rows[i], rows[other] = rows[other], rows[i]
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, size, 0
        n_waiting, n_nodes = 1, 1
        while n_waiting:
            n_waiting -= 1
            node = trees.nodes[trees.starts[tree, 0] + stack[n_waiting, 0]]
            start, stop, depth = stack[n_waiting, 1], stack[n_waiting, 2], stack[n_waiting, 3]
            inside = rows[start:stop]
            column, low, high = np.uint32(0), 0.0, 0.0
            for drawn in range(len(columns) if len(inside) > 1 and depth < max_depth else 0):
                other = drawn + int(random.random() * (len(columns) - drawn))
                column = columns[other]
                columns[other], columns[drawn] = columns[drawn], column
                low = high = values[inside[0], column]
                for i in range(len(inside)):
                    low, high = min(low, values[inside[i], column]), max(high, values[inside[i], column])
                if low < high:
                    break
            if low == high:
                node["value"], node["test"], node["child"] = depth + expected[len(inside)], 0, -1
                continue
            threshold = low + random.random() * (high - low)
            threshold = threshold if threshold < high else low
            n_left = 0
            for i in range(len(inside)):
                row = inside[i]
                inside[i], inside[n_left] = inside[n_left], row
                n_left += values[row, column] <= threshold
            node["value"], node["test"], node["child"] = threshold, column << TEST_BITS, n_nodes
            for side in range(2):
                waiting = stack[n_waiting + side]
                waiting[0], waiting[3] = n_nodes + side, depth + 1
                waiting[1], waiting[2] = (start + n_left, stop) if side else (start, start + n_left)
            n_waiting += 2
            n_nodes += 2
        trees.starts[tree + 1, 0] = trees.starts[tree, 0] + n_nodes
