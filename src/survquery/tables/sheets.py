"""Write xlsx workbooks."""

import io
import math
import re
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from survquery.errors import LimitError
from survquery.tables.text import FORMULA

if TYPE_CHECKING:
    from survquery.tables.writing import Layout

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_DAY, _TEXT = "yyyy-mm-dd", "@"
# xlsx spells the characters that XML forbids as _x000B_, so text that looks like that is escaped too.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook_bytes(frame: pd.DataFrame, layout: "Layout") -> bytes:
    """A workbook with the frame on its first sheet."""
    if len(frame) > _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
        raise LimitError(
            f"A sheet holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. Write a .csv file."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet(layout.sheet)
    _lay_out(sheet, frame, layout)
    sheet.append([_heading(sheet, str(name), layout.help.get(name)) for name in frame.columns])
    formats = [
        _DAY if name in layout.dates else _TEXT if name in layout.text else None for name in frame.columns
    ]
    for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None):
        sheet.append([_cell(sheet, value, blank) for value, blank in zip(row, formats, strict=True)])
    if layout.instructions:
        notes = book.create_sheet("Instructions")
        notes.column_dimensions["A"].width = 120
        for line in layout.instructions:
            notes.append([_cell(notes, line, None)])
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def _lay_out(sheet: Any, frame: pd.DataFrame, layout: "Layout") -> None:
    if layout.freeze:
        sheet.freeze_panes = "A2"
    for place, (name, column) in enumerate(frame.items(), start=1):
        letter = get_column_letter(place)
        longest = max(len(str(value)) for value in [name, *column.iloc[:200], *layout.choices.get(name, ())])
        sheet.column_dimensions[letter].width = layout.widths.get(name, min(max(longest + 2, 12), 50))
        if name in layout.choices:
            values = ",".join(layout.choices[name]).replace('"', '""')
            choice = DataValidation(
                type="list", formula1=f'"{values}"', allow_blank=True, showErrorMessage=True
            )
            choice.add(f"{letter}2:{letter}{max(len(frame), 1) + 1}")
            sheet.data_validations.append(choice)


def _heading(sheet: Any, name: str, comment: str | None) -> Any:
    cell = _text(sheet, name)
    cell.font = Font(bold=True)
    if comment:
        cell.comment = Comment(comment, "survquery", height=60 + len(comment) // 2, width=360)
    return cell


def _cell(sheet: Any, value: Any, blank_format: str | None) -> Any:
    if value is None or value == "":
        return _formatted(sheet, None, blank_format) if blank_format else None
    if isinstance(value, int | np.integer | np.bool_):
        return int(value)
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return float(value)
    if isinstance(value, datetime) and value.time() != time():
        return value.replace(tzinfo=None)
    if isinstance(value, date):
        return _formatted(sheet, date(value.year, value.month, value.day), _DAY)
    return _text(sheet, str(value))


def _formatted(sheet: Any, value: Any, number_format: str) -> Any:
    cell = WriteOnlyCell(sheet, value)
    cell.number_format = number_format
    return cell


def _text(sheet: Any, text: str) -> Any:
    """A cell that stays text, even after somebody edits it."""
    escaped = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    cell = _formatted(sheet, escaped[:_MAX_CHARACTERS], _TEXT)
    cell.data_type = "s"
    if FORMULA.match(text):
        cell.quotePrefix = True
    return cell
