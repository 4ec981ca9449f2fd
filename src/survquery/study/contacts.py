"""The contact details on a list that comes back, as evidence of whom each answer is about."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from sqlite3 import Connection, Row

from survquery.study.database import IN_LIST, as_list
from survquery.study.sheet import Sheet

_ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+", re.IGNORECASE)


def check_contacts(db: Connection, sheet: Sheet, queries: Mapping[int, Row]) -> None:
    """Refuse answers that stand beside another subject's details, and point out details typed over.

    Callers ring the number that they see. So if a sort has parted it from its code, the answer is not that
    code's. ``queries`` has the ``subject`` and ``contact`` of each row with a code, by position.
    """
    settings = sheet.settings
    for place, name in enumerate(settings.list_contacts):
        if name not in sheet.table:
            continue
        typed = sheet.table.text(name)
        own = {position: json.loads(query["contact"])[place] for position, query in queries.items()}
        changed = {
            position: queries[position]["subject"] for position in own if typed[position] != own[position]
        }
        if not changed:
            continue
        sql = f"SELECT subject, old FROM change WHERE subject {IN_LIST} AND name = ?"
        former = db.execute(sql, (as_list(changed.values()), settings.contact_columns[place]))
        known = {(subject, _gist(old)) for subject, old in former}
        known |= {(subject, _gist(own[position])) for position, subject in changed.items()}
        strange = {
            position: gist
            for position, subject in changed.items()
            if (gist := _gist(typed[position])) and (subject, gist) not in known
        }
        _judge(sheet, name, strange, Counter(map(_gist, own.values())))


def _judge(sheet: Sheet, name: str, strange: dict[int, str], listed: Counter[str]) -> None:
    moved = [position for position, gist in strange.items() if listed[gist] == 1]
    # One row alone may hold a relative's number. A sort displaces at least two.
    if len(moved) > 1:
        for position in filter(sheet.live.__getitem__, moved):
            problem = (
                f"{name!r} is not that of subject {sheet.ids[position]}, but of another on this list. If "
                "only some columns were sorted, put each answer beside the code of the person it is about."
            )
            sheet.refuse_row(position, "subject", problem)
    # Where most rows differ, a spreadsheet has respelt the column, as it does with dates.
    elif len(strange) <= max(listed.total() // 2, 1):
        text = f"{name!r} differs from the study's, which is kept. Change it with `survquery update`."
        sheet.remark(list(strange), text)


def _gist(text: str) -> str:
    """What a spreadsheet leaves of a name or a number. It is empty if the digits were rounded away."""
    if _ROUNDED.fullmatch(text):
        return ""
    return re.sub(r"[\W_]", "", text.removesuffix(".0")).lstrip("0").casefold()
