"""Random streams from whatever users pass as ``random_state``."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from survquery.errors import InputError

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def draw_seeds(random_state: Seed, n: int) -> NDArray[np.uint64]:
    """``n`` independent seeds. The first ones are the same whatever ``n`` is."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = int(check_random_state(random_state).randint(2**31 - 1))
    try:
        return np.random.default_rng(random_state).integers(2**63, size=n, dtype=np.uint64)
    except (TypeError, ValueError):
        raise InputError(
            f"random_state is {random_state!r}, but must be a whole number of 0 or more."
        ) from None
