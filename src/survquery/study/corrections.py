"""Changing settings and subjects' details, with a log of each old and new value."""

import json
from collections.abc import Mapping
from dataclasses import replace
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import numpy as np

from survquery import tables
from survquery._types import IntArray
from survquery.errors import InputError, unknown_name
from survquery.study.answers import read_answers
from survquery.study.clock import to_date, to_day
from survquery.study.database import scalar
from survquery.study.drawing import BUDGET_ROUNDING
from survquery.study.enrolment import read_costs, read_entries
from survquery.study.follow_up import GATHERED, check_alike
from survquery.study.ids import find_subjects, unknown_id
from survquery.study.predictors import change_predictor, read_schema
from survquery.study.recording import update_open_lists
from survquery.study.settings import CHANGEABLE, Settings, check_learner, read_budget

if TYPE_CHECKING:
    from survquery.tables import Table

_LOG_CHANGE = "INSERT INTO change VALUES (NULL, ?, ?, ?, ?, ?)"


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
        and budget.total < budget.spent + budget.reserved - BUDGET_ROUNDING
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


def match_details(db: Connection, table: "Table", id_column: str) -> IntArray:
    """The subject of each row in a table of new details."""
    ids = tables.read_ids(table, id_column)
    found = find_subjects(db, ids)
    table.refuse(
        (tables.Problem(i, id_column, unknown_id(db, id)) for i, id in enumerate(ids) if id not in found),
        advice="Nothing was changed.",
    )
    return np.array([found[id] for id in ids], dtype=np.int64)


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
