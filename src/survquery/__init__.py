"""Tell a time-to-event study whom to follow up next."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery import metrics as metrics
    from survquery.datasets import load_dataset as load_dataset
    from survquery.learner import ActiveLearner as ActiveLearner
    from survquery.models import BlendedSurvivalModel as BlendedSurvivalModel
    from survquery.models import CompetingRisksModel as CompetingRisksModel
    from survquery.models import ConditionalModel as ConditionalModel
    from survquery.models import IntervalModel as IntervalModel
    from survquery.models import RandomSurvivalForest as RandomSurvivalForest
    from survquery.outcome import make_outcome as make_outcome
    from survquery.simulation import screen as screen
    from survquery.simulation import simulate as simulate
    from survquery.study import Study as Study

__version__ = "0.1.0"

_HOMES = {
    "ActiveLearner": "learner",
    "BlendedSurvivalModel": "models",
    "CompetingRisksModel": "models",
    "ConditionalModel": "models",
    "IntervalModel": "models",
    "RandomSurvivalForest": "models",
    "Study": "study",
    "load_dataset": "datasets",
    "make_outcome": "outcome",
    "metrics": "metrics",
    "screen": "simulation",
    "simulate": "simulation",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
