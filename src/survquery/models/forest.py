"""The random survival forest."""

import threading
from collections.abc import Callable
from math import ceil, floor, log2, sqrt
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from survquery._threads import blocks, map_threads, thread_count
from survquery._types import FloatArray, IntArray, Outcome
from survquery.errors import InputError, LimitError, unknown_name
from survquery.metrics import concordance_index
from survquery.models.base import SurvivalModel
from survquery.models.features import Features
from survquery.models.seeds import Seed, draw_seeds
from survquery.models.trees import layout
from survquery.models.trees.binning import MAX_BINS, make_bins
from survquery.models.trees.growing import grow_trees
from survquery.models.trees.reading import Leaves, leaf_curves, mean_leaf_value, read_leaves, tree_risks
from survquery.models.trees.workspace import Rules, Sample, Workspace
from survquery.outcome import split_outcome

MAX_TREES = 100_000
_BINS = {"fast": 255, "logrank": MAX_BINS}
#: Rows times trees that a thread takes on at once: enough to hide the overhead, and few enough for Ctrl-C.
_BLOCK_SIZE = 400_000


class RandomSurvivalForest(SurvivalModel):
    """A random survival forest whose predictions can be conditional on the time survived.

    Each leaf holds the Kaplan-Meier and Nelson-Aalen curves of its rows, and the forest averages them.
    A split sends missing values to whichever side is better, and parts a category's levels into any two
    groups. A missing value or a level that a node never saw goes with its larger child, and a level
    that the forest never saw counts as missing.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_depth : int, optional
        By default, nodes split for as long as the other limits allow.
    min_samples_split, min_samples_leaf : int or float, default=6 and 3
        The fewest distinct in-bag rows that a node needs in order to split, and that a leaf must hold.
        A float is a share of the rows.
    max_features : "sqrt", "log2", int, float or None, default="sqrt"
        Columns tried at each node. A float is a share of them, and None is all.
    bootstrap : bool, default=True
        Whether each tree gets a bootstrap sample rather than every row.
    criterion : "fast" or "logrank", default="fast"
        ``"logrank"`` is the exact log-rank statistic at every threshold (up to 65,535 a column).
        ``"fast"`` approximates its variance, and tries 255 quantiles a column.
    oob_score : bool, default=False
        Whether to score each training row with the trees that did not see it.
    n_jobs : int, optional
        Threads; -1 is every core. Results do not depend on it.
    random_state : int, Generator or RandomState, optional

    Attributes
    ----------
    oob_prediction_ : ndarray of shape (n,)
        Out-of-bag risks; NaN for a row that every tree saw. Only with ``oob_score``.
    oob_score_ : float
        Harrell's concordance index of those risks.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 6,
        min_samples_leaf: float = 3,
        max_features: str | float | None = "sqrt",
        bootstrap: bool = True,
        criterion: str = "fast",
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.criterion = criterion
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_per_tree(self, X: Any, survived: ArrayLike | None = None) -> FloatArray:
        """Each tree's risk, of shape (n, n_estimators). :meth:`predict` is its mean over trees."""
        features, since = self._subjects(X, survived)
        n_past, risks = self._n_past(since), np.empty((self.trees_.n_trees, len(features)))

        def read(block: slice, leaves: Leaves) -> None:
            risks[:, block] = self._leaf_risks(leaves, n_past[block])

        read_leaves(self.trees_, features.values, thread_count(self.n_jobs), read)
        return risks.T

    def _fit(self, features: Features, y: Outcome, weight: FloatArray) -> None:
        time, event = split_outcome(y)
        rules, n_threads = self._rules(*features.shape), thread_count(self.n_jobs)
        max_bins = _BINS[self.criterion]
        bins = features.derived(
            ("bins", max_bins),
            lambda: make_bins(features.cohort, features.encoder.n_levels, max_bins, n_threads),
        )
        rows = np.argsort(-time, kind="stable")
        rows = rows[weight[rows] > 0]
        keys = 2 * np.searchsorted(self.event_times_, time[rows], side="right") + ~event[rows]
        events_last = np.argsort(-keys, kind="stable")
        rows, keys = rows[events_last], keys[events_last]
        sample = Sample.of(bins, features.positions[rows], keys, weight[rows], len(self.event_times_))

        bags = np.full((self.n_estimators, len(rows)), not self.bootstrap, dtype=np.uint8)
        self.trees_ = _grow(sample, rules, draw_seeds(self.random_state, self.n_estimators), bags, n_threads)
        if self.oob_score:
            # A row without weight is in no bag.
            self.oob_prediction_ = np.empty(len(y))
            self.oob_prediction_[rows] = self._out_of_bag_risk(features[rows], bags)
            unused = features[weight == 0]
            self.oob_prediction_[weight == 0] = self._risk(unused, np.full(len(unused), -np.inf))
            judged = rows[~np.isnan(self.oob_prediction_[rows])]
            self.oob_score_ = concordance_index(y[judged], self.oob_prediction_[judged])

    def _rules(self, n: int, n_columns: int) -> Rules:
        if self.criterion not in _BINS:
            raise unknown_name("criterion", self.criterion, _BINS)
        if self.oob_score and not self.bootstrap:
            raise InputError("oob_score needs bootstrap=True: without it, no row is out of bag.")
        if _count("n_estimators", self.n_estimators, 1) > MAX_TREES:
            raise LimitError(f"n_estimators is {self.n_estimators:,}, and the limit is {MAX_TREES:,}.")
        min_leaf = _count("min_samples_leaf", self.min_samples_leaf, 1, n)
        return Rules(
            exact=self.criterion == "logrank",
            max_depth=n if self.max_depth is None else _count("max_depth", self.max_depth, 0),
            min_split=max(_count("min_samples_split", self.min_samples_split, 2, n), 2 * min_leaf),
            min_leaf=min_leaf,
            max_features=self._columns_tried(n_columns),
        )

    def _columns_tried(self, n_columns: int) -> int:
        if isinstance(self.max_features, str):
            named = {"sqrt": sqrt(n_columns), "log2": log2(n_columns)}
            if self.max_features not in named:
                raise unknown_name("max_features", self.max_features, named)
            return max(int(named[self.max_features]), 1)
        if self.max_features is None:
            return n_columns
        return _count("max_features", self.max_features, 1, n_columns, floor)

    def _leaf_risks(self, leaves: Leaves, n_past: IntArray) -> FloatArray:
        risks = np.empty(leaves.shape)
        tree_risks(self.trees_, leaves, n_past, risks, np.zeros(len(n_past)))
        return risks

    def _out_of_bag_risk(self, features: Features, bags: NDArray[np.uint8]) -> FloatArray:
        risk = np.full(len(features), np.nan)

        def read(block: slice, leaves: Leaves) -> None:
            out = bags[:, block] == 0
            risks = self._leaf_risks(leaves, np.zeros(leaves.shape[1], dtype=np.intp))
            risks *= out
            np.divide(risks.sum(axis=0), out.sum(axis=0), out=risk[block], where=out.any(axis=0))

        read_leaves(self.trees_, features.values, thread_count(self.n_jobs), read)
        return risk

    def _risk(self, features: Features, survived: FloatArray) -> FloatArray:
        return mean_leaf_value(
            self.trees_, features.values, thread_count(self.n_jobs), self._n_past(survived)
        )

    def _survival(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self._mean_curves(features, times, survived, survival=True)

    def _cumulative_hazard(self, features: Features, times: FloatArray, survived: FloatArray) -> FloatArray:
        return self._mean_curves(features, times, survived, survival=False)

    def _mean_curves(
        self, features: Features, times: FloatArray, survived: FloatArray, *, survival: bool
    ) -> FloatArray:
        n_past, n_reached = self._n_past(survived), self._n_past(times)
        column_of, curves = np.searchsorted(times, self.event_times_), np.zeros((len(features), len(times)))

        def read(block: slice, leaves: Leaves) -> None:
            leaf_curves(self.trees_, leaves, n_past[block], column_of, n_reached, survival, curves[block])

        read_leaves(self.trees_, features.values, thread_count(self.n_jobs), read)
        return curves


def _grow(
    sample: Sample, rules: Rules, seeds: NDArray[np.uint64], bags: NDArray[np.uint8], n_threads: int
) -> layout.Trees:
    n = len(sample.keys)
    n_leaves = max(min(n // rules.min_leaf, 2 ** min(rules.max_depth, 40)), 1)
    n_masks = n_leaves * (sample.most_bins // 64 + 1) * int(sample.categorical.any())
    n_events = int(np.count_nonzero(sample.keys % 2 == 0))

    per_thread = threading.local()

    def grow_block(block: slice) -> list[Any]:
        if not hasattr(per_thread, "workspace"):
            per_thread.workspace = Workspace.for_sample(sample)
        trees = layout.allocate(len(seeds[block]), 2 * n_leaves, n_masks, n_events)
        grow_trees(sample, rules, seeds[block], bags[block], per_thread.workspace, trees)
        return list(layout.trim(trees))

    n_threads = n_threads if bags.size > 10_000 else 1
    return layout.join(map_threads(grow_block, blocks(len(seeds), _BLOCK_SIZE // n, n_threads), n_threads))


def _count(
    name: str, value: Any, least: int, whole: int | None = None, rounded: Callable[[float], int] = ceil
) -> int:
    """A parameter that is a count or, where there is a ``whole``, a share of it."""
    if isinstance(value, Integral):
        if int(value) >= least:
            return min(int(value), 2**40)  # More changes nothing, and would not fit a kernel's integers.
    elif whole is not None and isinstance(value, Real) and 0 < float(value) <= 1:
        return max(rounded(float(value) * whole), least)
    share = "" if whole is None else ", or a share above 0 and up to 1"
    raise InputError(f"{name} is {value!r}, but must be a whole number of {least} or more{share}.")
