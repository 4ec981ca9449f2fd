"""Withdrawing answers. They stay on record, and count no more."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from survquery.errors import InputError
from survquery.study.database import IN_LIST, as_list
from survquery.study.queries import close_overtaken_queries, refresh_results, release_queries
from survquery.study.recording import update_open_lists


def find_answers(db: Connection, numbers: Sequence[int], action: int | None) -> list[int]:
    """The answers with these numbers, and those of an action that still stand."""
    found = [int(number) for number in numbers]
    if action is not None:
        sql = "SELECT number FROM answer WHERE action = ? AND withdrawn IS NULL"
        found += [number for (number,) in db.execute(sql, (action,))]
    if not found:
        raise InputError(
            "There is no answer to withdraw. `survquery history` shows answers and their numbers."
        )
    return list(dict.fromkeys(found))


def withdraw_answers(db: Connection, action: int, today: int, numbers: Sequence[int], reason: str) -> None:
    """Mark answers as withdrawn, and put their queries back as they were."""
    sql = f"SELECT number, subject, query, withdrawn FROM answer WHERE number {IN_LIST}"
    answers = {row["number"]: row for row in db.execute(sql, (as_list(numbers),))}
    for number in numbers:
        if number not in answers:
            raise InputError(f"There is no answer {number}. `survquery history` shows the answers' numbers.")
        if answers[number]["withdrawn"]:
            raise InputError(f"Answer {number} has already been withdrawn. To restore it, record it again.")
    sql = f"UPDATE answer SET withdrawn = ?, reason = ? WHERE number {IN_LIST}"
    db.execute(sql, (action, reason, as_list(numbers)))
    refresh_results(db, action, [answer["query"] for answer in answers.values() if answer["query"]])
    subjects = np.unique([answer["subject"] for answer in answers.values()])
    release_queries(db, action, subjects)
    close_overtaken_queries(db, action, subjects)
    update_open_lists(db, action, today, subjects)
