"""Write tables in which text stays text."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from survquery.errors import InputError
from survquery.tables.atomic import write_atomically
from survquery.tables.text import FORMULA

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_UNWRITABLE = ("xls", "xlsm", "xlsb", "ods", "numbers", "parquet", "dta", "sav", "json", "pdf", "gz", "zip")


@dataclass(frozen=True)
class Layout:
    """How an xlsx sheet looks. CSV has no use for it.

    Attributes
    ----------
    choices, help, widths : mapping
        By column: the values of a drop-down, a comment on the heading, and the width in characters.
    freeze : bool
        Whether the header stays in view.
    dates, text : sequence of str
        Columns whose blank cells are formatted as dates, or as text.
    instructions : sequence of str
        Lines for a second sheet.
    """

    sheet: str = "Sheet1"
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    help: Mapping[str, str] = field(default_factory=dict)
    widths: Mapping[str, float] = field(default_factory=dict)
    freeze: bool = True
    dates: Sequence[str] = ()
    text: Sequence[str] = ()
    instructions: Sequence[str] = ()


def write_table(
    frame: pd.DataFrame,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = True,
    private: bool = False,
    layout: Layout | None = None,
) -> None:
    """Save a frame without its index: as xlsx or TSV if the extension says so, and else as CSV.

    See :func:`table_bytes` for the cells, and :func:`atomic_path` for ``overwrite`` and ``private``.
    """
    extension = Path(path).suffix.lower().lstrip(".")
    if extension in _UNWRITABLE:
        raise InputError(
            f"{path}: .{extension} files can't be written. End the name with .csv, .tsv or .xlsx."
        )
    data = table_bytes(frame, extension if extension in ("xlsx", "tsv") else "csv", layout=layout)
    write_atomically(path, data, overwrite=overwrite, private=private)


def table_bytes(frame: pd.DataFrame, kind: str = "csv", *, layout: Layout | None = None) -> bytes:
    """A frame as the content of a ``"csv"``, ``"tsv"`` or ``"xlsx"`` file.

    True and false become 1 and 0, and missing values blanks. In CSV, text that a spreadsheet would
    run as a formula gets an apostrophe in front, which :func:`read_table` takes off again.
    """
    if kind == "xlsx":
        from survquery.tables.sheets import workbook_bytes  # openpyxl is slow to import.

        return workbook_bytes(frame, layout or Layout())
    if kind not in _SEPARATORS:
        raise InputError(f"Tables are written as csv, tsv or xlsx, not {kind!r}.")
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=_SEPARATORS[kind], lineterminator="\n")
    writer.writerow(_guard(str(heading)) for heading in frame.columns)
    writer.writerows(zip(*(_for_csv(column) for _, column in frame.items()), strict=True))
    text = stream.getvalue()
    # Excel needs the byte-order mark to show accents. Other programs are spared it where they can be.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _for_csv(column: pd.Series) -> Iterable[object]:
    if column.dtype.kind not in "iufM":
        # Not factorised: that takes True for 1.0 and, in pandas 2, compares texts only up to a NUL.
        return map(_guard, np.where(column.isna(), "", column.to_numpy(dtype=object)))
    # Most values come many times, and spelling one out is what takes the time.
    codes, values = pd.factorize(column)
    if column.dtype.kind != "M":
        values = np.asarray(values) + 0  # Or one -0.0 would lend its sign to every zero.
    return np.array([*values.astype(str).tolist(), ""], dtype=object)[codes]


def _guard(value: object) -> object:
    if isinstance(value, str):
        # The csv module leaves a lone carriage return unquoted, where it would end the row.
        if "\r" in value:
            value = value.replace("\r\n", "\n").replace("\r", "\n")
        return ("'" + value if FORMULA.match(value) else value).replace("\0", "")
    return int(value) if isinstance(value, bool | np.bool_) else value
