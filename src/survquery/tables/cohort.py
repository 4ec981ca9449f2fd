"""Read a cohort: one row a subject."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from survquery._types import FloatArray, Outcome
from survquery.errors import InputError
from survquery.outcome import make_outcome
from survquery.tables.cells import TextArray
from survquery.tables.columns import Columns
from survquery.tables.dates import parse_dates
from survquery.tables.events import read_events
from survquery.tables.numbers import parse_numbers, shared_unit
from survquery.tables.predictors import Predictors, choose_predictors
from survquery.tables.reading import Source, read_table
from survquery.tables.screening import is_date
from survquery.tables.table import Problem, Table, no_such_column
from survquery.tables.text import counted, level_key, listing, missing_keys, name_key, normalise, quote, words

_FIRST_SERIAL, _FIRST_COMPACT = 10_000, 19_000_101
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_SUBJECT_ID = re.compile(
    r"id|record ?id|(patient|pat|pt|subject|subj|participant) ?(id|no|nr|number)|usubjid|mrn"
)


@dataclass(frozen=True)
class Cohort:
    """Subjects whose outcomes are known, from :func:`read_cohort`.

    Attributes
    ----------
    name : str
        The file's name, without folder or extension.
    y : ndarray of shape (n,)
        Outcomes, as from :func:`survquery.make_outcome`.
    ids, cost, entry : ndarray of shape (n,), or None
        IDs as text; the cost of a query; the time of entry, with dates as days since the earliest.
    """

    name: str
    predictors: Predictors
    y: Outcome
    counts: str
    ids: TextArray | None = None
    cost: FloatArray | None = None
    entry: FloatArray | None = None

    @property
    def X(self) -> pd.DataFrame:
        return self.predictors.X

    def describe(self) -> str:
        """The counts of events and censorings, and the columns used and left out, in words."""
        subjects = counted(len(self.y), "subject")
        return f"{self.name}: {subjects}, with {self.counts}.\n{self.predictors.describe()}"


def open_cohort(
    source: Source,
    columns: Columns,
    *,
    also: Iterable[str] = (),
    optional: Iterable[str] = (),
    name: str | None = None,
) -> Table:
    """Read the rows that ``columns.where`` picks, from a file with its columns and those in ``also``."""
    roles = [column for column in (columns.id, columns.time, columns.event) if column is not None]
    table = read_table(
        source,
        columns=[*roles, *also, *(column for column, _ in columns.where)],
        optional=[*optional, *columns.categorical, *columns.exclude],
        name=name,
        sheet=columns.sheet,
        decimal=columns.decimal,
    )
    if not len(table):
        raise InputError(f"{table.name} has headings but no rows. It needs a row for each subject.")
    return table.where(columns.where)


def read_ids(table: Table, column: str) -> TextArray:
    """A column of IDs, as text. Blank, repeated and rounded IDs are refused."""
    codes, texts = table.distinct(column)
    faults = dict.fromkeys(np.flatnonzero(texts == "").tolist(), "but every subject needs an ID.")
    if "E+" in "".join(texts):
        rounded = "which is an ID that a spreadsheet has rounded. Export it again, with the column as text."
        faults |= {code: rounded for code, text in enumerate(texts) if _ROUNDED.fullmatch(text)}
    table.refuse(table.problems(column, faults), limit=10)
    _refuse_repeated_ids(table, column, np.flatnonzero(np.bincount(codes) > 1).tolist())
    return texts[codes]


def read_cohort(
    source: Source,
    columns: Columns | None = None,
    *,
    cost: str | None = None,
    entry: str | None = None,
    name: str | None = None,
) -> Cohort:
    """Read subjects with their outcomes, which by default are in the columns ``time`` and ``event``.

    ``cost`` and ``entry`` name columns with each subject's cost of a query, and time or date of entry.
    """
    columns = columns or Columns()
    time_name, event_name = columns.time or "time", columns.event or "event"
    extras = {column: role for column, role in ((cost, "the cost"), (entry, "the entry")) if column}
    table = open_cohort(source, columns, also=extras, optional=[time_name, event_name], name=name)
    for column, flag in ((time_name, "--time"), (event_name, "--event")):
        if column not in table:
            raise InputError(
                f"{no_such_column(table.name, column, table.columns)} Name the right one with {flag}."
            )
    # A strategy sees costs and entries, so neither may be the hidden outcome.
    roles = {table.find(event_name): "the event"}
    for column, role in ((time_name, "the time"), *extras.items()):
        if (taken := roles.setdefault(table.find(column), role)) != role:
            raise InputError(f"Column {quote(column)} can't be both {role} and {taken}.")
    columns = replace(columns, time=time_name, event=event_name)
    ids = read_ids(table, columns.id) if columns.id else None
    if ids is None:
        _refuse_repeats(table, columns)
    events = read_events(
        table,
        event_name,
        event_values=columns.event_values,
        other_event_values=columns.other_event_values,
        censored_values=columns.censored_values,
        missing=columns.missing,
    )
    time = _times(table, time_name, columns)
    named = set(map(name_key, columns.predictors))
    reserved = {column: role for column, role in extras.items() if name_key(column) not in named}
    predictors = choose_predictors(
        table, columns, reserved=reserved, event=events.event, time=time, other_event=events.other_event
    )
    return Cohort(
        PurePath(table.name).stem,
        predictors,
        make_outcome(time, events.event, other_event=events.other_event),
        events.description,
        ids,
        _amounts(table, cost, columns) if cost else None,
        _entries(table, entry, columns) if entry else None,
    )


def _amounts(table: Table, column: str, columns: Columns) -> FloatArray:
    """A column in which every subject has a number, 0 or more."""
    unit = None
    if table.plain_numbers(column) is None:
        unit = shared_unit(table.distinct(column)[1], missing_keys(columns.missing))
    values, problems = parse_numbers(
        table, column, missing=columns.missing, required=True, minimum=0, unit=unit
    )
    if problems and _holds_dates(table, column):
        raise _dates_for_numbers(table, column)
    table.refuse(problems, limit=10)
    return values


def _times(table: Table, column: str, columns: Columns) -> FloatArray:
    """Follow-up times. Dates such as 20240325, or a spreadsheet's serial numbers, would pass for them."""
    time = _amounts(table, column, columns)
    if time.min() >= _FIRST_SERIAL and _holds_dates(table, column, sure=time.min() >= _FIRST_COMPACT):
        raise _dates_for_numbers(table, column)
    return time


def _dates_for_numbers(table: Table, column: str) -> InputError:
    return InputError(
        f"{table.name}: column {quote(column)} holds dates, but numbers are needed, such as days since entry."
    )


def _entries(table: Table, column: str, columns: Columns) -> FloatArray:
    if not _holds_dates(table, column):
        return _amounts(table, column, columns)
    dates = parse_dates(table, column, order=columns.date_order, missing=columns.missing, required=True)
    table.refuse(dates.problems, limit=10)
    return (dates.first - dates.first.min()).astype(np.float64)


def _holds_dates(table: Table, column: str, *, sure: bool = False) -> bool:
    """Bare numbers count as dates under a heading that says so, or if their size makes us ``sure``."""
    return is_date(
        "date" if sure else column, [normalise(text) for text in table.distinct(column)[1][:100] if text]
    )


def _refuse_repeats(table: Table, columns: Columns) -> None:
    """Without ``--id`` each row is a subject. One with several rows would be tested on what it trained."""
    explained = {
        name_key(part)
        for name in (*columns.exclude, *columns.predictors, *columns.categorical)
        for part in (name, *name.split(","))
    }
    for column in table.columns:
        is_id = _SUBJECT_ID.fullmatch(words(column)) and table.columns.count(column) == 1
        if not is_id or name_key(column) in explained:
            continue
        plain = table.plain_numbers(column)
        if plain is not None and pd.Series(plain).dropna().is_unique:
            continue
        codes, texts = table.distinct(column)
        markers = missing_keys(columns.missing)
        repeated = [
            code
            for code in np.flatnonzero(np.bincount(codes) > 1).tolist()
            if level_key(texts[code]) not in markers
        ]
        advice = f" If each row is a subject of its own, add --exclude {quote(column)}."
        _refuse_repeated_ids(table, column, repeated, advice)


def _refuse_repeated_ids(table: Table, column: str, repeated: Sequence[int], advice: str = "") -> None:
    codes, texts = table.distinct(column)
    problems = []
    for code in repeated[:5]:
        positions = np.flatnonzero(codes == code)
        message = (
            f"the ID {quote(texts[code])} is on several rows: {listing(table.rows[positions], limit=8)}."
        )
        problems.append(Problem(int(positions[1]), column, message))
    table.refuse(
        problems,
        advice=f"Column {quote(column)} repeats {counted(len(repeated), 'ID')}. Keep one row a subject, "
        f"or pick the rows with --where COLUMN=VALUE.{advice}",
    )
