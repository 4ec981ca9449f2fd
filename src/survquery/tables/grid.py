"""Find the table in a grid of cells: its header, and the rows that are not data."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from survquery._types import IntArray
from survquery.errors import InputError
from survquery.tables.cells import Cells
from survquery.tables.short_rows import first_shifted
from survquery.tables.table import Table
from survquery.tables.text import counted, listing, name_key, normalise

logger = logging.getLogger(__name__)

#: The header is looked for in this many rows that aren't empty.
HEAD_ROWS = 100
#: A column with no heading is called this, followed by its place.
UNNAMED = "unnamed column"
_FOOTER_ROWS = 30
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|mean|average|median|count|totaal|totale|summe|gesamt|somme)( .*|:.*)?"
)
_RULE = re.compile(r"[-=_*]{3,}|#( .*)?")
_NOTE = re.compile(r"\*.*|\W+|(notes?|source|end)\b.*|\(?\d+ (rows|records)\b.*")
_UNIT = re.compile(
    r"[(\[]\D.*[)\]]|units?|(day|week|month|year|hour|yr)s?|kg|cm|mm|mmhg|%|[a-zμ]{1,4}/[a-z]{1,3}2?"
)
_NUMBER = re.compile(r"-?\d[\d.,]*")


class Header(NamedTuple):
    """A candidate header: how many of the named columns it has, and where it is."""

    n_named: int
    position: int
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))


class Grid(NamedTuple):
    """What a reader found: headings, and the cells under them from ``first_row`` on.

    ``short_rows`` has, by position, the length of each row of text that has fewer cells than headings.
    """

    headings: list[str]
    cells: list[Cells]
    n_rows: int
    first_row: int
    separator: str | None = None
    short_rows: Mapping[int, int] | None = None


def find_header(rows: Sequence[list[str]], named: Collection[str]) -> Header:
    """The row with most of the ``named`` keys. Among equals, the first that is wider than a title."""
    headers = [
        Header(len({name_key(cell) for cell in row if cell}.intersection(named)), position, row)
        for position, row in enumerate(rows)
        if any(row)
    ]
    if not headers:
        return Header(0, 0, [])
    most = max(header.n_named for header in headers)
    headers = [header for header in headers if header.n_named == most]
    widest = max(header.width for header in headers)
    return next(header for header in headers if header.width > 2 * widest / 3)


def tidy(grid: Grid, name: str, decimal: str | None) -> Table:
    """The table without empty rows and columns, repeated columns, rules, units, notes and totals."""
    positions = np.arange(grid.n_rows)
    columns = _columns(grid, positions)
    cells = [column for _, column in columns]
    positions = np.delete(positions, _blank_in(cells, positions))
    if len(cells) > 1 and len(positions):
        skipped = _interruptions(columns, positions) + _units(cells, positions)
        skipped += _footer(cells, positions[~np.isin(positions, skipped)])
        if skipped:
            rows = listing(sorted({position + grid.first_row for position in skipped}), limit=10)
            logger.info("%s: skipped as headings, notes or totals: row %s.", name, rows)
            positions = positions[~np.isin(positions, skipped)]
    _refuse_shifted(grid, name, positions)
    headings = [heading for heading, _ in columns]
    return Table(name, headings, cells, positions, grid.first_row, decimal=decimal, separator=grid.separator)


def _refuse_shifted(grid: Grid, name: str, positions: IntArray) -> None:
    if grid.short_rows and (position := first_shifted(grid.cells, positions, grid.short_rows)) is not None:
        raise InputError(
            f"{name}, row {position + grid.first_row}: there are {len(grid.headings)} headings but only "
            f"{counted(grid.short_rows[position], 'cell')}, so values may be under the wrong heading. "
            f"Put back what is missing, with a {grid.separator!r} for each blank cell."
        )


def _columns(grid: Grid, positions: IntArray) -> list[tuple[str, Cells]]:
    columns = []
    first: dict[str, Cells] = {}
    for place, (heading, cells) in enumerate(zip(grid.headings, grid.cells, strict=True)):
        if not heading:
            if not cells.blank(positions).all():
                columns.append((f"{UNNAMED} {place + 1}", cells))
        elif first.setdefault(heading, cells) is cells or (first[heading].text != cells.text).any():
            columns.append((heading, cells))
    return columns


def _blank_in(cells: Sequence[Cells], positions: IntArray) -> IntArray:
    """Those of the positions that are blank in all of these columns."""
    for column in cells:
        positions = positions[column.blank(positions)]
    return positions


def _row(cells: Sequence[Cells], position: int) -> list[str]:
    return [normalise(column.shown(position)) for column in cells]


def _interruptions(columns: Sequence[tuple[str, Cells]], positions: IntArray) -> list[int]:
    """Copies of the header, as in joined files, and rows that hold only a rule or a comment."""
    cells = [column for _, column in columns]
    if cells[0].numbers is not None:
        return []
    headings = [normalise(heading) for heading, _ in columns]
    codes, texts = cells[0].coded
    suspect = np.isin(texts.astype("U1"), list("-=_*#")) | (texts == columns[0][0])
    odd = suspect[codes[positions]]
    found = []
    for position in positions[odd].tolist():
        row = _row(cells, position)
        if row == headings or all(_RULE.fullmatch(text) for text in row if text):
            found.append(position)
    return found


def _units(cells: Sequence[Cells], positions: IntArray) -> list[int]:
    """A first row that holds nothing but units, at least one of them above a number."""
    if len(positions) < 2:
        return []
    first, second = _row(cells, positions[0]), _row(cells, positions[1])
    is_units = all(_UNIT.fullmatch(unit) for unit in first if unit not in ("", "-"))
    above_number = any(unit and _NUMBER.fullmatch(below) for unit, below in zip(first, second, strict=True))
    return [int(positions[0])] if is_units and above_number else []


def _footer(cells: Sequence[Cells], positions: IntArray) -> list[int]:
    """Totals and notes under the data. A row that could be a subject's is kept."""
    body = positions[: max(1, min(len(positions) - _FOOTER_ROWS, 1000))]
    found: list[int] = []
    for last in range(len(positions) - 1, max(0, len(positions) - _FOOTER_ROWS), -1):
        filled = [
            (column, text) for column, text in zip(cells, _row(cells, positions[last]), strict=True) if text
        ]
        column, text = filled[0]
        above = {normalise(column.shown(position)) for position in (*body, *positions[:last][-_FOOTER_ROWS:])}
        usual = [other for other in above if other and not _TOTAL.fullmatch(other)]
        if text in above or not _is_footer(text, [other for _, other in filled[1:]], usual):
            break
        found.append(int(positions[last]))
    return found


def _is_footer(text: str, rest: list[str], usual: list[str]) -> bool:
    """Whether a row that starts with ``text`` is a total or a note, given its column's ``usual`` cells."""
    if _TOTAL.fullmatch(text):
        # "Total hip" among other names of operations is data.
        is_label = " " not in text or not rest or all(re.search(r"\d", other) for other in usual)
        return is_label and all(re.search(r"\d|^[-#=]", other) for other in rest)
    if rest:
        return len(rest) == 1 and text.endswith(":")
    # A lone cell is a note if it is wordier than most of its column.
    usual_spaces = np.median([other.count(" ") for other in usual] or [0])
    return bool(_NOTE.fullmatch(text) or text.count(" ") > 2 * usual_spaces + (usual_spaces > 0))
