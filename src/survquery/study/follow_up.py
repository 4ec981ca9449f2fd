"""The follow-up that a cohort file already holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from survquery import tables
from survquery._types import BoolArray, FloatArray
from survquery.errors import InputError
from survquery.study.answers import Answers, Kind, Source, has_happened, new_answers
from survquery.study.clock import to_date, to_days

if TYPE_CHECKING:
    from survquery.tables import Columns, Table

#: What the user may say about how it was gathered, and the source that makes of it.
GATHERED = {"checked-alike": Source.START, "held": Source.START_HELD}


@dataclass(frozen=True)
class FollowUpColumns:
    """The columns with known follow-up, besides ``time`` and ``event``.

    Attributes
    ----------
    event_date, other_event_date, last_contact : str, optional
        The dates of the event, of something that rules it out, and of the last time known event-free.
    earliest : str, optional
        Where it is filled in, the event happened after this time or date, and by the one given for it.
    final : str, optional
        Yes where a censored subject can't be followed any further.
    """

    event_date: str | None = None
    other_event_date: str | None = None
    last_contact: str | None = None
    earliest: str | None = None
    final: str | None = None

    @property
    def named(self) -> list[str]:
        """The columns that are named."""
        return [name for name in vars(self).values() if name]

    @property
    def dates(self) -> list[str]:
        """The named columns that hold dates."""
        dates = [name for name in (self.event_date, self.other_event_date, self.last_contact) if name]
        return [*dates, self.earliest] if dates and self.earliest else dates


def check_alike(answers: Answers, n_subjects: int, name: str) -> None:
    """Refuse to count follow-up that holds events and says nothing of any survivor."""
    n_events = has_happened(answers).sum()
    if 0 < n_events == (~np.isnan(answers["time"])).sum() < n_subjects:
        raise InputError(
            f"{name} has follow-up only for subjects with an event, so the others were not checked alike. "
            "It has to stay held, unless you give their last contact too."
        )


class FollowUpReader:
    """Reads at most one answer for each row of a cohort."""

    def __init__(
        self, table: "Table", columns: "Columns", roles: FollowUpColumns, entry: FloatArray, today: int
    ):
        self.table, self.columns, self.roles = table, columns, roles
        self.entry, self.today = entry, today
        self.problems: list[tables.Problem] = []
        self.counts = ""
        self.answers = new_answers(len(table), Source.START_HELD)

    def read(self) -> Answers:
        """An answer a row, whose kind is ``NOTE`` where nothing is known."""
        if self.roles.dates:
            self._read_dates()
        elif self.columns.time:
            self._read_times(self.columns.time)
        elif self.roles.earliest or self.columns.event:
            raise InputError(
                "Known follow-up needs its times: name --time, or --event-date and --last-contact."
            )
        kind, time = self.answers["kind"], self.answers["time"]
        if self.roles.earliest:
            self._read_earliest(self.roles.earliest)
        kind[(kind == Kind.EVENT) & ~np.isnan(self.answers["earliest"])] = Kind.EVENT_BY
        if self.roles.final:
            final, problems = tables.parse_flags(self.table, self.roles.final, missing=self.columns.missing)
            self.problems += problems
            kind[final & ~has_happened(self.answers)] = Kind.LOST
        time[kind == Kind.NOTE] = np.nan
        self.table.refuse(self.problems)
        return self.answers

    def _read_times(self, column: str) -> None:
        time = self._numbers(column)
        known = self._read_status(time, column)
        self._refuse(
            ~known & (time > 0), column, f"there is a time, but {self.columns.event!r} is blank. Fill it in."
        )
        self._refuse(
            (time > 0) & (time > self.today - self.entry),
            column,
            f"the time, read as days since entry, ends after today ({to_date(self.today)}).",
        )
        self.answers["time"] = time

    def _read_status(self, time: FloatArray, time_column: str) -> BoolArray:
        columns = self.columns
        events = tables.read_events(
            self.table,
            columns.event or "event",
            event_values=columns.event_values,
            other_event_values=columns.other_event_values,
            censored_values=columns.censored_values,
            missing=columns.missing,
            required=False,
        )
        happened = events.event | events.other_event
        self._refuse(
            happened & np.isnan(time), time_column, f"there is an event, but {time_column!r} is blank."
        )
        kinds = [Kind.EVENT, Kind.OTHER_EVENT, Kind.EVENT_FREE]
        self.answers["kind"] = np.select(
            [events.event, events.other_event, events.known & ~np.isnan(time)], kinds
        )
        self.counts = events.description
        return events.known

    def _read_dates(self) -> None:
        roles = self.roles
        if self.columns.time:
            raise InputError("Give follow-up either as --time and --event, or as dates, but not both.")
        contact, _ = self._dates(roles.last_contact, spans=False)
        event, other = self._dates(roles.event_date), self._dates(roles.other_event_date)
        is_event = ~np.isnan(event[0]) & ~(other[1] < event[0])
        first, last = np.where(is_event, event, other)
        dated = ~np.isnan(last)
        time = np.where(dated, np.minimum(last, self.today - self.entry), contact)
        kinds = np.select(
            [is_event, dated, ~np.isnan(contact)], [Kind.EVENT, Kind.OTHER_EVENT, Kind.EVENT_FREE]
        )
        if self.columns.event:
            # Without dates of events, the last contact is the day of death, as in registries.
            column = roles.event_date or roles.last_contact or roles.dates[0]
            known = self._read_status(np.where(dated, time, np.nan) if roles.event_date else time, column)
            said = has_happened(self.answers)
            self._refuse(
                dated & known & ~said, column, f"there is a date, but {self.columns.event!r} says no event."
            )
            kinds = np.where(said, self.answers["kind"], kinds)
        elif not (roles.event_date or roles.other_event_date):
            raise InputError("--last-contact needs --event-date or --event, to tell who has had the event.")
        self.answers["kind"], self.answers["time"] = kinds, time
        self.answers["earliest"] = np.where(first < last, np.maximum(first - 1, 0), np.nan)

    def _read_earliest(self, column: str) -> None:
        if self.roles.dates:
            first, last = self._dates(column)
            earliest = np.maximum(np.where(first < last, first - 1, first), 0)
        else:
            earliest = self._numbers(column)
        happened, time = has_happened(self.answers), self.answers["time"]
        self._refuse(
            happened & (earliest > time), column, f"{column!r} is later than the event. Mend one of them."
        )
        given = np.where(happened & (earliest < time), earliest, np.nan)
        self.answers["earliest"] = np.fmax(self.answers["earliest"], given)

    def _numbers(self, column: str) -> FloatArray:
        values, problems = tables.parse_numbers(self.table, column, missing=self.columns.missing, minimum=0)
        self.problems += problems
        return values

    def _dates(self, column: str | None, spans: bool = True) -> tuple[FloatArray, FloatArray]:
        """The first and last time since entry that each cell allows."""
        if column is None:
            return np.full(len(self.table), np.nan), np.full(len(self.table), np.nan)
        columns = self.columns
        dates = tables.parse_dates(
            self.table, column, order=columns.date_order, missing=columns.missing, spans=spans
        )
        self.problems += dates.problems
        first, last = to_days(dates.first), to_days(dates.last)
        self._refuse(last < self.entry, column, f"the date in {column!r} is before the subject's entry.")
        self._refuse(
            first > self.today, column, f"the date in {column!r} is after today ({to_date(self.today)})."
        )
        return first - self.entry, last - self.entry

    def _refuse(self, wrong: BoolArray, column: str, message: str) -> None:
        self.problems += [
            tables.Problem(position, column, message) for position in np.flatnonzero(wrong).tolist()
        ]
