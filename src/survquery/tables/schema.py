"""The types of a cohort's predictors, kept so that later files are read the same way."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from survquery.tables.dates import parse_dates
from survquery.tables.numbers import parse_numbers
from survquery.tables.table import Problem, Table
from survquery.tables.text import level_key, missing_keys

_STOP = re.compile(r"(?<=[^\W\d_]) ?[.,;]$")


@dataclass(frozen=True)
class Schema:
    """How each predictor is typed.

    Attributes
    ----------
    kinds : dict
        ``"number"``, ``"category"`` or ``"date"`` by name. A date becomes its days since 1970.
    levels : dict
        The levels of each category.
    units : dict
        The unit that follows the numbers of a column, where one does.
    missing : list of str
        The declared markers of a missing value.
    date_order : str or None
        The declared order of dates.
    """

    kinds: dict[str, str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    date_order: str | None = None

    @property
    def names(self) -> list[str]:
        return list(self.kinds)

    def apply(self, table: Table) -> pd.DataFrame:
        """The predictors of a table, as floats and categories. New levels come after the known ones."""
        typed = {name: self.column(table, name) for name in self.kinds}
        table.refuse(
            (problem for _, problems in typed.values() for problem in problems),
            advice="Correct such cells, or leave them blank if the value is missing.",
        )
        return pd.DataFrame({name: values for name, (values, _) in typed.items()}, copy=False)

    def column(self, table: Table, name: str) -> tuple[Any, list[Problem]]:
        """One predictor's values, and its bad cells."""
        if self.kinds[name] == "category":
            return as_category(table, name, self.missing, self.levels.get(name, ())), []
        if self.kinds[name] == "date":
            dates = parse_dates(table, name, order=self.date_order, missing=self.missing, spans=True)
            return (dates.first - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"), dates.problems
        return parse_numbers(table, name, missing=self.missing, unit=self.units.get(name))

    def extended(self, X: pd.DataFrame) -> "Schema":
        """This schema with the levels of ``X``, which came from :meth:`apply`."""
        categories = [name for name, kind in self.kinds.items() if kind == "category"]
        return replace(self, levels={name: list(X[name].cat.categories) for name in categories})

    def to_json(self) -> dict[str, Any]:
        """Plain values that :meth:`from_json` takes back, whatever becomes of the order of keys."""
        return asdict(self) | {"kinds": [list(pair) for pair in self.kinds.items()]}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Schema":
        return cls(**{**plain, "kinds": dict(plain["kinds"])})


def as_category(
    table: Table, column: str, missing: Iterable[str], known: Sequence[str] = ()
) -> pd.Categorical:
    """A column as levels, each under its commonest spelling.

    Texts are one level if they differ only in case, spaces, or a full stop or comma after the last word.
    """
    codes, texts = table.distinct(column)
    levels = {level_key(level): level for level in known}
    markers = missing_keys(missing, dashes=False)
    bare = {_STOP.sub("", key): key for key in levels}
    keys = [level_key(text) for text in texts]
    keys = [
        key if key in levels or key in markers else bare.get(stem := _STOP.sub("", key), stem) for key in keys
    ]
    spellings = {
        keys[code]: " ".join(texts[code].split()) for code in np.argsort(np.bincount(codes), kind="stable")
    }
    for key in sorted(spellings.keys() - levels.keys() - markers):
        levels[key] = spellings[key]
    places = {key: place for place, key in enumerate(levels)}
    recoded = np.array([places.get(key, -1) for key in keys], dtype=np.int32)
    return pd.Categorical.from_codes(recoded[codes], list(levels.values()))
