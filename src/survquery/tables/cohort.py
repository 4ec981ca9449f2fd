"""Read a cohort: one row a subject."""

import logging
import re
from collections.abc import Iterable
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
from survquery.tables.text import counted, listing, missing_keys, name_key, normalise, quote, words

logger = logging.getLogger(__name__)

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_SUBJECT_ID = re.compile(r"((patient|subject|participant|record) )?id")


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
    repeated = np.flatnonzero(np.bincount(codes) > 1)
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
        "or pick the rows with --where COLUMN=VALUE.",
    )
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
    if table.find(time_name) == table.find(event_name):
        raise InputError(f"Column {quote(time_name)} can't be both the time and the event.")
    columns = replace(columns, time=time_name, event=event_name)
    ids = read_ids(table, columns.id) if columns.id else None
    events = read_events(
        table,
        event_name,
        event_values=columns.event_values,
        other_event_values=columns.other_event_values,
        censored_values=columns.censored_values,
        missing=columns.missing,
    )
    time = _amounts(table, time_name, columns)
    named = set(map(name_key, columns.predictors))
    reserved = {column: role for column, role in extras.items() if name_key(column) not in named}
    predictors = choose_predictors(
        table, columns, reserved=reserved, event=events.event, time=time, other_event=events.other_event
    )
    if ids is None:
        _mention_repeats(table)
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
        raise InputError(
            f"{table.name}: column {quote(column)} holds dates, but numbers are needed, "
            "such as days since entry."
        )
    table.refuse(problems, limit=10)
    return values


def _entries(table: Table, column: str, columns: Columns) -> FloatArray:
    if not _holds_dates(table, column):
        return _amounts(table, column, columns)
    dates = parse_dates(table, column, order=columns.date_order, missing=columns.missing, required=True)
    table.refuse(dates.problems, limit=10)
    return (dates.first - dates.first.min()).astype(np.float64)


def _holds_dates(table: Table, column: str) -> bool:
    return is_date(column, [normalise(text) for text in table.distinct(column)[1][:100] if text])


def _mention_repeats(table: Table) -> None:
    """Without ``--id`` each row is a subject, which an obvious ID column may belie."""
    for column in table.columns:
        if _SUBJECT_ID.fullmatch(words(column)) and table.columns.count(column) == 1:
            plain = table.plain_numbers(column)
            ids = pd.Series(table.text(column) if plain is None else plain).dropna()
            if len(repeated := ids[ids.duplicated() & (ids != "")]):
                logger.warning(
                    "%s: column %s repeats %s, yet each row is taken as a subject. If subjects have several "
                    "rows, pick one with --where COLUMN=VALUE.",
                    table.at(repeated.index[0]),
                    quote(column),
                    quote(table.text(column)[repeated.index[0]]),
                )
