"""The one reader of users' tables."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from survquery.errors import InputError
from survquery.tables import limits
from survquery.tables.cells import Cells, Coded, encode
from survquery.tables.delimited import read_delimited
from survquery.tables.grid import Grid, tidy
from survquery.tables.table import Table
from survquery.tables.text import name_key

Source: TypeAlias = str | os.PathLike[str] | bytes | pd.DataFrame

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed",
    b"SQLite format": "a database or a study",
    b"<stata_dta>": "a Stata file",
    b"$FL2": "an SPSS file",
    b"PAR1\x15": "a Parquet file",
    b"<?xml": "XML",
    b"<html": "a web page",
    b"<!DOCTYPE": "a web page",
}


def read_table(
    source: Source,
    *,
    columns: Iterable[str] = (),
    optional: Iterable[str] = (),
    name: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a CSV, TSV or xlsx file as text. The content tells the format, whatever the extension.

    Parameters
    ----------
    source : path, bytes or DataFrame
    columns : iterable of str
        Columns that must be there. They settle the sheet, the header row and the separator.
    optional : iterable of str
        Columns that help to settle those, and may be absent.
    name : str, optional
        What messages call the file.
    sheet : str, optional
        The sheet, where several have the columns.
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves it in doubt.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    required = list(columns)
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, name or "the table", decimal)
    else:
        name = name or ("the file" if isinstance(source, bytes) else os.fspath(source))
        named = {name_key(column) for column in (*required, *optional)}
        data = source if isinstance(source, bytes) else _read_bytes(Path(source), name)
        table = tidy(_grid(data, name, named, sheet, decimal), name, decimal)
    if not table.columns:
        raise InputError(f"{table.name} is empty. It needs a row of headings, and a row for each subject.")
    for column in required:
        table.find(column)
    return table


def _read_bytes(path: Path, name: str) -> bytes:
    if path.is_dir():
        raise InputError(f"{name} is a folder. Give a CSV or .xlsx file.")
    try:
        limits.check_size(name, n_bytes=path.stat().st_size)
        with path.open("rb") as file:
            return file.read(-1 if path.is_file() else limits.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name} can't be read: {error.strerror}. Check its name and folder.") from None


def _grid(data: bytes, name: str, named: set[str], sheet: str | None, decimal: str | None) -> Grid:
    limits.check_size(name, n_bytes=len(data))
    if data.startswith(b"PK\x03\x04"):
        from survquery.tables.workbook import read_workbook  # openpyxl is slow to import.

        return read_workbook(data, name, named, sheet)
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"{name} is {kind}. Save the table as a plain .xlsx or CSV file.")
    return read_delimited(data, name, named, decimal)


def _from_frame(frame: pd.DataFrame, name: str, decimal: str | None) -> Table:
    """Rows are numbered as if the frame were saved under a header."""
    limits.check_size(name, n_rows=len(frame), n_columns=frame.shape[1])
    cells = [
        Cells(partial(_as_text, column), _as_numbers(column), stored=True) for _, column in frame.items()
    ]
    headings = [str(heading).strip() for heading in frame.columns]
    return Table(name, headings, cells, np.arange(len(frame)), 2, decimal=decimal)


def _as_numbers(column: pd.Series) -> Any:
    if column.dtype.kind not in "iuf":
        return None
    numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return None if np.isinf(numbers).any() else numbers


def _as_text(column: pd.Series) -> Coded:
    codes, values = pd.factorize(column)
    texts = [
        str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip() for value in values
    ]
    return encode(np.array([*texts, ""], dtype=object)[codes])
