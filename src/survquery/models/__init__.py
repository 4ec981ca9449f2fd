"""Survival models: scikit-learn estimators whose predictions can be conditional on the time survived."""

from survquery.models.base import SurvivalModel
from survquery.models.conditional import ConditionalModel
from survquery.models.features import Features
from survquery.models.forest import RandomSurvivalForest
from survquery.models.named import MODELS, make_model

__all__ = ["MODELS", "ConditionalModel", "Features", "RandomSurvivalForest", "SurvivalModel", "make_model"]
