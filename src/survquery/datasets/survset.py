"""The public cohorts of the SurvSet package, which is an optional extra."""

from typing import Any

import pandas as pd

from survquery.datasets.dataset import Dataset
from survquery.errors import InputError, MissingExtraError
from survquery.outcome import make_outcome

# SurvSet spells a missing category as a level of its own.
_MISSING_LEVELS = {"missing", "na", ""}


class UnusableCohortError(InputError):
    """A cohort does not have one row and one outcome a subject."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(
            f"The dataset {name!r} can't be used: {reason}. survquery needs one row a subject, and one "
            "kind of event. `survquery datasets` lists those that can be used."
        )
        self.name, self.reason = name, reason

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.reason)


def names() -> list[str]:
    """Every cohort's name, usable or not."""
    return sorted(_loader("Loading SurvSet's cohorts").df_ds["ds"], key=str.casefold)


def load(name: str) -> Dataset:
    """Read a cohort, or refuse it with the reason."""
    entry = _loader(f"The dataset {name!r}").load_dataset(name)
    return from_table(name, entry["df"], f"SurvSet, from {entry['ref']}")


def from_table(name: str, table: pd.DataFrame, source: str) -> Dataset:
    """Convert a table in SurvSet's layout: ``pid``, ``time``, ``event``, then ``num_*`` and ``fac_*``."""
    if reason := _problem(table):
        raise UnusableCohortError(name, reason)
    y = make_outcome(table["time"], table["event"])
    # The prefixes stay, since several cohorts hold one variable both as a number and as a category.
    X = table.drop(columns=["pid", "time", "event"]).reset_index(drop=True).copy()
    for column in X.columns[X.columns.str.startswith("fac_")]:
        levels = X[column].astype("category").cat
        X[column] = levels.remove_categories([v for v in levels.categories if v in _MISSING_LEVELS])
    # A column that is filled in for the events alone, such as a cause of death, is the outcome itself.
    leaks = (X.notna().to_numpy() == y["event"][:, None]).all(axis=0) & ~y["event"].all()
    if leaks.any():
        source += f" (without {', '.join(X.columns[leaks])}, filled in for the events alone)"
    return Dataset(name, X.loc[:, ~leaks], y, source)


def _problem(table: pd.DataFrame) -> str:
    subjects = table["pid"].nunique()
    rows = f"{len(table):,} rows for {subjects:,} subjects"
    if "time2" in table:
        return f"its predictors are time-varying ({rows})"
    if subjects < len(table):
        return f"it repeats subjects ({rows})"
    if not table["event"].isin([0, 1]).all():
        codes = "/".join(f"{code:g}" for code in sorted(table["event"].unique()))
        return f"its events are coded {codes}, so they are of competing kinds"
    return ""


def _loader(feature: str) -> Any:
    try:
        from SurvSet.data import SurvLoader
    except ImportError as error:
        raise MissingExtraError(feature, "datasets") from error
    return SurvLoader()
