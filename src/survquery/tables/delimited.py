"""Read CSV and its relatives."""

import csv
import io
import math
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from survquery.errors import InputError
from survquery.tables.cells import Cells, Coded, TextArray, encode
from survquery.tables.grid import HEAD_ROWS, Grid, Header, find_header
from survquery.tables.limits import check_size
from survquery.tables.numbers import plain_mark
from survquery.tables.text import FORMULA, name_key

#: From this size on, columns that start as plain numbers are parsed without becoming text.
LARGE_BYTES = 2_000_000
_HEAD_CHARACTERS = 2_000_000
_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?:\r\n|\r|\n)', re.IGNORECASE)
_QUICK_MISSING = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", ".", "#N/A"]


class _Head(NamedTuple):
    """The first rows under one separator, and the offset in the text at which each ends."""

    separator: str
    header: Header
    rows: list[list[str]]
    ends: list[int]

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.rows[self.header.position + 1 :] if any(row)]

    def fit(self) -> tuple[int, bool, float, int]:
        regular = [len(row) == len(self.header.cells) for row in self.body]
        return (
            self.header.n_named,
            self.header.width > 1,
            sum(regular) / (len(regular) or 1),
            self.header.width,
        )


def read_delimited(data: bytes, name: str, named: Collection[str], decimal: str | None) -> Grid:
    """Split text into cells, with the separator under which the ``named`` columns appear."""
    text = _decode(data, name)
    declared = _SEP_LINE.match(text)  # Excel obeys this line and hides it, so it has no row number.
    start = declared.end() if declared else 0
    top = text[start : start + _HEAD_CHARACTERS]
    separators = declared[1] if declared and declared[1] in _SEPARATORS + " :" else _SEPARATORS
    head = max((_read_head(top, separator, named) for separator in separators), key=_Head.fit)
    if not head.header.cells or not top.strip(_SEPARATORS + " \r\n"):
        return Grid([], [], 0, 1)
    start += head.ends[head.header.position]
    headings = _headings(head, quoted=text.startswith('"', start))
    body = text[start:].encode()
    del text
    n_lines = body.count(b"\n") or body.count(b"\r")
    check_size(name, n_rows=n_lines, n_columns=len(headings))

    first_row = head.header.position + 2
    parser = _Parser(body, name, head.separator, len(headings), first_row)
    mark, numeric = _plain_columns(head, headings, named, decimal) if len(body) >= LARGE_BYTES else (".", [])
    cells, n_rows = parser.cells(numeric, mark)
    return Grid(headings, cells, n_rows, first_row, head.separator, parser.short_rows(cells[-1], n_rows))


def _decode(data: bytes, name: str) -> str:
    # Tables are not prose, so scores for "noise" mislead: cp1252 is right only if Unicode is impossible.
    matches = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise InputError(f"{name} is not text in a known encoding. Save it as 'CSV UTF-8' or as .xlsx.")
    text = str(match)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name}, line {line}: there is a NUL character, so the file is damaged or is not a table. "
            "Save it again as 'CSV UTF-8' or as .xlsx."
        )
    return text


def _read_head(text: str, separator: str, named: Collection[str]) -> _Head:
    stream = io.StringIO(text, newline="")
    rows, ends, n_filled = [], [], 0
    try:
        for row in csv.reader(stream, delimiter=separator, skipinitialspace=True):
            rows.append([_clean(cell) for cell in row])
            ends.append(stream.tell())
            n_filled += any(row)
            if n_filled == HEAD_ROWS:
                break
    except csv.Error:
        pass  # A huge cell, as under the wrong separator: the rows before it are enough to judge by.
    return _Head(separator, find_header(rows, named), rows, ends)


def _headings(head: _Head, *, quoted: bool) -> list[str]:
    headings, body = head.header.cells, head.body
    # R's write.table starts each row with its quoted name, and gives that column no heading.
    longer = all(len(row) == len(headings) + 1 for row in body) and any(row[-1] for row in body)
    if quoted and longer and [row[0] for row in body] == [str(n + 1) for n in range(len(body))]:
        return ["", *headings]
    return headings


def _plain_columns(
    head: _Head, headings: list[str], named: Collection[str], decimal: str | None
) -> tuple[str, list[int]]:
    """The file's decimal mark, and the columns whose first rows are plain numbers under it."""
    rows = [row for row in head.body if len(row) >= len(headings)]
    marks = {
        place: plain_mark([row[place] for row in rows if row[place] not in _QUICK_MISSING])
        for place, heading in enumerate(headings)
        if name_key(heading) not in named
    }
    found = set(marks.values())
    mark = decimal or ("," if "," in found else ".")
    if mark == head.separator:
        return ".", []
    # Where the mark is in doubt, a later 1.234 among whole numbers must be seen as text.
    settled = decimal or mark in found or head.separator != ";"
    return mark, [place for place, own in marks.items() if own == mark or (own == "" and settled)]


def _clean(cell: str) -> str:
    """Strip spaces, and undo the two ways to keep a CSV cell as text: ``'=1`` and ``="007"``."""
    cell = cell.strip()
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:].strip()
    if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2:
        return cell[2:-1].strip()
    return cell


class _Parser:
    """Splits the rows under the header."""

    def __init__(self, body: bytes, name: str, separator: str, width: int, first_row: int) -> None:
        self.body, self.name, self.separator = body, name, separator
        self.width, self.first_row = width, first_row
        self._unread: list[int] = []
        self._loaded: dict[int, Coded] = {}

    def cells(self, numeric: list[int], mark: str) -> tuple[list[Cells], int]:
        frame = self._whole(numeric, mark)
        if frame.shape[1] > self.width:
            self._refuse_long_rows(frame.iloc[:, self.width :].fillna("").to_numpy())
        numbers = {
            place: frame[place].to_numpy(dtype=np.float64)
            for place in numeric
            if frame[place].dtype.kind in "if" and not np.isinf(frame[place]).any()
        }
        if mixed := [place for place in numeric if place not in numbers]:
            frame[mixed] = self._parse(self.width, usecols=mixed, dtype=object)
        self._unread = list(numbers)
        cells = [
            Cells(partial(self._load, place), numbers[place], mark=mark)
            if place in numbers
            else Cells.of(self._texts(frame[place]))
            for place in range(self.width)
        ]
        return cells, len(frame)

    def short_rows(self, last: Cells, n_rows: int) -> dict[int, int]:
        """By position, the length of each row that pandas has padded up to the ``last`` column."""
        if not last.blank(np.arange(n_rows)).any():
            return {}
        # Counting spares a large, regular file a slow pass.
        n_separators = self.body.count(self.separator.encode())
        if len(self.body) >= LARGE_BYTES and n_separators == n_rows * (self.width - 1):
            return {}
        return {position: len(row) for position, row in enumerate(self._rows()) if 0 < len(row) < self.width}

    def _rows(self) -> Iterator[list[str]]:
        stream = io.TextIOWrapper(io.BytesIO(self.body), encoding="utf-8", newline="")
        with suppress(csv.Error):  # A huge cell is no reason to doubt the rows around it.
            yield from csv.reader(stream, delimiter=self.separator, skipinitialspace=True)

    def _whole(self, numeric: list[int], mark: str) -> pd.DataFrame:
        width = self.width
        while True:
            try:
                return self._parse(
                    width,
                    dtype=dict.fromkeys(set(range(width)).difference(numeric), object),
                    na_values=dict.fromkeys(numeric, _QUICK_MISSING),
                    decimal=mark,
                )
            except pd.errors.ParserError as error:
                if longer := re.search(r"saw (\d+)", str(error)):
                    width = max(int(longer[1]), 2 * width - self.width)
                    check_size(self.name, n_rows=self.body.count(b"\n"), n_columns=width)
                    continue
                if unclosed := re.search(r"starting at row (\d+)", str(error)):
                    raise self._unclosed(int(unclosed[1]) - 1) from None
                raise InputError(f"{self.name} can't be read as a table ({error}). Save it again.") from None

    def _parse(self, width: int, **options: Any) -> pd.DataFrame:
        # A made-up header fixes the width. Then pandas pads short rows, and refuses long ones.
        header = self.separator.join(map(str, range(width))).encode() + b"\n"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                io.BytesIO(header + self.body),
                sep=self.separator,
                header=None,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                **options,
            )
        return frame.iloc[1:]

    def _load(self, place: int) -> Coded:
        """The text of a column of numbers. Each pass over the file fetches more columns than the last."""
        if place not in self._loaded:
            self._unread.remove(place)
            ahead = min(len(self._loaded), 50)
            batch, self._unread = [place, *self._unread[:ahead]], self._unread[ahead:]
            frame = self._parse(self.width, usecols=batch, dtype=object)
            self._loaded |= {column: self._texts(frame[column]) for column in batch}
        return self._loaded[place]

    def _texts(self, column: pd.Series) -> Coded:
        codes, texts = pd.factorize(column.to_numpy())
        joined = "\0".join(texts)
        if "\n" in joined or "\r" in joined:
            self._refuse_swallowed_rows(texts, codes)
        clean = _clean if "'" in joined or '="' in joined else str.strip
        cleaned = list(map(clean, texts))
        if "\0".join(cleaned) == joined and codes.min(initial=0) >= 0:
            return codes.astype(np.int32), texts
        merged, texts = encode([*cleaned, ""])  # The last stands for the cells that a short row lacks.
        return merged[codes], texts

    def _refuse_swallowed_rows(self, texts: TextArray, codes: Any) -> None:
        """Two stray quotation marks turn the rows between them into one cell."""
        for code, text in enumerate(texts):
            n_breaks = len(text.splitlines()) - 1
            # Prose has a space after its commas, and rows don't.
            n_separators = text.count(self.separator) - text.count(self.separator + " ")
            if self.width > 2 and n_breaks > 0 and n_separators >= n_breaks * (self.width - 1):
                raise self._unclosed(int(np.argmax(codes == code)))

    def _refuse_long_rows(self, extra: TextArray) -> None:
        """A row that is longer than the header has shifted, unless most rows are padded like it."""
        for position, place in np.argwhere(extra != ""):
            if extra[position, place].strip():
                raise self._too_long(position)
        n_long, n_rows, shifted = 0, 0, None
        for position, row in enumerate(self._rows()):
            n_rows += any(row)
            if len(row) > self.width and any(row):
                n_long += 1
                if shifted is None and row[self.width - 1].strip():
                    shifted = position
        if shifted is not None and 2 * n_long <= n_rows:
            raise self._too_long(shifted)

    def _too_long(self, position: int) -> InputError:
        return InputError(
            f"{self.name}, row {position + self.first_row}: there are more cells than the {self.width} "
            f"headings. If a cell holds {self.separator!r}, put it in double quotes. Otherwise remove the "
            "extra cells, or give their column a heading."
        )

    def _unclosed(self, position: int) -> InputError:
        return InputError(
            f'{self.name}, row {position + self.first_row}: a quotation mark (") opens a cell '
            "and is not closed in that row. Remove it, or add the closing one."
        )
