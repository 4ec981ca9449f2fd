"""A user's table: named columns of text, and the row numbers of their spreadsheet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from survquery._types import FloatArray, IntArray
from survquery.errors import InputError
from survquery.tables.cells import Cells, Coded, TextArray
from survquery.tables.text import UNSAVED_FORMULA, counted, level_key, listing, name_key, normalise, quote


class Problem(NamedTuple):
    """A cell that can't be used. ``position`` counts from 0 within the table."""

    position: int
    column: str
    message: str


class Parsed(NamedTuple):
    """One value a row, and the cells that gave none."""

    values: NDArray[Any]
    problems: list[Problem]


class Table:
    """Rows of a file, from :func:`read_table`.

    Attributes
    ----------
    name : str
        The file, as messages call it.
    columns : list of str
        Headings as the file spells them.
    rows : ndarray of shape (n,)
        The row numbers that the user sees in a spreadsheet.
    decimal : str or None
        The decimal mark that the user named.
    separator : str or None
        What separates cells, if the file is text.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[str],
        cells: Sequence[Cells],
        positions: IntArray,
        first_row: int,
        *,
        decimal: str | None = None,
        separator: str | None = None,
    ) -> None:
        self.name = name
        self.columns = list(columns)
        self.rows = positions + first_row
        self.decimal = decimal
        self.separator = separator
        self._cells = list(cells)
        self._positions = positions
        self._first_row = first_row
        self._distinct: dict[int, Coded] = {}
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, column in enumerate(self.columns):
            self._places[name_key(column)].append(place)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._places

    def find(self, name: str) -> str:
        """The file's spelling of a column's name."""
        return self.columns[self._place(name)]

    def text(self, name: str) -> TextArray:
        """A column's cells without surrounding spaces; a blank cell is ``""``."""
        codes, texts = self.distinct(name)
        return texts[codes]

    def distinct(self, name: str) -> Coded:
        """``codes, texts`` such that ``texts[codes]`` is the column, so that each text is parsed once."""
        place = self._place(name)
        if place not in self._distinct:
            codes, texts = self._cells[place].at(self._positions)
            if self.separator is None and (unsaved := texts == UNSAVED_FORMULA).any():
                raise InputError(
                    f"{self.at(int(unsaved[codes].argmax()))}: column {quote(name)} holds a formula whose "
                    "result was never saved. Open the file in a spreadsheet, and save it again."
                )
            self._distinct[place] = codes, texts
        return self._distinct[place]

    def plain_numbers(self, name: str) -> FloatArray | None:
        """The column's values, if the reader has already found them all to be plain numbers."""
        numbers = self._cells[self._place(name)].numbers
        return None if numbers is None else numbers[self._positions]

    def has_stored_numbers(self, name: str) -> bool:
        """Whether a column's fractions were numbers in the source, so that their point is a decimal mark."""
        return self._cells[self._place(name)].stored

    def first_texts(self) -> set[str]:
        """A few thousand cells from the top of the table, which show how its author writes."""
        written = [cells for cells in self._cells if not cells.stored]
        top = self._positions[: 5000 // len(self._cells) + 1]
        return {cells.shown(position) for cells in written for position in top}

    def take(self, rows: ArrayLike) -> "Table":
        """The rows at a mask or at positions, with their row numbers."""
        picked = np.asarray(rows)
        positions = self._positions[picked] if picked.size else self._positions[:0]
        return Table(
            self.name,
            self.columns,
            self._cells,
            positions,
            self._first_row,
            decimal=self.decimal,
            separator=self.separator,
        )

    def where(self, conditions: Mapping[str, object] | Iterable[tuple[str, object]]) -> "Table":
        """The rows that have, in each column named, one of the values given for it."""
        wanted = defaultdict(set)
        for name, value in conditions.items() if isinstance(conditions, Mapping) else conditions:
            wanted[self.find(name)].add(level_key(value))
        table = self
        for column, keys in wanted.items():
            codes, texts = table.distinct(column)
            found = [level_key(text) for text in texts]
            if absent := sorted(keys.difference(found)):
                raise InputError(
                    f"{self.name}: no row has {quote(absent[0])} in column {quote(column)}, as --where asks. "
                    f"Its values are: {listing(map(quote, texts), limit=10)}."
                )
            table = table.take(np.array([key in keys for key in found])[codes])
        return table

    def frame(self) -> pd.DataFrame:
        """Every column, as text."""
        texts = {place: cells.text[self._positions] for place, cells in enumerate(self._cells)}
        return pd.DataFrame(texts, dtype=object).set_axis(self.columns, axis=1)

    def at(self, position: int) -> str:
        """Where a row is, for a message."""
        return f"{self.name}, row {self.rows[position]}"

    def problems(self, name: str, faults: Mapping[int, str]) -> list[Problem]:
        """A problem for each row whose code from :meth:`distinct` has a fault."""
        if not faults:
            return []
        column = self.find(name)
        codes, texts = self.distinct(name)
        found = {code: f"holds {quote(texts[code])}" if texts[code] else "is blank" for code in faults}
        messages = {code: f"column {quote(column)} {found[code]}, {fault}" for code, fault in faults.items()}
        positions = np.flatnonzero(np.isin(codes, list(faults)))
        return [
            Problem(position, column, messages[code])
            for position, code in zip(positions.tolist(), codes[positions].tolist(), strict=True)
        ]

    def refuse(self, problems: Iterable[Problem], *, limit: int = 20, advice: str = "") -> None:
        """Raise one error that lists the problems by row, if there are any."""
        found = sorted(problems, key=lambda problem: problem.position)
        lines = [f"{self.at(problem.position)}: {problem.message}" for problem in found[:limit]]
        if len(found) > limit:
            lines.append(f"There are {counted(len(found), 'problem')} in all.")
        if lines:
            raise InputError("\n".join([*lines, advice]).strip())

    def _place(self, name: str) -> int:
        near = self._places.get(name_key(name), [])
        places = (
            [place for place in near if self.columns[place] == name]
            or [place for place in near if normalise(self.columns[place]) == normalise(name)]
            or near
        )
        if len(places) > 1:
            raise InputError(
                f"{self.name} has {len(places)} columns named {quote(name)}, with different contents. "
                "Rename or delete all but one."
            )
        if not places:
            raise no_such_column(self.name, name, self.columns)
        return places[0]


def no_such_column(file: str, name: str, columns: Sequence[str]) -> InputError:
    """The error for an absent column, with the nearest name."""
    spellings = {normalise(column): column for column in columns if column}
    nearest = get_close_matches(normalise(name), spellings, n=1)
    hint = f" Did you mean {quote(spellings[nearest[0]])}?" if nearest else ""
    return InputError(
        f"{file} has no column named {quote(name)}.{hint} Its columns are: {listing(spellings.values())}."
    )
