"""The default strategy: buy the most certainty about the cohort's ranking for the money.

An event in a subject with Cox terms ``z`` adds ``z z'`` to the information on the coefficients, so a
query adds that times its chance ``m`` of finding one. With ``S`` the coefficients' covariance and ``W``
that of the terms in the cohort, the variance of a typical subject's score then falls by::

    m z' S W S z / (1 + m z' S z)

This is I-optimal design. An error along the coefficients themselves changes no ranking, so that
direction is taken out of ``W``. ``S`` is updated as the batch fills, so that picks do not repeat each other.
"""

from typing import Any

import numpy as np

from survquery._threads import blocks, single_threaded_blas
from survquery._types import FloatArray, IntArray
from survquery.models.cox.fitting import Cox, fit_cox
from survquery.models.cox.likelihood import BLOCK_ROWS, RiskSets
from survquery.models.expansion import summary_rows
from survquery.strategies.pool import NO_EVENTS_NOTE, Pool, Ranking, highest
from survquery.strategies.prospects import prospects, revealable
from survquery.strategies.reasons import explain

#: Picks are planned under a wider prior than the model's, so that they also test what it has shrunk away.
PRIOR_WIDENING = 8.0
#: A batch is filled in at most this many steps, from a shortlist.
N_STEPS = 8
SHORTLIST_PER_PICK, SHORTLIST_EXTRA = 8, 200


def information(pool: Pool) -> Ranking:
    """Prefer the queries that are expected to teach the model most for their cost."""
    price = np.maximum(pool.cost, 1e-9 * (pool.cost.max() or 1.0))
    if not pool.labels.event.any():
        return _first_events(pool, price)
    model = getattr(pool.model, "model_", pool.model)
    chance, worth = prospects(pool, model)
    with single_threaded_blas():
        design = _Design(pool, _cox(pool, model))
        parts = blocks(len(pool), BLOCK_ROWS)
        gains = np.concatenate([design.gains(design.terms(part), worth[part]) for part in parts]) / price
        shortlist = highest(gains, SHORTLIST_PER_PICK * pool.batch_size + SHORTLIST_EXTRA, pool.random)
        picks = shortlist[
            _fill_batch(pool, design, design.terms(shortlist), worth[shortlist], price[shortlist])
        ]
    scores = gains / (2 * gains.max() or 1.0)
    scores[picks] = np.arange(len(picks), 0, -1)

    def reasons(chosen: IntArray) -> list[str]:
        return explain(pool, chosen, chance, design.least_known(chosen))

    return Ranking(scores, reasons)


def _first_events(pool: Pool, price: FloatArray) -> Ranking:
    """A draw without replacement, weighted by the follow-up that each query reveals for its cost."""
    scores = revealable(pool) / price / pool.random.exponential(size=len(pool))
    reason = "Drawn at random, favouring long unknown follow-up at a low cost, as no event is known yet."
    return Ranking.alike(scores, reason, NO_EVENTS_NOTE)


def _cox(pool: Pool, model: Any) -> Cox:
    """The default model's own Cox model, or one fitted for the purpose."""
    if isinstance(getattr(model, "cox_", None), Cox):
        return model.cox_
    known = pool.labels[pool.labels.answered]
    sets = RiskSets((known.event_free_until + known.time) / 2, known.event, np.ones(len(known)))
    return fit_cox(pool.training_features, sets)[0]


class _Design:
    """The matrices of the formula above."""

    def __init__(self, pool: Pool, cox: Cox) -> None:
        self._features, self._cox = pool.features, cox
        self._precision = cox.information + np.diag(1 / (PRIOR_WIDENING * cox.terms.prior_variance))
        self._covariance = self._first_covariance = np.linalg.inv(self._precision)
        cohort = cox.terms(pool.cohort[summary_rows(pool.cohort.positions)])
        cohort = cohort - cohort.mean(axis=0)
        spread = cohort.T @ cohort / len(cohort)
        along = spread @ cox.coefficients
        # While the coefficients are small beside their error, their direction is itself in doubt.
        size = along @ cox.coefficients + np.vdot(spread, cox.covariance)
        self._spread = spread - np.outer(along, along) / (size or 1.0)

    def terms(self, positions: IntArray | slice) -> FloatArray:
        return self._cox.terms(self._features[positions]) - self._cox.centre

    def gains(self, terms: FloatArray, worth: FloatArray) -> FloatArray:
        pulled = terms @ self._covariance
        benefit = np.maximum(np.einsum("ij,ij->i", pulled @ self._spread, pulled), 0.0)
        # The trace added lets chance and cost decide among subjects whom the predictors can't tell apart.
        return worth * (benefit + 1e-15) / (1 + worth * np.einsum("ij,ij->i", pulled, terms))

    def add(self, terms: FloatArray, worth: FloatArray) -> None:
        self._precision = self._precision + (terms.T * worth) @ terms
        self._covariance = np.linalg.inv(self._precision)

    def least_known(self, positions: IntArray) -> IntArray:
        """For each subject whose score is less certain than most, the column most to blame; else -1."""
        everybody = self.terms(summary_rows(np.arange(len(self._features))))
        usual = np.median(np.einsum("ij,ij->i", everybody @ self._first_covariance, everybody))
        terms, sources = self.terms(positions), self._cox.terms.sources
        doubt = terms @ self._first_covariance * terms
        by_column = doubt @ (sources[:, None] == np.arange(self._features.shape[1]))
        return np.where(
            (doubt.sum(axis=1) > usual) & (by_column.max(axis=1) > 0), by_column.argmax(axis=1), -1
        )


def _fill_batch(
    pool: Pool, design: _Design, terms: FloatArray, worth: FloatArray, price: FloatArray
) -> IntArray:
    picks = np.empty(0, dtype=np.intp)
    for step in blocks(pool.batch_size, -(-pool.batch_size // N_STEPS)):
        gains = design.gains(terms, worth) / price
        gains[picks] = -np.inf
        best = highest(gains, step.stop - step.start, pool.random)
        picks = np.append(picks, best)
        if len(picks) < pool.batch_size:
            design.add(terms[best], worth[best])
    return picks
