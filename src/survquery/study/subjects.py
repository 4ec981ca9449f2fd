"""What a caller may see of a subject. Nothing here shows an arm, a risk or the reason for a pick."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from sqlite3 import Connection

import numpy as np

from survquery.study.answers import describe, describe_label
from survquery.study.clock import to_date
from survquery.study.database import IN_LIST, as_list, scalar
from survquery.study.ledger import Ledger
from survquery.study.problems import StaleError
from survquery.study.queries import WAITING

_VERSION = """max(
    s.action,
    (SELECT coalesce(max(coalesce(withdrawn, a.action)), 0) FROM answer a WHERE subject = s.number),
    (SELECT coalesce(max(c.action), 0) FROM change c WHERE subject = s.number))"""


@dataclass(frozen=True)
class AnswerView:
    """One answer. ``text`` has the outcome and its time in words, and ``code`` is its query's, if any."""

    number: int
    day: date
    by: str
    outcome: str
    text: str
    note: str
    call_back: date | None
    withdrawn: bool
    unasked: bool
    code: str | None


@dataclass(frozen=True)
class ChangeView:
    """One corrected detail."""

    day: date
    by: str
    name: str
    old: str
    new: str


@dataclass(frozen=True)
class SubjectView:
    """A subject's details and answers, oldest first.

    ``open_code`` is the code of the query that waits for an answer, if any. Pass ``version`` back with a
    change, and it is refused if somebody else has changed the subject since.
    """

    id: str
    contact: dict[str, str]
    entry: date | None
    last_known: str
    answers: list[AnswerView]
    changes: list[ChangeView]
    open_code: str | None
    version: int


def read_subjects(db: Connection, numbers: Sequence[int]) -> dict[int, SubjectView]:
    """The views of some subjects, by their keys."""
    ledger, which = Ledger(db, 0, np.array(numbers, dtype=np.int64)), (as_list(numbers),)
    answers = _read_answers(db, which)
    changes = defaultdict(list)
    sql = (
        "SELECT subject, day, author, name, old, new FROM change c JOIN action a ON a.number = c.action "
        f"WHERE subject {IN_LIST} ORDER BY c.number"
    )
    for subject, day, *change in db.execute(sql, which):
        changes[subject].append(ChangeView(to_date(day), *change))
    sql = (
        f"SELECT number, id, contact, entry, {_VERSION}, "
        f"(SELECT code FROM query WHERE subject = s.number AND {WAITING}) "
        f"FROM subject s WHERE number {IN_LIST} ORDER BY number"
    )
    return {
        number: SubjectView(
            id=id,
            contact=dict(zip(ledger.settings.contact_columns, json.loads(contact), strict=True)),
            entry=None if entry is None else to_date(entry),
            last_known=describe_label(ledger.known, row, entry) or _entered(entry),
            answers=answers[number],
            changes=changes[number],
            open_code=code,
            version=version,
        )
        for row, (number, id, contact, entry, version, code) in enumerate(db.execute(sql, which))
    }


def read_version(db: Connection, subject: int) -> int:
    """The number of the last action that changed a subject."""
    return scalar(db, f"SELECT {_VERSION} FROM subject s WHERE number = ?", subject)


def find_version(db: Connection, code: str | None, id: str | None) -> int | None:
    """The version of the subject who has this query, or else this ID; None if there is nobody."""
    subject = scalar(db, "SELECT subject FROM query WHERE code = ?", code)
    return read_version(db, subject or scalar(db, "SELECT number FROM subject WHERE id = ?", id))


def check_version(db: Connection, current: int, version: int | None) -> None:
    """Refuse a change that was made from an outdated view."""
    if version is not None and version != current:
        by = scalar(db, "SELECT author FROM action WHERE number = ?", current)
        raise StaleError(
            f"This subject was changed by {by} after you opened it, so nothing was saved. "
            "Look at what is there now, and then try again."
        )


def _entered(entry: int | None) -> str:
    return "" if entry is None else f"entered on {to_date(entry)}"


def _read_answers(db: Connection, which: tuple[str]) -> dict[int, list[AnswerView]]:
    sql = f"""
        SELECT a.*, day, author, code, entry FROM answer a
        JOIN action ON action.number = a.action JOIN subject s ON s.number = a.subject
        LEFT JOIN query q ON q.number = a.query
        WHERE a.subject {IN_LIST} ORDER BY a.number"""
    answers = defaultdict(list)
    for row in db.execute(sql, which):
        view = AnswerView(
            number=row["number"],
            day=to_date(row["day"]),
            by=row["author"],
            outcome=row["outcome"],
            text=describe(row["outcome"], row["time"], row["earliest"], row["entry"]),
            note=row["note"],
            call_back=None if row["call_back"] is None else to_date(row["call_back"]),
            withdrawn=row["withdrawn"] is not None,
            unasked=row["source"] == "unasked",
            code=row["code"],
        )
        answers[row["subject"]].append(view)
    return answers
