"""The rows of an answer file, each read on its own."""

import re
from collections import defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from survquery import tables
from survquery._types import BoolArray, FloatArray
from survquery.errors import InputError
from survquery.study.answers import OUTCOMES, Answers, Kind, Source, has_happened, new_answers
from survquery.study.clock import show_time, to_date, to_days
from survquery.study.problems import Problem
from survquery.study.settings import Settings
from survquery.tables.text import listing

if TYPE_CHECKING:
    import pandas as pd

_SPELLINGS = {outcome.replace("-", ""): Kind[outcome.upper().replace("-", "_")] for outcome in OUTCOMES}
_UNKNOWN = -1


def open_sheet(source: Any, settings: Settings, outcome: str | None = None, **options: Any) -> "tables.Table":
    """Read an answer file. With ``outcome``, it needs no column of that name."""
    needed = settings.list_id if outcome else "outcome"
    names = ("query", settings.list_id, "id", "outcome", "date", "time", "earliest", "note", "call_back")
    optional = [name for name in dict.fromkeys(names) if name != needed]
    try:
        table = tables.read_table(source, columns=[needed], optional=optional, **options)
    except InputError as error:
        if "no column named 'outcome'" not in str(error):
            raise
        advice = "Add that column, or if all rows have one outcome, give it, as in --outcome event."
        raise InputError(f"{error} {advice}") from error
    if not any(name in table for name in names[:3]):
        raise InputError(
            f"{table.name} has neither the column 'query' nor '{settings.list_id}', so its answers can't be "
            "tied to subjects. Put one of them back."
        )
    return table


class Sheet:
    """A table's answers while they are matched and checked. Arrays have one entry a row.

    Attributes
    ----------
    answers : structured ndarray
        What each row says. Subject, query and times are filled in as the row is matched and dated.
    blank : bool ndarray
        Nothing was typed in the row.
    live : bool ndarray
        The row is still to be recorded: not blank, refused or already known.
    spans : bool ndarray
        The row is dated by a month or a year.
    """

    def __init__(
        self,
        table: "tables.Table",
        settings: Settings,
        source: Source,
        date_order: str | None,
        outcome: str | None,
    ) -> None:
        self.table, self.settings = table, settings
        self.problems: list[Problem] = []
        self.source, self._from_file = source, True
        self._values: dict[str, tuple[FloatArray, bool]] = {}
        self.remarks: list[str] = []
        self.unchanged = 0
        self.codes, self.notes = self._typed("query"), self._typed("note")
        self.ids = self._text(settings.list_id if settings.list_id in table else "id")
        self.answers: Answers = new_answers(len(table), source)
        in_dates = settings.dated and (self._typed("date").any() or not self._typed("time").any())
        self._when = "date" if in_dates else "time"
        dates = [name for name in ("date", "earliest", "call_back") if name in table]
        dates = dates if in_dates else [name for name in dates if name == "call_back"]
        self._order = date_order or settings.date_order or tables.settle_date_order(table, dates)

        outcomes = self._typed("outcome")
        outcomes = np.where(outcomes == "", outcome or "", outcomes)
        typed = np.any([self._typed(name) != "" for name in (self._when, "earliest", "call_back")], axis=0)
        self.blank: BoolArray = (outcomes == "") & ~typed & (self.notes == "")
        self.live: BoolArray = ~self.blank
        kinds = {text: _SPELLINGS.get(re.sub(r"[\W_]", "", text.lower()), _UNKNOWN) for text in set(outcomes)}
        self.answers["kind"] = [kinds[text] if text else Kind.NOTE for text in outcomes]
        self.refuse(self.answers["kind"] == _UNKNOWN, "outcome", lambda i: _unknown_outcome(outcomes[i]))
        self.refuse((outcomes == "") & typed, "outcome", lambda _: "the outcome is blank. " + _CHOICES)
        self._read_times()

    @classmethod
    def of_one(cls, cells: dict[str, Any], settings: Settings, source: Source) -> Self:
        """The sheet of a single answer, by column."""
        import pandas as pd

        row = {name: "" if value is None else str(value) for name, value in cells.items()}
        sheet = cls(tables.read_table(pd.DataFrame([row], dtype=object)), settings, source, None, None)
        sheet._from_file = False
        if sheet.blank[0]:
            sheet.refuse_row(0, "outcome", "the outcome is blank. " + _CHOICES)
        return sheet

    def refuse(self, wrong: BoolArray, field: str, message: Callable[[int], str]) -> None:
        """Note a problem for each row that is ``wrong``."""
        for position in np.flatnonzero(wrong):
            self.refuse_row(int(position), field, message(int(position)))

    def refuse_row(self, position: int, field: str, message: str) -> None:
        """Note one row's problem."""
        self.problems.append(Problem(int(self.table.rows[position]), field, message))
        self.live[position] = False

    def remark(self, positions: Any, text: str) -> None:
        """Note something about some rows that stops nothing."""
        if rows := self.table.rows[positions].tolist():
            where = f"Row{'s' * (len(rows) > 1)} {listing(rows, limit=10)}"
            self.remarks.append(f"{where if self._from_file else 'Note'}: {text}")

    def to_mend(self) -> "pd.DataFrame":
        """The refused rows, each with its problems, to be mended and recorded as a file of their own.

        Dates and times are spelt plainly, since the other rows may have been what settled 03/04 or 1.200.
        """
        problems = defaultdict(list)
        for problem in self.problems:
            problems[problem.row].append(problem.message)
        refused = np.isin(self.table.rows, list(problems))
        frame = self.table.take(refused).frame()
        for column, (values, dated) in self._values.items():
            name = self.table.find(column)
            frame[name] = [
                typed if np.isnan(value) else show_time(value, 0 if dated else None)
                for typed, value in zip(frame[name], values[refused], strict=True)
            ]
        frame["problem"] = [" ".join(problems[row]) for row in self.table.rows[refused]]
        return frame

    def count_from_entry(self, entry: FloatArray, today: int) -> None:
        """Turn what was typed into times since ``entry``, and refuse the impossible ones."""
        start = entry if self._when == "date" else 0
        first, last, earliest = self._first - start, self._last - start, self._earliest - start
        kind, now = self.answers["kind"], today - entry

        def shown(times: FloatArray, i: int) -> str:
            return show_time(times[i], entry[i])

        self.refuse(
            self.live & (last < 0),
            "when",
            lambda i: (
                f"{shown(last, i)} is before subject {self.ids[i]} entered, on {to_date(entry[i])}. "
                "Check the date, and that it is in the right row."
            ),
        )
        self.refuse(
            self.live & (first > now),
            "when",
            lambda i: f"{shown(first, i)} lies in the future; today is {to_date(today)}. Check the date.",
        )
        time = np.fmin(last, np.where(np.isnan(last), np.nan, now))
        self.refuse(
            self.live & (earliest >= time),
            "earliest",
            lambda i: (
                f"the event can't lie after {shown(earliest, i)} and by {shown(time, i)}. "
                f"Give an earliest {self._when} that is earlier, or leave it blank."
            ),
        )
        spans = self.spans & (kind != Kind.EVENT_BY) & np.isnan(earliest)
        earliest = np.maximum(np.where(spans, first - 1, earliest), 0)
        self.answers["time"], self.answers["earliest"] = time, earliest
        kind[(kind == Kind.EVENT) & ~np.isnan(earliest)] = Kind.EVENT_BY

    def _read_times(self) -> None:
        kind, happened = self.answers["kind"], has_happened(self.answers)
        needs_time = happened | (kind == Kind.EVENT_FREE)
        # A time beside `not-reached` is that of the attempt, and says nothing about the subject.
        may_have_time = needs_time | (kind >= Kind.LOST)
        self._first, self._last = self._parse(self._when, "when", may_have_time, self._when == "date")
        self.spans: BoolArray = self._first < self._last
        absent = "" if self._when in self.table else " The file has no such column: add or rename one."
        self.refuse(
            self.live & needs_time & np.isnan(self._last),
            "when",
            lambda i: f"'{Kind(kind[i]).word}' needs a {self._when}, in the column '{self._when}'.{absent}",
        )
        self.refuse(
            ~happened & self.spans,
            "when",
            lambda _: (
                "only an event may be dated by a month or a year. Give the day up to which you checked."
            ),
        )
        first, last = self._parse("earliest", "earliest", may_have_time, self._when == "date")
        self._earliest = np.where(first < last, first - 1, first)
        self.refuse(
            ~happened & ~np.isnan(first),
            "earliest",
            lambda i: (
                f"'earliest' bounds an event, but the outcome is '{Kind(kind[i]).word}'. Mend one of them."
            ),
        )
        first, _ = self._parse("call_back", "call_back", kind > Kind.NOTE, True)
        self.answers["call_back"] = first

    def _parse(self, column: str, field: str, used: BoolArray, dated: bool) -> tuple[FloatArray, FloatArray]:
        """The first and last value that each cell allows, in the rows where it is ``used``."""
        first, last = np.full((2, len(self.table)), np.nan)
        if column not in self.table or not used.any():
            return first, last
        table = self.table.take(used)
        if dated:
            dates = tables.parse_dates(table, column, order=self._order, spans=True)
            first[used], last[used], problems = to_days(dates.first), to_days(dates.last), dates.problems
        else:
            numbers = tables.parse_numbers(table, column, minimum=0)
            first[used], last[used], problems = numbers.values, numbers.values, numbers.problems
        self._values[column] = np.where(first == last, first, np.nan), dated
        positions = np.flatnonzero(used)
        for problem in problems:
            self.refuse_row(positions[problem.position], field, problem.message)
        return first, last

    def _typed(self, column: str) -> NDArray[Any]:
        """A column that callers fill in, without what R, pandas or a lookup write for a blank."""
        texts = self._text(column)
        return np.where(np.isin(texts, ["NA", "NaN", "nan", "#N/A"]), "", texts)

    def _text(self, column: str) -> NDArray[Any]:
        return (
            self.table.text(column).copy() if column in self.table else np.full(len(self.table), "", object)
        )


_CHOICES = f"Choose from: {', '.join(OUTCOMES)}."


def _unknown_outcome(text: str) -> str:
    nearest = get_close_matches(text.lower(), OUTCOMES, n=1)
    return f"{text!r} is not an outcome. " + (f"Did you mean {nearest[0]!r}? " if nearest else "") + _CHOICES
