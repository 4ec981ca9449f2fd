"""Strategies: functions that score each subject of a :class:`Pool`. The highest is asked first.

The first line of a strategy's docstring is the reason given for its picks, unless it returns a
:class:`Ranking` with a reason for each.
"""

from survquery.errors import unknown_name
from survquery.strategies import customary, paper
from survquery.strategies.information import information
from survquery.strategies.pool import Pool, Ranking, Strategy

_PAPER: dict[str, Strategy] = {
    "random": paper.random,
    "uncertainty": paper.uncertainty,
    "variance": paper.variance,
    "uncertainty+density": paper.uncertainty_density,
    "variance+density": paper.variance_density,
}
PAPER_STRATEGIES = tuple(_PAPER)
STRATEGIES: dict[str, Strategy] = {
    "default": information,
    **_PAPER,
    "longest-overdue": customary.longest_overdue,
    "highest-risk": customary.highest_risk,
}


def find_strategy(strategy: str | Strategy) -> Strategy:
    """The function for a name; a function stands for itself."""
    if callable(strategy):
        return strategy
    if strategy not in STRATEGIES:
        raise unknown_name("strategy", strategy, STRATEGIES)
    return STRATEGIES[strategy]


__all__ = ["PAPER_STRATEGIES", "STRATEGIES", "Pool", "Ranking", "Strategy", "find_strategy"]
