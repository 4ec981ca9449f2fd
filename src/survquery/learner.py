"""The active learning loop that simulations and live studies share."""

import warnings
import zlib
from copy import copy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from survquery._threads import thread_count
from survquery._types import IntArray
from survquery.errors import ContradictionError, InputError
from survquery.models import Features, SurvivalModel, make_model
from survquery.models.competing import adapt_to
from survquery.models.seeds import Seed, draw_seeds
from survquery.outcome import Labels, as_numbers
from survquery.strategies import Pool, Ranking, Strategy, find_strategy, paper
from survquery.strategies.pool import NO_EVENTS_NOTE, NoEventsYetError, highest


class Batch(NamedTuple):
    """The subjects to ask next, best first."""

    #: Positions in ``X``.
    rows: IntArray
    #: Why each was picked.
    reasons: list[str]
    #: Anything that users should know about the batch as a whole.
    note: str | None = None


class ActiveLearner:
    """Choose whom to follow up, learn from the answers, and choose again.

    A subject can be asked many times. It enters the training set with its first answer, and leaves the
    pool once it is exhausted. Picks depend on the seed and on the labels as they are now, not on the order
    in which they came.

    Parameters
    ----------
    X : array-like or data frame of shape (n, n_features)
        The predictors of the whole cohort.
    strategy : str or callable, default="default"
        A name in ``survquery.strategies.STRATEGIES``, or a function from a ``Pool`` to scores.
    model : str or estimator, default="default"
        ``"default"``, ``"forest"`` (the paper's) or an estimator, which is copied.
    random_state : int, Generator or RandomState, optional
        Seeds the strategy, ties, and a model that has no seed of its own.
    n_jobs : int, optional
        Threads; -1 is every core. Picks do not depend on it.
    """

    def __init__(
        self,
        X: Any,
        strategy: str | Strategy = "default",
        model: Any = "default",
        *,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self._strategy = find_strategy(strategy)
        self._seed, model_seed = (int(seed) for seed in draw_seeds(random_state, 2))
        self._model = make_model(model, random_state=model_seed % 2**31, n_jobs=n_jobs)
        self._n_jobs = n_jobs
        self._cohort = Features.encode(copy(X))
        self._labels = Labels.unknown(len(self._cohort))
        self._fitted: SurvivalModel | None = None

    @property
    def labels(self) -> Labels:
        """A copy of what is known of each subject: ``time``, ``event``, ``exhausted`` and so on."""
        return self._labels.copy()

    @property
    def model_(self) -> SurvivalModel | None:
        """The model, fitted on first use to the answers so far; None while there are none."""
        if self._fitted is None and self._labels.answered.any():
            y = self._labels.outcome()
            self._fitted = adapt_to(clone(self._model), y).fit(self._cohort[self._labels.answered], y)
        return self._fitted

    def encode(self, X: Any) -> Features:
        """Encode other subjects once, for ``model_`` to predict on them round after round."""
        return Features.encode(X, self._cohort.encoder)

    def tell(
        self,
        rows: ArrayLike,
        time: ArrayLike,
        event: ArrayLike,
        exhausted: ArrayLike,
        *,
        earliest: ArrayLike | None = None,
        other_event: ArrayLike | None = None,
    ) -> None:
        """Record answers: all of them or, if any is refused, none.

        Each argument after ``rows`` is one value for all, or one for each row.

        Parameters
        ----------
        rows : array-like of int
            Positions in ``X``, each at most once.
        time : array-like of float
            The time of the event, or up to which the subject is event-free.
        event : array-like of bool
        exhausted : array-like of bool
            Whether no query can reveal more. It must be true with an event.
        earliest, other_event : array-like, optional
            As for :func:`survquery.make_outcome`.

        Raises
        ------
        ContradictionError
            If an answer disagrees with the subject's label.
        """
        positions = self._positions(rows, "rows")
        distinct, counts = np.unique(positions, return_counts=True)
        if len(distinct) < len(positions):
            raise InputError(
                f"rows holds {distinct[counts.argmax()]} twice. Give one answer a subject at a time."
            )
        given = {
            "time": time,
            "event": event,
            "exhausted": exhausted,
            "earliest": earliest,
            "other_event": other_event,
        }
        try:
            answers = Labels.from_answers(
                **{
                    name: _one_each(values, len(positions), name)
                    for name, values in given.items()
                    if values is not None
                }
            )
        except InputError as error:
            raise InputError(f"Among the answers, {error} Nothing was recorded.") from None
        known = self._labels[positions]
        refused = np.flatnonzero(known.conflicts(answers))
        if len(refused):
            at = refused[0]
            raise ContradictionError(
                f"Row {positions[at]}: the answer ({answers.describe(at)}) contradicts what is known "
                f"({known.describe(at)}). Nothing was recorded."
            )
        if len(positions):
            self._labels[positions] = known.merged(answers)
            self._fitted = None

    def ask(
        self,
        n: int,
        eligible: ArrayLike | None = None,
        cost: ArrayLike | None = None,
        until: ArrayLike | None = None,
    ) -> IntArray:
        """The positions in ``X`` of up to ``n`` subjects to ask next, best first. This changes no state.

        While no event is known there is nothing to learn from, so it asks at random and warns.

        Parameters
        ----------
        n : int
        eligible : array-like of bool or int, optional
            A mask over ``X``, or positions in it. Exhausted subjects are never asked.
        cost : float or array-like of shape (len(X),), optional
            The cost of a query.
        until : float or array-like of shape (len(X),), optional
            The latest time that a query could reveal. It must not be derived from outcomes. A subject
            who is already known up to that time is not asked.
        """
        rows, ranking, _ = self._rank(n, eligible, cost, until)
        if ranking.note:
            warnings.warn(ranking.note, stacklevel=2)
        return rows

    def pick(
        self,
        n: int,
        eligible: ArrayLike | None = None,
        cost: ArrayLike | None = None,
        until: ArrayLike | None = None,
    ) -> Batch:
        """The picks of :meth:`ask`, each with its reason."""
        rows, ranking, chosen = self._rank(n, eligible, cost, until)
        reasons = list(ranking.explain(chosen))
        if len(reasons) != len(rows):
            raise InputError(
                f"The strategy gave {len(reasons)} reasons for {len(rows)} picks. Give one each."
            )
        return Batch(rows, reasons, ranking.note)

    def _rank(
        self, n: int, eligible: ArrayLike | None, cost: ArrayLike | None, until: ArrayLike | None
    ) -> tuple[IntArray, Ranking, IntArray]:
        """The rows to ask, the strategy's ranking, and those rows' positions in the pool."""
        pool = self._pool(n, eligible, cost, until)
        if not pool.batch_size:
            return pool.rows[:0], Ranking.alike(np.empty(0), ""), pool.rows[:0]
        try:
            ranking = self._strategy(pool)
        except NoEventsYetError:
            ranking = Ranking.alike(
                paper.random(pool), "Drawn at random, as no event is known yet.", NO_EVENTS_NOTE
            )
        if not isinstance(ranking, Ranking):
            reason = (
                (getattr(self._strategy, "func", self._strategy).__doc__ or "").strip().partition("\n")[0]
            )
            ranking = Ranking.alike(ranking, reason or "It is among the strategy's highest scores.")
        scores = as_numbers(ranking.scores, "the strategy's result")
        if len(scores) != len(pool) or np.isnan(scores).any():
            raise InputError(
                f"A strategy must return a score for each of the pool's {len(pool)} subjects, and no NaN."
            )
        chosen = highest(scores, pool.batch_size, pool.random)
        return pool.rows[chosen], ranking, chosen

    def _pool(
        self, n: int, eligible: ArrayLike | None, cost: ArrayLike | None, until: ArrayLike | None
    ) -> Pool:
        if not isinstance(n, Integral) or int(n) < 0:
            raise InputError(f"n is {n!r}, but must be a whole number of 0 or more.")
        labels = self.labels
        is_open = ~labels.exhausted
        if eligible is not None:
            allowed = np.zeros(len(labels), dtype=bool)
            allowed[self._positions(eligible, "eligible")] = True
            is_open &= allowed
        costs = as_numbers(_one_each(1.0 if cost is None else cost, len(labels), "cost"), "cost")
        if not (np.isfinite(costs) & (costs >= 0))[is_open].all():
            raise InputError("cost must be finite, and 0 or more, for every subject who can be asked.")
        limits = None
        if until is not None:
            limits = as_numbers(_one_each(until, len(labels), "until"), "until")
            if np.isnan(limits[is_open]).any():
                raise InputError(
                    "until is NaN for a subject who can be asked. Give a time, or inf for no limit."
                )
            is_open &= np.where(labels.answered, limits > labels.time, limits >= 0)
        rows = np.flatnonzero(is_open)
        state = [
            zlib.crc32(values) for values in (labels.answered, labels.time, labels.event, labels.exhausted)
        ]
        return Pool(
            rows=rows,
            until=None if limits is None else limits[rows],
            cost=costs[rows],
            batch_size=min(int(n), len(rows)),
            random=np.random.default_rng([self._seed, *state]),
            cohort=self._cohort,
            labels=labels,
            n_threads=thread_count(self._n_jobs),
            _fitted_model=lambda: self.model_,
        )

    def _positions(self, rows: ArrayLike, name: str) -> IntArray:
        given, n = np.atleast_1d(rows), len(self._labels)
        if given.shape == (n,) and (given.dtype.kind == "b" or (n > 2 and np.isin(given, (0, 1)).all())):
            return np.flatnonzero(given)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise InputError(f"{name} must be positions in X, or a true/false for each of its {n} rows.")
        outside = given[(given < 0) | (given >= n)]
        if len(outside):
            raise InputError(f"{name} holds {outside[0]}, but positions in X run from 0 to {n - 1}.")
        return given.astype(np.intp)


def _one_each(values: ArrayLike, n: int, name: str) -> Any:
    array = np.asarray(values)
    if array.ndim and array.shape != (n,):
        raise InputError(f"{name} has shape {array.shape}. Give one value for all, or {n} values.")
    return array if array.ndim else np.full(n, array)
