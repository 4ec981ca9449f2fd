"""What the tree grower is given: the sample, the rules, and room to work in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.models.trees.binning import Bins

Positions = NDArray[np.uint32]
Records = NDArray[Any]

#: In a larger sample, subtrees of up to this many rows and codes are grown on a compact copy.
PART_ROWS, PART_CODES = 16_000, 2_000_000


def _record(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float64) for name in names], align=True)


#: A row of a node. ``time`` is the position of the latest event time at which it is at risk.
ROW = np.dtype([("residual", "f8"), ("exposure", "f8"), ("weight", "f8"), ("time", "u4")], align=True)
#: An event time of a node. ``events`` counts later times too; the last three sum over earlier ones too.
TIME = _record("key", "at_risk", "events", "hazard", "linear", "quadratic")
#: Sums over the rows of a bin.
SUMS = _record("residual", "exposure", "count")


class Sample(NamedTuple):
    """The training rows, in descending order of ``keys``."""

    #: As in :class:`Bins`.
    codes: NDArray[np.uint16]
    categorical: BoolArray
    starts: IntArray
    bounds: FloatArray
    #: Twice the number of event times up to the row's time, plus 1 if it is censored.
    keys: Positions
    weight: FloatArray
    n_times: int
    #: ``codes`` with each row's side by side, to copy subtrees from. Empty where that would not pay.
    by_row: NDArray[np.uint16]

    @classmethod
    def of(cls, bins: Bins, rows: IntArray, keys: IntArray, weight: FloatArray, n_times: int) -> "Sample":
        """Take some rows of a binned cohort, in the order given."""
        codes = bins.codes.take(rows, axis=1)
        by_row = codes.T.copy() if len(rows) > PART_ROWS else np.empty((0, len(codes)), np.uint16)
        return cls(codes, *bins[1:], keys.astype(np.uint32), weight, n_times, by_row)

    @property
    def most_bins(self) -> int:
        """The largest number of bins in a column."""
        return int(np.diff(self.starts).max())


class Rules(NamedTuple):
    """When and how nodes split."""

    exact: bool
    max_depth: int
    min_split: int
    min_leaf: int
    max_features: int


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    # The sample with this tree's weights, and room for a copy of one subtree's rows.
    whole: Sample
    part: Sample
    # The in-bag rows, node after node.
    rows: Positions
    spare: Positions
    # For the node at hand. Its event times run from the latest to the earliest.
    node: Records
    times: Records
    pair_tree: FloatArray
    # By bin, and left at zero between uses.
    histogram: Records
    occupied: NDArray[np.uint64]
    # By place among the bins that hold rows of the node.
    order: Positions
    best_order: Positions
    pair_sums: FloatArray
    # By bin: a level's sort key, and where the bin's rows start.
    ratio: FloatArray
    bin_start: Positions
    # The shuffled columns, the nodes that wait their turn, and the random stream.
    columns: Positions
    stack: IntArray
    state: NDArray[np.uint64]

    @classmethod
    def for_sample(cls, sample: Sample) -> "Workspace":
        """Room for any node of the sample."""
        (n_columns, n), n_bins, n_times = sample.codes.shape, sample.most_bins, sample.n_times + 2
        n_part = min(PART_ROWS, PART_CODES // n_columns, len(sample.by_row) // 8)
        codes, keys = np.empty((n_columns, n_part), np.uint16), np.empty(n_part, np.uint32)
        return cls(
            whole=sample._replace(weight=np.empty(n)),
            part=sample._replace(codes=codes, keys=keys, weight=np.empty(n_part)),
            rows=np.empty(n + 1, np.uint32),
            spare=np.empty(n + 1, np.uint32),
            node=np.empty(n, ROW),
            times=np.empty(n_times, TIME),
            pair_tree=np.empty(6 * n_times),
            histogram=np.zeros(n_bins, SUMS),
            occupied=np.zeros(n_bins // 64 + 1, np.uint64),
            order=np.empty(n_bins + 1, np.uint32),
            best_order=np.empty(n_bins, np.uint32),
            pair_sums=np.empty(n_bins),
            ratio=np.empty(n_bins),
            bin_start=np.empty(n_bins, np.uint32),
            columns=np.empty(n_columns, np.uint32),
            stack=np.empty((n + 1, 4), np.int64),
            state=np.empty(1, np.uint64),
        )
