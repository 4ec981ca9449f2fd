"""Read xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing
from datetime import date, datetime, time
from functools import cache
from itertools import zip_longest
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from survquery.errors import InputError, LimitError, SurvqueryError
from survquery.tables.cells import Cells, encode
from survquery.tables.grid import HEAD_ROWS, Grid, Header, find_header
from survquery.tables.limits import check_size
from survquery.tables.text import UNSAVED_FORMULA, listing, normalise, quote

# Sheets of real data pack 5 to 30 times.
_MAX_PACKING = 200
_SMALL_BYTES = 20_000_000


def read_workbook(data: bytes, name: str, named: Collection[str], sheet: str | None) -> Grid:
    """The cells of the sheet that has the ``named`` columns, as text."""
    try:
        _check_archive(data, name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl reports each Excel feature that it skips.
            return _read(data, name, named, sheet)
    except (SurvqueryError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook raises anything, from the zip, XML or openpyxl layer.
        raise InputError(
            f"{name} is a damaged workbook ({quote(error)}). Open it in a spreadsheet and save it again."
        ) from error


def _check_archive(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if not any(re.search(r"workbook\d*\.xml$", member.filename) for member in members):
        raise InputError(
            f"{name} is not an .xlsx workbook: it may be .ods, .xlsb, .numbers or a zip archive. "
            "Open it, and save the table as .xlsx or CSV."
        )
    size = sum(member.file_size for member in members)  # zipfile never unpacks more than is declared.
    check_size(f"{name}, once unpacked,", n_bytes=size)
    if size > max(_SMALL_BYTES, _MAX_PACKING * len(data)):
        raise LimitError(f"{name} unpacks to over {_MAX_PACKING} times its size. Save the table as CSV.")


def _read(data: bytes, name: str, named: Collection[str], sheet: str | None) -> Grid:
    rows: list[list[str]] = []
    formulas: dict[int, list[int]] = defaultdict(list)
    stored: set[int] = set()
    with closing(load_workbook(io.BytesIO(data), read_only=True)) as book:
        title, header = _choose_sheet(book, name, named, sheet)
        for cells in _rows(book[title], name):
            for place, cell in enumerate(cells):
                if cell.data_type == "f":
                    formulas[len(rows)].append(place)
                elif type(cell.value) is float:
                    stored.add(place)
            rows.append(_texts(cells))
    for position, place, cell in _results(data, name, title, formulas):
        rows[position][place] = _text(cell)
        if type(cell.value) is float:
            stored.add(place)
        elif cell.value is None and cell.data_type == "n":
            rows[position][place] = UNSAVED_FORMULA
    # Empty cells that only carry a format may lie far beyond the table.
    while rows and not rows[-1]:
        rows.pop()
    check_size(name, n_rows=len(rows), n_columns=max(map(len, rows), default=0))
    columns = list(zip_longest(*rows[header.position :], fillvalue=""))
    body = [Cells.of(encode(column[1:]), stored=place in stored) for place, column in enumerate(columns)]
    n_rows = len(columns[0]) - 1 if columns else 0
    return Grid([column[0] for column in columns], body, n_rows, header.position + 2)


def _rows(sheet: Any, name: str) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut the table short.
    n_cells = 0
    for n_rows, cells in enumerate(sheet.iter_rows(), start=1):
        n_cells += len(cells)
        check_size(name, n_rows=n_rows, n_cells=n_cells)
        yield cells


def _choose_sheet(book: Any, name: str, named: Collection[str], wanted: str | None) -> tuple[str, Header]:
    if wanted is None:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
    else:
        sheets = [sheet for sheet in book.worksheets if normalise(sheet.title) == normalise(wanted)]
    if not sheets:
        raise InputError(
            f"{name} has no sheet named {quote(wanted)}. Its sheets are: {listing(book.sheetnames)}."
        )
    heads = {sheet.title: _head(sheet, name) for sheet in sheets}
    headers = {title: find_header(rows, named) for title, rows in heads.items()}
    fits = {
        title: (header.n_named, min(header.width, 2), any(map(any, heads[title][header.position + 1 :])))
        for title, header in headers.items()
    }
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    n_named, _, has_rows = fits[best[0]]
    if len(best) > 1 and has_rows and (n_named or not named):
        raise InputError(
            f"{name} has several sheets that could be the table: {listing(best)}. Name one with --sheet."
        )
    return best[0], headers[best[0]]


def _head(sheet: Any, name: str) -> list[list[str]]:
    rows, n_filled = [], 0
    for cells in _rows(sheet, name):
        rows.append(_texts(cells))
        n_filled += bool(rows[-1])
        if n_filled == HEAD_ROWS:
            break
    return rows


def _results(
    data: bytes, name: str, title: str, formulas: dict[int, list[int]]
) -> Iterator[tuple[int, int, Any]]:
    """The result saved with each formula. openpyxl gives formulas or results, so this is a second pass."""
    if formulas:
        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            for position, cells in enumerate(_rows(book[title], name)):
                for place in formulas.get(position, ()):
                    yield position, place, cells[place]


def _texts(cells: Any) -> list[str]:
    texts = [_text(cell) for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _text(cell: Any) -> str:
    """What the cell holds. Its format counts where it carries meaning: leading zeros, or a month alone."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if value % 1 or abs(value) >= 1e15:
            return repr(value)
        digits = cell.number_format
        return str(int(value)).zfill(0 if digits.strip("0") else len(digits))
    if isinstance(value, date):
        has_time = isinstance(value, datetime) and value.time() != time()
        return str(value)[: 19 if has_time else _date_length(cell.number_format) if value.day == 1 else 10]
    return str(value)


@cache
def _date_length(number_format: str) -> int:
    """Excel stores a typed "March 2024" as 1 March, and only its format tells that no day was given."""
    letters = re.sub(r'\[.*?\]|".*?"|\\.', "", number_format.lower())
    return 7 if "d" not in letters and "m" in letters and "y" in letters else 10
