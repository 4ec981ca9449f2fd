"""Removing people from a study, and from the bytes of its file."""

from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from survquery.study.clock import to_day
from survquery.study.database import IN_LIST, as_list, compact, log_action, scalar, transaction
from survquery.study.ids import find_subject
from survquery.study.predictors import forget_unused_levels
from survquery.study.problems import StudyFileError
from survquery.study.queries import cancel_queries


def erase_people(path: Path, ids: Sequence[str], by: str | None) -> None:
    """Delete all that is about some people, then rewrite the file so that no stray copy is left in it."""
    _finish_erasure(path, by)
    with transaction(path, write=True) as db:
        _delete_subjects(db, log_action(db, "erase", by, to_day(None), subjects=len(set(ids))), ids)
    _finish_erasure(path, by)


def _finish_erasure(path: Path, by: str | None) -> None:
    """SQLite can't rewrite a file within a transaction, so the log tells whether that step is still due."""
    with transaction(path) as db:
        last = scalar(db, "SELECT command FROM action WHERE command IN ('erase', 'compact') ORDER BY -number")
    if last != "erase":
        return
    try:
        compact(path)
    except StudyFileError as error:
        raise StudyFileError(
            f"The subjects are erased from the tables, but {path} could not be rewritten, so traces may "
            "remain. Make room for two more copies of it, and run the same command again."
        ) from error
    with transaction(path, write=True) as db:
        log_action(db, "compact", by, to_day(None))


def _delete_subjects(db: Connection, action: int, ids: Sequence[str]) -> None:
    """Their queries stay, tied to nobody, as money spent."""
    subjects = as_list([find_subject(db, id) for id in ids])
    cancel_queries(db, action, f"subject {IN_LIST}", subjects)
    db.execute(
        "UPDATE query SET subject = NULL, reason = '', known = NULL, answer = NULL, extra = 0, "
        f"notice = CASE WHEN notice THEN 0 END, fixed = nullif(result, 'open') WHERE subject {IN_LIST}",
        (subjects,),
    )
    for table in ("answer", "change", "predictor_values"):
        db.execute(f"DELETE FROM {table} WHERE subject {IN_LIST}", (subjects,))
    db.execute(f"DELETE FROM subject WHERE number {IN_LIST}", (subjects,))
    forget_unused_levels(db)
