"""Send rows down trees, and read risks and curves off the leaves that they reach.

Sums run over trees in order, row by row, so a result depends neither on threads nor on other rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from survquery._kernel import advance, kernel, subkernel
from survquery._threads import blocks, map_threads
from survquery._types import FloatArray, IntArray
from survquery.models.trees.layout import CATEGORICAL, MISSING_GOES_RIGHT, TEST_BITS, Trees

Leaves = NDArray[np.uint32]

#: Rows go down a tree together, a level at a time, so that their memory reads overlap.
LANES = 128
_NARROW = 100


def read_leaves(
    trees: Trees, values: FloatArray, n_threads: int, read: Callable[[slice, Leaves], None]
) -> None:
    """Call ``read`` with each block of rows and its leaves, of shape (n_trees, rows).

    A block's rows and one tree should both stay in the cache. Larger trees get longer blocks, unless rows
    are so wide that they are dearer to fetch again than the nodes are.
    """
    longest = max(65_536 // values.shape[1], LANES)
    if values.shape[1] <= _NARROW:
        longest = max(longest, int(trees.starts[-1, 0]) // trees.n_trees // 4)
    longest = min(longest, 8_000_000 // trees.n_trees)
    n_threads = n_threads if len(values) * trees.n_trees > 20_000 else 1

    def read_block(block: slice) -> None:
        leaves = np.empty((trees.n_trees, block.stop - block.start), dtype=np.uint32)
        _find_leaves(trees, values[block], np.empty(LANES, dtype=np.uint32), leaves)
        read(block, leaves)

    map_threads(read_block, blocks(len(values), longest, n_threads), n_threads)


def mean_leaf_value(
    trees: Trees, values: FloatArray, n_threads: int, n_past: IntArray | None = None
) -> FloatArray:
    """The mean over trees of the risk in each row's leaf. ``n_past`` is as for :func:`tree_risks`."""
    total = np.zeros(len(values))
    past = np.zeros(len(values), dtype=np.intp) if n_past is None else n_past

    def read(block: slice, leaves: Leaves) -> None:
        tree_risks(trees, leaves, past[block], np.empty((0, 0)), total[block])

    read_leaves(trees, values, n_threads, read)
    return total / trees.n_trees


@kernel
def _find_leaves(trees: Trees, values: FloatArray, moving: Leaves, leaves: Leaves) -> None:
    for tree in range(len(leaves)):
        nodes = trees.nodes[trees.starts[tree, 0] :]
        masks = trees.masks[trees.starts[tree, 1] : trees.starts[tree + 1, 1]]
        for first in range(0, len(values), LANES):
            at, rows = leaves[tree, first : first + LANES], values[first : first + LANES]
            for lane in range(len(at)):
                moving[lane], at[lane] = lane, 0
            n_moving = len(at) if nodes[0]["child"] >= 0 else 0
            while n_moving:
                # Two copies of the step are compiled, and the one without categories is lighter.
                if len(masks):
                    n_moving = _step_down(nodes, masks, rows, at, moving[:n_moving], True)
                else:
                    n_moving = _step_down(nodes, masks, rows, at, moving[:n_moving], False)


@subkernel
def _step_down(
    nodes: NDArray[np.void],
    masks: NDArray[np.uint64],
    values: FloatArray,
    at: Leaves,
    moving: Leaves,
    with_categories: bool,
) -> Any:
    """Move rows down a level, and keep in ``moving`` those not yet in a leaf."""
    kept = np.uint64(0)
    for lane in range(len(moving)):
        row = moving[lane]
        node = nodes[at[row]]
        test = np.int64(node["test"])
        value = values[row, test >> TEST_BITS]
        right = np.int64(value > node["value"]) | (np.isnan(value) & test & MISSING_GOES_RIGHT)
        if with_categories and test & CATEGORICAL:
            level = np.int64(value if value > 0 else 0.0)
            word = masks[np.uint64(np.int64(node["value"]) + (level >> 6))]
            right = np.int64(word >> np.uint64(level & 63)) & 1
        child = np.uint32(node["child"] + right)
        at[row], moving[kept] = child, row
        kept += np.uint64(nodes[child]["child"] >= 0)
    return np.int64(kept)


@subkernel
def _first_jump_from(jump_time: Leaves, start: int, stop: int, position: int) -> int:
    """The first of the jumps from ``start`` to ``stop`` at or after an event time; ``stop`` if none is."""
    span = stop - start
    while span > 1:
        half = span >> 1
        start = advance(start, half, jump_time[np.uint64(start + half - 1)] < position)
        span -= half
    return start + (span > 0 and jump_time[np.uint64(start)] < position)


@kernel
def tree_risks(trees: Trees, leaves: Leaves, n_past: IntArray, risks: FloatArray, total: FloatArray) -> None:
    """Add each row's risks to ``total``, and keep them by tree if ``risks`` has rows.

    ``n_past`` is the number of the training set's event times that each row has survived.
    """
    for tree in range(len(leaves)):
        nodes, first = trees.nodes[trees.starts[tree, 0] :], trees.starts[tree, 2]
        for row in range(len(total)):
            leaf = nodes[leaves[tree, row]]
            risk = leaf["value"]
            if n_past[row]:
                start = first + ~leaf["child"]
                jump = _first_jump_from(trees.jump_time, start, start + leaf["test"], n_past[row])
                risk = trees.later_risk[jump] if jump < start + leaf["test"] else 0.0
            total[row] += risk
            if len(risks):
                risks[tree, row] = risk


@kernel
def leaf_curves(
    trees: Trees,
    leaves: Leaves,
    n_past: IntArray,
    column_of: IntArray,
    n_reached: IntArray,
    survival: bool,
    curves: FloatArray,
) -> None:
    """Fill ``curves``, which starts at zero, with mean conditional survival or cumulative hazard.

    Column ``k`` is read after ``n_reached[k]`` event times, and ``column_of`` is the first column that
    each event time affects. Changes are put in their columns and summed afterwards. Survival is summed
    from the end, out of what is still to be lost, so that a tiny ``S(survived)`` keeps its precision.
    """
    n_trees, n_columns = len(leaves), curves.shape[1]
    levels = trees.survival if survival else trees.hazard
    for row in range(len(curves)):
        curve = curves[row]
        at_end = 0.0
        for tree in range(n_trees):
            leaf = trees.nodes[trees.starts[tree, 0] + leaves[tree, row]]
            start = trees.starts[tree, 2] + ~leaf["child"]
            stop, jump = start + leaf["test"], start
            if n_past[row]:
                jump = _first_jump_from(trees.jump_time, start, stop, n_past[row])
            level = levels[jump - 1] if jump > start else 1.0 * survival
            skipping = stop - jump > 8 * n_columns
            while jump < stop:
                column = column_of[trees.jump_time[np.uint64(jump)]]
                if column == n_columns:
                    break
                if skipping:
                    jump = _first_jump_from(trees.jump_time, jump, stop, n_reached[column])
                else:
                    jump += 1
                curve[np.uint64(column)] += levels[np.uint64(jump - 1)] - level
                level = levels[np.uint64(jump - 1)]
            at_end += level
        if survival:
            remaining = at_end
            for column in range(n_columns - 1, -1, -1):
                lost = -curve[column]
                curve[column] = remaining
                remaining += lost
            for column in range(n_columns):
                curve[column] = curve[column] / remaining if remaining > 0 else 1.0
        else:
            gained = 0.0
            for column in range(n_columns):
                gained += curve[column]
                curve[column] = gained / n_trees
