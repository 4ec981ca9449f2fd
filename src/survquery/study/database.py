"""The SQLite file: opening it, transactions, and the log of actions."""

import getpass
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path, PurePath
from sqlite3 import Connection
from typing import Any
from urllib.parse import quote

from survquery.errors import InputError
from survquery.study.problems import StudyFileError

FORMAT = 1
#: "SVQY", which marks the file as a study in SQLite's header.
APPLICATION_ID = 0x53565159
#: Seconds to wait for another command to finish writing.
PATIENCE = 300
#: SQL for "in the list that :func:`as_list` packed", which has no limit on its length.
IN_LIST = "IN (SELECT value FROM json_each(?))"

_NOT_A_STUDY = "is not a survquery study. Start one with `survquery init`."
_FAILURES = {
    sqlite3.SQLITE_NOTADB: _NOT_A_STUDY,
    sqlite3.SQLITE_BUSY: "is locked by another program. Nothing was changed; try again when it has finished.",
    sqlite3.SQLITE_FULL: "can't be written, because the disk is full. Nothing was changed.",
    sqlite3.SQLITE_IOERR: "can't be read or written; the disk may be full. Nothing was changed.",
    sqlite3.SQLITE_READONLY: "is read-only, or lies in a folder that is. Nothing was changed.",
    sqlite3.SQLITE_CANTOPEN: "can't be opened. Check that you may read and write it and its folder.",
    sqlite3.SQLITE_CORRUPT: "is damaged. Go back to the latest copy made by `survquery backup`.",
}


@contextmanager
def connect(path: Path, *, new: bool = False) -> Iterator[Connection]:
    """A connection to a study, or with ``new``, to an empty file that becomes one."""
    if not new and not path.is_file():
        raise StudyFileError(
            f"There is no study at {path}. Check the name, or start one with `survquery init`."
        )
    address = _address(path.resolve(), "rwc" if new else "rw")
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=PATIENCE, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            # The default rollback journal keeps a study at rest in one file. EXTRA makes a commit durable.
            db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")
            if new:
                db.executescript(
                    f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
                    f"{files(__package__).joinpath('schema.sql').read_text(encoding='utf-8')} COMMIT;"
                )
            _check_format(db, path)
            yield db
    except sqlite3.DatabaseError as error:
        failure = _FAILURES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if failure is None:
            raise
        raise StudyFileError(f"{path} {failure}") from error


@contextmanager
def transaction(path: Path, *, write: bool = False, new: bool = False) -> Iterator[Connection]:
    """One consistent view of a study. Its changes are kept only if the block ends without an error."""
    with connect(path, new=new) as db:
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        db.commit()


def check_free(path: Path) -> None:
    """Refuse a name for a new study that is taken, or that another study's journal would be replayed into."""
    for taken in (path, path.with_name(f"{path.name}-journal")):
        if taken.exists():
            raise InputError(f"{taken} already exists, and is left as it is. Choose another name.")


def log_action(db: Connection, command: str, by: str | None, day: int, **details: Any) -> int:
    """Append who does what and when, and return its number."""
    at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    row = (command, by or _login_name(), at, day, json.dumps(details))
    return scalar(db, "INSERT INTO action VALUES (NULL, ?, ?, ?, ?, ?) RETURNING number", *row)


def next_number(db: Connection, table: str) -> int:
    """The next key of a table that never uses one twice."""
    return (scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0) + 1


def compact(path: Path) -> None:
    """Rewrite a study, so that nothing but its current rows is left in the file."""
    with connect(path) as db:
        db.execute("VACUUM")


def back_up(path: Path, copy: Path) -> None:
    """Copy a study into an empty file, while holding off writers."""
    with transaction(path) as db, closing(sqlite3.connect(copy)) as target:
        scalar(db, "SELECT 1 FROM setting")  # Reading takes the lock.
        try:
            db.backup(target)
        except sqlite3.OperationalError as error:
            raise StudyFileError(f"The copy can't be written ({error}). The study is unchanged.") from error


def scalar(db: Connection, sql: str, *parameters: Any) -> Any:
    """The first value that a statement gives, or None."""
    rows = db.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def plain_rows(db: Connection, sql: str, *parameters: Any) -> sqlite3.Cursor:
    """Rows as bare tuples, which NumPy reads directly."""
    cursor = db.cursor()
    cursor.row_factory = None
    return cursor.execute(sql, parameters)


def as_list(values: Iterable[Any]) -> str:
    """Pack values as the parameter of :data:`IN_LIST`."""
    return json.dumps(values.tolist() if hasattr(values, "tolist") else list(values))


def _address(path: PurePath, mode: str) -> str:
    """Not ``as_uri``, which makes the server of a Windows share a host, and SQLite refuses that."""
    return f"file:{quote(bytes(path))}?mode={mode}"


def _check_format(db: Connection, path: Path) -> None:
    if scalar(db, "PRAGMA application_id") != APPLICATION_ID:
        raise StudyFileError(f"{path} {_NOT_A_STUDY}")
    found = scalar(db, "PRAGMA user_version")
    if found > FORMAT:
        raise StudyFileError(
            f"{path} has format {found}, from a newer version of survquery; this one reads up to format "
            f"{FORMAT}. Upgrade survquery to open it."
        )


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
