"""A whole study in memory, for fits and estimates."""

from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import numpy as np

from survquery._types import BoolArray, FloatArray
from survquery.outcome import Labels
from survquery.study.clock import to_day
from survquery.study.database import plain_rows
from survquery.study.drawing import Result
from survquery.study.ledger import Ledger
from survquery.study.predictors import read_predictors
from survquery.study.settings import Settings, read_budget
from survquery.study.worklists import summarise_worklists

if TYPE_CHECKING:
    import pandas as pd

    from survquery.learner import ActiveLearner

_WORKLIST = np.dtype([("number", "i8"), ("day", "f8"), ("queries", "i8"), ("cost", "f8"), ("open", "i8")])


class Snapshot(Ledger):
    """A :class:`Ledger` of every subject, with their IDs and predictors. It never changes.

    Attributes
    ----------
    ids : object ndarray of shape (n,)
    X : DataFrame
        The predictors, as numbers and categories.
    worklists : structured ndarray
        Each worklist's ``number``, ``day``, printed ``queries`` that were not cancelled, their ``cost``,
        and how many are ``open``.
    budget : Budget
    """

    def __init__(self, db: Connection, today: int) -> None:
        super().__init__(db, today)
        self.ids = np.array(
            [id for (id,) in plain_rows(db, "SELECT id FROM subject ORDER BY number")], dtype=object
        )
        self.X = read_predictors(db)
        self.budget = read_budget(db, self.settings)
        self.worklists = np.array(
            [
                (w.number, to_day(w.day), w.queries - w.cancelled, w.cost, w.open)
                for w in summarise_worklists(db)
            ],
            dtype=_WORKLIST,
        )

    @cached_property
    def missed_until(self) -> FloatArray:
        """For the lost and not reached, the time that their last attempt would have revealed; else NaN."""
        made = self.queries[self.by_rule & (self.queries["result"] != Result.OPEN)]
        day = np.full(len(self), np.nan)
        np.fmax.at(day, made["row"], made["day"])
        until = np.fmin(np.where(np.isnan(day), self.today, day) - self.entry, self.limit)
        return np.where(self.lost | self.not_reached, np.maximum(until, self.labels.time), np.nan)


def make_learner(
    X: "pd.DataFrame", labels: Labels, among: BoolArray, settings: Settings, n_jobs: int | None
) -> "ActiveLearner":
    """The study's learner, told the ``labels`` of the subjects ``among`` and of no others."""
    from survquery.learner import ActiveLearner

    learner: Any = ActiveLearner(
        X, strategy=settings.strategy, model=settings.model, random_state=settings.seed, n_jobs=n_jobs
    )
    rows = np.flatnonzero(among & labels.answered)
    if len(rows):
        told = labels[rows]
        learner.tell(
            rows, told.time, told.event, told.exhausted, earliest=told.earliest, other_event=told.other_event
        )
    return learner
