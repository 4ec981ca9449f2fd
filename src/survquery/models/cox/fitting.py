"""A penalised Cox model that needs no tuning."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from survquery._threads import blocks
from survquery._types import FloatArray, IntArray
from survquery.models.cox.basis import Basis
from survquery.models.cox.likelihood import BLOCK_ROWS, Evaluation, RiskSets, maximise, weighted_products
from survquery.models.features import Features

#: The prior variance of a term that has passed a score test.
ADMITTED_VARIANCE = 0.05
#: The most single columns (of wide data) and products that can be admitted.
MAX_SINGLES, MAX_PRODUCTS = 256, 16


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of the basis, then the single columns and the products that have proved themselves."""

    basis: Basis
    singles: IntArray
    #: Pairs of earlier terms; shape (2, n_products).
    products: IntArray

    def __call__(self, features: Features) -> FloatArray:
        """Shape (n, n_terms)."""
        terms = np.empty((len(features), len(self.sources)))
        for part in blocks(len(features), BLOCK_ROWS):
            terms[part] = self._block(features[part])
        return terms

    def _block(self, features: Features) -> FloatArray:
        terms = self.basis.terms(features)
        if len(self.singles):
            terms = np.hstack([terms, self.basis.columns(features.values)[:, self.singles]])
        if self.products.size:
            terms = np.hstack([terms, terms[:, self.products[0]] * terms[:, self.products[1]]])
        return terms

    @cached_property
    def sources(self) -> IntArray:
        """For each term, the column of ``X`` that it comes from, or -1 if it comes from several."""
        singles = self.basis.expansion.sources[self.singles]
        return np.concatenate([self.basis.sources, singles, np.full(self.products.shape[1], -1)])

    @property
    def prior_variance(self) -> FloatArray:
        """Of each term's coefficient."""
        n_admitted = len(self.singles) + self.products.shape[1]
        return np.append(self.basis.prior_variance, np.full(n_admitted, ADMITTED_VARIANCE))


@dataclass(frozen=True, eq=False)
class Cox:
    """A fitted model."""

    terms: Terms
    coefficients: FloatArray
    #: What the training set says about the coefficients, and their covariance given it and the prior.
    information: FloatArray
    covariance: FloatArray
    #: The terms' mean, weighted by expected events. Only differences from it carry information.
    centre: FloatArray

    def score(self, features: Features) -> FloatArray:
        """Log hazard ratios. Unlike a matrix product, ``einsum`` gives a row the same result in any table."""
        parts = (self.terms(features[part]) for part in blocks(len(features), BLOCK_ROWS))
        return np.concatenate([[], *(np.einsum("ij,j->i", terms, self.coefficients) for terms in parts)])


def fit_cox(features: Features, sets: RiskSets) -> tuple[Cox, FloatArray]:
    """The model, and each row's score as if it had been left out, in the order of ``sets``."""
    features, basis = features[sets.order], Basis.of(features)
    chosen = Terms(basis, np.empty(0, dtype=np.intp), np.empty((2, 0), dtype=np.intp))
    terms, cox, at = _fit(chosen, features, sets, np.empty(0))

    if basis.components is not None:
        chosen = replace(chosen, singles=_significant_columns(basis, features, sets, at))
        terms, cox, at = _fit(chosen, features, sets, cox.coefficients)
    slopes = np.r_[: basis.n_slopes, len(basis.sources) : terms.shape[1]]
    products = slopes[_significant_products(terms, slopes, sets, at)]
    if products.size:
        del terms
        terms, cox, at = _fit(replace(chosen, products=products), features, sets, cox.coefficients)

    # One Newton step away from each row undoes its own pull on its score.
    centred = (terms[part] - cox.centre for part in blocks(len(terms), BLOCK_ROWS))
    leverage = np.concatenate([np.einsum("ij,ij->i", rows @ cox.covariance, rows) for rows in centred])
    pull = leverage * (sets.observed - at.expected) / np.maximum(1 - leverage * at.expected, 0.1)
    return cox, terms @ cox.coefficients - pull


def _fit(
    chosen: Terms, features: Features, sets: RiskSets, start: FloatArray
) -> tuple[FloatArray, Cox, Evaluation]:
    terms, sources = chosen(features), chosen.sources
    groups = np.where(sources < 0, sources.max() + 1 + np.arange(len(sources)), sources)
    start = np.append(start, np.zeros(len(sources) - len(start)))
    coefficients, covariance, information, at = maximise(
        sets, terms, chosen.prior_variance, groups=groups, start=start
    )
    centre = at.expected @ terms / (at.expected.sum() or 1.0)
    return terms, Cox(chosen, coefficients, information, covariance, centre), at


def _residuals(sets: RiskSets, at: Evaluation) -> tuple[FloatArray, FloatArray]:
    """Martingale residuals and their variances: half expected, half observed, to be safe with few events."""
    residual = sets.observed - at.expected
    return residual, (at.expected + residual**2) / 2


def _significant_columns(basis: Basis, features: Features, sets: RiskSets, at: Evaluation) -> IntArray:
    residual, variance = _residuals(sets, at)
    scores, variances = np.zeros((2, len(basis.knots)))
    for part in blocks(len(features), BLOCK_ROWS):
        columns = basis.columns(features[part].values)
        scores += residual[part] @ columns
        variances += variance[part] @ columns**2
    return _passing(scores, variances, MAX_SINGLES)


def _significant_products(terms: FloatArray, slopes: IntArray, sets: RiskSets, at: Evaluation) -> IntArray:
    residual, variance = _residuals(sets, at)
    scores, variances = np.zeros((2, len(slopes), len(slopes)))
    for part in blocks(len(terms), BLOCK_ROWS):
        block = terms[part, slopes]
        scores += (block.T * residual[part]) @ block
        variances += weighted_products(block**2, variance[part])
    pairs = np.triu_indices(len(slopes))
    return np.array(pairs)[:, _passing(scores[pairs], variances[pairs], MAX_PRODUCTS)]


def _passing(scores: FloatArray, variances: FloatArray, most: int) -> IntArray:
    """The strongest candidates whose score test exceeds what the best of so many idle ones would reach."""
    statistic = scores**2 / (variances + 1e-9)
    passing = np.flatnonzero(statistic > 2 * np.log(len(scores) + 1) + 4)
    return passing[np.argsort(-statistic[passing], kind="stable")[:most]]
