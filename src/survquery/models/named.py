"""The models that can be asked for by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import clone

from survquery.errors import InputError, unknown_name
from survquery.models.base import SurvivalModel
from survquery.models.blend import BlendedSurvivalModel
from survquery.models.conditional import ConditionalModel
from survquery.models.forest import RandomSurvivalForest

MODELS: dict[str, Callable[[], SurvivalModel]] = {
    "default": BlendedSurvivalModel,
    # The forest of Dedja, Nakano and Vens (2023).
    "forest": partial(RandomSurvivalForest, max_depth=10, criterion="logrank"),
}


def make_model(model: Any, *, random_state: int | None = None, n_jobs: int | None = None) -> SurvivalModel:
    """A new, unfitted model from a name or an estimator.

    Other libraries' estimators are wrapped in :class:`ConditionalModel`. ``random_state`` and ``n_jobs``
    fill in the parameters of those names that the model leaves at None.
    """
    if isinstance(model, str):
        if model not in MODELS:
            raise unknown_name("model", model, MODELS)
        made = MODELS[model]()
    elif hasattr(model, "get_params") and not isinstance(model, type):
        made = clone(model if isinstance(model, SurvivalModel) else ConditionalModel(model))
    else:
        raise InputError(f"model is {model!r}. Give an estimator, or one of: {', '.join(MODELS)}.")
    shared = {"random_state": random_state, "n_jobs": n_jobs}
    unset = {name: name.rpartition("__")[2] for name, value in made.get_params().items() if value is None}
    return made.set_params(**{name: shared[last] for name, last in unset.items() if last in shared})
