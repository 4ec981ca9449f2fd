"""Worklists as callers get them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from survquery import tables
from survquery.errors import InputError
from survquery.study.answers import OUTCOMES
from survquery.study.clock import to_date
from survquery.study.queries import WAITING
from survquery.study.settings import Settings
from survquery.study.subjects import AnswerView, read_subjects

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Item:
    """One query. ``earlier`` has the subject's other attempts and notes; ``answer`` is None while open."""

    code: str
    id: str
    contact: dict[str, str]
    last_known: str
    earlier: list[AnswerView]
    caller: str
    answer: AnswerView | None
    version: int


class WorklistSummary(NamedTuple):
    """A worklist's printed queries by their state, and the cost of those that were not cancelled."""

    number: int
    day: date
    by: str
    queries: int
    open: int
    answered: int
    cancelled: int
    cost: float


@dataclass(frozen=True)
class Worklist:
    """A list of queries, in random order.

    ``number`` is None if nobody could be drawn. ``note`` says why a list is shorter than asked for, or
    was drawn at random.
    """

    number: int | None
    day: date
    note: str
    items: list[Item]
    settings: Settings

    def __len__(self) -> int:
        return len(self.items)

    @property
    def ids(self) -> list[str]:
        """The subjects' IDs."""
        return [item.id for item in self.items]

    def of(self, caller: str) -> Self:
        """One caller's part."""
        return replace(self, items=[item for item in self.items if item.caller == caller])

    def frame(self) -> "pd.DataFrame":
        """The open queries as a table to fill in."""
        import pandas as pd

        settings = self.settings
        unit = "" if settings.dated else settings.unit
        blank = ["outcome", self._when, "earliest", "note", "call_back"]
        rows = [
            [
                item.code,
                item.id,
                *item.contact.values(),
                _known(item, unit),
                _history(item),
                *[""] * len(blank),
            ]
            for item in self.items
            if item.answer is None
        ]
        columns = ["query", settings.list_id, *settings.list_contacts, "last_known", "earlier_notes", *blank]
        return pd.DataFrame(rows, columns=columns, dtype=object)

    def to_bytes(self, kind: str = "xlsx") -> bytes:
        """The open queries as an ``xlsx``, ``csv`` or ``tsv`` file."""
        return tables.table_bytes(self.frame(), kind, layout=self._layout())

    def write(self, path: str | PathLike[str]) -> None:
        """Write the open queries to a new file that only its owner can read."""
        check_new_files([Path(path)])
        tables.write_table(
            self.frame(), path, overwrite=Path(path).exists(), private=True, layout=self._layout()
        )

    @property
    def _when(self) -> str:
        return "date" if self.settings.dated else "time"

    def _layout(self) -> Any:
        unit = f" in {self.settings.unit}" if self.settings.unit else ""
        when = "a date such as 2026-03-31" if self.settings.dated else f"the time since entry{unit}"
        outcomes = [f"{outcome}: {meaning}" for outcome, meaning in OUTCOMES.items()]
        help = {
            "query": "Ties the row to its subject. Don't change it.",
            "outcome": "\n".join(outcomes),
            self._when: f"When it happened, or up to when you checked: {when}.",
            "earliest": f"Only with event-by, if you know it: the last {self._when} before it happened.",
            "note": "Shown to whoever contacts this subject next.",
            "call_back": "The date agreed for another call, if any.",
        }
        intro = f"Worklist {self.number}, drawn on {self.day}. " if self.number else ""
        return tables.Layout(
            sheet="Worklist",
            choices={"outcome": list(OUTCOMES)},
            help=help,
            widths={"outcome": 16, self._when: 13, "earliest": 13, "note": 40, "call_back": 13},
            # Dates get no format, under which a typed month would pass for its first day.
            text=("note",),
            dates=("call_back",),
            instructions=(
                f"{intro}Fill in a row's outcome, and leave the rows that you have not tried blank.",
                *outcomes,
                *(f"{column}: {text}" for column, text in help.items() if column != "outcome"),
            ),
        )


def check_new_files(paths: Iterable[Path]) -> None:
    """Refuse to write a list where answers may have been typed, or where it can't be written."""
    for path in paths:
        if path.is_dir() or (path.exists() and path.stat().st_size):
            raise InputError(f"{path} exists and may hold answers, so it is left alone. Choose another name.")
        if path.suffix.lower() not in ("", ".csv", ".tsv", ".txt", ".xlsx"):
            raise InputError(
                f"{path}: a worklist is written as .xlsx, .csv or .tsv. End the name with one of them."
            )
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Make it, or choose another place.")


def read_worklist(db: Connection, number: int, open_only: bool = False) -> Worklist:
    """One worklist, without the queries that were cancelled or overtaken by a notice."""
    worklist = db.execute("SELECT day, note FROM worklist WHERE number = ?", (number,)).fetchone()
    if worklist is None:
        raise InputError(f"There is no worklist {number}. `survquery status` shows the open ones.")
    queries = db.execute(
        f"SELECT code, subject, caller, answer FROM query WHERE worklist = ? "
        f"AND ({WAITING} OR answer AND NOT ?) ORDER BY number",
        (number, open_only),
    ).fetchall()
    subjects = read_subjects(db, [query["subject"] for query in queries])
    items = []
    for code, key, caller, answer_number in queries:
        subject = subjects[key]
        standing = [answer for answer in subject.answers if not answer.withdrawn]
        answer = next((answer for answer in standing if answer.number == answer_number), None)
        earlier = [other for other in standing if other is not answer and (other.code or other.note)]
        items.append(
            Item(
                code,
                subject.id,
                subject.contact,
                subject.last_known,
                earlier,
                caller,
                answer,
                subject.version,
            )
        )
    return Worklist(number, to_date(worklist["day"]), worklist["note"], items, Settings.read(db))


def summarise_worklists(db: Connection, open_only: bool = False) -> list[WorklistSummary]:
    """Every worklist, or those that still wait for answers, oldest first."""
    # Left to itself, SQLite reads every query through the index of codes.
    waiting_lists = f"SELECT worklist FROM query INDEXED BY open_query WHERE {WAITING}"
    only = f"WHERE w.number IN ({waiting_lists})" if open_only else ""
    sql = f"""
        SELECT w.number, w.day, author, count(code), total({WAITING}), count(answer),
            total(result = 'cancelled' AND code IS NOT NULL), total(cost * (result <> 'cancelled'))
        FROM worklist w JOIN action a ON a.number = w.action JOIN query q ON q.worklist = w.number
        {only} GROUP BY w.number ORDER BY w.number"""
    return [
        WorklistSummary(number, to_date(day), by, printed, int(waiting), answered, int(cancelled), cost)
        for number, day, by, printed, waiting, answered, cancelled, cost in db.execute(sql)
    ]


def _known(item: Item, unit: str) -> str:
    """The last known follow-up, with the unit that callers must answer in."""
    return item.last_known and f"{item.last_known} {unit}".strip()


def _history(item: Item) -> str:
    """The attempts and notes that the next caller should know of, on one line."""
    told = []
    for answer in item.earlier:
        call_back = f"call back on {answer.call_back}" if answer.call_back else ""
        if answer.note or call_back or answer.outcome != "event-free":
            outcome = "" if answer.outcome == "note" else answer.outcome
            told.append(f"{answer.day}: {', '.join(filter(None, [outcome, call_back, answer.note]))}")
    return " | ".join(told)
