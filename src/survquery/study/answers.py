"""The kinds of answer, where they come from, and the labels that they add up to."""

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum
from sqlite3 import Connection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from survquery._types import BoolArray, IntArray
from survquery.outcome import Labels
from survquery.study.clock import show_time
from survquery.study.database import IN_LIST, as_list, next_number, plain_rows

#: What a caller may answer, and when.
OUTCOMES = {
    "event-free": "Nothing has happened. Give the time up to which you checked.",
    "event": "It happened, and you know when. A month or a year will do for a date.",
    "event-by": "It happened, but you don't know when. Give a time by which it had, such as when you looked.",
    "other-event": "Something else happened that rules the event out. Give its time.",
    "not-reached": "No answer this time. The subject will be tried again later.",
    "lost": "The subject can't be followed any further. Give the last time known event-free, if it is new.",
    "do-not-contact": "The subject must never be contacted again.",
}


class Named(IntEnum):
    """A code in arrays that is a word in the study file."""

    @property
    def word(self) -> str:
        """The name as users and the study file spell it."""
        return self.name.lower().replace("_", "-")


class Kind(Named):
    """An answer's ``outcome``. A ``NOTE`` is a remark on a row that has no outcome yet."""

    NOTE = 0
    EVENT_FREE = 1
    EVENT = 2
    EVENT_BY = 3
    OTHER_EVENT = 4
    NOT_REACHED = 5
    LOST = 6
    DO_NOT_CONTACT = 7


class Source(Named):
    """How an answer came about. The last three are held until the subject is drawn."""

    ASKED = 0
    COMPLETE = 1
    START = 2
    START_HELD = 3
    UNASKED = 4
    #: Asked of a subject of the validation arm whom the usual rule had not drawn.
    EXTRA = 5


#: A structured array of :data:`ANSWER`. ``query`` is 0 and the floats are NaN where there is none.
Answers: TypeAlias = NDArray[Any]
ANSWER = np.dtype(
    [(name, np.int64) for name in ("number", "action", "subject", "query")]
    + [("source", np.int8), ("kind", np.int8)]
    + [(name, np.float64) for name in ("time", "earliest", "call_back")]
)


def new_answers(n: int, source: Source) -> Answers:
    """``n`` answers to fill in."""
    answers = np.zeros(n, dtype=ANSWER)
    answers["source"] = source
    answers["time"] = answers["earliest"] = answers["call_back"] = np.nan
    return answers


def code_of(column: str, names: type[IntEnum]) -> str:
    """SQL that turns a column of words into the codes of ``names``."""
    cases = " ".join(f"WHEN '{code.name.lower().replace('_', '-')}' THEN {code.value}" for code in names)
    return f"CASE {column} {cases} END"


def read_answers(db: Connection, subjects: IntArray | None = None, *, withdrawn: bool = False) -> Answers:
    """The answers that stand, or those ``withdrawn``, oldest first, of some subjects or of all."""
    only, parameters = ("", []) if subjects is None else (f"AND subject {IN_LIST}", [as_list(subjects)])
    sql = (
        f"SELECT number, action, subject, coalesce(query, 0), {code_of('source', Source)}, "
        f"{code_of('outcome', Kind)}, time, earliest, call_back FROM answer "
        f"WHERE withdrawn IS {'NOT ' * withdrawn}NULL {only} ORDER BY number"
    )
    return np.fromiter(plain_rows(db, sql, *parameters), dtype=ANSWER)


def subjects_with(db: Connection, numbers: Iterable[int]) -> list[int]:
    """The keys of the subjects who have the answers with these numbers."""
    sql = f"SELECT DISTINCT subject FROM answer WHERE number {IN_LIST}"
    return [subject for (subject,) in db.execute(sql, (as_list(numbers),))]


def write_answers(db: Connection, action: int, answers: Answers, notes: list[str] | None = None) -> None:
    """Append answers, and fill in their ``number`` and ``action``."""
    answers["number"] = np.arange(len(answers)) + next_number(db, "answer")
    answers["action"] = action
    sources, kinds = [source.word for source in Source], [kind.word for kind in Kind]
    # SQLite stores NaN as NULL.
    db.executemany(
        "INSERT INTO answer VALUES (?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, NULL, NULL)",
        (
            (*row[:4], sources[row[4]], kinds[row[5]], *row[6:], note)
            for row, note in zip(answers.tolist(), notes or [""] * len(answers), strict=True)
        ),
    )


def has_happened(answers: Answers) -> BoolArray:
    """Which answers report the event or an other event."""
    return (answers["kind"] >= Kind.EVENT) & (answers["kind"] <= Kind.OTHER_EVENT)


def is_held(answers: Answers) -> BoolArray:
    """Which answers don't count by themselves."""
    return answers["source"] >= Source.START_HELD


def as_labels(answers: Answers) -> Labels:
    """Each answer as a label. Being lost is left out, since a later answer can reverse it."""
    happened, other = has_happened(answers), answers["kind"] == Kind.OTHER_EVENT
    time = np.nan_to_num(answers["time"])
    earliest = np.where(
        answers["kind"] == Kind.EVENT_BY, np.fmax(answers["earliest"], 0), answers["earliest"]
    )
    earliest = np.where(earliest < time, earliest, np.nan)
    return Labels(~np.isnan(answers["time"]), time, happened & ~other, happened, earliest, other)


def merge_answers(n: int, rows: IntArray, answers: Answers) -> Labels:
    """The labels of ``n`` subjects after ``answers``, which concern the subjects at ``rows``."""
    timed = ~np.isnan(answers["time"])
    rows, told = rows[timed], as_labels(answers[timed])
    labels = Labels.unknown(n)
    for layer in layers(rows):
        labels[rows[layer]] = labels[rows[layer]].merged(told[layer])
    return labels


def layers(rows: IntArray) -> Iterator[IntArray]:
    """The positions of each subject's first entry in ``rows``, then of each one's second, and so on."""
    order = np.argsort(rows, kind="stable")
    depth = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    by_depth = order[np.argsort(depth, kind="stable")]
    yield from np.split(by_depth, np.cumsum(np.bincount(depth))[:-1])


def describe(outcome: str, time: float | None, earliest: float | None, entry: float | None) -> str:
    """One answer in the user's terms, such as ``event-free on 2026-03-31``."""
    if time is None or math.isnan(time):
        return outcome
    when = show_time(time, entry)
    at = f"{'at' if entry is None or math.isnan(entry) else 'on'} {when}"
    what = "event" if outcome == "event-by" else outcome
    if earliest is not None and earliest < time:
        return f"{what} after {show_time(earliest, entry)} and by {when}"
    if outcome in ("lost", "do-not-contact"):
        return f"{outcome}, last event-free {at}"
    return f"event by {when}" if outcome == "event-by" else f"{what} {at}"


def describe_label(labels: Labels, row: int, entry: float | None) -> str:
    """One label in the user's terms; empty if nothing is known."""
    if not labels.answered[row]:
        return ""
    outcome = "event" if labels.event[row] else "other-event" if labels.other_event[row] else "event-free"
    return describe(outcome, labels.time[row], labels.earliest[row], entry)
