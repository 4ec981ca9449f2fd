"""Predictors as users give them, encoded once as numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.errors import InputError

Derived = TypeVar("Derived")

#: A category keeps its most frequent levels; rarer ones count as missing.
MAX_LEVELS = 4095


@dataclass(frozen=True, eq=False)
class Encoder:
    """How the columns of ``X`` become numbers.

    A category's levels become 1, 2, ... in sorted order. Missing values and unseen levels become NaN.
    """

    n_columns: int
    names: tuple[str, ...] | None
    levels: dict[int, pd.Index]

    @classmethod
    def learn(cls, table: Any) -> Self:
        """Note the column names, and the levels of each column of text or categories."""
        if not isinstance(table, pd.DataFrame):
            return cls(table.shape[1], None, {})
        levels = {
            position: _frequent_levels(table.iloc[:, position])
            for position, dtype in enumerate(table.dtypes)
            if dtype.kind == "O" and not _holds_numbers(table.iloc[:, position])
        }
        return cls(table.shape[1], _names(table), levels)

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
        """A C-ordered matrix of shape (n, n_columns). Named columns are matched by name."""
        table = self._aligned(table)
        if isinstance(table, np.ndarray) and not self.levels:
            values = np.ascontiguousarray(table, dtype=np.float64)
        elif not self.levels and all(dtype.kind in "biuf" for dtype in table.dtypes):
            values = np.ascontiguousarray(table.to_numpy(np.float64, na_value=np.nan))
        else:
            values = np.empty(table.shape)
            for position, (_, column) in enumerate(pd.DataFrame(table).items()):
                values[:, position] = self._encode_column(position, column)
        if np.isinf(values).any():
            row, position = np.argwhere(np.isinf(values))[0]
            raise InputError(
                f"X, row {row} (counting from 0), column {self.name(position)!r}: the value is infinite. "
                "Give a finite number, or NaN if it is missing."
            )
        return values

    def _aligned(self, table: Any) -> Any:
        given = _names(table) if isinstance(table, pd.DataFrame) else None
        if self.names and given and given != self.names:
            absent = [name for name in self.names if name not in given]
            if absent:
                raise InputError(f"X lacks columns that the model was fitted on: {', '.join(absent[:10])}.")
            return table[list(self.names)]
        if table.shape[1] != self.n_columns:
            raise InputError(f"X has {table.shape[1]} columns, but the model was fitted on {self.n_columns}.")
        return table

    def _encode_column(self, position: int, column: pd.Series) -> FloatArray:
        if position in self.levels:
            codes, found = pd.factorize(column)
            known = self.levels[position].get_indexer(found.astype(object)) + 1.0
            return np.append(np.where(known > 0, known, np.nan), np.nan)[codes]
        if column.dtype.kind in "mMc":
            raise InputError(
                f"X, column {self.name(position)!r}: {column.dtype} values can't be predictors. "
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
    if X.shape[1] == 0:
        raise InputError("X has no columns. Give at least one predictor.")
    return X


def _names(table: pd.DataFrame) -> tuple[str, ...] | None:
    names = tuple(table.columns.tolist())
    if not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        raise InputError(
            f"X has two columns named {table.columns[table.columns.duplicated()][0]!r}. Rename one."
        )
    return names


def _holds_numbers(column: pd.Series) -> bool:
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
    return column.dtype == object and pd.api.types.infer_dtype(column) in numeric


def _frequent_levels(column: pd.Series) -> pd.Index:
    codes, found = pd.factorize(column)
    counts = np.bincount(codes + 1, minlength=len(found) + 1)[1:]
    kept = found.astype(object)[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
    return pd.Index(sorted(kept, key=str), dtype=object)
