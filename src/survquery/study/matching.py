"""Which subject and query each row of an answer file belongs to."""

import re
from decimal import Decimal, InvalidOperation
from sqlite3 import Connection, Row

import numpy as np

from survquery.study.answers import Source
from survquery.study.contacts import check_contacts
from survquery.study.database import IN_LIST, as_list, scalar
from survquery.study.ids import find_subjects, padded_ids, unknown_id
from survquery.study.queries import WAITING
from survquery.study.sheet import Sheet


def match_rows(db: Connection, sheet: Sheet) -> None:
    """Fill in each live row's subject and, if it was asked for, its query. The code decides, not the ID."""
    positions = np.flatnonzero(~sheet.blank).tolist()
    codes = {position: _tidy_code(code) for position, code in enumerate(sheet.codes) if code}
    sql = f"""
        SELECT code, q.number, subject, id, contact FROM query q LEFT JOIN subject s ON s.number = subject
        WHERE code {IN_LIST}"""
    queries = {row["code"]: row for row in db.execute(sql, (as_list(codes.values()),))}
    subjects = find_subjects(db, sheet.ids[positions])
    zeros_kept = any(id.startswith("0") and id != "0" for id in sheet.ids)
    uncoded = [sheet.ids[position] for position in positions if position not in codes]
    padded = {} if zeros_kept else padded_ids(db, uncoded)
    for position in positions:
        if position in codes:
            _match_code(sheet, position, queries.get(codes[position]), subjects)
            continue
        id = sheet.ids[position]
        if id not in subjects:
            problem = unknown_id(db, id) if id else "the row has an answer, but no query code and no ID."
            sheet.refuse_row(position, "subject", problem)
            continue
        sheet.answers["subject"][position] = subjects[id]
        if id in padded:
            _doubt_zeros(db, sheet, position, padded[id])
        if sheet.answers["source"][position] == Source.ASKED:
            sql = "SELECT max(number) FROM query WHERE subject = ? AND code IS NOT NULL"
            sheet.answers["query"][position] = scalar(db, sql, subjects[id]) or 0
    found = {position: queries[code] for position, code in codes.items() if code in queries}
    check_contacts(db, sheet, {position: query for position, query in found.items() if query["id"]})
    if sheet.source != Source.ASKED:
        _doubt_unasked(db, sheet)
        sheet.answers["query"] = 0


def _doubt_zeros(db: Connection, sheet: Sheet, position: int, padded: str) -> None:
    """A row without a code may be another subject's, if a spreadsheet has dropped that one's zeros."""
    id = sheet.ids[position]
    sql = f"SELECT 1 FROM query WHERE subject = (SELECT number FROM subject WHERE id = ?) AND {WAITING}"
    if sheet.source == Source.ASKED and scalar(db, sql, padded):
        problem = (
            f"{id} may be subject {id}, or {padded} without its zeros. Put the row's code in a column "
            "'query'; `survquery reprint` shows it."
        )
        sheet.refuse_row(position, "subject", problem)
    else:
        text = f"this was taken as subject {id}. If a spreadsheet dropped the zeros of {padded}, undo it."
        sheet.remark([position], text)


def _doubt_unasked(db: Connection, sheet: Sheet) -> None:
    sql = f"SELECT number FROM query WHERE number {IN_LIST} AND {WAITING}"
    waiting = [number for (number,) in db.execute(sql, (as_list(np.unique(sheet.answers["query"])),))]
    sheet.remark(
        sheet.live & np.isin(sheet.answers["query"], waiting),
        "the code is that of an open query. If a caller got this answer, record the file again without "
        "--unasked, so that it counts.",
    )


def _match_code(sheet: Sheet, position: int, query: Row | None, subjects: dict[str, int]) -> None:
    code, typed = sheet.codes[position], sheet.ids[position]
    if query is None:
        problem = (
            f"{code!r} is not a query code of this study. Check the code, and that this is the right study."
        )
        sheet.refuse_row(position, "subject", problem)
    elif query["subject"] is None:
        sheet.live[position] = False
        sheet.remarks.append(f"Row {sheet.table.rows[position]} was skipped: its subject has been erased.")
    elif _is_another_id(typed, query["id"], typed in subjects):
        problem = (
            f"query {code} was issued for subject {query['id']}, but the row says {typed}. "
            "If only some columns were sorted, the answers may have moved too: check them against the list."
        )
        sheet.refuse_row(position, "subject", problem)
    else:
        sheet.answers["subject"][position], sheet.answers["query"][position] = (
            query["subject"],
            query["number"],
        )
        sheet.ids[position] = query["id"]


def _tidy_code(text: str) -> str:
    letters = re.sub(r"[\W_]", "", text).upper()
    return f"{letters[:5]}-{letters[5:]}"


def _is_another_id(typed: str, id: str, in_study: bool) -> bool:
    """Whether ``typed`` is not just ``id`` after a spreadsheet: without zeros, rounded or as a date."""
    if typed.casefold() == id.casefold():
        return False
    try:
        shown, true = Decimal(typed.replace(",", "." if "e" in typed.lower() else "")), Decimal(id)
        # Spreadsheets keep 15 digits, and show fewer in scientific notation.
        last_digit = max(int(shown.as_tuple().exponent), shown.adjusted() - 14)
        return shown != true and (last_digit <= 0 or abs(shown - true) >= Decimal(10) ** last_digit)
    except (InvalidOperation, ArithmeticError, ValueError):
        return in_study
