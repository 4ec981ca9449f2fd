"""The audit trail, for the study's manager. Unlike a worklist, it shows arms and reasons."""

import json
from collections.abc import Iterator
from sqlite3 import Connection, Row
from typing import Any

from survquery.study.answers import describe
from survquery.study.clock import to_date

Entry = dict[str, Any]

# A cohort file or a complete source gives an answer for everybody, which would bury the rest.
_IN_BULK = "(source LIKE 'start%' OR source = 'complete' AND outcome = 'event-free')"


def read_history(db: Connection, subject: int | None = None, worklist: int | None = None) -> list[Entry]:
    """What happened, oldest first, in the whole study or to one subject or worklist."""
    actions = {row["number"]: row for row in db.execute("SELECT * FROM action")}
    only = {"subject": subject, "worklist": worklist}
    found = [
        *(_commands(db, actions, worklist) if subject is None else ()),
        *_queries(db, only),
        *_answers(db, only),
        *(_changes(db, only) if worklist is None else ()),
    ]
    return [
        {
            "action": number,
            "at": actions[number]["at"],
            "day": to_date(actions[number]["day"]).isoformat(),
            "by": actions[number]["author"],
            **entry,
        }
        for number, entry in sorted(found, key=lambda pair: pair[0])
    ]


def _commands(db: Connection, actions: dict[int, Row], worklist: int | None) -> Iterator[tuple[int, Entry]]:
    for number, action in actions.items():
        command, details = action["command"], json.loads(action["details"])
        if worklist not in (None, details.get("worklist")):
            continue
        text = ", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in details.items())
        if command == "next":
            drawn = db.execute("SELECT * FROM worklist WHERE number = ?", (details["worklist"],)).fetchone()
            details |= {name: drawn[name] for name in ("seed", "version", "note")}
            details["settings"] = json.loads(drawn["settings"])
        yield number, {"type": command, **details, "text": text}


def _queries(db: Connection, only: dict[str, int | None]) -> Iterator[tuple[int, Entry]]:
    sql = f"""
        SELECT q.*, w.action, id, arm FROM query q
        JOIN worklist w ON w.number = worklist LEFT JOIN subject s ON s.number = subject
        WHERE {_filter(only, "q")} ORDER BY q.number"""
    for row in db.execute(sql):
        entry = {"type": "query"} | {
            name: row[name] for name in ("id", "worklist", "code", "caller", "reason")
        }
        entry |= {"cost": row["cost"], "result": row["result"], "printed": row["code"] is not None}
        listed = f"{row['code']} on" if row["code"] else "drawn with a held notice for"
        reason = row["reason"] or "the subject was erased"
        yield (
            row["action"],
            entry | {"text": f"{listed} worklist {row['worklist']} ({row['result']}): {reason}"},
        )


def _answers(db: Connection, only: dict[str, int | None]) -> Iterator[tuple[int, Entry]]:
    shown = "1" if only["subject"] else f"(withdrawn OR NOT {_IN_BULK})"
    sql = f"""
        SELECT a.*, id, entry, code, worklist FROM answer a
        JOIN subject s ON s.number = a.subject LEFT JOIN query q ON q.number = a.query
        WHERE {shown} AND {_filter(only, "a")} ORDER BY a.number"""
    for row in db.execute(sql):
        names = ("number", "id", "worklist", "code", "source", "outcome", "time", "earliest", "note")
        entry = {"type": "answer"} | {name: row[name] for name in names}
        dated = row["entry"] is not None and row["time"] is not None
        entry["date"] = to_date(row["entry"] + row["time"]).isoformat() if dated else None
        entry["call_back"] = None if row["call_back"] is None else to_date(row["call_back"]).isoformat()
        entry["withdrawn"] = row["withdrawn"] is not None
        text = describe(row["outcome"], row["time"], row["earliest"], row["entry"])
        marks = ", ".join([row["source"], *(["withdrawn"] if row["withdrawn"] else [])])
        note = f": {row['note']}" if row["note"] else ""
        yield row["action"], entry | {"text": f"answer {row['number']}, {text} ({marks}){note}"}
        if row["withdrawn"]:
            why = f": {row['reason']}" if row["reason"] else ""
            withdrawal = {
                "type": "withdrawal",
                "answer": row["number"],
                "id": row["id"],
                "reason": row["reason"],
            }
            yield row["withdrawn"], withdrawal | {"text": f"answer {row['number']} is withdrawn{why}"}


def _changes(db: Connection, only: dict[str, int | None]) -> Iterator[tuple[int, Entry]]:
    sql = f"""
        SELECT c.*, id FROM change c LEFT JOIN subject s ON s.number = subject
        WHERE {_filter(only, "c")} ORDER BY c.number"""
    for row in db.execute(sql):
        entry = {"type": "change"} | {name: row[name] for name in ("id", "name", "old", "new")}
        yield row["action"], entry | {"text": f"{row['name']}: from {row['old']!r} to {row['new']!r}"}


def _filter(only: dict[str, int | None], table: str) -> str:
    columns = {"subject": f"{table}.subject", "worklist": "worklist"}
    return " AND ".join(
        ["1", *(f"{columns[name]} = {key:d}" for name, key in only.items() if key is not None)]
    )
