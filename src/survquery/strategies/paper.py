"""The five strategies of Dedja, Nakano and Vens (2023)."""

import numpy as np

from survquery._threads import blocks
from survquery._types import FloatArray
from survquery.strategies.isolation import abnormality
from survquery.strategies.pool import Pool
from survquery.strategies.ranks import rank_spread

#: The weight of abnormality in the two density strategies.
BETA = 1.0
#: Subjects whose risks by tree are held at once.
_BLOCK_ROWS = 20_000


def random(pool: Pool) -> FloatArray:
    """Drawn at random."""
    return pool.random.random(len(pool))


def uncertainty(pool: Pool) -> FloatArray:
    """Its risk is close to the average of those who have answered."""
    return -np.abs(pool.risk - pool.training_risk.mean())


def variance(pool: Pool) -> FloatArray:
    """The trees disagree on how its risk ranks."""
    parts = blocks(len(pool), _BLOCK_ROWS)
    return np.concatenate([rank_spread(pool.tree_risks(part), pool.training_risk) for part in parts])


def uncertainty_density(pool: Pool) -> FloatArray:
    """It scores highly on having an average risk and being unlike those who have answered."""
    return _minmax(uncertainty(pool)) + BETA * _minmax(abnormality(pool))


def variance_density(pool: Pool) -> FloatArray:
    """It scores highly on disagreement among the trees and being unlike those who have answered."""
    return _minmax(variance(pool)) + BETA * _minmax(abnormality(pool))


def _minmax(scores: FloatArray) -> FloatArray:
    return (scores - scores.min()) / (np.ptp(scores) or 1.0)
