"""Subjects by their IDs, and what spreadsheets and typists make of those."""

from collections.abc import Iterable
from sqlite3 import Connection

from survquery._types import IntArray
from survquery.errors import InputError
from survquery.study.database import IN_LIST, as_list, scalar

_MOST_ZEROS = 20


def find_subject(db: Connection, id: object) -> int:
    """The key of the subject with this ID."""
    text = str(id).strip()
    number = scalar(db, "SELECT number FROM subject WHERE id = ?", text)
    if number is None:
        raise InputError(unknown_id(db, text).replace("there", "There", 1))
    return number


def find_subjects(db: Connection, ids: Iterable[str]) -> dict[str, int]:
    """The keys of those ``ids`` that are in the study."""
    return dict(map(tuple, db.execute(f"SELECT id, number FROM subject WHERE id {IN_LIST}", (as_list(ids),))))


def read_ids(db: Connection, subjects: IntArray) -> list[str]:
    """The IDs of the subjects with these keys, in the order of enrolment."""
    sql = f"SELECT id FROM subject WHERE number {IN_LIST} ORDER BY number"
    return [id for (id,) in db.execute(sql, (as_list(subjects),))]


def bare_id(id: str) -> str:
    """An ID without what a spreadsheet or a typist may change: leading zeros and capitals."""
    return id.lstrip("0").casefold()


def padded_ids(db: Connection, ids: list[str]) -> dict[str, str]:
    """For each of ``ids``, an ID of the study that a spreadsheet would turn into it, if there is one."""
    if len(ids) == 1:
        padded: Iterable[str] = find_subjects(db, _with_zeros(ids[0]))
    else:
        sql = "SELECT id FROM subject WHERE id >= '0' AND id < '1'"
        padded = [id for (id,) in db.execute(sql)] if ids else []
    return {id.lstrip("0"): id for id in padded if id.isdigit()}


def unknown_id(db: Connection, id: str) -> str:
    """The message for an ID that no subject has."""
    spellings = [id.upper(), id.lower(), *_with_zeros(id)]
    near = next(iter(find_subjects(db, spellings)), None)
    hint = f"Did you mean {near}? IDs are text, so zeros and capitals count." if near else "Check the ID."
    return f"there is no subject {id!r} in this study. {hint}"


def _with_zeros(id: str) -> list[str]:
    return ["0" * zeros + id for zeros in range(1, _MOST_ZEROS)]
