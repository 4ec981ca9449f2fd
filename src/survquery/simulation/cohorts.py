"""Gather the cohorts of a simulation from names, files or arrays, and check them before any work starts."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survquery import datasets, tables
from survquery._types import FloatArray, Outcome
from survquery.errors import InputError, unknown_name
from survquery.models.features import Features
from survquery.outcome import as_numbers, check_outcome

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class KnownCohort:
    """Predictors and final outcomes, with each subject's cost of a query and time of entry, if given."""

    name: str
    X: pd.DataFrame
    y: Outcome
    cost: FloatArray | None = None
    entry: FloatArray | None = None

    @property
    def n_events(self) -> int:
        """Events of interest."""
        return int(self.y["event"].sum())

    @property
    def n_other_events(self) -> int:
        """Events that rule the event of interest out."""
        return int(self.y["other_event"].sum()) if "other_event" in (self.y.dtype.names or ()) else 0


def gather(
    data: Any, y: Any = None, *, columns: "tables.Columns | None" = None, cost: Any = None, entry: Any = None
) -> list[KnownCohort]:
    """The cohorts that :func:`simulate` was given, each under a name of its own."""
    sources = _sources(data) if y is None else [datasets.Dataset("cohort", data, y)]
    columns = columns or tables.Columns()
    if not any(map(_is_file, sources)):
        if columns != tables.Columns(exclude=columns.exclude):
            raise InputError(
                "Options that name columns apply to files (--exclude apart), and no file was given. "
                "Leave them out, or give a file."
            )
        sources = _without(sources, columns.exclude) if columns.exclude else sources
    cohorts: dict[str, KnownCohort] = {}
    for source in sources:
        cohort = _load(source, columns, cost, entry)
        # A spreadsheet would run a name that starts like a formula.
        name = stem = cohort.name.lstrip("=+-@ \t\r\n") or "cohort"
        copies = 1
        while name in cohorts:
            copies += 1
            name = f"{stem} ({copies})"
        cohorts[name] = replace(cohort, name=name)
    return list(cohorts.values())


def _sources(data: Any) -> list[Any]:
    if isinstance(data, pd.DataFrame | np.ndarray):
        raise InputError("X was given without y. Pass y=survquery.make_outcome(time, event) too.")
    single = isinstance(data, str | datasets.Dataset) or not isinstance(data, Iterable)
    sources: list[Any] = []
    for each in [data] if single else data:
        is_name = isinstance(each, str) and not _is_file(each)
        sources += datasets.expand_names([each]) if is_name else [each]
    if not sources:
        raise InputError("No cohort was given. Name a dataset or a file, or pass X and y.")
    return list({each if isinstance(each, str) else id(each): each for each in sources}.values())


def _without(sources: list[Any], exclude: Iterable[str]) -> list[datasets.Dataset]:
    """The datasets without these predictors, each of which at least one of them must have."""
    loaded = [_load_named(source) if isinstance(source, str) else source for source in sources]
    present = list(
        dict.fromkeys(name for each in loaded for name in getattr(getattr(each, "X", None), "columns", ()))
    )
    if absent := [name for name in exclude if name not in present]:
        raise unknown_name("predictor", absent[0], list(map(str, present)))
    kept = [
        replace(each, X=pd.DataFrame(each.X).drop(columns=list(exclude), errors="ignore")) for each in loaded
    ]
    if bare := [each.name for each in kept if each.X.columns.empty]:
        raise InputError(f"{bare[0]} has no predictor left. Exclude fewer columns.")
    return kept


def _is_file(source: Any) -> bool:
    """Whether a file is meant, so that a mistyped path is not taken for the name of a dataset."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    path = Path(source)
    return path.is_file() or (bool(path.suffix or len(path.parts) > 1) and not datasets.is_dataset(source))


def _load(source: Any, columns: "tables.Columns", cost: Any, entry: Any) -> KnownCohort:
    if _is_file(source):
        named = {"cost": cost, "entry": entry}
        named = {role: column for role, column in named.items() if isinstance(column, str)}
        source = tables.read_cohort(source, columns, **named)
        logger.info("%s", source.describe())
        cost, entry = (None if isinstance(each, str) else each for each in (cost, entry))
    elif isinstance(source, str):
        source = _load_named(source)
    if not all(hasattr(source, field) for field in ("name", "X", "y")):
        raise InputError(
            f"A {type(source).__name__} is no cohort. Give a dataset's name, a file, a Dataset, or X and y."
        )
    cost = getattr(source, "cost", None) if cost is None else cost
    entry = getattr(source, "entry", None) if entry is None else entry
    try:
        return _checked(str(source.name), source.X, source.y, cost, entry)
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None


def _load_named(name: str) -> datasets.Dataset:
    try:
        return datasets.load_dataset(name)
    except InputError as error:
        if datasets.is_dataset(name):
            raise
        raise InputError(f"There is no file {name!r}. {error}") from None


def _checked(name: str, X: Any, y: Any, cost: Any, entry: Any) -> KnownCohort:
    y = check_outcome(y)
    if "earliest" in (y.dtype.names or ()):
        raise InputError("y holds intervals, but a simulation needs the exact outcomes to answer from.")
    if not y["time"].any():
        raise InputError("no follow-up time is above 0, so there is nothing to reveal. Check the times.")
    costs, entries = _per_subject(X, cost, "cost", len(y)), _per_subject(X, entry, "entry", len(y))
    if costs is not None and (costs < 0).any():
        row = int((costs < 0).argmax())
        raise InputError(f"row {row} (counting from 0): the cost is {costs[row]:g}, but must be 0 or more.")
    if used := [column for column in (cost, entry) if isinstance(column, str)]:
        X = X.drop(columns=used)
    table = pd.DataFrame(Features.encode(X).table, copy=False)
    if len(table) != len(y):
        raise InputError(f"X has {len(table)} rows but y has {len(y)}. Give one outcome a row.")
    return KnownCohort(name, table, y, costs, entries)


def _per_subject(X: Any, given: Any, role: str, n: int) -> FloatArray | None:
    if given is None:
        return None
    if isinstance(given, str):
        if given not in getattr(X, "columns", ()):
            raise InputError(f"there is no column {given!r} to take the {role} from. Name one of X's.")
        given = X[given]
    values = as_numbers(given, role)
    if len(values) != n or not np.isfinite(values).all():
        raise InputError(f"{role} must be {n:,} finite numbers, one a subject.")
    return values
