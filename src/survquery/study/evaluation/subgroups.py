"""Who was asked, by subgroup, so that nobody is neglected unnoticed."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from survquery._types import IntArray

if TYPE_CHECKING:
    from survquery.study.snapshot import Snapshot

#: A smaller group is never named, since its name could point to a person.
MIN_GROUP = 10
_MAX_GROUPS = 12


@dataclass(frozen=True)
class Subgroup:
    """How many of its ``subjects`` were ``asked`` at least once, with how many ``queries`` in all.

    It is ``neglected`` if the whole cohort's rate would give 10 or more asked, and it has under half that.
    """

    name: str
    subjects: int
    asked: int
    queries: int
    neglected: bool


def count_asked(snapshot: "Snapshot") -> dict[str, list[Subgroup]]:
    """Each predictor's groups: a category's levels, or a number's quartiles."""
    attempts, found = snapshot.attempts, {}
    for name, column in snapshot.X.items():
        group, names = _split(column)
        counts = (np.bincount(group, weight, len(names)) for weight in (None, attempts > 0, attempts))
        rate = np.mean(attempts > 0)
        found[str(name)] = [
            Subgroup(
                label, int(n), int(asked), int(queries), bool(n * rate >= MIN_GROUP and asked < n * rate / 2)
            )
            for label, n, asked, queries in zip(names, *counts, strict=True)
            if n
        ]
    return found


def _split(column: pd.Series) -> tuple[IntArray, list[str]]:
    """Each subject's group, and the groups' names."""
    codes, levels = pd.factorize(column, sort=True)
    if column.dtype.kind == "f" and len(levels) > 6:
        values = column.to_numpy()
        cuts = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="lower"))
        ends = [f"{cut:,.6g}" for cut in cuts]
        between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
        names = [f"up to {ends[0]}", *between, f"over {ends[-1]}", "missing"]
        return np.where(codes < 0, len(names) - 1, np.searchsorted(cuts, values)), names
    sizes = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    largest = np.argsort(-sizes, kind="stable")[:_MAX_GROUPS]
    named = np.sort(largest[sizes[largest] >= MIN_GROUP])
    group = np.append(np.full(len(levels), len(named)), len(named) + 1)
    group[named] = np.arange(len(named))
    names = [f"{level:,.6g}" if isinstance(level, float) else str(level) for level in levels[named]]
    return group[codes], [*names, "rarer values", "missing"]
