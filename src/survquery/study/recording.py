"""Taking in a table of answers."""

from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from survquery._types import BoolArray, FloatArray, IntArray
from survquery.errors import InputError
from survquery.study.answers import Answers, Kind, Source, describe, has_happened, new_answers, write_answers
from survquery.study.checking import Checker
from survquery.study.clock import to_date
from survquery.study.database import IN_LIST, as_list, log_action
from survquery.study.drawing import BUDGET_ROUNDING
from survquery.study.ids import read_ids
from survquery.study.ledger import Ledger
from survquery.study.matching import match_rows
from survquery.study.problems import Problem, RefusedError
from survquery.study.queries import cancel_queries, refresh_results, silence_queries
from survquery.study.settings import read_budget
from survquery.study.sheet import Sheet
from survquery.tables.text import listing

if TYPE_CHECKING:
    import pandas as pd

    from survquery.tables import Table


class Recorded(NamedTuple):
    """One recorded answer: its row in the file, its subject's ID, its number for ``undo``, and its gist."""

    row: int
    id: str
    answer: int
    outcome: str
    text: str


@dataclass
class Receipt:
    """What recording a file did, or in a dry run, would do.

    Attributes
    ----------
    recorded : list of Recorded
    unchanged, blank : int
        Rows that had been recorded before, and rows with nothing typed in.
    implied : int
        Subjects who are not in a complete source, and whose follow-up it advanced.
    problems : list of Problem
        Why rows were refused.
    notes : list of str
        Things worth knowing that stop nothing.
    refused : Table
        The refused rows, as they came.
    to_mend : DataFrame or None
        Those rows as a file to mend and record, with a column ``problem``.
    """

    recorded: list[Recorded]
    unchanged: int
    blank: int
    problems: list[Problem]
    # From Python 3.15, dataclasses looks up a dotted name, which here would import pandas.
    refused: "Table"
    implied: int = 0
    notes: list[str] = field(default_factory=list)
    to_mend: "pd.DataFrame | None" = None


def record_sheet(
    db: Connection,
    sheet: Sheet,
    *,
    study_name: str,
    today: int,
    by: str | None,
    complete_to: float | None = None,
    partial: bool = False,
    dry_run: bool = False,
) -> Receipt:
    """Check a sheet and append its new answers. The transaction is rolled back if nothing is to be kept."""
    ledger = _check(db, sheet, study_name, today, complete_to)
    problems = sorted(sheet.problems, key=lambda problem: problem.row)
    if problems and not (partial or dry_run):
        lines = "\n".join(f"{sheet.table.name}, row {problem.row}: {problem.message}" for problem in problems)
        escape = " Mend these rows, or record the others with --partial." if complete_to is None else ""
        raise RefusedError(f"{lines}\nNothing was recorded.{escape}", problems)

    positions = np.flatnonzero(sheet.live)
    answers = sheet.answers[positions]
    details: dict[str, object] = {}
    if complete_to is not None:
        details["complete_to"] = str(to_date(complete_to)) if ledger.settings.dated else complete_to
    action = log_action(db, "record", by, today, **details)
    write_answers(db, action, answers, sheet.notes[positions].tolist())
    refresh_results(db, action, np.unique(answers["query"][answers["kind"] != Kind.NOTE]))
    covered: IntArray = np.empty(0, dtype=np.int64)
    if complete_to is not None:
        covered = _cover_rest(
            db, action, today, complete_to, sheet.answers["subject"][_is_untraced(sheet.answers)]
        )
    implied = np.setdiff1d(covered, answers["subject"])
    taken_off = update_open_lists(db, action, today, np.union1d(answers["subject"], covered))

    entries = ledger.entry[ledger.find(answers["subject"])].tolist()
    outcomes = np.array([kind.word for kind in Kind], dtype=object)[answers["kind"]]
    texts = map(describe, outcomes, answers["time"].tolist(), answers["earliest"].tolist(), entries)
    recorded = map(
        Recorded,
        sheet.table.rows[positions].tolist(),
        sheet.ids[positions],
        answers["number"].tolist(),
        outcomes,
        texts,
    )
    refused = sheet.table.take(np.isin(sheet.table.rows, [problem.row for problem in problems]))
    receipt = Receipt(
        list(recorded), sheet.unchanged, int(sheet.blank.sum()), problems, refused, len(implied)
    )
    receipt.notes = sheet.remarks + _overspending(db, ledger, answers["query"]) + _stop_calling(db, taken_off)
    receipt.to_mend = sheet.to_mend() if problems else None
    if dry_run or not (len(answers) or len(implied)):
        db.rollback()
    return receipt


def update_open_lists(db: Connection, action: int, today: int, subjects: IntArray) -> IntArray:
    """Take those of ``subjects`` off the open worklists who must not be called any more, and say who."""
    sql = f"SELECT DISTINCT subject FROM query WHERE subject {IN_LIST} AND result = 'open' AND notice IS NULL"
    listed = np.array([subject for (subject,) in db.execute(sql, (as_list(subjects),))], dtype=np.int64)
    if not len(listed):
        return listed
    ledger = Ledger(db, today, listed)
    held = ledger.numbers[ledger.standing.held]
    ended = ledger.numbers[ledger.standing.closed & (ledger.known.happened | ledger.refused)]
    cancel_queries(
        db, action, f"(subject {IN_LIST} OR extra AND subject {IN_LIST})", as_list(ended), as_list(held)
    )
    silence_queries(db, action, held, ledger.settings.seed)
    return np.union1d(held, ended)


def _stop_calling(db: Connection, subjects: IntArray) -> list[str]:
    if not len(subjects):
        return []
    ids = listing(read_ids(db, subjects), limit=50)
    return [f"Tell the callers not to contact {ids}: lists that were handed out still show them."]


def _check(db: Connection, sheet: Sheet, study_name: str, today: int, complete_to: float | None) -> Ledger:
    match_rows(db, sheet)
    answers = sheet.answers
    matched = answers["subject"] > 0
    ledger = Ledger(db, today, np.unique(answers["subject"][matched]))
    entry = np.full(len(answers), np.nan)
    entry[matched] = ledger.entry[ledger.find(answers["subject"][matched])]
    sheet.count_from_entry(entry, today)
    if complete_to is not None:
        if ledger.settings.dated and complete_to > today:
            raise InputError("--complete-to lies in the future. Give the last day that the source covers.")
        if sheet.codes.any():
            raise InputError(
                f"{sheet.table.name} is a worklist, and no complete source: everyone who is not on it would "
                "count as event-free. Record it without --complete-to."
            )
        told = has_happened(answers) | (answers["kind"] == Kind.EVENT_FREE)
        cutoff = _cutoff(entry, complete_to)
        covered = told & ((answers["time"] <= cutoff) | (answers["earliest"] < cutoff))
        answers["source"][covered | (answers["kind"] == Kind.LOST) & ~(answers["time"] > cutoff)] = (
            Source.COMPLETE
        )
    Checker(db, ledger, sheet, study_name).check()
    if complete_to is not None:
        sheet.remark(
            sheet.live & has_happened(answers) & (answers["source"] != Source.COMPLETE),
            "this lies after --complete-to, so it is held like unasked news.",
        )
    return ledger


def _cover_rest(db: Connection, action: int, today: int, complete_to: float, untraced: IntArray) -> IntArray:
    """Bring everyone but the ``untraced`` up to the end of a complete source, and return who had to be.

    Counting its events alone would overstate the risk: its silence about the others is news too.
    """
    ledger = Ledger(db, today)
    known, labels, cutoff = ledger.known, ledger.labels, _cutoff(ledger.entry, complete_to)
    behind = ~labels.happened & (labels.time < np.minimum(cutoff, ledger.limit))
    happened = known.happened & ((known.time <= cutoff) | (known.earliest < cutoff))
    answers = new_answers(len(ledger), Source.COMPLETE)
    answers["subject"] = ledger.numbers
    answers["kind"] = np.select(
        [~happened, known.other_event, np.isnan(known.earliest)],
        [Kind.EVENT_FREE, Kind.OTHER_EVENT, Kind.EVENT],
        Kind.EVENT_BY,
    )
    answers["time"] = np.where(happened, known.time, cutoff)
    answers["earliest"] = np.where(happened, known.earliest, np.nan)
    news = behind | (happened & ~labels.happened & (known.time <= ledger.limit))
    answers = answers[news & ~np.isin(ledger.numbers, untraced)]
    write_answers(db, action, answers)
    return answers["subject"]


def _is_untraced(answers: Answers) -> BoolArray:
    """The rows in which a complete source says that it could not follow a subject to its end."""
    lost = (answers["kind"] == Kind.LOST) & (answers["source"] == Source.COMPLETE)
    return lost | (answers["kind"] == Kind.NOT_REACHED)


def _cutoff(entry: FloatArray, complete_to: float) -> FloatArray:
    """The time up to which a complete source covers each subject. Without dates, it is the same for all."""
    return complete_to - np.nan_to_num(entry)


def _overspending(db: Connection, ledger: Ledger, queries: IntArray) -> list[str]:
    """Answers to cancelled queries are charged again, which is the only way past the budget."""
    if np.isin(queries[queries > 0], ledger.queries["number"]).all():
        return []
    budget = read_budget(db, ledger.settings)
    excess = budget.spent + budget.reserved - (np.inf if budget.total is None else budget.total)
    if excess <= BUDGET_ROUNDING:
        return []
    return [f"The study is {excess:g} over its budget. Cancel an open worklist, or raise the budget."]
