"""What a strategy sees, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from survquery._types import FloatArray, IntArray
from survquery.errors import InputError
from survquery.metrics.curves import unwrap
from survquery.models import Features
from survquery.outcome import Labels

NO_EVENTS_NOTE = "No event is known yet, so subjects are asked at random."


class NoEventsYetError(Exception):
    """A strategy asked for a model before any event was known. The learner then asks at random."""


@dataclass(frozen=True, eq=False)
class Pool:
    """The subjects that can be asked now, and everything revealed so far.

    Arrays have one value for each subject of the pool. Whatever needs the model is computed on first use.

    Attributes
    ----------
    rows : ndarray of int
        Their positions in the cohort.
    until : ndarray of float or None
        The latest time that a query could reveal, where that is known.
    cost : ndarray of float
        The cost of a query; 1 unless given.
    batch_size : int
        How many will be asked.
    random : numpy.random.Generator
        Seeded afresh for each state of the labels.
    cohort : Features
        The predictors of every subject.
    labels : Labels
        What is known of every subject.
    n_threads : int
    """

    rows: IntArray
    until: FloatArray | None
    cost: FloatArray
    batch_size: int
    random: np.random.Generator
    cohort: Features
    labels: Labels
    n_threads: int
    _fitted_model: Callable[[], Any]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def features(self) -> Features:
        """Their predictors, to pass to the model."""
        return self.cohort[self.rows]

    @property
    def X(self) -> Any:
        """Their predictors, as the learner was given them."""
        return self.features.original

    @cached_property
    def training_features(self) -> Features:
        """The predictors of the subjects who have answered."""
        return self.cohort[self.labels.answered]

    @cached_property
    def survived(self) -> FloatArray:
        """The time that each is known to have survived; NaN if it never answered."""
        return self.labels.event_free_until[self.rows]

    @property
    def model(self) -> Any:
        """The model, fitted to all answers so far."""
        if not self.labels.event.any():
            raise NoEventsYetError
        return self._fitted_model()

    @cached_property
    def risk(self) -> FloatArray:
        """Each one's risk, conditional on ``survived``."""
        return self.model.predict(self.features, survived=self.survived)

    @cached_property
    def training_risk(self) -> FloatArray:
        """The unconditional risk of each subject who has answered."""
        return self.model.predict(self.training_features)

    def tree_risks(self, part: slice = slice(None)) -> FloatArray:
        """Each tree's conditional risk for the pool, or a part of it; shape (n, n_trees)."""
        if not hasattr(self.model, "predict_per_tree"):
            inner = unwrap(getattr(self.model, "estimator", self.model))[0]
            raise InputError(
                f"This strategy needs a committee of trees, and {type(inner).__name__} has none. "
                "Use a forest as the model, or a strategy such as 'default' or 'uncertainty'."
            )
        return self.model.predict_per_tree(self.features[part], survived=self.survived[part])


class Ranking(NamedTuple):
    """Scores with reasons, which a strategy may return in place of bare scores."""

    #: The highest is asked first.
    scores: FloatArray
    #: Given the positions in the pool of those picked, a short sentence for each.
    explain: Callable[[IntArray], list[str]]
    #: Anything that users should know about the batch as a whole.
    note: str | None = None

    @classmethod
    def alike(cls, scores: FloatArray, reason: str, note: str | None = None) -> "Ranking":
        """A ranking whose picks all have one reason."""
        return cls(scores, lambda chosen: [reason] * len(chosen), note)


Strategy = Callable[[Pool], FloatArray | Ranking]


def highest(scores: FloatArray, n: int, random: np.random.Generator) -> IntArray:
    """Positions of the ``n`` highest scores, best first, with ties broken at random."""
    n = min(n, len(scores))
    contenders = random.permutation(np.flatnonzero(scores >= np.partition(scores, -n)[-n]))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]
