"""Survival models: scikit-learn estimators whose predictions can be conditional on the time survived."""

from survquery.models.base import SurvivalModel
from survquery.models.blend import BlendedSurvivalModel
from survquery.models.competing import CompetingRisksModel
from survquery.models.conditional import ConditionalModel
from survquery.models.features import Features
from survquery.models.forest import RandomSurvivalForest
from survquery.models.intervals import IntervalModel
from survquery.models.named import MODELS, make_model

__all__ = [
    "MODELS",
    "BlendedSurvivalModel",
    "CompetingRisksModel",
    "ConditionalModel",
    "Features",
    "IntervalModel",
    "RandomSurvivalForest",
    "SurvivalModel",
    "make_model",
]
