"""Measures of how well predictions agree with follow-up."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery.metrics.brier import brier_score as brier_score
    from survquery.metrics.brier import integrated_brier_score as integrated_brier_score
    from survquery.metrics.concordance import concordance_index as concordance_index
    from survquery.metrics.concordance import uno_concordance_index as uno_concordance_index
    from survquery.metrics.scorers import brier_scorer as brier_scorer
    from survquery.metrics.scorers import concordance_scorer as concordance_scorer
    from survquery.metrics.scorers import integrated_brier_scorer as integrated_brier_scorer
    from survquery.metrics.scorers import uno_concordance_scorer as uno_concordance_scorer

_HOMES = {
    "brier_score": "brier",
    "brier_scorer": "scorers",
    "concordance_index": "concordance",
    "concordance_scorer": "scorers",
    "integrated_brier_score": "brier",
    "integrated_brier_scorer": "scorers",
    "uno_concordance_index": "concordance",
    "uno_concordance_scorer": "scorers",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
