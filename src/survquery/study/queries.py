"""What came of each query, kept in step with the answers."""

from collections.abc import Iterable
from sqlite3 import Connection

import numpy as np

from survquery._types import IntArray
from survquery.study.answers import code_of
from survquery.study.database import IN_LIST, as_list, plain_rows
from survquery.study.drawing import Result, resample_results

#: SQL for a query that still waits for its caller.
WAITING = "(result = 'open' AND code IS NOT NULL AND notice IS NULL)"

_STANDING_ANSWER = """
    SELECT max(number) FROM answer a
    WHERE a.query = query.number AND withdrawn IS NULL AND outcome <> 'note'"""
# A real answer goes before all else, even on a cancelled list: the call was made.
_RESULT = """coalesce(
    (SELECT CASE
        WHEN outcome = 'not-reached' THEN 'missed'
        WHEN outcome = 'do-not-contact' AND EXISTS (
            SELECT 1 FROM answer b WHERE b.query = query.number AND b.withdrawn IS NULL
            AND b.outcome IN ('event-free', 'event', 'event-by', 'other-event')
        ) THEN 'reached'
        WHEN outcome IN ('lost', 'do-not-contact') AND coalesce(time <= coalesce(query.known, 0), 1)
            THEN 'dropped'
        ELSE 'reached' END
     FROM answer a WHERE a.number = query.answer),
    fixed,
    (SELECT result FROM query t WHERE t.number = query.twin),
    'open')"""


def refresh_results(db: Connection, action: int, queries: Iterable[int]) -> None:
    """Derive the results of ``queries`` again, then those of the queries that have them as twins."""
    numbers = as_list(queries)
    db.execute(f"UPDATE query SET answer = ({_STANDING_ANSWER}) WHERE number {IN_LIST}", (numbers,))
    while numbers != "[]":
        db.execute(
            f"UPDATE query SET result = {_RESULT}, changed = ? WHERE number {IN_LIST}", (action, numbers)
        )
        followers = db.execute(f"SELECT number FROM query WHERE twin {IN_LIST}", (numbers,))
        numbers = as_list(number for (number,) in followers)


def cancel_queries(db: Connection, action: int, where: str, *parameters: object) -> int:
    """Cancel the waiting queries that ``where`` selects, and count them."""
    sql = f"UPDATE query SET fixed = 'cancelled' WHERE {WAITING} AND {where} RETURNING number"
    numbers = [number for (number,) in db.execute(sql, parameters)]
    refresh_results(db, action, numbers)
    return len(numbers)


def close_overtaken_queries(db: Connection, action: int, subjects: IntArray) -> None:
    """Count a reopened query as a failed attempt if its subject has been drawn again since.

    A subject is on one list at a time. The query still takes an answer.
    """
    overtaken = db.execute(
        f"UPDATE query SET fixed = 'missed' WHERE subject {IN_LIST} AND result = 'open' AND EXISTS ("
        "  SELECT 1 FROM query q"
        "  WHERE q.subject = query.subject AND q.number > query.number AND q.result <> 'cancelled'"
        ") RETURNING number",
        (as_list(subjects),),
    )
    refresh_results(db, action, [number for (number,) in overtaken])


def draw_results(db: Connection, n: int, rng: np.random.Generator) -> list[str]:
    """Results for ``n`` held notices that have no twin, at the rates of the validation arm so far."""
    if not n:
        return []
    sql = (
        f"SELECT {code_of('result', Result)} FROM query q JOIN subject s ON s.number = q.subject "
        "WHERE answer IS NOT NULL AND NOT extra AND (arm OR ?)"
    )
    past = plain_rows(db, sql, False).fetchall() or plain_rows(db, sql, True).fetchall()
    results = resample_results(np.array(past, dtype=np.int64).ravel(), n, rng)
    return [Result(result).name.lower() for result in results]


def silence_queries(db: Connection, action: int, subjects: IntArray, seed: int) -> None:
    """Take subjects off the open lists because a notice has come, and leave their draw its usual chance.

    Each takes a query that is still open as its twin. If the caller answers anyway, that answer decides.
    """
    noticed = db.execute(
        "UPDATE query SET notice = (SELECT max(number) FROM answer a WHERE a.subject = query.subject) "
        f"WHERE {WAITING} AND subject {IN_LIST} RETURNING number, worklist",
        (as_list(subjects),),
    ).fetchall()
    rng = np.random.default_rng([seed, action, 1])
    partners: dict[int, list[int]] = {}
    for number, worklist in sorted(map(tuple, noticed)):
        if worklist not in partners:
            sql = f"SELECT number FROM query WHERE worklist = ? AND {WAITING} AND NOT extra ORDER BY number"
            partners[worklist] = [partner for (partner,) in db.execute(sql, (worklist,))]
        if waiting := partners[worklist]:
            twin, fixed = waiting[rng.integers(len(waiting))], None
        else:
            twin, fixed = None, draw_results(db, 1, rng)[0]
        db.execute("UPDATE query SET twin = ?, fixed = ? WHERE number = ?", (twin, fixed, number))
    refresh_results(db, action, [number for number, _ in noticed])


def release_queries(db: Connection, action: int, subjects: IntArray) -> None:
    """Undo the draws whose notice has been withdrawn: cancel the silent ones, and reopen the printed."""
    released = db.execute(
        "UPDATE query SET notice = NULL, twin = NULL, fixed = CASE WHEN code IS NULL THEN 'cancelled' END "
        f"WHERE subject {IN_LIST} AND notice IS NOT NULL AND NOT EXISTS ("
        "  SELECT 1 FROM answer a WHERE a.subject = query.subject AND a.number <= query.notice"
        "  AND withdrawn IS NULL AND source IN ('start-held', 'unasked', 'extra')"
        "  AND outcome NOT IN ('note', 'event-free', 'not-reached')"
        ") RETURNING number",
        (as_list(subjects),),
    )
    refresh_results(db, action, [number for (number,) in released])
