"""Predictors in the study file: one packed row of floats a subject, and their types."""

import json
from collections.abc import Iterator
from dataclasses import replace
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from survquery import tables
from survquery._types import FloatArray, IntArray
from survquery.study.database import plain_rows, scalar

if TYPE_CHECKING:
    import pandas as pd

_FLOAT = np.dtype("<f8")
_ROWS_AT_ONCE = 4096


def read_schema(db: Connection) -> "tables.Schema":
    """The predictors' types."""
    return tables.Schema.from_json(json.loads(scalar(db, "SELECT types FROM predictor_types")))


def write_schema(db: Connection, schema: "tables.Schema") -> None:
    """Replace the predictors' types. A level's place is its code, so levels may only be appended."""
    db.execute("DELETE FROM predictor_types")
    db.execute("INSERT INTO predictor_types VALUES (?)", (json.dumps(schema.to_json(), ensure_ascii=False),))


def write_predictors(db: Connection, subjects: IntArray, X: "pd.DataFrame") -> None:
    """Store the predictors of new subjects."""
    columns = [_as_floats(column) for _, column in X.items()]
    for start in range(0, len(X), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        block = np.ascontiguousarray(np.array([column[part] for column in columns], dtype=_FLOAT).T)
        rows = zip(subjects[part].tolist(), map(np.ndarray.tobytes, block), strict=True)
        db.executemany("INSERT INTO predictor_values VALUES (?, ?)", rows)


def read_predictors(db: Connection) -> "pd.DataFrame":
    """Every subject's predictors, as floats and categories."""
    import pandas as pd

    schema = read_schema(db)
    values = np.empty((len(schema.names), scalar(db, "SELECT count(*) FROM subject")))
    start = 0
    for block in _blocks(db, len(schema.names)):
        values[:, start : start + len(block)] = block.T
        start += len(block)
    columns = {
        name: pd.Categorical.from_codes(np.nan_to_num(column, nan=-1).astype(np.int32), schema.levels[name])
        if name in schema.levels
        else column
        for name, column in zip(schema.names, values, strict=True)
    }
    return pd.DataFrame(columns, copy=False)


def has_predictors(db: Connection, subject: int, row: "pd.DataFrame") -> bool:
    """Whether a subject's predictors are those of a frame with one row."""
    packed = scalar(db, "SELECT packed FROM predictor_values WHERE subject = ?", subject)
    values = np.concatenate([_as_floats(column) for _, column in row.items()])
    return np.array_equal(np.frombuffer(packed, dtype=_FLOAT), values, equal_nan=True)


def change_predictor(
    db: Connection, subjects: IntArray, table: "tables.Table", name: str
) -> list[tuple[str, str]]:
    """Set one predictor from a table with a row for each of ``subjects``, and give the old and new values."""
    import pandas as pd

    schema = read_schema(db)
    typed, problems = schema.column(table, name)
    table.refuse(problems)
    if name in schema.levels:
        schema = replace(schema, levels=schema.levels | {name: list(typed.categories)})
        write_schema(db, schema)

    def show(value: float) -> str:
        if np.isnan(value):
            return ""
        return schema.levels[name][int(value)] if name in schema.levels else f"{value:.15g}"

    place, changes = schema.names.index(name), []
    for subject, value in zip(subjects.tolist(), _as_floats(pd.Series(typed)), strict=True):
        packed = scalar(db, "SELECT packed FROM predictor_values WHERE subject = ?", subject)
        row = np.frombuffer(packed, dtype=_FLOAT).copy()
        changes.append((show(row[place]), show(value)))
        row[place] = value
        db.execute("UPDATE predictor_values SET packed = ? WHERE subject = ?", (row.tobytes(), subject))
    return changes


def forget_unused_levels(db: Connection) -> None:
    """Blank the levels that no subject has any more, since a rare one may tell who had it."""
    schema = read_schema(db)
    used: dict[str, set[float]] = {name: set() for name in schema.levels}
    for block in _blocks(db, len(schema.names)) if used else ():
        for name, codes in used.items():
            codes.update(np.unique(block[:, schema.names.index(name)]).tolist())
    levels = {
        name: [level if code in used[name] else f"(unused {code})" for code, level in enumerate(levels)]
        for name, levels in schema.levels.items()
    }
    write_schema(db, replace(schema, levels=levels))


def _blocks(db: Connection, width: int) -> Iterator[FloatArray]:
    cursor = plain_rows(db, "SELECT packed FROM predictor_values ORDER BY subject")
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        yield np.frombuffer(b"".join([packed for (packed,) in rows]), dtype=_FLOAT).reshape(-1, width)


def _as_floats(column: "pd.Series") -> FloatArray:
    if column.dtype.name != "category":
        return column.to_numpy(dtype=np.float64)
    codes = column.cat.codes.to_numpy()
    return np.where(codes < 0, np.nan, codes)
