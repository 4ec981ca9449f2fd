"""Tell a time-to-event study whom to follow up next."""

from typing import TYPE_CHECKING

from survquery._lazy import lazy_names

if TYPE_CHECKING:
    from survquery.outcome import make_outcome as make_outcome

__version__ = "0.1.0"

_HOMES = {
    "ActiveLearner": "learner",
    "RandomSurvivalForest": "models",
    "Study": "study",
    "load_dataset": "datasets",
    "make_outcome": "outcome",
    "metrics": "metrics",
    "simulate": "simulation",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
