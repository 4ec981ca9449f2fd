"""Withdrawing answers, changing details and settings, and erasing people."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import numpy as np

from survquery import tables
from survquery._types import IntArray
from survquery.errors import InputError, unknown_name
from survquery.study.answers import read_answers
from survquery.study.clock import to_date, to_day
from survquery.study.database import IN_LIST, as_list, compact, log_action, scalar, transaction
from survquery.study.enrolment import read_costs, read_entries
from survquery.study.follow_up import GATHERED, check_alike
from survquery.study.matching import find_subject
from survquery.study.predictors import change_predictor, forget_unused_levels, read_schema
from survquery.study.problems import StudyFileError
from survquery.study.queries import cancel_queries, close_overtaken_queries, refresh_results, release_queries
from survquery.study.recording import update_open_lists
from survquery.study.settings import CHANGEABLE, Settings, check_learner, read_budget

if TYPE_CHECKING:
    from survquery.tables import Table

_LOG_CHANGE = "INSERT INTO change VALUES (NULL, ?, ?, ?, ?, ?)"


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


def change_settings(db: Connection, action: int, changes: Mapping[str, Any]) -> Settings:
    """Put new settings in force, and log those that differ."""
    old = Settings.read(db)
    for name in changes:
        if name not in CHANGEABLE:
            raise unknown_name("setting that can be changed", name, CHANGEABLE)
    if changes.get("end") is not None:
        changes = {**changes, "end": to_day(changes["end"], "--end", old.date_order)}
    new = replace(old, **changes)
    check_learner(changes)
    if "end" in changes or "max_follow_up" in changes:
        new.check_end(scalar(db, "SELECT min(entry) FROM subject"))
    if new.in_money != old.in_money and scalar(db, "SELECT 1 FROM query LIMIT 1"):
        raise InputError("Queries have been issued, so the budget can't change between queries and money.")
    budget = read_budget(db, new)
    if (
        "budget" in changes
        and budget.total is not None
        and budget.total < budget.spent + budget.reserved - 1e-9
    ):
        raise InputError(
            f"A budget of {budget.total:g} is less than the {budget.spent + budget.reserved:g} that is spent "
            "or reserved. Give at least that, or cancel an open worklist."
        )
    new.write(db)
    for name in changes:
        before, after = (_show_setting(name, getattr(settings, name)) for settings in (old, new))
        if before != after:
            db.execute(_LOG_CHANGE, (action, None, name, before, after))
    return new


def count_starting_follow_up(db: Connection, action: int, today: int) -> None:
    """Let the follow-up of the cohort files count, because it was checked alike after all."""
    answers = read_answers(db)
    starting = answers[np.isin(answers["source"], list(GATHERED.values()))]
    check_alike(starting, scalar(db, "SELECT count(*) FROM subject"), "The cohort")
    sql = "UPDATE answer SET source = 'start' WHERE source = 'start-held' RETURNING subject"
    subjects = np.array([subject for (subject,) in db.execute(sql)], dtype=np.int64)
    if len(subjects):
        db.execute(_LOG_CHANGE, (action, None, "follow_up", "held", "checked-alike"))
        update_open_lists(db, action, today, subjects)


def change_subjects(
    db: Connection, action: int, subjects: IntArray, table: "Table", date_order: str | None, *, clear: bool
) -> int:
    """Set details from a table with a row for each of ``subjects``, and count the changes.

    A blank cell leaves its detail alone, unless ``clear`` is set.
    """
    known = changeable_columns(db)
    if not any(name in table for name in known):
        raise InputError(f"{table.name} has no column to change. The study keeps: {', '.join(known)}.")
    changed = 0
    for name in filter(table.__contains__, known):
        given = (table.text(name) != "") | clear
        if given.any():
            changed += _change_column(db, action, subjects[given], table.take(given), name, date_order)
    return changed


def _change_column(
    db: Connection, action: int, subjects: IntArray, table: "Table", name: str, date_order: str | None
) -> int:
    settings, changes = Settings.read(db), []
    if name in settings.contact_columns:
        changes += _change_contact(db, subjects, table.text(name), settings.contact_columns.index(name))
    if name == settings.entry_column:
        changes += _change_entry(db, subjects, read_entries(table, name, date_order or settings.date_order))
    elif name == settings.cost_column:
        changes += _change_cost(db, subjects, read_costs(table, name, settings))
    if name in read_schema(db).names:
        changes += change_predictor(db, subjects, table, name)
    rows = zip(subjects.tolist(), changes[: len(subjects)], strict=True)
    logged = [(action, subject, name, old, new) for subject, (old, new) in rows if old != new]
    return db.executemany(_LOG_CHANGE, logged).rowcount


def changeable_columns(db: Connection) -> list[str]:
    """The cohort's columns that the study keeps."""
    settings = Settings.read(db)
    own = (*settings.contact_columns, settings.entry_column, settings.cost_column, *read_schema(db).names)
    return [name for name in dict.fromkeys(own) if name]


def change_subject(
    db: Connection, action: int, subject: int, details: Mapping[str, object], order: str | None
) -> int:
    """Set some details of one subject, by column."""
    import pandas as pd

    known = {tables.normalise(name): name for name in changeable_columns(db)}
    for name in details:
        if tables.normalise(name) not in known:
            raise unknown_name("column", name, known.values())
    frame = pd.DataFrame({name: [str(value)] for name, value in details.items()}, dtype=object)
    return change_subjects(
        db, action, np.array([subject]), tables.read_table(frame, name="The new details"), order, clear=True
    )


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


def _show_setting(name: str, value: Any) -> str:
    if value is None:
        return "none"
    return str(to_date(value)) if name == "end" else value if isinstance(value, str) else f"{value:.15g}"


def _change_contact(db: Connection, subjects: IntArray, texts: Any, place: int) -> list[tuple[str, str]]:
    changes = []
    for subject, text in zip(subjects.tolist(), texts, strict=True):
        contact = json.loads(scalar(db, "SELECT contact FROM subject WHERE number = ?", subject))
        changes.append((contact[place], text))
        contact[place] = text
        db.execute(
            "UPDATE subject SET contact = ? WHERE number = ?",
            (json.dumps(contact, ensure_ascii=False), subject),
        )
    return changes


def _change_entry(db: Connection, subjects: IntArray, days: Any) -> list[tuple[str, str]]:
    changes = []
    for subject, day in zip(subjects.tolist(), days.tolist(), strict=True):
        id, old = db.execute("SELECT id, entry FROM subject WHERE number = ?", (subject,)).fetchone()
        sql = "SELECT max(number) FROM answer WHERE subject = ? AND time NOT NULL AND withdrawn IS NULL"
        if day != old and (answer := scalar(db, sql, subject)):
            raise InputError(
                f"Answer {answer} of subject {id} is counted from the old entry date. Withdraw it with "
                "`survquery undo`, change the date, and record it again. Nothing was changed."
            )
        # Withdrawn answers keep the dates that they were given with.
        sql = "UPDATE answer SET time = time - :shift, earliest = earliest - :shift WHERE subject = :subject"
        db.execute(sql, {"shift": day - old, "subject": subject})
        db.execute("UPDATE subject SET entry = ? WHERE number = ?", (day, subject))
        changes.append((str(to_date(old)), str(to_date(day))))
    return changes


def _change_cost(db: Connection, subjects: IntArray, costs: Any) -> list[tuple[str, str]]:
    changes = []
    for subject, cost in zip(subjects.tolist(), costs.tolist(), strict=True):
        sql = "SELECT cost FROM subject WHERE number = ?"
        old = scalar(db, sql, subject)
        db.execute("UPDATE subject SET cost = ? WHERE number = ?", (cost, subject))
        changes.append((_show_setting("cost", old), _show_setting("cost", scalar(db, sql, subject))))
    return changes
