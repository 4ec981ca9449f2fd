"""Every random choice of a simulation, as a function of the seed and of what is being chosen.

Nothing here knows of models or strategies, so all of them meet the same folds, starting labels and draws.
"""

import warnings
from enum import IntEnum

import numpy as np
from sklearn.model_selection import StratifiedKFold

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.outcome import Labels

MIN_START_EVENTS = 3


class Purpose(IntEnum):
    """Each has a random stream of its own. Renumbering them would change every result."""

    FOLDS = 1
    ENTRY = 2
    START = 3
    LEARNER = 4
    ANSWER = 5
    FAILURE = 6


def derive_seed(seed: int, purpose: Purpose, *where: int) -> int:
    """A 32-bit seed for one purpose, in one repeat or fold."""
    return int(np.random.SeedSequence(seed, spawn_key=(purpose, *where)).generate_state(1)[0])


def split(event: BoolArray, folds: int, fold: int, seed: int) -> tuple[IntArray, IntArray]:
    """The training and test rows of one fold, stratified by event."""
    with warnings.catch_warnings():
        # A cohort with hardly any censoring is fine.
        warnings.filterwarnings("ignore", "The least populated class")
        splits = StratifiedKFold(folds, shuffle=True, random_state=seed).split(event, event)
        return next(rows for number, rows in enumerate(splits) if number == fold)


def starting_rows(labels: Labels, size: int, seed: int) -> IntArray:
    """A sample of the answered subjects, stratified by event, with at least 3 events if there are 3."""
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[labels.answered[order]]
    events, others = order[labels.event[order]], order[~labels.event[order]]
    proportional = round(size * len(events) / max(len(order), 1))
    events = events[: max(proportional, MIN_START_EVENTS)]
    return np.sort(np.concatenate([events, others[: max(size - len(events), 0)]]))


def draws(seed: int, subjects: IntArray, n_queries: IntArray) -> FloatArray:
    """A uniform draw on [0, 1) for each pair of a subject and its number of earlier queries.

    It is the output of SplitMix64 (Steele, Lea and Flood, 2014) at a position made of the two, so no
    table of all subjects by all queries is kept.
    """
    position = (n_queries.astype(np.uint64) << 32) + subjects.astype(np.uint64)
    bits = (position + 1) * 0x9E3779B97F4A7C15 + seed
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits ^ (bits >> 31)) >> 11) / 2.0**53
