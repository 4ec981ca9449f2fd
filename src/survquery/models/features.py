"""Predictors as users give them, encoded once as numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.errors import InputError

Derived = TypeVar("Derived")

#: A category keeps its most frequent levels; rarer ones count as missing.
MAX_LEVELS = 4095
#: Beyond this, differences between values overflow.
_LARGEST = 1e300
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
_DATES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")


@dataclass(frozen=True, eq=False)
class Encoder:
    """How the columns of ``X`` become numbers.

    A category's levels become 1, 2, ... in sorted order. Missing values and unseen levels become NaN.
    """

    #: The columns' labels; 0, 1, ... for an array.
    columns: tuple[Any, ...]
    levels: dict[int, pd.Index]

    @classmethod
    def learn(cls, table: Any) -> Self:
        """Note the columns, and the levels of each that holds text or categories."""
        if not isinstance(table, pd.DataFrame):
            return cls(tuple(range(table.shape[1])), {})
        levels = {
            position: _frequent_levels(table.iloc[:, position])
            for position, dtype in enumerate(table.dtypes)
            if dtype.kind in "OU" and _is_category(table.iloc[:, position])
        }
        return cls(tuple(table.columns.tolist()), levels)

    @property
    def n_columns(self) -> int:
        """How many columns there are."""
        return len(self.columns)

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        """The columns' names, if all have one."""
        return self.columns if all(isinstance(label, str) for label in self.columns) else None

    @property
    def n_levels(self) -> IntArray:
        """Each column's number of levels, or 0 for a numeric column."""
        counts = np.zeros(self.n_columns, dtype=np.int64)
        counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        return counts

    def name(self, column: int) -> str:
        """What users call a column."""
        return self.names[column] if self.names else f"x{column}"

    def encode(self, table: Any) -> FloatArray:
        """A C-ordered matrix of shape (n, n_columns), from an aligned table."""
        if isinstance(table, np.ndarray) and not self.levels:
            values = np.ascontiguousarray(table, dtype=np.float64)
        elif not self.levels and all(dtype.kind in "biuf" for dtype in table.dtypes):
            values = np.ascontiguousarray(table.to_numpy(np.float64, na_value=np.nan))
        else:
            values = np.empty(table.shape)
            for position, (_, column) in enumerate(pd.DataFrame(table).items()):
                values[:, position] = self._encode_column(position, column)
        if (values > _LARGEST).any() or (values < -_LARGEST).any():
            row, position = np.argwhere(np.abs(values) > _LARGEST)[0]
            raise InputError(
                f"X, row {row} (counting from 0), column {self.name(position)!r}: it is infinite or huge. "
                "Give a finite number, or NaN if it is missing."
            )
        return values

    def align(self, table: Any) -> Any:
        """The table with its columns in the learned order. Labelled columns are matched by label."""
        given = tuple(table.columns.tolist()) if isinstance(table, pd.DataFrame) else self.columns
        if given != self.columns:
            absent = set(self.columns).difference(given)
            if not absent:
                return table[list(self.columns)]
            if self.names and any(isinstance(label, str) for label in given):
                listed = ", ".join(sorted(absent)[:10])
                raise InputError(f"X lacks columns that the model was fitted on: {listed}.")
        if table.shape[1] != self.n_columns:
            raise InputError(f"X has {table.shape[1]} columns, but the model was fitted on {self.n_columns}.")
        return table

    def _encode_column(self, position: int, column: pd.Series) -> FloatArray:
        if position in self.levels:
            codes, found = pd.factorize(column)
            known = self.levels[position].get_indexer(_as_text(found)) + 1.0
            return np.append(np.where(known > 0, known, np.nan), np.nan)[codes]
        if column.dtype.kind in "mMc" or pd.api.types.infer_dtype(column) in _DATES:
            raise InputError(
                f"X, column {self.name(position)!r}: dates, times and complex numbers are no predictors. "
                "Turn them into plain numbers, such as age at entry, or leave the column out."
            )
        try:
            return pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"X, column {self.name(position)!r} must hold numbers: {error}.") from None


@dataclass(frozen=True, eq=False)
class Features:
    """An encoded cohort, or some of its rows. Models take it in place of ``X``.

    What is derived from the whole cohort, such as bins, is computed once and shared by all its
    subsets, so that a round of active learning pays only for its fit.
    """

    encoder: Encoder
    #: The whole cohort, as it was given and as numbers.
    table: Any
    cohort: FloatArray
    #: Positions in the cohort, or None for all of it.
    rows: IntArray | None = None
    _derived: dict[object, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def encode(cls, X: Any, encoder: Encoder | None = None) -> "Features":
        """Encode an array or a data frame, with the encoder of a fitted model if one is given."""
        if isinstance(X, Features):
            return X if encoder in (None, X.encoder) else cls.encode(X.original, encoder)
        table = _as_table(X)
        encoder = encoder or Encoder.learn(table)
        table = encoder.align(table)
        return cls(encoder, table, encoder.encode(table))

    def __len__(self) -> int:
        return len(self.cohort if self.rows is None else self.rows)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> "Features":
        return Features(self.encoder, self.table, self.cohort, self.positions[rows], self._derived)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self), self.encoder.n_columns

    @property
    def positions(self) -> IntArray:
        """Where these rows stand in the cohort."""
        return (
            self.derived("positions", lambda: np.arange(len(self.cohort))) if self.rows is None else self.rows
        )

    @property
    def values(self) -> FloatArray:
        """These rows as numbers."""
        return self.select(self.cohort)

    @property
    def original(self) -> Any:
        """These rows as the user gave them."""
        return self.select(self.table)

    def select(self, per_subject: Any) -> Any:
        """These rows of something that has a row for each subject of the cohort."""
        return per_subject if self.rows is None else per_subject.take(self.rows, axis=0)

    def derived(self, key: object, compute: Callable[[], Derived]) -> Derived:
        """The result of ``compute``, which depends on the whole cohort and on ``key`` alone."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]


def _as_table(X: Any) -> Any:
    """A numeric array or a data frame, with two dimensions and at least one column."""
    if issparse(X):
        raise InputError("X is sparse. Give a dense array, as from X.toarray().")
    if not isinstance(X, pd.DataFrame):
        columns = getattr(X, "columns", None)
        array = np.asarray(X)
        if array.ndim != 2:
            raise InputError(
                f"X has shape {array.shape}, but needs a row for each subject and a column a predictor."
            )
        # Lists that mix text and numbers must not all become text.
        X = array if array.dtype.kind in "biuf" else pd.DataFrame(np.asarray(X, dtype=object)).infer_objects()
        if columns is not None:
            X = pd.DataFrame(X).set_axis(list(columns), axis=1)
    if isinstance(X, pd.DataFrame) and X.columns.has_duplicates:
        raise InputError(f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}. Rename one.")
    if X.shape[1] == 0:
        raise InputError("X has no columns. Give at least one predictor.")
    return X


def _is_category(column: pd.Series) -> bool:
    """Whether a column of objects holds levels. Numbers with a few stray words are refused."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(column) in _NUMBERS + _DATES:
        return False
    distinct = pd.Series(column.dropna().unique(), dtype=object)
    words = distinct[pd.to_numeric(distinct, errors="coerce").isna()]
    if len(words) and (len(distinct) > 10 * len(words) or any(isinstance(value, Real) for value in distinct)):
        row = column.isin(words).to_numpy().argmax()
        raise InputError(
            f"X, row {row} (counting from 0), column {column.name!r}: {column.iloc[row]!r} stands among "
            "numbers. Replace it by NaN if it means missing, or give the column the dtype 'category'."
        )
    return True


def _as_text(levels: pd.Index) -> list[str]:
    """Levels are compared as text, so that 1, 1.0 and "1" are one level."""
    return [str(int(level) if isinstance(level, float) and level.is_integer() else level) for level in levels]


def _frequent_levels(column: pd.Series) -> pd.Index:
    codes, found = pd.factorize(column)
    counts = np.bincount(codes + 1, minlength=len(found) + 1)[1:]
    return pd.Index(
        sorted(set(_as_text(found[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]))), dtype=object
    )
